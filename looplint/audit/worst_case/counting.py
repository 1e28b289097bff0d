"""Replays a loop to count its passes and to add up its pauses."""

from __future__ import annotations

import sys
from collections.abc import Callable

import libcst as cst

from looplint.analysis.facts.bounds import Bound, Limit
from looplint.analysis.facts.retry.arithmetic import Known, Overflow, Setting
from looplint.analysis.facts.retry.replay import Lost, Pass, Replay
from looplint.analysis.flow.effects import NOTHING, Call, Change, calls_in, places_in
from looplint.analysis.flow.graph import Kind
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.loop import Loop
from looplint.audit.worst_case import limits, numbers
from looplint.audit.worst_case.amounts import Amount
from looplint.audit.worst_case.calls import act_of, is_in_seconds, seconds_of
from looplint.libraries.api import Role

_MOST_PASSES = 500
_RUN_UP = 50
_MOST_PAUSES = 200
_PROBES = (7, 11)  # for a limit that is only named: a count that follows both is the limit plus a constant


class _Narrow(Replay):
    """Follows only some places, so that no other count or setting can cut the loop short."""

    def __init__(
        self, loop: Loop, guess: Callable[[Setting], float], places: set[Place], pause: Call | None = None
    ) -> None:
        super().__init__(loop, guess, pause)
        self._places = places
        self.moved_on: dict[Place, float] = {}
        writes = (write for place in places for write in loop.dataflow.writes_to(place))
        self.tracked = places & {each.place for each in writes if each.change in (Change.SET, Change.STEP)}

    def start(self, place: Place) -> Known:
        return self.moved_on[place] if place in self.moved_on else super().start(place)

    def is_written(self, place: Place) -> bool:
        return place not in self._places or super().is_written(place)


class _Settings:
    """Gives each setting its default. One that has none gets the probe, and is remembered."""

    def __init__(self, loop: Loop, probe: float | None) -> None:
        self._loop, self._probe = loop, probe
        self.defaults: set[str] = set()
        self.probed: set[Place] = set()

    def __call__(self, setting: Setting) -> float:
        is_name = all(part.isidentifier() for part in setting.place)
        default = numbers.default_of(self._loop.frame, setting.place) if is_name else None
        if default is not None and default.number is not None:
            self.defaults |= default.defaults
            return default.number
        if self._probe is None:
            raise Lost
        self.probed.add(setting.place)
        return self._probe


def passes_allowed(loop: Loop, bound: Bound) -> Amount | None:
    """How many passes a counter allows, if every way round moves it alike."""
    if bound.limit is not Limit.COUNTER:
        return None
    counts = []
    for probe in _PROBES:
        settings = _Settings(loop, probe)
        try:
            counts.append(_count(loop, bound, settings))
        except (Lost, Overflow):
            return None
        if not settings.probed:
            return Amount.of(counts[0], *settings.defaults)
    excess = {count - probe for count, probe in zip(counts, _PROBES, strict=True)}
    if len(excess) > 1 or len(settings.probed) > 1:
        return None
    limit = numbers.setting(loop.frame, settings.probed.pop(), bound.decision.step.node or loop.node)
    return limit + Amount.of(excess.pop(), *settings.defaults)


def _count(loop: Loop, bound: Bound, settings: _Settings) -> int:
    places = set(places_in(loop.dataflow.sources(bound.decision.sources)))
    replay = _Narrow(loop, settings, places)
    for number, made in enumerate(replay.passes(_MOST_PASSES), _skip_ahead(replay, bound)):
        if (
            bound.decision.step in made.open_tests
            or len({frozenset(each.items()) for each in made.rounds}) > 1
        ):
            break
        if not made.rounds:
            return number + _does_work(loop, made)
    raise Lost


def _skip_ahead(replay: _Narrow, bound: Bound) -> int:
    """Starts a counter shortly before a distant limit, and gives the number of passes that this spares."""
    loop, test, place = replay.loop, bound.decision.step.node, bound.moves[0].place
    if (
        type(test) is not cst.Comparison
        or place_of(test.left) != place
        or len(loop.dataflow.writes_to(place)) > 1
    ):
        return 0
    start, step = replay.start(place), limits.stride(bound.moves[0])
    limit = numbers.most(loop.frame, test.comparisons[0].comparator)
    if not (isinstance(start, int) and isinstance(step, int) and step and limit and limit.number):
        return 0
    if max(abs(start), abs(step)) > sys.maxsize:
        return 0
    spared = max(int((limit.number - start) / step) - _RUN_UP, 0)
    replay.moved_on[place] = start + spared * step
    return spared


def _does_work(loop: Loop, made: Pass) -> bool:
    """Whether the last pass gets further than finding that the limit is reached."""
    return any(
        act_of(call) or (call.role is Role.UNKNOWN and step not in loop.region.guard)
        for step in made.steps
        for call in step.calls
    )


def pauses_made(loop: Loop, pause: Call, passes: Amount, bound: Bound | None) -> list[Amount] | None:
    """The length of a pause on each pass that makes it. None if the replay cannot tell."""
    if passes.number is None or passes.number > _MOST_PAUSES or not is_in_seconds(pause):
        return None
    counted = bound.decision.sources if bound else loop.region.iterable and loop.region.iterable.reading.value
    places = set(places_in(loop.dataflow.sources(counted or NOTHING)))
    places.update(write.place for write in (loop.next_item.writes if loop.next_item else ()))
    for is_followed in (True, False) if _is_calculated(loop, pause) else (False,):
        followed = places_in(loop.dataflow.deep(pause.sent)) if is_followed else []
        settings = _Settings(loop, None)
        replay = _Narrow(loop, settings, {*places, *followed}, pause if is_followed else None)
        try:
            made = [each.pause for each in replay.passes(int(passes.number)) if pause.step in each.steps]
        except (Lost, Overflow):
            continue
        if is_followed and None not in made:
            return [Amount.of(each or 0, *settings.defaults) for each in made]
        if not is_followed and (longest := seconds_of(pause)) is not None:
            return [longest] * len(made)
    return None


def _is_calculated(loop: Loop, pause: Call) -> bool:
    """The replay takes the likely value of what a reply or an error says, and a worst case must not."""
    sources = loop.dataflow.deep(pause.sent)
    writes = (write for place in places_in(sources) for write in loop.dataflow.writes_to(place))
    return all(call.role is Role.RANDOM for call in calls_in(sources)) and all(
        write.change in (Change.SET, Change.STEP, Change.TOUCH) and write.step.kind is not Kind.HANDLER
        for write in writes
    )
