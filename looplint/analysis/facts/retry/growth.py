"""How a loop's pause grows from pass to pass."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.retry import pauses, turns
from looplint.analysis.facts.retry.arithmetic import Overflow, Setting
from looplint.analysis.facts.retry.replay import Lost, Replay
from looplint.analysis.flow.effects import NOTHING, Call, Change, Write, places_in
from looplint.analysis.flow.places import Place
from looplint.analysis.names import usage
from looplint.deferred import dataclass
from looplint.libraries.api import Role
from looplint.libraries.backoffs import HOUR

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_LONGEST_OUTAGE = 7 * 24 * HOUR  # a pause that takes longer to reach an hour does no harm
_BEYOND_ANY_CEILING = 1e9
_MOST_PASSES = 8000  # `1.1 ** n` overflows at 7,448
_LEVEL_PASSES = 24
_FEW_TRIES = 3
_SOME_AMOUNT = 2


@dataclass(frozen=True)
class Runaway:
    pause: Call
    move: Write  # the step that makes it grow
    passes: int  # until the pause is over an hour, or overflows
    is_exact: bool  # no setting had to be guessed
    overflow: cst.CSTNode | None = None
    first: float = 0  # the first pause above zero


def find_runaway(loop: Loop) -> Runaway | None:
    if loop.is_counted and not loop.items.is_range:
        return None
    for pause in pauses.timed(loop):
        move = move_behind(loop, pause)
        if move and not _is_cut_short(loop, pause):
            try:
                if found := _follow(loop, pause, move):
                    return found
            except Lost:
                continue
    return None


def move_behind(loop: Loop, pause: Call) -> Write | None:
    """A write that carries the pause's length further from pass to pass."""
    places = places_in(loop.dataflow.deep(pause.sent))
    writes = [write for place in places for write in loop.dataflow.writes_to(place) if write.place == place]
    for write in sorted(writes, key=lambda each: each.step.index):
        is_from_itself = write.change is Change.SET and write.place in loop.dataflow.deep(write.inputs)
        if write.change is Change.STEP or write.step is loop.next_item or is_from_itself:
            return write
    return None


def _is_cut_short(loop: Loop, pause: Call) -> bool:
    """Something that the replay cannot follow may end the loop while the pause is still short."""
    bounds = loop.bounds
    if any(each.limit in (Limit.CLOCK, Limit.POLICY) for each in bounds.all):
        return True
    if any(each.limit is Limit.COUNTER and each.decision.is_in_helper for each in bounds.all):
        return True
    counters = turns.counters(loop, loop.steps)
    if any(
        call.role is Role.UNKNOWN and not counters.isdisjoint(call.sent)
        for call in loop.calls
        if call.step.handler
    ):
        return True
    if loop.is_counted:
        return usage.is_timed(loop.frame, loop.region.contexts)
    return not bounds.unbounded_cycle([pause.step], ignoring=[each.decision for each in bounds.all])


class Guesses:
    """A cap on tries that comes from outside is taken to be small. Any other setting has its default."""

    def __init__(self, loop: Loop) -> None:
        read = NOTHING.union(*(each.sources for each in loop.exits.decisions))
        self._caps: set[Place] = set(places_in(read))
        self.are_exact = True

    def __call__(self, setting: Setting) -> float:
        if setting.place in self._caps or setting.place[0].startswith("len("):
            return _FEW_TRIES
        self.are_exact &= setting.default is not None
        return _SOME_AMOUNT if setting.default is None else setting.default


def _follow(loop: Loop, pause: Call, move: Write) -> Runaway | None:
    guesses = Guesses(loop)
    limits = {each.decision.step for each in loop.bounds.all if each.limit is Limit.COUNTER}
    limits.update([loop.next_item] if loop.next_item and loop.is_counted else [])
    first = longest = largest = waited = 0.0
    number = grew_at = swelled_at = too_long_at = paused_at = 0
    try:
        for number, made in enumerate(Replay(loop, guesses, pause).passes(_MOST_PASSES), 1):
            if not limits.isdisjoint(made.open_tests):
                return None
            if made.pause is not None:
                first, paused_at = first or made.pause, number
                if made.pause > longest:
                    longest, grew_at = made.pause, number
                if longest > HOUR and not too_long_at and waited <= _LONGEST_OUTAGE:
                    too_long_at = number
                if longest > _BEYOND_ANY_CEILING:
                    break
                waited += made.pause
            if largest * 1.05 < made.largest_float < math.inf:
                largest, swelled_at = made.largest_float, number
            is_hopeless = waited > _LONGEST_OUTAGE and not too_long_at
            if number - max(swelled_at, 0 if is_hopeless else grew_at) > _LEVEL_PASSES:
                break
    except Overflow as error:
        return Runaway(pause, move, number + 1, guesses.are_exact, error.node) if paused_at else None
    is_still_growing = grew_at == paused_at > 1
    return (
        Runaway(pause, move, too_long_at, guesses.are_exact, first=first)
        if too_long_at > 1 and is_still_growing
        else None
    )
