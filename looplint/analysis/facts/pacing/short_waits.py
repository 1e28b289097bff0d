"""Loops that go round with no pause, but only for a moment, or on purpose."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import choices
from looplint.analysis.flow.effects import Call, calls_in
from looplint.analysis.flow.graph import Label, Step
from looplint.analysis.flow.places import place_of
from looplint.libraries import waiting
from looplint.libraries.api import Role
from looplint.source.syntax import code_of, last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def is_no_fault(loop: Loop, asked: list[Call], watched: list[Step]) -> bool:
    """Given the calls that an idle pass looks with, and its tests of what others can change."""
    if not asked:
        return all(_checks_its_own_copy(loop, test) for test in watched)
    if any(call.role is not Role.CLOCK for call in asked):
        return any(_asks_about_a_new_name(loop, call) for call in asked)
    return (
        waiting.is_made_to_burn(loop.frame.scope.name)
        or awaits_the_next_tick(loop)
        or (not watched and _ends_a_sleep(loop))
    )


def awaits_the_next_tick(loop: Loop) -> bool:
    """For a time stamp that differs from the last one. No sleep is that short."""
    return any(_asks_for_a_tick(loop, each.step) for each in loop.exits.decisions if each.step.is_test)


def _asks_for_a_tick(loop: Loop, test: Step) -> bool:
    match test.node:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(operator=how, comparator=right)]):
            is_tick = type(how) in (cst.Equal, cst.NotEqual) or (
                type(how) in (cst.LessThanEqual, cst.GreaterThan)
                and waiting.is_earlier_reading(last_name(right))
            )
            is_bare = type(left) is not cst.BinaryOperation and (place_of(right) or type(right) is cst.Call)
            calls = calls_in(choices.sources_of(loop, test))
            return is_tick and bool(is_bare) and {call.role for call in calls} - {Role.PURE} == {Role.CLOCK}
    return False


def _ends_a_sleep(loop: Loop) -> bool:
    """A sleep for most of the time comes just before it, so the spin only makes the end exact."""
    return any(
        call.role is Role.SLEEP and any(type(each.value) is cst.BinaryOperation for each in call.node.args)
        for step in loop.graph.steps
        if step not in loop.region.members
        and any(edge.target is loop.head and edge.label is Label.NEXT for edge in step.edges)
        for call in step.reading.calls
        if type(call.node) is cst.Call
    )


def _checks_its_own_copy(loop: Loop, test: Step) -> bool:
    """`seen == self.version`, with `seen` read in this pass, fails only if a writer has just cut in."""
    match test.node:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(comparator=right)]):
            return any(
                write.value and code_of(write.value) == code_of(shared) and loop.is_temporary(place)
                for copy, shared in ((left, right), (right, left))
                if (place := place_of(copy))
                for write in loop.dataflow.writes_to(place)
            )
    return False


def _asks_about_a_new_name(loop: Loop, look: Call) -> bool:
    """A search for a free name that is made from the time."""
    sources = calls_in(choices.dataflow_at(loop, look.step).deep(look.inputs))
    return look.role is Role.LOCAL and any(call.role is Role.CLOCK for call in sources)
