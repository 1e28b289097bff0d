"""A retry that goes round again when the call has worked."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.exits import Decision
from looplint.analysis.facts.retry import turns, wording
from looplint.analysis.facts.retry.retries import Retry
from looplint.analysis.flow.cycles import Cycle, is_failure
from looplint.analysis.flow.effects import MOVES, NOTHING, Call, Change, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Step
from looplint.analysis.flow.places import Place
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, retrying, vocabulary
from looplint.libraries.api import REMOTE, Role

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_NEW_INPUT = frozenset({Role.TAKE, Role.PROMPT})


@dataclass(frozen=True)
class RepeatedSuccess:
    retry: Retry
    last: Step  # the step after which the exit is missing
    is_endless: bool  # only failures are counted


def find(loop: Loop) -> RepeatedSuccess | None:
    retries = loop.retry.retries if turns.counts_tries(loop) else []
    return next(filter(None, (_Success(loop, retry).repeated() for retry in retries)), None)


def _may_exit(step: Step) -> bool:
    """`finish_and_exit()` may be the missing way out."""
    return any(call.role is Role.UNKNOWN and vocabulary.is_farewell(call.name) for call in step.reading.calls)


class _Success:
    def __init__(self, loop: Loop, retry: Retry) -> None:
        self._loop = loop
        self._retry = retry

    def repeated(self) -> RepeatedSuccess | None:
        loop, retry = self._loop, self._retry
        if not (loop.is_counted or self._counts) or any(
            each.limit is not Limit.COUNTER for each in loop.bounds.all
        ):
            return None
        if retry.call.name == retrying.SENDS_A_DATAGRAM:
            return None  # that it was sent does not say that it arrived
        if any(map(exceptions.NOT_READY.search, self._errors_that_end_it)):
            return None  # it waits for something to be gone
        cycle = loop.cycle([retry.call.step], self._may_end_or_fail)
        if not cycle or any(map(self._makes_progress, self._on_success)):
            return None
        if self._is_skipped_once_done or any(map(_may_exit, self._on_success)):
            return None
        moved = turns.counters(loop, [edge.source for edge in cycle])
        is_endless = not loop.is_counted and moved.isdisjoint(self._counts)
        if not (self._is_one_job(cycle) if is_endless else self._is_for_retrying(cycle)):
            return None
        done = [
            edge.source for edge in cycle if edge.source.node and edge.source.index >= retry.call.step.index
        ]
        return RepeatedSuccess(retry, done[-1], is_endless)

    @property
    def _is_skipped_once_done(self) -> bool:
        """`if not connected: connect()` goes round after a success, but does nothing more."""
        loop = self._loop
        tests = (test for test in self._retry.call.step.conditions if test in loop.cycling)
        asked = NOTHING.union(*(loop.dataflow.direct(test.reading.value) for test in tests))
        counters = turns.counters(loop, loop.steps)
        return bool(calls_in(asked)) or any(
            write.step in self._on_success
            for place in places_in(asked - counters)
            for write in loop.dataflow.writes_to(place)
        )

    @cached_property
    def _counts(self) -> set[Place]:
        """The counters that decide when the loop ends."""
        bounds = (each for each in self._loop.bounds.all if each.limit is Limit.COUNTER)
        return {
            write.place
            for each in bounds
            for write in each.moves
            if write.change not in (Change.GROW, Change.SHRINK)
        }

    @property
    def _errors_that_end_it(self) -> list[str]:
        loop = self._loop
        flags = {place for test in loop.region.guard for place in test.reading.reads}
        return [
            name
            for step in loop.region.members
            if step.handler
            and (
                isinstance(step.node, cst.Break | cst.Return)
                or any(write.constant and write.place in flags for write in step.reading.writes)
            )
            for name in step.handler.catches
        ]

    def _fails(self, edge: Edge) -> bool:
        return is_failure(edge) or any(edge is each.failure.edge for each in self._loop.retry.retries)

    @cached_property
    def _on_success(self) -> set[Step]:
        return self._loop.reached_from(self._loop.head, self._fails)

    @cached_property
    def _open_questions(self) -> set[Step]:
        """The tests by which a pass that has not failed may still end the loop."""
        return {each.step for each in self._loop.exits.decisions if not self._is_no_way_out(each)}

    def _is_no_way_out(self, decision: Decision) -> bool:
        loop, step = self._loop, decision.step
        if (
            step is loop.next_item
            or not step.is_test
            or (decision.gives_up and step not in loop.region.guard)
        ):
            return True
        if any(step is each.failure.step for each in loop.retry.retries):
            return True
        places = places_in(decision.sources)
        if calls_in(decision.sources):
            return False
        return not self._counts.isdisjoint(places) or all(map(self._is_own_flag, places))

    def _is_own_flag(self, place: Place) -> bool:
        writes = self._loop.dataflow.writes_to(place)
        is_set_plainly = all(write.constant and not self._loop.is_conditional(write.step) for write in writes)
        return is_set_plainly and not self._loop.bounds.is_shared(place)

    def _may_end_or_fail(self, edge: Edge) -> bool:
        return self._fails(edge) or edge.source in self._open_questions

    def _makes_progress(self, step: Step) -> bool:
        """Each pass gathers, takes or sends something new, or earns the loop fresh tries."""
        loop, retry = self._loop, self._retry
        if step.reading.yields or any(
            call.role in _NEW_INPUT or vocabulary.is_consuming(call.name)
            for call in step.reading.calls
            if call.is_opaque and not self._reads_the_reply(call)
        ):
            return True
        if any(retry.alters_the_call(edge) for edge in step.edges if not is_failure(edge)) and self._varies:
            return True
        for write in step.reading.writes if step is not loop.next_item else ():
            if write.place in self._counts:
                if write.change is Change.SET:
                    return True
            elif (
                write.change in MOVES | {Change.EDIT}
                and step.index >= retry.call.step.index
                and not self._is_delay(write.place)
            ):
                return True
        return any(
            write.through and write.place in self._counts and write.change is Change.SET
            for write in step.writes
        )

    def _reads_the_reply(self, call: Call) -> bool:
        """Each of so many tries opens its own connection, so what it reads is the same answer again."""
        loop = self._loop
        is_from_this_try = self._retry.call in loop.dataflow.direct(call.receiver_inputs)
        return is_from_this_try and loop.is_counted and wording.counts_retries(loop)

    @property
    def _varies(self) -> bool:
        """As opposed to picking one of several equal servers."""
        call = self._retry.call
        return not any(
            each.role is Role.RANDOM and each.name == "choice"
            for each in calls_in(self._loop.dataflow.deep(call.sent))
        )

    def _is_delay(self, place: Place) -> bool:
        return any(call.role is Role.SLEEP and place in call.sent for call in self._loop.calls)

    def _is_for_retrying(self, success: Cycle) -> bool:
        """The passes are there for the failures, and not for so many samples or so much load."""
        loop = self._loop
        if any(call.role is Role.CLOCK for edge in success for call in edge.source.reading.calls):
            return wording.counts_retries(loop)
        if self._gives_up_at_the_last or wording.counts_retries(loop):
            return True
        if any(edge.source.pauses for edge in success) or wording.counts_work(loop):
            return False
        return self._backs_off or wording.announces_retry(loop)

    @property
    def _backs_off(self) -> bool:
        return any(
            edge.source.pauses and edge.source not in self._on_success for edge in self._retry.cycle or ()
        )

    @property
    def _gives_up_at_the_last(self) -> bool:
        """A failure is let out on the last pass only, which makes no sense unless that is the last try."""
        loop = self._loop
        every_pass = turns.counters(loop, self._on_success)
        return any(
            each.step not in self._on_success and each.gives_up and not every_pass.isdisjoint(each.sources)
            for each in loop.exits.decisions
        )

    def _is_one_job(self, success: Cycle) -> bool:
        """Only failures are counted, as in a service. But a service waits, or acts on what it gets."""
        loop, tried = self._loop, self._retry.call
        calls = [call for edge in success for call in edge.source.calls]
        if any(call.pauses or call.is_repeated or retrying.is_service(call.name) for call in calls):
            return False
        if any(edge.source.region is not loop.region for edge in success):
            return False
        others = [
            call
            for call in calls
            if call.site is not tried.site and (call.role in REMOTE or call.role is Role.UNKNOWN)
        ]
        if any(tried in loop.dataflow.direct(call.sent) for call in others):
            return False
        is_guarded_by_count = any(
            not self._counts.isdisjoint(test.reading.value) for test in loop.region.guard
        )
        is_kept = type(tried.step.node) is cst.Assign
        # `while errors < 10:` round `self.step()` is a worker with a budget of errors.
        is_called_a_retry = (
            wording.counts_retries(loop)
            or wording.announces_retry(loop)
            or any(retrying.is_try_count(place[-1]) for place in self._counts)
        )
        is_an_errand = is_called_a_retry or retrying.is_action(tried.site.name) or self._backs_off
        return ((is_guarded_by_count or is_kept) and is_an_errand) or tried.role in REMOTE
