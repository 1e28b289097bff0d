"""Buffers that are filled item by item and handed on when full."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import libcst as cst

from looplint.analysis.facts.pages import buffers, fullness
from looplint.analysis.facts.pages.buffers import Effect
from looplint.analysis.facts.pages.fullness import Fullness, Trigger
from looplint.analysis.facts.pages.views import Site, View
from looplint.analysis.flow.effects import Change, Write, calls_in
from looplint.analysis.flow.graph import Edge, Label, Step, reach
from looplint.analysis.flow.places import Place, spell
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries.api import Role


@dataclass(frozen=True)
class SentBuffer:
    within: Round
    buffer: Place
    flushes: list[Site]

    @property
    def name(self) -> str:
        return spell(self.buffer)

    @property
    def flush(self) -> Site:
        return self.flushes[0]

    @property
    def fill(self) -> Site:
        return self.changes(Effect.FILL)[0][0]

    def changes(self, effect: Effect, sites: Sequence[Site] | None = None) -> list[tuple[Site, Write]]:
        return [
            (site, write)
            for site in (self.within.sites if sites is None else sites)
            for place, write in site.writes()
            if buffers.effect_on(self.buffer, place, write) is effect
        ]


@dataclass(frozen=True)
class Batch(SentBuffer):
    test: Fullness
    when_full: list[Site]

    @property
    def is_full_only_once(self) -> bool:
        """Unless it is emptied, its length never equals the limit again."""
        return self.test.trigger is Trigger.EXACTLY and self.test.measured == self.buffer

    def companions(self) -> Iterator[Batch]:
        """The lists that are filled in step with it and sent with it, as `ids` and `texts`."""
        beside = self.fill.step
        for buffer, (site, *others) in self.within.fills.items():
            is_in_step = (site.step.conditions, site.step.region) == (beside.conditions, beside.region)
            if buffer != self.buffer and is_in_step and not others and _appends(site) and _appends(self.fill):
                sent = buffers.deliveries(self.when_full, buffer, self.within.plumbing(buffer))
                if self.flush in sent:
                    yield replace(self, buffer=buffer, flushes=sent)


def _appends(site: Site) -> bool:
    return any(call.name == "append" for call in site.step.reading.calls)


class Round:
    """The code that runs once for each item: a pass of a loop, or a method that takes one item."""

    def __init__(self, view: View, steps: Sequence[Step], start: Step) -> None:
        self.view = view
        self.start = start
        self.steps = frozenset(steps)
        self.sites = list(view.sites(steps))

    @cached_property
    def fills(self) -> dict[Place, list[Site]]:
        found: dict[Place, list[Site]] = {}
        for site in self.sites:
            for place, write in site.writes():
                # A helper's own local does not outlive the round.
                if (buffer := buffers.filled_by(place, write)) and buffer[0].isidentifier():
                    found.setdefault(buffer, []).append(site)
        return found

    @cached_property
    def _tallies(self) -> set[Place]:
        """Counts that are stepped, and now and then start again."""
        writes = [each for site in self.sites for each in site.writes()]
        stepped = {place for place, write in writes if write.change is Change.STEP}
        return {place for place, write in writes if write.change is Change.SET} & stepped

    @cached_property
    def tests(self) -> list[Fullness]:
        sites = [site for site in self.sites if site.step.is_test] if self.fills else []
        return [test for site in sites if (test := fullness.of(site, self.fills, self._tallies))]

    def plumbing(self, buffer: Place) -> set[cst.CSTNode]:
        """The calls to helpers that fill or test a buffer, which is not to say that they send it."""
        views = [site.view for site in self.fills[buffer]]
        views += [view for test in self.tests for view in (test.site.view, test.limit.view)]
        return {entrance.node for view in views for entrance in view.entrances}

    def batches(self) -> Iterator[Batch]:
        for test in self.tests:
            site = test.site
            is_in_inner_loop = site.own.region is not self.start.region or (
                site.step is not site.own and site.step.region is not None
            )
            when_full = [] if is_in_inner_loop else self._when_full(test)
            for buffer in [test.measured] if test.measured else self.fills:
                if flushes := buffers.deliveries(when_full, buffer, self.plumbing(buffer)):
                    yield Batch(self, buffer, flushes, test, when_full)

    def _when_full(self, test: Fullness) -> list[Site]:
        view, step, own = test.site
        other = next(
            (edge for edge in step.edges if edge is not test.full and edge.label is not Label.RAISED), None
        )
        otherwise = self.after(other) if other else set()
        steps = [
            each
            for each in self.after(test.full)
            if (step is not own or each in self.steps) and (each not in otherwise or step in each.conditions)
        ]
        return list(view.sites(sorted(steps, key=lambda each: each.index), None if step is own else own))

    def after(self, edge: Edge) -> set[Step]:
        """The steps that an edge leads to before the next round."""
        if edge.target is self.start:
            return set()
        return {edge.target} | reach(edge.target, lambda each: each.target is not self.start)

    def before_it_is_full(self) -> list[Site]:
        """What can run while no test finds a batch full, and no timer is due."""
        full = {test.full for test in self.tests}

        def follows(edge: Edge) -> bool:
            if edge in full or edge.label is Label.RAISED:
                return False
            return edge.label is not Label.TRUE or not _reads_clock(edge.source)

        reached: dict[View, set[Step]] = {self.view: reach(self.start, follows)}
        found = []
        for site in self.sites:
            if site.step in reached.get(site.view, ()):
                found.append(site)
                for helper in (view for node, _ in site.calls() if (view := site.view.enter(node))):
                    reached[helper] = reach(helper.graph.entry, follows)
        return found


def _reads_clock(step: Step) -> bool:
    return step.is_test and any(call.role is Role.CLOCK for call in calls_in(step.reading.value))
