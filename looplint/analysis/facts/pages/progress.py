"""Pagers that would not notice if the server stopped moving on."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.exits import Decision
from looplint.analysis.facts.pages import paging
from looplint.analysis.facts.pages.paging import Pager
from looplint.analysis.facts.pages.views import Code
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import MOVES, Change
from looplint.analysis.flow.places import ANY_ITEM, Place, place_of
from looplint.analysis.names.values import Constant
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.paging import SCROLL_LABEL
from looplint.source.syntax import last_name, texts_in, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_SAMENESS = (cst.Equal, cst.NotEqual, cst.In, cst.NotIn)


@dataclass(frozen=True)
class Unguarded:
    pager: Pager
    is_by_offset: bool


def find(loop: Loop) -> Unguarded | None:
    pager = next(paging.pagers(loop), None)
    if pager is None or not loop.cycle([pager.request.step, pager.advance.step], is_failure):
        return None
    if loop.is_counted and pager.advance.through:
        return None  # it takes so many items from a helper that does the paging
    if any(each.limit is Limit.STOP and each.decision.step is pager.end for each in loop.bounds.all):
        return None  # it follows a feed until it is stopped, and an idle feed repeats its token
    if _is_scroll(pager) and _ends_on_empty_page(loop, pager):
        return None
    is_by_offset = _is_number(loop, pager)
    is_guarded = _ends_on_empty_page(loop, pager) if is_by_offset else _notices_repeat(loop)
    return None if is_guarded else Unguarded(pager, is_by_offset)


def _is_scroll(pager: Pager) -> bool:
    """The server keeps the position, so the same token rightly brings the next page."""
    return any(
        type(node) is cst.Arg and last_name(node.keyword) == SCROLL_LABEL for node in walk(pager.fetch.node)
    )


def _is_number(loop: Loop, pager: Pager) -> bool:
    advance = pager.advance
    sources = loop.dataflow.sources(advance.inputs)
    counters = [write for step in loop.steps for write in step.reading.writes if _counts(loop, write.place)]
    is_sum = type(advance.value) is cst.BinaryOperation or last_name(advance.value) == "len"
    return (
        is_sum
        or type(advance.node) is cst.AugAssign
        or any(write is advance or write.place in sources for write in counters)
    )


def _counts(loop: Loop, place: Place) -> bool:
    return any(
        write.step is loop.next_item
        or (write.change is Change.STEP and not place_of(write.value))
        or type(write.node) is cst.AugAssign
        for write in loop.dataflow.writes_to(place)
        if write.place == place
    )


def _notices_repeat(loop: Loop) -> bool:
    """Whether anything that varies is compared with what an earlier pass saw."""
    view = loop.pages.view
    tests = (site.code for site in view.sites(loop.steps) if site.code)
    return any(
        isinstance(node.comparisons[0].operator, _SAMENESS)
        and all(_varies(loop, code.at(side)) for side in (node.left, node.comparisons[0].comparator))
        for code in tests
        for node in walk(code.node)
        if type(node) is cst.Comparison
    )


def _varies(loop: Loop, code: Code) -> bool:
    if type(code.view.frame.value(code.node)) is Constant:
        return False
    if code.view.entrance:  # in a helper, only what outlives the call can be remembered
        values = (code, *code.assigned())
        places = [place for each in values for node in walk(each.node) if (place := each.at(node).place)]
    else:
        places = [place for node in walk(code.node) if (place := place_of(node))]
    return not loop.is_invariant(frozenset(places)) or any(not each[0].isidentifier() for each in places)


def _ends_on_empty_page(loop: Loop, pager: Pager) -> bool:
    return any(_may_stop_a_stall(loop, each) for each in paging.answered_by(loop, pager.request))


def _may_stop_a_stall(loop: Loop, decision: Decision) -> bool:
    """False for a flag that says "more", and for a total that only the items count towards."""
    if decision.is_in_helper or decision.step.node is None or not decision.step.is_test:
        return decision.step.is_guarded and not decision.is_in_helper  # past the end, some servers answer 404
    tests = Code(loop.pages.view, decision.step.node).origins()
    asked = [test for test in tests if type(test.view.frame.value(test.node)) is not Constant]
    return any(_asks_about_the_page(loop, test) for test in asked)


def _asks_about_the_page(loop: Loop, test: Code) -> bool:
    node = test.node
    words = [*texts_in(node), *(last_name(each) for each in walk(node))]
    lengths = [
        each for each in walk(node) if type(each) is cst.Call and last_name(each) == "len" and each.args
    ]
    if any(not _is_gathered(loop, test.at(each.args[0].value).place) for each in lengths):
        return True
    if type(node) is cst.Comparison and any(_always_moves(loop, test.at(each).place) for each in walk(node)):
        return True  # the position reaches the total, whatever the pages hold
    return not any(vocabulary.is_more(word) or vocabulary.is_extent(word) for word in words)


def _is_gathered(loop: Loop, place: Place | None) -> bool:
    writes = loop.dataflow.writes_to(place) if place else []
    return any(write.change in MOVES or write.place[-1] == ANY_ITEM for write in writes)


def _always_moves(loop: Loop, place: Place | None) -> bool:
    writes = [each for each in loop.dataflow.writes_to(place) if each.place == place] if place else []
    return any(
        write.step is loop.next_item
        or (write.change is Change.STEP and loop.is_invariant(write.inputs - {write.place}))
        for write in writes
    )
