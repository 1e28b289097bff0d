"""What a call may call and return, and what some code may lead to."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from looplint import libraries
from looplint.analysis.scout import idioms, lookups
from looplint.analysis.scout.shapes import Defined, Items, Library, Object, Shape
from looplint.analysis.scout.sites import Sites, spelled
from looplint.analysis.scout.sketches import Bound
from looplint.libraries import api, standard, waiting
from looplint.libraries.api import Api

if TYPE_CHECKING:
    from looplint.analysis.scout.visits import Visit

_CALLERS = frozenset({"iter", *waiting.OFFLOADERS})  # they run a function that they are given


class Target(NamedTuple):
    callee: Shape | None = None
    api: Api | None = None
    helper: Visit | None = None


class Leads(NamedTuple):
    prospects: int  # its own
    helpers: list[Visit]


_UNKNOWN = Target()


def resolve(visit: Visit, node: ast.Call) -> Target:
    callee = _callee(visit, node.func) if type(node.func) is ast.Attribute else visit.shape(node.func)
    if type(callee) is Library:
        if known := libraries.call(callee.name):
            return Target(callee, known)
    elif type(callee) is Defined:
        function: Shape | None = callee
        if callee.sketch.is_class:
            function = lookups.member(visit.scout, Object(callee.sketch), "__init__")
        if type(function) is Defined and function.sketch.is_function:
            return Target(callee, None, visit.scout.enter(function, _passed(visit, function, node)))
    if type(node.func) is ast.Attribute and (kind := idioms.receiver_type(visit, node, node.func)):
        name = f"{kind}.{node.func.attr}"
        if known := libraries.call(name):
            return Target(Library(name), known)
    return Target(callee) if callee else _UNKNOWN


def _callee(visit: Visit, node: ast.Attribute) -> Shape | None:
    sketch = visit.sketch
    if type(node.value) is ast.Call and spelled(node.value) == "super":
        owner = visit.name(sketch.receiver) if sketch.receiver else None
        if type(owner) is Object or type(owner) is Defined:
            return lookups.member(visit.scout, owner, node.attr, after=sketch.parent)
    return visit.shape(node)


def _passed(visit: Visit, function: Defined, call: ast.Call) -> dict[str, Shape]:
    sketch = function.sketch
    is_bound = bool(sketch.receiver) and (
        type(function.receiver) is Object or "classmethod" in sketch.decorators
    )
    found = {}
    for name, node in zip(sketch.positional[is_bound:], call.args, strict=False):
        if type(node) is ast.Starred:
            break
        if shape := visit.shape(node):
            found[name] = shape
    for each in call.keywords:
        if each.arg and (shape := visit.shape(each.value)):
            found[each.arg] = shape
    return found


def result(visit: Visit, node: ast.Call) -> Shape | None:
    callee, known, helper = visit.target(node)
    if type(callee) is Defined and callee.sketch.is_class:
        return Object(callee.sketch)
    if helper:
        return helper.returned()
    if type(callee) is not Library:
        return None
    returns, given = known.returns if known else None, node.args
    if callee.name in standard.CONTAINERS:
        item = lookups.part(visit.shape(given[0]), "<next>") if given and returns == api.ITEMS else None
        return Items(item) if item else None
    if returns == api.ITEMS:
        return visit.shape(given[0]) if given else None
    if callee.name == "getattr" and len(given) == 2:
        return lookups.part(owner, "<computed>") if type(owner := visit.shape(given[0])) is Library else None
    if callee.name == "typing.cast" and len(given) == 2:
        return visit.shape(given[1])
    if returns == api.SAME:
        return Library(callee.name.rpartition(".")[0], callee.model)
    return lookups.typed(returns or f"{callee.name}()", callee) if returns or "." in callee.name else None


def leads_of(visit: Visit, sites: Sites) -> Leads:
    bind_clauses(visit, sites)
    scout, found, helpers = visit.scout, 0, []
    consumed = list(sites.consumed)
    calls = list(sites.calls)
    for node in calls:
        callee, known, helper = visit.target(node)
        name = spelled(node)
        found |= scout.prospects_by_name(name)
        if helper:
            helpers.append(helper)
        elif known and type(callee) is Library:
            found |= idioms.prospects_of(callee.name)
            if known.consumes:
                consumed += node.args
        if name in _CALLERS:
            calls += _handed_over(node)
    for each in sites.attributes:
        owner = visit.shape(each.value)
        if type(owner) is Object and (getter := lookups.getter(scout, owner, each.attr)):
            helpers.append(scout.enter(getter, {}))
    for value in filter(None, map(visit.shape, consumed)):
        for kind in (
            scout.lineage(value.sketch) if type(value) is Defined and value.sketch.is_class else [value]
        ):
            if type(kind) is Library:
                found |= idioms.implicit_prospects_of(kind.name)
    return Leads(found, helpers)


def makers(visit: Visit, value: ast.expr, *, follow_names: bool = True) -> Iterator[Visit]:
    """The project's functions whose results a value is made from, directly or through one variable."""
    if type(value) is ast.Call:
        if helper := visit.target(value).helper:
            yield helper
        for each in value.args:
            yield from makers(visit, each, follow_names=follow_names)
    elif type(value) is ast.Name and follow_names:
        for how, what in visit.sketch.bindings(value.id):
            yield from makers(visit, what, follow_names=False) if how is Bound.TO_VALUE else ()


def bind_clauses(visit: Visit, sites: Sites) -> None:
    """A block does not list the variables of its comprehensions, which would take a walk of all its code."""
    for clause in sites.clauses:
        if item := visit.item(clause.iter):
            for each in ast.walk(clause.target):
                if type(each) is ast.Name and not visit.known.get(each.id):
                    visit.known[each.id] = item


def _handed_over(carrier: ast.Call) -> list[ast.Call]:
    """The calls that `iter(f, sentinel)` and `to_thread(f, ...)` make."""
    position = waiting.OFFLOADERS.get(spelled(carrier), 0)
    if len(carrier.args) <= position or (spelled(carrier) == "iter" and len(carrier.args) != 2):
        return []
    function, *given = carrier.args[position:]
    if type(function) is ast.Call and spelled(function) == "partial" and function.args:
        function, *given = function.args
    return [ast.Call(function, given, [])]
