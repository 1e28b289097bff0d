"""What an imported name stands for: something of a library, or something in another file of the project."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.names.values import PENDING, External, Namespace, Value
from looplint.source.roots import child

if TYPE_CHECKING:
    from looplint.analysis.module import Module


def imported(module: Module, dotted: str) -> Value | None:
    start = module.program.project.start_of(module.source, dotted)
    if start is None or libraries.canonical(dotted) != dotted:
        return External(libraries.canonical(dotted))
    stem, names = start
    value: Value | None = Namespace(stem, dotted.removesuffix(".".join(names)).rstrip("."))
    for index, name in enumerate(names, 1):
        assert type(value) is Namespace
        # On the way down, `a.b` is the module even if `a` binds that name to something else.
        is_on_the_way = index < len(names)
        value = _submodule(module, value, name) if is_on_the_way else below(module, value, name)
        if value is None and is_on_the_way:
            return External(dotted)
    return value


def below(module: Module, owner: Value | None, name: str) -> Value | None:
    """A name in a module. One that cannot be found is treated like an unknown library's."""
    if type(owner) is External:
        return replace(owner, name=libraries.canonical(f"{owner.name}.{name}"))
    if type(owner) is not Namespace:
        return None
    full = f"{owner.name}.{name}"
    if libraries.canonical(full) != full:  # generated code that the tables describe
        return External(libraries.canonical(full))
    value = _defined(module, owner, name)
    if value is None or value is PENDING:
        return _submodule(module, owner, name) or External(full)
    return value


def starred(module: Module, prefix: str, name: str) -> Value | None:
    """What `from ... import *` binds to a name, if anything."""
    start = module.program.project.start_of(module.source, prefix)
    if name.startswith("_") or start is None:
        return None
    # The prefix names a module, so it is looked up on disk and not among a package's names.
    owner = Namespace(reduce(child, start[1], start[0]), prefix.removesuffix("."))
    value = module.frame(module.scope).remember(f"{prefix}*{name}", lambda: _defined(module, owner, name))
    return None if value is PENDING else value


def _defined(module: Module, owner: Namespace, name: str) -> Value | None:
    source = module.program.project.source_at(module.source, owner.stem)
    if source is None:
        return None
    other = module.program.module_of(source)
    frame = other.frame(other.scope)
    if other.scope.bindings(name):
        return frame.name(name)
    stars = (starred(other, each.imported, name) for each in other.scope.bindings("*"))
    return next(filter(None, stars), None)


def _submodule(module: Module, owner: Namespace, name: str) -> Namespace | None:
    exists = module.program.project.has_module(module.source, owner.stem, name)
    return Namespace(child(owner.stem, name), f"{owner.name}.{name}") if exists else None
