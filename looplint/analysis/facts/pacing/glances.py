"""Calls that, as they are made, look for something without waiting for it."""

from __future__ import annotations

import libcst as cst

from looplint.analysis.flow.effects import Call
from looplint.analysis.names.values import NONE, Constant
from looplint.libraries import waiting
from looplint.libraries.api import Parameter, Role
from looplint.libraries.waiting import Glance
from looplint.source.syntax import argument, is_spread, last_name, walk

_ZEROES = (Constant(0), Constant(False))


def glance_of(call: Call) -> Glance | None:
    node = call.node
    if type(node) is not cst.Call or is_spread(node) or call.role is Role.HELPER:
        return None
    if known := waiting.GLANCES.get(call.library_name):
        return known if _is_at_once(call, node, known) else None
    if call.receiver is None:
        return None
    if call.name in waiting.GLANCING_METHODS and not node.args:
        return waiting.GLANCING_METHODS[call.name]
    if (known := waiting.GLANCING_BY_KEYWORD.get(call.name)) and _is_at_once(call, node, known):
        return known
    if call.role is Role.SHRINK:
        return waiting.CONTAINER_TAKES.get(call.name)
    return waiting.CHILD_POLL if _is_child_poll(call, node) else None


def has_no_wait_flag(call: Call) -> bool:
    return any(last_name(node) in waiting.NO_WAIT_FLAGS for node in walk(call.node))


def _is_at_once(call: Call, node: cst.Call, glance: Glance) -> bool:
    def given(parameters: tuple[Parameter, ...]) -> list[object]:
        return [call.frame.value(value) for each in parameters if (value := argument(node, *each))]

    if glance.needs_zero:
        return any(value in _ZEROES for value in given(glance.needs_zero))
    harmless = (NONE,) if glance.zero_is_for_ever else _ZEROES
    return all(value in harmless for value in given(glance.waits_with))


def _is_child_poll(call: Call, node: cst.Call) -> bool:
    """Other things have a `poll` that blocks, but their result is kept and not just compared with None."""
    if call.name != "poll" or node.args or call.step.node is None:
        return False
    return any(
        type(test) is cst.Comparison
        and test.left is node
        and call.frame.value(test.comparisons[0].comparator) == NONE
        for test in walk(call.step.node)
    )
