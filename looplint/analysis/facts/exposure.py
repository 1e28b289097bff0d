"""How far a place is within reach of code that the loop does not show."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.places import Place, contains, has_attribute, place_of
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import Container, External, Instance, is_plain
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_BY_VALUE = (
    cst.Is,
    cst.IsNot,
    cst.Equal,
    cst.NotEqual,
    cst.LessThan,
    cst.LessThanEqual,
    cst.GreaterThan,
    cst.GreaterThanEqual,
)


class Exposure(IntEnum):
    VALUE = 0  # a number or a string in a local: only an assignment changes it
    CONFINED = 1  # an object that no other code has been given
    SNAPSHOT = 2  # the result of a call, kept in a local and given to no one
    HANDED_ON = 3  # an object that a caller or a callee also holds
    SHARED = 4  # an attribute or a global: another thread can change it


def exposure(loop: Loop, place: Place) -> Exposure:
    frame, root = loop.frame, place[0]
    bindings = frame.scope.bindings(root)
    if not bindings:
        owner = frame.owner(root)
        is_constant = owner is None or (root.isupper() and not owner.scope.outside_bindings(root))
        is_code = owner and all(
            each.how in (Bound.BY_IMPORT, Bound.BY_DEFINITION) for each in owner.scope.bindings(root)
        )
        is_fixed = (is_constant or (is_code and len(place) == 1)) and not has_attribute(place)
        return Exposure.VALUE if is_fixed or (is_code and place[-1].isupper()) else Exposure.SHARED
    if frame.scope.outside_bindings(root):
        return Exposure.SHARED
    value = frame.name(root)
    if type(value) is Instance and value.is_bare_row and place[1:] in (("status",), ("state",)):
        return Exposure.HANDED_ON if is_released(loop, place[:1]) else Exposure.CONFINED  # a loaded column
    if has_attribute(place):
        return Exposure.VALUE if is_plain(value) or _is_plain_attribute(loop, place) else Exposure.SHARED
    if (
        len(place) == 1
        and type(value) is not Container
        and (is_number(loop, place) or _is_only_compared(loop, place))
    ):
        return Exposure.VALUE
    is_fresh = is_plain(value) or all(
        each.how is Bound.BY_STEP or (each.how is Bound.TO_VALUE and not place_of(each.node))
        for each in bindings
    )
    if not is_fresh or (not frame.scope.function and type(value) is Container) or is_released(loop, place):
        return (
            Exposure.VALUE
            if is_plain(value) and len(place) == 1 and _is_literal(loop, root)
            else Exposure.HANDED_ON
        )
    return Exposure.CONFINED if is_plain(value) or type(value) is Container else Exposure.SNAPSHOT


def _is_plain_attribute(loop: Loop, place: Place) -> bool:
    """A field of a library's reply, such as `response.status_code`."""
    if place[0] == loop.frame.scope.receiver or len(place) != 2:
        return False
    reads = (node for step in loop.steps if step.is_test and step.node for node in walk(step.node))
    node = next((each for each in reads if place_of(each) == place), None)
    return (
        type(node) is cst.Attribute
        and type(loop.frame.value(node.value)) is External
        and is_plain(loop.frame.value(node))
    )


def _is_literal(loop: Loop, name: str) -> bool:
    return any(
        type(each.node) in (cst.Integer, cst.Float, cst.SimpleString, cst.Name)
        for each in loop.frame.scope.bindings(name)
    )


def is_number(loop: Loop, place: Place) -> bool:
    is_stepped = any(
        write.change is Change.STEP and type(write.value) is cst.Integer
        for write in loop.dataflow.writes_to(place)
    )
    return is_stepped or any(
        type(each.node) in (cst.Integer, cst.Float) for each in loop.frame.scope.bindings(place[0])
    )


def is_switch(loop: Loop, place: Place) -> bool:
    """A `bool` parameter that the function never sets, such as `retry=True`. It chooses a mode."""
    match loop.frame.scope.bindings(place[0]) if len(place) == 1 else []:
        case [only] if type(only.node) is cst.Param:
            declared = only.node.annotation.annotation if only.node.annotation else None
            return last_name(only.node.default) in ("True", "False") or last_name(declared) == "bool"
    return False


def _is_only_compared(loop: Loop, place: Place) -> bool:
    """`state != "done"` and `node is None` ask what the name holds, not what is inside it."""
    tests = [step.node for step in loop.steps if step.is_test and place in step.reading.reads]
    return bool(tests) and all(
        type(node) is cst.Comparison and _compares_by_value(node, place) for node in tests
    )


def _compares_by_value(node: cst.Comparison, place: Place) -> bool:
    first = node.comparisons[0]
    if isinstance(first.operator, cst.In | cst.NotIn):
        return place_of(node.left) == place
    sides = [node.left, first.comparator]
    is_against_display = any(isinstance(side, cst.List | cst.Dict | cst.Set) for side in sides)
    return isinstance(first.operator, _BY_VALUE) and place in map(place_of, sides) and not is_against_display


def is_released(loop: Loop, place: Place) -> bool:
    return any(
        contains(released, place) or (released[0] == place[0] and has_attribute(released))
        for step in loop.graph.naming(place[0])
        for released in step.reading.released
    )


def may_be_alias(loop: Loop, place: Place) -> bool:
    """Whether a local was taken from another place, so that changing one changes the other."""
    return any(
        each.how in (Bound.TO_VALUE, Bound.TO_ITEM)
        and not is_plain(loop.frame.name(place[0]))
        and place_of(each.node)
        for each in loop.frame.scope.bindings(place[0])
    )
