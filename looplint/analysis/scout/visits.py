"""A visit is a sketch with what is known of its arguments. It says what expressions there may be."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from looplint.analysis.scout import calls, lookups
from looplint.analysis.scout.shapes import Defined, Items, Library, Object, Shape
from looplint.analysis.scout.sites import spelled
from looplint.analysis.scout.sketches import Binding, Bound, Sketch
from looplint.caching import cached_property
from looplint.libraries import databases, standard

if TYPE_CHECKING:
    from looplint.analysis.scout.scout import Scout

_BUILTINS = {name: Library(name) for name in vars(builtins)}
_TELLING = databases.MANAGER_ATTRIBUTES | {"query"}  # on an owner of any kind
_DOTTED = re.compile(r"\w+(?:\.\w+)*")
_MAX_RETURNS = 8  # results that wait on each other at one time
_UNSEEN = -1
NOTHING = 1 << 30


class Visit:
    def __init__(self, scout: Scout, sketch: Sketch, arguments: Mapping[str, Shape]) -> None:
        self.scout = scout
        self.sketch = sketch
        self.arguments = arguments
        self.known: dict[str, Shape | int | None] = {}  # a number is the depth at which it is under way
        self._targets: dict[ast.Call, calls.Target] = {}

    def remember(self, key: str, work_out: Callable[..., Shape | None], *given: object) -> Shape | None:
        """Work a shape out once. Asked for again meanwhile, it has none."""
        found, scout = self.known.get(key, _UNSEEN), self.scout
        if found is _UNSEEN:
            scout.depth += 1
            self.known[key] = scout.depth
            shape = self.known[key] = work_out(*given)
            scout.depth -= 1
            scout.waiting_for = scout.waiting_for if scout.waiting_for <= scout.depth else NOTHING
            return shape
        if isinstance(found, int):
            scout.waiting_for = min(scout.waiting_for, found)
            return None
        return found

    @cached_property
    def leads(self) -> calls.Leads:
        """What running the whole function leads to."""
        return calls.leads_of(self, self.sketch.body.sites)

    def target(self, node: ast.Call) -> calls.Target:
        found = self._targets.get(node)
        if found is None:
            found = calls.resolve(self, node)
            if found.callee or self.scout.waiting_for == NOTHING:
                self._targets[node] = found
        return found

    def shape(self, node: Any) -> Shape | None:
        kind = type(node)
        if kind is ast.Name:
            known = self.known.get(node.id, _UNSEEN)
            return self.name(node.id) if isinstance(known, int) else known
        if kind is ast.Attribute:
            owner = self.shape(node.value)
            if owner is None and node.attr not in _TELLING and not node.attr.endswith("_set"):
                return None
            found = lookups.attribute(self.scout, self.sketch.source, owner, node.attr)
            is_on_a_class = type(owner) in (Defined, Library) or spelled(node.value)[:1].isupper()
            is_query = node.attr == "query" and type(found) is not Defined and is_on_a_class
            return Library(databases.QUERY) if is_query else found
        if kind is ast.Constant:
            return None
        if kind is ast.Call:
            return calls.result(self, node)
        if kind is ast.Subscript:
            return lookups.part(self.shape(node.value), "[:]" if type(node.slice) is ast.Slice else "[]")
        if kind is ast.Await or kind is ast.NamedExpr:
            return self.shape(node.value)
        if kind is ast.BoolOp or kind is ast.IfExp:
            choices = reversed(node.values) if kind is ast.BoolOp else (node.body, node.orelse)
            return next(filter(None, map(self.shape, choices)), None)
        return self.shape(node.left) if kind is ast.BinOp and type(node.op) is ast.Add else None

    def may_read_property(self, names: Sequence[str]) -> bool:
        """Whether the last of these may be one: a variable, and then attributes."""
        if not self.owner(names[0]):  # a comprehension's, which only a look at the loop would bind
            return True
        owner = self._along(names[:-1])
        return type(owner) is Object and lookups.getter(self.scout, owner, names[-1]) is not None

    def may_be_of_a_library(self, names: Sequence[str]) -> bool:
        return not self.owner(names[0]) or type(self._along(names)) is Library

    def _along(self, names: Sequence[str]) -> Shape | None:
        found = self.name(names[0])
        for name in names[1:]:
            found = found and lookups.attribute(self.scout, self.sketch.source, found, name)
        return found

    def names_a_class(self, node: ast.expr) -> bool:
        """Only a short name is looked into, or each link of a chain would double the work."""
        is_short = type(node.value if type(node) is ast.Attribute else node) is ast.Name
        return spelled(node)[:1].isupper() or (is_short and type(self.shape(node)) in (Defined, Library))

    def owner(self, name: str) -> Visit | None:
        """The visit of the sketch that binds a name."""
        if self.sketch.bindings(name):
            return self
        sketch = self.sketch.parent
        while sketch and (sketch.is_class or not sketch.bindings(name)):
            sketch = sketch.parent
        return self.scout.visit(sketch) if sketch else None

    def name(self, name: str, *, with_builtins: bool = True) -> Shape | None:
        if owner := self.owner(name):
            found = owner.remember(name, owner._join_bindings, name)
            if owner is not self and not isinstance(owner.known[name], int):
                self.known[name] = found
            return found
        module = self.sketch.module
        if module.bindings("*") and (
            found := self.scout.visit(module).remember(f"*{name}", lookups.starred, self.scout, module, name)
        ):
            return found
        if self.sketch.parent and name in _BUILTINS:
            self.known[name] = _BUILTINS[name]
        return _BUILTINS.get(name) if with_builtins else None

    def _join_bindings(self, name: str) -> Shape | None:
        bindings, others = self.sketch.bindings(name), self.sketch.outside_bindings(name)
        if len(bindings) == 1 and not others:
            return self.bound(bindings[0])
        if bindings and bindings[-1][0] is Bound.BY_DEFINITION and bindings[0][0] is Bound.BY_DEFINITION:
            return self.bound(bindings[-1])  # the others may be its overloads
        return self.scout.join([*((self, each) for each in bindings), *self.scout.visiting(others)])

    def bound(self, binding: Binding) -> Shape | None:
        how, what = binding
        if how is Bound.TO_VALUE:
            return self.shape(what)
        if how is Bound.AS_PARAMETER:
            return self._parameter(what)
        if how is Bound.BY_IMPORT:
            return lookups.imported(self.scout, self.sketch.source, what)
        if how is Bound.BY_DEFINITION:
            return Defined(what)
        if how is Bound.TO_ITEM:
            return self.item(what)
        return self.annotated(what) if how is Bound.TO_TYPE else None

    def item(self, iterable: ast.expr) -> Shape | None:
        is_numbered = type(iterable) is ast.Call and spelled(iterable) == "enumerate" and iterable.args
        source = iterable.args[0] if is_numbered and type(iterable) is ast.Call else iterable
        return lookups.part(self.shape(source), "<next>")

    def _parameter(self, node: ast.arg) -> Shape | None:
        name, sketch = node.arg, self.sketch
        if name in self.arguments:
            return self.arguments[name]
        assert sketch.parent
        if name == sketch.receiver:
            return Defined(sketch.parent) if "classmethod" in sketch.decorators else Object(sketch.parent)
        found = self.scout.visit(sketch).declared(node) if node.annotation else None
        default = sketch.defaults.get(name)
        return found or (self.scout.visit(sketch.parent).shape(default) if default else None)

    def declared(self, parameter: ast.arg) -> Shape | None:
        """By its annotation, which is read where the function is defined."""
        assert self.sketch.parent
        outer = self.scout.visit(self.sketch.parent)
        return self.remember(f":{parameter.arg}", outer.annotated, parameter.annotation)

    def annotated(self, node: Any) -> Shape | None:
        """A value of the type that an annotation names."""
        kind = type(node)
        if kind is ast.BinOp:
            return self.annotated(node.left) or self.annotated(node.right)
        if kind is ast.Subscript:
            inner = node.slice.elts[0] if type(node.slice) is ast.Tuple and node.slice.elts else node.slice
            if spelled(node.value) in standard.TRANSPARENT_TYPES:
                return self.annotated(inner)
            if spelled(node.value) in standard.SEQUENCE_TYPES:
                return Items(item) if (item := self.annotated(inner)) else None
            return self.annotated(node.value)
        if kind is ast.Constant and isinstance(node.value, str) and _DOTTED.fullmatch(node.value):
            first, *rest = node.value.split(".")
            named = self.name(first)
            for each in rest:
                named = lookups.attribute(self.scout, self.sketch.source, named, each)
            return lookups.instance_of(named)
        return lookups.instance_of(self.shape(node))

    def returned(self) -> Shape | None:
        under_way = self.scout.returning
        if "return" not in self.known and (self.sketch in under_way or len(under_way) > _MAX_RETURNS):
            self.scout.waiting_for = min(self.scout.waiting_for, self.scout.depth)
            return None
        return self.remember("return", self._first_result)

    def _first_result(self) -> Shape | None:
        self.scout.returning.add(self.sketch)
        found = next(filter(None, map(self.shape, self.sketch.body.returned)), None)
        self.scout.returning.remove(self.sketch)
        declared = self.sketch.node.returns
        return found or (self.annotated(declared) if declared else None)
