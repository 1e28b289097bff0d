"""Whether a function that calls itself asks the same thing again, or something else."""

from __future__ import annotations

from collections import defaultdict

import libcst as cst

from looplint.analysis.facts.termination.replay import Route
from looplint.analysis.flow.effects import NOTHING, Call, Change, places_in
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Constant
from looplint.caching import cached_property
from looplint.libraries import vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import last_name, literal_text, walk

ASKS = REMOTE | {Role.UNKNOWN, Role.PROCESS, Role.LOCAL}


class Arguments:
    def __init__(self, route: Route) -> None:
        first, self._path = route[0]
        self._frame = first.frame
        self._dataflow = first.dataflow
        self._last = route[-1][0]

    @cached_property
    def changed(self) -> dict[str, list[str]]:
        """The parameters and attributes that come back with another value, and the words that make each."""
        last, parameters = self._last, self._frame.scope.parameters
        names = {each.name.value for each in parameters}
        catch_all = next((each.name.value for each in parameters if each.star == "**"), "")
        found: defaultdict[str, list[str]] = defaultdict(list)
        for name, node in passed(last.callee, last.node).items():
            if type(last.frame.value(node)) is not Constant and not self._is_handed_round(name, node):
                found[name if name in names else catch_all] += [name, *words_in(node)]
        has_asked = False
        for edge in self._path:
            for write in edge.writes if has_asked else ():
                if write.change is not Change.TOUCH and not write.constant and not write.through:
                    found[self._root(write.place)] += [*reversed(write.place), *words_in(write.value)]
            has_asked |= any(call.role in ASKS for call in edge.source.calls)
        return {name: words for name, words in found.items() if name in names or "." in name}

    def _root(self, place: Place) -> str:
        return ".".join(place[:2]) if place[0] == self._frame.scope.receiver else place[0]

    def _is_kept_as(self, place: Place, name: str) -> bool:
        """`self.url` for `url`. Any other attribute asks for another job."""
        return place[0] == self._last.frame.scope.receiver and place[-1].strip("_") == name

    def _is_handed_round(self, name: str, node: cst.BaseExpression) -> bool:
        place, scope = place_of(node), self._last.frame.scope
        if place is None or (len(place) > 1 and not self._is_kept_as(place, name)):
            return False
        return place[0] in (each.name.value for each in scope.parameters) or not scope.bindings(place[0])

    @property
    def are_unchanged(self) -> bool:
        return all(_is_about_trying(words[0]) for words in self.changed.values())

    def changes(self, calls: list[Call]) -> list[str]:
        """The words for what makes these calls ask something else next time."""
        sent = self._dataflow.deep(NOTHING.union(*(call.inputs for call in calls)))
        changed = (self.changed.get(self._root(place), []) for place in places_in(sent))
        return [
            word
            for words in changed
            if any(map(vocabulary.names_a_page, words)) or not any(map(_is_about_trying, words))
            for word in words
        ]


def words_in(node: cst.CSTNode | None) -> list[str]:
    return [last_name(each) or literal_text(each) or "" for each in (walk(node) if node else ())]


def _is_about_trying(name: str) -> bool:
    """It tells how to try, and not what."""
    kinds = (
        vocabulary.is_bound,
        vocabulary.is_wait,
        vocabulary.is_sleep,
        vocabulary.is_renewal,
        vocabulary.is_client,
    )
    return any(fits(name) for fits in kinds)
