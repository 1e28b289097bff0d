"""Loops that ask a server again at once when it has nothing for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import choices, idling, origins, services
from looplint.analysis.facts.pacing.glances import glance_of
from looplint.analysis.facts.pacing.hunches import Vague
from looplint.analysis.facts.pacing.idling import Outcome
from looplint.analysis.facts.retry import statuses
from looplint.analysis.flow.effects import Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Graph, Kind, Step
from looplint.analysis.flow.places import overlaps, place_of
from looplint.analysis.names import iterables
from looplint.analysis.names.values import NONE
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import network, vocabulary, waiting
from looplint.libraries.api import Role
from looplint.source.syntax import is_spread, last_name, literal_text, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class HotPoll:
    question: Call
    is_empty: bool  # the answer that it does not pause for; otherwise, "not yet"
    cure: str
    skipped_pause: Step | None
    judge: idling.Judge
    goes_by_status: bool  # the loop tests the reply's HTTP status, and not what it holds


def find(loop: Loop) -> HotPoll | None:
    is_open_ended = services.is_open_ended(loop)
    if not is_open_ended and not _counts_polls(loop):
        return None
    for question in (call for call in loop.calls if _is_question(loop, call)):
        if _ends_with_a_success(loop, question):
            continue
        is_awaited = _decides_the_end(loop, question)
        suppositions = [False] * (
            is_awaited and _only_reads(question) and not _draws_afresh(loop, question)
        ) + [True] * (is_open_ended or is_awaited)
        for is_empty in suppositions:
            judge = _Judge(loop, question, is_empty)
            trails = idling.Search(loop, judge).passes()
            if any(look.node is question.node for trail in trails for look in trail.looks):
                glance = glance_of(question.chain[-1])
                cure, by_status = glance.cure if glance else "", _goes_by_status(loop, question)
                return HotPoll(question, is_empty, cure, _interval(loop), judge, by_status)
    return None


def _draws_afresh(loop: Loop, question: Call) -> bool:
    """A search for a free id asks something new on each pass."""
    sources = calls_in(loop.dataflow.deep(question.inputs)) if question.role is Role.QUERY else []
    return any(call.role in (Role.CLOCK, Role.RANDOM) for call in sources)


def _draws_a_random_row(question: Call) -> bool:
    orders = (
        each for each in walk(question.node) if type(each) is cst.Call and last_name(each) == "order_by"
    )
    keys = (given.value for each in orders for given in each.args)
    return any((literal_text(key) or last_name(key).lower()) in waiting.RANDOM_ORDERS for key in keys)


def _goes_by_status(loop: Loop, question: Call) -> bool:
    if question.role is Role.QUERY:
        return False
    tests = [
        step for step in loop.steps if step.is_test and question in loop.dataflow.deep(step.reading.value)
    ]
    return bool(tests) and all(map(statuses.is_tested_by, tests))


def _ends_with_a_success(loop: Loop, question: Call) -> bool:
    """`while reply is None:` round a `try` marks that no try has worked yet, and waits for no data."""
    marks = {atom.subject for test in loop.region.guard if (atom := loop.finder.atoms.get(test))}
    is_assigned = any(
        write.place in marks and write.step.is_guarded and question in loop.dataflow.deep(write.inputs)
        for step in loop.own_steps
        for write in step.reading.writes
    )
    is_plain = all(
        atom.literal in (None, NONE) for test in loop.region.guard if (atom := loop.finder.atoms.get(test))
    )
    return is_assigned and is_plain and any(step.kind is Kind.HANDLER for step in loop.steps)


def _counts_polls(loop: Loop) -> bool:
    node = loop.node
    if type(node) is not cst.For or type(node.iter) is not cst.Call or last_name(node.iter) != "range":
        return False
    return iterables.counts_passes(loop.frame, node.iter) and loop.exits.on_success


def _interval(loop: Loop) -> Step | None:
    return loop.graph.remember(_first_sleep, loop)


def _first_sleep(_graph: Graph, loop: Loop) -> Step | None:
    sleeps = (step for step in loop.steps if any(call.role is Role.SLEEP for call in step.reading.calls))
    return next((step for step in sleeps if step.handler not in loop.cycling), None)


def _is_question(loop: Loop, call: Call) -> bool:
    inner = call.chain[-1]
    if any(link.is_repeated for link in call.chain) or call.step.region is not loop.region:
        return False
    if call.api.needs_await and not call.is_awaited:
        return False
    if call.library_name in waiting.GLANCES:
        glance = glance_of(inner)
        return bool(glance and glance.is_remote)
    if call.role is Role.QUERY:
        return not _may_be_held(inner) and not _is_kept(loop, call) and not _draws_a_random_row(call)
    if call.role is Role.REQUEST:
        return call.name not in waiting.QUERY_CHORES and not any(map(_may_be_held, call.chain))
    return call.role is Role.UNKNOWN and _has_the_shape(loop, call) and not any(map(_may_be_held, call.chain))


def _is_kept(loop: Loop, query: Call) -> bool:
    """A queryset that was made before the loop keeps its rows once it has been evaluated."""
    node = query.node
    if type(node) is not cst.Name or query.inner:
        return False
    return not any(write.change is Change.SET for write in loop.dataflow.writes_to((node.value,)))


def _has_the_shape(loop: Loop, call: Call) -> bool:
    """On an unknown client, the loop's own sleep shows that the call is not expected to wait."""
    return (
        (vocabulary.is_fetch(call.name) or vocabulary.is_status(call.name))
        and waiting.is_read(call.name)
        and call.name != "get"
        and call.receiver is not None
        and not vocabulary.is_consuming(call.name)
        and _interval(loop) is not None
        and not _is_looked_at_once(loop, call)
    )


def _is_looked_at_once(loop: Loop, call: Call) -> bool:
    """Nothing in the loop turns on the answer."""
    steps = (step for step in loop.steps if step.is_test or step.source)
    return not any(call in loop.dataflow.direct(step.reading.value) for step in steps)


def _may_be_held(call: Call) -> bool:
    """Whether anything in the call suggests that the server holds the answer back until it has one."""
    node = call.node
    if type(node) is not cst.Call:
        return False
    if is_spread(node) and call.role is not Role.QUERY:
        return True
    # A client's own `timeout=` is no message to the server, unless it is long enough to allow for one.
    sent = [each for each in node.args if not _is_client_timeout(call, each)]
    parts = [part for each in sent for part in walk(each.value)]
    parts += [
        each for part in parts for _, value in origins.assigned(call.frame, part) for each in walk(value)
    ]
    keywords = [each.keyword.value for each in (*sent, *parts) if type(each) is cst.Arg and each.keyword]
    if call.role is Role.QUERY:
        return any(
            "sleep" in text.lower() or "lock(" in text.lower()
            for text in filter(None, map(literal_text, parts))
        )
    words = [literal_text(part) or last_name(part) for part in parts]
    return any(map(waiting.is_long_poll, (*keywords, *words, "" if call.target.helper else call.name)))


def _is_client_timeout(call: Call, given: cst.Arg) -> bool:
    return call.api.timeout is not None and last_name(given.keyword) in call.api.timeout.keywords


def _only_reads(call: Call) -> bool:
    if call.role is Role.QUERY:
        return True
    names = [call.name, *(literal_text(each) or "" for each in walk(call.node) if call.name == "request")]
    return any(map(waiting.is_read, names)) and call.library_name not in waiting.GLANCES


def _decides_the_end(loop: Loop, question: Call) -> bool:
    refreshed = place_of(question.receiver) if question.name.endswith("refresh_from_db") else None
    return any(
        question in (sources := loop.dataflow.deep(each.sources))
        or (refreshed is not None and any(overlaps(refreshed, place) for place in places_in(sources)))
        for each in loop.exits.decisions
        if each.is_final and each.step.is_test
    )


class _Judge(idling.Judge):
    def __init__(self, loop: Loop, question: Call, is_empty: bool) -> None:
        self._loop = loop
        self._question = question
        self._answer = Vague.EMPTY if is_empty else None

    def outcome(self, call: Call, is_on_empty: bool) -> Outcome | None:
        if call.node is self._question.node:
            raises = waiting.RAISES_IF_MISSING.get(call.library_name, ()) if self._answer else ()
            return Outcome(self._answer, raises, is_look=True)
        if call.pauses:
            glance = glance_of(call)
            return Outcome() if glance and call.role is Role.SLEEP else None
        if idling.is_dropped_sleep(call):
            return Outcome()
        if call.role is Role.QUERY and not call.api.runs_sql:
            return Outcome(self._answer)
        if call.name in waiting.QUERY_CHORES and self._question.role is Role.QUERY:
            return Outcome(self._answer if call.name.startswith("fetch") else None)
        is_about_the_answer = call.role is Role.UNKNOWN and (
            is_on_empty or call.library_name.startswith(waiting.DATABASE_PACKAGES)
        )
        is_harmless = (
            call.role in (Role.CLOCK, Role.SIGNAL)
            or call.library_name.startswith("http.Response().")
            or call.name == network.RAISES_FOR_STATUS
            or (is_about_the_answer and type(call.step.node) is not cst.Expr)
        )
        return Outcome() if is_harmless or idling.is_plain(call) else None

    @cached_property
    def _asked_with(self) -> list[tuple[str, ...]]:
        return places_in(self._loop.dataflow.deep(self._question.inputs))

    def is_progress(self, write: Write) -> bool:
        """The next question is another one, or the answers are being collected."""
        if write.change not in (Change.SET, Change.STEP):
            return True
        if write.step.frame is not self._loop.frame and len(write.place) == 1:
            return False
        if not any(overlaps(write.place, place) for place in self._asked_with):
            return False
        if write.change is Change.STEP or write.step.source:
            return True
        sources = choices.dataflow_at(self._loop, write.step).deep(write.inputs)
        is_fetched = any(
            call.node is self._question.node or call.role is Role.RANDOM for call in calls_in(sources)
        )
        return is_fetched or any(overlaps(write.place, place) for place in places_in(sources))

    def may_take(self, edge: Edge) -> bool:
        loop, test = self._loop, edge.source
        sources = calls_in(choices.dataflow_at(loop, test).deep(test.reading.value))
        is_about_the_answer = any(call.node is self._question.node for call in sources)
        if choices.is_last_resort(edge) and self._answer:
            return False
        if is_about_the_answer and statuses.failing_branch(test):
            return False  # a failure, which is a retry's business
        if not any(choices.passed_over(loop, edge, _may_pause)):
            return True
        return (
            is_about_the_answer
            and self._answer is None
            and not choices.is_about_a_count(loop, test)
            and _names_a_state(test)
        )


def _may_pause(step: Step) -> bool:
    return step.pauses or step.reading.suspends or any(call.role is Role.UNKNOWN for call in step.calls)


def _names_a_state(test: Step) -> bool:
    """`state == "queued"` leaves other states over. `if delay:` leaves nothing to wait for."""
    return type(test.node) is cst.Comparison and any(map(literal_text, walk(test.node.comparisons[0])))
