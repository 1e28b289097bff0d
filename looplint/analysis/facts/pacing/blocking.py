"""How a loop in a coroutine keeps the event loop from every other task."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import detours, durations, origins, services, spins
from looplint.analysis.facts.pacing.glances import glance_of, has_no_wait_flag
from looplint.analysis.facts.pacing.hunches import Hunches, Vague, truth
from looplint.analysis.facts.pacing.idling import Outcome
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Edge, Label, Step, reach
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.values import Constant
from looplint.deferred import dataclass
from looplint.libraries import waiting
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import code_of

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_SLOW = REMOTE | {Role.SLEEP, Role.WAIT, Role.PROCESS}
_IN_A_THREAD = "run it in a thread, with `await asyncio.to_thread(...)`"


@dataclass(frozen=True)
class Blocking:
    call: Call
    cure: str


def blocking_calls(loop: Loop) -> list[Blocking]:
    if not services.is_in_coroutine(loop):
        return []
    found: dict[Call, Blocking] = {}
    for call in (call for step in loop.own_steps for call in step.calls):
        if _blocks(call) and _runs_on_the_event_loop(call) and not _is_excused(call):
            cures = (
                cure
                for name, cure in waiting.ASYNCHRONOUS_FORMS.items()
                if call.library_name.startswith(name)
            )
            is_in_coroutine = detours.is_in_a_coroutine(call.chain[-1])
            found.setdefault(
                call.site, Blocking(call, next(cures, _IN_A_THREAD) if is_in_coroutine else _IN_A_THREAD)
            )
    return list(found.values())


def _blocks(call: Call) -> bool:
    if call.is_awaited or call.target.is_guess or not (call.role in _SLOW or call.api.blocks):
        return False
    glance = glance_of(call.chain[-1])
    if (glance and not glance.is_remote) or call.library_name == "subprocess.Popen":
        return False
    if call.library_name.startswith(waiting.SYNCHRONOUS):
        return True
    maker = origins.maker_as_written(call)
    return maker.startswith(waiting.SYNCHRONOUS_SPELLINGS) and not waiting.is_asynchronous(maker)


def _is_excused(call: Call) -> bool:
    if detours.is_remote_possibility(call) or detours.is_deep_and_optional(call):
        return True
    inner = call.chain[-1]
    if call.role is not Role.SLEEP:
        return has_no_wait_flag(call) or _is_seen_to_be_ready(inner)
    return _is_last_pause(inner.step) or _has_an_awaited_twin(inner)


def _is_seen_to_be_ready(wait: Call) -> bool:
    """Every way to a `get` or a `join` has found that the queue is not empty, or that the child has ended."""
    graph, owner = wait.step.frame.graph, place_of(wait.receiver)
    if owner is None or wait.name not in waiting.WAITS_UNTIL_READY:
        return False
    ready = {edge for step in graph.steps if step.is_test for edge in _ready_branch(step, owner)}
    ready |= {edge for step in graph.steps if _kills(step, owner) for edge in step.edges}
    return bool(ready) and wait.step not in reach(graph.entry, lambda edge: edge not in ready)


def _kills(step: Step, child: Place) -> bool:
    return any(call.name == "kill" and place_of(call.receiver) == child for call in step.reading.calls)


def _ready_branch(test: Step, owner: Place) -> list[Edge]:
    for look in test.reading.calls:
        if place_of(look.receiver) == owner and look.name in waiting.WHILE_NOT_READY:
            idle = Constant(waiting.WHILE_NOT_READY[look.name])
            holds = truth(Hunches(test.frame, {look.node: idle}).of(test.node))
            label = Label.FALSE if holds else Label.TRUE
            return [edge for edge in test.edges if holds is not None and edge.label is label]
    return []


def _is_last_pause(sleep: Step) -> bool:
    """The process exits next, or has just sent itself a signal and waits for that to land."""
    after = (edge.target for edge in sleep.edges if edge.label is Label.NEXT)
    if any(call.role is Role.EXIT for step in after for call in step.reading.calls):
        return True
    before = [step for step in sleep.frame.graph.steps if any(edge.target is sleep for edge in step.edges)]
    return all(
        {call.library_name for call in step.reading.calls} >= waiting.SIGNALS_ITSELF for step in before
    )


def _has_an_awaited_twin(sleep: Call) -> bool:
    """A switch picks one form of the same pause, so the caller has asked for the one that blocks."""
    conditions, length = sleep.step.conditions, durations.length_of(sleep)
    if not conditions or not length or not place_of(conditions[-1].node):
        return False
    branches = [edge.target for edge in conditions[-1].edges]
    return sleep.step in branches and any(
        call.is_awaited
        and call.role is Role.SLEEP
        and (other := durations.length_of(call)) is not None
        and code_of(other) == code_of(length)
        for step in branches
        if step.conditions == conditions
        for call in step.reading.calls
    )


def _runs_on_the_event_loop(call: Call) -> bool:
    """A coroutine that is only made runs elsewhere, and one with a loop of its own is judged there."""
    for outer, inner in zip(call.chain, call.chain[1:], strict=False):
        scope = inner.step.frame.scope
        if detours.is_in_a_coroutine(inner) and (
            not outer.is_awaited or inner.step.region or inner.is_repeated
        ):
            return False
        if scope.body.is_generator or not scope.decorators <= waiting.TRANSPARENT_DECORATORS:
            return False  # it runs later, or a decorator may send it to a thread
        if (
            outer.is_awaited
            and not detours.is_in_a_coroutine(inner)
            and type(outer.step.node) is cst.WithItem
        ):
            return False
    return True


def starvation(loop: Loop) -> spins.Spin | None:
    """A way round that can go on for ever and never suspends."""
    if not services.is_in_coroutine(loop) or not services.is_open_ended(loop):
        return None
    if spin := loop.pacing.idle_pass:
        return None if spin.suspends else spin
    if not services.is_service(loop) or loop.pacing.blocking_calls:
        return None
    if any(step.reading.suspends or step.reading.yields for step in loop.steps):
        spin = _UnawaitedJudge(loop).search()
        return spin if spin and not spin.suspends else None
    is_drain = any(call.api.raises_at_end for call in loop.calls)
    only_stops = loop.exits.decisions and len(services.stop_checks(loop)) == len(loop.exits.decisions)
    return spins.Spin(None) if loop.exits.is_sealed or (only_stops and not is_drain) else None


class _UnawaitedJudge(spins.SpinJudge):
    """Whatever else an unknown call does, it cannot suspend unless it is awaited."""

    def outcome(self, call: Call, is_on_empty: bool) -> Outcome | None:
        if known := super().outcome(call, is_on_empty):
            return known
        if call.is_awaited or call.role not in (Role.UNKNOWN, Role.SLEEP):
            return None
        if call.api.needs_await:
            return Outcome(is_look=True)
        if call.step.is_test:
            return Outcome(is_look=True)
        return Outcome(Vague.EMPTY, is_look=True) if type(call.step.node) is cst.Assign else None
