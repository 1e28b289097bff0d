"""Sleeps that keep a loop from noticing its stop signal."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.pacing import durations, services
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Step
from looplint.analysis.names import iterables, usage
from looplint.analysis.scout.idioms import Prospect
from looplint.deferred import dataclass
from looplint.libraries import vocabulary, waiting
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import argument, dotted_name, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_LONG = 5
_NEAR = 2  # a sleep of unknown length that lies further down is not the loop's own pause


@dataclass(frozen=True)
class DeafSleep:
    call: Call
    seconds: float | None
    check: Step
    event: str  # the signal, if it can be waited on
    is_repeated: bool  # by an inner `while`, which does not listen either


def find(loop: Loop) -> list[DeafSleep]:
    if Prospect.SLEEPS not in loop.prospects or not _may_check_a_signal(loop):
        return []
    sleeps = [call for call in loop.calls if _is_sleep(call)]
    checks = [step for step in services.stop_checks(loop) if _is_told(loop, step)] if sleeps else []
    if not checks:
        return []
    found: dict[Call, DeafSleep] = {}
    for sleep in sleeps:
        if _has_its_own_check(loop, sleep, checks) or _can_be_cut_short(sleep):
            continue
        seconds = _seconds(loop, sleep)
        if seconds >= _LONG if seconds is not None else _is_only_pause(loop, sleep):
            inner = sleep.step.region
            is_repeated = inner is not None and inner is not loop.region and type(inner.node) is cst.While
            found.setdefault(sleep.site, DeafSleep(sleep, seconds, checks[0], _event(checks[0]), is_repeated))
    return list(found.values())


def _may_check_a_signal(loop: Loop) -> bool:
    return any(step.is_test for step in loop.steps)


def _is_sleep(call: Call) -> bool:
    """A wrapper that is only named like a sleep may well listen."""
    return (
        call.role is Role.SLEEP
        and call.pauses
        and not call.target.is_guess
        and not call.is_in_helpers_loop
        and not any(link.step.conditions for link in call.chain[1:] if _listens(link))
    )


def _listens(call: Call) -> bool:
    """A helper that sleeps only if it has no event to wait on."""
    return any(each.role in (Role.SIGNAL, Role.WAIT) for each in call.step.frame.summary.calls)


def _is_told(loop: Loop, check: Step) -> bool:
    """A request to stop, as opposed to the state of something that the loop watches."""
    if not check.is_test or check.node is None:
        return False
    if any(call.role is Role.SIGNAL for call in check.reading.calls):
        return True
    if any(map(_asks_about_another, check.reading.calls)):
        return False
    if any(call.is_opaque and call.outer for call in check.calls) and not _names_a_stop(check.node):
        return False  # a `running` that has to be asked for
    subject = check.node.left if type(check.node) is cst.Comparison else check.node
    subject = subject.expression if type(subject) is cst.Await else subject
    if _watches_another(loop, subject):
        return False
    copies = loop.dataflow.writes_to((subject.value,)) if type(subject) is cst.Name else []
    return any(_names_a_signal(each.value) for each in copies) if copies else _names_a_signal(subject)


def _watches_another(loop: Loop, subject: cst.CSTNode) -> bool:
    """A loop that does nothing but sleep while another object is `running` waits for that object's end."""
    flag = subject.func if type(subject) is cst.Call else subject
    if type(flag) is not cst.Attribute or dotted_name(flag.value) == loop.frame.scope.receiver:
        return False
    has_work = any(services.is_work(call) and not call.step.is_test for call in loop.calls)
    owner, name = last_name(flag.value), flag.attr.value
    if vocabulary.is_halted(name) and not (vocabulary.is_stop(owner) or vocabulary.is_stop_source(owner)):
        return not has_work or name.startswith(("is_", "has_")) or loop.is_counted
    return not (has_work or _names_a_stop(subject))


def _asks_about_another(call: Call) -> bool:
    """`job.is_stopped()`, as opposed to `self.is_stopped()` or `token.is_stopped()`."""
    subject = last_name(call.receiver)
    is_own = subject in ("", call.frame.scope.receiver)
    is_source = vocabulary.is_stop(subject) or vocabulary.is_stop_source(subject)
    return vocabulary.is_halted(call.name) and not is_own and not is_source


def _names_a_stop(test: cst.CSTNode) -> bool:
    names = map(last_name, walk(test))
    return any(vocabulary.is_stop(name) or vocabulary.is_permission(name) for name in names)


def _names_a_signal(node: cst.CSTNode | None) -> bool:
    """A flag, or a question that takes no arguments. What a request returns is the state of a server."""
    if type(node) is cst.Call and not node.args:
        node = node.func
    names = dotted_name(node).split(".") if node else []
    if names and names[-1] in ("status", "state"):
        return False  # `run.status` is no run flag
    return any(vocabulary.is_stop(name) or waiting.is_run_flag(name) for name in names[-2:])


def _has_its_own_check(loop: Loop, sleep: Call, checks: list[Step]) -> bool:
    """An inner loop that listens is judged by itself."""
    region = sleep.step.region
    assert region
    if region is loop.region:
        return False
    signals = {place for check in checks for place in check.reading.reads}
    return any(step.is_test and not signals.isdisjoint(step.reading.reads) for step in region.members)


def _can_be_cut_short(sleep: Call) -> bool:
    """By the cancelling of its task, or by a signal handler that raises."""
    if sleep.is_awaited:
        return any(use.call for use in usage.uses(sleep.step.frame.module, "cancel"))
    return usage.has_exiting_signal_handler(sleep.frame.module)


def _seconds(loop: Loop, sleep: Call) -> float | None:
    seconds = durations.longest(sleep.frame, durations.length_of(sleep))
    inner = sleep.step.region
    if seconds and inner and inner is not loop.region and type(inner.node) is cst.For:
        is_all_it_does = all(step is sleep.step or step.source or not step.node for step in inner.members)
        return seconds * ((is_all_it_does and iterables.range_length(loop.frame, inner.node.iter)) or 1)
    return seconds


def _is_only_pause(loop: Loop, sleep: Call) -> bool:
    if sleep.step.region is not loop.region or any(link.step.conditions for link in sleep.chain[1:]):
        return False
    if durations.is_in_milliseconds(sleep.frame, durations.length_of(sleep)) or len(sleep.chain) > _NEAR:
        return False
    is_timed = any(bound.limit is Limit.CLOCK for bound in loop.bounds.all)
    if is_timed and not any(map(services.is_work, loop.calls)):
        return False  # a long wait, cut into ticks so that it can listen
    others = {call.step for call in loop.calls if _waits(call) and call.step is not sleep.step}
    return loop.cycle([sleep.step], lambda edge: edge.source in others and not is_failure(edge)) is not None


def _waits(call: Call) -> bool:
    """`jobs.get(timeout=1)`, with no address to get, waits whatever its receiver is."""
    node = call.node
    is_timed = type(node) is cst.Call and argument(node, "timeout") and not positional(node)
    return call.pauses or (bool(is_timed) and vocabulary.is_idle_tick(call.name) and call.role not in REMOTE)


def _event(check: Step) -> str:
    return next((dotted_name(call.receiver) for call in check.reading.calls if call.role is Role.SIGNAL), "")
