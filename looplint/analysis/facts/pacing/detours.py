"""Calls that lie far off the way that a loop's helpers usually take."""

from looplint.analysis.flow.effects import Call
from looplint.libraries import network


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
