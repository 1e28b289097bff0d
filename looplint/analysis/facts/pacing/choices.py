"""What a test is about, and what hangs on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.dataflow import Dataflow
from looplint.analysis.flow.effects import MOVES, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step, reach
from looplint.analysis.flow.places import place_of
from looplint.libraries import vocabulary, waiting
from looplint.libraries.api import Role
from looplint.source.syntax import code_of

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def dataflow_at(loop: Loop, step: Step) -> Dataflow:
    return loop.dataflow if step.frame is loop.frame else step.frame.summary.dataflow


def sources_of(loop: Loop, test: Step) -> Inputs:
    return dataflow_at(loop, test).direct(test.reading.value)


def is_about_a_count(loop: Loop, test: Step) -> bool:
    dataflow = dataflow_at(loop, test)
    writes = (write for place in places_in(sources_of(loop, test)) for write in dataflow.writes_to(place))
    return any(type(write.node) is cst.AugAssign and write.change in MOVES for write in writes)


def passed_over(loop: Loop, edge: Edge, fits: Callable[[Step], bool] = bool) -> Iterator[Step]:
    """The steps of a pass that only the other branch of a test leads to. `fits` must be no closure."""
    others = [each.target for each in _others(edge)]
    if edge.source.frame is loop.frame:
        return loop.ahead_of_only(others, edge.target, fits)

    def ahead(start: Step) -> set[Step]:
        return {start} | reach(start, lambda _: True)

    return filter(fits, set().union(*map(ahead, others)) - ahead(edge.target))


def picks_an_item(loop: Loop, edge: Edge) -> bool:
    """A test in an inner `for`. What it skips for one item is still ahead for the next."""
    inner = edge.source.region
    return inner is not None and inner is not loop.region and type(inner.node) is cst.For


def is_a_precaution(loop: Loop, edge: Edge) -> bool:
    """The branch is for an object that is not set up, or no longer runs. Nothing shows that it lasts."""
    test, subject = edge.source, edge.source.node
    match subject:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(comparator=cst.Name(value="None"))]):
            subject = left
    if type(subject) is not cst.Attribute:
        return False
    name, skipped = subject.attr.value, list(passed_over(loop, edge))
    if test.frame is not loop.frame and (waiting.is_run_flag(name) or vocabulary.is_stop(name)):
        return bool(skipped)
    return any(
        place_of(call.receiver) == place_of(subject) and (call.pauses or waiting.may_wait(call.name))
        for step in skipped
        for call in step.reading.calls
    )


def is_last_resort(edge: Edge) -> bool:
    """The way past a chain of cases, which the author may know to be complete."""
    test = edge.source
    is_case = test.kind is Kind.CASE or (
        type(test.node) is cst.Comparison and type(test.node.comparisons[0].operator) in (cst.Equal, cst.Is)
    )
    return test.ends_chain and is_case and edge.label is Label.FALSE


def reaches_the_limit(loop: Loop, write: Write) -> bool:
    """`tries = limit` is a way to leave `while tries < limit`."""
    if write.value is None or write.step.frame is not loop.frame:
        return False
    for test in loop.region.guard:
        match test.node:
            case cst.Comparison(
                left=left, comparisons=[cst.ComparisonTarget(operator=operator, comparator=right)]
            ):
                sides = {place_of(left): right, place_of(right): left}
                if (limit := sides.get(write.place)) and _is_at_or_past(write.value, limit, operator):
                    return True
    return False


def _is_at_or_past(value: cst.BaseExpression, limit: cst.BaseExpression, operator: cst.BaseCompOp) -> bool:
    if type(value) is cst.BinaryOperation and type(value.operator) is cst.Add:
        return isinstance(operator, cst.LessThan | cst.LessThanEqual) and code_of(value.left) == code_of(
            limit
        )
    is_strict = isinstance(operator, cst.LessThan | cst.GreaterThan | cst.NotEqual)
    return is_strict and code_of(value) == code_of(limit)


def heeds_the_same_signal(loop: Loop, edge: Edge) -> bool:
    """A helper's way out on a signal that also ends the loop is taken once at most."""
    test = edge.source
    if test.frame is loop.frame or edge.label is not Label.TRUE:
        return False
    signals = {place_of(call.receiver) for call in test.reading.calls if call.role is Role.SIGNAL} - {None}
    return any(
        call.role is Role.SIGNAL and place_of(call.receiver) in signals
        for decision in loop.exits.decisions
        if decision.is_final and not decision.stays_if_true
        for call in decision.step.reading.calls
    )


def ends_a_time_slice(loop: Loop, edge: Edge) -> bool:
    """An inner loop whose time is counted afresh on each pass is not skipped. It is judged by itself."""
    test, inner = edge.source, edge.source.region
    if inner is None or inner is loop.region:
        return False
    if edge.target in inner.members and not isinstance(edge.target.node, cst.Break | cst.Return):
        return False
    dataflow, sources = dataflow_at(loop, test), sources_of(loop, test)
    starts = (
        write
        for place in places_in(sources)
        for write in dataflow.writes_to(place)
        if write.change is Change.SET and write.step not in inner.members
        if set(write.step.conditions) <= set(inner.head.conditions)
    )
    return any(
        call.role is Role.CLOCK for write in starts for call in calls_in(dataflow.direct(write.inputs))
    )


def switches_a_pause(loop: Loop, edge: Edge) -> bool:
    """`if left > 0: sleep(left)` and `if self.throttled: sleep(1)` drop a pause that is not needed."""
    test = edge.source
    sources = sources_of(loop, test)
    for step in passed_over(loop, edge, _pauses):
        lengths = (call.sent for call in step.reading.calls if call.pauses or call.role is Role.HELPER)
        if any(not sources.isdisjoint(dataflow_at(loop, step).direct(each)) for each in lengths):
            return True
    firsts = [each.target for operand in test.operands for each in operand.edges if each is not edge]
    return any(step.pauses and test in step.conditions for step in firsts)


def _pauses(step: Step) -> bool:
    return step.pauses


def _others(edge: Edge) -> list[Edge]:
    return [each for each in edge.source.edges if each is not edge and each.label is not Label.RAISED]
