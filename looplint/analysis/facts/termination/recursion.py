"""Functions that retry, poll or page by calling themselves, with nothing to stop them."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from itertools import islice, product
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import statuses
from looplint.analysis.facts.termination import reentries
from looplint.analysis.facts.termination.arguments import ASKS, Arguments, words_in
from looplint.analysis.facts.termination.reentries import Link
from looplint.analysis.facts.termination.replay import Replay, Route
from looplint.analysis.flow import summaries
from looplint.analysis.flow.effects import Call, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Graph, Kind, Label, Step
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names import usage
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import number_of
from looplint.analysis.signs.loop_text import WORD
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, network, vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import argument, last_name, literal_text, texts_in

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_MAX_RINGS = 24
_MAX_ROUTES = 64


class Purpose(Enum):
    RETRY = "retries"
    POLL = "polls"
    PAGE = "pages"


@dataclass(frozen=True)
class Recursion:
    ring: list[Call]
    purpose: Purpose
    reason: Step  # the handler, test or pause that shows the purpose
    idle_limit: Step | None  # a test of a count or a time that never comes closer


def find_unbounded(frame: Frame) -> Iterator[Recursion]:
    reported: set[Call] = set()
    for ring in islice(reentries.rings(frame), _MAX_RINGS):
        first = ring[0].call
        if first in reported:
            continue
        for paths in islice(product(*(link.paths for link in ring)), _MAX_ROUTES):
            if found := _Lap(list(zip(ring, paths, strict=True))).unbounded():
                if not any(usage.is_timed(link.frame, link.call.step.contexts) for link in ring):
                    reported.add(first)
                    yield found
                break


class _Lap:
    """One way round a ring. Its purpose must show in the first function, so one of the ring is blamed."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._link, self._path = route[0]
        self._frame = self._link.frame
        self._dataflow = self._link.dataflow
        self._replay = Replay(route)
        self._arguments = Arguments(route)

    def unbounded(self) -> Recursion | None:
        found = self._retry() or self._page() or self._poll()
        if not found or self._is_protocol or not self._replay.is_endless() or self._has_brake:
            return None
        limits = (test for test in self._guards if test.is_test and any(map(_is_limit, self._read_by(test))))
        return Recursion([link.call for link, _ in self._route], *found, next(limits, None))

    @cached_property
    def _calls(self) -> list[Call]:
        found = []
        for link, path in self._route:
            found += [call for edge in path for call in edge.source.calls]
            found += calls_in(link.call.sent)
        return found

    @cached_property
    def _guards(self) -> list[Step]:
        return [edge.source for link, path in self._route for edge in path if edge.source in link.guards]

    def _read_by(self, test: Step) -> list[Place]:
        dataflow = next(link.dataflow for link, _ in self._route if link.frame is test.frame)
        return places_in(dataflow.direct(test.reading.value))

    def _asked_by(self, step: Step) -> list[Call]:
        """The calls on this path whose results a step reads."""
        sources = calls_in(self._dataflow.deep(step.inputs))
        made = {edge.source for edge in self._path}
        return [call for call in sources if call.role in ASKS and call.step in made]

    @cached_property
    def _pause(self) -> Call | None:
        return next((call for edge in self._path for call in edge.source.calls if _is_pause(call)), None)

    # Purposes

    def _retry(self) -> tuple[Purpose, Step] | None:
        for edge in self._path:
            if edge.target.kind is Kind.HANDLER:
                purpose, reason, tried = self._handled(edge), edge.target, self._tried(edge)
            else:
                branch = statuses.failing_branch(edge.source) if edge.source.is_test else None
                if not branch or branch.label is not edge.label or branch.codes <= network.CONFLICTS:
                    continue
                purpose, reason, tried = Purpose.RETRY, edge.source, self._asked_by(edge.source)
                if reason not in self._link.guards or not (tried or len(self._route) > 1):
                    continue
            if purpose and not self._arguments.changes(tried):
                return purpose, reason
        return self._retry_by_result()

    def _retry_by_result(self) -> tuple[Purpose, Step] | None:
        """The reply holds an error of the service's own, as the test or what follows it tells."""
        steps = [edge.source for edge in self._path]
        for test in (each for each in reversed(self._guards) if each.frame is self._frame):
            asked = [call for call in self._asked_by(test) if call.role in REMOTE or _is_transport(call)]
            if not asked or not self._arguments.are_unchanged or _asks_for_credentials(test):
                continue
            after = [call for step in steps[steps.index(test) + 1 :] for call in step.reading.calls]
            logged = [text for call in after if call.role is Role.LOG for text in texts_in(call.node)]
            is_renewed = any(
                vocabulary.is_renewal(call.name) or vocabulary.is_connecting(call.name) for call in after
            )
            if is_renewed or any(map(vocabulary.is_setback, (*words_in(test.node), *logged))):
                return Purpose.RETRY, test
        return None

    def _tried(self, edge: Edge) -> list[Call]:
        step = edge.source
        if edge.label is not Label.RAISED:  # `if not reply.ok: raise ...`, caught just below
            return [call for test in step.conditions for call in self._asked_by(test)]
        return [call for call in step.calls if call.role in ASKS] + self._asked_by(step)

    def _handled(self, edge: Edge) -> Purpose | None:
        caught, tried = edge.target.catches, self._tried(edge)
        if edge.target is not self._link.call.step.handler and self._success_gets_here(edge.target):
            return None
        if self._pause and tried and all(map(exceptions.NOT_READY.search, caught)):
            return Purpose.POLL
        is_remote = any(call.role in REMOTE for call in tried)
        if not any(map(exceptions.is_failure, caught)):
            # A reply that cannot be parsed is a failure too.
            is_garbled = (
                is_remote and not exceptions.BAD_DATA.isdisjoint(caught) and self._arguments.are_unchanged
            )
            return Purpose.RETRY if is_garbled else None
        if tried and (self._pause or any(map(exceptions.is_about_a_peer, caught))):
            return Purpose.RETRY
        is_bare = self._arguments.are_unchanged and any(map(_is_transport, tried))
        return Purpose.RETRY if (is_remote or is_bare) and not self._works_after(edge) else None

    def _works_after(self, failure: Edge) -> bool:
        """What is done before the next call, such as creating a missing table, may well remove the cause."""
        edges = [edge for _, path in self._route for edge in path]
        return any(
            call.role in ASKS and not any(_only_gets_ready(link.name) for link in call.chain)
            for edge in edges[edges.index(failure) + 1 :]
            if not edge.source.is_test
            for call in edge.source.calls
        )

    def _success_gets_here(self, handler: Step) -> bool:
        """The call is made after the `try`, failure or not."""
        return any(all(edge.target is not handler for edge in path) for path in self._link.paths)

    def _page(self) -> tuple[Purpose, Step] | None:
        if self._link.call.step.region:
            return None  # one call for each item descends a tree
        if not any(link.frame.graph.remember(_speaks_of_pages) for link, _ in self._route):
            return None
        for test in (each for each in self._guards if each.frame is self._frame):
            # The next address may be tested at the top of the next call.
            is_at_the_top = any(place[0] in self._arguments.changed for place in self._read_by(test))
            for call in self._asked_by(self._link.call.step if is_at_the_top else test):
                is_request = call.role is Role.REQUEST or (call.role is Role.UNKNOWN and _is_transport(call))
                if is_request and any(map(vocabulary.names_a_page, self._arguments.changes([call]))):
                    return Purpose.PAGE, test
        return None

    def _poll(self) -> tuple[Purpose, Step] | None:
        if not (self._pause or any(call.role is Role.REQUEST for call in self._calls)):
            return None
        tests = [test for test in self._guards if test.frame is self._frame]
        asked = [(test, call) for test in tests for call in self._asked_by(test)]
        if self._arguments.changes(
            [call for call in self._calls if call.frame is self._frame and call.role in ASKS]
        ):
            return None
        has_failed = any(edge.target.kind is Kind.HANDLER for _, path in self._route for edge in path)
        partners = (_Lap([*self._route[n:], *self._route[:n]]) for n in range(1, len(self._route)))
        if has_failed or self._link.call.step.region or any(lap._retry() or lap._page() for lap in partners):
            return None
        if self._pause:
            return Purpose.POLL, asked[-1][0] if asked else tests[-1] if tests else self._pause.step
        others = [call for call in self._calls if call.role in ASKS and call.role is not Role.REQUEST]
        is_bare = not others and len({call.node for call in self._calls if call.role is Role.REQUEST}) == 1
        return (Purpose.POLL, asked[-1][0]) if asked and is_bare and self._arguments.are_unchanged else None

    # Brakes

    @property
    def _is_protocol(self) -> bool:
        """A person, a fresh random name or a signal's `EINTR` is behind each call."""
        picked = [word for test in self._guards if test.handler for word in words_in(test.node)]
        is_by_number = any("errno" in word.lower() for word in picked)
        if is_by_number and not self._pause and not any(map(exceptions.FAILURE_ERRNOS.match, picked)):
            return True
        if self._asks_a_person:
            return True
        return any(map(exceptions.EXPECTED.search, picked)) or any(
            call.role is Role.PROMPT or (call.role is Role.RANDOM and not self._pause) for call in self._calls
        )

    @property
    def _asks_a_person(self) -> bool:
        """Anywhere in the `try` that failed, since the path may leave it at an earlier call."""
        handlers = {edge.target for edge in self._path if edge.target.kind is Kind.HANDLER}
        steps = self._frame.graph.reachable if handlers else ()
        tried = (step for step in steps if any(edge.target in handlers for edge in step.edges))
        return any(
            call.role is Role.PROMPT or vocabulary.is_prompt(call.name)
            for step in tried
            for call in step.reading.calls
        )

    @property
    def _has_brake(self) -> bool:
        """A limit that is kept out of sight: by a clock, another thread or a policy object."""
        for step, read in self._replay.tested.items():
            asked = {call for held in read for call in held.asked}
            if any(map(_may_run_out, asked)) or self._is_deadline(step, asked):
                return True
        for link, path in self._route:
            for edge in (each for each in path if each.source in link.guards):
                if self._is_switched_off(edge) or any(
                    _is_signal(link, each) for each in self._read_by(edge.source)
                ):
                    return True
        return any(map(_raises_when_spent, self._calls)) or self._flips_a_flag or self._mends_the_cause

    @property
    def _flips_a_flag(self) -> bool:
        """It calls itself with `retry=False`, and hands that flag to a helper that may raise on it."""
        last = self._route[-1][0]
        defaults = {each.name.value: last_name(each.default) for each in self._frame.scope.parameters}
        flipped = {
            (name,)
            for name, node in passed(last.callee, last.node).items()
            if {last_name(node), defaults.get(name)} == {"True", "False"}
        }
        helpers = (call for edge in self._path for call in edge.source.reading.calls if call.target.helper)
        return any(not flipped.isdisjoint(call.sent) and summaries.ways_out_of(call) for call in helpers)

    @property
    def _mends_the_cause(self) -> bool:
        """The handler changes files, and a test on the way to the failure looks at files."""
        own = self._link.call.step.handler
        made = (
            call for edge in self._path if own and edge.source.handler is own for call in edge.source.calls
        )
        asked = (call for test in self._guards if not test.handler for call in self._asked_by(test))
        return any(call.role is Role.LOCAL for call in made) and any(
            call.role is Role.LOCAL for call in asked
        )

    def _is_deadline(self, test: Step, asked: set[Call]) -> bool:
        """The time is compared with one that the next call does not take afresh."""
        clocks = [call for call in asked if call.role is Role.CLOCK]
        starts = [call for call in clocks if call.step is not test]
        is_kept = any(each.is_kept and each.asked.intersection(starts) for each in self._replay.tested[test])
        return bool(clocks) and (len(clocks) == 1 or not starts or is_kept)

    def _is_switched_off(self, edge: Edge) -> bool:
        """The caller chose to have no limit, as with `timeout=None`."""
        test = edge.source
        is_switch = place_of(test.node) or "None" in words_in(test.node)
        is_callers = all(
            each.constant is None and not each.asked for each in self._replay.tested.get(test, ())
        )
        is_unset = (edge.label is Label.TRUE) == _asks_if_none(test)
        return bool(is_switch) and is_callers and is_unset and any(map(_is_limit, self._read_by(test)))


def _speaks_of_pages(graph: Graph) -> bool:
    scope = graph.frame.scope
    text = scope.source.text_of(scope.entry) if scope.entry else scope.source.text
    return any(map(vocabulary.names_a_page, set(WORD.findall(text))))


def _asks_for_credentials(test: Step) -> bool:
    """`if token is None:` is settled by the login that follows. Nothing has failed."""
    is_compared = type(test.node) is cst.Comparison and "None" in words_in(test.node)
    place = place_of(cst.ensure_type(test.node, cst.Comparison).left if is_compared else test.node)
    return place is not None and vocabulary.is_renewal(place[-1]) and not vocabulary.is_setback(place[-1])


def _asks_if_none(test: Step) -> bool:
    return type(test.node) is cst.Comparison and isinstance(
        test.node.comparisons[0].operator, cst.Is | cst.Equal
    )


def _is_pause(call: Call) -> bool:
    if call.role is not Role.SLEEP or call.is_in_helpers_loop or (call.inner and call.inner.step.conditions):
        return False
    return type(call.node) is not cst.Call or number_of(call.frame.value(argument(call.node, None, 0))) != 0


def _is_transport(call: Call) -> bool:
    name = call.name
    is_named = vocabulary.is_fetch(name) or vocabulary.is_transport(name) or vocabulary.is_connecting(name)
    return call.role in (Role.UNKNOWN, Role.PROCESS) and (is_named or call.is_awaited)


def _only_gets_ready(name: str) -> bool:
    kinds = (vocabulary.is_renewal, vocabulary.is_connecting, vocabulary.is_report, vocabulary.is_restart)
    return name in exceptions.CLEANUPS or any(fits(name) for fits in kinds)


def _is_limit(place: Place) -> bool:
    return vocabulary.is_bound(place[-1])


def _is_signal(link: Link, place: Place) -> bool:
    is_shared = len(place) > 1 or not link.frame.scope.bindings(place[0])
    is_own = len(place) == 1 or place[0] == link.frame.scope.receiver
    name, owner = place[-1], "_".join(place[:-1])
    is_state = vocabulary.is_stop(name) or vocabulary.is_closed(name) or vocabulary.is_permission(name)
    is_policy = vocabulary.is_timer(owner) or vocabulary.is_policy(owner)
    return is_shared and (is_policy or (is_own and (is_state or vocabulary.is_running(name))))


def _may_run_out(call: Call) -> bool:
    names = (call.name, last_name(call.receiver))
    if call.role is Role.SIGNAL or (call.role is Role.TAKE and call.name == "next"):
        return True
    kinds = (vocabulary.is_timer, vocabulary.is_policy, vocabulary.is_stop)
    return call.role in (Role.UNKNOWN, Role.WAIT) and any(fits(name) for fits in kinds for name in names)


def _raises_when_spent(call: Call) -> bool:
    if call.api.raises_at_end and call.role in (Role.TAKE, Role.SHRINK):
        return not (type(call.node) is cst.Call and any(literal_text(each.value) for each in call.node.args))
    return vocabulary.is_check(call.name) and _may_run_out(call)
