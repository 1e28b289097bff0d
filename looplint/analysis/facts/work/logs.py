"""Lines that are logged at the info level for every item."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.one_offs import is_one_off
from looplint.analysis.facts.sizes import Size, size_of_loop
from looplint.analysis.facts.work import passes
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, Change
from looplint.analysis.names import iterables
from looplint.analysis.names.values import name_of
from looplint.libraries import workloads
from looplint.libraries.api import INERT, Role
from looplint.source.syntax import argument, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def find(loop: Loop) -> Call | None:
    """The first such line: the cure is one for the whole loop."""
    logs = [call for call in passes.own_calls(loop) if _is_info(call)]
    if not logs or not passes.is_over_data(loop) or _has_large_items(loop):
        return None
    if loop.items.is_schema or passes.is_a_sequence(loop) or is_one_off(loop.frame) or _is_a_report(loop):
        return None
    found = next((call for call in logs if _is_unconditional(loop, call)), None)
    return (
        found
        if found and _does_work(loop) and not _is_a_search(loop) and size_of_loop(loop) is Size.DATA
        else None
    )


def _is_a_search(loop: Loop) -> bool:
    """It tries servers or candidates in turn, and stops at the first that will do."""
    return any(isinstance(each, cst.Break | cst.Return) for each in walk(loop.node))


def _does_work(loop: Loop) -> bool:
    """A loop that only logs is a listing, such as a summary or a dry run, and the lines are its purpose."""
    readings = [step.reading for step in loop.steps if step is not loop.next_item and not step.is_test]
    return any(
        each.yields
        or any(call.role not in INERT for call in each.calls)
        or any(len(write.place) > 1 or write.change is not Change.SET for write in each.writes)
        for each in readings
        if not any(call.role is Role.LOG for call in each.calls)
    )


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
    """The items are the workers that a program starts, or the lines of a child process."""
    sources = () if isinstance(loop.node, cst.While) else iterables.unwrapped(loop.frame, loop.node.iter)
    return any(workloads.is_worth_a_line(last_name(node)) for _, node in sources)


def _is_unconditional(loop: Loop, call: Call) -> bool:
    step = call.step
    if step.handler in loop.cycling or loop.is_conditional(step) or passes.is_fallback(call):
        return False
    return not loop.cycle(avoid=lambda edge: edge.source is step or is_failure(edge))
