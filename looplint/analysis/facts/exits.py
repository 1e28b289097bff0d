"""How a loop can be left, and which tests decide that."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow import raising, summaries
from looplint.analysis.flow.effects import Call, Change, Inputs, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step, reach
from looplint.analysis.names import usage
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import network, standard, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, literal_text

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True, eq=False)
class Decision:
    """A step on whose outcome the end of the loop depends."""

    step: Step
    # What the outcome is made from, through the loop's assignments.
    sources: Inputs
    # One outcome ends the loop, with no further test that could send it round again.
    is_final: bool
    is_in_helper: bool = False

    @property
    def stays_if_true(self) -> bool:
        """Only its false outcome leads straight out of the loop."""
        region = self.step.region
        false = [edge.target for edge in self.step.edges if edge.label is Label.FALSE]
        return any(
            region is None or target not in region.members or isinstance(target.node, cst.Break | cst.Return)
            for target in false
        )

    @property
    def is_assertion(self) -> bool:
        return any(type(edge.target.node) is cst.Assert for edge in self.step.edges)

    @property
    def gives_up(self) -> bool:
        """The exit that it decides is a `raise`."""
        return any(type(edge.target.node) is cst.Raise for edge in self.step.edges)


class Exits:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop

    @cached_property
    def _leaving(self) -> list[Edge]:
        loop = self._loop
        return [edge for step in loop.steps for edge in step.edges if edge.target not in loop.cycling]

    @cached_property
    def edges(self) -> list[Edge]:
        """The exits that the loop itself spells out, as opposed to a handler round it."""
        members = self._loop.region.members
        return [edge for edge in self._leaving if edge.label is not Label.RAISED or edge.target in members]

    @cached_property
    def decisions(self) -> list[Decision]:
        loop, ahead = self._loop, self._exits_ahead()
        finals = {edge.source for edge in self.edges}
        found = {}
        for step in loop.steps:
            branches = [ahead[edge] for edge in step.edges if edge.label in (Label.TRUE, Label.FALSE)]
            if step in finals or len(set(branches)) > 1:
                inputs = step.reading.value if branches else step.inputs
                found[step] = Decision(step, loop.dataflow.direct(inputs), step in finals)
        for call in filter(_may_never_return, loop.calls):  # `if late: pytest.fail(...)`
            for test in (each for each in call.step.conditions if each in loop.cycling and each not in found):
                found[test] = Decision(test, loop.dataflow.direct(test.reading.value), is_final=False)
        self._add_flag_setters(found)
        return [*found.values(), *self._helper_decisions]

    @cached_property
    def tested(self) -> Inputs:
        """What the deciding tests are made from."""
        return frozenset().union(*(each.sources for each in self.decisions if each.step.is_test))

    def _exits_ahead(self) -> dict[Edge, int]:
        """For each edge, the exits that can be taken before the pass ends, as bits."""
        loop = self._loop
        by_edge = {edge: 0 for step in loop.steps for edge in step.edges}
        by_edge.update((edge, 1 << bit) for bit, edge in enumerate(self.edges))
        by_step = dict.fromkeys(loop.steps, 0)
        for bit, decision in enumerate(self._helper_decisions, len(self.edges)):
            by_step[decision.step] |= 1 << bit
        is_changing = True
        while is_changing:
            is_changing = False
            for step in reversed(loop.steps):
                before = by_step[step]
                for edge in step.edges:
                    if edge.target in loop.cycling and edge.target is not loop.head:
                        by_edge[edge] = by_step[edge.target]
                    by_step[step] |= by_edge[edge]
                is_changing |= by_step[step] != before
        return by_edge

    def _add_flag_setters(self, found: dict[Step, Decision]) -> None:
        """`if tries > 3: done = True` decides as much as the test of `done` does."""
        loop, pending = self._loop, list(found.values())
        while pending:
            decision = pending.pop()
            for place in places_in(decision.sources):
                for write in loop.dataflow.writes_to(place):
                    for test in write.step.conditions if write.change is Change.SET else ():
                        if test in loop.cycling and test not in found:
                            is_final = decision.is_final and write.constant is not None
                            found[test] = Decision(test, loop.dataflow.direct(test.reading.value), is_final)
                            pending.append(found[test])

    @cached_property
    def _helper_decisions(self) -> list[Decision]:
        loop = self._loop
        return [
            Decision(step, loop.dataflow.direct(inputs), is_final=False, is_in_helper=True)
            for step in loop.steps
            for call in step.reading.calls
            if call.target.helper
            for raised, inputs in summaries.ways_out_of(call)
            if not self._is_caught(step, raised)
        ]

    def _is_caught(self, step: Step, raised: str) -> bool:
        return any(
            edge.target.kind is Kind.HANDLER
            and edge.target in self._loop.cycling
            and raising.surely_catches(edge.target, raised)
            and not any(
                each.target.handler is edge.target or each.source.handler is edge.target
                for each in self.edges
            )
            for edge in step.edges
        )

    @cached_property
    def on_success(self) -> bool:
        """Whether the loop can end without an exception, and before its items do."""
        loop = self._loop
        return any(
            (edge.source is not loop.next_item or not loop.is_counted)
            and edge.label is not Label.RAISED
            and self._can_end_normally(edge.target)
            and edge.source.kind is not Kind.HANDLER
            and edge.source.handler not in loop.cycling
            for edge in self.edges
        )

    def _can_end_normally(self, start: Step) -> bool:
        members = self._loop.region.members
        raises = {step for step, _ in self._loop.graph.raises}
        ahead = {start} | reach(
            start,
            lambda edge: (
                edge.source in members and edge.source not in raises and edge.label is not Label.RAISED
            ),
        )
        return not ahead <= members

    @property
    def is_sealed(self) -> bool:
        """No exit of any kind is in sight, and nothing says that this is meant."""
        loop, frame = self._loop, self._loop.frame
        if (
            self._leaving
            or self._helper_decisions
            or loop.head.is_guarded
            or isinstance(loop.node, cst.CompFor)
        ):
            return False
        if any(vocabulary.is_exit(last_name(each.item)) for each in loop.region.contexts):
            return False  # `with pytest.raises(...)`
        if any(step.reading.yields or step.reading.suspends for step in loop.steps):
            return False
        function = frame.scope.function
        declared = function.returns.annotation if function and function.returns else None
        if (
            declared
            and (literal_text(declared) or last_name(declared)).rpartition(".")[2] in standard.NEVER_RETURNS
        ):
            return False
        for call in loop.calls:
            can_escape = not any(edge.label is Label.RAISED for edge in call.step.edges)
            if call.role is Role.EXIT or _may_never_return(call) or (call.api.raises_at_end and can_escape):
                return False
        return not (
            usage.is_caught_by_caller(frame)
            or usage.has_exiting_signal_handler(frame.module)
            or usage.is_timed(frame, loop.region.contexts)
        )


def _may_never_return(call: Call) -> bool:
    return (
        call.role in (Role.UNKNOWN, Role.LOCAL)
        and vocabulary.is_exit(call.name)
        and call.name != network.RAISES_FOR_STATUS
    )
