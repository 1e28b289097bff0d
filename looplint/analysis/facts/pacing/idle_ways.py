"""All the ways that idle passes take through a loop, where a finding needs only one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from looplint.analysis.facts.pacing.idling import Judge, Search, Trail
from looplint.analysis.flow.graph import Edge, Step

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def edges(loop: Loop, judge: Judge) -> set[Edge]:
    return _Recorder(loop, judge).idle_edges()


class _Recorder(Search):
    def __init__(self, loop: Loop, judge: Judge) -> None:
        super().__init__(loop, judge)
        self._sources: defaultdict[_State, list[_State]] = defaultdict(list)

    def _onward(self, trail: Trail) -> Iterator[Trail]:
        for following in super()._onward(trail):
            self._sources[_state(following)].append(_state(trail))
            yield following

    def idle_edges(self) -> set[Edge]:
        pending, seen = list(map(_state, self.passes())), set()
        moves: set[tuple[Step, Step]] = set()
        while pending:
            state = pending.pop()
            for source in self._sources[state]:
                moves.add((source.step, state.step))
                if source.step is not self._loop.head and source not in seen:
                    seen.add(source)
                    pending.append(source)
        return {edge for step in self._loop.steps for edge in step.edges if (step, edge.target) in moves}


class _State(NamedTuple):
    """A trail without the tests that it has passed, which grow with the loop."""

    step: Step
    known: Hashable
    looks: Hashable


def _state(trail: Trail) -> _State:
    return _State(trail.step, trail.known, trail.looks)
