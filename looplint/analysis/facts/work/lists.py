"""Whether a collection is a list, and whether the data or the program sets its length."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.sizes import called
from looplint.analysis.facts.state.kinds import Collection, kind_of
from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.places import place_of
from looplint.analysis.names import iterables
from looplint.libraries import vocabulary, workloads
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame


def may_be_list(frame: Frame, node: cst.BaseExpression) -> bool:
    return kind_of(frame, node) in (Collection.LIST, Collection.UNKNOWN)


def is_long(frame: Frame, node: cst.BaseExpression) -> bool:
    """It is known to be a list, and its length follows the data."""
    is_made_here = type(node) is cst.ListComp or (type(node) is cst.Call and last_name(node) == "list")
    if not is_made_here and (place_of(node) is None or kind_of(frame, node) is not Collection.LIST):
        return False
    if is_short(frame, node) or belongs_to_an_item(frame, node):
        return False
    *_, (where, made) = iterables.unwrapped(frame, node)
    if type(made) is cst.ListComp and not _is_made_from_few(where, made):
        return not is_short(where, made.for_in) and not belongs_to_an_item(where, made.for_in.iter)
    if type(made) in (cst.List, cst.ListComp):
        return _is_filled_in_a_loop(frame, node)
    values = [each.node for each in frame.scope.bindings(last_name(node))]
    if type(node) is cst.Name and values and all(_is_fixed(frame, each) for each in values):
        return _is_filled_in_a_loop(frame, node)
    return "split" not in map(last_name, (made, *values))


def _is_fixed(frame: Frame, value: cst.CSTNode) -> bool:
    """An empty list, or one with no more items than the source spells out."""
    if type(value) is cst.List:
        return all(type(each) is cst.Element for each in value.elements)
    return _is_made_from_few(frame, value)


def _is_made_from_few(frame: Frame, node: cst.CSTNode) -> bool:
    """A comprehension over a few constants, or one entry of a constant table."""
    match node:
        case cst.ListComp(for_in=loop) | cst.SetComp(for_in=loop) | cst.DictComp(for_in=loop):
            return loop.inner_for_in is None and iterables.is_few(frame, loop.iter)
        case cst.Subscript(value=table) | cst.Call(func=cst.Attribute(value=table, attr=cst.Name("get"))):
            return type(table) is cst.Name and table.value.isupper()
    return False


def belongs_to_an_item(frame: Frame, node: cst.BaseExpression) -> bool:
    """An outer loop makes it anew for each of its items, so it holds a small part of the data."""
    while isinstance(node, cst.Call | cst.Attribute | cst.Subscript):
        node = node.func if isinstance(node, cst.Call) else node.value
    steps = frame.graph.naming(last_name(node)) if frame.scope.function else []
    writes = (write for step in steps for write in step.reading.writes if write.change is Change.SET)
    regions = [write.step.region for write in writes if write.place == place_of(node)]
    is_given = any(each.name.value == last_name(node) for each in frame.scope.parameters)
    return bool(regions) and not is_given and all(each and type(each.node) is cst.For for each in regions)


def _is_filled_in_a_loop(frame: Frame, node: cst.BaseExpression) -> bool:
    if not frame.scope.function:
        return True
    steps = (step for step in frame.graph.reachable if step.region and not is_short(frame, step.region.node))
    writes = (write for step in steps for write in step.reading.writes)
    return any(each.change in (Change.GROW, Change.STEP) and each.place == place_of(node) for each in writes)


def is_short(frame: Frame, node: cst.CSTNode) -> bool:
    """A collection, or what a loop runs over, has a few constants, fields, options or the like."""
    if isinstance(node, cst.For | cst.CompFor):
        return iterables.is_schema(frame, node) or is_short(frame, node.iter)
    if not isinstance(node, cst.BaseExpression):
        return False
    names = [called(each) for _, each in iterables.unwrapped(frame, node)]
    names = [name for name in names if name not in ("keys", "items", "values")]
    is_named_so = any(workloads.is_short(name) or vocabulary.is_schema(name) for name in names)
    *_, (where, made) = iterables.unwrapped(frame, node)
    is_fixed = _is_made_from_few(where, made) and not _grows(frame, node)
    return is_named_so or is_fixed or iterables.is_few(frame, node)


def _grows(frame: Frame, node: cst.BaseExpression) -> bool:
    steps = frame.graph.reachable if frame.scope.function else []
    writes = (write for step in steps if step.region for write in step.reading.writes)
    return any(each.change in (Change.GROW, Change.STEP) and each.place == place_of(node) for each in writes)
