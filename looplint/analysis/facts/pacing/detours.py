"""Calls that lie far off the way that a loop's helpers usually take."""

from __future__ import annotations

from typing import TYPE_CHECKING

from looplint.analysis.flow.effects import Call, Change
from looplint.libraries import network

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def is_off_the_way(loop: Loop, call: Call) -> bool:
    return is_remote_possibility(call) or any(_fills_once(loop, link) for link in call.chain[1:])


def _fills_once(loop: Loop, call: Call) -> bool:
    """`if self._rates is None: self._rates = fetch()`, where nothing else in the loop sets `_rates`."""
    step = call.step
    tested = {place for test in step.conditions if not test.reading.calls for place in test.reading.reads}
    fills = [each for each in step.reading.writes if each.change is Change.SET and len(each.place) == 2]
    return any(
        fill.place in tested
        and all(
            write.node is fill.node
            for each in loop.steps
            for write in each.writes
            if write.change is Change.SET and write.place[-1] == fill.place[-1]
        )
        for fill in fills
    )


def is_remote_possibility(call: Call) -> bool:
    """In a large program most loops can reach some slow call, through options that are seldom on."""
    chain = call.chain
    if any(link.step.frame.summary.is_cached for link in chain[1:] if link.step.frame.scope.function):
        return True
    turns = sum(bool(link.step.conditions or link.step.handler) for link in chain[1:])
    if call.library_name.startswith(network.CHILDREN):
        return turns > 0 and len(chain) > 2
    return turns > 1 and len(chain) > 3


def is_deep_and_optional(call: Call) -> bool:
    """Too little to show that the call is ever made, as a bug must. Coroutines on the way do not count."""
    below = [link for link in call.chain[1:] if not is_in_a_coroutine(link)]
    return len(below) > 2 and any(link.step.conditions or link.step.handler for link in below)


def is_in_a_coroutine(call: Call) -> bool:
    function = call.step.frame.scope.function
    return bool(function and function.asynchronous)
