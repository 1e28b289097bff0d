"""Whether what a loop carries into the next request is named like a place in a listing.

Parsers carry tokens, offsets and cursors too. So the less is known of the client, the more the
names must say, and a name counts for most where the other side sees it: as a keyword or a key.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.effects import Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Graph
from looplint.analysis.flow.places import Place, contains, keys_of, place_of
from looplint.analysis.names.values import NONE
from looplint.libraries import paging, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, literal_text, positional, texts_in, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def sent_by(request: Call) -> Inputs:
    """For a method of an unknown client, the client itself is left out."""
    given = request.sent if request.role is Role.UNKNOWN else request.inputs
    # What `list_jobs(**compact(options))` or `list_jobs(ListRequest(token))` wraps is sent too.
    wrappers = (call for call in calls_in(request.sent) if call.step is request.step and not call.outer)
    return given.union(*(call.sent for call in wrappers))


def is_fetch(call: Call) -> bool:
    """It is named like a request, or it does the sending for a helper that is so named."""
    if vocabulary.is_fetch(call.name):
        return True
    if call.outer is None or call.inner is None or not vocabulary.is_transport(call.name):
        return False
    return vocabulary.is_fetch(call.outer.name) or is_fetch(call.inner)


def is_http(call: Call) -> bool:
    """A known client's request, or the like on an unknown one: `self.session.get(url)`."""
    if call.role is Role.REQUEST:
        return True
    if type(call.node) is not cst.Call or call.name.lstrip("_") not in paging.HTTP_READS:
        return False
    return any(
        vocabulary.is_address(last_name(each)) or (literal_text(each) or "").startswith(("/", "http"))
        for given in positional(call.node)[:2]
        for each in walk(given)
    ) and (len(call.node.args) > 1 or any(each.name == "json" for each in call.step.reading.calls))


def is_position(name: str) -> bool:
    return vocabulary.is_position(name) or vocabulary.is_about_pages(name)


def is_named(loop: Loop, request: Call, advance: Write) -> bool:
    fields = _reply_fields(loop, request, advance)
    keys = [*_labels_sent(loop, request, advance), *keys_of(fields), *texts_in(advance.value)]
    if any(map(vocabulary.is_about_pages, [*keys, *fields])):
        return True
    if (
        not paging.CURSOR_LABELS.isdisjoint(keys)
        or _asks_for_next(loop, request)
        or _is_from_link_header(loop, advance)
    ):
        return True
    if vocabulary.is_page(request.site.name) and is_fetch(request) and _starts_as_no_token(loop, advance):
        return True
    if request.role is Role.REQUEST or vocabulary.is_page(request.site.name):
        return any(map(is_position, [*keys, *fields, *advance.place, *_words_in_helpers(request)]))
    if not is_fetch(request):
        return False
    is_page_number = (
        advance.change is Change.STEP
        and vocabulary.is_page(advance.place[-1])
        and vocabulary.is_page_number(advance.place[-1])
    )
    carriers = [last_name(call.receiver) for call in calls_in(advance.inputs) if call is not request]
    is_paged_nearby = any(map(vocabulary.is_about_pages, [*carriers, *_words_in_helpers(request)]))
    return is_page_number or is_paged_nearby or any(map(vocabulary.is_position, keys))


def _is_from_link_header(loop: Loop, advance: Write) -> bool:
    """The address is parsed out of HTTP's `Link` header, in however many steps."""
    places = places_in(loop.dataflow.deep(advance.inputs))
    values = [advance.value, *(write.value for place in places for write in loop.dataflow.writes_to(place))]
    return any(_reads_link_header(node) for value in values if value for node in walk(value))


def _reads_link_header(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Attribute(value=holder, attr=method), args=[cst.Arg(value=key), *_]):
            names = [last_name(holder), method.value]
        case cst.Subscript(value=holder, slice=[cst.SubscriptElement(slice=cst.Index(value=key))]):
            names = [last_name(holder)]
        case _:
            return False
    return (literal_text(key) or "").lower() == "link" and any(map(vocabulary.is_header, names))


def _starts_as_no_token(loop: Loop, advance: Write) -> bool:
    """The first page is asked for with None. A walk from one page of a wiki to the next starts somewhere."""
    before = loop.graph.writes_to(advance.place[0], before=loop.head)
    starts = [write.constant for write in before if write.place == advance.place]
    return advance.change is Change.SET and starts == [NONE]


def _asks_for_next(loop: Loop, request: Call) -> bool:
    """The client is handed its last reply: `list_next(request, reply)`, or `next(reply)` if it has a link."""
    if request.name == "next" and request.receiver:
        return any('["next"]' in place for each in loop.exits.decisions for place in places_in(each.sources))
    is_paired = len(request.argument_inputs) == 2 and any(call.name == "execute" for call in loop.calls)
    return is_paired and request.name.endswith(paging.NEXT_REQUEST_SUFFIX)


def _reply_fields(loop: Loop, request: Call, advance: Write) -> tuple[str, ...]:
    """The attributes and keys by which the position is read from the reply."""
    dataflow = loop.dataflow
    passed = [place for place in places_in(request.sent) if contains(advance.place, place)]
    return tuple(
        part
        for place in (*places_in(dataflow.direct(advance.inputs)), *passed)
        if any(write.place == place[:1] and write.change is Change.SET for write in dataflow.writes_to(place))
        for part in place[1:]
    )


def _labels_sent(loop: Loop, request: Call, advance: Write) -> list[str]:
    """The keywords, keys and format strings under which the loop passes the position."""
    found = [*keys_of(advance.place), *_labels(request.site.node, advance.place)]
    for place in places_in(loop.dataflow.sources(sent_by(request))):
        for holder in loop.dataflow.writes_to(place):
            if advance.place in holder.inputs and not holder.through:
                found += [
                    *keys_of(holder.place),
                    *texts_in(holder.value),
                    *_labels(holder.node, advance.place),
                ]
    return found


def _labels(code: cst.CSTNode, place: Place | None = None) -> list[str]:
    found = []
    for node in walk(code):
        match node:
            case (
                cst.Arg(keyword=cst.Name(value=label))
                | cst.DictElement(key=cst.SimpleString(raw_value=label))
            ):
                pass
            case cst.FormattedString() | cst.TemplatedString():
                label = literal_text(node) or ""
            case _:
                continue
        if place is None or any(place_of(each) in (place, place[:1]) for each in walk(node)):
            found.append(label)
    return found


def _words_in_helpers(request: Call) -> list[str]:
    """The keywords and keys that the helpers on the way down use."""
    words = []
    for link in request.chain[1:]:
        words += _labels(link.node)
        words += link.step.frame.graph.remember(_keys_written)
    return words


def _keys_written(graph: Graph) -> list[str]:
    steps = (each for each in graph.reachable if each.reading.writes or each.is_return)
    return [text for step in steps for text in texts_in(step.node) if text.isidentifier()]
