"""What a retry does when every try fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.retry import turns
from looplint.analysis.facts.retry.aftermath import Aftermath, Sequel
from looplint.analysis.facts.retry.arithmetic import Overflow, Setting
from looplint.analysis.facts.retry.replay import Exit, Lost, Pass, Replay
from looplint.analysis.facts.retry.retries import Retry
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_MOST_PASSES = 400
# Limits that come from outside get these values in turn. A verdict must hold whichever is the larger.
_STAND_INS = ((12, 2), (2, 12), (1,))


@dataclass(frozen=True)
class QuietEnd:
    retry: Retry
    limit: Step  # where the tries run out
    sequel: Sequel
    dead_test: Step | None  # it was meant to give up, and the count never gets there


class StandIns:
    def __init__(self, values: tuple[int, ...], at_zero: Iterable[Place] = ()) -> None:
        self._values = cycle(values)
        self._given = dict.fromkeys(at_zero, 0)

    def __call__(self, setting: Setting) -> float:
        if setting.place not in self._given:
            self._given[setting.place] = next(self._values)
        return self._given[setting.place]


def find(loop: Loop) -> QuietEnd | None:
    for retry in loop.retry.retries if turns.counts_tries(loop) else ():
        try:
            if found := _Outage(loop, retry).quiet_end():
                return found
        except (Lost, Overflow):
            continue
    return None


class _Outage:
    """The loop's course while one failure happens on every pass."""

    def __init__(self, loop: Loop, retry: Retry) -> None:
        self._loop = loop
        self._retry = retry
        self._steps = loop.reached_from(loop.head, retry.failure.is_escaped_by)
        self._counters = turns.counters(loop, self._steps)

    @cached_property
    def _deadlines(self) -> set[Step]:
        return {each.decision.step for each in self._loop.bounds.all if each.limit is Limit.CLOCK}

    @cached_property
    def _counting(self) -> set[Step]:
        """The decisions that read the count of tries."""
        loop = self._loop
        return {
            each.step
            for each in loop.exits.decisions
            if each.step is loop.next_item
            or (each.step in self._steps and not self._counters.isdisjoint(each.sources))
        }

    def quiet_end(self) -> QuietEnd | None:
        if not (self._counting or self._deadlines) or self._may_give_up_unseen or self._is_service:
            return None
        found: list[tuple[Exit, Sequel]] = []
        for values in _STAND_INS:
            replay = Replay(self._loop, StandIns(values))
            for way_out, last_words in self._ends(replay):
                aftermath = Aftermath(self._retry, replay, self._counters, self._counting | self._deadlines)
                if self._is_else(way_out) or not (sequel := aftermath.quiet_sequel(way_out, last_words)):
                    return None
                found.append((way_out, sequel))
        if not found:
            return None
        way_out, sequel = found[0]
        dead = sequel.dead_test or next(
            (each for each in self._give_ups if each is not way_out.edge.source), None
        )
        return (
            None
            if sequel.is_declared and not dead
            else QuietEnd(self._retry, way_out.edge.source, sequel, dead)
        )

    @property
    def _is_service(self) -> bool:
        """It goes on after a success until it is told to stop, so there is no result to miss."""
        loop, failure = self._loop, self._retry.failure
        return any(each.limit is Limit.STOP for each in loop.bounds.all) and bool(
            loop.cycle([failure.call.step], lambda edge: is_failure(edge) or edge is failure.edge)
        )

    @property
    def _give_ups(self) -> list[Step]:
        decisions = self._loop.exits.decisions
        return [
            each.step
            for each in decisions
            if each.step in self._counting and each.step.is_test and each.gives_up
        ]

    @property
    def _may_give_up_unseen(self) -> bool:
        """A helper or an object is told of the count, and may raise at the last."""
        loop = self._loop
        if any(each.limit is Limit.POLICY for each in loop.bounds.all):
            return True
        if any(
            each.is_in_helper and each.step in self._counting | self._deadlines
            for each in loop.exits.decisions
        ):
            return True
        return any(self._may_give_up(call) for step in self._steps for call in step.calls)

    def _may_give_up(self, call: Call) -> bool:
        if (
            call.role is not Role.UNKNOWN
            or call.step is self._retry.call.step
            or vocabulary.is_report(call.name)
        ):
            return False
        direct = self._loop.dataflow.direct
        return not self._counters.isdisjoint(direct(call.sent)) and not any(
            each.role is Role.SLEEP and call in direct(each.sent) for each in self._loop.calls
        )

    def _ends(self, replay: Replay) -> Iterator[tuple[Exit, set[Step]]]:
        """Each way out once the tries or the time are spent, with the steps that only the last try takes."""
        failure = self._retry.failure
        failed: list[Pass] = []
        for made in replay.passes(_MOST_PASSES if self._counting else 2, failure.is_escaped_by):
            if not self._counting.isdisjoint(made.open_tests):
                raise Lost
            if failure.step in made.steps:
                failed.append(made)
            usual = {each.edge for each in failed[0].exits} if failed else set()
            last_words = failed[-1].steps - failed[-2].steps if len(failed) > 1 and not made.rounds else set()
            for each in made.exits if failed else ():
                if each.is_settled or each.edge not in usual or each.edge.source in self._deadlines:
                    yield each, last_words

    def _is_else(self, way_out: Exit) -> bool:
        """An `else` of the loop is there for this very case."""
        loop = self._loop
        is_header = way_out.edge.source is loop.next_item or way_out.edge.source in loop.region.guard
        return is_header and not isinstance(loop.node, cst.CompFor) and loop.node.orelse is not None
