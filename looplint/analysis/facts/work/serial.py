"""Requests and awaits that are made one after another, though none needs the one before."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.one_offs import is_one_off
from looplint.analysis.facts.sizes import Size, size_of_loop
from looplint.analysis.facts.work import passes
from looplint.analysis.flow.effects import Call, Change, calls_in, places_in
from looplint.analysis.names import iterables
from looplint.analysis.names.values import name_of
from looplint.libraries import orms, storage, workloads
from looplint.libraries.api import Role
from looplint.source.syntax import argument, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def find(loop: Loop) -> Call | None:
    """The first such call: the cure is one for the whole loop."""
    if (
        not passes.is_over_data(loop)
        or loop.items.is_schema
        or _keeps_a_pace(loop)
        or passes.is_a_sequence(loop)
    ):
        return None
    calls = (call for call in passes.own_calls(loop) if _is_request(call) or _is_awaited_work(loop, call))
    waits = [call for call in calls if loop.items.key(call.inputs) and passes.is_recurrent(loop, call)]
    if not waits or any(_needs_the_last(loop, call) or _may_end_the_loop(loop, call) for call in waits):
        return None
    first = next((call for call in waits if _is_request(call) or _is_named_as_remote(call)), None)
    if first is None or loop.items.is_periodic(first.step) or passes.is_for_a_match(loop, first):
        return None
    if _replays_changes(loop) or _speaks_in_turn(loop, first):
        return None
    return None if is_one_off(loop.frame) or size_of_loop(loop) <= Size.CONFIGURED else first


def _is_request(call: Call) -> bool:
    if call.role is not Role.REQUEST or call.library_name.startswith(workloads.SHARED_LINES):
        return False
    return call.api.returns == storage.HTTP_REPLY or call.library_name.startswith(
        workloads.CONCURRENT_CLIENTS
    )


def _is_awaited_work(loop: Loop, call: Call) -> bool:
    """A coroutine out of sight, unless it works on a stream or a connection that the items share."""
    if call.role is not Role.UNKNOWN or not all(map(_is_awaited_itself, call.chain)):
        return False
    if call.library_name.startswith(workloads.EVENT_LOOPS) and call.name not in workloads.THREAD_CALLS:
        return False
    names_called = [*(each.name for each in call.chain), *_run_in_thread(call)]
    if any(name in workloads.STREAM_WRITES or workloads.is_housekeeping(name) for name in names_called):
        return False
    if _shares_one_thread(call) or _collects(loop, call) or _shares_one_line(loop, call):
        return False
    contexts = (last_name(item.item) for each in call.chain for item in each.step.contexts)
    if any("lock" in name.lower() for name in contexts):
        return False
    names = (part for each in call.chain for place in places_in(each.inputs) for part in place)
    is_on_database = any(each.role in (Role.QUERY, Role.STORE) for each in loop.calls)
    return not is_on_database and not any(map(storage.is_database, names)) and not _is_in_order(loop, call)


def _is_named_as_remote(call: Call) -> bool:
    """Many coroutines only compute, and nothing is gained by running those at once."""
    adapted = call.node.func if type(call.node) is cst.Call else None
    wrapped = map(last_name, positional(adapted)) if type(adapted) is cst.Call else ()
    names = (call.name, *_run_in_thread(call), *wrapped)
    return any(map(workloads.is_remote_work, names)) or workloads.is_remote_party(last_name(call.receiver))


def _speaks_in_turn(loop: Loop, call: Call) -> bool:
    """Messages that go to one reader are read in the order in which they arrive."""
    site, item = call.site, loop.items.key(call.inputs)
    if not workloads.is_telling(site.name) or type(site.node) is not cst.Call or not site.node.args:
        return False
    first, *others = site.node.args
    is_addressed = passes.varies(loop, first.value) and (
        others or (item and workloads.is_addressee(item[-1]))
    )
    return not is_addressed and not loop.items.key(site.receiver_inputs)


def _run_in_thread(call: Call) -> list[str]:
    """The name of the function that `to_thread` or the like is given."""
    if call.name not in workloads.THREAD_CALLS or type(call.node) is not cst.Call:
        return []
    position = workloads.THREAD_CALLS[call.name]
    return [last_name(each) for each in positional(call.node)[position : position + 1]]


def _collects(loop: Loop, call: Call) -> bool:
    """`await future.result()` and `await as_awaitable(future)`, where the future is the item."""
    given = positional(call.node) if type(call.node) is cst.Call else []
    is_on_item = passes.is_item(loop, call.receiver) or (
        not call.receiver and any(passes.is_item(loop, each) for each in given)
    )
    return not call.outer and is_on_item and call.name in workloads.COLLECTING_CALLS


def _shares_one_line(loop: Loop, call: Call) -> bool:
    owner = last_name(call.receiver)
    is_session = owner.endswith("session") and call.name in workloads.SESSION_WORK
    return (is_session or workloads.is_line(owner)) and not loop.items.key(call.receiver_inputs)


def _shares_one_thread(call: Call) -> bool:
    """`sync_to_async`, on which the awaited methods of Django's ORM are built too."""
    if call.name in orms.AWAITED_WRITES:
        return True
    adapter = call.node.func if type(call.node) is cst.Call else None
    if type(adapter) is not cst.Call or last_name(adapter) != workloads.ONE_THREAD_ADAPTER:
        return False
    return last_name(argument(adapter, "thread_sensitive", 1)) != "False"


def _is_awaited_itself(call: Call) -> bool:
    nodes = walk(call.step.node) if call.is_awaited and call.step.node else ()
    return any(type(node) is cst.Await and node.expression is call.node for node in nodes)


def _is_in_order(loop: Loop, call: Call) -> bool:
    """Functions in a list and the handlers of messages run in order, and recursion walks a structure."""
    node = call.site.node
    is_recursive = any(each.name == each.frame.scope.name and not each.receiver for each in call.chain)
    is_dispatched = (
        not call.site.receiver
        and workloads.is_ordered(call.site.name)
        and passes.varies(loop, node.func if type(node) is cst.Call else node)
    )
    return is_recursive or is_dispatched or (type(node) is cst.Call and passes.is_item(loop, node.func))


def _replays_changes(loop: Loop) -> bool:
    sources = () if isinstance(loop.node, cst.While) else iterables.unwrapped(loop.frame, loop.node.iter)
    return any(workloads.is_history(last_name(node)) for _, node in sources)


def _keeps_a_pace(loop: Loop) -> bool:
    """It pauses, or it is a generator, whose consumer may not want the next item."""
    if not isinstance(loop.node, cst.While):
        sources = iterables.unwrapped(loop.frame, loop.node.iter)
        calls = (where.target(node).callee for where, node in sources if type(node) is cst.Call)
        if any(name_of(each).startswith("looplint.") for each in calls):
            return True
    helpers = [call.receiver for step in loop.steps for call in step.reading.calls]
    helpers += [each.item for step in loop.steps for each in step.contexts]
    return any(workloads.is_limiter(last_name(each)) for each in helpers) or any(
        step.pauses or step.reading.yields for step in loop.steps
    )


def _needs_the_last(loop: Loop, call: Call) -> bool:
    """It is given something that an earlier pass got from a call."""
    for place in places_in(loop.dataflow.deep(call.inputs)):
        writes = (write for write in loop.dataflow.writes_to(place) if write.change is not Change.TOUCH)
        is_answer = any(calls_in(loop.dataflow.sources(write.inputs)) for write in writes)
        if is_answer and passes.is_carried(loop, place):
            return True
    return False


def _may_end_the_loop(loop: Loop, call: Call) -> bool:
    """A search, or a list of mirrors: the later calls may never be needed."""
    ends = (each for each in loop.exits.decisions if each.step is not loop.next_item and not each.gives_up)
    return any(
        not each.is_in_helper and (each.step is call.step or call in loop.dataflow.deep(each.sources))
        for each in ends
    )
