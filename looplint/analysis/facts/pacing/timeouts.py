"""Calls in a loop that can wait for ever."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import detours, offloading, origins, time_limits
from looplint.analysis.facts.pacing.time_limits import Unlimited
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.places import place_of
from looplint.analysis.names import members, usage
from looplint.analysis.names.values import (
    NONE,
    Constant,
    External,
    Function,
    Instance,
    Origin,
    Value,
    name_of,
)
from looplint.analysis.scout.idioms import Prospect
from looplint.deferred import dataclass
from looplint.libraries import network
from looplint.libraries.api import Role, Timeout
from looplint.source.syntax import argument, is_spread, last_name, literal_text, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame


@dataclass(frozen=True)
class Untimed:
    call: Call
    waiting: Call  # the same, unless `call` has a thread make this one
    cure: str
    why: Unlimited
    # An assignment that looks like a limit and is none.
    decoy: cst.CSTNode | None = None

    @property
    def length(self) -> str:
        return "for minutes" if self.waiting.library_name in network.ENDED_BY_THE_SYSTEM else "for ever"

    @property
    def peer(self) -> str:
        return "child process" if self.waiting.library_name.startswith(network.CHILDREN) else "server"


def find(loop: Loop) -> list[Untimed]:
    if Prospect.REQUESTS not in loop.prospects or _is_a_patched_test(loop):
        return []
    found: dict[int, Untimed] = {}
    for call in (call for step in loop.own_steps for call in step.calls if not call.is_in_helpers_loop):
        for made in offloading.calls_of(call) or [call]:
            untimed = _untimed(made, made.api.timeout) if made.api.timeout else None
            if untimed and not (detours.is_off_the_way(loop, call) or _is_in_timed_scope(call)):
                found.setdefault(id(untimed.why.client or made.node), replace(untimed, call=call))
    return list(found.values())


def _is_a_patched_test(loop: Loop) -> bool:
    """What it seems to call may be a stand-in."""
    function = loop.frame.scope.function
    decorators = (each.decorator for each in function.decorators) if function else ()
    return any(
        type(each) is cst.Call and name_of(loop.frame.value(each.func)).startswith(network.PATCHES)
        for each in decorators
    )


def is_unlimited(call: Call) -> bool:
    """Of one call, wherever it stands."""
    return bool(call.api.timeout and _untimed(call, call.api.timeout)) and not _is_in_timed_scope(call)


def _untimed(call: Call, timeout: Timeout) -> Untimed | None:
    node = call.node
    if type(node) is not cst.Call or is_spread(node) or (call.api.needs_await and not call.is_awaited):
        return None
    if call.role is Role.PURE or timeout.is_for_later or (timeout.needs_address and not node.args):
        return None
    callee = call.target.callee
    origin = callee.origin if type(callee) is External and "()" in callee.name else None
    if timeout.only_if_captured and not _is_a_captured_child(call, node, origin):
        return None
    why = _why_unlimited(call, node, timeout, origin)
    return Untimed(call, call, timeout.cure, why, _decoy(call) if origin else None) if why else None


def _why_unlimited(call: Call, node: cst.Call, timeout: Timeout, origin: Origin | None) -> Unlimited | None:
    frame = call.frame
    if limits := time_limits.given(frame, node, timeout):
        return Unlimited(limits[0]) if time_limits.are_off(frame, limits, timeout) else None
    if "()" not in call.library_name:
        why = None if timeout.has_default else Unlimited()
    elif origin is None:
        return None  # built out of sight
    elif timeout.from_client:
        why = time_limits.of_client(origin, origins.maker_as_written(call).partition(".")[0])
    else:
        why = None if timeout.has_default else Unlimited()
    if why is None or (timeout.obeys_global and usage.uses(frame.module, "setdefaulttimeout")):
        return None
    return None if origin and (_is_remedied(frame, timeout) or _is_set_up_elsewhere(call)) else why


def _is_a_captured_child(call: Call, node: cst.Call, origin: Origin | None) -> bool:
    if origin is None:
        return _captures(call.frame, node)
    if call.name == "wait" and _has_been_read(call.chain[-1]):
        return False
    # A child that is watched or killed, if only by a timer, is merely being reaped here.
    return _captures(origin.frame, origin.node) and not any(
        type(use.node) is cst.Attribute and _is_made_at(use.frame.value(use.node.value), origin)
        for name in network.CHILD_CONTROLS
        for use in usage.uses(call.frame.module, name)
    )


def _has_been_read(wait: Call) -> bool:
    """Whoever read the child's output to its end has done the waiting."""
    child, earlier = place_of(wait.receiver), wait.step.frame.graph.steps[: wait.step.index]
    return child is not None and any(
        place[: len(child) + 1] == (*child, "stdout") for step in earlier for place in step.reading.reads
    )


def _is_made_at(value: Value | None, origin: Origin) -> bool:
    """By the place alone, since a helper has a frame for each set of arguments."""
    return type(value) is External and value.origin is not None and value.origin.node is origin.node


def _captures(frame: Frame, node: cst.Call) -> bool:
    """A child whose output is read is a worker. One that keeps the terminal may be meant to stay."""
    is_piped = name_of(frame.value(argument(node, "stdout"))) == network.PIPE
    return is_piped or frame.value(argument(node, "capture_output")) == Constant(True)


def _is_remedied(frame: Frame, timeout: Timeout) -> bool:
    for name in timeout.remedies:
        for use in usage.uses(frame.module, name):
            if type(use.node) is not cst.Attribute:
                continue
            if name == "mount" and use.call:
                adapters = positional(use.call)[1:]
                if not adapters or _may_set_a_limit(use.frame, adapters[0]):
                    return True
            elif use.is_assigned if name in network.ASSIGNED_REMEDIES else use.call:
                return True
    return any(usage.uses(frame.module, name) for name in timeout.hints)


def _may_set_a_limit(frame: Frame, adapter: cst.BaseExpression) -> bool:
    """A session always passes `timeout`, if only as None, so `setdefault` in an adapter does nothing."""
    value = frame.value(adapter)
    if type(value) is not Instance or value.scope is None:
        return name_of(value) != network.PLAIN_ADAPTER
    send = members.member(frame.module, value, "send")
    if type(send) is not Function or send.scope.function is None:
        return frame.module.lineage(value.scope)[-1] != External(network.PLAIN_ADAPTER.removesuffix("()"))
    nodes = list(walk(send.scope.function))
    defaults = [each for each in nodes if type(each) is cst.Call and last_name(each) == "setdefault"]
    idle = {id(part) for each in defaults for part in walk(each)}
    mentions = [each for each in nodes if "timeout" in (literal_text(each), last_name(each))]
    return not mentions or any(id(each) not in idle for each in mentions)


def _is_set_up_elsewhere(call: Call) -> bool:
    """`configure(session)`, on a line of its own, is there to change the client."""
    for use in usage.uses(call.frame.module, name) if (name := last_name(call.receiver)) else ():
        match use.around:
            case (cst.Arg(), cst.Call(args=[_]) as given_to, cst.Expr(), *_):
                is_client = use.frame.value(use.node) == call.target.receiver
                if is_client and use.frame.target(given_to).api.role is Role.UNKNOWN:
                    return True
    return False


def _decoy(call: Call) -> cst.CSTNode | None:
    for use in usage.uses(call.frame.module, "timeout"):
        if (
            type(use.node) is cst.Attribute
            and use.is_assigned
            and use.frame.value(use.node.value) == call.target.receiver
        ):
            return use.around[1]
    return None


def _is_awaited_deadline(call: Call) -> bool:
    if call.role is not Role.DEADLINE or not call.is_awaited or type(call.node) is not cst.Call:
        return False
    return call.frame.value(argument(call.node, "timeout", 1)) != NONE


def _is_in_timed_scope(call: Call) -> bool:
    """asyncio's scopes cut only what is awaited; an alarm or a library's own scope cuts anything."""
    for link in call.chain:
        function = link.frame.scope.function
        is_wrapped = any(map(_is_awaited_deadline, link.step.reading.calls))
        can_be_cut = call.is_awaited or not (function and function.asynchronous)
        if can_be_cut and (is_wrapped or usage.is_timed(link.frame, link.step.contexts)):
            return True
    return False
