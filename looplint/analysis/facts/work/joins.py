"""Inner loops that look for the partner of each item by comparing it with every candidate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.work import lists, passes
from looplint.analysis.flow.graph import Kind
from looplint.analysis.names import iterables
from looplint.source.syntax import COMPREHENSIONS, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def find(loop: Loop) -> Iterator[tuple[cst.BaseExpression, cst.For | cst.CompFor]]:
    """Each comparison, with the inner loop."""
    for inner, tests in _filtered_loops(loop):
        *_, (_, source) = iterables.unwrapped(loop.frame, inner.iter)
        if not passes.outlives_the_pass(loop, inner.iter) or lists.is_short(loop.frame, inner):
            continue
        if lists.belongs_to_an_item(loop.frame, inner.iter):
            continue
        if iterables.counts_passes(loop.frame, source) and "len" not in map(last_name, walk(source)):
            continue
        names = {each.value for each in walk(inner.target) if type(each) is cst.Name}
        if match := next((each for each in tests if _is_join(loop, each, names)), None):
            yield match, inner


def _filtered_loops(loop: Loop) -> Iterator[tuple[cst.For | cst.CompFor, list[cst.BaseExpression]]]:
    """The loops directly inside that act only on the items which pass a test, with its equalities."""
    inner: list[cst.CSTNode] = [each.node for each in loop.graph.regions if each.parent is loop.region]
    steps = (step for step in loop.own_steps if step.kind is not Kind.NEXT_ITEM)
    for node in (each for step in steps if step.node for each in walk(step.node)):
        if isinstance(node, COMPREHENSIONS):
            inner.append(node.for_in)
        asked = node.args[0].value if type(node) is cst.Call and node.args else None
        if last_name(node) == "any" and isinstance(asked, cst.GeneratorExp | cst.ListComp):
            yield asked.for_in, _equalities(asked.elt)
    for node in inner:
        match node:
            case cst.CompFor(ifs=[cst.CompIf(test=test), *_]):
                yield node, _equalities(test)
            case cst.For(body=cst.IndentedBlock(body=[cst.If(test=test, orelse=None)])):
                yield node, _equalities(test)
            case cst.For(body=cst.IndentedBlock(body=[cst.If(test=test, orelse=None) as guard, *_])):
                yield node, [test] if _skips_the_unequal(guard) else []


def _skips_the_unequal(guard: cst.If) -> bool:
    statements = [each for each in walk(guard.body) if isinstance(each, cst.BaseSmallStatement)]
    is_skip = [type(each) for each in statements] == [cst.Continue]
    return is_skip and _operator(guard.test) is cst.NotEqual


def _operator(node: cst.CSTNode) -> type | None:
    return type(node.comparisons[0].operator) if type(node) is cst.Comparison else None


def _equalities(test: cst.BaseExpression) -> list[cst.BaseExpression]:
    if type(test) is cst.BooleanOperation and type(test.operator) is cst.And:
        return [*_equalities(test.left), *_equalities(test.right)]
    return [test] if _operator(test) is cst.Equal else []


def _is_join(loop: Loop, test: cst.BaseExpression, inner_names: set[str]) -> bool:
    """One side comes from the inner item alone, and the other from the outer one."""
    if type(test) is not cst.Comparison or len(test.comparisons) > 1:
        return False
    sides = (test.left, test.comparisons[0].comparator)
    names = [{each.value for each in walk(side) if type(each) is cst.Name} for side in sides]
    return any(
        names[one] & inner_names
        and not names[1 - one] & inner_names
        and passes.varies(loop, sides[1 - one])
        and not loop.items.key(frozenset((name,) for name in names[one] - inner_names))
        for one in (0, 1)
    )
