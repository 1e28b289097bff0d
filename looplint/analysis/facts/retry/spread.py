"""Whether the pauses of a retry grow, and whether they differ from one client to the next."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import growth, pauses, starts, wording
from looplint.analysis.facts.retry.retries import Retry
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.names import iterables
from looplint.deferred import dataclass
from looplint.libraries import backoffs, retrying
from looplint.libraries.api import Role
from looplint.source.syntax import unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class PlainPause:
    retry: Retry
    pause: Call
    grows: bool
    is_random: bool
    stray: Write | None  # a delay that grows, and that no pause is made from


def find(loop: Loop) -> PlainPause | None:
    for retry in loop.retry.retries:
        if _is_poll(loop, retry) or retry.is_local:
            continue
        judged = [_judge(loop, retry, each) for each in pauses.timed(loop) if _follows(loop, retry, each)]
        known = [each for each in judged if each]
        # One pause may add the jitter that another lacks.
        if known and not (any(each.grows for each in known) and any(each.is_random for each in known)):
            return known[0]
    return None


def _is_poll(loop: Loop, retry: Retry) -> bool:
    """The error only says "not yet": an item is not listed, or a server is still starting."""
    return retry.failure.step.catches == ("IndexError",) or retrying.names_a_poll(loop.frame.scope.name)


def _follows(loop: Loop, retry: Retry, pause: Call) -> bool:
    """The pause is there for the failure, as opposed to a tick that every pass takes."""
    failure = retry.failure
    handler, length = pause.step.handler, pauses.duration(pause)
    is_in_another_handler = (
        handler and handler is not failure.step and handler.handler is failure.step.handler
    )
    if is_in_another_handler and failure.step.catches:
        return False  # it is there for another failure
    if type(length) is cst.Integer and length.evaluated_value == 0:
        return False  # `sleep(0)` only lets other tasks run
    is_before_every_try = pause.step.index < retry.call.step.index and not loop.is_conditional(pause.step)
    if is_before_every_try and not (handler or pause.outer or wording.counts_retries(loop)):
        return False  # the first try waits too, as in a poll
    if not loop.cycle([failure.edge, pause.step]):
        return False
    return not loop.cycle([pause.step], lambda edge: is_failure(edge) or edge is failure.edge)


def _judge(loop: Loop, retry: Retry, pause: Call) -> PlainPause | None:
    """None if the length is out of sight, or is the other side's to choose."""
    sources = _sources(loop, pause)
    calls, stray = calls_in(sources), _stray_delay(loop)
    is_told = retry.call in calls or any(each[0] in retry.failure.error_names for each in places_in(sources))
    is_computed_unseen = any(call.role not in (Role.RANDOM, Role.CLOCK) for call in calls)
    is_computed_unseen |= any(
        write.change is Change.SHRINK
        for place in places_in(sources)
        for write in loop.dataflow.writes_to(place)
    )  # `delays.pop(0)`
    move = growth.move_behind(loop, pause)
    if (is_told or is_computed_unseen) and (move or not stray):
        return None
    if move and move.step is loop.next_item and not (loop.items.is_range or _is_spelled_out(loop)):
        return None
    is_random = any(call.role is Role.RANDOM for call in calls)
    return PlainPause(retry, pause, move is not None, is_random, None if move else stray)


def _sources(loop: Loop, pause: Call) -> Inputs:
    """What the length is made from, in the loop and before it."""
    found = loop.dataflow.deep(pause.sent)
    before = (write for place in places_in(found) for write in starts.writes_before(loop, place))
    return found.union(
        call for write in before for call in calls_in(write.inputs) if call.role is Role.RANDOM
    )


def _is_spelled_out(loop: Loop) -> bool:
    """The header lists the pauses themselves."""
    if not isinstance(loop.node, cst.For):
        return False
    *_, (_, source) = iterables.unwrapped(loop.frame, loop.node.iter)
    return bool(unpack(source))


def _stray_delay(loop: Loop) -> Write | None:
    slept = {place for pause in pauses.timed(loop) for place in places_in(loop.dataflow.deep(pause.sent))}
    for write in (write for step in loop.own_steps for write in step.reading.writes):
        is_own = write.change is Change.STEP or (write.change is Change.SET and write.place in write.inputs)
        is_scaled = any(
            isinstance(node, cst.BinaryOperation | cst.AugAssign)
            and isinstance(node.operator, cst.Multiply | cst.MultiplyAssign)
            for node in walk(write.node)
        )
        if is_own and is_scaled and write.place not in slept and backoffs.is_delay(write.place[-1]):
            return write
    return None
