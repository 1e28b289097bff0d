"""Whether an expression may be the rows of a query, or one of them."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

from looplint.analysis.scout.shapes import Defined, Library, Object
from looplint.analysis.scout.sites import COMPREHENSIONS, spelled
from looplint.analysis.scout.sketches import Binding, Bound, Sketch
from looplint.libraries import databases, iteration, orms, standard

if TYPE_CHECKING:
    from looplint.analysis.scout.visits import Visit

_NO_ROWS = orms.GIVES_NUMBER | orms.WRITES_ROWS | {"values_list"}
_BEGINNINGS = frozenset({"select", "query", "get_queryset"})
_ON_A_CLASS = frozenset().union(*orms.STARTS_QUERY.values())
_HANDING_ON = frozenset().union(
    iteration.last_parts(standard.ITEM_WRAPPERS),
    orms.RUNS_STATEMENT,
    orms.PAGE_MAKERS,
    ("zip", "chain", "iter", "islice"),
)
_EXPRESSIONS = (Bound.TO_VALUE, Bound.TO_PART, Bound.TO_ITEM)
_MAX_HELPERS = 6


class RowSearch:
    """A search for any way from an expression back to a query. No place is looked at twice."""

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def finds(self, visit: Visit, node: Any, helpers: int = _MAX_HELPERS) -> bool:
        kind = type(node)
        if kind is ast.Name:
            owner = visit.owner(node.id)
            return bool(owner and self._in_bindings(owner, node.id, owner.sketch.bindings(node.id), helpers))
        if kind is ast.Attribute:
            return self._in_attribute(visit, node, helpers)
        if kind is ast.Call:
            return self._in_call(visit, node, helpers)
        if kind is ast.Subscript and getattr(node.slice, "value", None) == orms.LISTED_ROWS:
            return visit.sketch.receiver != ""
        return any(self.finds(visit, each, helpers) for each in _parts(node))

    def _in_bindings(self, visit: Visit, key: str, bindings: Any, helpers: int) -> bool:
        if (visit, key) in self._seen:
            return False
        self._seen.add((visit, key))
        return any(how in _EXPRESSIONS and self.finds(visit, what, helpers) for how, what in bindings)

    def _in_attribute(self, visit: Visit, node: ast.Attribute, helpers: int) -> bool:
        name = node.attr
        if name in databases.MANAGER_ATTRIBUTES or name == orms.LISTED_ROWS or name.endswith("_set"):
            return True
        if self.finds(visit, node.value, helpers) or (name == "query" and visit.names_a_class(node.value)):
            return True
        owner = visit.shape(node.value)
        if type(owner) is not Object and not (type(owner) is Defined and owner.sketch.is_class):
            return False
        scout = visit.scout
        for kind in (each for each in scout.lineage(owner[0]) if type(each) is Sketch):
            if bindings := [*((kind, each) for each in kind.bindings(name)), *kind.attribute_bindings(name)]:
                return any(self._in_member(visit, owner, name, *each, helpers) for each in bindings)
        return type(owner) is Object and name in scout.project.relation_names(visit.sketch.source)

    def _in_member(
        self, visit: Visit, owner: Object | Defined, name: str, where: Sketch, binding: Binding, helpers: int
    ) -> bool:
        scout, (how, what) = visit.scout, binding
        if how is Bound.BY_DEFINITION:
            return what.is_property and self._in_result(scout.enter(Defined(what, owner), {}), helpers)
        if where.is_class and type(what) is ast.Call:
            is_field = spelled(what).endswith((*orms.FIELD_ENDINGS, *orms.MANAGER_ENDINGS))
            if (
                is_field
                or spelled(what.func) == "from_queryset"
                or name in scout.project.relation_names(where.source)
            ):
                return True
        return self._in_bindings(scout.visit(where), f".{name} {id(what)}", [binding], helpers)

    def _in_call(self, visit: Visit, node: ast.Call, helpers: int) -> bool:
        name, method = spelled(node), node.func
        if type(method) is ast.Name and type(callee := visit.shape(method)) is Library:
            name = callee.name.rpartition(".")[2]
        if (name in _BEGINNINGS and (node.args or name != "query")) or name.endswith("_or_404"):
            return True
        if helper := visit.target(node).helper:
            given = (*node.args, *(each.value for each in node.keywords))
            if self._in_result(helper, helpers) or any(self.finds(visit, each, helpers) for each in given):
                return True
        elif name in _NO_ROWS:
            return False
        if type(method) is ast.Attribute:
            receiver = method.value
            if name in orms.QUERYSET_METHODS and type(receiver) is ast.Attribute:
                if visit.scout.project.relation_names(visit.sketch.source):
                    return True
            elif name in _ON_A_CLASS and visit.names_a_class(receiver):
                return True
            if self.finds(visit, receiver, helpers):
                return True
            if name in ("get", "get_one") and len(node.args) == 2 and spelled(node.args[0])[:1].isupper():
                return True
        return (
            not helper and name in _HANDING_ON and any(self.finds(visit, each, helpers) for each in node.args)
        )

    def _in_result(self, helper: Visit, helpers: int) -> bool:
        if not helpers:
            return False
        returned = [(Bound.TO_VALUE, each) for each in helper.sketch.body.returned]
        return self._in_bindings(helper, "return", returned, helpers - 1)


def _parts(node: Any) -> list[ast.expr]:
    """What a value is made from, as far as rows go."""
    kind = type(node)
    if kind in COMPREHENSIONS:
        return [each.iter for each in node.generators]
    if kind is ast.BoolOp:
        return list(node.values)
    if kind is ast.IfExp or kind is ast.BinOp:
        return [node.body, node.orelse] if kind is ast.IfExp else [node.left, node.right]
    return [node.value] if kind in (ast.Await, ast.NamedExpr, ast.Subscript) else []
