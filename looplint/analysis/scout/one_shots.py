"""Whether a name that some loops run through, or hand on, may stand for a one-shot iterator."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from looplint.analysis.scout.shapes import Library
from looplint.analysis.scout.sites import Sites, spelled
from looplint.analysis.scout.sketches import Binding, Bound
from looplint.libraries import iteration

if TYPE_CHECKING:
    from looplint.analysis.scout.visits import Visit

MAKERS = (
    iteration.ONE_SHOT_METHODS
    | iteration.ONE_SHOT_PATH_METHODS
    | iteration.last_parts(iteration.ONE_SHOT_CALLS | iteration.FILE_OPENERS)
)
_MAX_HELPERS = 3


def may_be_among(visit: Visit, sites: Sites) -> bool:
    given = [node for call in sites.calls for node in _given_to(call)]
    return any(
        _may_bind_one(where, *binding)
        for node in (*sites.consumed, *given)
        for where, binding in _bindings_of(visit, node)
    )


def _given_to(call: ast.Call) -> list[ast.expr]:
    is_read = type(call.func) is ast.Attribute and call.func.attr.startswith("read")
    receiver = [call.func.value] if is_read and type(call.func) is ast.Attribute else []
    return [*receiver, *call.args, *(each.value for each in call.keywords)]


def _bindings_of(visit: Visit, node: ast.expr) -> Iterator[tuple[Visit, Binding]]:
    if type(node) is ast.Name and (owner := visit.owner(node.id)):
        yield from ((owner, each) for each in owner.sketch.bindings(node.id))
    elif type(node) is ast.Attribute and spelled(node.value) == visit.sketch.receiver != "":
        assert visit.sketch.parent
        kind = visit.sketch.parent
        own = [(kind, each) for each in kind.bindings(node.attr)] + kind.attribute_bindings(node.attr)
        yield from visit.scout.visiting(own)


def _may_bind_one(visit: Visit, how: Bound, what: Any) -> bool:
    if how is Bound.TO_VALUE:
        return _may_make_one(visit, what, _MAX_HELPERS)
    declared = what.annotation if how is Bound.AS_PARAMETER else what if how is Bound.TO_TYPE else None
    return (
        spelled(declared.value if type(declared) is ast.Subscript else declared) in iteration.ONE_SHOT_TYPES
    )


def _may_make_one(visit: Visit, node: ast.expr, helpers: int) -> bool:
    if type(node) is not ast.Call:
        return type(node) is ast.GeneratorExp
    callee, _, helper = visit.target(node)
    name = callee.name.rpartition(".")[2] if type(callee) is Library else spelled(node)
    if (
        name in MAKERS
        or name in iteration.CURSOR_METHODS
        or spelled(getattr(node.func, "value", None)) in iteration.CURSOR_METHODS
    ):
        return True
    if helper is None or not helpers:
        return False
    sketch = helper.sketch
    is_generator = "yield" in sketch.source.text_of(sketch.entry)
    return is_generator or any(_may_make_one(helper, each, helpers - 1) for each in sketch.body.returned)
