"""Timers that pause for a whole period on top of their work."""

from __future__ import annotations

from itertools import permutations
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import durations, services
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, calls_in
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.names import iterables
from looplint.deferred import dataclass
from looplint.libraries import vocabulary, waiting
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import last_name, literal_text, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_SHORTEST_PERIOD = 1  # a shorter pause with no name is there to spare the processor


@dataclass(frozen=True)
class Drift:
    pause: Call
    work: Call


def find(loop: Loop) -> Drift | None:
    pauses = [call for call in loop.calls if _is_timed_pause(call) and call.step.handler not in loop.cycling]
    if len(pauses) != 1 or not (services.is_service(loop) or _takes_samples(loop)):
        return None
    (pause,) = pauses
    if pause.step.region is not loop.region or _ends_on_an_answer(loop) or _can_be_woken(loop, pause):
        return None
    if not _is_a_period(loop, pause) or not _is_on_every_pass(loop, pause) or _waits_for_work(loop, pause):
        return None
    work = (call for call in loop.calls if _takes_time(call) and _is_on_every_pass(loop, call))
    return next(
        (Drift(pause, call) for call in services.weightiest_first(work) if not _is_a_check(loop, call)), None
    )


def _takes_time(call: Call) -> bool:
    is_context = type(call.step.node) is cst.WithItem and call.role not in REMOTE
    return services.is_work(call) and not is_context and not any(link.step.handler for link in call.chain[1:])


def _is_timed_pause(call: Call) -> bool:
    owner = last_name(call.receiver)
    is_timed_wait = call.role is Role.SIGNAL or (
        call.name == "wait" and (vocabulary.is_stop(owner) or waiting.is_event(owner))
    )
    return call.pauses and (call.role is Role.SLEEP or is_timed_wait) and bool(durations.length_of(call))


def _takes_samples(loop: Loop) -> bool:
    """It runs for so many passes or so much time, whatever it finds."""
    bounds = {bound.decision for bound in loop.bounds.all}
    if not all(each in bounds or each.step is loop.next_item for each in loop.exits.decisions):
        return False
    counted = (move.place for bound in loop.bounds.all for move in bound.moves)
    if any(write.constant for place in counted for write in loop.dataflow.writes_to(place)):
        return False  # it waits for so many good answers in a row
    return isinstance(loop.node, cst.While) or (
        iterables.counts_passes(loop.frame, loop.node.iter) and not loop.items.is_indexed
    )


def _ends_on_an_answer(loop: Loop) -> bool:
    """A poll, though one of the states that end it may be called "cancelled"."""
    tests = (each for each in loop.exits.decisions if each.step.is_test)
    asked = (call for each in tests for call in calls_in(loop.dataflow.deep(each.sources)))
    return any(services.is_work(call) and call.sent for call in asked)


def _can_be_woken(loop: Loop, pause: Call) -> bool:
    """An event that the loop clears announces work, and the time is only the longest gap."""
    event = place_of(pause.receiver)
    return any(call.name == "clear" and place_of(call.receiver) == event for call in loop.calls)


def _is_a_period(loop: Loop, pause: Call) -> bool:
    length = durations.length_of(pause)
    if length is None or pause.is_repeated or not loop.is_invariant(pause.sent):
        return False
    if any(link.step.conditions or link.step.handler for link in pause.chain[1:]):
        return False
    names = [literal_text(each) or last_name(each) for each in walk(length)]
    if any(map(waiting.is_breather, names)):
        return False
    return any(map(waiting.is_period, names)) or (
        services.is_service(loop) and (durations.longest(pause.frame, length) or 0) >= _SHORTEST_PERIOD
    )


def _is_on_every_pass(loop: Loop, call: Call) -> bool:
    """An inner loop counts as run."""
    return loop.cycle([], lambda edge: edge.source is call.step or is_failure(edge)) is None and (
        loop.cycle([call.step], is_failure) is not None
    )


def _waits_for_work(loop: Loop, pause: Call) -> bool:
    """A consumer or a reconnecting client keeps no rate."""
    return any(
        (call.pauses and call is not pause and call.step.handler not in loop.cycling)
        or (not call.outer and waiting.is_session_start(call.name))
        for call in loop.calls
    )


def _is_a_check(loop: Loop, call: Call) -> bool:
    """Its answer only decides whether there is anything to do."""
    if call.step.is_test or any(call in calls_in(each.sources) for each in loop.exits.decisions):
        return True
    return any(_looks_for_a_change(loop, step, call.step) for step in loop.steps if step.is_test)


def _looks_for_a_change(loop: Loop, test: Step, reading: Step) -> bool:
    """`if stamp != last:`, where `last` is kept from an earlier pass."""
    match test.node:
        case cst.Comparison(
            left=left,
            comparisons=[cst.ComparisonTarget(operator=cst.Equal() | cst.NotEqual(), comparator=right)],
        ):
            read = {write.place for write in reading.reading.writes}
            return any(
                new in read
                and old
                and any(place_of(each.value) == new for each in loop.dataflow.writes_to(old))
                for new, old in permutations((place_of(left), place_of(right)))
            )
    return False
