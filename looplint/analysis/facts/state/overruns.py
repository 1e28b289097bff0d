"""Indexes that reach the length of their sequence.

The loop's own bound says how near the end its index gets. From there the search follows the last pass,
keeping the index as a distance from the length, and settles each test that compares the two.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.comparisons import COMPARISONS
from looplint.analysis.facts.state import variables
from looplint.analysis.facts.state.arguments import as_called
from looplint.analysis.facts.state.kinds import Collection, is_split_text, kind_of
from looplint.analysis.facts.state.limits import Limit, Terms, find_limits
from looplint.analysis.flow.effects import Call, Change
from looplint.analysis.flow.graph import Kind, Label, Step
from looplint.analysis.flow.places import contains, place_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import iteration
from looplint.source.syntax import COMPREHENSIONS, children, code_of, dotted_name, last_name, quote, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_CATCHES_INDEX_ERROR = frozenset({"IndexError", "LookupError", "KeyError", "Exception", "BaseException"})
_FURTHEST = 4  # how far from the length an index is followed
_CHOICES = (cst.IfExp, cst.BooleanOperation, cst.Lambda, *COMPREHENSIONS)
_ORDERINGS = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)
_EITHER = frozenset({True, False})


@dataclass(frozen=True)
class Overrun:
    access: cst.Subscript
    limit: Limit
    step: cst.CSTNode | None  # what moves the index after its bound was checked
    # If a helper makes the lookup: the call, and the lookup as the helper spells it.
    chain: tuple[cst.CSTNode, ...] = ()

    def __str__(self) -> str:
        return quote(self.access)


def find(loop: Loop) -> list[Overrun]:
    terms = Terms(loop)
    found = (_LastPass(loop, terms, limit).overrun() for limit in find_limits(loop, terms))
    return [each for each in found if each][:1]


class _LastPass:
    def __init__(self, loop: Loop, terms: Terms, limit: Limit) -> None:
        self._loop = loop
        self._terms = terms
        self._limit = limit

    def overrun(self) -> Overrun | None:
        limit = self._limit
        for step, distance, moved in self._states(limit.start, limit.distance):
            for access in self._accesses(variables.code_in(step), distance):
                if not _is_caught(step) and self._is_sound(step, access):
                    return Overrun(access, limit, moved)
            for call in step.reading.calls if _is_unconditional(step) and not _is_caught(step) else ():
                for lookup in _first_lookups(call):
                    for access in self._accesses(as_called(call, lookup), distance):
                        if self._is_sound(step, access):
                            return Overrun(access, limit, moved, (call.node, lookup))
        return None

    def _states(self, start: Step, distance: int) -> Iterator[tuple[Step, int, cst.CSTNode | None]]:
        """Each step that can be reached, with the index less the length, and what last moved the index."""
        loop = self._loop
        pending: list[tuple[Step, int, cst.CSTNode | None]] = [(start, distance, None)]
        seen = {(start, distance)}
        for step, distance, moved in pending:
            yield step, distance, moved
            stride = self._stride(step)
            if stride is None or abs(distance + stride) > _FURTHEST:
                continue
            outcomes = self._outcomes(step.node, distance) if step.is_test and step.node else _EITHER
            for edge in step.edges:
                is_open = edge.label is Label.NEXT or (edge.label is Label.TRUE) in outcomes
                following = (edge.target, distance + stride)
                stays = edge.target in loop.region.members and edge.target is not loop.next_item
                if is_open and stays and edge.label is not Label.RAISED and following not in seen:
                    seen.add(following)
                    pending.append((*following, step.node if stride else moved))

    def _stride(self, step: Step) -> int | None:
        """How far a step moves the index. None if that is unknown."""
        index, node = self._limit.index, step.node
        if index not in variables.bindings_of(step):
            place = tuple(index.split("."))
            is_shared = len(place) > 1 and any(contains(write.place, place) for write in step.writes)
            return None if is_shared else 0
        if step.region is not self._loop.region:
            return None  # an inner loop has a bound of its own
        if type(node) is cst.AugAssign and type(node.value) is cst.Integer:
            sign = {cst.AddAssign: 1, cst.SubtractAssign: -1}.get(type(node.operator))
            amount = self._terms.of(node.value)
            return sign * amount.offset if sign and amount else None
        term = self._terms.of(node.value) if type(node) is cst.Assign else None
        return term.offset if term and term.base == index else None

    def _distance(self, node: cst.CSTNode, distance: int) -> float | None:
        """An expression's value less the length, for a sequence that is longer than any literal."""
        term = self._terms.of(node)
        origins = {self._limit.index: distance, self._limit.length: 0, "": float("-inf")}
        return origins[term.base] + term.offset if term and term.base in origins else None

    def _outcomes(self, test: cst.CSTNode, distance: int) -> frozenset[bool]:
        """None at all for a test that may be a guard in a form that is not understood."""
        if type(test) is cst.Comparison and len(test.comparisons) == 1:
            (right,) = test.comparisons
            one, other = self._distance(test.left, distance), self._distance(right.comparator, distance)
            if one is not None and other is not None and type(right.operator) in COMPARISONS:
                return frozenset({COMPARISONS[type(right.operator)](one, other)})
        return frozenset() if self._tells_position(test, self._position_names) else _EITHER

    def _tells_position(self, node: cst.CSTNode, names: set[str]) -> bool:
        """Whether a value may say how near the end the index is. The item at the index does not."""
        if (type(node) is cst.Subscript and self._is_indexed(node)) or node in self._item_getters:
            return False
        if dotted_name(node) in names or (place_of(node) and code_of(node) == self._limit.sequence):
            return True
        return any(self._tells_position(each, names) for each in children(node))

    @cached_property
    def _item_getters(self) -> set[cst.CSTNode]:
        """The calls to helpers that start by looking up the item at the index."""
        return {
            call.node
            for step in self._loop.steps
            for call in step.reading.calls
            for lookup in _first_lookups(call)
            if type(access := as_called(call, lookup)) is cst.Subscript and self._is_indexed(access)
        }

    @cached_property
    def _position_names(self) -> set[str]:
        """The index, and what is worked out from it or from the sequence, as `is_last` or `remaining`."""
        loop = self._loop
        names = {self._limit.index}
        steps = loop.frame.graph.reachable if loop.frame.scope.function else []
        made = [
            (name, binding.node, step)
            for step in (*steps, *loop.steps)
            if step.kind is not Kind.NEXT_ITEM
            for name, bindings in variables.bindings_of(step).items()
            for binding in bindings
        ]
        while fresh := {
            name
            for name, value, step in made
            if name not in names
            and name != self._limit.sequence
            and (self._tells_position(value, names) or self._is_countdown(step))
        }:
            names |= fresh
        return names

    def _is_countdown(self, step: Step) -> bool:
        """A second counter may keep pace with the index."""
        node = step.node
        return step in self._loop.cycling and type(node) is cst.AugAssign and type(node.value) is cst.Integer

    def _is_indexed(self, node: cst.Subscript) -> bool:
        index = node.slice[0].slice
        term = self._terms.of(index.value) if type(index) is cst.Index else None
        return term is not None and term.base == self._limit.index

    def _accesses(self, node: cst.CSTNode | None, distance: int) -> Iterator[cst.Subscript]:
        """The lookups past the end that evaluating a node makes."""
        if node is None or type(node) in (cst.Lambda, cst.FunctionDef, cst.ClassDef, *COMPREHENSIONS):
            return
        parts = children(node)
        if type(node) is cst.IfExp:
            outcomes = self._branches(node.test, distance)
            parts = [node.test, *(node.body if each else node.orelse for each in sorted(outcomes))]
        elif type(node) is cst.BooleanOperation:
            goes_on = (type(node.operator) is cst.And) in self._branches(node.left, distance)
            parts = parts if goes_on else [node.left]
        elif type(node) is cst.Subscript and len(node.slice) == 1 and self._is_indexed(node):
            at = self._distance(cst.ensure_type(node.slice[0].slice, cst.Index).value, distance)
            if at is not None and at >= 0 and code_of(node.value) == self._limit.sequence:
                yield node
        for part in parts:
            yield from self._accesses(part, distance)

    def _branches(self, test: cst.CSTNode, distance: int) -> frozenset[bool]:
        if type(test) is cst.UnaryOperation and type(test.operator) is cst.Not:
            return frozenset(not each for each in self._branches(test.expression, distance))
        if type(test) is not cst.BooleanOperation:
            return self._outcomes(test, distance)
        left, onward = self._branches(test.left, distance), type(test.operator) is cst.And
        return left - {onward} | (self._branches(test.right, distance) if onward in left else frozenset())

    def _is_sound(self, step: Step, access: cst.Subscript) -> bool:
        """The dear checks: it is a sequence, it keeps its length, and the index does get that far."""
        loop, place = self._loop, place_of(access.value)
        kind = kind_of(loop.frame, access.value)
        if place is None or kind in (Collection.DICT, Collection.CUSTOM):
            return False
        is_stored = type(step.node) is cst.Assign and any(each.target is access for each in step.node.targets)
        if is_stored and kind is not Collection.LIST and not self._is_also_read(access):
            return False  # this is how a dict grows
        if variables.is_rebound(access.value, variables.bound_in(loop.steps)):
            return False
        if any(
            contains(write.place, place) and (write.change is not Change.TOUCH or write.place == place)
            for write in loop.dataflow.writes_to(place)
        ):
            return False
        return self._gets_that_far() and not self._may_be_provided(step, access)

    def _may_be_provided(self, step: Step, access: cst.Subscript) -> bool:
        """A look-ahead that only some items lead to is a fault only if the last item can be one of them."""
        loop, offset = self._loop, self._offset(access)
        if self._limit.distance >= 0 or (type(loop.node) is cst.While and offset <= 0):
            return False
        if self._seeks_a_bracket(step, access):
            return True
        if offset == 1 and self._reads_a_command_line(access):
            return False
        filters = (test for test in loop.steps if test.is_test and loop.controls(test, step))
        tests = [
            test.node
            for test in (*step.conditions[len(loop.head.conditions) :], *filters)
            if test.node and not self._tells_position(test.node, self._position_names)
        ]
        has_format = offset > 1 or is_split_text(loop.frame, access.value)
        return bool(tests) and (has_format or not all(map(_may_hold_for_any_item, tests)))

    def _seeks_a_bracket(self, step: Step, access: cst.Subscript) -> bool:
        """`edges[i] <= value < edges[i + 1]` ends the loop in time for any value that is in range."""
        test = step.node
        if type(test) is not cst.Comparison or all(
            each.step is not step for each in self._loop.exits.decisions
        ):
            return False
        sides = [test.left, *(each.comparator for each in test.comparisons)]
        own = {self._limit.sequence, *self._terms.rebound}
        is_ordering = all(type(each.operator) in _ORDERINGS for each in test.comparisons)
        is_sought = any(place_of(side) and own.isdisjoint(variables.names_in(side)) for side in sides)
        return access in sides and is_ordering and is_sought

    def _reads_a_command_line(self, access: cst.Subscript) -> bool:
        """A user can end it with any option. One that the loop edits has been through its parser."""
        writes = self._loop.dataflow.writes_to(place_of(access.value) or ())
        is_edited = any(write.change is not Change.TOUCH for write in writes)
        return last_name(access.value) in iteration.COMMAND_LINES and not is_edited

    def _offset(self, access: cst.Subscript) -> int:
        term = self._terms.of(cst.ensure_type(access.slice[0].slice, cst.Index).value)
        return term.offset if term else 0

    def _is_also_read(self, access: cst.Subscript) -> bool:
        values = (step.node.value for step in self._loop.steps if type(step.node) is cst.Assign)
        read = (each for value in values for each in walk(value) if type(each) is cst.Subscript)
        return any(code_of(each.value) == code_of(access.value) for each in read)

    def _gets_that_far(self) -> bool:
        """A `while` that takes two items at a time need never stand on the last one."""
        limit = self._limit
        if limit.start is not self._loop.head or limit.distance >= 0:
            return True
        earlier = self._states(limit.start, limit.distance - 1)
        return any(step is limit.start and distance == limit.distance for step, distance, _ in earlier)


def _may_hold_for_any_item(test: cst.CSTNode) -> bool:
    """Text can end in any character, and a series in any number. Other tests may know of a grammar."""
    match test:
        case cst.Comparison(left=cst.Name() | cst.Subscript(), comparisons=[right]):
            other = right.comparator
            if type(other) is cst.SimpleString:
                return len(other.evaluated_value) == 1
            return type(other) in (cst.Integer, cst.Float) or last_name(other) == "None"
    return False


def _is_unconditional(step: Step) -> bool:
    return not any(type(each) in _CHOICES for each in variables.nodes_in(step))


def _first_lookups(call: Call) -> Iterator[cst.Subscript]:
    """Those that a helper makes before it has tested or changed anything."""
    helper = call.target.helper
    for step in helper.graph.reachable if helper and not helper.scope.body.is_generator else ():
        if step.kind is Kind.JOIN:
            continue
        if step.is_guarded or not _is_unconditional(step):
            return
        yield from (each for each in variables.nodes_in(step) if type(each) is cst.Subscript)
        if step.kind is not Kind.ACTION or step.reading.calls or any(len(w.place) > 1 for w in step.writes):
            return


def _is_caught(step: Step) -> bool:
    return any(not _CATCHES_INDEX_ERROR.isdisjoint(edge.target.catches) for edge in step.edges)
