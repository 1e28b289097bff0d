"""Handlers that take a request to stop for one more failure."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.retry import threads
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Step, reach
from looplint.analysis.names.values import name_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, streams, vocabulary
from looplint.libraries.api import INERT, REMOTE, Role
from looplint.source.syntax import last_name, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

CANCEL, INTERRUPT, EXIT = "CancelledError", "KeyboardInterrupt", "SystemExit"
_TAKES_TIME = REMOTE | {Role.UNKNOWN, Role.PROCESS, Role.TAKE}
_NO_ACTION = INERT | {Role.SLEEP, Role.CLOCK, Role.RANDOM}


@dataclass(frozen=True)
class SwallowedStop:
    handler: Step
    signal: str
    source: Step  # where it is likely to arrive

    @property
    def is_named(self) -> bool:
        return self.signal in self.handler.catches


def find(loop: Loop) -> Iterator[SwallowedStop]:
    # A service is as deaf if the handler stands in a loop over data inside it.
    is_service = not loop.is_counted and any(step.pauses for step in loop.own_steps)
    for step in loop.steps if is_service else loop.own_steps:
        is_deliberate = all(name in exceptions.INTERRUPTS for name in step.catches)
        if step.region is not loop.region and is_deliberate:
            continue
        takes_a_stop = not {"BaseException", CANCEL, INTERRUPT, EXIT}.isdisjoint(step.catches)
        if step.kind is Kind.HANDLER and takes_a_stop and (found := _Handler(loop, step).swallowed()):
            yield found
    for step in loop.own_steps:
        if step.kind is Kind.HANDLER and "Exception" in step.catches:
            last = _catch_all_after(loop, step)
            if last and (found := _Handler(loop, last, behind=step).swallowed()):
                yield found


def _catch_all_after(loop: Loop, handler: Step) -> Step | None:
    """`except BaseException:` after `except Exception:` gets only signals, so the graph has no way to it."""
    later = takewhile(lambda step: step.kind is Kind.HANDLER, loop.graph.steps[handler.index + 1 :])
    return next(
        (step for step in later if "BaseException" in step.catches and step not in loop.cycling), None
    )


class _Handler:
    def __init__(self, loop: Loop, step: Step, behind: Step | None = None) -> None:
        self._loop = loop
        self._step = step
        self._entry = behind or step  # the handler that the guarded steps have edges to
        self._errors = {write.place for write in step.reading.writes}
        self._body = [
            each for each in (loop.region.members if behind else loop.steps) if self._is_inside(each)
        ]
        # Whoever names only the signal has thought about it.
        self._is_deliberate = all(name in exceptions.INTERRUPTS for name in step.catches)

    def _is_inside(self, step: Step) -> bool:
        handler = step.handler
        while handler and handler is not self._step:
            handler = handler.handler
        return handler is not None

    def swallowed(self) -> SwallowedStop | None:
        arrivals = ((signal, step) for signal in (CANCEL, EXIT, INTERRUPT) for step in self._guarded(signal))
        signal, source = next((each for each in arrivals if self._can_arrive(*each)), ("", None))
        if source is None or not self._is_lasting or any(map(self._passes_it_on, self._body)):
            return None
        return SwallowedStop(self._step, signal, source) if self._goes_round else None

    @property
    def _goes_round(self) -> bool:
        loop = self._loop
        if self._entry is self._step:
            return bool(loop.cycle([self._step], self._may_stop))
        if any(step.is_test or step.reading.writes for step in self._body):
            return False  # it gets nothing but signals, so what it tests or notes is about them
        return loop.head in reach(
            self._step, lambda edge: edge.source in loop.region.members and not self._may_stop(edge)
        )

    def _guarded(self, signal: str) -> Iterator[Step]:
        """The steps from which a signal comes to this handler before any other."""
        for step in sorted(self._loop.region.members, key=lambda each: (not each.pauses, each.index)):
            handlers = (edge.target for edge in step.edges if edge.target.kind is Kind.HANDLER)
            taking = (
                each
                for each in handlers
                if each is self._entry or signal in each.catches or "BaseException" in each.catches
            )
            if next(taking, None) is self._entry:
                yield step

    def _can_arrive(self, signal: str, step: Step) -> bool:
        if signal == CANCEL:
            return step.reading.suspends and not (
                CANCEL in self._step.catches and self._is_anothers_cancel(step)
            )
        if signal == EXIT:
            is_exit = any(
                call.role is Role.EXIT and "exit" in call.name and call.name != "_exit" for call in step.calls
            )
            return (
                is_exit or (type(step.node) is cst.Raise and last_name(step.node.exc) == EXIT)
            ) and EXIT not in self._step.catches
        function = self._loop.frame.scope.function
        if (function and function.asynchronous) or not any(map(_takes_time, step.calls)):
            return False
        if step.handler in self._loop.cycling and not step.pauses:
            return False  # a brief tidying up after another error
        return not (INTERRUPT in self._step.catches and self._is_interactive) and not self._is_in_a_thread

    def _is_anothers_cancel(self, step: Step) -> bool:
        """Awaiting a task that was cancelled raises the same error as being cancelled does."""
        node = self._step.node
        caught = node.type if isinstance(node, cst.ExceptHandler) else None
        kinds = (unpack(caught) or [caught]) if caught else []
        if any(name_of(self._loop.frame.value(each)).startswith("concurrent.") for each in kinds):
            return True
        awaited = (
            [each.expression for each in walk(step.node) if type(each) is cst.Await] if step.node else []
        )
        given = [
            each.args[0].value
            if type(each) is cst.Call and last_name(each) in exceptions.AWAITS_A_TASK and each.args
            else each
            for each in awaited
        ]
        return any(type(each) is not cst.Call for each in given) or any(
            call.name == "cancel" for call in self._loop.calls
        )

    @property
    def _is_interactive(self) -> bool:
        """Ctrl-C drops the line being typed, or is meant for a child process."""
        return any(
            call.role in (Role.PROMPT, Role.PROCESS, Role.WAIT)
            or (self._is_deliberate and call.role in (Role.UNKNOWN, Role.TAKE) and not self._sleeps)
            for step in self._loop.region.members
            for call in step.calls
        )

    @property
    def _sleeps(self) -> bool:
        return any(call.role is Role.SLEEP or call.role in REMOTE for call in self._loop.calls)

    @cached_property
    def _is_in_a_thread(self) -> bool:
        """Only the main thread gets `KeyboardInterrupt`."""
        return threads.runs_in_a_thread(self._loop.frame)

    @property
    def _is_lasting(self) -> bool:
        """The loop is a service or a retry, as opposed to one that works through some data."""
        loop = self._loop
        has_stop = any(each.limit is Limit.STOP for each in loop.bounds.all)
        if has_stop and self._is_deliberate:
            return False  # the signal is there to wake it, so that it reads the flag
        if self._is_deliberate and any(each.limit is Limit.CLOCK for each in loop.bounds.all):
            return False  # it puts the stop off until a deadline
        if not loop.is_counted and (has_stop or not (loop.region.guard or self._works_through_data)):
            return True
        if any(retry.failure.step is self._entry for retry in loop.retry.retries):
            return self._is_paced or not loop.cycle(avoid=is_failure)
        return (
            (not loop.is_counted or loop.items.is_range) and not self._is_deliberate and self._is_plain_retry
        )

    @property
    def _works_through_data(self) -> bool:
        return self._reads_to_the_end or self._walks_to_the_end

    @property
    def _walks_to_the_end(self) -> bool:
        """`while True:` with nothing that waits, and a `break` at the end of what it steps through."""
        loop = self._loop
        if any(step.reading.suspends for step in loop.steps) or any(
            call.pauses or call.role in _TAKES_TIME - {Role.UNKNOWN} for call in loop.calls
        ):
            return False
        return any(
            bound.decision.is_final and write.step.handler not in loop.cycling
            for bound in loop.bounds.all
            for write in bound.moves
            if not vocabulary.is_failure_count(write.place[-1])
        )

    @property
    def _reads_to_the_end(self) -> bool:
        """`while True:` round `readline()` and a `break` is a `for` over a file."""
        ends = (each for each in self._loop.exits.decisions if each.is_final and each.step.is_test)
        return not self._is_paced and any(
            call.role is Role.TAKE and call.name.startswith(streams.READS_STORED_DATA)
            for each in ends
            for call in calls_in(each.sources)
        )

    @property
    def _is_paced(self) -> bool:
        return any(call.pauses and call.role not in _TAKES_TIME for call in self._loop.calls)

    @property
    def _is_plain_retry(self) -> bool:
        """The handler's pass is followed by another try at the same thing, and a success by none."""
        loop = self._loop
        items = {write.place for write in loop.next_item.reading.writes} if loop.next_item else set()
        tried = [
            step for step in loop.region.members if any(edge.target is self._entry for edge in step.edges)
        ]
        if any(not items.isdisjoint(step.reading.reads) for step in tried) or loop.items.is_indexed:
            return False
        return loop.exits.on_success and (loop.is_counted or self._is_paced)

    def _passes_it_on(self, step: Step) -> bool:
        reading = step.reading
        if self._is_deliberate:
            acts = any(
                call.role not in _NO_ACTION and not vocabulary.is_report(call.name) for call in reading.calls
            )
            return acts or step.is_test or any(write.change is not Change.TOUCH for write in reading.writes)
        others = (call for call in reading.calls if call.library_name not in exceptions.CURRENT_ERROR)
        if any(call.role is Role.LOG or vocabulary.is_report(call.name) for call in others):
            return False
        if reading.yields:
            return True
        if any(call.library_name in exceptions.CURRENT_ERROR for call in reading.calls):
            is_only_kept = (
                type(step.node) is cst.Assign
                and self._is_paced
                and not any(map(self._is_handed_on, reading.writes))
            )
            return not is_only_kept and (step.is_test or bool(reading.writes))
        if any(call.role is Role.UNKNOWN and vocabulary.is_exit(call.name) for call in step.calls):
            return True
        if self._errors.isdisjoint(reading.released):
            # `trace = error.__traceback__`, for a debugger or another thread
            return any(place[:1] in self._errors and "__traceback__" in place for place in reading.reads)
        # `last = error` keeps it for when the tries run out, and a try that works loses it.
        is_kept = type(step.node) is cst.Assign and not any(map(self._is_handed_on, reading.writes))
        is_only_logged = (
            all(call.role in _NO_ACTION | {Role.HELPER} for call in step.calls) and not step.writes
        )
        return not (is_kept or is_only_logged)

    def _is_handed_on(self, write: Write) -> bool:
        return len(write.place) > 1 or any(
            call.role is Role.UNKNOWN and write.place in call.sent and not vocabulary.is_report(call.name)
            for call in self._loop.calls
        )

    def _may_stop(self, edge: Edge) -> bool:
        """The handler asks what it has caught, or whether it is time to stop."""
        step, loop = edge.source, self._loop
        if step not in self._body:
            return False
        if any(each.step is step and each.is_in_helper for each in loop.exits.decisions):
            return True
        if any(write.change is Change.SET and vocabulary.is_stop(write.place[-1]) for write in step.writes):
            return True
        if not any(each.step is step for each in loop.exits.decisions):
            return any(vocabulary.is_stop(call.name) for call in step.reading.calls)
        sources = loop.dataflow.deep(step.reading.value)
        is_about_error = any(place[:1] in self._errors for place in places_in(sources))
        is_stop_test = any(
            each.limit is Limit.STOP and each.decision.step is step for each in loop.bounds.all
        )
        return is_about_error or is_stop_test or any(call.role is Role.UNKNOWN for call in calls_in(sources))


def _takes_time(call: Call) -> bool:
    return call.pauses or (call.role in _TAKES_TIME and call.name not in exceptions.CLEANUPS)
