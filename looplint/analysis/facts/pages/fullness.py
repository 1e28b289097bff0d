"""Tests that ask whether a batch is full."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum, auto

import libcst as cst

from looplint.analysis.facts.pages.views import Code, Site
from looplint.analysis.flow.graph import Edge, Label
from looplint.analysis.flow.places import Place
from looplint.analysis.names.values import number_of
from looplint.deferred import dataclass
from looplint.source.syntax import last_name, literal_text

_ABOVE = (cst.GreaterThan, cst.GreaterThanEqual)
_BELOW = (cst.LessThan, cst.LessThanEqual)


class Trigger(Enum):
    AT_LEAST = auto()
    EXACTLY = auto()
    EVERY = auto()  # a remainder is zero


@dataclass(frozen=True)
class Fullness:
    site: Site
    full: Edge
    trigger: Trigger
    limit: Code
    measured: Place | None  # the buffer, unless a counter stands in for its length

    @property
    def size(self) -> float | None:
        return number_of(self.limit.view.frame.value(self.limit.node))


def of(site: Site, buffers: Collection[Place], tallies: Collection[Place]) -> Fullness | None:
    step = site.step
    if not step.is_test or site.code is None or (step.region and step in step.region.guard):
        return None
    match site.code.origins():  # a flag or a predicate stands for its test
        case [test] if found := _read(test, buffers, tallies):
            is_full, trigger, limit, measured = found
            label = Label.TRUE if is_full else Label.FALSE
            edge = next((each for each in step.edges if each.label is label), None)
            fullness = edge and Fullness(site, edge, trigger, limit, measured)
            return fullness if fullness and (fullness.size is None or fullness.size > 1) else None
    return None


def _read(
    test: Code, buffers: Collection[Place], tallies: Collection[Place]
) -> tuple[bool, Trigger, Code, Place | None] | None:
    """The outcome that means "full", and how that is told."""
    node = test.node
    if type(node) is not cst.Comparison:
        return _remainder(test, buffers, is_full=False)
    if len(node.comparisons) > 1:
        return None
    operator, right = node.comparisons[0].operator, node.comparisons[0].comparator
    if isinstance(operator, cst.Equal | cst.NotEqual):
        is_equal = type(operator) is cst.Equal
        if found := _remainder(test.at(node.left), buffers, is_full=is_equal):
            return found
        sides, trigger = [(node.left, right, is_equal), (right, node.left, is_equal)], Trigger.EXACTLY
    elif isinstance(operator, _ABOVE + _BELOW):
        is_above = isinstance(operator, _ABOVE)
        sides, trigger = [(node.left, right, is_above), (right, node.left, not is_above)], Trigger.AT_LEAST
    else:
        return None
    for amount, limit, is_full in sides:
        terms = _terms(test.at(amount))
        measured = next((place for each in terms if (place := _measured(each)) in buffers), None)
        if measured or any(each.place in tallies for each in terms):
            return is_full, trigger, test.at(limit), measured
    return None


def _remainder(
    code: Code, buffers: Collection[Place], *, is_full: bool
) -> tuple[bool, Trigger, Code, Place | None] | None:
    match code.node:
        case cst.BinaryOperation(left=left, operator=cst.Modulo(), right=right) if literal_text(left) is None:
            measured = _measured(code.at(left))
            return is_full, Trigger.EVERY, code.at(right), measured if measured in buffers else None
    return None


def _terms(code: Code) -> list[Code]:
    match code.node:
        case cst.BinaryOperation(left=left, operator=cst.Add(), right=right):
            return [*_terms(code.at(left)), *_terms(code.at(right))]
    return [code]


def _measured(code: Code) -> Place | None:
    match code.origins():
        case [Code(node=cst.Call(args=[cst.Arg(value=counted)]) as call) as only] if last_name(call) == "len":
            return _terms(only.at(counted))[0].place  # `len(text + line)` measures `text`
    return None
