"""`for` loops whose range is too large to be what ends them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exits import Decision
from looplint.analysis.flow.effects import Call, Change, calls_in, places_in
from looplint.analysis.flow.graph import Label, Step
from looplint.analysis.names import iterables
from looplint.analysis.names.values import Constant, name_of, number_of
from looplint.deferred import dataclass
from looplint.libraries import standard, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_HUGE = 9_999
# From here on, not even a name or a `raise` makes a cap of it.
_OUT_OF_REACH = 10**8
_MAX_NESTING = 4


@dataclass(frozen=True)
class StandIn:
    passes: float  # infinite for `sys.maxsize`
    test: Step  # the real condition


def find(loop: Loop) -> StandIn | None:
    if not isinstance(loop.node, cst.For):
        return None
    given = iterables.range_arguments(loop.frame, loop.node.iter) or []
    sizes = [_size(loop.frame, each) for each in given]
    start, stop, stride = (0, *sizes, 1) if len(sizes) == 1 else (*sizes, 1, 1, 1)[:3]
    passes = (stop - (start or 0)) / (stride or 1) if stop else 0
    # `range(1, 9999)` and `range(0, 100000, 50)` are as arbitrary as their ends.
    if not stop or stop < _HUGE or passes < _HUGE / 10 or (stop < _OUT_OF_REACH and _is_cap(loop, given)):
        return None
    ends = (
        each for each in loop.exits.decisions if each.step.is_test and each.is_final and not each.gives_up
    )
    return next((StandIn(passes, each.step) for each in ends if _is_condition(loop, each)), None)


def _size(frame: Frame, node: cst.BaseExpression, nesting: int = 0) -> float | None:
    *_, (frame, node) = iterables.unwrapped(frame, node)
    if nesting < _MAX_NESTING and type(node) is cst.Call and last_name(node) == "int" and node.args:
        return _size(frame, node.args[0].value, nesting + 1)
    if nesting < _MAX_NESTING and type(node) is cst.BinaryOperation:
        left, right = (_size(frame, each, nesting + 1) for each in (node.left, node.right))
        return None if left is None or right is None else _computed(node.operator, left, right)
    value = frame.value(node)
    if name_of(value) in standard.UNREACHABLE_COUNTS:
        return math.inf
    is_huge = type(value) is Constant and isinstance(value.value, int | float) and value.value > 2**62
    return math.inf if is_huge else number_of(value)


def _computed(sign: cst.BaseBinaryOp, left: float, right: float) -> float | None:
    match sign:
        case cst.Power() | cst.LeftShift() if left > 0 and right >= 0:
            bits = math.log2(left) * right if type(sign) is cst.Power else math.log2(left) + right
            return math.inf if not bits <= 62 else left**right if type(sign) is cst.Power else left * 2**right
        case cst.Multiply():
            return left * right
        case cst.Add():
            return left + right
        case cst.Subtract():
            return left - right
    return None


def _is_cap(loop: Loop, given: list[cst.BaseExpression]) -> bool:
    """The size is named as a limit, or reaching it is dealt with."""
    assert isinstance(loop.node, cst.For)
    names = (last_name(each) for node in given for each in walk(node))
    edges = loop.next_item.edges if loop.next_item else []
    raises = any(edge.label is Label.FALSE and type(edge.target.node) is cst.Raise for edge in edges)
    return raises or loop.node.orelse is not None or any(map(vocabulary.is_bound, names))


def _is_condition(loop: Loop, decision: Decision) -> bool:
    """It asks about the world or about work that is left, and neither tries a candidate nor converges."""
    assert isinstance(loop.node, cst.For)
    influences = loop.dataflow.influences(decision.sources)
    asked = [call for call in calls_in(influences) if call.step in loop.cycling]
    words = [last_name(each) for each in walk(decision.step.node)] if decision.step.node else []
    if any(map(_is_numeric, asked)) or any(map(vocabulary.is_numeric, words)):
        return False
    index = last_name(loop.node.target)
    if (index,) in influences:
        is_paging = vocabulary.is_page_number(index) and any(call.role is Role.UNKNOWN for call in asked)
        return is_paging or any(
            call.role in (Role.REQUEST, Role.QUERY) and _runs_dry(decision) for call in asked
        )
    writes = (write for place in places_in(decision.sources) for write in loop.dataflow.writes_to(place))
    is_drained = any(write.change is Change.SHRINK for write in writes)
    return bool(asked) or is_drained or any(step.pauses for step in loop.steps)


def _is_numeric(call: Call) -> bool:
    return call.role is Role.RANDOM or call.is_arithmetic


def _runs_dry(decision: Decision) -> bool:
    """Paging ends when nothing is found, and a search when something is."""
    return decision.stays_if_true or (
        type(decision.step.node) is cst.Comparison
        and any(last_name(each) == "len" for each in walk(decision.step.node))
    )
