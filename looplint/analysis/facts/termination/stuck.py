"""Ways round a loop that change nothing that its exits read."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exposure import Exposure, exposure, is_switch, may_be_alias
from looplint.analysis.facts.termination import dead_limits
from looplint.analysis.flow.cycles import Cycle
from looplint.analysis.flow.effects import NOTHING, Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Region, Step
from looplint.analysis.flow.places import ANY_ITEM, Place, overlaps, place_of, spell
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import name_of, number_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, iteration, standard, vocabulary
from looplint.libraries.api import MUTATORS, Role
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_HARMLESS = frozenset({Role.SLEEP, Role.CLOCK, Role.RANDOM})


@dataclass(frozen=True)
class Standstill:
    test: Step
    place: Place
    # Where other passes do change the place, and the step by which this pass gets round that.
    skipped: Write | None = None
    detour: Step | None = None
    # The loop has other exits, so it is the limit that is dead and not the whole loop.
    has_other_exits: bool = False

    @property
    def name(self) -> str:
        return spell(self.place)


def find(loop: Loop) -> Standstill | None:
    if loop.is_counted or not loop.exits.decisions or _opens_its_namespace(loop):
        return None
    if found := dead_limits.find(loop):
        return Standstill(*found, has_other_exits=len(loop.exits.edges) > 1)
    return _IdleSearch(loop).find() or _uncounted_failure(loop)


def _opens_its_namespace(loop: Loop) -> bool:
    """At the top level, `exec` or whatever holds `globals()`, such as a magic, may set any variable."""
    calls = (call for step in loop.steps for call in step.reading.calls)
    return not loop.frame.scope.function and any(
        call.library_name in standard.NAMESPACE_CALLS for call in calls
    )


def _uncounted_failure(loop: Loop) -> Standstill | None:
    """`while tries < 5`, where one way to fail does not count as a try."""
    for retry in loop.retry.retries:
        bound = retry.missed_counter if retry.unbounded_cycle else None
        if bound and bound.decision.step in loop.region.guard and not _can_be_switched_off(loop, bound.moves):
            return Standstill(
                bound.decision.step, bound.moves[0].place, bound.moves[0], retry.failure.step, True
            )
    return None


def _can_be_switched_off(loop: Loop, moves: tuple[Write, ...]) -> bool:
    """`if tries > 0: tries -= 1` lets a negative count stand for "no limit"."""
    return any(
        test in loop.cycling and test.reading.value == {write.place}
        for write in moves
        for test in write.step.conditions
    )


class _IdleSearch:
    """Looks for a pass that leaves everything as it found it, so that the next must do the same."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._deciding = [each for each in loop.exits.decisions if each.is_final and each.step.is_test]

    @cached_property
    def _sources(self) -> Inputs:
        """What any choice in the loop is made from."""
        loop = self._loop
        branching = (step for step in loop.steps if len(step.edges) > 1 and step.kind is not Kind.NEXT_ITEM)
        inputs = NOTHING.union(*(step.reading.value if step.is_test else step.inputs for step in branching))
        inputs = inputs.union(*(decision.sources for decision in loop.exits.decisions))
        return loop.dataflow.direct(inputs)

    @cached_property
    def _watched(self) -> dict[Place, Exposure]:
        loop, places = self._loop, places_in(self._sources)
        return {
            place: exposure(loop, place)
            for place in places
            if not loop.is_temporary(place[:1]) or may_be_alias(loop, place)
        }

    @cached_property
    def _subject(self) -> tuple[Step, Place] | None:
        """The place that is meant to bring the loop to its end."""
        loop = self._loop
        read = [
            (each.step, place)
            for each in self._deciding
            for place in places_in(each.sources)
            if place in self._watched
        ]
        stepped = [
            (test, place) for test, place in read if self._changes(place) and not loop.is_temporary(place[:1])
        ]
        local = [
            (test, place)
            for test, place in read
            if loop.frame.scope.bindings(place[0]) and self._watched[place] < Exposure.SHARED
        ]
        local.sort(
            key=lambda each: (
                not self._is_index(each[1]),
                loop.frame.scope.bindings(each[1][0])[0].how is Bound.AS_PARAMETER,
            )
        )
        return next(iter(stepped or local), None)

    def _changes(self, place: Place) -> list[Write]:
        return [write for write in self._loop.dataflow.writes_to(place) if write.change is not Change.TOUCH]

    def _is_index(self, place: Place) -> bool:
        if any(write.change is Change.STEP for write in self._changes(place)):
            return True
        starts = (each.node for each in self._loop.frame.scope.bindings(place[0]))
        is_number = len(place) == 1 and any(
            type(node) is cst.Integer and node.evaluated_value in (0, 1) for node in starts
        )
        return is_number and any(
            step.reading.subscripts and place in step.reading.reads for step in self._loop.steps
        )

    def find(self) -> Standstill | None:
        loop = self._loop
        if self._subject is None:
            return None
        test, place = self._subject
        changes = self._changes(place)
        does_anything = any(step.reading.writes for step in loop.steps)
        may_be_a_wait = self._exposure is Exposure.SHARED or (
            self._exposure is Exposure.HANDED_ON and not does_anything
        )
        if may_be_a_wait and not changes and not self._is_index(place):
            return None  # for another thread
        if not changes and (self._is_interval(place) or is_switch(loop, place)):
            return None
        cycle = loop.cycle([test], self._disturbs)
        if cycle is None or self._has_related_tests(cycle) or self._misses_every_state(cycle):
            return None
        if not changes:
            return Standstill(test, place)
        detour = _detour(cycle, changes[0])
        # Where several branches each step, they may well cover every case between them.
        return (
            Standstill(test, place, changes[0], detour)
            if detour and (len(changes) == 1 or not detour.is_test)
            else None
        )

    def _is_interval(self, place: Place) -> bool:
        """`while interval > 0:` round `sleep(interval)` is a switch: zero turns the service off."""
        is_slept = any(call.role is Role.SLEEP and call.sent == {place} for call in self._loop.calls)
        return is_slept and not (vocabulary.is_timer(place[-1]) or vocabulary.is_attempt_count(place[-1]))

    @cached_property
    def _exposure(self) -> Exposure:
        return max(self._watched.values(), default=Exposure.VALUE)

    @cached_property
    def _busy_inner_loops(self) -> set[Region | None]:
        """An inner loop that can make progress is taken to make it: its own arithmetic is out of reach."""
        found: set[Region | None] = set()
        for step in self._loop.region.members:
            region = step.region if any(map(self._is_seen, step.writes)) else None
            while region and region is not self._loop.region:
                found.add(region)
                region = region.parent
        return found

    def _disturbs(self, edge: Edge) -> bool:
        step = edge.source
        if step is self._loop.next_item and any(write.place in self._sources for write in step.writes):
            return True
        if step.region is not self._loop.region and step.region in self._busy_inner_loops:
            return True
        if not exceptions.INTERRUPTS.isdisjoint(edge.target.catches) and len(edge.target.catches) == 1:
            return True
        if step.ends_chain and edge.label is Label.FALSE:
            return True  # the cases of a chain are mostly all there are
        if any(map(self._is_seen, edge.writes)):
            return True
        if any(call in self._sources and not self._judges_the_item(call) for call in step.calls):
            return True
        if step.reading.yields or any(call.api.raises_at_end or _may_refuse(call) for call in step.calls):
            return True
        if any(self._is_moved_by_reading(place, step) for place in step.reading.reads):
            return True
        if step.pauses or step.reading.suspends:
            return self._exposure >= Exposure.HANDED_ON or self._has_judges
        if any(call.is_opaque and call.role not in _HARMLESS for call in step.calls):
            assert self._subject
            return self._exposure >= Exposure.SNAPSHOT and not self._is_index(self._subject[1])
        return False

    def _is_moved_by_reading(self, place: Place, step: Step) -> bool:
        """An iterator moves on when items are drawn from it, and `rows.remove` is handed on to be called."""
        method = standard.BUILTIN_METHODS.get(place[-1])
        if method and method.role in MUTATORS and place[:-1] in self._watched:
            return True
        if place not in self._watched:
            return False
        takers = (call for call in step.calls if call.library_name in standard.ITEM_LIMITERS)
        return any(place in call.sent for call in takers) or any(
            _is_iterator(self._loop.frame, each.node) for each in self._loop.frame.scope.bindings(place[0])
        )

    def _is_seen(self, write: Write) -> bool:
        loop = self._loop
        is_mutation = write.change not in (Change.SET, Change.STEP) or len(write.place) > 1
        if not is_mutation and loop.is_temporary(write.place):
            return False
        for place, how in self._watched.items():
            if write.change is Change.TOUCH:
                if (
                    how is not Exposure.VALUE
                    and len(write.place) <= len(place)
                    and overlaps(write.place, place)
                ):
                    return True
            elif overlaps(write.place, place):
                return True
            is_reachable = is_mutation and how >= Exposure.HANDED_ON and write.change is not Change.TOUCH
            if is_reachable and (may_be_alias(loop, write.place) or may_be_alias(loop, place)):
                return True
            if is_mutation and how is not Exposure.VALUE and self._may_share(write, place):
                return True
        return False

    def _may_share(self, write: Write, place: Place) -> bool:
        """What is changed was taken out of the place, holds it, or is a second name for it."""
        loop, root = self._loop, write.place[:1]
        if write.change is Change.TOUCH:
            return False
        origins = [
            each for step in loop.graph.naming(root[0]) for each in step.reading.writes if each.place == root
        ]
        return any(
            (each.step.kind is Kind.NEXT_ITEM and place in each.inputs)
            or (each.change is Change.SET and place in each.step.reading.released)
            or any(twin.place == place and twin.value is each.value for twin in each.step.reading.writes)
            for each in origins
        )

    def _judges_the_item(self, call: Call) -> bool:
        """An unknown call that is given the current item again is taken to answer the same."""
        assert self._subject
        subject = self._subject[1]
        given = self._loop.dataflow.direct(call.sent)
        if call.role is not Role.UNKNOWN or not self._is_index(subject) or calls_in(given):
            return False
        if subject not in given:
            return False
        owner = place_of(call.receiver)
        if owner and any(each.step is not call.step for each in self._loop.dataflow.writes_to(owner)):
            return False  # another call may change its answer
        if any(_alters(each, call.sent) for each in self._loop.calls if each is not call):
            return False
        # Given only the index, as in `merge(i)`, it has the items too, and may take one away.
        has_item = any(ANY_ITEM in place for place in places_in(given))
        return has_item or self._exposure < Exposure.HANDED_ON or vocabulary.is_question(call.name)

    @cached_property
    def _has_judges(self) -> bool:
        """With a pause, asking again about the same item is a deliberate retry."""
        return any(
            len(step.edges) > 1 and calls_in(self._loop.dataflow.direct(step.inputs))
            for step in self._loop.steps
        )

    def _misses_every_state(self, cycle: Cycle) -> bool:
        """A state machine may spell its cases as separate `if`s. They are mostly all there are."""
        missed = Counter(
            place_of(edge.source.node.left)
            for edge in cycle
            if edge.label is Label.FALSE
            and type(edge.source.node) is cst.Comparison
            and isinstance(edge.source.node.comparisons[0].operator, cst.Equal | cst.Is)
        )
        return any(
            place and count > 1 and self._changes(place) and not self._loop.is_temporary(place)
            for place, count in missed.items()
        )

    def _has_related_tests(self, cycle: Cycle) -> bool:
        """Tests of the same places may exclude each other, as `a != b`, `a < b` and `a > b` do."""
        seen: dict[tuple[Place, ...], object] = {}
        for edge in cycle:
            atom = self._loop.finder.atoms.get(edge.source)
            is_about_size = atom and (atom.subject or type(edge.source.node) is cst.Comparison)
            if (
                atom
                and is_about_size
                and (atom.literal is None or number_of(atom.literal) is not None)
                and seen.setdefault(atom.places, atom.key) != atom.key
            ):
                return True
        return False


def _alters(call: Call, item: Inputs) -> bool:
    """`repair(row)` is there to change what `is_broken(row)` says."""
    return (
        call.role is Role.UNKNOWN and vocabulary.is_altering(call.name) and not item.isdisjoint(call.inputs)
    )


def _may_refuse(call: Call) -> bool:
    """`self.error("stray comma")` and `fail(...)` are there to raise."""
    is_named = any(
        fits(call.name) for fits in (vocabulary.is_exit, vocabulary.is_error, vocabulary.is_refusal)
    )
    return (
        call.role is Role.UNKNOWN
        and is_named
        and (type(call.step.node) is cst.Expr and not vocabulary.is_report(call.name))
    )


def _is_iterator(frame: Frame, value: cst.CSTNode | None) -> bool:
    if type(value) is not cst.Call:
        return type(value) is cst.GeneratorExp
    target = frame.target(value)
    return (
        name_of(target.callee) in iteration.ONE_SHOT_CALLS
        or last_name(value) in iteration.ONE_SHOT_METHODS
        or bool(target.helper and target.helper.scope.body.is_generator)
    )


def _detour(cycle: Cycle, skipped: Write) -> Step | None:
    steps = [edge.source for edge in cycle]
    jumps = [step for step in steps if type(step.node) is cst.Continue]
    handlers = [step for step in steps if step.kind is Kind.HANDLER]
    tests = [step for step in steps if step in skipped.step.conditions]
    return next(iter(jumps or handlers or tests[-1:]), None)
