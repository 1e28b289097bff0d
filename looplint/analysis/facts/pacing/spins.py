"""Loops that wait by going round as fast as they can."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exposure import Exposure, exposure
from looplint.analysis.facts.pacing import choices, idling, services, short_waits
from looplint.analysis.facts.pacing.glances import glance_of, has_no_wait_flag
from looplint.analysis.facts.pacing.hunches import Vague
from looplint.analysis.facts.pacing.idling import Outcome
from looplint.analysis.facts.termination import reads
from looplint.analysis.flow.effects import Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step
from looplint.analysis.flow.places import Place, overlaps, place_of
from looplint.analysis.flow.summaries import outermost_place
from looplint.analysis.names import members
from looplint.analysis.names.scopes import Binding
from looplint.analysis.names.values import Constant
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import waiting
from looplint.libraries.api import Role
from looplint.source.syntax import argument, positional, quote

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class Spin:
    look: cst.CSTNode | None  # the call or test that is repeated; None if the loop is empty
    cure: str = ""
    put_back: Call | None = None
    suspends: bool = False  # as `await asyncio.sleep(0)` does
    skipped_pause: Step | None = None
    judge: idling.Judge | None = None  # the one that found the idle pass

    def __str__(self) -> str:
        return quote(self.look) if self.look else ""


def find(loop: Loop) -> Spin | None:
    if not services.is_open_ended(loop):
        return None
    if all(step is loop.head or type(step.node) in (cst.Pass, cst.Continue) for step in loop.steps):
        return Spin(None)
    judges = [SpinJudge(loop), *(_PutBackJudge(loop, *pair) for pair in _put_backs(loop))]
    if (ended := _reads_in_helpers(loop)) and not loop.termination.spin_at_end_of_input:
        judges.append(_EndOfInputJudge(loop, ended))
    return next((spin for judge in judges if (spin := judge.search())), None)


class SpinJudge(idling.Judge):
    def __init__(self, loop: Loop) -> None:
        self.loop = loop

    def search(self) -> Spin | None:
        trails = idling.Search(self.loop, self).passes()
        return next((replace(spin, judge=self) for trail in trails if (spin := self._spin(trail))), None)

    def _spin(self, trail: idling.Trail) -> Spin | None:
        loop = self.loop
        looks = sorted(trail.looks, key=_how_telling)
        watched = [test for test in sorted(trail.tests, key=lambda each: -each.index) if self._watches(test)]
        asked = [call for call in looks if call.role is not Role.SLEEP]
        suspends = any(call.is_awaited for call in looks)
        if not asked and (suspends or not watched or not self._is_waiting):
            return None  # giving way to other tasks until a flag is set is mostly over in a moment
        if short_waits.is_no_fault(loop, asked, watched) or _reads_a_descriptor(loop):
            return None
        pause = next((step for step in loop.own_steps if step.pauses and not suspends), None)
        if asked:  # a test of each item in an inner loop tells a reader little
            watched = [test for test in watched if test.region in (loop.region, None)]
        if asked and asked[0].role is Role.CLOCK:
            # With a flag to wait for, the clock is only the deadline.
            flags = [test for test in watched if not calls_in(choices.sources_of(loop, test))]
            if flags:
                return Spin(flags[0].node, suspends=suspends, skipped_pause=pause)
        if watched and (not asked or (asked[0].role in (Role.CLOCK, Role.SIGNAL) and not self._is_bare)):
            return Spin(watched[0].node, suspends=suspends, skipped_pause=pause)
        glance = glance_of(asked[0])
        is_stop_check = asked[0].role is Role.SIGNAL and not self._is_bare
        return Spin(asked[0].node, glance.cure if glance and not is_stop_check else "", None, suspends, pause)

    @cached_property
    def _is_bare(self) -> bool:
        """The loop has nothing in it but the wait."""
        steps = self.loop.steps
        return not any(
            call.is_opaque and not self.outcome(call, False) for call in self.loop.calls
        ) and not any(
            write.change is not Change.TOUCH and self.is_progress(write)
            for step in steps
            for write in step.writes
        )

    @property
    def _is_waiting(self) -> bool:
        """A parser tests its attributes too, but moves them itself until it is done."""
        return self._is_bare or services.is_service(self.loop)

    def outcome(self, call: Call, is_on_empty: bool) -> Outcome | None:
        glance = glance_of(call)
        if glance is None and call.is_opaque and _is_told_it_would_block(call):
            glance = waiting.WOULD_BLOCK
        if call.library_name in waiting.CLAIMS and call.frame is self.loop.frame:
            # With a new name on each pass, it is a search for a free one.
            glance = waiting.TAKEN if self.loop.is_invariant(call.inputs) else None
        if glance is None:
            if idling.is_dropped_sleep(call):
                return Outcome(is_look=True)
            if call.role is Role.CLOCK or (call.role is Role.SIGNAL and not call.pauses):
                return None if call.is_awaited else Outcome(is_look=True)
            return Outcome() if idling.is_plain(call) else None
        if glance.is_remote:
            return None
        if glance.takes:
            return Outcome(
                Vague.EMPTY, glance.raises, is_look=call.role is not Role.SHRINK or self._is_fed(call)
            )
        if call.name in waiting.WHILE_EMPTY and self._takes_from(call):
            return Outcome(Constant(waiting.WHILE_EMPTY[call.name]), is_look=True)
        is_listing = call.name in ("listdir", "scandir", "glob", "iterdir")
        return Outcome(
            Vague.EMPTY if is_listing and not self._is_listing_awaited(call) else None, is_look=True
        )

    def _is_listing_awaited(self, call: Call) -> bool:
        return call.step in self.loop.region.guard

    def _is_fed(self, take: Call) -> bool:
        place = place_of(take.receiver)
        return place is not None and self._is_outside(take.step, place) and services.is_service(self.loop)

    def _takes_from(self, look: Call) -> bool:
        place = place_of(look.receiver)
        return any(
            place_of(call.receiver) == place and (call.role is Role.TAKE or call.name in waiting.TAKES)
            for call in self.loop.calls
        )

    def is_progress(self, write: Write) -> bool:
        if write.change is not Change.SET or len(write.place) > 1:
            return True
        step = write.step
        if not step.frame.scope.bindings(write.place[0]):
            return True
        dataflow = choices.dataflow_at(self.loop, step)
        sources = (each for place in places_in(write.inputs) for each in dataflow.writes_to(place))
        if step.source and any(each.change is Change.SHRINK for each in sources):
            return False  # a look at each of those that are left
        carried = places_in(dataflow.deep(write.inputs))
        return any(overlaps(write.place, place) for place in carried)

    def may_take(self, edge: Edge) -> bool:
        loop, test = self.loop, edge.source
        if choices.is_last_resort(edge) or choices.heeds_the_same_signal(loop, edge):
            return False
        if choices.ends_a_time_slice(loop, edge):
            return False
        if not any(choices.passed_over(loop, edge)) and not choices.picks_an_item(loop, edge):
            return True
        is_outside = bool(calls_in(choices.sources_of(loop, test))) or self._watches(test)
        return is_outside and not (
            choices.switches_a_pause(loop, edge) or choices.is_a_precaution(loop, edge)
        )

    def _watches(self, test: Step) -> bool:
        if test.frame is self.loop.frame and any(map(self._is_own_record, test.reading.reads)):
            return False
        return any(self._is_outside(test, place) for place in places_in(choices.sources_of(self.loop, test)))

    def _is_outside(self, step: Step, place: Place) -> bool:
        """Whether another thread or task can change it."""
        writes = choices.dataflow_at(self.loop, step).writes_to(place[:1])
        if place[-1].isupper() or any(each.change is Change.SET and len(each.place) == 1 for each in writes):
            return False
        if step.frame is not self.loop.frame:
            return len(place) > 1 and place[0] == step.frame.scope.receiver
        return exposure(self.loop, place) >= Exposure.HANDED_ON

    def _is_own_record(self, place: Place) -> bool:
        """A local that the loop fills in, as with `finished[at] = True`."""
        writes = self.loop.dataflow.writes_to(place[:1])
        is_filled_in = any(each.change is Change.EDIT for each in writes)
        return is_filled_in and exposure(self.loop, place) < Exposure.HANDED_ON


class _PutBackJudge(SpinJudge):
    """An item that goes back where it came from is there at once for the next pass."""

    def __init__(self, loop: Loop, take: Call, put: Call) -> None:
        super().__init__(loop)
        self._take, self._put = take, put

    def _spin(self, trail: idling.Trail) -> Spin | None:
        is_shared = self._take.role is not Role.SHRINK or any(call.role is Role.CLOCK for call in trail.looks)
        if is_shared and {self._take, self._put.chain[-1]} <= trail.looks:
            return Spin(self._take.node, "set the item aside until its turn, or pause first", self._put.site)
        return None

    def outcome(self, call: Call, is_on_empty: bool) -> Outcome | None:
        if call in (self._take, self._put.chain[-1]):
            return Outcome(Vague.SOMETHING, is_look=True)
        if place_of(call.receiver) == place_of(self._take.receiver):
            return Outcome() if call.name in (*waiting.QUEUE_BOOKKEEPING, *waiting.WHILE_EMPTY) else None
        return super().outcome(call, is_on_empty)

    def is_progress(self, write: Write) -> bool:
        is_own = write.step in (self._take.step, self._put.chain[-1].step)
        return not is_own and super().is_progress(write)

    def may_take(self, edge: Edge) -> bool:
        return not choices.is_about_a_count(self.loop, edge.source) and (
            not any(choices.passed_over(self.loop, edge)) or not choices.switches_a_pause(self.loop, edge)
        )


class _EndOfInputJudge(SpinJudge):
    """A helper that makes an empty message of the end of its input hides the end from the loop."""

    wants_a_pause = False

    def __init__(self, loop: Loop, ended: dict[Call, Call]) -> None:
        super().__init__(loop)
        self._ended = ended

    def _spin(self, trail: idling.Trail) -> Spin | None:
        site = next((site for read, site in self._ended.items() if read in trail.looks), None)
        cure = "have the helper tell the end of its input from an empty message, and leave the loop there"
        return Spin(site.node, cure) if site else None

    def outcome(self, call: Call, is_on_empty: bool) -> Outcome | None:
        if call in self._ended:
            return Outcome(Vague.EMPTY, is_look=True)
        return Outcome() if idling.is_plain(call) else None


def _reads_a_descriptor(loop: Loop) -> bool:
    """It may ask a device, and wait for the answer."""
    frame = loop.frame
    return any(
        members.may_be_descriptor(frame.module, frame.name(place[0]), place[1])
        for step in loop.steps
        for place in step.reading.reads
        if len(place) > 1
    )


def _reads_in_helpers(loop: Loop) -> dict[Call, Call]:
    """Each read as its helper makes it, with the loop's call that leads there."""
    inside = (call for call in loop.calls if call.outer and call.role is Role.TAKE)
    return {call.chain[-1]: call.site for call in inside if _reads_a_stream(loop, call)}


def _reads_a_stream(loop: Loop, call: Call) -> bool:
    read = reads.read_by(call.frame, call.node)
    if read is None or not read.is_doubtful:
        return read is not None
    # A parameter's default shows what kind of stream it stands for.
    place = outermost_place(call, place_of(call.receiver))
    match loop.frame.scope.bindings(place[0]) if place and len(place) == 1 else []:
        case [Binding(node=cst.Param(default=cst.BaseExpression() as default))]:
            read = reads.read_of(loop.frame, cst.Attribute(default, cst.Name(call.name)), has_size=True)
            return read is not None and not read.is_doubtful
    return False


def _put_backs(loop: Loop) -> list[tuple[Call, Call]]:
    calls = [call for step in loop.own_steps for call in step.calls if place_of(call.receiver)]
    return [
        (take, put)
        for put in calls
        if put.name in waiting.PUTS and type(put.node) is cst.Call and put.role is not Role.HELPER
        for take in calls
        if take.name in waiting.TAKES and not take.outer and _gives_back(take, put, put.node)
    ]


def _gives_back(take: Call, put: Call, node: cst.Call) -> bool:
    if place_of(take.receiver) != outermost_place(put, place_of(put.receiver)):
        return False
    given = {outermost_place(put, place_of(each)) for each in positional(node)}
    return any(
        write.change is not Change.TOUCH and write.place in given for write in take.step.reading.writes
    )


def _is_told_it_would_block(call: Call) -> bool:
    """A handler for that alone. Among other errors, it may be there for a spurious wake-up."""
    timeout = argument(call.node, "timeout", None) if type(call.node) is cst.Call else None
    if timeout and call.frame.value(timeout) != Constant(0):
        return False  # the handler is for when that time is up, or for another call
    return call.step.kind is Kind.ACTION and any(
        edge.label is Label.RAISED
        and edge.target.catches
        and set(edge.target.catches) <= {*waiting.WOULD_BLOCK.raises, "InterruptedError"}
        and edge.target.catches != ("InterruptedError",)
        and (waiting.ALSO_ON_TIMEOUT.isdisjoint(edge.target.catches) or has_no_wait_flag(call))
        for edge in call.step.edges
    )


def _how_telling(look: Call) -> tuple[int, int]:
    """The deadline and the stop check are what the loop waits for only if it asks nothing else."""
    return {Role.CLOCK: 1, Role.SIGNAL: 2}.get(look.role, 0), look.step.index
