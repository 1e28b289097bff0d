"""Paging in which every request is the same."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exposure import is_released, may_be_alias
from looplint.analysis.facts.pages import paging
from looplint.analysis.facts.pages.positions import is_http, is_position, sent_by
from looplint.analysis.facts.pages.views import Code
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.dataflow import Dataflow
from looplint.analysis.flow.effects import MOVES, Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place, place_of, spell
from looplint.analysis.names.values import is_plain
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.libraries.paging import SERVERS_CURSOR, WINDOW_LABELS
from looplint.source.syntax import keywords, last_name, positional, texts_in, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class StuckCursor:
    request: Call
    evidence: Step  # reads the next token, or counts the page
    counted: str | None = None
    is_left_at_start: bool = False  # the page number is sent, and `evidence` gives it its only value
    literal: cst.CSTNode | None = None  # the page is written out, as in `page=1`


def find(loop: Loop) -> StuckCursor | None:
    if loop.is_counted and len(loop.exits.edges) == 1 and not _counts_pages(loop.node):
        return None  # no reply can end it, and no page is counted
    requests = paging.requests_in(loop)
    for request in requests:
        is_named = vocabulary.is_fetch(request.name) or vocabulary.is_page(request.name)
        if request.role is Role.UNKNOWN and not (is_named or _has_position_keyword(request)):
            found = _token_dropped(loop, request)
        else:
            found = _token_read(loop, request) or _page_counted(loop, request) or _page_left(loop, request)
            found = found or _page_written_out(loop, request)
        if found is None or _removes_rows(loop, request) or _writes_through_alias(loop):
            continue
        # The first page and the later ones often have a call each.
        twins = [call for call in requests if call.name == request.name]
        if any(_may_differ(loop, call) for call in twins) or any(
            _sends_a_position(loop, call) for call in requests
        ):
            continue
        if loop.cycle([request.step, *({found.evidence} & loop.cycling)], is_failure):
            return found
    return None


def _counts_pages(header: cst.While | cst.For | cst.CompFor) -> bool:
    return not isinstance(header, cst.While) and vocabulary.is_page_number(last_name(header.target))


def _token_read(loop: Loop, request: Call) -> StuckCursor | None:
    for decision in (each for each in paging.answered_by(loop, request) if each.is_final):
        writes = (write for place in places_in(decision.sources) for write in loop.dataflow.writes_to(place))
        for step in (decision.step, *(write.step for write in writes if write.step is not request.step)):
            words = [part for place in step.reading.reads for part in place[1:]]
            is_lookup = all(call.name == "get" for call in step.reading.calls)
            words += texts_in(step.node) if step.is_test or is_lookup else []
            words += [place[0] for place in step.reading.reads if request.outer and step is decision.step]
            # From a known HTTP client, a plain "next" says enough.
            if any(
                vocabulary.is_more(word) and (is_http(request) or vocabulary.is_about_pages(word))
                for word in words
            ):
                return StuckCursor(request, step)
    return None


def _token_dropped(loop: Loop, request: Call) -> StuckCursor | None:
    """A client's method of any name, whose reply is plain data with a token that is only ever tested."""
    if request.receiver is None or not request.argument_inputs or request.outer:
        return None
    found = _token_read(loop, request)
    keys = texts_in(found.evidence.node) if found else ()
    return found if any(map(vocabulary.is_about_pages, keys)) and _gathers(loop, request) else None


def _gathers(loop: Loop, request: Call) -> bool:
    """Whether each reply adds to what the earlier ones gave, which no poll or retry does."""
    kept = [step.inputs for step in loop.steps if step.reading.yields]
    kept += [
        write.inputs
        for step in loop.steps
        for write in step.reading.writes
        if write.change in MOVES and not loop.is_temporary(write.place[:1])
    ]
    return any(request in loop.dataflow.deep(inputs) for inputs in kept)


def _page_left(loop: Loop, request: Call) -> StuckCursor | None:
    """`page = 1` before the loop, and no step anywhere."""
    if type(loop.node) is not cst.While or type(request.site.node) is not cst.Call:
        return None
    sent = Code(loop.pages.view, request.site.node)
    for step in loop.graph.steps[: loop.head.index]:
        match step.node:
            case cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value=name))], value=cst.Integer()) if (
                _is_page_counter(name) and len(loop.frame.scope.bindings(name)) == 1
            ):
                is_sent = any(place_of(each.node) == (name,) for each in sent.behind())
                is_paging = _ends_on_content(loop, request) and _gathers(loop, request)
                is_fixed = not loop.frame.scope.outside_bindings(name)
                if is_sent and is_paging and is_fixed:
                    return StuckCursor(request, step, name, is_left_at_start=True)
    return None


def _page_written_out(loop: Loop, request: Call) -> StuckCursor | None:
    """`page=1` itself. It is meant if the rows may go away meanwhile, so nothing else may happen."""
    if type(loop.node) is not cst.While or request.role is not Role.REQUEST or request.name != "get":
        return None
    if any(step.reading.yields for step in loop.steps) or any(
        call.is_opaque for call in loop.calls if call is not request
    ):
        return None
    for each in Code(loop.pages.view, request.site.node).behind():
        match each.node:
            case (
                cst.Arg(keyword=cst.Name(value=label), value=cst.Integer() | cst.SimpleString())
                | cst.DictElement(
                    key=cst.SimpleString(raw_value=label), value=cst.Integer() | cst.SimpleString()
                )
            ) if _is_page_counter(label) and vocabulary.is_page(label):
                if _ends_on_content(loop, request) and _gathers(loop, request):
                    return StuckCursor(request, request.step, literal=each.node)
    return None


def _ends_on_content(loop: Loop, request: Call) -> bool:
    """A retry ends on the reply's status, and paging on what the reply holds."""
    tests = (each.step.node for each in paging.answered_by(loop, request) if each.step.is_test)
    names = ([last_name(part) for part in walk(test)] for test in tests if test)
    return any("ok" not in each and not any(map(vocabulary.is_status, each)) for each in names)


def _is_page_counter(name: str) -> bool:
    return name.lower().replace("_", "").removeprefix("current") in WINDOW_LABELS


def _page_counted(loop: Loop, request: Call) -> StuckCursor | None:
    if not (is_http(request) or _has_position_keyword(request)):
        return None  # the client may keep its own position
    for write in (write for step in loop.own_steps for write in step.reading.writes):
        is_counted = write.step is loop.next_item or (
            write.change is Change.STEP and (paging.answered_by(loop, request) or _gathers(loop, request))
        )
        is_named = vocabulary.is_page_number(write.place[-1]) or _is_page_counter(write.place[-1])
        if is_counted and (is_named or _is_built_in_once(loop, request, write.place)):
            return StuckCursor(request, write.step, spell(write.place))
    return None


def _is_built_in_once(loop: Loop, request: Call, counter: Place) -> bool:
    """Whether the query or the address took the counter's value before the loop, as its page or offset."""
    sent = places_in(request.inputs)
    return any(
        write.place in sent
        and counter in write.inputs
        and any(map(is_position, [*write.place, *texts_in(write.value)]))
        for step in loop.graph.steps[: loop.head.index]
        for write in step.reading.writes
    )


def _has_position_keyword(request: Call) -> bool:
    return type(request.node) is cst.Call and any(map(is_position, keywords(request.node)))


def _reaching(loop: Loop, call: Call) -> Dataflow:
    """Leaves out what is written after the call to something that the next pass builds afresh."""
    after = loop.reached_from(call.step, lambda _: False)
    before = loop.reached_from(loop.head, lambda edge: edge.source is call.step)
    return Dataflow(
        write
        for step in loop.steps
        for write in step.writes
        if step in before or step not in after or not loop.is_temporary(write.place[:1])
    )


def _sends_a_position(loop: Loop, call: Call) -> bool:
    """Whether a call is given a token or a page number that the loop moves. It is then the real request."""
    return not vocabulary.is_report(call.name) and any(
        is_position(place[-1]) and not loop.is_invariant(frozenset((place,))) and not _is_reply(loop, place)
        for place in places_in(_reaching(loop, call).sources(sent_by(call)))
    )


def _is_reply(loop: Loop, place: Place) -> bool:
    """`page = fetch()` is the page itself, and no position."""
    is_fetched = any(calls_in(write.inputs) for write in loop.dataflow.writes_to(place))
    return len(place) == 1 and is_fetched and loop.is_temporary(place)


def _may_differ(loop: Loop, request: Call) -> bool:
    if vocabulary.is_consuming(request.name) or _names_a_servers_cursor(request):
        return True
    dataflow = _reaching(loop, request)
    sent = dataflow.deep(request.inputs)
    # Only the links of one chain, as in `service.files().list()`, are taken to give the same each time.
    if any(
        call.role is not Role.UNKNOWN or call.outer or call.step is not request.step
        for call in calls_in(sent)
    ):
        return True
    return any(
        _may_move(loop, request, write) for place in places_in(sent) for write in dataflow.writes_to(place)
    )


def _names_a_servers_cursor(request: Call) -> bool:
    """A `scroll_id` or an `operation_handle` stays the same while the server moves on."""
    labels = keywords(request.node) if type(request.node) is cst.Call else []
    return any(map(SERVERS_CURSOR.search, [*labels, *(place[-1] for place in places_in(request.sent))]))


def _may_move(loop: Loop, request: Call, write: Write) -> bool:
    place = write.place
    if write.change is not Change.TOUCH:
        return (
            write.step is loop.next_item
            or loop.is_conditional(write.step)
            or not loop.is_temporary(place[:1])
        )
    if len(place) == 1 and (is_plain(loop.frame.name(place[0])) or vocabulary.is_scalar_position(place[0])):
        return False
    if write.step is request.step and _is_built_afresh(loop, place):
        return False  # what the client does to it is gone by the next pass
    # With the position passed by name, a callee has no reason to keep it in another argument.
    # Nor does a client's method keep it in a bucket's name or the like.
    is_carrier = request.receiver is None or vocabulary.is_request_state(place[-1])
    may_hold_it = is_position(place[-1]) or (is_carrier and not _has_position_keyword(request))
    is_given = (place in request.sent and may_hold_it) or place == (loop.frame.scope.receiver,)
    links = {request.name, *(call.name for call in request.step.reading.calls if _is_link(call, request))}
    return any(
        call.role is Role.UNKNOWN and (call.name not in links or is_given) for call in calls_in(write.inputs)
    )


def _is_built_afresh(loop: Loop, place: Place) -> bool:
    writes = loop.dataflow.writes_to(place)
    values = [write.value for write in writes if write.place == place and write.change is Change.SET]
    return loop.is_temporary(place) and {type(each) for each in values} == {cst.Dict}


def _is_link(call: Call, request: Call) -> bool:
    """`files()` and `execute()` in `service.files().list().execute()` are parts of one request."""
    pairs = ((call, request), (request, call))
    is_chained = any(outer.receiver and inner.node in walk(outer.receiver) for inner, outer in pairs)
    return is_chained and not vocabulary.is_consuming(call.name)


def _writes_through_alias(loop: Loop) -> bool:
    """`variables["after"] = token` moves a request that holds `variables` inside its payload."""
    return any(
        may_be_alias(loop, write.place) or is_released(loop, write.place[:1])
        for step in loop.steps
        for write in step.reading.writes
        if write.change in (Change.SET, Change.STEP, Change.EDIT)
        and (len(write.place) > 1 or write.change is Change.EDIT)
        if write.place[0] != loop.frame.scope.receiver and not loop.is_temporary(write.place[:1])
    )


def _removes_rows(loop: Loop, request: Call) -> bool:
    """Reading the first page again is right when the loop takes its rows away."""
    addresses = (
        (text for each in positional(request.node)[:1] for text in texts_in(each))
        if type(request.node) is cst.Call
        else ()
    )
    if request.name != "get" and any(map(vocabulary.is_deletion, [request.name, *addresses])):
        return True  # each request deletes some, and says whether any are left
    return any(
        call.name in ("patch", "put") or any(vocabulary.is_removal(link.name) for link in call.chain)
        for call in loop.calls
        if call is not request and call.is_opaque
    )
