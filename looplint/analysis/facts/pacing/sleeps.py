"""A sleep of fixed length that every item of a data loop pays."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import durations
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, Change, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Label, Step, reach
from looplint.analysis.flow.places import place_of
from looplint.analysis.names import iterables
from looplint.analysis.names.values import number_of
from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.common import is_of_tests
from looplint.deferred import dataclass
from looplint.libraries import waiting
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import argument, last_name, quote

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_WORK = REMOTE | {Role.UNKNOWN, Role.PROCESS, Role.LOCAL}
_A_MOMENT = 0.01  # an awaited sleep of up to this lets other tasks run, and is no throttle


@dataclass(frozen=True)
class FixedSleep:
    call: Call
    seconds: float | None
    source: str  # what the items come from, in the user's words


def find_per_item(loop: Loop) -> FixedSleep | None:
    if Prospect.SLEEPS not in loop.prospects:
        return None

    @cache  # a loop may have many sleeps
    def piece_and_work() -> tuple[Call | None, Step | None]:
        take = _next_piece(loop)
        return take, _work_on(loop, take) if take else _work(loop)

    for call in (call for step in loop.own_steps for call in step.calls):
        if type(call.node) is not cst.Call or not _is_fixed_sleep(loop, call):
            continue
        seconds = number_of(call.frame.value(argument(call.node, None, 0)))
        if seconds == 0 or _gives_way(call) or _keeps_a_beat(loop, call):
            continue
        take, work = piece_and_work()
        if (
            work
            and not _is_simulated(loop, work)
            and loop.cycle([work, call.step], is_failure)
            and not loop.cycle([work], partial(_is_ruled_out, loop, call))
        ):
            return FixedSleep(call, seconds, quote(take.receiver or take.node) if take else loop.items.source)
    return None


def _keeps_a_beat(loop: Loop, sleep: Call) -> bool:
    """It holds a frame, or it paces a poll that goes over the same items until none is left."""
    if any(waiting.is_frame_rate(place[-1]) for place in places_in(sleep.inputs)):
        return True
    outer, items = loop.region.parent, loop.region.iterable
    if outer is None or items is None:
        return False
    swept = (place for test in outer.guard for place in test.reading.reads & items.reading.reads)
    return any(write.change is Change.SHRINK for place in swept for write in loop.dataflow.writes_to(place))


def _gives_way(sleep: Call) -> bool:
    """It is there to let other tasks or green threads run."""
    length = durations.length_of(sleep)
    longest = durations.longest(sleep.frame, length) if length else 0
    return not length or (sleep.is_awaited and longest is not None and 0 < longest <= _A_MOMENT)


def _is_simulated(loop: Loop, work: Step) -> bool:
    """In a test, a sweep or a generator that only hands its items on, the pause is the purpose."""
    is_idle = not any(call.role in _WORK and not call.may_be_constructor for call in loop.calls)
    return (work.reading.yields and is_idle) or is_of_tests(loop.frame.module.source) or _is_a_sweep(loop)


def _is_a_sweep(loop: Loop) -> bool:
    """An instrument is set to evenly spaced values, and must settle at each."""
    sources = () if isinstance(loop.node, cst.While) else iterables.unwrapped(loop.frame, loop.node.iter)
    return any(type(node) is cst.Call and last_name(node) in waiting.SPACED_VALUES for _, node in sources)


def _is_fixed_sleep(loop: Loop, call: Call) -> bool:
    if call.role is not Role.SLEEP or call.target.is_guess or not call.pauses or call.is_repeated:
        return False
    return loop.is_invariant(call.inputs) and all(map(_is_unconditional, call.chain[1:]))


def _is_unconditional(call: Call) -> bool:
    """Whether a helper makes the call whenever it returns, or whenever the pause is switched on."""
    step, graph = call.step, call.step.frame.graph
    closed = {step, *(test for test in step.conditions if test.reading.value <= call.inputs)}

    def returns_without(edge: Edge) -> bool:
        return (
            edge.source not in closed
            and edge.label is not Label.RAISED
            and type(edge.source.node) is not cst.Raise
        )

    return graph.end not in reach(graph.entry, returns_without)


def _is_ruled_out(loop: Loop, sleep: Call, edge: Edge) -> bool:
    """What is left are the passes on which an ordinary item is handled and does not sleep."""
    step = edge.source
    if step is sleep.step or is_failure(edge):
        return True
    if loop.bypasses(edge, sleep.step):
        # A fixed setting switches the sleep on, or the item's number spares the first or the last.
        return loop.is_invariant(step.reading.value - loop.items.number) and not loop.items.is_periodic(
            sleep.step
        )
    return type(step.node) is cst.Continue and not loop.is_conditional(sleep.step) and _is_filter(loop, step)


def _is_filter(loop: Loop, jump: Step) -> bool:
    """A `continue` that drops an item for what it is, and not for what the server said."""
    return not any(calls_in(loop.dataflow.direct(test.reading.value)) for test in jump.conditions)


def _next_piece(loop: Loop) -> Call | None:
    """For a `while` that works off a stream or a queue until it is empty: the call that takes an item."""
    if type(loop.node) is not cst.While:
        return None
    tests = [each for each in loop.exits.decisions if each.is_final and each.step.is_test]
    for take in (call for step in loop.own_steps for call in step.reading.calls if call.receiver):
        if take.name in waiting.PIECE_READS and take.role is Role.TAKE:
            is_source = any(take in each.sources and _is_plain_test(each.step) for each in tests)
        else:
            looks = (call for each in tests for call in each.step.reading.calls)
            is_source = take.name in waiting.QUEUE_TAKES and any(
                look.name in waiting.WHILE_EMPTY and place_of(look.receiver) == place_of(take.receiver)
                for look in looks
            )
        if is_source:
            return take
    return None


def _is_plain_test(test: Step) -> bool:
    """`if not chunk` asks for the end of the data. `if reply == "READY"` is a poll."""
    return type(test.node) in (cst.Name, cst.NamedExpr)


def _work_on(loop: Loop, take: Call) -> Step | None:
    for step in (each for each in loop.steps if not loop.items.is_periodic(each)):
        given = [call.inputs for call in step.calls if call.role in _WORK and call is not take]
        given += [step.reading.value | step.inputs] if step.reading.yields else []
        if any(take in loop.dataflow.direct(each) for each in given):
            return step
    return None


def _work(loop: Loop) -> Step | None:
    """A step that does real work on the item, unless the loop tries items until one works."""
    items = loop.items
    for step in (each for each in loop.steps if not items.is_periodic(each)):
        calls = [call for call in step.calls if call.role in _WORK and items.key(call.inputs)]
        if items.is_range and not items.is_indexed and not any(call.role in REMOTE for call in calls):
            continue  # sampling, or the frames of an animation
        tests = (each for each in loop.exits.decisions if each.is_final and each.step.is_test)
        if any(call in test.sources for test in tests for call in calls):
            return None
        if calls or (step.reading.yields and items.key(step.inputs)):
            return step
    return None
