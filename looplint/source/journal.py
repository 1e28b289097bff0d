"""What a run has asked of the disk, and on whose behalf.

The analysis remembers much from file to file, so a later check uses what an earlier one read. The journal
is therefore a graph that only grows. A check depends on all that can be reached, when the check ends, from
its own file and from `EVERY_CHECK`. No memo has to take part, as long as it is about one file and what that
file's imports lead to.
"""

import os
from dataclasses import dataclass, field

Node = tuple[str, ...]  # a kind and its arguments: a question, or only a name for several

# What is asked for no file in particular may be remembered anywhere, so all later checks depend on it.
EVERY_CHECK: Node = ("every check",)


def file_node(path: str) -> Node:
    return ("file", path)


@dataclass(slots=True)
class Page:
    """What one check has added. Nodes are numbered in the order in which they first appear."""

    journal: str
    number: int
    nodes: list[Node] = field(default_factory=list)
    answers: list[tuple[int, str]] = field(default_factory=list)  # the node, and its answer's digest
    links: list[tuple[int, int]] = field(default_factory=list)  # who asked, and what
    extracts: dict[str, str] = field(default_factory=dict)  # see `Disk.extract_digests`
    starts: list[int] = field(default_factory=list)  # the nodes from which the check's dependencies hang


class Journal:
    def __init__(self) -> None:
        self.page = Page(os.urandom(8).hex(), 0)
        self._numbers: dict[Node, int] = {}
        self._answers: dict[int, str] = {}
        self._links: set[tuple[Node, Node]] = set()
        self._checked = EVERY_CHECK

    def begin_check(self, path: str) -> None:
        self._checked = file_node(path)
        self.page.starts.append(self._number(self._checked))

    def link_to_check(self, asked: Node) -> None:
        self.link(self._checked, asked)

    def link(self, asker: Node, asked: Node) -> None:
        if (asker, asked) not in self._links:
            self._links.add((asker, asked))
            self.page.links.append((self._number(asker), self._number(asked)))

    def answer(self, question: Node, digest: str) -> None:
        """A file that changes during the run gets two answers, and one of them is always out of date."""
        number = self._number(question)
        if self._answers.get(number) != digest:
            self._answers[number] = digest
            self.page.answers.append((number, digest))

    def turn_page(self) -> Page:
        self.page.starts.append(self._number(EVERY_CHECK))
        page, self.page = self.page, Page(self.page.journal, self.page.number + 1)
        return page

    def _number(self, node: Node) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self._numbers)
            self.page.nodes.append(node)
        return self._numbers[node]
