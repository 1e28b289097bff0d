"""Whether a loop runs over data of unknown size, and what an ordinary item makes it do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, Change, Inputs, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step, reach
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names import iterables
from looplint.analysis.names.values import Constant, name_of
from looplint.libraries import standard, storage, workloads
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def is_over_data(loop: Loop) -> bool:
    """The items are there when the loop starts, and the data sets their number."""
    items = loop.items
    if not items.is_data or (items.is_range and not items.is_indexed):
        return False
    if isinstance(loop.node, cst.While):
        return True
    if loop.node.asynchronous and not name_of(loop.frame.value(loop.node.iter)).startswith("django."):
        return False
    sources = (node for _, node in iterables.unwrapped(loop.frame, loop.node.iter))
    return loop.is_counted and not any(storage.is_stream(last_name(node)) for node in sources)


def own_calls(loop: Loop) -> list[Call]:
    """The calls that are sent, and that no inner loop repeats."""
    calls = (call for step in loop.own_steps for call in step.calls)
    return [call for call in calls if not call.is_repeated and (call.is_awaited or not call.api.needs_await)]


def is_routine(loop: Loop, call: Call) -> bool:
    """Most items can make the call: it is recurrent, and not for the one item that equals something."""
    tests = gates(loop, call.step)
    is_picked = any(test.kind is Kind.CASE or _picks_one(loop, test, call.step) for test in tests)
    return not is_picked and is_recurrent(loop, call)


def is_for_a_match(loop: Loop, call: Call) -> bool:
    """It is for the one item that equals a variable. Many items can equal a constant, such as a state."""

    def has_constant(test: cst.CSTNode | None) -> bool:
        sides = (test.left, test.comparisons[0].comparator) if type(test) is cst.Comparison else ()
        return any(type(loop.frame.value(each)) is Constant or last_name(each).isupper() for each in sides)

    return any(
        _picks_one(loop, test, call.step) and not has_constant(test.node) for test in gates(loop, call.step)
    )


def is_recurrent(loop: Loop, call: Call) -> bool:
    """Item after item can make the call: it is not for a failure, the first item, or one in so many."""
    step = call.step
    if step.handler or any(map(is_fallback, call.chain)) or not loop.cycle([step], is_failure):
        return False
    if any(_is_rare(loop, test) for test in gates(loop, step)):
        return False
    return all(map(_is_routine_in_helper, call.chain[1:]))


def gates(loop: Loop, step: Step) -> list[Step]:
    """The tests that decide whether a pass reaches a step."""
    tests = (each for each in loop.own_steps if each.is_test or each.kind is Kind.CASE)
    return [test for test in tests if test.index < step.index and loop.controls(test, step)]


def _is_rare(loop: Loop, test: Step) -> bool:
    read = loop.dataflow.sources(test.reading.value)
    return not read.isdisjoint(loop.items.number) or any(is_carried(loop, each) for each in places_in(read))


def _picks_one(loop: Loop, test: Step, step: Step) -> bool:
    """The step is on the branch where two things are equal, as for one key of a dict."""
    match test.node:
        case cst.Comparison(comparisons=[cst.ComparisonTarget(operator=cst.Equal() | cst.NotEqual() as how)]):
            equal = Label.TRUE if type(how) is cst.Equal else Label.FALSE
            is_needed = step not in loop.reached_from(test, lambda e: e.source is test and e.label is equal)
            return is_needed and not loop.is_invariant(test.reading.value)
    return False


def is_carried(loop: Loop, place: Place) -> bool:
    """A pass can read what an earlier pass left in the place."""
    is_written = any(write.change is not Change.TOUCH for write in loop.dataflow.writes_to(place))
    return is_written and not loop.is_temporary(place)


def _is_routine_in_helper(call: Call) -> bool:
    """Nothing but a test of the arguments lets the helper skip the call, so it keeps no answer."""
    step, scope = call.step, call.step.frame.scope
    if not standard.CACHING_DECORATORS.isdisjoint(scope.decorators):
        return False
    if step.handler or any(map(storage.is_memory, scope.decorators)):
        return False
    arguments = {each.name.value for each in scope.parameters} - {scope.receiver}

    def is_guard_clause(test: Step) -> bool:
        read = test.reading.value
        return (
            test.is_test
            and test not in step.conditions
            and not calls_in(read)
            and all(place[0] in arguments for place in places_in(read))
            and all(write.change is Change.TOUCH for write in step.frame.summary.writes)
        )

    def skips(edge: Edge) -> bool:
        source = edge.source
        is_closed = source is step or type(source.node) is cst.Raise or is_guard_clause(source)
        return not is_closed and edge.label is not Label.RAISED

    graph = step.frame.graph
    return graph.end not in reach(graph.entry, skips)


def is_fallback(call: Call) -> bool:
    """The call is one arm of `a or b` or of `a if test else b`."""
    step, node = call.step, call.node
    for each in walk(step.node) if step.node and step.kind is not Kind.NEXT_ITEM else ():
        if type(each) is cst.BooleanOperation and node in walk(each.right):
            return True
        if type(each) is cst.IfExp and node in (*walk(each.body), *walk(each.orelse)):
            return True
    return False


def is_for_effect(call: Call) -> bool:
    """Its result is dropped."""
    statement = call.chain[-1].step.node
    value = statement.value if type(statement) is cst.Expr else None
    return (value.expression if type(value) is cst.Await else value) is call.node


def holders(loop: Loop, call: Call) -> list[Place]:
    """The places that get a call's result, or something made from it and not from the item."""
    writes = (write for step in loop.steps for write in step.reading.writes if write.change is Change.SET)
    return [
        write.place
        for write in writes
        if write.step is call.step
        or (call in loop.dataflow.deep(write.inputs) and not loop.items.key(write.inputs))
    ]


def is_in_one_source(call: Call) -> bool:
    """Signs follow a call that needs no client through the functions of one source only."""
    scopes = [link.frame.scope for link in call.chain[1:]]
    return all(each.source is scopes[0].source for each in scopes) and all(
        each.name != "__init__" for each in scopes[1:]
    )


def inputs_of(call: Call, part: cst.BaseExpression | None) -> Inputs:
    """What a call's receiver, or one of its arguments, is made from. In a helper, what all of them are."""
    if call.outer or part is None:
        return call.inputs
    return call.receiver_inputs if part is call.receiver else call.argument_inputs[id(part)]


def outlives_the_pass(loop: Loop, node: cst.CSTNode) -> bool:
    """The same collection serves every item."""
    names = [(each.value,) for each in walk(node) if type(each) is cst.Name]
    writes = (
        write for place in (*names, place_of(node)) if place for write in loop.dataflow.writes_to(place)
    )
    depth = len(place_of(node) or ())
    return not any(write.change is Change.SET and len(write.place) <= max(depth, 1) for write in writes)


def varies(loop: Loop, node: cst.CSTNode) -> bool:
    return bool(loop.items.key(frozenset((each.value,) for each in walk(node) if type(each) is cst.Name)))


def is_item(loop: Loop, node: cst.CSTNode | None) -> bool:
    targets = loop.next_item.reading.writes if loop.next_item else []
    return any(place_of(node) == each.place for each in targets)


def is_a_sequence(loop: Loop) -> bool:
    """The items are the hooks or steps of a program, to be run in their order."""
    if isinstance(loop.node, cst.While):
        return False
    sources = (node for _, node in iterables.unwrapped(loop.frame, loop.node.iter))
    return any(workloads.is_ordered(last_name(node)) for node in (loop.node.target, *sources))
