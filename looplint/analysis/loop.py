"""A loop, and the facts about it that all rules share. Each is worked out when first asked for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import or_

import libcst as cst

from looplint.analysis.facts import bounds, exits, items
from looplint.analysis.facts.cost import questions as cost
from looplint.analysis.facts.pacing import questions as pacing
from looplint.analysis.facts.pages import questions as pages
from looplint.analysis.facts.retry import questions as retry
from looplint.analysis.facts.state import questions as state
from looplint.analysis.facts.termination import questions as termination
from looplint.analysis.facts.work import questions as work
from looplint.analysis.flow.cycles import Avoid, Cycle, CycleFinder
from looplint.analysis.flow.dataflow import Dataflow
from looplint.analysis.flow.effects import Call, Change, Inputs
from looplint.analysis.flow.graph import Edge, Graph, Kind, Label, Region, Step, reach
from looplint.analysis.flow.places import Place, contains, overlaps
from looplint.analysis.names.iterables import asked_until_sentinel
from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.excerpt import Excerpt
from looplint.caching import cached_property


class Loop:
    def __init__(self, graph: Graph, region: Region, code: Excerpt) -> None:
        graph.frame.module.program.made.append(self)
        self.graph = graph
        self.frame = graph.frame
        self.region = region
        self.code = code
        self.node = region.node
        self.head = region.head
        self._unassigned: dict[Place, set[Step]] = {}
        self._temporary: dict[Place, bool] = {}
        self._fitting: dict[Callable[[Step], bool], int] = {}  # steps, as bits

    @property
    def prospects(self) -> Prospect:
        return self.code.prospects

    # Shape

    @cached_property
    def cycling(self) -> set[Step]:
        """The steps that can be followed by another pass."""
        members = self.region.members
        sources = defaultdict(list)
        for step in reach(self.head, lambda edge: edge.target in members):
            for edge in step.edges:
                sources[edge.target].append(step)
        found: set[Step] = set()
        pending = [self.head]
        while pending:
            fresh = [step for step in sources[pending.pop()] if step not in found]
            found.update(fresh)
            pending.extend(fresh)
        return found

    @cached_property
    def steps(self) -> list[Step]:
        """The cycling steps, in the order of the source."""
        return sorted(self.cycling, key=lambda step: step.index)

    @cached_property
    def own_steps(self) -> list[Step]:
        """The cycling steps that are in no inner loop."""
        return [step for step in self.steps if step.region is self.region]

    @cached_property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    @cached_property
    def dataflow(self) -> Dataflow:
        return Dataflow(write for step in self.steps for write in step.writes)

    @cached_property
    def next_item(self) -> Step | None:
        step = self.head.edges[0].target if self.head.edges else None
        return step if step and step.kind is Kind.NEXT_ITEM and step.region is self.region else None

    @cached_property
    def is_counted(self) -> bool:
        """A `for` that ends when its items do."""
        if isinstance(self.node, cst.While):
            return False
        return self.has_items and not asked_until_sentinel(self.frame, self.node.iter)

    @property
    def has_items(self) -> bool:
        """A `for` that can run out, if only because `iter(f, sentinel)` meets its sentinel."""
        return self.next_item is not None and any(edge.label is Label.FALSE for edge in self.next_item.edges)

    # Paths

    @cached_property
    def finder(self) -> CycleFinder:
        return CycleFinder(self)

    def cycle(self, through: Sequence[Step | Edge] = (), avoid: Avoid = lambda _: False) -> Cycle | None:
        """A way round that passes all of `through`, takes no avoided edge, and can be repeated."""
        return self.finder.find(through, avoid)

    def reached_from(self, start: Step, avoid: Avoid) -> set[Step]:
        """The steps that can follow a step within one pass. The head is among them if the pass can end."""
        return reach(
            start,
            lambda edge: (
                edge.target in self.cycling
                and (edge.source is not self.head or start is self.head)
                and not avoid(edge)
            ),
        )

    def bypasses(self, edge: Edge, step: Step) -> bool:
        """Whether an edge is the branch that goes past a step, of a test that the step stands under."""
        return edge.source in step.conditions and not self._leads_to(edge, step)

    def controls(self, test: Step, step: Step) -> bool:
        """Whether a pass that goes on reaches a step on one branch of a test, and not on the other."""
        branches = (
            edge for edge in test.edges if edge.target in self.cycling and edge.label is not Label.RAISED
        )
        return {self._leads_to(edge, step) for edge in branches} == {True, False}

    def _leads_to(self, edge: Edge, step: Step) -> bool:
        following = edge.target
        return following is step or (following is not self.head and self.precedes(following, step))

    def precedes(self, one: Step, other: Step) -> bool:
        """`other in reached_from(one)` with nothing avoided, for those who ask about many steps."""
        if one not in self.cycling:
            return other in self.reached_from(one, lambda _: False)
        return other in self.cycling and bool(self._ahead[one] >> self._bits[other] & 1)

    def ahead_of_only(
        self, starts: Iterable[Step], other: Step, fits: Callable[[Step], bool]
    ) -> Iterator[Step]:
        """The fitting steps of a pass from any of some starts on, but for those from another on."""
        if fits not in self._fitting:
            fitting = (step for step in self.steps if step is not self.head and fits(step))
            self._fitting[fits] = sum(1 << self._bits[step] for step in fitting)

        def onward(start: Step) -> int:
            is_inside = start in self.cycling and start is not self.head
            return (self._ahead[start] | 1 << self._bits[start]) if is_inside else 0

        bits = reduce(or_, map(onward, starts), 0) & ~onward(other) & self._fitting[fits]
        while bits:
            yield self.steps[highest := bits.bit_length() - 1]
            bits ^= 1 << highest

    @cached_property
    def _bits(self) -> dict[Step, int]:
        return {step: bit for bit, step in enumerate(self.steps)}

    @cached_property
    def _ahead(self) -> dict[Step, int]:
        """For each step, those that can follow it within one pass, as bits."""
        ahead, is_changing = dict.fromkeys(self.steps, 0), True
        while is_changing:  # more than twice only for the way back in an inner loop
            is_changing = False
            for step in reversed(self.steps):
                before = ahead[step]
                for target in (edge.target for edge in step.edges if edge.target in ahead):
                    ahead[step] |= 1 << self._bits[target] | (0 if target is self.head else ahead[target])
                is_changing |= ahead[step] != before
        return ahead

    def is_conditional(self, step: Step) -> bool:
        """Whether a step stands under an `if` inside the loop."""
        return len(step.conditions) > len(self.head.conditions)

    # Places

    def is_invariant(self, inputs: Inputs) -> bool:
        """Nothing that the loop visibly does can change these."""
        return not any(
            isinstance(each, Call)
            or any(write.change is not Change.TOUCH for write in self.dataflow.writes_to(each))
            for each in inputs
        )

    def is_renewed(self, place: Place) -> bool:
        """Every pass assigns the place afresh."""
        return self.head not in self._before_assigning(place)

    def is_temporary(self, place: Place) -> bool:
        """No pass reads the value that the pass before left in it."""
        if place not in self._temporary:
            is_set = any(
                write.change is Change.SET and contains(write.place, place)
                for write in self.dataflow.writes_to(place)
            )
            self._temporary[place] = is_set and not any(
                _reads_old_value(step, place) for step in self._before_assigning(place)
            )
        return self._temporary[place]

    def _before_assigning(self, place: Place) -> set[Step]:
        if place not in self._unassigned:
            self._unassigned[place] = self.reached_from(self.head, lambda edge: _assigns(edge, place))
        return self._unassigned[place]

    # What rules ask

    @cached_property
    def exits(self) -> exits.Exits:
        return exits.Exits(self)

    @cached_property
    def bounds(self) -> bounds.Bounds:
        return bounds.Bounds(self)

    @cached_property
    def items(self) -> items.Items:
        return items.Items(self)

    @cached_property
    def termination(self) -> termination.OfLoop:
        return termination.OfLoop(self)

    @cached_property
    def retry(self) -> retry.OfLoop:
        return retry.OfLoop(self)

    @cached_property
    def pacing(self) -> pacing.OfLoop:
        return pacing.OfLoop(self)

    @cached_property
    def cost(self) -> cost.OfLoop:
        return cost.OfLoop(self)

    @cached_property
    def work(self) -> work.OfLoop:
        return work.OfLoop(self)

    @cached_property
    def pages(self) -> pages.OfLoop:
        return pages.OfLoop(self)

    @cached_property
    def state(self) -> state.OfLoop:
        return state.OfLoop(self)


def _assigns(edge: Edge, place: Place) -> bool:
    return any(
        write.change is Change.SET and contains(write.place, place)
        for write in (() if edge.label is Label.RAISED else edge.source.reading.writes)
    )


def _reads_old_value(step: Step, place: Place) -> bool:
    if any(type(write.node) is cst.NamedExpr and write.place == place for write in step.reading.writes):
        return False
    return any(overlaps(place, read) for read in step.reading.reads)
