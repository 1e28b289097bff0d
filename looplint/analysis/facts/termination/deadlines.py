"""Deadlines that move along with the clock."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exits import Decision
from looplint.analysis.flow.cycles import Cycle, making
from looplint.analysis.flow.effects import Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Kind, Label, Step
from looplint.analysis.flow.places import place_of
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import argument, code_of, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_WAITS = frozenset({Role.TAKE, Role.WAIT, Role.PROCESS, Role.PROMPT})


def find_sliding(loop: Loop) -> Iterator[tuple[Write, Step]]:
    """Each write that starts the clock again, with the test that it defeats."""
    if loop.is_counted or not any(call.role is Role.CLOCK for call in loop.calls):
        return
    own = (write for step in loop.own_steps for write in step.reading.writes if write.change is Change.SET)
    clock_starts = {write for write in own if _is_start(loop, write)}
    for decision in loop.exits.decisions if clock_starts else ():
        clocks = {call for call in calls_in(decision.sources) if call.role is Role.CLOCK}
        if len(clocks) < 2 or decision.step.region is not loop.region:
            continue
        writes = (write for place in places_in(decision.sources) for write in loop.dataflow.writes_to(place))
        starts = [write for write in dict.fromkeys(writes) if write in clock_starts]
        start = min(starts, key=lambda write: write.step.index, default=None)
        if (
            start is None
            or clocks <= loop.dataflow.direct(start.inputs)
            or _has_older_start(loop, decision.sources)
        ):
            continue
        if loop.cycle([decision.step], making([start])):
            continue
        if (
            _is_budget_of_a_call(loop, start)
            or _ends_if_quick(loop, decision, start)
            or _calibrates(loop, start)
            or _times_a_wait(loop, start, decision.step)
        ):
            continue
        # A pass that is timed by itself is fine, as long as the loop is not waiting on this limit.
        cycle = loop.bounds.unbounded_cycle([decision.step], ignoring=[decision])
        if cycle and loop.exits.on_success and _is_waiting(loop, cycle, decision.step):
            yield start, decision.step


def _is_start(loop: Loop, write: Write) -> bool:
    if [call.role for call in calls_in(write.inputs)] != [Role.CLOCK]:
        return False
    return sum(each.change is not Change.TOUCH for each in loop.dataflow.writes_to(write.place)) == 1


def _is_budget_of_a_call(loop: Loop, start: Write) -> bool:
    """The pass hands its own deadline to the work that it does."""
    return any(
        call.role is Role.UNKNOWN and start.place in call.sent and not vocabulary.is_report(call.name)
        for call in loop.calls
        if call.outer is None
    )


def _times_a_wait(loop: Loop, start: Write, test: Step) -> bool:
    """Between the start and the test stands something that can by itself take longer than the limit."""
    between = loop.reached_from(start.step, lambda edge: edge.source is test or edge.target is loop.head)
    limits = {code_of(node) for each in (start.step, test) for node in walk(each.node or start.node)}
    return any(
        step.region is not loop.region or any(_may_outlast(call, limits) for call in step.reading.calls)
        for step in between
        if loop.precedes(step, test)
    )


def _may_outlast(call: Call, limits: set[str]) -> bool:
    is_named = vocabulary.is_consuming(call.name) or vocabulary.is_long_job(call.name)
    if not (call.role in _WAITS or (call.role in (Role.UNKNOWN, Role.HELPER) and is_named)):
        return False
    timeout = argument(call.node, "timeout") if type(call.node) is cst.Call else None
    return timeout is None or code_of(timeout) in limits


def _calibrates(loop: Loop, start: Write) -> bool:
    """A benchmark scales its work up until one pass takes long enough. Nothing in it sleeps or fails."""
    if any(call.role is Role.SLEEP for call in loop.calls) or any(
        step.kind is Kind.HANDLER for step in loop.steps
    ):
        return False
    sizes = [step.reading.value for step in loop.steps if step.kind is Kind.ITERABLE]
    sizes += [call.sent for call in loop.calls if call.role in (Role.UNKNOWN, Role.HELPER) and not call.outer]
    return any(
        _is_scaled(write) or start.place in loop.dataflow.deep(write.inputs)
        for size in sizes
        for place in places_in(size)
        if not loop.is_temporary(place) and not vocabulary.is_timeout(place[-1])
        for write in loop.dataflow.writes_to(place)
        if write.change in (Change.SET, Change.STEP)
    )


def _is_scaled(write: Write) -> bool:
    scalings = (cst.Multiply, cst.MultiplyAssign, cst.LeftShift, cst.LeftShiftAssign)
    return any(
        isinstance(node, cst.BinaryOperation | cst.AugAssign) and isinstance(node.operator, scalings)
        for node in walk(write.step.node or write.node)
    )


def _ends_if_quick(loop: Loop, decision: Decision, start: Write) -> bool:
    """`if now() - started < 5: raise` gives up on a run that fails at once, and is no deadline."""
    test = decision.step.node
    if type(test) is not cst.Comparison or not decision.is_final:
        return False
    assigned = loop.dataflow.writes_to(place) if (place := place_of(test.left)) else []
    is_elapsed = any(
        type(node) is cst.BinaryOperation
        and type(node.operator) is cst.Subtract
        and place_of(node.right) == start.place
        for value in filter(None, (test.left, *(write.value for write in assigned)))
        for node in walk(value)
    )
    is_less = isinstance(test.comparisons[0].operator, cst.LessThan | cst.LessThanEqual)
    exits = [edge.label for edge in loop.exits.edges if edge.source is decision.step]
    return is_elapsed and exits == [Label.TRUE if is_less else Label.FALSE]


def _has_older_start(loop: Loop, sources: Inputs) -> bool:
    before = (write for place in places_in(sources) for write in loop.graph.writes_to(place[0], loop.head))
    return any(
        write.place in sources
        and loop.is_invariant(frozenset((write.place,)))
        and any(call.role is Role.CLOCK for call in calls_in(write.inputs))
        for write in before
    )


def _is_waiting(loop: Loop, cycle: Cycle, test: Step) -> bool:
    has_other_exit = any(edge.source is not test for edge in loop.exits.edges)
    return has_other_exit and (
        test in loop.region.guard
        or any(edge.source.pauses or edge.target.kind is Kind.HANDLER for edge in cycle)
    )
