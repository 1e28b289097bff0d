"""What a serializer of the Django REST framework reads from each row, and which rows a view gives it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.models import variables
from looplint.analysis.models.declarations import Model
from looplint.analysis.models.rows import Path, Traced
from looplint.analysis.names import members
from looplint.analysis.names.scopes import Bound, Scope
from looplint.analysis.names.values import Class, External, Function, Instance, name_of
from looplint.deferred import dataclass
from looplint.libraries import orms
from looplint.source.loose import GAP, loosely
from looplint.source.syntax import argument, last_name, literal_text, texts_in, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.models.tracing import Tracer
    from looplint.analysis.module import Module

_POPPED = re.compile(rf"{loosely('fields.pop(').pattern}{GAP}[\"'](\w+)[\"']")


@dataclass(frozen=True)
class Output:
    """One field of the result."""

    node: cst.BaseExpression
    path: Path = ()  # the attributes that lead from the row to its value
    method: Function | None = None  # it is given the row
    nested: Scope | None = None
    needs_key_only: bool = False
    is_text: bool = False  # the value goes through `str`


def _assigned(module: Module, scope: Scope, name: str) -> tuple[Scope, cst.BaseExpression] | None:
    """A class attribute, with the class that gives it."""
    for each in module.lineage(scope):
        for binding in each.bindings(name)[-1:] if isinstance(each, Scope) else ():
            if isinstance(each, Scope) and isinstance(binding.node, cst.BaseExpression):
                return (each, binding.node) if binding.how is Bound.TO_VALUE else None
    return None


def _method(module: Module, scope: Scope, name: str) -> Function | None:
    found = members.member(module, Instance(scope), name)
    return found if type(found) is Function else None


def _calls_inherited(method: Function) -> bool:
    return any(
        type(node) is cst.Attribute
        and node.attr.value == method.scope.name
        and last_name(node.value) == "super"
        for statement in method.scope.body.statements
        for node in walk(statement)
    )


def _library_bases(module: Module, scope: Scope) -> list[str]:
    return [each.name for each in module.lineage(scope) if isinstance(each, External)]


def is_serializer(module: Module, scope: Scope) -> bool:
    bases = _library_bases(module, scope) if scope.is_class else []
    return any(name.startswith("rest_framework") and name.endswith("Serializer") for name in bases)


def named_by(tracer: Tracer, node: cst.CSTNode) -> Scope | None:
    found = tracer.frame.value(node)
    return found.scope if type(found) is Class and is_serializer(tracer.frame.module, found.scope) else None


class Serializer:
    def __init__(self, tracer: Tracer, scope: Scope) -> None:
        self._tracer = tracer
        self._module = tracer.frame.module
        self._scope = scope

    def _option(self, name: str) -> tuple[Scope, cst.BaseExpression] | None:
        meta = members.member(self._module, Class(self._scope), "Meta")
        return _assigned(self._module, meta.scope, name) if type(meta) is Class else None

    @property
    def model(self) -> Model | None:
        found = self._option("model")
        where = found and self._tracer.beside(self._module.frame(found[0]))
        return where.model(found[1]) if found and where else None

    def outputs(self) -> Iterator[Output]:
        own = _method(self._module, self._scope, "to_representation")
        if own and own.scope.function:
            yield Output(own.scope.function.name, method=own)
        if (own and not _calls_inherited(own)) or _method(self._module, self._scope, "get_fields"):
            return
        popped = _POPPED.findall(self._scope.source.text)
        for name, place in self._names().items():
            declared = _assigned(self._module, self._scope, name)
            if name in popped:
                continue
            if declared and type(declared[1]) is cst.Call:
                yield from self._declared(name, declared[0], declared[1])
            elif place and not self._has_options(name):
                yield Output(place, (name,), needs_key_only=not self._option("depth"))

    def _has_options(self, name: str) -> bool:
        """They may make it write-only, or give it another source."""
        found = self._option("extra_kwargs")
        return found is not None and name in texts_in(found[1])

    def _names(self) -> dict[str, cst.BaseExpression | None]:
        """Each field, with the place where `Meta` asks for it."""
        fields, excluded = self._option("fields"), self._option("exclude")
        if fields and (listed := unpack(fields[1])) and all(map(literal_text, listed)):
            return {literal_text(each) or "": each for each in listed}
        names: dict[str, cst.BaseExpression | None] = {}
        for scope in self._module.lineage(self._scope):
            if isinstance(scope, Scope):
                outlined = (
                    name for entry in scope.entries if not entry.is_definition for name in entry.names
                )
                names |= dict.fromkeys([*outlined, *scope.body.bindings])
        whole = fields if fields and literal_text(fields[1]) == "__all__" else excluded
        if whole and (model := self.model):
            own = (name for each in self._tracer.index.lineage(model) for name in each.fields)
            left_out = {*texts_in(whole[1]), *self._generic_relations(model)}
            names |= {name: whole[1] for name in own if name not in left_out}
        return names

    def _generic_relations(self, model: Model) -> Iterator[str]:
        """Django keeps them apart from a model's fields, so a serializer has them only by name."""
        index = self._tracer.index
        for name in (name for each in index.lineage(model) for name in each.fields):
            if (relation := index.relation(model, name)) and relation.is_generic:
                yield name

    def _declared(self, name: str, author: Scope, call: cst.Call) -> Iterator[Output]:
        maker = self._module.frame(author).value(call.func)
        source = argument(call, "source")
        text = literal_text(source) if source else name
        if text is None or last_name(argument(call, "write_only")) == "True":
            return
        output = Output(call.func, () if text == "*" else tuple(text.split(".")))
        kinds = [name_of(maker)]
        if type(maker) is Class:
            if is_serializer(self._module, maker.scope):
                yield replace(output, nested=maker.scope)
                return
            is_plain = not _method(self._module, maker.scope, "get_attribute")
            kinds = _library_bases(self._module, maker.scope) if is_plain else []
        kind = next((each.rpartition(".")[2] for each in kinds if each.startswith("rest_framework.")), "")
        if kind == "SerializerMethodField":
            given = argument(call, "method_name", 0)
            if method := _method(self._module, self._scope, (given and literal_text(given)) or f"get_{name}"):
                yield Output(call.func, method=method)
        elif kind and kind not in orms.ROWLESS_FIELDS:
            yield replace(output, needs_key_only=kind in orms.KEY_FIELDS, is_text=kind in orms.TEXT_FIELDS)


def of_view(tracer: Tracer, view: Scope) -> tuple[Scope, cst.BaseExpression] | None:
    """The serializer that a view uses for a list, with the place that names it."""
    module = tracer.frame.module
    found = _assigned(module, view, "serializer_class")
    if chooser := _method(module, view, "get_serializer_class"):
        found = next(((chooser.scope, each) for each in _returned_for_lists(chooser)), None)
    where = found and tracer.beside(module.frame(found[0]))
    serializer = named_by(where, found[1]) if found and where else None
    return (serializer, found[1]) if found and serializer else None


def _returned_for_lists(chooser: Function) -> Iterator[cst.BaseExpression]:
    """What `if self.action == "list"` returns."""
    for node in (each for statement in chooser.scope.body.statements for each in walk(statement)):
        match node:
            case cst.If(
                test=cst.Comparison(comparisons=[cst.ComparisonTarget(operator=cst.Equal() | cst.In())])
            ) if "list" in texts_in(node.test):
                yield from (each.value for each in walk(node.body) if type(each) is cst.Return and each.value)


def listed_by(tracer: Tracer, view: Scope) -> Traced | None:
    """The rows of the `list` action that a view inherits, unless other code can load more for them."""
    module = tracer.frame.module
    bases = _library_bases(module, view)
    if not any(name.rpartition(".")[2] in orms.LIST_VIEWS for name in bases):
        return None
    overrides = (_method(module, view, name) for name in ("list", "get"))
    if not all(map(_calls_inherited, filter(None, overrides))):
        return None
    if any(_method(module, view, name) for name in orms.VIEW_HOOKS):
        return None
    if not all(name.startswith(orms.VIEW_PACKAGES) for name in bases):
        return None
    getter = _method(module, view, "get_queryset")
    return tracer.returned_by(getter, None, None) if getter else variables.member_value(tracer, "queryset")
