"""Searches for a pass that neither waits nor gets anything done, and can come again and again.

The search acts the pass out, helpers included, supposing that every look finds nothing. It knows what
follows from that: `for job in jobs` is skipped, `found` stays false, and `if not found` leads to the sleep.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.facts.pacing import choices
from looplint.analysis.facts.pacing.hunches import Hunch, Hunches, Vague, truth
from looplint.analysis.facts.state.kinds import Collection, kind_of
from looplint.analysis.flow.cycles import atom_of
from looplint.analysis.flow.effects import Call, Change, Write
from looplint.analysis.flow.graph import Edge, Graph, Kind, Label, Step
from looplint.analysis.flow.places import overlaps, place_of
from looplint.analysis.names.values import NONE, Constant
from looplint.caching import cached_property
from looplint.libraries import exceptions
from looplint.libraries.api import Role
from looplint.source.syntax import code_of, last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

# Past this many states the answer is "none found".
_MAX_STATES = 3000


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a call does on an idle pass."""

    value: Hunch = None
    raises: tuple[str, ...] = ()
    is_look: bool = False  # it asks about the world outside the loop


class Judge:
    """What counts as idle, for one kind of fault."""

    wants_a_pause = True  # otherwise a pause would only slow the fault down

    def outcome(self, call: Call, is_on_empty: bool) -> Outcome | None:
        """None if the call may wait, or may get something done."""
        raise NotImplementedError

    def is_progress(self, write: Write) -> bool:
        raise NotImplementedError

    def may_take(self, edge: Edge) -> bool:
        """For a test whose outcome is open: whether this branch can be taken for a long time."""
        raise NotImplementedError


class Trail(NamedTuple):
    step: Step
    known: frozenset[tuple[Hashable, Hunch]]
    looks: frozenset[Call] = frozenset()  # each as its own function makes it
    tests: frozenset[Step] = frozenset()  # those whose outcome was open
    raises: tuple[str, ...] = ()


_RESULT = "<result>"
_Known = dict[Hashable, Hunch]


class Search:
    def __init__(self, loop: Loop, judge: Judge) -> None:
        self._loop = loop
        self._judge = judge
        self._budget = _MAX_STATES
        self._helpers: dict[Step, Trail | None] = {}

    def passes(self) -> Iterator[Trail]:
        """Each is the second of two in a row, so none is a pass that only sets a flag to leave."""
        head, members = self._loop.head, self._loop.cycling
        for first in self._walk(Trail(head, frozenset()), head, members.__contains__):
            yield from self._walk(Trail(head, first.known, tests=first.tests), head, members.__contains__)

    def _walk(self, start: Trail, goal: Step, is_inside: Callable[[Step], bool]) -> Iterator[Trail]:
        pending, seen = [start], set()
        while pending and self._budget > 0:
            self._budget -= 1
            for trail in self._onward(pending.pop()):
                key = (trail.step, trail.known, trail.looks)
                if key not in seen and is_inside(trail.step):
                    seen.add(key)
                    if trail.step is goal or trail.raises:
                        yield trail
                    else:
                        pending.append(trail)

    def _onward(self, trail: Trail) -> Iterator[Trail]:
        step, known = trail.step, dict(trail.known)
        reading = step.reading
        if reading.yields or type(step.node) in (cst.Raise, cst.Assert):
            return
        if reading.suspends and not any(call.is_awaited for call in reading.calls):
            return
        results = dict(known)
        for call in reading.calls:
            hunches = Hunches(step.frame, results)
            if call.target.helper:
                inside = self._through(call)
                if inside is None:
                    return
                trail = trail._replace(looks=trail.looks | inside.looks, tests=trail.tests | inside.tests)
                outcome: Outcome | None = Outcome(dict(inside.known).get(_RESULT), inside.raises)
            else:
                outcome = self._judge.outcome(call, hunches.of(call.receiver) is Vague.EMPTY)
            if outcome is None or (outcome.raises and _may_hold_something(call, hunches, trail)):
                return
            if outcome.is_look:
                trail = trail._replace(looks=trail.looks | {call})
            if outcome.raises:
                yield from self._caught(trail, outcome.raises)
                return
            if outcome.value is not None:
                results[call.node] = outcome.value
        hunches = Hunches(step.frame, results)
        if step.kind is Kind.NEXT_ITEM:
            yield from self._next_item(trail, known)
        elif self._write(step, hunches, known):
            yield from self._branches(trail, hunches, known)

    def _through(self, call: Call) -> Trail | None:
        """An idle way through a helper."""
        helper = call.target.helper
        assert helper
        function, graph = helper.scope.function, helper.graph
        if helper.scope.body.is_generator or (function and function.asynchronous and not call.is_awaited):
            return None
        if graph.entry not in self._helpers:
            trails = self._walk(Trail(graph.entry, frozenset()), graph.end, lambda _: True)
            self._helpers[graph.entry] = next(filter(_is_telling, trails), None)
        return self._helpers[graph.entry]

    def _caught(self, trail: Trail, raised: tuple[str, ...]) -> Iterator[Trail]:
        names = {*raised, *exceptions.CATCH_ALL}
        handlers = (edge.target for edge in trail.step.edges if edge.label is Label.RAISED)
        if handler := next((each for each in handlers if not names.isdisjoint(each.catches)), None):
            yield trail._replace(step=handler)
        elif trail.step.frame is not self._loop.frame and not trail.step.is_guarded:
            yield trail._replace(raises=raised)

    def _write(self, step: Step, hunches: Hunches, known: _Known) -> bool:
        for write in step.reading.writes:
            if write.change is Change.TOUCH:
                continue
            value = hunches.of(write.value)
            if write.change is Change.STEP and truth(value) is False and type(write.node) is cst.AugAssign:
                continue  # `handled += len(rows)`
            if self._judge.is_progress(write) or choices.reaches_the_limit(self._loop, write):
                return False
            for key in [key for key in known if _depends_on(key, write)]:
                del known[key]
            if write.change is Change.SET and value is not None:
                known[write.place] = value
            elif write.change is Change.SET and type(write.node) is cst.Assign:
                known[write.place] = hunches.of(write.node.value) if write.value is None else None
        if type(step.node) is cst.Return:
            known[_RESULT] = hunches.of(step.node.value) if step.node.value else NONE
        if step.kind is Kind.ITERABLE:
            known[step] = hunches.of(step.node)
        return True

    def _next_item(self, trail: Trail, known: _Known) -> Iterator[Trail]:
        """An inner loop runs once, unless it is known to have no items."""
        step = trail.step
        is_done = step is not self._loop.next_item and truth(known.get(step.source)) is False
        if not is_done and any(map(self._judge.is_progress, step.reading.writes)):
            return
        if not is_done and step is not self._loop.next_item and _may_wait_for_items(step):
            return
        known[step.source] = Vague.EMPTY
        wanted = Label.FALSE if is_done else Label.TRUE
        for edge in (each for each in step.edges if each.label is wanted):
            yield trail._replace(step=edge.target, known=frozenset(known.items()))

    def _branches(self, trail: Trail, hunches: Hunches, known: _Known) -> Iterator[Trail]:
        step = trail.step
        # Most steps change nothing that is known, and a copy for each would add up in a long loop.
        is_changed = step.reading.writes or step.is_return or step.kind is Kind.ITERABLE
        kept = frozenset(known.items()) if is_changed else trail.known
        for edge in step.edges:
            if edge.label is Label.NEXT:
                yield trail._replace(step=edge.target, known=kept)
            elif edge.label is not Label.RAISED and step.node:
                holds = edge.label is Label.TRUE
                key, is_negated = self._loop.graph.remember(_test_key, step, step.node)
                settled = truth(hunches.of(step.node))
                if settled is None and (earlier := truth(known.get(key))) is not None:
                    settled = earlier != is_negated
                if settled is holds:
                    yield trail._replace(step=edge.target, known=kept)
                elif settled is None and self._judge.may_take(edge):
                    outcome = Vague.SOMETHING if holds != is_negated else Constant(False)
                    supposed = (kept - {(key, None)} if key in known else kept) | {(key, outcome)}
                    onward = kept if step in self._asked_once else supposed
                    yield Trail(edge.target, onward, trail.looks, trail.tests | {step})

    @cached_property
    def _asked_once(self) -> set[Step]:
        """Tests whose outcome need not be kept: no other repeats them, and each pass tests a new value."""
        loop = self._loop
        tests = (step for step in loop.steps if step.is_test)
        keys = {step: loop.graph.remember(_test_key, step, step.node)[0] for step in tests if step.node}
        uses = Counter(keys.values())
        return {
            step
            for step, key in keys.items()
            if isinstance(key, _Tested) and uses[key] == 1 and step.region is loop.region
            if any(loop.is_temporary(place[:1]) for place in key.step_places)
        }


class _Tested(NamedTuple):
    what: Hashable
    step_places: frozenset[tuple[str, ...]]


def _test_key(_graph: Graph, step: Step, node: cst.CSTNode) -> tuple[Hashable, bool]:
    """The same for a test and its negation, and whether this one is the negation."""
    if place := place_of(node):
        return place, False
    places, atom = frozenset(step.reading.reads), atom_of(step)
    if atom:
        return _Tested(atom.key, places), atom.is_negated
    return _Tested(code_of(node) if step.is_test else step, places), False


def _depends_on(key: Hashable, write: Write) -> bool:
    if isinstance(key, _Tested):
        return any(overlaps(write.place, place) for place in key.step_places)
    return isinstance(key, tuple) and overlaps(write.place, key)


def _may_hold_something(take: Call, hunches: Hunches, trail: Trail) -> bool:
    """A container that has been tested on the way is not popped in vain."""
    is_tested = any(place_of(take.receiver) in test.reading.reads for test in trail.tests)
    return hunches.of(take.receiver) is Vague.SOMETHING or (take.role is Role.SHRINK and is_tested)


def _may_wait_for_items(next_item: Step) -> bool:
    """As `for line in child.stdout` does. A collection is known by its making, or by a plural name."""
    items = next_item.source.node if next_item.source else None
    if items is None or not place_of(items) or last_name(items).lower().endswith("s"):
        return False
    return kind_of(next_item.frame, items) in (Collection.UNKNOWN, Collection.CUSTOM)


def _is_telling(trail: Trail) -> bool:
    """A helper that does nothing whatever happens is there to be overridden."""
    known = dict(trail.known)
    return bool(trail.looks or trail.tests) or (_RESULT in known and known[_RESULT] is None)


def is_dropped_sleep(call: Call) -> bool:
    """It is never awaited."""
    return call.role is Role.SLEEP and not call.pauses and type(call.step.node) is cst.Expr


def is_plain(call: Call) -> bool:
    """It only computes or reports. `jobs.get(True, 5)` looks like a dict's `get`, and may be a queue's."""
    if call.role is Role.PEEK and call.name == "get":
        return type(call.node) is cst.Call and type(call.node.args[0].value) is cst.SimpleString
    is_dropped = type(call.step.node) is cst.Expr and call.step.node.value is call.node
    is_work = is_dropped and call.role is not Role.LOG and not call.api.may_reject
    return call.role in (Role.PURE, Role.PEEK, Role.LOG) and not is_work and not call.is_awaited
