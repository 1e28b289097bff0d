"""Whether the helpers on the way to a query send it for an ordinary item.

A helper that can return without its query may keep its answers, or serve a setting or a rare case. So each
way past the query must be seen to be none of these.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.branches import ifs_around, needs
from looplint.analysis.flow.effects import Call, Inputs, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Label, Step, reach
from looplint.analysis.flow.places import Place
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Class, Constant, Function
from looplint.libraries.api import INERT, Role
from looplint.source.syntax import is_spread, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

HasItem = Callable[[Inputs], object]
MAX_BRANCHES = 1  # under more `if`s than this, a helper's code is taken to be for a rare case
_OUTCOMES = {"True": Label.TRUE, "False": Label.FALSE, "None": Label.FALSE}
_OTHER = {Label.TRUE: Label.FALSE, Label.FALSE: Label.TRUE}


class Helper:
    """A function, with those of its parameters that are made from the item."""

    def __init__(self, frame: Frame, parameters: set[str]) -> None:
        self._frame = frame
        self._parameters = parameters

    def has_item(self, inputs: Inputs) -> bool:
        places = places_in(self._frame.summary.dataflow.deep(inputs))
        return any(place[0] in self._parameters for place in places)

    def makes(self, call: Call) -> bool:
        """Only the item's own values, or having nothing to look up, keep it from the call."""
        ways = _ways_past(call.step)
        return self._is_evaluated(call) and all(self._is_plain(call.step, *way) for way in ways)

    def _is_plain(self, step: Step, turn: Step, instead: set[Step]) -> bool:
        if not turn.is_test:
            return False
        read = turn.reading.value
        if self._fills_in(step, read) or not self.has_item(read):
            return all(map(_gives_nothing, instead))
        answers = (each.reading.value for each in instead if each.is_return and not _queries(each))
        return all(map(self._is_item_alone, (read, *answers)))

    def _fills_in(self, step: Step, tested: Inputs) -> bool:
        """`if author is None: author = ...` tests the argument, and not what it is given afterwards."""
        parameters = {(name,) for name in self._frame.scope.parameters_by_name}
        return tested <= parameters.intersection(write.place for write in step.reading.writes)

    def _is_item_alone(self, read: Inputs) -> bool:
        sources = self._frame.summary.dataflow.sources(read)
        return not calls_in(sources) and not any(map(self._is_outside_state, places_in(sources)))

    def _is_outside_state(self, place: Place) -> bool:
        name, scope = place[0], self._frame.scope
        if name in self._parameters or (len(place) > 1 and place[-1].isupper()):
            return False
        if scope.bindings(name):
            return name in scope.parameters_by_name
        return len(place) > 1 or not isinstance(self._frame.name(name), Constant | Class)

    def _is_evaluated(self, call: Call) -> bool:
        """In `kept.get(key) or query(key)` the query is what is done when all else fails."""
        for node in (each for code in call.step.own_code for each in walk(code)):
            match node:
                case cst.BooleanOperation(left, cst.Or(), right) if call.node in walk(right):
                    if any(isinstance(each, cst.Call | cst.Subscript) for each in walk(left)):
                        return False
                    names = {(each.value,) for each in walk(left) if type(each) is cst.Name}
                    read = frozenset(each for each in names if self._frame.owner(each[0]))
                    if not self._fills_in(call.step, read) and not self._is_item_alone(read):
                        return False
        return True


def helpers_of(query: Call, has_item: HasItem) -> Iterator[tuple[Helper, Call]]:
    """Each helper on the way down, with the call that it makes."""
    for outer, inner in pairwise(query.chain):
        given = {name: outer.argument_inputs.get(id(node)) for name, node in outer.given.items()}
        scope = inner.step.frame.scope
        is_made = outer.target.function is not outer.target.callee
        given.setdefault(scope.receiver, outer.inputs if is_made else outer.receiver_inputs)
        helper = Helper(
            inner.step.frame, {name for name, inputs in given.items() if inputs and has_item(inputs)}
        )
        yield helper, inner
        has_item = helper.has_item


def is_usual(query: Call, has_item: HasItem) -> bool:
    """Nothing shows how often a branch is taken, so only the first helper may have one on the way."""
    depths = [len(ifs_around(each.step)) for each in query.chain[1:]]
    if sum(depths[:1]) > MAX_BRANCHES or any(depths[1:]):
        return False
    return all(helper.makes(call) for helper, call in helpers_of(query, has_item))


def doubts_about(step: Step, path: Sequence[str], function: Function | None, call: cst.Call | None) -> int:
    """How many of a helper's `if`s may keep an ordinary row from a step that loads these relations."""
    names = {*path, *(f"{each}_id" for each in path)}
    doubts = 0
    for operands in ifs_around(step):
        flags = [(test, _flag_outcome(test, function, call)) for test in operands]
        if any(given and needs(step, test, _OTHER[given]) for test, given in flags):
            return MAX_BRANCHES + 1
        tests = (test.node for test, given in flags if test.node and not given)
        doubts += any(names.isdisjoint(map(last_name, walk(each))) for each in tests)
    return doubts


def _flag_outcome(test: Step, function: Function | None, call: cst.Call | None) -> Label | None:
    """How the test of a parameter comes out, where the call or its default gives a plain constant."""
    if function is None or call is None or type(test.node) is not cst.Name or is_spread(call):
        return None
    name, scope = test.node.value, function.scope
    if name not in scope.parameters_by_name or len(scope.bindings(name)) > 1:
        return None
    given = passed(function, call).get(name) or scope.parameters_by_name[name].default
    return _OUTCOMES.get(given.value) if type(given) is cst.Name else None


def _ways_past(step: Step) -> Iterator[tuple[Step, set[Step]]]:
    """Each turn after which the function returns without the step, with what it does instead."""
    graph = step.frame.graph
    leading = _leading_to(step)
    turns = [
        edge
        for source in leading - {step}
        for edge in source.edges
        if edge.target not in leading and _is_ordinary(edge)
    ]
    anyway = reach(step, _is_ordinary) if turns else set()
    for edge in turns:
        if graph.end in (onward := reach(edge.target, _is_ordinary) | {edge.target}):
            yield edge.source, onward - anyway


def _leading_to(step: Step) -> set[Step]:
    sources: dict[Step, list[Step]] = {}
    for each in step.frame.graph.reachable:
        for edge in each.edges:
            sources.setdefault(edge.target, []).append(each)
    found, pending = {step}, [step]
    while pending:
        fresh = set(sources.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


def _is_ordinary(edge: Edge) -> bool:
    return edge.label is not Label.RAISED and type(edge.source.node) is not cst.Raise


def _gives_nothing(step: Step) -> bool:
    reading = step.reading
    if any(call.role not in INERT for call in reading.calls):
        return False
    return not any(write.inputs for write in reading.writes) and not (step.is_return and reading.value)


def _queries(step: Step) -> bool:
    return any(call.role is Role.QUERY for call in step.calls)
