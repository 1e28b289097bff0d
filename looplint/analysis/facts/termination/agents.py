"""Loops that go on for as long as a language model wants them to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.exits import Decision
from looplint.analysis.facts.termination.arguments import words_in
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Step
from looplint.deferred import dataclass
from looplint.libraries import language_models, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import keywords

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_ORDERINGS = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)


@dataclass(frozen=True)
class Agent:
    turn: Call
    test: Step  # it ends the loop when the model has finished


def find_unbounded(loop: Loop) -> Agent | None:
    if loop.is_counted:
        return None
    known = [call for call in loop.calls if language_models.is_turn(call.library_name)]
    if not known and not _mentions_tools(loop):
        return None
    for decision in sorted(loop.exits.decisions, key=lambda each: (each.gives_up, not each.is_final)):
        if (turn := _turn_behind(loop, decision, known)) and _is_unbounded(loop, turn, decision):
            return Agent(turn, decision.step)
    return None


def _mentions_tools(loop: Loop) -> bool:
    sources = {loop.frame.module.source, *(call.frame.module.source for call in loop.calls)}
    return any(each.index.has_code(*language_models.SIGNS_OF_TOOLS) for each in sources)


def _words(loop: Loop, decision: Decision) -> Iterator[str]:
    """The names and strings of a test, and of the statements that make what it reads."""
    sources = loop.dataflow.sources(decision.sources)
    writers = {write.step for place in places_in(sources) for write in loop.dataflow.writes_to(place)}
    steps = {decision.step, *(each for step in writers for each in (step, *step.conditions))}
    helpers = {call.target.helper for step in steps for call in step.calls if call.target.helper}
    steps.update(step for helper in helpers for step in helper.graph.steps if step.is_test or step.is_return)
    for step in steps:
        yield from words_in(step.node.iter if type(step.node) is cst.For else step.node)


def _turn_behind(loop: Loop, decision: Decision, known: list[Call]) -> Call | None:
    """The call to the model whose reply a decision reads."""
    influences = loop.dataflow.influences(decision.sources)
    words = set(_words(loop, decision))
    asks_for_tools = any(map(language_models.ASKS_FOR_TOOL.match, words))
    if turns := [call for call in known if call in influences]:
        return turns[0] if asks_for_tools or _is_fed_back(loop, turns[0]) else None
    asked = [
        call
        for call in calls_in(loop.dataflow.sources(decision.sources)) or calls_in(influences)
        if call.role in (Role.UNKNOWN, Role.REQUEST)
        and call.step in loop.cycling
        and not call.may_be_constructor
        and not vocabulary.is_consuming(call.name)
        and (language_models.is_completion(call.name) or not vocabulary.is_status(call.name))
    ]
    says_why = any(map(language_models.SAYS_WHY_IT_STOPPED.match, words))
    for call in asked:
        if (asks_for_tools or (says_why and _offers_tools(call))) and _is_fed_back(loop, call):
            return call
    return None


def _offers_tools(call: Call) -> bool:
    return type(call.node) is cst.Call and not language_models.TOOL_OPTIONS.isdisjoint(keywords(call.node))


def _is_fed_back(loop: Loop, turn: Call) -> bool:
    """What the model is sent depends on what it said, unlike in a retry or a run through some data."""
    return any(
        each is turn or (isinstance(each, Call) and each.node is turn.node)
        for each in loop.dataflow.influences(turn.inputs)
    ) and any(
        call.role not in (Role.SLEEP, Role.CLOCK) and call.is_opaque and call.node is not turn.node
        for call in loop.calls
    )


def _is_unbounded(loop: Loop, turn: Call, decision: Decision) -> bool:
    caps = {
        each.step
        for each in loop.exits.decisions
        if _is_ordering(each.step) and any(map(language_models.is_spending, words_in(each.step.node)))
    }

    def is_checked(edge: Edge) -> bool:
        return edge.source in caps or is_failure(edge) or any(map(_waits_for_someone, edge.source.calls))

    # Someone has to notice before a stop signal helps, and a list of tool calls that fills up is no count.
    ignored = [
        bound.decision
        for bound in loop.bounds.all
        if bound.limit is Limit.STOP or _looks_for_tools(bound.decision.step)
    ]
    return loop.bounds.unbounded_cycle([turn.step, decision.step], is_checked, ignored) is not None


def _is_ordering(test: Step) -> bool:
    return type(test.node) is cst.Comparison and isinstance(test.node.comparisons[0].operator, _ORDERINGS)


def _looks_for_tools(test: Step) -> bool:
    return not _is_ordering(test) and any(map(language_models.ASKS_FOR_TOOL.match, words_in(test.node)))


def _waits_for_someone(call: Call) -> bool:
    """A person or a queue sets the pace. A tool that may ask, among others that do not, sets none."""
    is_always_made = not any(each.step.conditions for each in call.chain[1:])
    is_input = call.role is Role.PROMPT or (call.role is Role.TAKE and call.inner is None)
    return is_always_made and (is_input or language_models.is_approval(call.name))
