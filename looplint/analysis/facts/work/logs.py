"""Lines that are logged at the info level for every item."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.migrations import is_migration
from looplint.analysis.facts.work import passes
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call
from looplint.analysis.names import iterables
from looplint.analysis.names.values import name_of
from looplint.libraries import workloads
from looplint.libraries.api import Role
from looplint.source.syntax import argument, last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def find(loop: Loop) -> Call | None:
    """The first such line: the cure is one for the whole loop."""
    logs = [call for call in passes.own_calls(loop) if _is_info(call)]
    if not logs or not passes.is_over_data(loop) or _has_large_items(loop):
        return None
    if (
        loop.items.is_schema
        or passes.is_a_sequence(loop)
        or is_migration(loop.frame.module)
        or _is_a_report(loop)
    ):
        return None
    return next((call for call in logs if _is_unconditional(loop, call)), None)


def _is_info(call: Call) -> bool:
    if call.role is not Role.LOG or type(call.node) is not cst.Call:
        return False
    if call.name == "log":
        return name_of(call.frame.value(argument(call.node, "level", 0))) == workloads.INFO_LEVEL
    return call.name in workloads.INFO_METHODS


def _has_large_items(loop: Loop) -> bool:
    """Each item is a batch or a job, and a line for each is how one follows the progress."""
    has_inner_loop = len(loop.own_steps) < len(loop.steps)
    return has_inner_loop or any(call.pauses or call.role is Role.PROCESS for call in loop.calls)


def _is_a_report(loop: Loop) -> bool:
    """The items are the workers that a program starts, or the lines of a summary."""
    sources = () if isinstance(loop.node, cst.While) else iterables.unwrapped(loop.frame, loop.node.iter)
    return any(workloads.is_worth_a_line(last_name(node)) for _, node in sources)


def _is_unconditional(loop: Loop, call: Call) -> bool:
    step = call.step
    if step.handler in loop.cycling or passes.is_fallback(call):
        return False
    return not loop.cycle(avoid=lambda edge: edge.source is step or is_failure(edge))
