"""The live collections that a `for` draws on: through views, lazy wrappers, aliases and accessors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import variables
from looplint.analysis.facts.state.kinds import Collection, kind_of
from looplint.analysis.flow.graph import Step, reach
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names import members
from looplint.analysis.names.values import Function, Instance, name_of
from looplint.deferred import dataclass
from looplint.libraries import iteration
from looplint.source.syntax import code_of, last_name, positional

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_MAX_LINKS = 6


@dataclass(frozen=True)
class Iterated:
    node: cst.BaseExpression
    view: str = ""  # `items`, `keys` or `values`
    is_reversed: bool = False
    is_by_index: bool = False  # `range(len(node))`
    aliasings: tuple[tuple[cst.CSTNode, Step], ...] = ()  # each value that was named on the way, and where

    @property
    def place(self) -> Place:
        return place_of(self.node) or ()

    def __str__(self) -> str:
        return code_of(self.node)


def find(loop: Loop) -> list[Iterated]:
    """Each name under which the code may reach a collection that is being iterated. See `is_live`."""
    if isinstance(loop.node, cst.While) or loop.node.asynchronous:
        return []
    found = list(_sources(loop, Iterated(loop.node.iter), _MAX_LINKS))
    return found + [alias for each in found for alias in _aliases(loop, each)]


def is_live(loop: Loop, source: Iterated) -> bool:
    """No name on the way was given another object before the loop. Ask this last: it reads much."""
    return not any(_is_replaced(loop, *each) for each in source.aliasings)


def kind(loop: Loop, source: Iterated) -> Collection:
    found = kind_of(loop.frame, source.node)
    return Collection.DICT if found is Collection.UNKNOWN and source.view else found


def _sources(loop: Loop, source: Iterated, links: int) -> Iterator[Iterated]:
    if source.place:
        yield source
    for inner in _drawn_on(loop, source) if links else ():
        yield from _sources(loop, inner, links - 1)


def _drawn_on(loop: Loop, source: Iterated) -> Iterator[Iterated]:
    node = source.node
    if type(node) is cst.Call:
        yield from _behind_call(loop, source, node)
    elif type(node) is cst.GeneratorExp:
        yield replace(source, node=node.for_in.iter)
    elif type(node) is cst.BooleanOperation and type(node.operator) is cst.Or:
        yield replace(source, node=node.left)
    elif source.place:
        assigned = variables.only_assignment(loop, node)
        value, step = (assigned.value, assigned.step) if assigned else (None, None)
        if step and isinstance(value, cst.BaseExpression):
            yield replace(source, node=value, aliasings=(*source.aliasings, (value, step)))
        if type(node) is cst.Attribute:
            yield from _behind_method(loop, source, node.value, node.attr.value, is_property=True)
        if not source.view:
            yield from _behind_method(loop, source, node, "__iter__")


def _behind_call(loop: Loop, source: Iterated, node: cst.Call) -> Iterator[Iterated]:
    name, given = name_of(loop.frame.value(node.func)), positional(node)
    if name in iteration.LAZY_WRAPPERS:
        yield from (replace(source, node=each) for each in given[iteration.LAZY_WRAPPERS[name]])
    elif name == "reversed" and given:
        yield replace(source, node=given[0], is_reversed=True)
    elif name == "vars" and given:
        yield replace(source, node=cst.Attribute(given[0], cst.Name("__dict__")))
    elif name == "range" and len(given) in (1, 2):
        stop = given[-1]
        if type(stop) is cst.Call and last_name(stop) == "len" and positional(stop):
            yield replace(source, node=positional(stop)[0], is_by_index=True)
    elif type(node.func) is cst.Attribute:
        owner, method = node.func.value, node.func.attr.value
        if method in iteration.VIEWS and not node.args:
            yield replace(source, node=owner, view=method)
        elif method == "get" and given and place_of(owner):
            yield replace(source, node=cst.Subscript(owner, [cst.SubscriptElement(cst.Index(given[0]))]))
        yield from _behind_method(loop, source, owner, method)


def _behind_method(
    loop: Loop, source: Iterated, owner: cst.BaseExpression, name: str, *, is_property: bool = False
) -> Iterator[Iterated]:
    """An accessor that hands out an attribute of its object, or a view of one, and no copy."""
    instance = loop.frame.value(owner)
    method = members.member(loop.frame.module, instance, name) if type(instance) is Instance else None
    if type(method) is not Function or members.is_property(method) != is_property:
        return
    scope = method.scope
    given = _walked_by(loop.frame.module.frame(scope)) if scope.body.is_generator else scope.body.returned
    if len(given) != 1 or scope.source is not loop.frame.scope.source:
        return
    node, view = given[0], source.view
    if type(node) is cst.GeneratorExp:
        node = node.for_in.iter
    if type(node) is cst.Call and last_name(node) == "iter" and len(node.args) == 1:
        node = node.args[0].value
    if type(node) is cst.Call and type(node.func) is cst.Attribute and last_name(node) in iteration.VIEWS:
        node, view = node.func.value, last_name(node)
    if type(node) is cst.Attribute and place_of(node.value) == (scope.receiver,):
        yield replace(source, node=cst.Attribute(owner, node.attr), view=view)


def _walked_by(generator: Frame) -> list[cst.BaseExpression]:
    """What a generator is in the middle of while its caller has an item."""
    steps = [step for step in generator.graph.reachable if step.reading.yields and step.node]
    regions = {step.region.node for step in steps if step.region}
    relayed = (each for step in steps for each in variables.nodes_in(step) if type(each) is cst.From)
    return [*(each.iter for each in regions if type(each) is cst.For), *(each.item for each in relayed)]


def _aliases(loop: Loop, source: Iterated) -> Iterator[Iterated]:
    """The `kept` of `kept = rows`, which looks like a copy and is none."""
    scope = loop.frame.scope
    for name, bindings in scope.body.bindings.items() if scope.function else ():
        if name.isidentifier() and any(place_of(each.node) == source.place for each in bindings):
            assigned = variables.only_assignment(loop, alias := cst.Name(name))
            value, step = (assigned.value, assigned.step) if assigned else (None, None)
            is_same = value and code_of(value) == str(source)
            if step and is_same:
                yield replace(source, node=alias, aliasings=(*source.aliasings, (source.node, step)))


def _is_replaced(loop: Loop, original: cst.CSTNode, aliasing: Step) -> bool:
    """Whether a name stands for another object when the loop starts, as after `old, self.x = self.x, []`."""
    later = reach(aliasing, lambda edge: edge.source is not loop.head and edge.target is not aliasing)
    steps = [aliasing, *later]
    if variables.is_rebound(original, variables.bound_in(steps)):
        return True
    drawn_on = _behind_call(loop, Iterated(original), original) if type(original) is cst.Call else ()
    places = {
        place for place in (place_of(original), *(each.place for each in drawn_on)) if len(place or ()) > 1
    }
    return any(write.place in places for step in steps for write in step.writes)
