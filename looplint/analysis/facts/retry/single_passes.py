"""A loop that is built to try again or to fetch the next page, and that leaves in its first pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import starts, turns, wording
from looplint.analysis.facts.retry.arithmetic import Overflow
from looplint.analysis.facts.retry.exhaustion import StandIns
from looplint.analysis.facts.retry.replay import Lost, Replay
from looplint.analysis.flow.dataflow import Dataflow
from looplint.analysis.flow.effects import Call, Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Kind, Step
from looplint.analysis.names import iterables
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import keywords, texts_in

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_WORK = REMOTE | {Role.UNKNOWN, Role.PROCESS, Role.LOCAL}
_JUMPS = (cst.Break, cst.Return, cst.Raise)


@dataclass(frozen=True)
class SinglePass:
    call: Call
    is_paging: bool
    exits: list[Step]  # first the one that cuts off the next try or page


def find(loop: Loop) -> SinglePass | None:
    if isinstance(loop.node, cst.CompFor):
        return None
    steps = sorted(loop.region.members, key=lambda step: step.index)
    if loop.cycling:
        exits = _settled_exits(loop)
    elif any(edge.target is loop.head for step in steps for edge in step.edges):
        return None  # a handler that nothing is known to reach
    else:
        exits = [step for step in reversed(steps) if isinstance(step.node, _JUMPS)]
    if not exits or not _is_meant_to_repeat(loop) or any(_may_swallow(loop, step) for step in exits):
        return None
    if any(
        call.name == loop.frame.scope.name for step in steps if step.handler for call in step.reading.calls
    ):
        return None  # the handler tries again by calling the function anew
    calls = sorted(
        (
            call
            for step in steps
            for call in step.calls
            if call.role in _WORK and step.handler is loop.head.handler and step not in loop.region.guard
        ),
        key=lambda call: (call.role not in REMOTE, not call.step.is_guarded),
    )
    exits = list({id(step.node): step for step in exits}.values())  # a `finally` has a copy for each way in
    if page := next((call for call in calls if _asks_for_a_page(loop, steps, call)), None):
        return SinglePass(page, True, exits)
    return SinglePass(calls[0], False, exits) if calls and _is_retry(loop, steps) else None


def _is_meant_to_repeat(loop: Loop) -> bool:
    """As opposed to a `for` that takes the first item of something."""
    node = loop.node
    if isinstance(node, cst.While) or iterables.is_endless(loop.frame, node.iter):
        return True
    length = iterables.range_length(loop.frame, node.iter)
    if turns.is_range(loop):
        return not loop.items.is_indexed and (length is None or length > 1)
    items = {write.place for write in loop.next_item.reading.writes} if loop.next_item else set()
    calls = (call for step in loop.region.members for call in step.reading.calls)
    return any(call.role is Role.SLEEP and not items.isdisjoint(call.sent) for call in calls)


def _settled_exits(loop: Loop) -> list[Step]:
    """The tests of the count that send the first failure out, as an inverted give-up test does."""
    has_handler = any(step.kind is Kind.HANDLER for step in loop.own_steps)
    if not has_handler or not (loop.items.is_range or not loop.is_counted):
        return []
    counters = turns.counters(loop, loop.steps)
    tests = [
        each for each in loop.exits.decisions if each.step.is_test and not counters.isdisjoint(each.sources)
    ]
    limits = [starts.constant(loop.frame, place) for each in tests for place in places_in(each.sources)]
    if not tests or any(limit is not None and limit <= 1 for limit in limits):
        return []  # retries are switched off
    # A count that goes up from an unseen start is taken to start at zero, and not past its limit.
    rising = [
        write.place
        for step in loop.steps
        for write in step.writes
        if write.change is Change.STEP and _adds(write)
    ]
    found: list[Step] = []
    try:
        for values in ((12, 3), (3, 12)):
            first = next(Replay(loop, StandIns(values, rising)).passes(1))
            found = [each.edge.source for each in first.exits if each.is_settled and each.edge.source.handler]
            if first.rounds or not any(each.step in found for each in tests):
                return []
            if any(step.kind is Kind.HANDLER and step not in first.steps for step in loop.steps):
                return []
    except (Lost, Overflow):
        return []
    return found


def _adds(write: Write) -> bool:
    node = write.node if type(write.node) is cst.AugAssign else write.value
    return isinstance(getattr(node, "operator", None), cst.AddAssign | cst.Add)


def _may_swallow(loop: Loop, step: Step) -> bool:
    """A context manager that is out of sight may drop the error, as a retry library's does."""
    has_own_handler = any(each.kind is Kind.HANDLER for each in loop.region.members)
    return not has_own_handler and any(
        type(item.item) is not cst.Call
        or loop.frame.target(item.item).api.role in (Role.UNKNOWN, Role.HELPER)
        for item in step.contexts[len(loop.region.contexts) :]
    )


def _asks_for_a_page(loop: Loop, steps: list[Step], call: Call) -> bool:
    """The call is given a position that the loop goes on to move."""
    dataflow = Dataflow(write for step in steps for write in step.writes)
    sent = places_in(dataflow.direct(call.sent))
    labels = (
        [*keywords(call.site.node), *texts_in(call.site.node)] if type(call.site.node) is cst.Call else []
    )
    for write in (write for place in sent for write in dataflow.writes_to(place)):
        names = [*write.place, *labels, *texts_in(write.value)]
        is_named = any(vocabulary.is_about_pages(name) or vocabulary.is_position(name) for name in names)
        if write.step is loop.next_item:
            if any(map(vocabulary.is_page_number, names)):
                return True
        elif write.step.index >= call.step.index and is_named and write.change is not Change.TOUCH:
            is_moved = write.change is Change.STEP or call in calls_in(dataflow.deep(write.inputs))
            is_fetch = call.role in REMOTE or vocabulary.is_fetch(call.name)
            if is_moved and (is_fetch or any(map(vocabulary.is_about_pages, names))):
                return True
    return False


def _is_retry(loop: Loop, steps: list[Step]) -> bool:
    """`while True:` with a `break` at its end also serves as a block to jump out of."""
    handles = any(step.kind is Kind.HANDLER for step in steps)
    sleeps = any(call.role is Role.SLEEP for step in steps for call in step.calls)
    if wording.counts_retries(loop) or (handles and (sleeps or wording.announces_retry(loop))):
        return True
    if loop.next_item:
        items = {write.place for write in loop.next_item.reading.writes}
        is_item_used = any(
            not items.isdisjoint(step.reading.reads) for step in steps if step.is_guarded and not step.handler
        )
        return (handles or sleeps) and not is_item_used
    tested = {place for step in steps if step.is_test for place in step.reading.reads}
    return (handles or sleeps) and not tested.isdisjoint(turns.counters(loop, steps))
