"""Failures after which a loop makes the same call again."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Bound, Limit
from looplint.analysis.facts.retry import failures, pauses, turns
from looplint.analysis.facts.retry.failures import Failure
from looplint.analysis.flow.cycles import Avoid, Cycle, is_failure
from looplint.analysis.flow.effects import Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Graph, Kind, Step
from looplint.analysis.flow.places import Place, place_of
from looplint.caching import cached_property
from looplint.libraries import exceptions, network, retrying, vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_GIVES_SOMETHING_NEW = frozenset({Role.TAKE, Role.RANDOM, Role.PROMPT})


class Retry:
    def __init__(self, failure: Failure) -> None:
        self.failure = failure
        self.call = failure.call
        self._loop = failure.loop
        self._route: list[Step | Edge] = [failure.call.step, failure.edge]

    @property
    def subject(self) -> str:
        """What is tried again: the call, unless another in its `try` may as well be the one that fails."""
        site, failure = self.call.site, self.failure
        tried = (step for step in self._loop.steps if any(each.target is failure.step for each in step.edges))
        rivals = [
            call
            for step in (tried if failure.step.kind is Kind.HANDLER else ())
            for call in step.calls
            if step is not site.step and self._may_be_meant(call)
        ]
        is_plain = all(_prominence(call) < _prominence(self.call) for call in rivals)
        return f"`{site}`" if is_plain else "the `try` block"

    def _may_be_meant(self, call: Call) -> bool:
        is_aside = vocabulary.is_report(call.site.name) or call.site.name in exceptions.CLEANUPS
        reads_the_reply = self.call in self._loop.dataflow.direct(call.site.receiver_inputs)
        return call.role in failures.CAN_FAIL and not (is_aside or reads_the_reply)

    @cached_property
    def cycle(self) -> Cycle | None:
        if any(
            call.role in _GIVES_SOMETHING_NEW or vocabulary.is_consuming(call.name)
            for call in calls_in(self.call.sent)
            if not self._picks_a_server(call)
        ):
            return None
        if any(
            self._turns_error_into_answer(step) or self._asks_elsewhere(step)
            for step in self._loop.steps
            if step.handler is self.failure.step
        ):
            return None
        cycle = self._loop.cycle(self._route, self._leaves_the_retry)
        return None if cycle and self._follows_a_random_pick else cycle

    @property
    def _follows_a_random_pick(self) -> bool:
        """`listen()` after `bind(random_port)` on the same socket is another job each time."""
        owner, dataflow = place_of(self.call.site.receiver), self._loop.dataflow
        return owner is not None and any(
            given.role is Role.RANDOM and not self._picks_a_server(given)
            for call in self._loop.calls
            if call.step.index < self.call.step.index and place_of(call.site.receiver) == owner
            if call.outer is None and self._loop.is_temporary(owner[:1])
            for given in calls_in(dataflow.direct(call.sent))
        )

    @cached_property
    def unbounded_cycle(self) -> Cycle | None:
        codes = self.failure.statuses
        if (codes and codes <= network.CONFLICTS) or not self._is_until_success:
            return None
        if self._lasts_while_alive:
            return None
        return self._loop.bounds.unbounded_cycle(
            self._route, lambda edge: self._leaves_the_retry(edge) or edge.source in self._tests_of_progress
        )

    @property
    def _lasts_while_alive(self) -> bool:
        """`while worker.is_alive():` is a stop signal in all but name."""
        return any(
            each.stays_if_true
            and type(each.step.node) is cst.Call
            and vocabulary.is_alive(last_name(each.step.node))
            for each in self._loop.exits.decisions
            if each.step in self._loop.region.guard
        )

    @cached_property
    def _tests_of_progress(self) -> set[Step]:
        """The handler counts a failure only if nothing has moved since the last one."""
        loop, handler = self._loop, self.failure.step
        moves = (write for bound in loop.bounds.all for write in bound.moves)
        noted = {
            write.place
            for step in loop.steps
            for write in step.reading.writes
            if step.handler is handler and write.change is Change.SET and not loop.is_temporary(write.place)
        }
        return {
            test
            for write in moves
            for test in write.step.conditions
            if test.handler is handler and not noted.isdisjoint(test.reading.value)
        }

    @cached_property
    def hot_cycle(self) -> Cycle | None:
        """A way round on which nothing pauses, nothing may pause, and nothing is put right."""
        if not pauses.is_needed_after(self.failure) or any(
            map(self._picks_a_server, calls_in(self.call.sent))
        ):
            return None
        relieving = pauses.possible_after(self.failure)
        return self._loop.cycle(
            self._route,
            lambda edge: (
                edge.source in relieving or self.alters_the_call(edge) or self._leaves_the_retry(edge)
            ),
        )

    def cycle_without(self, avoid: Avoid) -> Cycle | None:
        """A way from the failure back to the same call that takes no avoided edge."""
        return self._loop.cycle(self._route, lambda edge: avoid(edge) or self._leaves_the_retry(edge))

    @property
    def idle_sleep(self) -> Call | None:
        """A sleep on the hot cycle: it is never awaited, or its length stays zero."""
        calls = (call for edge in self.hot_cycle or () for call in edge.source.calls)
        return next((call for call in calls if call.role is Role.SLEEP), None)

    @property
    def missed_counter(self) -> Bound | None:
        """A cap that other failures count towards."""
        counters = (bound for bound in self._loop.bounds.all if bound.limit is Limit.COUNTER)
        return next((bound for bound in counters if any(map(_counts_tries, bound.moves))), None)

    @cached_property
    def is_decisive(self) -> bool:
        """What the call returns decides whether the loop ends."""
        return any(each.is_final and self.call in each.sources for each in self._loop.exits.decisions)

    @property
    def is_local(self) -> bool:
        """It is about a file or a lock, so no server bears the tries."""
        call = self.call
        opened = calls_in(self._loop.dataflow.direct(call.inputs)) if retrying.is_loading(call.name) else []
        return not self.failure.is_remote and any(
            each.role is Role.LOCAL or (each.role is Role.UNKNOWN and retrying.is_local_wait(each.name))
            for each in (call, *opened)
        )

    @property
    def is_meant(self) -> bool:
        """With no pause and no sign of a remote call, a handler may be a parser's or a solver's next move."""
        failure, steps = self.failure, [edge.source for edge in self.cycle or ()]
        if failure.is_remote or any(step.pauses for step in steps):
            return True
        handling = [step for step in steps if failure.is_followed_by(step)]
        made = (write for step in handling for write in step.writes if write.change is Change.SET)
        recovers = any(calls_in(write.inputs) and not vocabulary.is_client(write.place[-1]) for write in made)
        is_named = any(map(vocabulary.is_error, failure.step.catches))
        return is_named and not recovers and not vocabulary.is_consuming(self.call.name)

    @property
    def _is_until_success(self) -> bool:
        """The failure is why the call is repeated. A service repeats it anyway, and must not give up."""
        loop, failure, made = self._loop, self.failure, [self.call.step]
        if not loop.exits.on_success:
            return False
        if not loop.cycle(made, is_failure):
            return True
        if self.is_decisive and not self._ends_when_told:
            return True
        backs_off = any(
            edge.source.pauses and failure.is_followed_by(edge.source) for edge in self.cycle or ()
        )
        repeats_a_success = loop.cycle(
            made, lambda edge: is_failure(edge) or edge is failure.edge or self._moves_on(edge)
        )
        return (failure.is_remote or backs_off) and not repeats_a_success

    @property
    def _ends_when_told(self) -> bool:
        """A handler of its own ends the loop quietly on a cancellation or Ctrl-C, as a service's does."""
        ends = (each for each in self._loop.region.members if isinstance(each.node, cst.Break | cst.Return))
        return any(each.handler and set(each.handler.catches) <= exceptions.INTERRUPTS for each in ends)

    def _picks_a_server(self, given: Call) -> bool:
        """`connect(random.choice(hosts))` is the same job on each pass."""
        return given.role is Role.RANDOM and given.name == "choice" and self.call.role in REMOTE

    def _leaves_the_retry(self, edge: Edge) -> bool:
        step, failure = edge.source, self.failure
        if self.alters_the_call(edge) and not all(
            map(self._is_repair, self._alterations.intersection(edge.writes))
        ):
            return True
        if step.handler is failure.step and (step.reading.yields or _is_one_shot(step) or self._mends(step)):
            return True
        if not step.calls and step.handler is not failure.step:
            return False
        if step.index < self.call.step.index and any(call.takes_from_a_queue for call in step.reading.calls):
            return True  # a worker goes on to its next job
        if step.handler is failure.step and self._settles_an_exit(step):
            return True
        return failure.is_picked_out_by(step) or any(call.role is Role.PROMPT for call in step.calls)

    def _mends(self, step: Step) -> bool:
        """`keys.add(error.host, error.key)` puts right what the error names."""
        return any(
            len(place) > 1 and place[0] in self.failure.error_names
            for call in step.reading.calls
            if call.role in (Role.UNKNOWN, Role.HELPER, Role.LOCAL) and retrying.is_mending(call.name)
            if not vocabulary.is_error(call.name)
            for place in places_in(call.sent)
        )

    def _settles_an_exit(self, step: Step) -> bool:
        """The handler completes a future whose `done()` ends the loop, or finds that it is complete."""
        asked = self._loop.graph.remember(_futures_asked, self._loop)
        guarded = (each for each in self._loop.steps if each is step or step in each.conditions)
        return bool(asked) and any(
            call.name in retrying.SETTLERS and place_of(call.receiver) in asked
            for each in guarded
            for call in each.reading.calls
        )

    def _moves_on(self, edge: Edge) -> bool:
        """Whether an edge takes the next page or item, as opposed to merely making a new client."""
        return any(
            not self._loop.is_temporary(write.place)
            or write.place in self._loop.dataflow.deep(self.call.sent)
            for write in self._alterations.intersection(edge.writes)
        )

    def alters_the_call(self, edge: Edge) -> bool:
        return not self._alterations.isdisjoint(edge.writes)

    @cached_property
    def _alterations(self) -> set[Write]:
        """The writes after which the call is not quite the same."""
        dataflow = self._loop.dataflow
        used = places_in(dataflow.deep(self.call.inputs.union(self.call.step.reading.reads)))
        return set(
            filter(self._is_alteration, {write for place in used for write in dataflow.writes_to(place)})
        )

    def _is_alteration(self, write: Write) -> bool:
        loop = self._loop
        if write.change is Change.TOUCH:  # the call may use up the very thing that the loop tests
            is_tested = write.place in loop.exits.tested
            is_handled = self.failure.is_followed_by(write.step) and any(
                place_of(test.node) == write.place for test in loop.region.guard
            )  # `while hosts:`, and the handler hands `hosts` to a call
            return is_tested and (
                is_handled or (write.place in self.call.sent and not self.failure.is_remote)
            )
        if vocabulary.is_attempt_count(write.place[-1]) or vocabulary.is_timeout(write.place[-1]):
            return False
        if write.through is self.call.site and self.failure.is_remote and _only_prepares(write):
            return False
        if (
            write.change is Change.SET
            and write.step.kind is not Kind.NEXT_ITEM
            and loop.is_temporary(write.place)
        ):
            return any(map(self._gives_something_new, calls_in(write.inputs)))
        return write.step.kind is Kind.NEXT_ITEM or not loop.is_temporary(write.place[:1])

    def _gives_something_new(self, call: Call) -> bool:
        if call.role in _GIVES_SOMETHING_NEW or call.role is Role.QUERY or vocabulary.is_consuming(call.name):
            return True
        return call.role is Role.UNKNOWN and self.call.role not in REMOTE

    def _is_repair(self, write: Write) -> bool:
        """A new connection or login after the failure. The loop has come no further by it."""
        if not self.failure.is_followed_by(write.step) or write.change is not Change.SET:
            return False
        told = places_in(self._loop.dataflow.deep(write.inputs))
        is_told = any(place[0] in self.failure.error_names for place in told)
        if is_told and vocabulary.is_position(write.place[-1]):
            return False  # the error says where to go on from
        if _steps_along_a_link(write, self._loop):
            return False
        is_argument = write.place in self._loop.dataflow.deep(self.call.sent | self.call.site.sent)
        return (
            not is_argument or vocabulary.is_renewal(write.place[-1]) or vocabulary.is_client(write.place[-1])
        )

    def _turns_error_into_answer(self, step: Step) -> bool:
        """`except error as e: code = e.args[0]`, where `code` then decides."""
        outside = [each for each in self._loop.exits.decisions if each.step.handler is not self.failure.step]
        return any(
            any(len(place) > 1 and place[0] in self.failure.error_names for place in places_in(write.inputs))
            and any(write.place in each.sources for each in outside)
            for write in step.reading.writes
        )

    def _asks_elsewhere(self, step: Step) -> bool:
        """The handler gets the answer that the loop waits for from another source, so the loop is a poll."""
        asked = {write.place for write in self.call.site.step.reading.writes if write.change is Change.SET}
        tests = [each for each in self._loop.exits.decisions if each.step.handler is not self.failure.step]
        return any(
            write.place in asked
            and any(call.role in failures.CAN_FAIL and not call.may_be_constructor for call in step.calls)
            and any(write.place == place[:1] for each in tests for place in places_in(each.sources))
            for write in step.reading.writes
        )


def _futures_asked(_graph: Graph, loop: Loop) -> set[Place | None]:
    calls = (call for each in loop.exits.decisions for call in calls_in(each.sources))
    return {place_of(call.receiver) for call in calls if call.name == retrying.ASKS_IF_SETTLED}


def are_possible(loop: Loop) -> bool:
    """A quick look, which rules out a loop over data."""
    return not loop.is_counted or (
        failures.are_possible(loop) and (loop.items.is_range or loop.items.is_few or turns.is_schedule(loop))
    )


def find(loop: Loop) -> list[Retry]:
    """For each way to fail, the call that is most surely the one retried."""
    if not are_possible(loop):
        return []
    found: dict[Step, Retry] = {}
    for retry in sorted(map(Retry, failures.find(loop)), key=_likelihood):
        if retry.failure.step not in found and retry.cycle and retry.is_meant:
            found[retry.failure.step] = retry
    return list(found.values())


def _likelihood(retry: Retry) -> tuple[int, ...]:
    call, step = retry.call, retry.call.step
    return (
        call.role not in REMOTE,
        not retry.is_decisive or vocabulary.is_closed(call.name),
        vocabulary.is_report(call.name) or vocabulary.is_closed(call.name),
        not _is_exchange(call),  # the calls before it only prepare
        call.role is not Role.PROCESS and not step.is_return,
        call.site.may_be_constructor,
        step.index,
        -step.calls.index(call),  # in `connection().describe(name())`, the one made last is meant
    )


def _is_exchange(call: Call) -> bool:
    return any(
        fits(call.site.name) for fits in (retrying.is_action, retrying.is_transfer, retrying.is_command)
    )


def _prominence(call: Call) -> int:
    """How many signs there are that a retry is about this call."""
    return (call.role in REMOTE) + (call.role in REMOTE and call.outer is None) + _is_exchange(call)


def _only_prepares(write: Write) -> bool:
    """The helper that is tried notes its arguments, or makes its connection. Each try does the same."""
    is_asked = any(
        call.role in REMOTE or call.role in _GIVES_SOMETHING_NEW for call in calls_in(write.inputs)
    )
    is_noted = not (is_asked or write.place in write.inputs or vocabulary.is_position(write.place[-1]))
    return write.change is Change.SET and (is_noted or vocabulary.is_client(write.place[-1]))


def _steps_along_a_link(write: Write, loop: Loop) -> bool:
    """`folder = folder.parent`, at once or by way of another variable."""
    read = loop.dataflow.direct(write.inputs)
    return not calls_in(read) and any(place[:-1] == write.place for place in places_in(read))


def _is_one_shot(step: Step) -> bool:
    """`if key == "": key = derive()` makes sure that it is not reached a second time."""
    tested = {
        place for test in step.conditions if test.handler is step.handler for place in test.reading.reads
    }
    return any(
        write.change is Change.SET and not write.constant and write.place in tested
        for write in step.reading.writes
    )


def _counts_tries(write: Write) -> bool:
    name, by_a_number = write.place[-1], not places_in(write.inputs - {write.place})
    return write.change is Change.STEP and (
        vocabulary.is_failure_count(name) or (by_a_number and vocabulary.is_attempt_count(name))
    )
