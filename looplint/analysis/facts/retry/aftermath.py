"""Whether the code after a retry can tell that every try has failed."""

from __future__ import annotations

from collections.abc import Iterable

import libcst as cst

from looplint.analysis.facts.retry import results, starts
from looplint.analysis.facts.retry.replay import Exit, Replay
from looplint.analysis.facts.retry.retries import Retry
from looplint.analysis.flow.cycles import Avoid
from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Kind, Label, Step, reach
from looplint.analysis.flow.places import Place, contains, overlaps, place_of, spell
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import network, vocabulary
from looplint.libraries.api import INERT, Role
from looplint.source.syntax import last_name, walk

_NO_ACTION = INERT | {Role.SLEEP, Role.CLOCK, Role.RANDOM}


@dataclass(frozen=True)
class Sequel:
    outcome: str  # to follow "when every try fails,"
    use: Step | None = None  # where the result that never came is read
    dead_test: Step | None = None
    is_declared: bool = False  # the function says that it may give no result, or its callers check


class Aftermath:
    def __init__(self, retry: Retry, replay: Replay, counters: set[Place], limits: set[Step]) -> None:
        self._retry = retry
        self._failure = retry.failure
        self._loop = replay.loop
        self._replay = replay
        self._counters = counters
        self._limits = limits

    def quiet_sequel(self, way_out: Exit, last_words: set[Step]) -> Sequel | None:
        """None if the code that follows raises, falls back, or looks at how the loop ended."""
        loop = self._loop
        settled = self._settled_tests(way_out)
        after = self._ahead(
            [way_out.edge.target],
            lambda edge: edge.source in settled and (edge.label is Label.TRUE) != settled[edge.source],
        )
        if self._only_raises(after):
            return None
        own = (after - self._after_success) | last_words
        is_generator = loop.frame.scope.body.is_generator
        if not self._after_success or any(self._is_action(step, is_generator) for step in own):
            return None
        told = (step for step in after if any(test in settled for test in step.conditions))
        if any(
            call.role is Role.LOG and step not in loop.region.members for step in told for call in step.calls
        ):
            return None  # it looks at the count, and says that the tries ran out
        steps = sorted(after - settled.keys(), key=lambda step: step.index)
        use = next(((step, place) for step in steps for place in self._results if _reads(step, place)), None)
        is_unbound = use is not None and self._is_unbound(use[1])
        if any(map(self._is_last_try, steps)) or self._is_noticed(steps, is_unbound):
            return None
        dead = next((test for test in settled if test in after and _raises_on_a_branch(test)), None)
        if use:
            is_returned = use[0].is_return and not is_unbound
            if is_returned and self._starts_as_false(use[1]):
                return None  # which is how the function says that it has failed
            return Sequel(
                f"`{spell(use[1])}` is {'unbound' if is_unbound else 'used as if one had worked'}",
                use[0],
                dead,
                is_returned and results.may_be_missing(loop.frame),
            )
        if self._returned and not any(step.is_return for step in after):
            is_flag = all(last_name(each) in ("True", "False") for each in self._returned)
            return Sequel(
                f"`{loop.frame.scope.name}` returns `None` and the error is lost",
                None,
                dead,
                is_flag or results.may_be_missing(loop.frame),
            )
        is_logged = any(step.reading.calls and not step.pauses for step in own)
        is_yielding = any(step.reading.yields for step in loop.steps)
        outcome = (
            "the generator ends as if it were complete"
            if is_yielding
            else "the code goes on as if one had worked"
        )
        return Sequel(outcome, None, dead, is_logged)

    def _only_raises(self, after: set[Step]) -> bool:
        """Every way on ends in a `raise`, even if some other exit of the loop shares it."""
        graph = self._loop.graph
        heads = {region.head for region in graph.regions if self._loop.head in region.members}
        lasts = [
            step
            for step in after - heads
            if any(edge.target is graph.end or edge.target in heads for edge in step.edges)
        ]
        return bool(lasts) and all(type(step.node) is cst.Raise for step in lasts)

    def _ahead(self, firsts: Iterable[Step], avoid: Avoid = lambda _: False) -> set[Step]:
        """What runs from some steps on, until the function or the pass of an outer loop ends."""
        loop, found = self._loop, set()
        heads = {region.head for region in loop.graph.regions if loop.head in region.members}
        for first in firsts:
            found.add(first)
            found |= reach(
                first,
                lambda edge: edge.source not in heads and edge.label is not Label.RAISED and not avoid(edge),
            )
        return found

    @cached_property
    def _worked(self) -> set[Step]:
        """The rest of a pass in which the call has worked."""
        tried, failure = self._retry.call.step, self._failure
        return {tried} | self._loop.reached_from(
            tried, lambda edge: edge is failure.edge or edge.target.kind is Kind.HANDLER
        )

    @cached_property
    def _after_success(self) -> set[Step]:
        loop, failure, worked = self._loop, self._failure, self._worked
        return self._ahead(
            edge.target
            for edge in loop.exits.edges
            if (edge.source in worked or edge.source in loop.region.guard)
            and not self._is_switch(edge.source)
            and edge.source not in self._limits
            and edge.target.kind is not Kind.HANDLER
            and edge is not failure.edge
            and type(edge.target.node) is not cst.Raise
        )

    def _is_switch(self, test: Step) -> bool:
        """`limit == -1` in `while tries < limit or limit == -1` says nothing of a success."""
        limits = (each.reading.value for each in test.operands if each in self._limits)
        return self._loop.is_invariant(test.reading.value) and any(
            test.reading.value <= each for each in limits
        )

    @cached_property
    def _returned(self) -> list[cst.BaseExpression]:
        """What a try that works returns."""
        steps = (self._after_success & self._loop.region.members) | self._worked
        values = (step.node.value for step in steps if type(step.node) is cst.Return)
        return [each for each in values if each and last_name(each) != "None"]

    def _settled_tests(self, way_out: Exit) -> dict[Step, bool]:
        """The tests of the count after the loop, with their outcome."""
        found = {}
        for step in self._ahead([way_out.edge.target]):
            if step.is_test and step.node and not self._counters.isdisjoint(step.reading.value):
                truth = self._replay.truth(step.node, way_out.state)
                if truth is not None:
                    found[step] = truth
        return found

    def _is_action(self, step: Step, is_generator: bool) -> bool:
        if step.is_return:
            return not is_generator
        if isinstance(step.node, cst.Raise | cst.Assert | cst.Continue) and step not in self._loop.cycling:
            return True
        if step.reading.yields or any(write.change is not Change.TOUCH for write in step.reading.writes):
            return step.kind is not Kind.HANDLER
        return any(
            call.role not in _NO_ACTION and not vocabulary.is_report(call.name) for call in step.reading.calls
        )

    @cached_property
    def _writes(self) -> list[Write]:
        steps = sorted(self._loop.region.members, key=lambda step: step.index)
        return [write for step in steps for write in step.writes if write.change is not Change.TOUCH]

    @cached_property
    def _results(self) -> list[Place]:
        """Where a try that works leaves what it got."""
        return [
            write.place
            for write in self._writes
            if write.step.index >= self._retry.call.step.index
            and write.step.handler is self._loop.head.handler
            and write.step.kind is not Kind.HANDLER
            and not write.constant
            and not write.through
            and write.change is Change.SET
        ]

    def _is_unbound(self, place: Place) -> bool:
        loop = self._loop
        if self._failure.step.kind is not Kind.HANDLER or loop.bounds.is_shared(place):
            return False
        is_parameter = any(each.name.value == place[0] for each in loop.frame.scope.parameters)
        is_set_anyway = any(
            write.place == place
            and (
                write.step.handler is self._failure.step or write.step.index < self._failure.edge.source.index
            )
            for write in self._writes
        )
        return not (is_parameter or is_set_anyway or starts.writes_before(loop, place))

    def _starts_as_false(self, place: Place) -> bool:
        first = starts.assignment(self._loop, place)
        return bool(first and first.constant and first.constant.value is False)

    def _is_last_try(self, step: Step) -> bool:
        tried = self._retry.call
        return step not in self._loop.region.members and any(
            call.node is tried.node or str(call) == str(tried.site) for call in step.calls
        )

    @cached_property
    def _signals(self) -> list[Place]:
        """Flags, counts and kept errors: reading one at all is asking how the loop ended."""
        return [
            write.place
            for write in self._writes
            if write.constant or write.place in self._counters or self._failure.is_followed_by(write.step)
        ]

    def _is_noticed(self, steps: list[Step], is_unbound: bool) -> bool:
        loop = self._loop
        if any(
            write.constant and loop.bounds.is_shared(write.place) and write.place not in self._counters
            for write in self._writes
        ):
            return True  # other code can read the flag
        for step in steps:
            is_log = any(call.role is Role.LOG for call in step.reading.calls)
            if not is_log and any(_reads(step, place) for place in self._signals):
                return True
            if not is_unbound and not is_log and self._examines_result(step):
                return True
        return False

    def _examines_result(self, step: Step) -> bool:
        reading, tried = step.reading, self._retry.call
        is_choice = step.is_test or any(
            isinstance(node, cst.IfExp | cst.BooleanOperation | cst.Comparison) for node in _expressions(step)
        )
        if is_choice and any(_reads(step, place) for place in self._results):
            return True
        if step.is_test and not self._results:  # `if not link.is_up():`
            return any(isinstance(each, tuple) and _reads(step, each) for each in tried.site.inputs)
        replies = {write.place for write in tried.step.reading.writes if write.change is Change.SET}
        if self._failure.step.kind is Kind.HANDLER and self._failure.edge.source is tried.step:
            checks = (call for call in step.calls if call.target.helper and call.target.helper.graph.raises)
            return any(not replies.isdisjoint(call.sent) for call in checks)
        # The last reply is there, with its status, for whoever is given it.
        returned = place_of(step.node.value) if type(step.node) is cst.Return else None
        return (
            returned in replies
            or not replies.isdisjoint(reading.released)
            or any(call.name == network.RAISES_FOR_STATUS for call in reading.calls)
            or any(
                place[-1] in network.STATUS_ATTRIBUTES | network.SUCCESS_ATTRIBUTES for place in reading.reads
            )
        )


def _expressions(step: Step) -> Iterable[cst.CSTNode]:
    return walk(step.node) if step.node and step.kind is Kind.ACTION else ()


def _reads(step: Step, place: Place) -> bool:
    return any(
        contains(place, read) or (step.is_test and overlaps(place, read)) for read in step.reading.reads
    )


def _raises_on_a_branch(test: Step) -> bool:
    return any(type(step.node) is cst.Raise and test in step.conditions for step in test.frame.graph.steps)
