"""The attributes and items of values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint import libraries
from looplint.analysis.names import imports, orm
from looplint.analysis.names.scopes import Binding, Bound, Scope
from looplint.analysis.names.values import (
    DATA,
    NONE,
    PENDING,
    Class,
    Constant,
    Container,
    Data,
    External,
    Function,
    Instance,
    Namespace,
    Value,
    is_plain,
    join,
    name_of,
)
from looplint.libraries import api, databases, standard
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.module import Module
    from looplint.analysis.names.frames import Frame

_SCALARS = frozenset({"int", "float", "str", "bytes", "bool"})


def attribute(frame: Frame, owner: Value | None, node: cst.Attribute) -> Value | None:
    name = node.attr.value
    if owner is PENDING:
        return owner
    if type(owner) is Namespace:
        return imports.below(frame.module, owner, name)
    if idiom := orm.attribute(frame, owner, node):
        return idiom
    if type(owner) is External:
        if owner.model and not libraries.implicit_call(owner.name, name):
            methods = (
                member(frame.module, Instance(each), name) for each in orm.manager_classes(frame, owner)
            )
            if method := next(filter(None, methods), None):
                return method
        kind = libraries.attribute(owner.name, name) or f"{owner.name}.{name}"
        return typed(kind, owner)
    if isinstance(owner, Instance | Class) and owner.scope:
        found = member(frame.module, owner, name)
        if type(found) is Function and is_property(found) and type(owner) is Instance:
            getter = frame.module.enter(frame, found, None)
            return getter.returned() if getter else None
        return found
    return None


def typed(kind: str, source: External) -> Value:
    """A value of a type that the tables name, which came from `source`."""
    if kind == api.DATA:
        return DATA
    if kind == api.SAME:
        return source
    if kind == databases.ROW:
        is_bare = databases.PREFETCHED not in source.traits and orm.IN_SIGHT in source.traits
        return Instance(source.model, is_bare)
    return External(libraries.canonical(kind), source.origin, source.model, source.traits)


def is_property(function: Function) -> bool:
    return not standard.PROPERTY_DECORATORS.isdisjoint(function.scope.decorators)


def member(module: Module, owner: Instance | Class, name: str, *, inherited: bool = False) -> Value | None:
    lineage = module.lineage(owner.scope) if owner.scope else []
    for ancestor in lineage[inherited:]:
        if isinstance(ancestor, External):
            # A subclass may be set up in ways that are out of sight, so it has no origin.
            method = libraries.canonical(f"{ancestor.name}().{name}")
            if libraries.implicit_call(*method.rsplit(".", 1)) and type(owner) is Instance:
                return External(method)
        elif ancestor.has_member(name):
            found = _declared(module, ancestor, name)
            return Function(found.scope, owner) if type(found) is Function and not found.receiver else found
    return None


def may_be_descriptor(module: Module, owner: Value | None, name: str) -> bool:
    """The class body makes the attribute with a call that may give a property, so reading it may run code."""
    if type(owner) is not Instance or owner.scope is None:
        return False
    classes = (each for each in module.lineage(owner.scope) if isinstance(each, Scope))
    author = next((each for each in classes if each.bindings(name)), None)
    made = author.bindings(name)[-1].node if author else None
    if author is None or type(made) is not cst.Call:
        return False
    frame = module.frame(author)
    value = frame.value(made)
    if type(value) is Instance:
        return member(module, value, "__get__") is not None
    is_unknown = frame.target(made).api.role is api.Role.UNKNOWN and not last_name(made)[:1].isupper()
    return value is None or is_unknown or name_of(value) == "property()"


def _declared(module: Module, scope: Scope, name: str) -> Value | None:
    frame = module.frame(scope)

    def work_out() -> Value | None:
        own = scope.bindings(name)
        if own and all(binding.how is Bound.BY_DEFINITION for binding in own):
            # A property's setter, or an overload, shares the name.
            first = frame.bound_value(own[0])
            return first if type(first) is Function and is_property(first) else frame.bound_value(own[-1])
        bindings = [(frame, each) for each in own]
        for method, each in scope.each_attribute_binding(name):
            bindings.append((module.frame(method), each))
            if each.how is Bound.TO_VALUE and join(_assigned(bindings[-1:])) is None:
                break  # no other assignment can make it known
        value = join_bindings(bindings)
        return None if value == NONE else value  # a subclass or a caller fills it in

    return frame.remember(f".{name}", work_out)


def subscript(owner: Value | None, node: cst.Subscript) -> Value | None:
    is_slice = type(node.slice[0].slice) is cst.Slice
    if type(owner) is External:
        kind = libraries.attribute(owner.name, "[:]" if is_slice else "[]")
        return typed(kind, owner) if kind else None
    if type(owner) is Container:
        return owner if is_slice else owner.item
    return unpacked(owner)


def item(iterable: Value | None) -> Value | None:
    if type(iterable) is External:
        kind = libraries.attribute(iterable.name, "<next>")
        return typed(kind, iterable) if kind else None
    return iterable.item if type(iterable) is Container else unpacked(iterable)


def unpacked(value: Value | None) -> Value | None:
    if value is PENDING:
        return value
    return DATA if is_plain(value) and value != NONE else None


def instance_of(kind: Value | None) -> Value | None:
    if type(kind) is Class:
        return Instance(kind.scope)
    if type(kind) is not External or kind.name.startswith("typing."):
        return None
    if kind.name in _SCALARS:
        return Data()
    if kind.name in standard.CONTAINERS:
        return Container()
    return External(libraries.canonical(f"{kind.name}()"))


def join_bindings(bindings: list[tuple[Frame, Binding]]) -> Value | None:
    """Every assignment counts wherever it stands, so a conflict gives unknown and never a wrong type."""
    if not bindings:
        return None
    value = join(_assigned(bindings))
    if value is None or value is PENDING or value == NONE:
        declared = (frame.bound_value(each) for frame, each in bindings if each.how is Bound.TO_TYPE)
        value = next(declared, value)
    if type(value) is Constant and any(each.how is Bound.BY_STEP for _, each in bindings):
        return Constant(value.value + "{}") if isinstance(value.value, str) else DATA
    return value


def _assigned(bindings: list[tuple[Frame, Binding]]) -> Iterator[Value | None]:
    for frame, binding in bindings:
        if binding.how is not Bound.TO_TYPE and binding.how is not Bound.BY_STEP:
            value = frame.bound_value(binding)
            if value is PENDING and last_name(binding.node) in databases.ENDS_QUERY:
                value = None  # `rows = rows.in_bulk()` is a query no more
            # `n = n + 1` is no longer the constant that `n` started as.
            yield DATA if value is PENDING and type(binding.node) is cst.BinaryOperation else value
