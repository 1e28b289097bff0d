"""Finds a way round a loop that can be taken again and again.

The search remembers flags and repeated tests, so it does not offer a path on which `failed` is
both true and false, or one that sets `done` and is then stopped at the head.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.comparisons import NEGATIONS
from looplint.analysis.flow.effects import Call, Change, Write, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step
from looplint.analysis.flow.places import Place, overlaps, place_of
from looplint.analysis.names.values import Constant, number_of
from looplint.caching import cached_property
from looplint.source.syntax import code_of

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

# Past this many states the answer is "none found", which keeps rules silent.
_MAX_STATES = 20_000
_MAX_ENDINGS = 8

Avoid = Callable[[Edge], bool]
Cycle = list[Edge]


class Atom(NamedTuple):
    """A test with any negation taken off."""

    key: Hashable
    is_negated: bool
    places: tuple[Place, ...]
    subject: Place | None  # the place that is tested for truth, or compared with a literal
    literal: Constant | None
    operator: type[cst.BaseCompOp] | None = None


# The outcome of an atom, with the places it depends on; or the constant that a place holds.
Facts = frozenset[tuple[Hashable, tuple[Place, ...], object]]
# Where the search is, what it knows, which required steps it passed, and if an inner loop just began.
_State = tuple[Step, Facts, int, bool]


class _Move(NamedTuple):
    edge: Edge
    target: Step
    enters: bool  # an inner loop
    goes_on_entering: bool
    may_tell: bool  # it may add to the facts, or take from them


def making(writes: Iterable[Write]) -> Avoid:
    """The edges that make any of these writes."""
    made = set(writes)
    return lambda edge: not made.isdisjoint(edge.writes)


def is_failure(edge: Edge) -> bool:
    return edge.label is Label.RAISED or edge.target.kind is Kind.HANDLER


def atom_of(step: Step) -> Atom | None:
    node, value = step.node, step.reading.value
    if not step.is_test or node is None or any(isinstance(each, Call) for each in value):
        return None
    places = tuple(places_in(value))
    if subject := place_of(node):
        return Atom(("truth", code_of(node)), False, places, subject, None)
    if type(node) is not cst.Comparison or len(node.comparisons) > 1:
        return Atom(code_of(node), False, places, None, None)
    operator, right = type(node.comparisons[0].operator), node.comparisons[0].comparator
    plain = NEGATIONS.get(operator, operator)
    literal = step.frame.value(right) if plain is not cst.In and len(places) == 1 else None
    known = literal if type(literal) is Constant else None
    key = (code_of(node.left), plain, code_of(right))
    return Atom(key, plain is not operator, places, place_of(node.left) if known else None, known, plain)


class CycleFinder:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        atoms = {step: atom for step in loop.steps if (atom := atom_of(step))}
        uses = Counter(atom.key for atom in atoms.values())
        constants = {write.place for step in loop.steps for write in step.writes if write.constant}
        self._flags = {atom.subject for atom in atoms.values() if atom.subject in constants}
        self.atoms = atoms
        self._tracked = {
            step: atom for step, atom in atoms.items() if uses[atom.key] > 1 or atom.subject in self._flags
        }

    def find(self, through: Sequence[Step | Edge], avoid: Avoid) -> Cycle | None:
        tried: set[Facts] = set()
        for cycle, facts in islice(self._laps(frozenset(), through, avoid), _MAX_ENDINGS):
            if not facts and not tried:  # a second lap would start as this one did
                return cycle
            if facts not in tried and (second := next(self._laps(facts, through, avoid), None)):
                return second[0]
            tried.add(facts)
        return None

    @cached_property
    def _moves(self) -> dict[Step, list[_Move]]:
        """What no search changes about an edge is worked out once, since a loop may have many searches."""
        cycling = self._loop.cycling
        return {
            step: [
                _Move(
                    edge,
                    edge.target,
                    self._is_entering(edge, False),
                    self._is_entering(edge, True),
                    bool(edge.writes) or step in self._tracked,
                )
                for edge in step.edges
                if edge.target in cycling
            ]
            for step in (*cycling, self._loop.head)
        }

    def _laps(
        self, start: Facts, through: Sequence[Step | Edge], avoid: Avoid
    ) -> Iterator[tuple[Cycle, Facts]]:
        """The shortest first, each with what is known at its end."""
        head, moves, complete = self._loop.head, self._moves, (1 << len(through)) - 1
        bits: dict[Step | Edge, int] = {}
        for bit, each in enumerate(through):
            bits[each] = bits.get(each, 0) | 1 << bit
        came_by: dict[_State, tuple[_State, Edge]] = {}
        pending: deque[_State] = deque([(head, start, 0, False)])
        avoided: dict[Edge, bool] = {}
        while pending and len(came_by) < _MAX_STATES:
            state = pending.popleft()
            step, facts, passed, is_entering = state
            passed |= bits.get(step, 0)
            for edge, target, enters, goes_on_entering, may_tell in moves[step]:
                if (is_avoided := avoided.get(edge)) is None:
                    is_avoided = avoided[edge] = avoid(edge)
                if is_avoided or (is_entering and self._skips_inner_loop(edge)):
                    continue
                if (after := self._after(edge, facts) if may_tell and self._tracked else facts) is None:
                    continue
                marks = passed | bits.get(edge, 0)
                following = (target, after, marks, goes_on_entering if is_entering else enters)
                if following not in came_by and (target is not head or marks == complete):
                    came_by[following] = (state, edge)
                    if target is head:
                        yield self._path(following, came_by), after
                    else:
                        pending.append(following)

    def _path(self, state: _State, came_by: dict[_State, tuple[_State, Edge]]) -> Cycle:
        edges: Cycle = []
        while not edges or edges[-1].source is not self._loop.head:
            state, edge = came_by[state]
            edges.append(edge)
        return edges[::-1]

    def _telling_writes(self, edge: Edge) -> list[Write]:
        """Those that can bear on a fact. Of the same write made many times in helpers, the last."""
        if edge not in self._telling:
            last = {
                (each.place, each.change is Change.TOUCH, each.constant): each
                for each in reversed(edge.writes)
            }
            self._telling[edge] = [each for each in reversed(last.values()) if self._may_tell(each.place)]
        return self._telling[edge]

    def _may_tell(self, written: Place) -> bool:
        return any(overlaps(written, place) for place in self._places_of_facts.get(written[0], ()))

    @cached_property
    def _places_of_facts(self) -> dict[str, set[Place]]:
        found: dict[str, set[Place]] = {}
        for place in (*self._flags, *(each for atom in self._tracked.values() for each in atom.places)):
            found.setdefault(place[0], set()).add(place)
        return found

    @cached_property
    def _telling(self) -> dict[Edge, list[Write]]:
        return {}

    def _after(self, edge: Edge, facts: Facts) -> Facts | None:
        """What is known after an edge, or None if the facts rule it out."""
        if facts or self._flags:
            for write in self._telling_writes(edge):
                # A call that is merely given an object does not rebind a flag that holds a constant.
                facts = frozenset(
                    fact
                    for fact in facts
                    if not any(overlaps(write.place, place) for place in fact[1])
                    or (write.change is Change.TOUCH and type(fact[2]) is Constant)
                )
                if write.constant and write.place in self._flags:
                    facts |= {(write.place, (write.place,), write.constant)}
        atom = self._tracked.get(edge.source)
        if atom is None or edge.label not in (Label.TRUE, Label.FALSE):
            return facts
        wanted = (edge.label is Label.TRUE) != atom.is_negated
        known = _outcome(atom, facts)
        if known is None:
            return facts | {(atom.key, atom.places, wanted)}
        return facts if known == wanted else None

    def _is_entering(self, edge: Edge, was_entering: bool) -> bool:
        region = edge.target.region
        if region is None or region is self._loop.region:
            return False
        if edge.target is region.head:
            return edge.source not in region.members
        return was_entering and (edge.target.kind is Kind.NEXT_ITEM or edge.target in region.guard)

    def _skips_inner_loop(self, edge: Edge) -> bool:
        """An inner loop is taken to run at least once: the code has mostly just made sure that it will."""
        region = edge.source.region
        return region is not None and edge.target not in region.members


def _holds(atom: Atom, value: Constant) -> bool | None:
    if atom.literal is None:
        return bool(value.value)
    if atom.operator in (cst.Is, cst.Equal):
        return value == atom.literal
    left, right = number_of(value), number_of(atom.literal)
    if left is None or right is None:
        return None
    return left < right if atom.operator is cst.LessThan else left > right


def _outcome(atom: Atom, facts: Facts) -> bool | None:
    for key, _, value in facts:
        if key == atom.key:
            return bool(value)
        if key == atom.subject and type(value) is Constant:
            return _holds(atom, value)
    return None
