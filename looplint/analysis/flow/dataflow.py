"""What values are made from, by some writes and regardless of their order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from looplint.analysis.flow.effects import NOTHING, Call, Change, Inputs, Write
from looplint.analysis.flow.places import Place, overlaps

_ASSIGNMENTS = frozenset({Change.SET})
_ALL = frozenset(Change.__members__.values())
_VISIBLE = _ALL - {Change.TOUCH}


class Dataflow:
    def __init__(self, writes: Iterable[Write]) -> None:
        self._by_root: defaultdict[str, list[Write]] = defaultdict(list)
        for write in writes:
            self._by_root[write.place[0]].append(write)
        self._by_place: dict[Place, list[Write]] = {}
        self._decided: dict[Place, Inputs] = {}
        self._written: dict[tuple[Place, frozenset[Change]], Inputs] = {}
        self._closed: dict[tuple[Inputs, frozenset[Change], bool], Inputs] = {}

    def writes_to(self, place: Place) -> list[Write]:
        """The writes that may change what reading the place gives."""
        if place not in self._by_place:
            near = self._by_root.get(place[0], [])
            # An object such as `self` has many writes, and most are to its other attributes.
            if len(place) > 1 and not place[1].startswith("["):
                near = [write for write in near if len(write.place) == 1 or write.place[1] == place[1]]
            self._by_place[place] = [write for write in near if overlaps(write.place, place)]
        return self._by_place[place]

    def direct(self, inputs: Inputs) -> Inputs:
        """Through assignments, but neither into opaque calls nor into what a counter is stepped by."""
        return self._close(inputs, _ASSIGNMENTS, into_calls=False)

    def sources(self, inputs: Inputs) -> Inputs:
        """Through every visible write, but not into opaque calls."""
        return self._close(inputs, _VISIBLE, into_calls=False)

    def deep(self, inputs: Inputs) -> Inputs:
        """Through every visible write, and from the results of calls on to their arguments."""
        return self._close(inputs, _VISIBLE, into_calls=True)

    def influences(self, inputs: Inputs) -> Inputs:
        """Like `deep`, and also through opaque changes and the tests that decide whether a write happens."""
        found, asked = NOTHING, NOTHING
        while inputs != found:
            found = self._close(inputs, _ALL, into_calls=True)
            inputs = found.union(*(self._deciding(each) for each in found - asked if isinstance(each, tuple)))
            asked = found
        return found

    def _deciding(self, place: Place) -> Inputs:
        if place not in self._decided:
            steps = {write.step for write in self.writes_to(place)}
            self._decided[place] = NOTHING.union(
                *{test.reading.value for step in steps for test in step.conditions}
            )
        return self._decided[place]

    def _close(self, inputs: Inputs, changes: frozenset[Change], *, into_calls: bool) -> Inputs:
        key = (inputs, changes, into_calls)
        if key not in self._closed:
            self._closed[key] = self._follow(inputs, changes, into_calls=into_calls)
        return self._closed[key]

    def _follow(self, inputs: Inputs, changes: frozenset[Change], *, into_calls: bool) -> Inputs:
        found = set(inputs)
        pending = list(inputs)
        while pending:
            each = pending.pop()
            if isinstance(each, Call):
                more = each.inputs if into_calls else NOTHING
            else:
                more = self._written_into(each, changes)
            if fresh := more - found:
                found |= fresh
                pending.extend(fresh)
        return frozenset(found)

    def _written_into(self, place: Place, changes: frozenset[Change]) -> Inputs:
        key = (place, changes)
        if key not in self._written:
            writes = self.writes_to(place)
            self._written[key] = NOTHING.union(*(write.inputs for write in writes if write.change in changes))
        return self._written[key]
