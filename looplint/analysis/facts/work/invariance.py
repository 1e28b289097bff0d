"""Whether a call is given the same things in every pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.work.reads import medium_read_by
from looplint.analysis.flow.effects import Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Kind
from looplint.analysis.flow.places import Place
from looplint.analysis.names.values import Container
from looplint.libraries import storage
from looplint.libraries.api import Role

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_PATH_LIBRARIES = ("os.path.", "pathlib.")


def is_same_each_pass(loop: Loop, call: Call, given: Inputs) -> bool:
    inputs = loop.dataflow.deep(given)
    return (
        all(map(_is_steady, calls_in(inputs)))
        and not any(_moves(loop, place) for place in places_in(inputs))
        and not any(map(_is_chosen_in_helper, call.chain[1:]))
        and not any(map(_lacks_an_argument, call.chain[:-1]))
    )


def _lacks_an_argument(call: Call) -> bool:
    """A decorator adds one, so nothing says which parameters the others go to."""
    scope = call.target.function.scope if call.target.function else None
    if scope is None or not scope.decorators or type(call.node) is not cst.Call:
        return False
    needed = {each.name.value for each in scope.parameters if not each.default} & set(scope.positional)
    return not needed <= {scope.receiver, *call.given}


def _is_steady(call: Call) -> bool:
    """It makes a path, a connection or a model: the same one, if it is given the same."""
    connects = call.api.returns is not None and call.name in ("connect", "begin")
    return connects or call.name in storage.MODEL_GETTERS or call.library_name.startswith(_PATH_LIBRARIES)


def _moves(loop: Loop, place: Place) -> bool:
    writes = loop.dataflow.writes_to(place)
    if any(_may_move(write, place) for write in writes if write.change is Change.TOUCH):
        return True
    match [write for write in writes if write.change is not Change.TOUCH]:
        case []:
            return False
        case [only] if only.change is Change.SET and only.step.kind is Kind.ACTION:
            return not loop.is_temporary(only.place)
    return True


def _may_move(touch: Write, place: Place) -> bool:
    """An unknown call may edit a container that it is given, or advance the object whose method it is."""
    calls = [
        call for call in calls_in(touch.inputs) if call.role is Role.UNKNOWN and not medium_read_by(call)
    ]
    if len(touch.place) > len(place) or not calls:
        return False
    frame = touch.step.frame
    if len(touch.place) == 1 and type(frame.name(place[0])) is Container:
        return True
    if touch.place == (frame.scope.receiver,) and len(place) > 1:
        return len(frame.module.source.index.assigned_attributes.get(place[1], ())) > 1
    return any(
        call.name not in storage.MODEL_GETTERS and touch.place in call.chain[-1].receiver_inputs
        for call in calls
    )


def _is_chosen_in_helper(call: Call) -> bool:
    """The helper picks or builds the arguments in a way that its summary does not trace to the caller."""
    frame = call.step.frame
    dataflow = frame.summary.dataflow
    places = places_in(dataflow.deep(call.inputs))
    if frame.scope.name == "__init__" and any(place[0] == frame.scope.receiver for place in places):
        return True
    for place in places:
        for write in dataflow.writes_to(place):
            if write.change is Change.TOUCH:
                if _may_move(write, place):
                    return True
            elif write.step.conditions or write.step.handler or isinstance(write.node, cst.For):
                return True
    return False
