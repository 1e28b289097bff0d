"""Loops that fetch a remote listing page by page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Bound
from looplint.analysis.facts.exits import Decision
from looplint.analysis.facts.pages import positions
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import NOTHING, Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import contains
from looplint.analysis.names import usage
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import keywords, last_name, texts_in

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class Pager:
    request: Call
    advance: Write  # moves the token or the page number on
    end: Step  # the test that the reply decides
    fetch: Call  # the call to show: `request` may only be what takes the next link out of its reply


def requests_in(loop: Loop) -> list[Call]:
    """The calls that may fetch a page, the likeliest first."""
    if loop.is_counted and not loop.items.is_range:
        return []
    calls = [call for step in loop.own_steps for call in step.calls if not call.is_repeated]
    unknown = [
        call
        for call in calls
        if call.role is Role.UNKNOWN
        and not call.may_be_constructor
        and not _prepares_arguments(call)
        and (_is_handed_up(call) or positions.is_fetch(call) or vocabulary.is_page(call.site.name))
        and not vocabulary.is_paginator(f"{last_name(call.receiver)}_{call.name}")
    ]
    if len(unknown) > 1:
        asked = NOTHING.union(*(decision.sources for decision in loop.exits.decisions))
        unknown.sort(key=lambda call: (not vocabulary.is_fetch(call.name), call not in asked))
    found = [call for call in calls if call.role is Role.REQUEST] + unknown
    # A property is told no position, so it comes last.
    return sorted(found, key=lambda call: type(call.site.node) is cst.Attribute)


def _prepares_arguments(call: Call) -> bool:
    """`compact(...)` in `client.list_jobs(**compact(...))`."""
    made = (each for each in call.step.reading.calls if each.receiver and each is not call)
    if call.name[:1].isupper() and call.name.endswith("Request"):
        return True  # it builds the message that another call sends
    return not vocabulary.is_fetch(call.name) and any(
        call in each.sent and vocabulary.is_fetch(each.name) for each in made
    )


def _is_handed_up(call: Call) -> bool:
    """The loop makes it, or calls a helper that returns its result as it is."""
    return len(call.chain) <= 2 and all(
        type(link.step.node) is cst.Return
        and link.node in (value := link.step.node.value, getattr(value, "expression", None))
        for link in call.chain[1:]
    )


def answered_by(loop: Loop, request: Call) -> list[Decision]:
    """The decisions that rest on the reply itself, as opposed to how much has been gathered."""
    deep = loop.dataflow.deep
    return [each for each in loop.exits.decisions if request in deep(frozenset(calls_in(each.sources)))]


def pagers(loop: Loop) -> Iterator[Pager]:
    """Each way to read the loop as paging that a reply can end, the likeliest first."""
    requests = requests_in(loop)
    if not requests or any(call.role is Role.PROMPT for call in loop.calls):
        return
    for request in requests:
        answered = answered_by(loop, request)
        ends = [
            each
            for each in answered
            if each.is_final and not each.gives_up and each.step.handler not in loop.cycling
        ]
        advance = _advance(loop, request) if ends else None
        if advance and not _follows_redirects(loop, request, answered) and not _reads_bytes(request):
            yield Pager(
                request, advance, _last_word(ends, advance), _fetch_among(loop, requests, request, advance)
            )


def _follows_redirects(loop: Loop, request: Call, answered: list[Decision]) -> bool:
    """A test reads the reply's location, or the reply is handed to a function for that."""
    if any(vocabulary.is_redirect(place[-1]) for each in answered for place in places_in(each.sources)):
        return True
    reply = {write.place for write in request.site.step.reading.writes if write.change is Change.SET}
    calls = (call for step in loop.own_steps for call in step.reading.calls if call is not request.site)
    return any(call.name.lower().endswith("redirect") and not reply.isdisjoint(call.sent) for call in calls)


def _reads_bytes(request: Call) -> bool:
    """`download(key, offset=at, max_bytes=4096)` reads one file in pieces, and no listing."""
    node = request.site.node
    return type(node) is cst.Call and any(map(vocabulary.is_byte_count, keywords(node)))


def _fetch_among(loop: Loop, requests: list[Call], found: Call, advance: Write) -> Call:
    if found.role is Role.REQUEST or vocabulary.is_download(found.name):
        return found
    downloads = (call for call in requests if vocabulary.is_download(call.name))
    return next((call for call in downloads if advance.place in loop.dataflow.deep(call.sent)), found)


def find_unlimited(loop: Loop) -> Pager | None:
    """Paging that only the server can end."""
    candidates = () if loop.is_counted else pagers(loop)
    return next((each for each in candidates if _is_unlimited(loop, each.request, each.advance)), None)


def _is_unlimited(loop: Loop, request: Call, advance: Write) -> bool:
    answered = answered_by(loop, request)
    # `len(rows) < reply["total"]` has a counter, but the server sets its limit.
    servers = [bound.decision for bound in loop.bounds.all if bound.moves and bound.decision in answered]
    if any(bound.decision not in servers and _caps_items(loop, bound) for bound in loop.bounds.all):
        return False
    ignored = [*servers, *_limits_of_one_request(loop, answered)]
    if not loop.bounds.unbounded_cycle([request.step, advance.step], is_failure, ignored):
        return False
    return not (any(step.reading.yields for step in loop.steps) and usage.is_bounded_by_consumers(loop.frame))


def _limits_of_one_request(loop: Loop, answered: list[Decision]) -> list[Decision]:
    """A client that raises on a bad reply, after its own retries, does not limit the pages."""
    return [
        bound.decision
        for bound in loop.bounds.all
        if bound.decision.is_in_helper and bound.decision in answered and not bound.moves
    ]


def _caps_items(loop: Loop, bound: Bound) -> bool:
    """An item cap counts, though a page may add no item. A count of failures does not."""
    return any(
        write.step.handler not in loop.cycling
        and not vocabulary.is_policy(write.place[-1])
        and (write.step.region is not loop.region or write.change is Change.GROW)
        for write in bound.moves
    )


def _advance(loop: Loop, request: Call) -> Write | None:
    """The write that gives the next request another position."""
    written = [
        write
        for place in places_in(loop.dataflow.sources(positions.sent_by(request)))
        for write in loop.dataflow.writes_to(place)
        if write.change is not Change.TOUCH and write.step.handler not in loop.cycling
    ]
    carried = [
        write for write in written if write.step is loop.next_item or not loop.is_temporary(write.place)
    ]
    numbers = [write for write in carried if write.change is Change.STEP or write.step is loop.next_item]
    tokens = [
        write for write in carried if write not in numbers and request in loop.dataflow.deep(write.inputs)
    ]
    # `params["cursor"] = reply["next"]` may come at the top of the pass, with only `reply` carried.
    relays = [
        write
        for write in written
        if write not in carried
        and any(
            contains(token.place, each)
            for token in tokens
            for each in places_in(loop.dataflow.sources(write.inputs))
        )
    ]
    moves = sorted(
        tokens + numbers + relays, key=lambda write: not any(map(vocabulary.is_about_pages, write.place))
    )
    named = next((write for write in moves if positions.is_named(loop, request, write)), None)
    # A conversation also carries each reply into the next request, but by growing.
    is_plain_get = request.role is Role.REQUEST and request.name in ("get", "request", "urlopen")
    may_follow_links = is_plain_get and not _awaits_a_state(loop, request)
    links = (write for write in tokens if may_follow_links and write.change is Change.SET)
    return named or next(
        (write for write in links if not any(map(vocabulary.is_redirect, texts_in(write.value)))), None
    )


def _awaits_a_state(loop: Loop, request: Call) -> bool:
    """A poll may take its address from the last reply too, but it sleeps until a state has changed."""
    tested = [place for each in answered_by(loop, request) for place in places_in(each.sources)]
    is_about_a_state = any(vocabulary.is_status(place[-1]) for place in tested)
    is_about_a_link = any(positions.is_position(part) for place in tested for part in place)
    return is_about_a_state and not is_about_a_link and any(call.role is Role.SLEEP for call in loop.calls)


def _last_word(ends: list[Decision], advance: Write) -> Step:
    """Of the tests that the reply decides, the one that is about the next page."""
    position = {advance.place, *places_in(advance.inputs)}
    return next((each for each in ends if not each.sources.isdisjoint(position)), ends[-1]).step
