"""Loops that count tries: what their header gives on each pass, and which places do the counting."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.facts.retry.arithmetic import UNKNOWN, Arithmetic, Known
from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names import iterables
from looplint.analysis.names.values import name_of
from looplint.analysis.scout.idioms import Prospect
from looplint.libraries.api import Role
from looplint.source.syntax import argument, positional, unpack

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Turn(NamedTuple):
    exists: bool | None
    values: dict[Place, Known]


NO_TURN = Turn(None, {})


class Header:
    def __init__(self, arithmetic: Arithmetic, loop: Loop) -> None:
        self._arithmetic = arithmetic
        self._loop = loop

    def turn(self, number: int) -> Turn:
        node = self._loop.node
        return NO_TURN if isinstance(node, cst.While) else self._item(node.target, node.iter, number)

    def _item(self, target: cst.CSTNode, iterable: cst.BaseExpression, number: int) -> Turn:
        arithmetic, frame = self._arithmetic, self._loop.frame
        is_reversed = False
        for where, node in iterables.unwrapped(frame, iterable):
            name = name_of(where.target(node).callee) if type(node) is cst.Call else ""
            is_reversed ^= name == "reversed"
            if elements := unpack(node):
                if number >= len(elements):
                    return Turn(False, {})
                return _giving(target, arithmetic.value(elements[~number if is_reversed else number]))
            if type(node) is not cst.Call:
                continue
            if name == "enumerate" and node.args and len(names := unpack(target) or []) == 2:
                inner = self._item(names[1], node.args[0].value, number)
                counted = _giving(names[0], self._counted(argument(node, "start", 1), number))
                return Turn(inner.exists, inner.values | counted.values)
            if name == "itertools.count" and len(node.args) < 2:
                return _giving(target, self._counted(argument(node, "start", 0), number))
            if name == "range":
                return self._in_range(target, node, ~number if is_reversed else number)
        if iterables.is_endless(frame, iterable):
            return Turn(True, {})
        length = arithmetic.as_number(arithmetic.length(iterable))
        return Turn(None if length is None else number < length, {})

    def _counted(self, start: cst.BaseExpression | None, number: int) -> Known:
        first = self._arithmetic.number(start) if start else 0
        return UNKNOWN if first is None else first + number

    def _in_range(self, target: cst.CSTNode, call: cst.Call, index: int) -> Turn:
        if iterables.is_endless(self._loop.frame, call):
            return _giving(target, index)
        given = [self._arithmetic.number(each) for each in positional(call)]
        try:
            return _giving(target, range(*(int(each) for each in given))[index])  # type: ignore[arg-type]
        except IndexError:
            return Turn(False, {})
        except (TypeError, ValueError, OverflowError):  # an argument is unknown, or makes no range
            return NO_TURN


def _giving(target: cst.CSTNode, value: Known) -> Turn:
    place = place_of(target)
    return Turn(True, {place: value} if place else {})


def is_range(loop: Loop) -> bool:
    """Python's own, as opposed to a header that acts when it runs out."""
    node = loop.node
    return isinstance(node, cst.For) and iterables.range_arguments(loop.frame, node.iter) is not None


def is_schedule(loop: Loop) -> bool:
    """The items are the pauses between tries."""
    if Prospect.SLEEPS not in loop.prospects:
        return False
    items = {write.place for write in loop.next_item.reading.writes} if loop.next_item else set()
    return any(
        call.role is Role.SLEEP and not items.isdisjoint(call.sent)
        for step in loop.own_steps
        for call in step.reading.calls
    )


def counts_tries(loop: Loop) -> bool:
    """A `while`, or a `for` whose items are only numbers and which ends quietly when they run out."""
    if not loop.is_counted or (is_range(loop) and not loop.items.is_indexed):
        return True
    if loop.items.is_range or not isinstance(loop.node, cst.For):
        return False
    *_, (_, source) = iterables.unwrapped(loop.frame, loop.node.iter)
    return type(source) is not cst.Call and is_schedule(loop)  # a generator may raise at its end


def counters(loop: Loop, steps: Collection[Step]) -> set[Place]:
    """The places that these steps move on."""
    return {
        write.place
        for step in steps
        for write in step.writes
        if write.change is Change.STEP or (step is loop.next_item and write.change is Change.SET)
    }
