"""Paging that takes an empty page for the last one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.comparisons import COMPARISONS
from looplint.analysis.facts.pages.views import Code
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.graph import Edge, Label, Step
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import number_of
from looplint.deferred import dataclass
from looplint.libraries import paging
from looplint.libraries.paging import SparseListing
from looplint.source.syntax import code_of, last_name, literal_text, positional, unpack

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_MAX_STEPS = 6


@dataclass(frozen=True)
class EarlyEnd:
    test: cst.CSTNode
    items: Code  # where they are read from the reply
    listing: SparseListing


def find(loop: Loop) -> EarlyEnd | None:
    for step in loop.own_steps:
        if not step.is_test or step.node is None:
            continue
        for subject, if_empty in _emptiness(Code(loop.pages.view, step.node)):
            for field, items in _fields(subject):
                listing = _listing_of(loop, field, items)
                if listing and _ends_for_good(loop, step, if_empty) and not _hands_back(loop, listing):
                    return EarlyEnd(step.node, items, listing)
    return None


def _emptiness(test: Code, steps: int = _MAX_STEPS) -> list[tuple[Code, bool]]:
    """What a test may be asking about, with its outcome if that is empty."""
    match test.node:
        case cst.UnaryOperation(operator=cst.Not(), expression=inner):
            return [(subject, not outcome) for subject, outcome in _emptiness(test.at(inner), steps)]
        case cst.Comparison(
            left=left, comparisons=[cst.ComparisonTarget(operator=operator, comparator=right)]
        ):
            compare = COMPARISONS.get(type(operator))
            one, other = test.at(left), test.at(right)
            return [(one, compare(0, _size(other))), (other, compare(_size(one), 0))] if compare else []
    flags = [each for each in test.assigned() if type(each.node) in (cst.Comparison, cst.UnaryOperation)]
    return [(test, False), *(found for each in flags if steps for found in _emptiness(each, steps - 1))]


def _size(code: Code) -> float:
    """What a page's length is compared with. Anything unknown is taken for the size of a full page."""
    number = 0 if code_of(code.node) == "[]" else number_of(code.view.frame.value(code.node))
    return 100 if number is None else number


def _fields(code: Code, steps: int = _MAX_STEPS) -> list[tuple[str, Code]]:
    """The fields of a reply that an expression gives, or counts."""
    found = []
    for each in code.origins() if steps else ():
        match each.node:
            case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))]):
                found.append((literal_text(key) or "", each))
            case cst.Attribute(attr=name):
                found.append((name.value, each))
            case cst.Call(args=[cst.Arg(value=key), *_]) if last_name(each.node) == "get":
                found.append((literal_text(key) or "", each))
            case cst.Call(args=[cst.Arg(value=inner)]) if last_name(each.node) in ("len", "list", "bool"):
                found += _fields(each.at(inner), steps - 1)
            case cst.BooleanOperation(left=inner, operator=cst.Or(), right=cst.List() | cst.Tuple()):
                found += _fields(each.at(inner), steps - 1)
            case cst.Name():
                pairs = [
                    Code(view, bound.node)
                    for view, bound in each.bindings()
                    if (bound.how, bound.position) == (Bound.TO_VALUE, 1)
                ]
                found += [(paging.SECOND, pair) for pair in pairs if not each.view.enter(pair.node)]
            case cst.ListComp(for_in=clause):
                found += _fields(each.at(clause.iter), steps - 1)
    return found


def _listing_of(loop: Loop, field: str, items: Code) -> SparseListing | None:
    candidates = [each for each in paging.SPARSE_LISTINGS if field in each.items]
    if not candidates:
        return None
    calls = [each.node for each in items.behind() if type(each.node) is cst.Call]
    paginated = {
        literal_text(name)
        for call in calls
        if last_name(call) == "get_paginator"
        for name in positional(call)
    }
    asked = {last_name(call) for call in calls}
    scopes = {loop.frame.scope, items.view.frame.scope}
    text = " ".join(code_of(scope.node or loop.node) for scope in scopes)
    for listing in candidates:
        is_asked = not listing.methods or not listing.methods.isdisjoint(asked)
        is_asked |= listing.token in paging.UNIQUE_TOKENS
        if (is_asked and listing.token in text) or not listing.methods.isdisjoint(paginated):
            return listing
    return None


def _ends_for_good(loop: Loop, test: Step, if_empty: bool) -> bool:
    """Whether every page is put to the test, and an empty one ends the paging whatever its token says."""
    empty = next(
        (edge for edge in test.edges if edge.label is (Label.TRUE if if_empty else Label.FALSE)), None
    )
    if empty is None or _can_go_on(loop, empty) or _is_polled_again(loop, empty):
        return False
    return not loop.cycle(avoid=lambda edge: edge.source is test or is_failure(edge))


def _hands_back(loop: Loop, listing: SparseListing) -> bool:
    """The caller gets the token, and so can go on where the empty page stopped the loop."""
    returned = loop.frame.scope.body.returned
    parts = (Code(loop.pages.view, each) for node in returned for each in unpack(node) or [node])
    return any(field == listing.token for part in parts for field, _ in _fields(part))


def _can_go_on(loop: Loop, edge: Edge) -> bool:
    return edge.target in loop.cycling and bool(loop.cycle([edge], is_failure))


def _is_polled_again(loop: Loop, edge: Edge) -> bool:
    """A follower of a log waits, and then goes on from the same token."""
    outer = loop.region.parent
    return (
        outer is not None
        and type(outer.node) is cst.While
        and type(edge.target.node) is not cst.Return
        and any(step.pauses for step in outer.members - loop.region.members)
    )
