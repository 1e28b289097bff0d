"""The main loops of threads and tasks, and the work in them that no handler covers."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import services
from looplint.analysis.facts.pacing.glances import glance_of
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Call, calls_in
from looplint.analysis.flow.graph import Kind, Step
from looplint.analysis.names import usage
from looplint.analysis.names.values import External, Function, name_of
from looplint.deferred import dataclass
from looplint.libraries import exceptions, waiting
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_SUPERVISION = (cst.Try, cst.While, cst.For)  # round a call, these may make it again


@dataclass(frozen=True)
class Start:
    kind: str  # "thread" or "task"
    node: cst.CSTNode
    sign: str = ""  # what shows it, if the start itself is out of sight


@dataclass(frozen=True)
class UnguardedWorker:
    start: Start
    work: Call


def find(loop: Loop) -> UnguardedWorker | None:
    if loop.region.parent or not _is_main_loop(loop):
        return None
    if not (start := _start(loop.frame) or _start_elsewhere(loop)):
        return None
    work = [call for call in loop.calls if _can_fail(loop, call) and not _is_error_handling(call)]
    exposed = [call for call in work if not _is_covered(loop, call)]
    if len(exposed) < len(work):
        # What the author left outside the handler is bookkeeping, unless it is known to be able to fail.
        exposed = [call for call in exposed if call.role in REMOTE]
    if not exposed or _is_reported(loop):
        return None
    return UnguardedWorker(start, min(services.weightiest_first(exposed), key=_how_unlikely))


def _is_main_loop(loop: Loop) -> bool:
    """It ends only when it is told to: by a signal, or by a mark in the queue that it serves."""
    if services.is_service(loop):
        return not _ends_on_success(loop)
    if any(step.reading.yields for step in loop.steps):
        return False
    if loop.is_counted:
        return type(loop.node) is cst.For and waiting.is_endless_source(last_name(loop.node.iter))
    stops = services.stop_checks(loop)
    tests = [each for each in loop.exits.decisions if each.step.is_test or each.step is loop.next_item]
    asked = [calls_in(each.sources) for each in tests if each.step not in stops]
    return all(calls and all(map(_takes_a_job, calls)) for calls in asked)


def _ends_on_success(loop: Loop) -> bool:
    """A `break` that ends a `try`: it goes round only after a failure."""
    return any(
        edge.source.kind is Kind.ACTION and not is_failure(edge) and not loop.is_conditional(edge.source)
        for edge in loop.exits.edges
        if edge.source.handler not in loop.cycling
    )


def _takes_a_job(call: Call) -> bool:
    return call.name == "get" and call.role in (Role.TAKE, Role.UNKNOWN)


def _start_elsewhere(loop: Loop) -> Start | None:
    """Whoever serves a queue for ever is a worker, even if another file starts it."""
    scope = loop.frame.scope
    if not scope.function or scope.decorators or usage.callers(loop.frame.module, scope):
        return None
    given_to = (_given_to(use) for use in usage.uses(loop.frame.module, scope.name))
    if any(last_name(each) in waiting.POOL_STARTERS for each in given_to):
        return None  # `_start` has seen that its future is kept
    for call in (call for step in loop.own_steps for call in step.reading.calls):
        if call.name in waiting.QUEUE_BOOKKEEPING or call.library_name == waiting.QUEUE_GET:
            return Start("task" if scope.function.asynchronous else "thread", call.node, "it serves a queue")
    return None


def _start(frame: Frame, links: int = 2) -> Start | None:
    scope = frame.scope
    if not scope.function or not scope.decorators <= waiting.TRANSPARENT_DECORATORS:
        return None  # a decorator may start it again
    bases = frame.module.lineage(scope.parent) if scope.parent and scope.name == "run" else []
    if External(waiting.THREAD) in bases:
        return Start("thread", scope.function)
    for use in usage.uses(frame.module, scope.name):
        value = use.frame.value(use.node)
        if type(value) is not Function or value.scope is not scope:
            continue
        given_to = _given_to(use)
        if given_to and _is_deferred(use) and _starts_a_thread(use, given_to):
            return Start("thread", given_to)
        if use.call and given_to and last_name(given_to) in waiting.TASK_STARTERS:
            return Start("task", given_to)
        is_plain_call = use.call and not any(isinstance(each, _SUPERVISION) for each in use.around)
        if is_plain_call and not given_to and links and (found := _start(use.frame, links - 1)):
            return found
    return None


def _given_to(use: usage.Use) -> cst.Call | None:
    match use.around[bool(use.call) :]:
        case (cst.Arg(), cst.Call() as maker, cst.Arg(), cst.Call() as call, *_) if (
            last_name(maker) == "partial"
        ):
            return call
        case (cst.Arg(), cst.Call() as call, *_) | (cst.Lambda(), cst.Arg(), cst.Call() as call, *_):
            return call
    return None


def _is_deferred(use: usage.Use) -> bool:
    return use.call is None or type(use.around[1]) is cst.Lambda


def _starts_a_thread(use: usage.Use, call: cst.Call) -> bool:
    if last_name(call) not in waiting.POOL_STARTERS:
        return name_of(use.frame.value(call.func)) in waiting.THREAD_STARTERS
    # A future that someone waits for hands the failure on.
    holder = use.around[use.around.index(call) + 1]
    return type(holder) is cst.Expr or (
        type(holder) is cst.Assign and type(holder.targets[0].target) is cst.Attribute
    )


def _how_unlikely(call: Call) -> tuple[bool, ...]:
    is_a_property = any(type(link.node) is not cst.Call for link in call.chain)
    return is_a_property, call.step.is_test, call.step.is_guarded


def _can_fail(loop: Loop, call: Call) -> bool:
    if not services.is_work(call) or _has_its_errors_caught(call):
        return False
    return call.role in REMOTE or not (glance_of(call) or _is_chore(loop, call))


def _is_chore(loop: Loop, call: Call) -> bool:
    """An unknown function of the standard library, or a task's sweep over its own objects."""
    if call.role is not Role.UNKNOWN:
        return False
    if "()" not in call.library_name and call.library_name.partition(".")[0] in sys.stdlib_module_names:
        return True
    if not services.is_in_coroutine(loop) or call.is_awaited or call.site.step.region is loop.region:
        return False
    return not any(each.is_awaited for each in calls_in(loop.dataflow.deep(call.site.inputs)))


def _has_its_errors_caught(call: Call) -> bool:
    """A helper makes the request under a handler for all that its library raises."""
    base = exceptions.LIBRARY_BASES.get(call.library_name.partition(".")[0])
    return any(base in edge.target.catches for link in call.chain[1:] for edge in link.step.edges)


def _is_error_handling(call: Call) -> bool:
    return any(link.step.handler or waiting.is_catcher(link.name) for link in call.chain)


def _catch_alls(step: Step) -> list[Step]:
    handlers = (edge.target for edge in step.edges if edge.target.kind is Kind.HANDLER)
    return [each for each in handlers if not exceptions.CATCH_ALL.isdisjoint(each.catches)]


def _is_covered(loop: Loop, call: Call) -> bool:
    """A handler in the loop that leaves it has made that choice on purpose."""
    inside = any(each in loop.region.members for each in _catch_alls(call.step))
    contexts = (
        each for link in call.chain for each in link.step.contexts if each not in loop.region.contexts
    )
    inside |= any(waiting.is_catcher(last_name(each.item)) for each in contexts)
    return inside or any(
        _catch_alls(link.step) or not link.frame.scope.decorators <= waiting.TRANSPARENT_DECORATORS
        for link in call.chain[1:]
    )


def _is_reported(loop: Loop) -> bool:
    """A handler round the loop that does more than log hands the failure on to someone."""
    handlers = {each for step in loop.steps for each in _catch_alls(step) if each not in loop.region.members}
    return any(
        step.reading.writes or any(call.role is not Role.LOG and call.is_opaque for call in step.calls)
        for step in loop.graph.steps
        if step.handler in handlers and step not in handlers
    )
