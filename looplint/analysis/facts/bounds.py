"""What limits a loop whatever the outside world does, and the ways round that escape every limit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from enum import Enum
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exits import Decision
from looplint.analysis.flow.cycles import Avoid, Cycle
from looplint.analysis.flow.effects import MOVES, Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Step
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names import usage
from looplint.analysis.names.values import NONE, Constant, Instance
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, literal_text, positional, unpack

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


_FLAG_VALUES = (Constant(True), Constant(False), Constant(None))


class Limit(Enum):
    CLOCK = "a clock"
    COUNTER = "a counter"
    STOP = "a stop signal"
    POLICY = "a timer or policy object"


@dataclass(frozen=True, eq=False)
class Bound:
    limit: Limit
    decision: Decision
    moves: tuple[Write, ...] = ()


def _is_held_against_a_deadline(test: Step) -> bool:
    """In `ticks() > deadline`, the call is a clock whatever its name."""
    node = test.node
    if type(node) is not cst.Comparison:
        return False
    sides = (node.left, node.comparisons[0].comparator)
    return any(
        type(one) is cst.Call and place_of(other) and vocabulary.is_deadline(last_name(other))
        for one, other in (sides, sides[::-1])
    )


def _is_span_against_a_timeout(test: Step) -> bool:
    """So it is in `ticks() - began > timeout`."""
    match test.node:
        case cst.Comparison(left=cst.BinaryOperation(operator=cst.Subtract()), comparisons=[limit]):
            return vocabulary.is_timeout(last_name(limit.comparator))
    return False


class Bounds:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop

    @cached_property
    def all(self) -> list[Bound]:
        return [bound for decision in self._loop.exits.decisions if (bound := self._bound(decision))]

    def _bound(self, decision: Decision) -> Bound | None:
        if decision.step.kind is Kind.NEXT_ITEM:
            return None
        calls, places = calls_in(decision.sources), places_in(decision.sources)
        if any(map(self._is_limit_left_unset, places)):
            return None
        if any(call.role is Role.CLOCK for call in calls) or _is_held_against_a_deadline(decision.step):
            return Bound(Limit.CLOCK, decision)
        if any(call.role is Role.UNKNOWN for call in calls) and _is_span_against_a_timeout(decision.step):
            return Bound(Limit.CLOCK, decision)
        if any(map(self._is_stop_call, calls)) or any(
            self._is_stop_flag(place, decision) for place in places
        ):
            return Bound(Limit.STOP, decision)
        if any(self._is_policy_call(call, decision) for call in calls) or any(
            map(self._is_policy_flag, places)
        ):
            return Bound(Limit.POLICY, decision)
        moves = tuple(write for place in places for write in self.moves_of(place))
        return Bound(Limit.COUNTER, decision, moves) if moves else None

    def _is_limit_left_unset(self, place: Place) -> bool:
        is_named = vocabulary.is_limit(place[-1]) or vocabulary.is_timeout(place[-1])
        return is_named and len(place) == 1 and usage.is_always_none(self._loop.frame, place[0])

    def moves_of(self, place: Place) -> list[Write]:
        """The writes that carry a place further from pass to pass, if it is a counter."""
        loop = self._loop
        writes = loop.dataflow.writes_to(place)
        counted = [write for write in writes if write.step is loop.next_item]
        moves = [write for write in writes if write.change in MOVES and len(write.place) >= len(place) - 1]
        if counted or not moves:
            return counted
        is_fetched = any(
            write.change is Change.SET and calls_in(loop.dataflow.direct(write.inputs)) for write in writes
        )
        return [] if is_fetched or loop.is_renewed(place) else moves

    def _is_stop_call(self, call: Call) -> bool:
        if call.role is Role.SIGNAL:
            return True
        if vocabulary.is_existence(call.name):  # `stop_file.exists()`, `exists(stop_file)`
            subjects = [call.receiver, *positional(call.node)] if type(call.node) is cst.Call else []
            if any(vocabulary.is_stop(last_name(each)) for each in subjects):
                return True
        if vocabulary.is_alive(call.name) and vocabulary.is_owner(last_name(call.receiver)):
            return True  # `main_thread().is_alive()`
        if vocabulary.is_status(call.name):
            return False  # `exit_status_ready()`
        if self._awaits_a_halt(call):
            return False
        names = [each.name for each in call.chain]
        if call.role is Role.WAIT:  # `stop.wait(5)`
            names.append(last_name(call.receiver))
        return any(map(vocabulary.is_stop, names)) or (vocabulary.is_permission(call.name) and not call.sent)

    def _awaits_a_halt(self, call: Call) -> bool:
        """`while not vm.is_stopped():` round a bare sleep waits for another thing to stop."""
        site, loop = call.site, self._loop
        subject = last_name(site.receiver)
        if not vocabulary.is_halted(site.name) or subject in ("", loop.frame.scope.receiver):
            return False
        if vocabulary.is_stop(subject) or vocabulary.is_stop_source(subject):
            return False
        others = [each for each in loop.calls if each.site is not site and each.role is not Role.HELPER]
        return (
            call.role in (Role.UNKNOWN, Role.REQUEST)
            and len(loop.exits.edges) == 1
            and any(each.role is Role.SLEEP for each in others)
            and all(each.role in (Role.SLEEP, Role.LOG) or not each.is_opaque for each in others)
        )

    def _is_stop_flag(self, place: Place, decision: Decision) -> bool:
        loop = self._loop
        writes = [write for write in loop.dataflow.writes_to(place) if write.change is not Change.TOUCH]
        if not all(loop.frame.value(write.value) in _FLAG_VALUES for write in writes):
            return False
        # `State.STOPPED` is what a reply is compared with, and `stop_on_error` is a setting.
        test = decision.step.node
        is_compared = type(test) is cst.Comparison and place_of(test.left) != place
        is_state = place[-1][:1].isupper() and (is_compared if len(place) == 1 else place_of(test) != place)
        if is_state or "_on_" in place[-1] or not self.is_shared(place):
            return False
        is_own = len(place) == 1 or type(loop.frame.name(place[0])) is Instance
        if any(map(vocabulary.is_stop, place)) or (is_own and vocabulary.is_closed(place[-1])):
            return True
        # `while self.connected` runs until it is told to stop; `while not self.connected` waits.
        is_awaited = (
            place_of(decision.step.node) == place and decision.is_final and not decision.stays_if_true
        )
        return is_own and vocabulary.is_liveness(place[-1]) and not is_awaited

    def is_shared(self, place: Place) -> bool:
        """Whether code outside the loop's function can change the place while the loop runs."""
        scope = self._loop.frame.scope
        is_local = bool(scope.bindings(place[0])) and not scope.outside_bindings(place[0])
        return len(place) > 1 or not is_local

    def _is_policy_call(self, call: Call, decision: Decision) -> bool:
        if call.role not in (Role.UNKNOWN, Role.WAIT, Role.SLEEP):
            return False
        names = (call.name, last_name(call.receiver))
        if any(map(vocabulary.is_timer, names)) or vocabulary.is_limit(call.name):
            return True
        if call.step is not decision.step and not any(map(vocabulary.is_policy, names)):
            return False
        is_told_the_count = any(
            each.role is Role.CLOCK if isinstance(each, Call) else self._is_count_or_start(each)
            for each in self._loop.dataflow.deep(call.inputs)
        )
        # `is_retryable(error)` judges the error; `policy.should_retry(error)` may count.
        return (
            is_told_the_count
            or vocabulary.is_policy(names[1])
            or (vocabulary.is_policy(call.name) and not call.argument_inputs)
        )

    def _is_count_or_start(self, place: Place) -> bool:
        frame = self._loop.frame
        values = (each.node for each in frame.scope.bindings(place[0]))
        is_start = any(
            type(node) is cst.Call and frame.target(node).api.role is Role.CLOCK for node in values
        )
        is_flag = any(
            write.constant and type(write.constant.value) is bool
            for write in self._loop.dataflow.writes_to(place)
        )
        return is_start or (vocabulary.is_attempt_count(place[-1]) and not is_flag)

    def _is_policy_flag(self, place: Place) -> bool:
        """`timer.expired`, as opposed to a plain setting such as `self.timeout`."""
        owner, name = place[-2] if len(place) > 1 else "", place[-1]
        if vocabulary.is_expiry(name) and self.is_shared(place):
            return True
        writes = self._loop.dataflow.writes_to(place)
        is_asked = any(
            call.role is Role.UNKNOWN
            for write in writes
            if write.change is Change.SET
            for call in calls_in(write.inputs)
        )
        if (
            is_asked
            and len(place) == 1
            and (vocabulary.is_failure_count(name) or vocabulary.is_timeout(name))
        ):
            return True  # `retries_left = self.increment(...)`
        is_touched = any(write.change is Change.TOUCH for write in writes)
        is_its_count = bool(owner) and vocabulary.is_policy(name) and not vocabulary.is_limit(name)
        return is_touched and (vocabulary.is_timer(owner) or vocabulary.is_policy(owner) or is_its_count)

    @cached_property
    def _checks(self) -> set[Step]:
        """Steps that raise once something has run out."""
        found = set()
        for call in self._loop.calls:
            subject = f"{last_name(call.receiver)}_{call.name}"
            is_check = (call.role is Role.UNKNOWN or call.target.is_guess) and vocabulary.is_check(call.name)
            if is_check and any(
                fits(subject) for fits in (vocabulary.is_timer, vocabulary.is_policy, vocabulary.is_stop)
            ):
                found.add(call.step)
            if call.api.raises_at_end and not call.target.is_guess and call.role is Role.TAKE:
                found.add(call.step)
            if (
                call.api.raises_at_end
                and call.role is Role.SHRINK
                and call.step.handler in self._loop.cycling
            ):
                found.add(call.step)
        return found

    @cached_property
    def _tests_of_own_state(self) -> set[Step]:
        """`while self.status == RUNNING:` round some work, and nothing that fetches the status again."""
        loop = self._loop
        tests = {
            each.step for each in loop.exits.decisions if each.is_final and self._asks_if_told_to_stop(each)
        }
        work = [call for call in loop.calls if call.is_opaque and not call.pauses] if tests else []
        may_refresh = any(vocabulary.is_refresh(link.name) for call in work for link in call.chain)
        return tests if work and not may_refresh else set()

    def _asks_if_told_to_stop(self, decision: Decision) -> bool:
        loop, test = self._loop, decision.step.node
        if type(test) is not cst.Comparison or not (place := place_of(test.left)):
            return False
        if place[:-1] != (loop.frame.scope.receiver,) or not loop.is_invariant(frozenset((place,))):
            return False
        operator, states = test.comparisons[0].operator, test.comparisons[0].comparator
        names = [last_name(each) or literal_text(each) or "" for each in unpack(states) or [states]]
        if isinstance(operator, cst.Equal | cst.Is | cst.In) == decision.stays_if_true:
            return any(map(vocabulary.is_liveness, names))
        return any(vocabulary.is_stop(name) or vocabulary.is_closed(name) for name in names)

    def _gates(self, bound: Bound) -> set[Step]:
        """Tests that switch a bound on, as `timeout is None or ...` does. An optional bound is a bound."""
        step = bound.decision.step
        round_moves = {test for write in bound.moves for test in write.step.conditions}
        candidates = {*step.operands, *step.conditions, *self._tests_of_named_limits} - {step}
        moved = {write.place for write in bound.moves}
        switches = candidates & self._invariant_tests
        switches.update(each for each in candidates if self._asks_for_a_limit(each, step))
        return switches | {each for each in candidates | round_moves if self._asks_if_set(each, moved)}

    @cached_property
    def _tests_of_named_limits(self) -> set[Step]:
        return {
            decision.step
            for decision in self._loop.exits.decisions
            if any(
                vocabulary.is_timeout(each[-1]) or vocabulary.is_limit(each[-1])
                for each in places_in(decision.sources)
            )
        }

    @cached_property
    def _invariant_tests(self) -> set[Step]:
        return {step for step in self._loop.steps if self._loop.is_invariant(step.reading.value)}

    def _asks_for_a_limit(self, test: Step, bounding: Step) -> bool:
        """`if limit and elapsed > limit`, even where the setting is looked up on each pass."""
        atom = self._loop.finder.atoms.get(test)
        subject = atom.subject if atom and atom.literal in (None, NONE) else None
        return (
            subject is not None
            and subject in bounding.reading.reads
            and (vocabulary.is_timeout(subject[-1]) or vocabulary.is_limit(subject[-1]))
        )

    def _asks_if_set(self, test: Step, moved: set[Place]) -> bool:
        """`if left is not None: left -= 1` switches a counter on by the counter itself."""
        atom = self._loop.finder.atoms.get(test)
        return atom is not None and atom.literal == NONE and atom.subject in moved

    def unbounded_cycle(
        self,
        through: Sequence[Step | Edge] = (),
        avoid: Avoid = lambda _: False,
        ignoring: Collection[Decision] = (),
    ) -> Cycle | None:
        """A way round on which no bound is both moved and tested."""
        loop = self._loop
        if loop.is_counted:
            return None
        always, moves, tests = self._checks | self._tests_of_own_state, set[Write](), set[Step]()
        for bound in (each for each in self.all if each.decision not in ignoring):
            gates = self._gates(bound)
            (tests if bound.limit is Limit.COUNTER else always).update(gates, [bound.decision.step])
            moves.update(bound.moves)
            always.update(gates.intersection(test for write in bound.moves for test in write.step.conditions))
        cycle = loop.cycle(
            through, lambda edge: edge.source in always or avoid(edge) or not moves.isdisjoint(edge.writes)
        )
        if cycle is None and tests:
            cycle = loop.cycle(
                through, lambda edge: edge.source in always or edge.source in tests or avoid(edge)
            )
        return None if cycle is None or self._is_timed else cycle

    @cached_property
    def _is_timed(self) -> bool:
        loop = self._loop
        has_alarm = loop.graph.has_before(loop.head, _sets_an_alarm)
        return has_alarm or usage.is_timed(loop.frame, loop.region.contexts)


def _sets_an_alarm(step: Step) -> bool:
    return type(step.node) in (cst.Expr, cst.Assign) and any(
        call.role is Role.DEADLINE and not call.is_awaited for call in step.reading.calls
    )
