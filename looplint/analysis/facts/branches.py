"""What the `if`s around a step say of how often it runs."""

from __future__ import annotations

import libcst as cst

from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Label, Step, reach
from looplint.libraries import iteration, workloads
from looplint.libraries.api import Role
from looplint.source.syntax import last_name


def needs(step: Step, test: Step, outcome: Label) -> bool:
    """Only this outcome of a test around the step leads to it."""
    return step not in reach(test, lambda edge: edge.source is not test or edge.label is not outcome)


def outcome_for_nothing(test: Step) -> Label | None:
    """How a test of a bare value, or a comparison of one with None, comes out where there is none."""
    match test.node:
        case cst.Name():
            return Label.FALSE
        case cst.Comparison(
            cst.Name(), [cst.ComparisonTarget(cst.Is() | cst.IsNot() as how, cst.Name("None"))]
        ):
            return Label.TRUE if type(how) is cst.Is else Label.FALSE
    return None


def ifs_around(step: Step) -> list[tuple[Step, ...]]:
    """The operands of each `if` and `elif` that stands before the step's branch."""
    return list(dict.fromkeys(test.operands or (test,) for test in step.conditions))


def is_for_a_fault(step: Step) -> bool:
    """Its branch logs a warning, notes an error or raises one, so it is for what should not happen."""
    if not step.conditions:
        return False
    depth = len(step.conditions)
    openings = (edge.target for test in ifs_around(step)[-1] for edge in test.edges)
    for opening in (each for each in openings if each.conditions[:depth] == step.conditions):
        branch = {opening} | reach(opening, lambda edge: edge.target.conditions[:depth] == step.conditions)
        if step in branch:
            own = (each for each in branch if each.conditions == step.conditions and not each.handler)
            return any(each.region is step.region and _complains(each) for each in own)
    return False


def _complains(step: Step) -> bool:
    return type(step.node) is cst.Raise or any(map(_is_alarm, step.reading.calls))


def _is_alarm(call: Call) -> bool:
    if call.role is Role.LOG:
        return call.name in workloads.ALARM_METHODS
    return call.name in iteration.GROWING_METHODS and workloads.is_complaints(last_name(call.receiver))
