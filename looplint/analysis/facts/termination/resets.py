"""Counters, delays and deadlines that are set afresh on every pass, and so never add up."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.termination import deadlines
from looplint.analysis.flow.cycles import making
from looplint.analysis.flow.effects import Change, Write, places_in
from looplint.analysis.flow.graph import Kind, Step
from looplint.analysis.flow.places import Place, overlaps, spell
from looplint.analysis.scout.idioms import Prospect
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Measure(Enum):
    COUNTER = "counter"
    DELAY = "delay"
    DEADLINE = "deadline"


@dataclass(frozen=True)
class Reset:
    measure: Measure
    reset: Write
    step: Write | None  # a deadline has none: time moves it
    use: Step  # the test or the sleep that depends on it

    @property
    def name(self) -> str:
        return spell(self.reset.place)


def find(loop: Loop) -> list[Reset]:
    if loop.is_counted and not _may_count(loop):
        return []
    found: dict[Place, Reset] = {}
    for reset in (
        *_stepped(loop),
        *(Reset(Measure.DEADLINE, start, None, test) for start, test in deadlines.find_sliding(loop)),
    ):
        found.setdefault(reset.reset.place, reset)
    return list(found.values())


def _may_count(loop: Loop) -> bool:
    """A quick look at a `for`, of which few hold a counter that matters."""
    steps = any(
        step.kind is Kind.HANDLER
        or type(step.node) is cst.AugAssign
        or (type(step.node) is cst.Assign and type(step.node.value) in (cst.BinaryOperation, cst.Integer))
        for step in loop.own_steps
    )
    return steps and (len(loop.exits.edges) > 1 or Prospect.SLEEPS in loop.prospects)


def _stepped(loop: Loop) -> Iterator[Reset]:
    for step in (write for each in loop.own_steps for write in each.writes if write.change is Change.STEP):
        writes = [write for write in loop.dataflow.writes_to(step.place) if write.change is not Change.TOUCH]
        resets = [
            write
            for write in writes
            if write.change is Change.SET
            and write.place == step.place
            and write.step.kind is Kind.ACTION
            and not (write.through and _is_conditional(write))
            and loop.is_invariant(write.inputs)
        ]
        steps = [write for write in writes if write.change is Change.STEP]
        if not resets or len(resets) + len(steps) < len(writes) or not _is_arithmetic(step):
            continue
        if _is_rolled_back(loop, step, resets) or any(map(_is_buffer, resets)):
            continue
        if _adds_up_within_a_pass(loop, steps, resets) or not loop.cycle([step.step]):
            continue
        if loop.cycle([step.step], making(resets)):
            continue
        if use := _as_counter(loop, step):
            yield Reset(Measure.COUNTER, _nearest(loop, step, resets), step, use)
        elif use := _as_delay(loop, step, resets):
            yield Reset(Measure.DELAY, _nearest(loop, step, resets), step, use)


def _is_rolled_back(loop: Loop, step: Write, resets: list[Write]) -> bool:
    """A handler undoes what the failed try had counted."""
    return step.step.handler not in loop.cycling and all(each.step.handler in loop.cycling for each in resets)


def _is_buffer(reset: Write) -> bool:
    return isinstance(reset.value, cst.SimpleString | cst.List) or last_name(reset.value) in (
        "bytearray",
        "bytes",
    )


def _is_conditional(write: Write) -> bool:
    assert write.through and write.through.target.helper
    inner = (each for each in write.through.target.helper.summary.writes if each.node is write.node)
    return any(
        each.step.conditions or each.step.is_guarded or each.step.handler or each.through for each in inner
    )


def _is_arithmetic(write: Write) -> bool:
    return type(write.node) is cst.AugAssign or type(write.value) is cst.BinaryOperation or _is_capped(write)


def _is_capped(write: Write) -> bool:
    return type(write.value) is cst.Call and any(
        type(each.value) is cst.BinaryOperation for each in write.value.args
    )


def _adds_up_within_a_pass(loop: Loop, steps: list[Write], resets: list[Write]) -> bool:
    """A tally, or a budget for an inner loop."""
    helpers = (write.through.target.helper for write in steps if write.through)
    if any(write.step.region is not loop.region for write in steps) or any(
        each and each.scope.body.has_loop for each in helpers
    ):
        return True
    stepping, resetting = {write.step for write in steps}, {write.step for write in resets}
    return any(
        not stepping.isdisjoint(loop.reached_from(step, lambda edge: edge.source in resetting))
        for step in stepping
    )


def _nearest(loop: Loop, step: Write, resets: list[Write]) -> Write:
    on_the_way = {edge.source for edge in loop.cycle([step.step]) or ()}
    return next((write for write in resets if write.step in on_the_way), resets[0])


def _is_about_failure(loop: Loop, step: Write) -> bool:
    return step.step.handler in loop.cycling or vocabulary.is_failure_count(step.place[-1])


def _as_counter(loop: Loop, step: Write) -> Step | None:
    """The test that holds the stepped place against a limit."""
    tests = (
        each
        for each in loop.exits.decisions
        if step.place in each.sources and each.step.region is loop.region
    )
    for decision in tests:
        test = decision.step
        if not (decision.is_in_helper or _is_limit_test(loop, test, step)):
            continue
        waits = any(edge.source.pauses for edge in loop.cycle([step.step]) or ())
        amount = step.value.right if type(step.value) is cst.BinaryOperation else step.value
        # `width = 2`, `width += 1` works a figure out for this item.
        cannot_get_there = type(amount) is cst.Integer and (
            test in loop.region.guard or (_is_out_of_reach(test) and _counts_from_the_start(loop, step))
        )
        # So does `left = budget`, `left -= item.size`.
        is_steady = loop.is_invariant(step.inputs - {step.place})
        if (waits or cannot_get_there or _is_about_failure(loop, step)) and (
            is_steady or not loop.is_counted
        ):
            return test
    return None


def _counts_from_the_start(loop: Loop, step: Write) -> bool:
    starts = (each for each in loop.dataflow.writes_to(step.place) if each.change is Change.SET)
    return all(each.constant and (each.constant.value in (0, 1) or not loop.is_counted) for each in starts)


def _is_limit_test(loop: Loop, test: Step, step: Write) -> bool:
    is_countdown = type(step.node) is cst.AugAssign and type(step.node.operator) is cst.SubtractAssign
    # `if changes == 0: break` asks about this pass only.
    is_compared = type(test.node) is cst.Comparison and not _compares_with_nothing(test)
    return (is_countdown or is_compared) and loop.is_invariant(test.reading.value - {step.place})


def _compares_with_nothing(test: Step) -> bool:
    node = test.node
    return type(node) is cst.Comparison and any(
        type(each) is cst.Integer and each.evaluated_value == 0
        for each in (node.left, node.comparisons[0].comparator)
    )


def _is_out_of_reach(test: Step) -> bool:
    """Whether a test holds the count against more than one step could make it."""
    numbers = (
        [node.evaluated_value for node in walk(test.node) if type(node) is cst.Integer] if test.node else []
    )
    is_named = any(
        vocabulary.is_limit(place[-1]) or place[-1].isupper() for place in places_in(test.reading.value)
    )
    return is_named or any(number > 2 for number in numbers)


def _as_delay(loop: Loop, step: Write, resets: list[Write]) -> Step | None:
    sleeps = [
        call
        for call in loop.calls
        if call.role is Role.SLEEP and step.place in loop.dataflow.sources(call.inputs)
    ]
    if not sleeps:
        return None
    resetting = {write.step for write in resets}
    later = loop.reached_from(step.step, lambda edge: edge.source in resetting)
    is_ever_read = any(overlaps(step.place, read) for each in later for read in each.reading.reads)
    # `pause = 1`, `pause += jitter`, `sleep(pause)` works one pause out; it is not meant to grow.
    is_meant_to_grow = _is_about_failure(loop, step) and loop.is_invariant(step.inputs - {step.place})
    if is_ever_read and (not is_meant_to_grow or _picks_a_length(loop, step, sleeps[0].step)):
        return None
    return sleeps[0].step


def _picks_a_length(loop: Loop, step: Write, sleep: Step) -> bool:
    """Every pass sleeps, and a bad one for longer. A ceiling would show that it is meant to grow."""
    has_ceiling = _is_capped(step) or any(
        last_name(node) == "min" for node in walk(sleep.node or step.node) if type(node) is cst.Call
    )
    return not has_ceiling and loop.cycle([sleep], making([step])) is not None
