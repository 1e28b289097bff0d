"""Which of a journal's checks would be given the same answers by the disk today."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from looplint.source.disk import Disk, Survey
from looplint.source.journal import Node, Page


class Validity:
    def __init__(self) -> None:
        self._disk = Disk()
        self._answers: dict[Node, str | None] = {}

    def present_answer(self, question: Node) -> str | None:
        if question not in self._answers:
            self._answers[question] = self._disk.present_answer(question, _surveys())
        return self._answers[question]

    def holding(self, pages: Sequence[Page], wanted: Collection[int]) -> Iterator[int]:
        """Of the wanted pages, by their places, those that depended on nothing that has changed since."""
        pages = pages[: max(wanted, default=-1) + 1]
        nodes = [node for page in pages for node in page.nodes]
        asked = defaultdict(list)
        for page in pages:
            self._disk.extract_digests |= page.extracts
            for asker, node in page.links:
                asked[asker].append(node)
        needed: set[int] = set()  # a hook's few files need not pay for the whole project
        _spread((start for place in wanted for start in pages[place].starts), asked, needed)

        askers = defaultdict(list)
        outdated: set[int] = set()
        for place, page in enumerate(pages):
            changed = [
                node
                for node, answer in page.answers
                if node in needed and self.present_answer(tuple(nodes[node])) != answer
            ]
            for asker, node in page.links:
                askers[node].append(asker)
                if node in outdated:
                    changed.append(asker)
            _spread(changed, askers, outdated)
            if place in wanted and outdated.isdisjoint(page.starts):
                yield place


def _spread(starts: Iterable[int], neighbours: Mapping[int, list[int]], reached: set[int]) -> None:
    pending = list(starts)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += neighbours.get(node, ())


def _surveys() -> Iterator[Survey[Any]]:
    """Each is imported only when those before it are not the one that is asked for."""
    from looplint.analysis.signs.relations import RELATION_NAMES

    yield RELATION_NAMES
    from looplint.analysis.models.habits import HABITS, USER_MODEL

    yield from (HABITS, USER_MODEL)
    from looplint.source.dependencies import LISTED, LOCKED, NEEDED_TO_RUN

    yield from (LOCKED, LISTED, NEEDED_TO_RUN)
