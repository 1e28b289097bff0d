"""Loops that measure how long they have run by the time of day."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import choices, origins, short_waits
from looplint.analysis.flow.effects import Call, Change, Inputs, calls_in, places_in
from looplint.analysis.flow.graph import Label, Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.names import usage
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Function, name_of
from looplint.deferred import dataclass
from looplint.libraries import vocabulary, waiting
from looplint.libraries.api import Role
from looplint.source.syntax import children, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.facts.exits import Decision
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_DEEPEST = 4  # further down, a clock times a cache or a log and not the loop


@dataclass(frozen=True)
class WallClockDeadline:
    now: Call
    start: cst.Call  # the earlier reading that the deadline is counted from
    test: cst.CSTNode


def find(loop: Loop) -> WallClockDeadline | None:
    for decision in loop.exits.decisions:
        step = decision.step
        if not step.node or not (decision.is_in_helper or (step.is_test and _leads_out(loop, decision))):
            continue
        sources = loop.dataflow.sources(decision.sources)
        readings = [call for call in calls_in(sources) if _may_time_the_loop(call) and _is_heard(call, step)]
        for now in [call for call in readings if call.step is step] or readings:
            if (start := _start(loop, now, sources)) and (
                decision.is_final or not _is_a_schedule(loop, now.chain[-1].step)
            ):
                is_tick = short_waits.awaits_the_next_tick(loop)
                return None if is_tick else WallClockDeadline(now, start, step.node)
    return None


def _leads_out(loop: Loop, decision: Decision) -> bool:
    """An exit stands under the test, as opposed to a test that only has some bearing on one."""
    edges = (edge for edge in loop.exits.edges if edge.label is not Label.RAISED)
    ways_out = [step for edge in edges for step in (edge.source, edge.target)]
    ways_out += [call.step for call in loop.calls if vocabulary.is_exit(call.name)]
    test = decision.step
    is_final = decision.is_final and (test in ways_out or not test.is_guarded)
    return is_final or any(test in step.conditions for step in ways_out)


def _may_time_the_loop(call: Call) -> bool:
    """A helper's own loop is judged there, and a reading that a helper stores or sends is a time stamp."""
    if call.library_name not in waiting.WALL_CLOCKS:
        return False
    if any(link.step.region for link in call.chain[1:]):
        return False
    if call.inner and type(call.chain[-1].step.node) is cst.Expr:
        return False
    writes = call.chain[-1].step.reading.writes if call.inner else []
    return not any(len(write.place) > 1 and write.change is Change.SET for write in writes)


def _is_heard(now: Call, test: Step) -> bool:
    """A helper's reading counts if the helper answers or raises by it, and not for what it leaves behind."""
    if len(now.chain) > _DEEPEST:
        return False
    return (
        not now.inner
        or now.step is test
        or any(now in each.inputs for each in now.step.reading.writes if each.change is not Change.TOUCH)
    )


def _is_a_schedule(loop: Loop, test: Step) -> bool:
    """The time is counted afresh once it is up."""
    dataflow = choices.dataflow_at(loop, test)
    return any(
        write.change is Change.SET and test in write.step.conditions
        for place in test.reading.reads
        for write in dataflow.writes_to(place)
        if any(call.role is Role.CLOCK for call in calls_in(dataflow.direct(write.inputs)))
    )


def _start(loop: Loop, now: Call, sources: Inputs) -> cst.Call | None:
    """With no earlier reading, the deadline is a date that came from outside, and the clock is right."""
    # A date that the loop steps along is its position, and no deadline.
    places = {
        place
        for place in places_in(sources)
        if not any(write.change is Change.STEP for write in loop.dataflow.writes_to(place))
    }
    mentions = [
        (loop.frame, node)
        for step in loop.steps
        if step.node and not step.source and not places.isdisjoint(step.reading.reads)
        for node in walk(step.node)
        if place_of(node) in places
    ]
    if now.inner and (statement := now.chain[-1].step.node):
        mentions += [(now.frame, node) for node in walk(statement) if place_of(node)]
    readings = (
        reading
        for frame, node in mentions
        for where, value in _values(frame, node)
        for reading in _readings(where, value, origins.MAX_LINKS)
    )
    # Two readings in one run of a helper measure that run.
    helper = now.frame.scope.function if now.inner else None
    same_run = set(walk(helper)) if helper else {now.node}
    same_run |= _starts_of_a_pass(loop, sources)
    return next((each for each in readings if each not in same_run), None)


def _starts_of_a_pass(loop: Loop, sources: Inputs) -> set[cst.CSTNode]:
    """A reading that no later pass sees measures one pass, unless the times of the passes are added up."""
    writes = [write for place in places_in(sources) for write in loop.dataflow.writes_to(place)]
    steps = (write for write in writes if write.change is Change.STEP)
    added = {each for write in steps for each in loop.dataflow.direct(write.inputs)}
    return {
        write.value
        for write in writes
        if type(write.value) is cst.Call and write.step.region is loop.region and not write.through
        if len(write.place) == 1 and loop.is_temporary(write.place) and write.place not in added
    }


def _values(frame: Frame, node: cst.CSTNode) -> Iterator[tuple[Frame, cst.CSTNode]]:
    """What is assigned to a variable, added to it, or passed for it by a caller in the file."""
    yield from origins.assigned(frame, node)
    for where, binding in origins.bindings_of(frame, node):
        if binding.how is Bound.BY_STEP and type(binding.node) is cst.AugAssign:
            yield where, binding.node.value
        elif type(binding.node) is cst.Param:
            for use in usage.callers(where.module, where.scope):
                function = use.frame.value(use.node)
                given = passed(function, use.call) if use.call and type(function) is Function else {}
                if value := given.get(binding.node.name.value):
                    yield use.frame, value


def _readings(frame: Frame, node: cst.CSTNode, links: int) -> list[cst.Call]:
    """The readings of the wall clock that a value is a fixed distance from."""
    parts: list[tuple[Frame, cst.CSTNode]]
    if type(node) is cst.Call:
        target = frame.target(node)
        if name_of(target.callee) in waiting.WALL_CLOCKS:
            return [node]
        if target.helper:
            parts = [(target.helper, each) for each in target.helper.scope.body.returned]
        elif type(node.func) is cst.Attribute and last_name(node) in waiting.CONVERTING_METHODS:
            parts = [(frame, node.func.value)]
        else:
            parts = [(frame, each) for each in positional(node) if target.api.role is Role.PURE]
    elif place_of(node):
        parts = list(_values(frame, node))
    else:
        parts = [(frame, each) for each in children(node)]
        return [each for part in parts for each in _readings(*part, links)]
    return [each for part in parts for each in _readings(*part, links - 1)] if links else []
