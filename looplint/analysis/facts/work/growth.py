"""Work in each pass that grows with the data, so that the whole grows with its square."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.one_offs import is_one_off
from looplint.analysis.facts.sizes import Size, called, is_identifier, size_of, size_of_header, size_of_loop
from looplint.analysis.facts.state.kinds import Collection, kind_of
from looplint.analysis.facts.work import copies, joins, lists, passes
from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.graph import Kind
from looplint.analysis.flow.places import Place, place_of, spell
from looplint.analysis.names import iterables
from looplint.deferred import dataclass
from looplint.libraries import workloads
from looplint.source.syntax import COMPREHENSIONS, children, is_same_code, last_name, quote, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class Slowdown:
    node: cst.CSTNode
    effect: str  # what each pass does, such as "searches `seen` from its start"
    cure: str

    @property
    def code(self) -> str:
        return quote(self.node)


def find(loop: Loop) -> list[Slowdown]:
    """A list that is searched twice in a pass has one cure."""
    found: dict[str, Slowdown] = {}
    for each in _slowdowns(loop):
        found.setdefault(each.effect, each)
    return [] if found and (is_one_off(loop.frame) or _stops_at_a_count(loop)) else list(found.values())


def _stops_at_a_count(loop: Loop) -> bool:
    """`if len(found) == limit: break` sets the number of passes, whatever the data holds."""
    for bound in loop.bounds.all:
        test = bound.decision.step
        if (
            bound.limit is Limit.COUNTER
            and test not in loop.region.guard
            and type(test.node) is cst.Comparison
        ):
            grows = (write for write in bound.moves if write.step is not loop.next_item)
            is_counted = any(each.change is not Change.SHRINK for each in grows)
            is_search = isinstance(test.node.comparisons[0].operator, cst.In | cst.NotIn)
            if not is_search and (is_counted or not loop.items.number.isdisjoint(bound.decision.sources)):
                return True
    return False


def _are_large(sizes: Iterable[Size], *keys: cst.BaseExpression) -> bool:
    """Each is shown to be data, by where it comes from or by the `id` that is looked for in it."""
    return min(sizes) >= (Size.UNKNOWN if any(map(is_identifier, keys)) else Size.DATA)


def _has_many_passes(loop: Loop) -> bool:
    """Also a `while` that adds to the list that it drains, as a search of a graph does."""
    tested = {place for test in loop.region.guard for place in test.reading.reads}
    is_fed = any(write.change is Change.GROW for place in tested for write in loop.dataflow.writes_to(place))
    return size_of_loop(loop) >= (Size.UNKNOWN if is_fed else Size.DATA)


def _slowdowns(loop: Loop) -> Iterator[Slowdown]:
    is_over_data = passes.is_over_data(loop) and not lists.is_short(loop.frame, loop.node)
    for step in loop.own_steps:
        if step.handler in loop.cycling or step.kind not in (Kind.ACTION, Kind.TEST, Kind.PRODUCT):
            continue
        for node in _evaluated_once(step.node):
            found = _shift(loop, node, is_over_data and not loop.is_conditional(step))
            found = found or (_search(loop, node) if is_over_data else None)
            yield from [found] if found else ()
        for write in step.reading.writes if is_over_data else ():
            if (cure := copies.cure_for(loop, write)) and _has_many_passes(loop):
                yield Slowdown(write.node, f"can copy all of `{spell(write.place)}`", cure)
    if is_over_data:
        for test, inner in joins.find(loop):
            if not _are_large([size_of_loop(loop), size_of_header(loop.frame, inner)], test):
                continue
            cure = "index the inner items in a dict by that key before the loop, and look each one up"
            yield Slowdown(test, f"is tried on each item of `{quote(inner.iter)}`", cure)


def _evaluated_once(node: cst.CSTNode | None) -> Iterator[cst.CSTNode]:
    if node is not None and not isinstance(
        node, (*COMPREHENSIONS, cst.Lambda, cst.FunctionDef, cst.ClassDef)
    ):
        yield node
        for child in children(node):
            yield from _evaluated_once(child)


def _search(loop: Loop, node: cst.CSTNode) -> Slowdown | None:
    match node:
        case cst.Comparison(comparisons=[cst.ComparisonTarget(operator=cst.In() | cst.NotIn()) as right]):
            searched, wanted = right.comparator, node.left
            cure = "keep the values in a set, or in a dict if their order matters"
        case cst.Call(func=cst.Attribute(value=searched), args=[cst.Arg(value=wanted)]):
            cure = workloads.SEARCHING_METHODS.get(last_name(node), "")
        case _:
            return None
    if not cure or not passes.varies(loop, wanted) or not passes.outlives_the_pass(loop, searched):
        return None
    is_own_source = type(node) is cst.Call and _is_source(loop, searched) and passes.is_item(loop, wanted)
    if is_own_source and _may_be_a_set(loop, node, searched):
        return None
    if not is_own_source and not lists.is_long(loop.frame, searched):
        return None
    if (workloads.is_category(called(wanted)) and not is_identifier(wanted)) or _is_a_window(loop, searched):
        return None
    if not _are_large([size_of_loop(loop), size_of(loop.frame, searched)], wanted):
        return None
    return Slowdown(node, f"searches `{quote(searched)}` from its start", cure)


def _is_a_window(loop: Loop, searched: cst.BaseExpression) -> bool:
    """A list that the loop both fills and empties holds only the latest items."""
    place = place_of(searched)
    changes = {write.change for write in loop.dataflow.writes_to(place)} if place else set()
    return {Change.GROW, Change.SHRINK} <= changes


def _may_be_a_set(loop: Loop, call: cst.CSTNode, searched: cst.BaseExpression) -> bool:
    """A set has `remove` too, and a loop that calls it runs over a copy such as `list(members)`."""
    if last_name(call) != "remove" or kind_of(loop.frame, searched) is Collection.LIST:
        return False
    sources = () if isinstance(loop.node, cst.While) else iterables.unwrapped(loop.frame, loop.node.iter)
    is_copied = any(
        type(each) is cst.Call and last_name(each) in ("list", "tuple", "sorted", "set")
        for _, each in sources
    )
    return is_copied or not lists.may_be_list(loop.frame, searched)


def _is_source(loop: Loop, node: cst.BaseExpression) -> bool:
    sources = () if isinstance(loop.node, cst.While) else iterables.unwrapped(loop.frame, loop.node.iter)
    return any(is_same_code(each, node) for _, each in sources)


def _shift(loop: Loop, node: cst.CSTNode, is_over_data: bool) -> Slowdown | None:
    """Taking from the front of a list, or adding there, moves all the rest."""
    match node:
        case cst.Call(
            func=cst.Attribute(value=moved, attr=cst.Name("pop")), args=[cst.Arg(cst.Integer("0"))]
        ):
            method = "popleft()"
        case cst.Del(cst.Subscript(moved, [cst.SubscriptElement(cst.Index(cst.Integer("0")))])):
            method = "popleft()"
        case cst.Call(cst.Attribute(moved, cst.Name("insert")), [cst.Arg(cst.Integer("0")), _]):
            method = "appendleft(...)"
        case _:
            return None
    place = place_of(moved)
    if not place or not passes.outlives_the_pass(loop, moved) or lists.is_short(loop.frame, moved):
        return None
    is_drained = method == "popleft()" and _drains(loop, place) and lists.may_be_list(loop.frame, moved)
    if not is_drained and not (is_over_data and lists.is_long(loop.frame, moved)):
        return None
    if _looks_at_the_front(loop, place) or not _has_many_passes(loop):
        return None
    cure = f"make it a `collections.deque`, and use `{method}`"
    return Slowdown(node, f"moves every other item of `{quote(moved)}`", cure)


def _drains(loop: Loop, place: Place) -> bool:
    """It runs until the list is empty."""
    guard = loop.region.guard
    return not any(test.reading.writes for test in guard) and any(
        place in test.reading.reads for test in guard
    )


def _looks_at_the_front(loop: Loop, place: Place) -> bool:
    """`while lines and not lines[0]` only trims a few."""
    nodes = (each for test in loop.region.guard if test.node for each in walk(test.node))
    return any(type(each) is cst.Subscript and place_of(each.value) == place for each in nodes)
