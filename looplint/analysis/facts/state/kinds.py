"""What kind of collection an expression is, from the code that made it or annotates it."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.places import place_of
from looplint.analysis.names.scopes import Binding, Bound
from looplint.analysis.names.values import Class, External, Instance
from looplint.libraries import iteration
from looplint.source.syntax import last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame


class Collection(StrEnum):
    LIST = "list"
    DICT = "dict"
    SET = "set"
    DEQUE = "deque"
    CUSTOM = "custom"  # a class with ways of its own
    UNKNOWN = "collection"


_DISPLAYS: dict[type[cst.CSTNode], Collection] = {
    **dict.fromkeys((cst.List, cst.ListComp), Collection.LIST),
    **dict.fromkeys((cst.Dict, cst.DictComp), Collection.DICT),
    **dict.fromkeys((cst.Set, cst.SetComp), Collection.SET),
}


def kind_of(frame: Frame, node: cst.CSTNode) -> Collection:
    if last_name(node) in iteration.SNAPSHOT_MAPPINGS:
        return Collection.CUSTOM
    if last_name(node) == "__dict__":
        return Collection.DICT
    bindings = _bindings(frame, node)
    is_inherited = not bindings and place_of(node) == (frame.scope.receiver, last_name(node))
    if (is_inherited and last_name(node) in iteration.INHERITED_SNAPSHOTS) or _is_section(frame, node):
        return Collection.CUSTOM
    kinds = {_made_by(each) for each in bindings} - {Collection.UNKNOWN}
    if len(kinds) == 1:
        return kinds.pop()
    value = frame.value(node)
    if type(value) is Instance and value.scope:
        return _inherited(frame, value)
    maker = value.name.rpartition(".")[2] if type(value) is External else ""
    return Collection.CUSTOM if maker[:1].isupper() and maker.endswith("()") else Collection.UNKNOWN


def _is_section(frame: Frame, node: cst.CSTNode) -> bool:
    """The sections of a configuration object are of its own kind."""
    holders = _bindings(frame, node.value) if type(node) is cst.Subscript else []
    return any(last_name(each.node) in iteration.SNAPSHOT_CLASSES for each in holders)


def may_be_no_dict(frame: Frame, node: cst.CSTNode) -> bool:
    """A mapping that is named like one that copies its keys, or is used as no dict can be."""
    for binding in _bindings(frame, node):
        if type(binding.node) is cst.Call and last_name(binding.node) in iteration.COPIERS:
            node = next(iter(positional(binding.node)), node)
    place = place_of(node)
    return last_name(node) in iteration.SNAPSHOT_NAMES or any(
        type(each) is cst.Attribute
        and place_of(each.value) == place
        and each.attr.value not in iteration.BUILTIN_MEMBERS
        for each in (walk(frame.scope.function) if frame.scope.function else ())
    )


def is_split_text(frame: Frame, node: cst.CSTNode) -> bool:
    return any(last_name(each.node) in iteration.SPLITTING_METHODS for each in _bindings(frame, node))


def _inherited(frame: Frame, instance: Instance) -> Collection:
    assert instance.scope
    for ancestor in frame.module.lineage(instance.scope):
        if isinstance(ancestor, External):
            if kind := iteration.COLLECTION_KINDS.get(ancestor.name.rpartition(".")[2]):
                return Collection(kind)
        elif any(map(ancestor.bindings, ("__iter__", "__getitem__", *iteration.VIEWS))):
            break
    return Collection.CUSTOM


def _bindings(frame: Frame, node: cst.CSTNode) -> list[Binding]:
    name = last_name(node)
    if type(node) is cst.Name:
        owner = frame.owner(name)
        return owner.scope.bindings(name) if owner else []
    holder = frame.value(node.value) if type(node) is cst.Attribute else None
    if not (isinstance(holder, Instance | Class) and holder.scope):
        return []
    return [
        binding
        for scope in frame.module.lineage(holder.scope)
        if not isinstance(scope, External)
        for binding in (*scope.bindings(name), *(each for _, each in scope.attribute_bindings(name)))
    ]


def _made_by(binding: Binding) -> Collection:
    node = binding.node
    if type(node) is cst.Param and node.annotation and not node.star:
        node = node.annotation.annotation
    elif type(node) is cst.Param:
        return Collection.DICT if node.star == "**" else Collection.UNKNOWN
    elif binding.how is Bound.TO_VALUE and binding.position is None:
        if type(node) is not cst.Call:
            return _DISPLAYS.get(type(node), Collection.UNKNOWN)
    elif binding.how is not Bound.TO_TYPE:
        return Collection.UNKNOWN
    name = last_name(node.value if type(node) is cst.Subscript else node)
    return Collection(iteration.COLLECTION_KINDS.get(name, Collection.UNKNOWN))
