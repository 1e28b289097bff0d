"""What imports, attributes and items lead to."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.scout.shapes import Defined, Items, Library, Object, Package, Shape
from looplint.analysis.scout.sketches import Bound, Sketch
from looplint.libraries import api, databases
from looplint.source.file import SourceFile
from looplint.source.roots import child

if TYPE_CHECKING:
    from looplint.analysis.scout.scout import Scout

_OWN_METHODS = (databases.MANAGER, databases.QUERYSET)  # a project may add to these


def imported(scout: Scout, importer: SourceFile, dotted: str) -> Shape | None:
    start = scout.project.start_of(importer, dotted)
    if start is None or libraries.canonical(dotted) != dotted:
        return Library(libraries.canonical(dotted))
    stem, names = start
    owner = Package(stem, dotted.removesuffix(".".join(names)).rstrip("."))
    for name in names[:-1]:
        if not scout.project.has_module(importer, owner.stem, name):
            return Library(dotted)
        owner = Package(child(owner.stem, name), f"{owner.name}.{name}")
    return below(scout, importer, owner, names[-1]) if names else owner


def below(scout: Scout, importer: SourceFile, owner: Package, name: str) -> Shape | None:
    full = f"{owner.name}.{name}"
    if libraries.canonical(full) != full:
        return Library(libraries.canonical(full))
    found = _defined(scout, importer, owner.stem, name)
    if found is None and scout.project.has_module(importer, owner.stem, name):
        return Package(child(owner.stem, name), full)
    return found


def starred(scout: Scout, module: Sketch, name: str) -> Shape | None:
    """What a `from ... import *` binds to a name, if anything."""
    for _, prefix in module.bindings("*"):
        if libraries.implicit_call(prefix.rstrip("."), name):
            return Library(libraries.canonical(prefix + name))
        start = scout.project.start_of(module.source, prefix)
        if start and (found := _defined(scout, module.source, reduce(child, start[1], start[0]), name)):
            return found
    return None


def _defined(scout: Scout, importer: SourceFile, stem: str, name: str) -> Shape | None:
    source = scout.project.source_at(importer, stem)
    return scout.visit(scout.sketch_of(source)).name(name, with_builtins=False) if source else None


def attribute(scout: Scout, here: SourceFile, owner: Shape | None, name: str) -> Shape | None:
    if type(owner) is Package:
        return below(scout, here, owner, name)
    if name in databases.MANAGER_ATTRIBUTES and not (
        type(owner) is Library and owner.name.startswith("boto3.")
    ):
        return Library(
            databases.MANAGER, owner.sketch if type(owner) is Defined and owner.sketch.is_class else None
        )
    found: Shape | None = None
    if type(owner) is Library:
        found = _manager_method(scout, owner, name) or typed(
            libraries.attribute(owner.name, name) or f"{owner.name}.{name}", owner
        )
        if "()" not in owner.name and name != "query":
            return found
    elif type(owner) is Object or (type(owner) is Defined and owner.sketch.is_class):
        found = member(scout, owner, name)
        if type(found) is Defined and found.sketch.is_property and type(owner) is Object:
            return scout.enter(found, {}).returned()
        if found:
            return found
    if name.endswith("_set") and name != "is_set":
        return Library(databases.MANAGER)
    return found


def _manager_method(scout: Scout, owner: Library, name: str) -> Shape | None:
    if not owner.model or owner.name not in _OWN_METHODS or libraries.implicit_call(owner.name, name):
        return None
    index = scout.project.models
    model = index.classes(owner.model.source).get(owner.model.node.name)
    for each in (index.manager_classes(model, "objects") if model else None) or ():
        kind = scout.visit(scout.sketch_of(each.source)).name(each.name) if each.source else None
        if (
            type(kind) is Defined
            and kind.sketch.is_class
            and (method := member(scout, Object(kind.sketch), name))
        ):
            return method
    return None


def member(scout: Scout, owner: Object | Defined, name: str, after: Sketch | None = None) -> Shape | None:
    """`after` is the class in which `super()` is called."""
    for ancestor in scout.lineage(after)[1:] if after else scout.lineage(owner[0]):
        if type(ancestor) is Library:
            method = libraries.canonical(f"{ancestor.name}().{name}")
            if libraries.implicit_call(*method.rsplit(".", 1)):
                return Library(method)
        elif type(ancestor) is Sketch and (ancestor.bindings(name) or ancestor.attribute_bindings(name)):
            found = scout.visit(ancestor).remember(f".{name}", _declared, scout, ancestor, name)
            is_method = type(found) is Defined and found.sketch.is_function and not found.receiver
            return Defined(found.sketch, owner) if is_method and type(found) is Defined else found
    return None


def getter(scout: Scout, owner: Object, name: str) -> Defined | None:
    """Unlike `member`, it does not work out what a plain attribute holds."""
    for ancestor in scout.lineage(owner.kind):
        if type(ancestor) is Sketch and (own := ancestor.bindings(name)):
            how, what = own[0]
            return Defined(what, owner) if how is Bound.BY_DEFINITION and what.is_property else None
    return None


def _declared(scout: Scout, kind: Sketch, name: str) -> Shape | None:
    own = kind.bindings(name)
    if own and all(how is Bound.BY_DEFINITION for how, _ in own):
        return Defined(own[0][1] if own[0][1].is_property else own[-1][1])
    return scout.join(scout.visiting([*((kind, each) for each in own), *kind.attribute_bindings(name)]))


def typed(kind: str, source: Library) -> Shape | None:
    """A value of a type that the tables name, which came from `source`."""
    if kind == api.SAME:
        return source
    if kind == databases.ROW:
        return Object(source.model) if source.model else None
    return None if kind == api.DATA else Library(libraries.canonical(kind), source.model)


def part(owner: Shape | None, which: str) -> Shape | None:
    """`which` is `[]`, `[:]` or `<next>`, as in the tables."""
    if type(owner) is Library:
        kind = libraries.attribute(owner.name, which)
        return typed(kind, owner) if kind else None
    if type(owner) is Items:
        return owner if which == "[:]" else owner.item
    return None


def instance_of(kind: Shape | None) -> Shape | None:
    if type(kind) is Defined:
        return Object(kind.sketch) if kind.sketch.is_class else None
    if type(kind) is Library and "." in kind.name and not kind.name.startswith("typing."):
        return Library(libraries.canonical(f"{kind.name}()"))
    return None
