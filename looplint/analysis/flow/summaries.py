"""What a helper does, and the same in the terms of its caller."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.dataflow import Dataflow
from looplint.analysis.flow.effects import NOTHING, Call, Change, Inputs, Write
from looplint.analysis.flow.places import Place, place_of
from looplint.caching import cached_property
from looplint.libraries import standard
from looplint.libraries.api import INERT, MUTATORS, REMOTE, Role

if TYPE_CHECKING:
    from looplint.analysis.flow.graph import Step
    from looplint.analysis.names.frames import Frame

# Functions that descend a tree would otherwise name every path through it.
_LONGEST_PLACE = 4


class Summary:
    """Each part is worked out when first asked for."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    @cached_property
    def _steps(self) -> list[Step]:
        return self.frame.graph.reachable

    @cached_property
    def dataflow(self) -> Dataflow:
        return Dataflow(write for step in self._steps for write in step.writes)

    @cached_property
    def is_cached(self) -> bool:
        return not standard.CACHING_DECORATORS.isdisjoint(self.frame.scope.decorators)

    @cached_property
    def calls(self) -> list[Call]:
        """The calls that matter, each once, down through further helpers."""
        found: dict[Hashable, Call] = {}
        for call in (call for step in self._steps for call in step.calls):
            if (
                call.role not in INERT
                and call.role not in MUTATORS
                and not (self.is_cached and call.role in REMOTE)
            ):
                found.setdefault(_identity(call), call)
        return list(found.values())

    @cached_property
    def calls_by_identity(self) -> dict[Hashable, Call]:
        return {_identity(call): call for call in self.calls}

    @cached_property
    def writes(self) -> list[Write]:
        """The writes that a caller can see."""
        found: dict[tuple[Place, Change, int], Write] = {}
        for write in (write for step in self._steps for write in step.writes):
            is_rebinding = len(write.place) == 1 and write.change in (Change.SET, Change.STEP)
            if not (is_rebinding and self.frame.scope.bindings(write.place[0])):
                found.setdefault((write.place, write.change, id(write.node)), write)
        return list(found.values())

    @cached_property
    def result(self) -> Inputs:
        """What the value that is returned or yielded is made from, and what chooses between several."""
        steps = [step for step in self._steps if step.is_return]
        if self.frame.scope.body.is_generator:
            inputs = NOTHING.union(*(step.inputs for step in self._steps))
        else:
            inputs = NOTHING.union(*(step.reading.value for step in steps))
            if len(steps) > 1:
                inputs = inputs.union(*(step.reading.value for step in self._steps if step.is_test))
                inputs = inputs.union(*(step.inputs for step in self._steps if step.is_guarded))
        return self.dataflow.sources(inputs)

    @cached_property
    def ways_out(self) -> list[tuple[str, Inputs]]:
        """Each exception raised on purpose, by name, with what the tests that lead there read."""
        found = [
            (name, self.dataflow.direct(NOTHING.union(*(test.reading.value for test in step.conditions))))
            for step, name in self.frame.graph.raises
        ]
        for step in self._steps:
            for call in step.reading.calls:
                if call.role is Role.EXIT or (call.target.helper and not step.is_guarded):
                    own = NOTHING.union(*(test.reading.value for test in step.conditions))
                    inner = ways_out_of(call) if call.target.helper else [("SystemExit", NOTHING)]
                    found.extend((name, self.dataflow.direct(own | inputs)) for name, inputs in inner)
        merged: dict[str, Inputs] = {}
        for name, inputs in found:
            merged[name] = merged.get(name, NOTHING) | inputs
        return list(merged.items())


class _Lifted(Call):
    """A call inside a helper, as the helper's caller sees it."""

    outer: Call
    inner: Call

    def __init__(self, outer: Call, inner: Call) -> None:
        super().__init__(inner.node, outer.step, inner.frame, inner.target)
        self.outer, self.inner = outer, inner
        self.is_awaited = inner.is_awaited
        self.is_repeated = outer.is_repeated or inner.is_repeated or inner.step.region is not None
        self.receiver = inner.receiver

    @cached_property
    def inputs(self) -> Inputs:
        return _lift_inputs(self.outer, _summary(self.outer).dataflow.sources(self.inner.inputs))

    @property
    def pauses(self) -> bool:
        function, statement = _summary(self.outer).frame.scope.function, self.step.node
        is_dropped = type(statement) is cst.Expr and statement.value is self.outer.node
        return self.inner.pauses and not (is_dropped and function and function.asynchronous)

    @cached_property
    def sent(self) -> Inputs:
        return _lift_inputs(self.outer, _summary(self.outer).dataflow.sources(self.inner.sent))


def _identity(call: Call) -> Hashable:
    """Its place in the code. Whether it has a time limit also depends on the arguments that led there."""
    return (id(call.node), *call.frame.arguments.items()) if call.api.timeout else id(call.node)


def _summary(call: Call) -> Summary:
    assert call.target.helper
    return call.target.helper.summary


def _lift(outer: Call, inner: Call) -> Call:
    # One object for each call, however it was reached, so that sets of inputs can be compared.
    lifted = outer.step.lifted
    key = (outer, _identity(inner))
    if key not in lifted:
        if type(inner) is _Lifted:  # of several ways down to a call the first counts, whichever is asked for
            inner = _summary(outer).calls_by_identity.get(key[1], inner)
        lifted[key] = _Lifted(outer, inner)
    return lifted[key]


def calls_below(call: Call) -> list[Call]:
    return [_lift(call, inner) for inner in _summary(call).calls]


def result_of(call: Call) -> Inputs:
    if call.target.function is not call.target.callee:  # a constructor
        return call.inputs
    return _lift_inputs(call, _summary(call).result)


def ways_out_of(call: Call) -> list[tuple[str, Inputs]]:
    return [(name, _lift_inputs(call, inputs)) for name, inputs in _summary(call).ways_out]


def writes_below(call: Call) -> list[Write]:
    summary = _summary(call)
    found = []
    for write in summary.writes:
        if (place := _lift_place(call, write.place)) and (
            len(place) <= _LONGEST_PLACE or write.change is not Change.TOUCH
        ):
            inputs = write.inputs
            if write.change is not Change.TOUCH:
                conditions = (test.reading.value for test in write.step.conditions)
                inputs = summary.dataflow.direct(inputs.union(*conditions))
            lifted = _lift_inputs(call, inputs)
            found.append(Write(place, write.change, lifted, write.node, call.step, write.value, through=call))
    return found


def outermost_place(call: Call, place: Place | None) -> Place | None:
    """A place of the helper that makes a call, as the outermost caller names it."""
    for link in reversed(call.chain[:-1]):
        place = _lift_place(link, place) if place else None
    return place


def _argument(call: Call, name: str) -> cst.BaseExpression | None:
    function = call.target.function
    assert function
    given = call.given
    if name == function.scope.receiver and name not in given and call.target.function is call.target.callee:
        return call.receiver
    return given.get(name)


def _lift_place(call: Call, place: Place) -> Place | None:
    if place[0] not in call.lifted_names:
        call.lifted_names[place[0]] = _lift_name(call, place[0])
    owner = call.lifted_names[place[0]]
    return owner + place[1:] if owner else None


def _lift_name(call: Call, name: str) -> Place | None:
    if not _summary(call).frame.scope.bindings(name):
        return (name,)
    argument = _argument(call, name)
    is_super = type(argument) is cst.Call and argument is call.receiver and call.frame.scope.receiver
    return (call.frame.scope.receiver,) if is_super else place_of(argument)


def _lift_inputs(call: Call, inputs: Inputs) -> Inputs:
    found: set[Place | Call] = set()
    parameters = _summary(call).frame.scope.parameters_by_name
    for each in inputs:
        if isinstance(each, Call):
            found.add(_lift(call, each))
            continue
        place = _lift_place(call, each)
        if place:
            found.add(place[:_LONGEST_PLACE])
        if each[0] in parameters:
            argument = _argument(call, each[0])
            if argument is None:  # `*args`, `**kwargs`, or what they may fill
                is_catch_all = parameters[each[0]].star in ("*", "**") or _has_spread(call)
                found.update(*call.argument_inputs.values() if is_catch_all else ())
            else:
                given = (
                    call.receiver_inputs if argument is call.receiver else call.argument_inputs[id(argument)]
                )
                found.update(given - {place_of(argument)} if place else given)
    return frozenset(found)


def _has_spread(call: Call) -> bool:
    return type(call.node) is cst.Call and any(each.star for each in call.node.args)
