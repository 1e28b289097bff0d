"""What a place holds when a loop begins."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.places import Place, contains
from looplint.analysis.names import imports, members
from looplint.analysis.names.scopes import Binding, Bound, Scope
from looplint.analysis.names.values import Class, Instance, Namespace, number_of
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame


class StandIn(float):
    """A number that the code does not give, and of which only the type is known."""


_SOME_FLOAT = StandIn(1)


def writes_before(loop: Loop, place: Place) -> list[Write]:
    """In the loop's own function, in the order of the source."""
    return [
        write
        for write in loop.graph.writes_to(place[0], before=loop.head)
        if write.change is not Change.TOUCH and contains(write.place, place)
    ]


def assignment(loop: Loop, place: Place) -> Write | None:
    """The last write before the loop, if it is an assignment that every way to the loop makes."""
    for write in writes_before(loop, place)[-1:]:
        step = write.step
        is_on_the_way = (
            set(step.conditions) <= set(loop.head.conditions)
            and step.handler in (None, loop.head.handler)
            and (step.region is None or loop.head in step.region.members)
            and not _has_rival(loop, write)
        )
        if is_on_the_way and write.place == place and write.change is Change.SET:
            return write
    return None


def _has_rival(loop: Loop, write: Write) -> bool:
    """An earlier handler that sets it too."""
    return any(each.step.handler is not write.step.handler for each in writes_before(loop, write.place))


def constant(frame: Frame, place: Place) -> float | None:
    """The number that a place holds wherever it is read."""
    value = frame.name(place[0])
    for part in place[1:]:
        if isinstance(value, Instance | Class):
            value = members.member(frame.module, value, part)
        else:
            value = imports.below(frame.module, value, part) if type(value) is Namespace else None
    return number_of(value)


def default(frame: Frame, place: Place) -> float | None:
    """The number that a parameter or an attribute has unless the caller gives another."""
    if len(place) == 1:
        owner = frame.owner(place[0])
        return _first_number(owner, owner.scope.bindings(place[0])[0]) if owner else None
    holder = frame.name(place[0])
    if len(place) > 2 or type(holder) is not Instance or not holder.scope:
        return None
    for ancestor in (each for each in frame.module.lineage(holder.scope) if isinstance(each, Scope)):
        made = [each for each in ancestor.attribute_bindings(place[1]) if each[0].name == "__init__"]
        for scope, binding in made or [(ancestor, each) for each in ancestor.bindings(place[1])]:
            if binding.how is Bound.TO_VALUE:
                return _first_number(frame.module.frame(scope), binding)
    return None


def _first_number(frame: Frame, binding: Binding) -> float | None:
    match binding.node:
        case cst.Param(default=given, annotation=annotation):
            number = number_of(frame.module.frame(frame.scope.parent or frame.scope).value(given))
            is_float = annotation is not None and last_name(annotation.annotation) == "float"
            return _SOME_FLOAT if number is None and given is None and is_float else number
        case cst.Name(value=name) if binding.how is Bound.TO_VALUE and frame.scope.function:
            parameters = [each for each in frame.scope.bindings(name) if each.how is Bound.AS_PARAMETER]
            if parameters:
                return _first_number(frame, parameters[0])
    return number_of(frame.bound_value(binding))
