"""Loops that wait for outside state by asking again and again."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import statuses
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step
from looplint.analysis.flow.places import Place, overlaps, place_of, spell
from looplint.analysis.names.values import number_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, network, retrying, vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import argument, last_name, literal_text, quote_call, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_ASKS = REMOTE | {Role.UNKNOWN, Role.LOCAL, Role.PROCESS}
_WORKS = REMOTE | {Role.UNKNOWN, Role.PROCESS}


@dataclass(frozen=True)
class Poll:
    test: Step  # what ends the wait
    question: Call | None  # None if the state is changed by another thread
    subject: str


def find_unbounded(loop: Loop) -> Poll | None:
    if loop.is_counted or not loop.exits.on_success or _only_ends_in_error(loop):
        return None
    if _is_a_watchdog(loop):
        return None
    waits = [
        _Wait(loop, each.step, each.step, each.sources)
        for each in sorted(loop.exits.decisions, key=lambda each: each.gives_up)
        if each.is_final
        and each.step.kind in (Kind.TEST, Kind.CASE, Kind.NEXT_ITEM)
        and each.step.region is loop.region
        and not _is_conflict(each.step)
    ]
    waits += [
        _Wait(loop, edge.target, edge, step.inputs)
        for step in loop.own_steps
        for edge in step.edges
        if edge.target.kind is Kind.HANDLER and any(map(exceptions.NOT_READY.search, edge.target.catches))
    ]
    return next((poll for wait in waits if (poll := wait.unbounded_poll())), None)


def _only_ends_in_error(loop: Loop) -> bool:
    """A supervisor hopes that what it asks about never happens."""
    ends = [edge.target for edge in loop.exits.edges]
    return all(type(end.node) is cst.Raise and end in loop.region.members for end in ends)


def _is_a_watchdog(loop: Loop) -> bool:
    """By the name of its function. `wait_for_heartbeat` is a wait like any other."""
    name = loop.frame.scope.name
    return vocabulary.is_watchdog(name) and not retrying.is_waiting(name)


def _is_interval(call: Call) -> bool:
    """A sleep between two questions: not a mere yield, and not a helper's own backoff."""
    if (
        call.role is not Role.SLEEP
        or not call.pauses
        or call.is_in_helpers_loop
        or (call.inner and call.inner.step.handler)
    ):
        return False
    return type(call.node) is not cst.Call or not _is_no_time(call, argument(call.node, None, 0))


def _is_no_time(sleep: Call, length: cst.BaseExpression | None) -> bool:
    """`0`, or a duration that is made of it, as `timedelta(seconds=0)`."""
    if type(length) is cst.Call and len(length.args) == 1 and vocabulary.is_duration(last_name(length)):
        length = length.args[0].value
    return number_of(sleep.frame.value(length)) == 0


def _is_aside(call: Call) -> bool:
    """A helper makes it only in some cases, as when it cleans up after the job has ended."""
    return call.role is Role.UNKNOWN and any(each.step.conditions for each in call.chain[1:])


def _is_in_a_getter(call: Call) -> bool:
    """A property that builds a client or reads a setting on first use does no work on each pass."""
    return call.role is Role.UNKNOWN and any(type(each.node) is cst.Attribute for each in call.chain[:-1])


def _is_named_as_taking(name: str) -> bool:
    return vocabulary.is_consuming(name) and not vocabulary.is_status(name)


def _kills(call: Call) -> bool:
    if type(call.node) is not cst.Call:
        return False
    is_named = any(last_name(each.value) == "SIGKILL" for each in call.node.args)
    return is_named or call.library_name == "subprocess.Popen().kill"


def _is_conflict(test: Step) -> bool:
    branch = statuses.failing_branch(test)
    return branch is not None and branch.codes <= network.CONFLICTS


@dataclass(eq=False)
class _Wait:
    """A test or a handler that may be the "not yet" of a poll."""

    loop: Loop
    test: Step
    through: Step | Edge
    sources: Inputs

    @cached_property
    def _influences(self) -> Inputs:
        return self.loop.dataflow.influences(self.sources)

    @cached_property
    def _asked(self) -> list[Call]:
        return [call for call in calls_in(self._influences) if call.step in self.loop.cycling]

    @cached_property
    def _question(self) -> Call | None:
        questions = [
            call
            for call in reversed(self._asked)
            if call.role in _ASKS and not call.may_be_constructor and not self._is_only_told(call)
        ]
        return min(
            questions,
            key=lambda call: (_is_in_a_getter(call), call not in self.sources, call.role not in REMOTE),
            default=None,
        )

    @cached_property
    def _tests_an_answer(self) -> bool:
        return any(isinstance(each, Call) for each in self.sources)

    def _is_only_told(self, call: Call) -> bool:
        """`queue.renew(key)` is handed what the test looks up, and brings nothing back to it."""
        if type(call.step.node) is not cst.Expr or self._tests_an_answer:
            return False
        if call.outer and any(write.change is not Change.TOUCH for write in call.step.writes):
            return False  # the helper may store the answer
        tested = places_in(self.sources)
        is_refreshed = any(
            overlaps(each, place) for each in places_in(call.receiver_inputs) for place in tested
        )
        if call.role not in REMOTE and not any(vocabulary.is_refresh(each.name) for each in call.chain):
            return True  # `self.publish(tick)` may change `self.state`, but nothing says that it asks for it
        return not is_refreshed and all(len(place) == 1 for place in tested)

    @cached_property
    def _watched(self) -> list[Place]:
        """What the test reads that only another thread can change."""
        loop = self.loop
        shared = [place for place in places_in(self.sources) if loop.bounds.is_shared(place)]
        return sorted(
            (place for place in shared if loop.is_invariant(frozenset((place,))) and not place[-1].isupper()),
            key=lambda place: str(self.test).find(spell(place)) % 1000,
        )

    def unbounded_poll(self) -> Poll | None:
        if not (self._question or self._watched) or self._consumes or self._does_work or self._reads_a_clock:
            return None
        loop = self.loop
        sleeps = [call.step for call in loop.calls if _is_interval(call)]
        in_reach = loop.reached_from(loop.head, self._is_no_wait)  # spares a search for each of the others
        routes: list[list[Step | Edge]] = [
            [self.through, each] for each in sleeps if each.region is loop.region and each in in_reach
        ]
        if self._awaits_the_killed or self._awaits_its_own_end:
            return None
        if self._asks_the_same_without_pause:
            routes.append([self.through])
        if any(loop.bounds.unbounded_cycle(route, self._is_no_wait) for route in routes):
            return Poll(self.test, self._question, self._subject)
        return None

    @property
    def _subject(self) -> str:
        if question := self._question:
            readings = (call for call in self._asked if question.is_arithmetic and call in question.sent)
            return str(next(readings, question).site)
        # `store.get(key)` on an unknown object is read as a look at one of its items.
        steps = (step for step in self.loop.steps if not step.reading.reads.isdisjoint(self._watched))
        lookups = (
            node
            for step in steps
            for part in step.own_code
            for node in walk(part)
            if type(node) is cst.Call and type(node.func) is cst.Attribute and last_name(node) == "get"
            if (owner := place_of(node.func.value)) and any(overlaps(owner, each) for each in self._watched)
        )
        return next(map(quote_call, lookups), spell(self._watched[0]))

    @property
    def _awaits_its_own_end(self) -> bool:
        """It runs beside the real work, until that is called off or whoever started it has gone."""
        if self.test.kind is not Kind.TEST or self.test.node is None:
            return False
        nodes = list(walk(self.test.node))
        keys = (node.args[0].value for node in nodes if type(node) is cst.Call and node.args)
        if any(vocabulary.is_cancellation(literal_text(key) or "") for key in keys):
            return True
        names = [last_name(node) for node in nodes]
        is_about_a_process = any(map(vocabulary.is_life_sign, names))
        return is_about_a_process and any(map(vocabulary.is_keeper, names))

    @property
    def _awaits_the_killed(self) -> bool:
        """A process cannot refuse `SIGKILL`, so the wait for its end is short."""
        loop, question = self.loop, self._question
        if not loop.frame.module.source.index.has_code("SIGKILL", "kill("):
            return False
        asked = {place[0] for place in places_in(question.site.inputs)} if question else set()
        naming = (step for name in asked for step in loop.graph.naming(name))
        near = [step for step in naming if step.index < loop.head.index or step in loop.cycling]
        return any(
            _kills(call) and not asked.isdisjoint(place[0] for place in places_in(call.inputs))
            for step in near
            for call in step.reading.calls
        )

    @property
    def _consumes(self) -> bool:
        """A drain, a reader or a dialogue gets something new each time."""
        return any(
            call.role in (Role.TAKE, Role.PROMPT, Role.RANDOM)
            or (call.role is Role.UNKNOWN and call.takes_from_a_queue)
            or (call.role is Role.STORE and call in self.sources and call.inner is None)
            or (
                call.role is Role.UNKNOWN
                and (
                    _is_named_as_taking(call.name)
                    or (call.is_repeated and _is_named_as_taking(call.site.name))
                )
            )
            for call in self._asked
            if (call in self.sources or call.role is not Role.RANDOM) and not _is_aside(call)
        )

    @property
    def _reads_a_clock(self) -> bool:
        """A deadline for each of several jobs ends the wait by taking them off the list."""
        loop = self.loop
        writes = (write for place in places_in(self._influences) for write in loop.dataflow.writes_to(place))
        tests = {test for write in writes for test in write.step.conditions}
        return any(
            call.role is Role.CLOCK
            for test in tests
            for call in calls_in(loop.dataflow.direct(test.reading.value))
        )

    @property
    def _does_work(self) -> bool:
        """A loop that also does work is a service, unless what it asks about is plainly a job's state."""
        loop, question = self.loop, self._question
        has_work = any(
            call.role is Role.STORE
            or (
                call.role in _WORKS
                and (call not in self._influences or self._is_only_told(call) or self._is_an_errand(call))
                and not vocabulary.is_report(call.name)
            )
            for call in loop.calls
            if call.step.handler not in loop.cycling and call is not question and not _is_in_a_getter(call)
        )
        if question is None:
            return (
                has_work
                or self._runs_while_a_flag_is_set
                or any(write.through for step in loop.steps for write in step.writes)
            )
        names = [question.name, question.site.name, *(place[-1] for place in places_in(self.sources))]
        if any(map(vocabulary.is_status, names)):
            return False
        is_plain_question = question in self.sources or question.outer is not None or len(self._asked) == 1
        return has_work or not is_plain_question

    def _is_an_errand(self, call: Call) -> bool:
        """A helper that is run for its effect. Touching `self` does not make it part of the question."""
        is_apart = self._question is not None and call.step is not self._question.step
        is_for_effect = call.outer is not None and type(call.step.node) is cst.Expr
        return is_apart and is_for_effect and not vocabulary.is_refresh(call.site.name)

    @property
    def _runs_while_a_flag_is_set(self) -> bool:
        """`while self.spinning:` round a body is a stop signal. Round a bare sleep, it is a wait."""
        stays_if_true = any(
            edge.label is Label.TRUE and edge.target in self.loop.cycling for edge in self.test.edges
        )
        has_body = any(step.kind is Kind.ACTION and not step.pauses for step in self.loop.steps)
        return place_of(self.test.node) is not None and stays_if_true and has_body

    @property
    def _asks_the_same_without_pause(self) -> bool:
        loop, question = self.loop, self._question
        if question is None or question.role not in (Role.REQUEST, Role.QUERY) or not self.test.is_test:
            return False
        if any(step.pauses for step in loop.steps) or any(
            call.role in _WORKS and call is not question for call in loop.calls
        ):
            return False
        return loop.is_invariant(frozenset(places_in(loop.dataflow.deep(question.inputs))))

    @cached_property
    def _advances(self) -> set[Write]:
        """The writes after which the question is about something else."""
        loop = self.loop
        asked_with = places_in(loop.dataflow.sources(self._question.inputs)) if self._question else []
        return {
            write
            for place in asked_with
            for write in loop.dataflow.writes_to(place)
            if (write.change is Change.STEP or write.step is loop.next_item) and not write.through
        }

    @cached_property
    def _signs_of_progress(self) -> set[Write]:
        """A limit on stalling is set back when things move. It still bounds the wait."""
        loop = self.loop
        return {
            write
            for bound in loop.bounds.all
            for place in places_in(bound.decision.sources)
            for write in loop.dataflow.writes_to(place)
            if write.change is Change.SET and loop.is_conditional(write.step)
            if any(call.role is Role.CLOCK for call in calls_in(write.inputs))
            or (bound.moves and loop.is_invariant(write.inputs))
        }

    def _is_no_wait(self, edge: Edge) -> bool:
        step = edge.source
        return (
            step.reading.yields
            or (is_failure(edge) and edge is not self.through)
            or not self._advances.isdisjoint(edge.writes)
            or not self._signs_of_progress.isdisjoint(edge.writes)
            or any(
                call.role in (Role.PROMPT, Role.TAKE) or (call.role is Role.WAIT and not call.target.is_guess)
                for call in step.reading.calls
            )
        )
