"""How near to the length of a sequence a loop lets its index come."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.comparisons import COMPARISONS
from looplint.analysis.facts.state import counters, variables
from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.graph import Label, Step, reach
from looplint.analysis.flow.places import contains, place_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.source.syntax import argument, code_of, dotted_name, last_name, positional

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_SIGNS: dict[type[cst.BaseBinaryOp], int] = {cst.Add: 1, cst.Subtract: -1}
_NEAR_THE_END = range(3, -4, -1)


class Term(NamedTuple):
    """A variable, a `len(...)` or nothing, plus a whole number."""

    base: str
    offset: int = 0

    @property
    def sequence(self) -> str:
        return self.base[4:-1] if self.base.startswith("len(") else ""


@dataclass(frozen=True)
class Limit:
    index: str
    sequence: str
    distance: int  # the highest index, less the length
    start: Step  # where the index has that value
    node: cst.CSTNode

    @property
    def length(self) -> str:
        return f"len({self.sequence})"

    @property
    def highest(self) -> str:
        sign = "+" if self.distance > 0 else "-"
        return f"{self.length} {sign} {abs(self.distance)}" if self.distance else self.length


class Terms:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._lengths: dict[str, Term | None] = {}

    @cached_property
    def rebound(self) -> dict[str, list[Step]]:
        return variables.bound_in(self._loop.steps)

    def of(self, node: cst.CSTNode | None) -> Term | None:
        if type(node) is cst.Integer:
            number = node.evaluated_value
            return Term("", number) if number <= sys.maxsize else None
        if type(node) is cst.BinaryOperation and (sign := _SIGNS.get(type(node.operator))):
            left, right = self.of(node.left), self.of(node.right)
            if left and right and (not right.base or (sign > 0 and not left.base)):
                return Term(left.base or right.base, left.offset + sign * right.offset)
        if type(node) is cst.Call and dotted_name(node.func) == "len" and len(node.args) == 1:
            return Term(f"len({code_of(node.args[0].value)})")
        if type(node) is cst.Name and node.value not in self.rebound:
            return self.first_value(node) or Term(node.value)
        if type(node) is cst.Name and (neighbour := self._neighbour(node.value)):
            return neighbour
        return Term(name) if (name := dotted_name(node)) else None

    def _neighbour(self, name: str) -> Term | None:
        """What `following` stands for, if each pass sets it to `i + 1` and only the `for` moves `i`."""
        step, *others = self.rebound[name]
        match step.node:
            case cst.Assign(
                value=cst.BinaryOperation(left=cst.Name(value=index), right=cst.Integer()) as value
            ):
                is_counter = self.rebound.get(index) == [self._loop.next_item]
                if is_counter and not others and self._loop.is_temporary((name,)):
                    return self.of(value)
        return None

    def first_value(self, node: cst.Name) -> Term | None:
        """The length that a variable holds as the loop starts, if the sequence is not changed in between."""
        if node.value not in self._lengths:
            self._lengths[node.value] = None
            assigned = variables.only_assignment(self._loop, node)
            length = _length_in(assigned.value) if assigned else None
            if assigned and assigned.step and length and not self._is_changed(length, assigned.step):
                self._lengths[node.value] = self.of(assigned.value)
        return self._lengths[node.value]

    def _is_changed(self, sequence: cst.CSTNode, measuring: Step) -> bool:
        head, place = self._loop.head, place_of(sequence)
        later = reach(measuring, lambda edge: edge.source is not head and edge.target is not measuring)
        return place is None or any(
            contains(write.place, place) and (write.change is not Change.TOUCH or write.place == place)
            for step in later
            for write in step.writes
        )


def _length_in(node: cst.CSTNode | None) -> cst.CSTNode | None:
    if type(node) is cst.BinaryOperation:
        return _length_in(node.left)
    return argument(node, None, 0) if type(node) is cst.Call and last_name(node) == "len" else None


def find_limits(loop: Loop, terms: Terms) -> Iterator[Limit]:
    if isinstance(loop.node, cst.While):
        yield from _tested(loop, terms)
        yield from _counted_down(loop, terms)
    elif (counter := counters.counter_of(loop)) and loop.next_item:
        highest = _highest(counter, terms)
        body = next(edge.target for edge in loop.next_item.edges if edge.label is Label.TRUE)
        if highest and highest.sequence:
            yield Limit(counter.name, highest.sequence, highest.offset, body, loop.node)


def _highest(counter: counters.Counter, terms: Terms) -> Term | None:
    given = positional(counter.source)
    if counter.maker == "enumerate" and given and place_of(given[0]):
        start = argument(counter.source, "start", 1)
        first = terms.of(start) if start else Term("")
        return Term(f"len({code_of(given[0])})", first.offset - 1) if first and not first.base else None
    if counter.maker != "range" or not given:
        return None
    if counter.stride.startswith("-"):
        return terms.of(given[0])
    stop = terms.of(given[min(len(given), 2) - 1]) if counter.stride == "1" else None
    return stop and Term(stop.base, stop.offset - 1)


def _tested(loop: Loop, terms: Terms) -> Iterator[Limit]:
    """Bounds such as `while at < len(rows)`, or `if at > len(rows): break` as the first thing in a pass."""
    for step in loop.own_steps:
        node = step.node
        if step is not loop.head and not step.is_test:
            return
        if type(node) is not cst.Comparison or len(node.comparisons) > 1:
            continue
        holds = COMPARISONS.get(type(node.comparisons[0].operator))
        left, right = terms.of(node.left), terms.of(node.comparisons[0].comparator)
        staying = [
            edge for edge in step.edges if edge.target in loop.cycling and edge.label is not Label.RAISED
        ]
        if not (holds and left and right and len(staying) == 1):
            continue
        index, length = (right, left) if left.sequence else (left, right)
        if not (length.sequence and index.base in terms.rebound):
            continue
        admitted = [
            distance
            for distance in _NEAR_THE_END
            if holds(*(each.offset + (distance if each is index else 0) for each in (left, right)))
            == (staying[0].label is Label.TRUE)
        ]
        if admitted and admitted[0] != _NEAR_THE_END[0]:
            yield Limit(index.base, length.sequence, admitted[0], loop.head, node)


def _counted_down(loop: Loop, terms: Terms) -> Iterator[Limit]:
    """An index that starts at the length."""
    for name in terms.rebound:
        first = terms.first_value(cst.Name(name)) if name.isidentifier() else None
        if first and first.sequence and first.offset >= 0:
            assigned = variables.only_assignment(loop, cst.Name(name))
            assert assigned and assigned.value
            yield Limit(name, first.sequence, first.offset, loop.head, assigned.value)
