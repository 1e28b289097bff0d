"""What the analysis asks the scout about its own scopes and values."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.names.values import Class, Container, External, Function, Instance, Value
from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.scout.scout import MAX_CALL_DEPTH, Scout, onward
from looplint.analysis.scout.shapes import Defined, Items, Library, Object, Shape
from looplint.libraries.api import Role

if TYPE_CHECKING:
    from looplint.analysis.names.scopes import Scope
    from looplint.analysis.scout.sketches import Sketch
    from looplint.analysis.scout.visits import Visit

_FOLLOWED = (Prospect.REQUESTS | Prospect.QUERIES | Prospect.SLEEPS | Prospect.WRITES).value
_CLIENTS = libraries.names_with(lambda api: api.timeout is not None or api.role in (Role.REQUEST, Role.QUERY))


def visit_of(scout: Scout, function: Function, arguments: Mapping[str, Value | None]) -> Visit | None:
    callee = _shape_of(scout, function)
    shapes = {name: shape for name, value in arguments.items() if (shape := _shape_of(scout, value))}
    return scout.enter(callee, shapes) if type(callee) is Defined else None


def is_worth_following(scout: Scout, function: Function, arguments: Mapping[str, Value | None]) -> bool:
    """It may lead to IO or a pause, or give something that may."""
    visit = visit_of(scout, function, arguments)
    if visit is None:
        return True
    return bool(onward(visit.leads, MAX_CALL_DEPTH - 1) & _FOLLOWED) or _may_be_client(visit.returned())


def _shape_of(scout: Scout, value: Value | None) -> Shape | None:
    if type(value) is External:
        return Library(value.name, _sketch_of(scout, value.model))
    if type(value) is Container:
        item = _shape_of(scout, value.item)
        return Items(item) if item else None
    sketch = _sketch_of(scout, value.scope) if isinstance(value, Instance | Class | Function) else None
    if sketch is None:
        return None
    receiver = _shape_of(scout, value.receiver) if type(value) is Function else None
    if type(value) is Instance:
        return Object(sketch) if sketch.is_class else None
    return Defined(sketch, receiver if type(receiver) is Object else None)


def _sketch_of(scout: Scout, scope: Scope | None) -> Sketch | None:
    """None if there is no telling, as between two inner functions of one name."""
    if scope is None or scope.parent is None:
        return scout.sketch_of(scope.source) if scope else None
    outer = _sketch_of(scout, scope.parent)
    if outer is None or scope.entry is None:
        return None
    block = outer.block(scope.entry) if outer.is_outlined else outer.body
    named = [each for each in block.definitions if each.node.name == scope.name]
    return named[0] if len(named) == 1 else None


def _may_be_client(shape: Shape | None) -> bool:
    if type(shape) is Items:
        return _may_be_client(shape.item)
    return _leads_to_client(shape.name.partition("(")[0]) if type(shape) is Library else type(shape) is Object


@cache
def _leads_to_client(dotted: str) -> bool:
    """Any name in a client's package may lead to the client, unless the package is mixed."""
    package = dotted.partition(".")[0]
    is_mixed = package in sys.stdlib_module_names or package in libraries.MIXED_PACKAGES
    name = libraries.canonical(dotted) + "." if is_mixed else package + "."
    return any(each.startswith(name) or name.startswith(each) for each in _CLIENTS)
