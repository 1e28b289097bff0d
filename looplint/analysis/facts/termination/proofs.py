"""Whether a `while` shows a hard bound: one that holds whatever its data is."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Bound, Limit
from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place, place_of
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_ORDERINGS = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)
_SPLITS = frozenset({"split", "rsplit", "partition", "rpartition"})
_MAX_LINKS = 3  # names that a piece of text is followed through


def lacks_a_hard_bound(loop: Loop) -> bool:
    if not isinstance(loop.node, cst.While) or any(map(_is_hard, loop.bounds.all)):
        return False
    if loop.bounds.unbounded_cycle(ignoring=[bound.decision for bound in loop.bounds.all]) is None:
        return False
    ends = [each.step for each in loop.exits.decisions if each.is_final and each.step.is_test]
    return not any(
        _nears_its_end(loop, test) or _is_used_up(loop, test) or _is_cut_down(loop, test) for test in ends
    )


def _is_cut_down(loop: Loop, test: Step) -> bool:
    """`while data:`, where `data` becomes a slice of what was left after splitting it."""
    match test.node:
        case cst.Comparison(
            left=cst.Call(func=cst.Name(value="len"), args=[measured]),
            comparisons=[cst.ComparisonTarget(operator=cst.GreaterThan() | cst.GreaterThanEqual())],
        ):
            place = place_of(measured.value)
        case _:
            place = place_of(test.node)
    if place is None or test not in loop.region.guard:
        return False
    writes = _assignments(loop, place)
    return bool(writes) and all(
        not loop.is_conditional(write.step) and _is_part_of(loop, write.value, place, _MAX_LINKS)
        for write in writes
    )


def _assignments(loop: Loop, place: Place) -> list[Write]:
    return [write for write in loop.dataflow.writes_to(place) if write.change is not Change.TOUCH]


def _is_part_of(loop: Loop, value: cst.CSTNode | None, whole: Place, links: int) -> bool:
    match value:
        case cst.Subscript(value=source, slice=[cst.SubscriptElement(slice=cst.Slice())]):
            pass
        case cst.Call(func=cst.Attribute(value=source, attr=cst.Name(value=method))) if method in _SPLITS:
            pass
        case cst.Call(func=cst.Attribute(value=source, attr=cst.Name(value="strip" | "lstrip" | "rstrip"))):
            return _is_part_of(loop, source, whole, links)
        case cst.Name(value=name) if links:
            # Unpacking a call gives the write no value of its own.
            made = [
                each.value or getattr(each.step.node, "value", None) for each in _assignments(loop, (name,))
            ]
            return bool(made) and all(_is_part_of(loop, each, whole, links - 1) for each in made)
        case _:
            return False
    return place_of(source) == whole or _is_part_of(loop, source, whole, links)


def _nears_its_end(loop: Loop, test: Step) -> bool:
    """`start < size`, where `start` is worked out from its last value by way of other names or calls."""
    node = test.node
    if type(node) is not cst.Comparison or not isinstance(node.comparisons[0].operator, _ORDERINGS):
        return False
    sides = [place_of(node.left), place_of(node.comparisons[0].comparator)]
    return any(
        write.place == place and place in loop.dataflow.deep(write.inputs)
        for place in sides
        if place and not loop.is_temporary(place)
        for write in loop.dataflow.writes_to(place)
        if write.change in (Change.SET, Change.STEP)
    )


def _is_used_up(loop: Loop, test: Step) -> bool:
    """`while parser.tokens:` round `parser.next_token()`, with nothing put back."""
    if type(test.node) is cst.Call and last_name(test.node) == "empty":
        return _is_drained(loop, place_of(test.node.func))
    place = place_of(test.node)
    if place is None or len(place) < 2 or test not in loop.region.guard:
        return False
    takes = (call for call in loop.calls if call.role is Role.UNKNOWN and vocabulary.is_consuming(call.name))
    return loop.is_invariant(frozenset((place,))) and any(
        place_of(call.site.receiver) in (place, place[:-1]) for call in takes
    )


def _is_drained(loop: Loop, asked: Place | None) -> bool:
    """`while not jobs.empty():` round `jobs.get()`, with no `put`."""
    names = {call.name for call in loop.calls if asked and place_of(call.receiver) == asked[:-1]}
    return any(name.startswith("get") for name in names) and not any(map(vocabulary.is_adding, names))


def _is_hard(bound: Bound) -> bool:
    """A chain of links can have a cycle, and a work list can fill as fast as it empties."""
    if bound.limit is not Limit.COUNTER:
        return True
    grown, shrunk = (
        {write.place for write in bound.moves if write.change is change}
        for change in (Change.GROW, Change.SHRINK)
    )
    return any(write.place not in grown & shrunk and not _follows_a_link(write) for write in bound.moves)


def _follows_a_link(write: Write) -> bool:
    """`node = node.parent` or `key = parents[key]`, but not `rest = rest[1:]`."""
    value = None if type(write.node) is cst.AugAssign else write.value
    if type(value) is cst.Subscript:
        return type(value.slice[0].slice) is cst.Index and type(value.value) is not cst.Call
    return type(value) is cst.Attribute
