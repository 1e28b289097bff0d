"""A read that every item makes again, though nothing in it depends on the item."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.branches import is_for_a_fault
from looplint.analysis.facts.one_offs import is_one_off
from looplint.analysis.facts.sizes import Size, size_of_loop
from looplint.analysis.facts.work import invariance, passes, reads, rereads
from looplint.analysis.facts.work.reads import Medium
from looplint.analysis.flow.effects import Call, Change, places_in
from looplint.analysis.flow.places import Place, contains, place_of
from looplint.analysis.names.values import name_of
from looplint.deferred import dataclass
from looplint.libraries import databases, network, storage, workloads
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.facts.exits import Decision
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class RepeatedRead:
    call: Call
    medium: Medium


def find(loop: Loop) -> list[RepeatedRead]:
    if not passes.is_over_data(loop):
        return []
    found: dict[cst.CSTNode, RepeatedRead] = {}
    for call in passes.own_calls(loop):
        medium = reads.medium_read_by(call)
        if medium and _is_sent(loop, call, medium) and _is_wasted(loop, call, medium):
            found.setdefault(call.site.node, RepeatedRead(call, medium))
    return (
        []
        if found and (_samples(loop) or is_one_off(loop.frame) or size_of_loop(loop) is Size.FIXED)
        else list(found.values())
    )


def _is_wasted(loop: Loop, call: Call, medium: Medium) -> bool:
    return (
        invariance.is_same_each_pass(loop, call, call.inputs)
        and passes.is_routine(loop, call)
        and not is_for_a_fault(call.step)
        and not reads.is_live(call)
        and not (medium is Medium.FILE and reads.is_of_credentials(call))
        and not _is_watched(loop, call)
        and not _is_edited(loop, call)
        and not rereads.may_be_needed(loop, call, medium)
    )


def _is_sent(loop: Loop, call: Call, medium: Medium) -> bool:
    """A lazy query that is kept in a variable also keeps its rows."""
    if medium is Medium.FILE:
        return passes.is_in_one_source(call)
    if medium is Medium.SERVER or call.library_name.startswith(storage.FORGETFUL_QUERIES):
        return type(call.node) is not cst.Attribute
    node: cst.CSTNode | None = call.node
    if type(node) is cst.Subscript:
        node = node.value
    elif call.receiver and call.name in storage.ANSWERED_FROM_ROWS and "QuerySet" in call.library_name:
        node = call.receiver
        if _is_never_loaded(call, node):
            return True
    place = place_of(node)
    if place is None:
        return True
    dataflow = call.frame.summary.dataflow if call.outer else loop.dataflow
    is_built_anew = any(write.change is Change.SET for write in dataflow.writes_to(place))
    return len(place) == 1 and is_built_anew and call is _first_use(loop, call, place)


def _is_never_loaded(call: Call, query: cst.BaseExpression) -> bool:
    """A local queryset that only has its methods called holds no rows to answer from."""
    scope, name = call.frame.scope, last_name(query)
    bindings = scope.bindings(name) if type(query) is cst.Name and scope.function else []
    if not scope.function or not bindings or any(type(each.node) is not cst.Call for each in bindings):
        return False
    if any(last_name(each.node) == "all" and not _starts_at_manager(each.node) for each in bindings):
        return False  # `row.lines.all()` may be prefetched
    nodes = list(walk(scope.function.body))
    uses = sum(type(node) is cst.Name and node.value == name for node in nodes)
    asked = sum(type(node) is cst.Attribute and place_of(node.value) == (name,) for node in nodes)
    return uses == asked + len(bindings)


def _starts_at_manager(query: cst.CSTNode) -> bool:
    return any(last_name(node) in databases.MANAGER_ATTRIBUTES for node in walk(query))


def _first_use(loop: Loop, call: Call, query: Place) -> Call:
    uses = (each for each in loop.calls if each.role is Role.QUERY and each.frame is call.frame)
    return next(each for each in uses if each is call or query in each.chain[-1].receiver_inputs)


def _samples(loop: Loop) -> bool:
    """Time passes on purpose between the items, or they only count the passes."""
    if any(call.pauses for call in loop.calls):
        return True
    steps = (step for step in loop.steps if step is not loop.next_item)
    used = (step.inputs.union(write.place for write in step.reading.writes) for step in steps)
    return not any(map(loop.items.key, used))


def _is_watched(loop: Loop, call: Call) -> bool:
    """The loop looks for a change: the answer can end or hold it, is asserted on, or is dropped."""
    if reads.is_reload(call):
        rows = places_in(call.inputs)
        tested = (place for each in loop.exits.decisions for place in places_in(each.sources))
        return any(contains(row, place) for place in tested for row in rows) or _asserts(loop)
    if call.step.is_test and any(workloads.is_brake(each.name) for each in call.chain):
        return True
    if passes.is_for_effect(call) and call.role is not Role.QUERY:
        return True
    cursors = set(places_in(call.receiver_inputs)) if call.api.runs_sql else set()
    for decision in loop.exits.decisions:
        if decision.step is not loop.next_item and not _is_about_something_else(loop, decision):
            sources = loop.dataflow.deep(decision.sources)
            if call in sources or decision.step is call.step or not cursors.isdisjoint(sources):
                return True
    return _asserts(loop)


def _is_about_something_else(loop: Loop, decision: Decision) -> bool:
    """It compares the item with the answer, or gives up on a failed request."""
    nodes = list(walk(decision.step.node)) if decision.step.is_test and decision.step.node else []
    statuses = network.STATUS_ATTRIBUTES | network.SUCCESS_ATTRIBUTES
    replies = (node.value for node in nodes if type(node) is cst.Attribute and node.attr.value in statuses)
    if decision.gives_up and any(name_of(loop.frame.value(each)) == storage.HTTP_REPLY for each in replies):
        return True
    is_comparison = bool(nodes) and type(nodes[0]) is cst.Comparison
    read = decision.step.reading.value
    is_counting = loop.items.is_range or not read.isdisjoint(loop.items.number)
    return is_comparison and not is_counting and bool(loop.items.key(read))


def _asserts(loop: Loop) -> bool:
    calls = (node for node in walk(loop.node) if type(node) is cst.Call)
    return any(storage.is_assertion(last_name(node)) for node in calls)


def _is_edited(loop: Loop, call: Call) -> bool:
    """Each item changes its own copy of the answer, so one copy would not do."""
    holders = passes.holders(loop, call)
    holders += places_in(call.inputs) if reads.is_reload(call) else []
    return any(
        write.change is not Change.TOUCH
        and (write.change is not Change.SET or len(write.place) > len(holder))
        for holder in holders
        for write in loop.dataflow.writes_to(holder)
    )
