"""Retries inside retries, whose tries multiply."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.retry import clients, policies, starts, turns, wording
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Kind, Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.flow.raising import caught_names
from looplint.analysis.names import iterables
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import name_of, number_of
from looplint.deferred import dataclass
from looplint.libraries import exceptions, retrying
from looplint.source.syntax import is_spread, last_name, quote, walk

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_ANY = frozenset({"Exception"})
_PLAIN = "Exception()"  # `Exception` itself, which no narrower handler takes


@dataclass(frozen=True)
class Layer:
    node: cst.CSTNode
    tries: float | None  # None if the cap is out of sight
    takes: frozenset[str]  # the errors that it tries again on
    gives: frozenset[str]  # those that come out when it gives up
    library: str = ""  # of a client that retries by default
    limit: cst.CSTNode | None = None  # where the cap is given

    @property
    def factor(self) -> str:
        if self.tries:
            return f"{self.tries:g}"
        return f"`{quote(self.limit)}`" if self.limit else "its own limit"


@dataclass(frozen=True)
class Nesting:
    call: Call | None  # from the outer layer to the inner; None for two decorators on one function
    layers: list[Layer]  # outermost first

    @property
    def product(self) -> int | None:
        tries = [each.tries for each in self.layers if each.tries]
        return int(math.prod(tries)) if len(tries) == len(self.layers) else None


def in_loop(loop: Loop) -> Nesting | None:
    if policy := loop.retry.policy:
        outer = _of_policy(policy)
        return _below(outer, sorted(loop.region.members, key=lambda step: step.index)) if outer else None
    for outer, tried in _of_loop(loop):
        inside = (
            each for each in loop.frame.module.loops_of(loop.frame) if each.region.parent is loop.region
        )
        layers = (layer for each in inside for layer, _ in _of_loop(each))
        if inner := next((each for each in layers if _feeds(each, outer)), None):
            return Nesting(None, [outer, inner])
        if found := _below(outer, tried):
            return found
    return None


def under_policy(policy: RetryPolicy) -> Nesting | None:
    body, outer = policy.body, _of_policy(policy)
    if not body or not outer:
        return None
    stack = list(policies.on_function(body))
    lower = stack[next((n for n, each in enumerate(stack, 1) if each.node is policy.node), len(stack)) :]
    inner = [*filter(None, map(_of_policy, lower)), *_loops_in(body)]
    if multiplied := next((each for each in inner if _feeds(each, outer)), None):
        return Nesting(None, [outer, multiplied])
    return _below(outer, body.graph.reachable)


def _below(outer: Layer, steps: list[Step]) -> Nesting | None:
    """The call with the most layers under it."""
    found = []
    for call in (call for step in steps for call in step.calls):
        layers = [outer]
        for link in call.chain:
            if _is_absorbed(link.step, layers[-1]):
                break
            if inner := next((each for each in _behind(link) if _feeds(each, layers[-1])), None):
                layers.append(inner)
        if len(layers) > 1:
            found.append(Nesting(call.site, layers))
    return max(found, key=lambda each: len(each.layers), default=None)


def _is_absorbed(step: Step, outer: Layer) -> bool:
    """The step's errors go to a handler that raises nothing, and that is not itself a retry."""
    handlers = [edge.target for edge in step.edges if edge.target.kind is Kind.HANDLER]
    raising = {each.handler for each, _ in step.frame.graph.raises}
    return any(
        each.region is None and each not in raising and _overlap(frozenset(each.catches), outer.takes)
        for each in handlers
    )


def _behind(call: Call) -> Iterator[Layer]:
    if helper := call.target.helper:
        yield from filter(None, map(_of_policy, policies.on_function(helper)))
        yield from (each for each in _loops_in(helper) if not _is_left_off(each, call))
    elif found := clients.retries_behind(call):
        yield Layer(found.node, found.tries, found.errors, found.errors, found.library)


def _is_left_off(layer: Layer, call: Call) -> bool:
    """The helper's cap is a parameter that this call leaves at, or sets to, a single try."""
    function, node = call.target.function, call.node
    if layer.tries or not layer.limit or not function or type(node) is not cst.Call or is_spread(node):
        return False
    given, parts = passed(function, node), list(walk(layer.limit))
    extra = any(isinstance(getattr(each, "operator", None), cst.Add | cst.LessThanEqual) for each in parts)
    names = {each.value for each in parts if type(each) is cst.Name}
    counts = (
        number_of(call.frame.value(given.get(each.name.value, each.default)))
        for each in function.scope.parameters
        if each.name.value in names and retrying.is_try_count(each.name.value)
    )
    return any(count is not None and count + extra <= 1 for count in counts)


def _loops_in(frame: Frame) -> Iterator[Layer]:
    body = frame.scope.body
    for loop in frame.module.loops_of(frame) if body.has_loop and not body.is_generator else ():
        if policy := loop.retry.policy:
            yield from filter(None, [_of_policy(policy)])
        elif loop.cycling:
            yield from (layer for layer, _ in _of_loop(loop))


def _of_loop(loop: Loop) -> Iterator[tuple[Layer, list[Step]]]:
    """A layer for each failure that is retried a limited number of times, with the steps that it covers."""
    tries = _tries(loop)
    if not loop.cycling or tries == 1 or not turns.counts_tries(loop) or not loop.exits.on_success:
        return
    header = loop.node.test if isinstance(loop.node, cst.While) else loop.node.iter
    limit = None if last_name(header) == "True" else header
    raised = frozenset(_PLAIN if _makes_a_plain_error(step) else name for step, name in loop.graph.raises)
    # `raise` and `raise last_error` let out what was caught.
    lets_out = any(not name[:1].isupper() for name in raised)
    covered: dict[Step, list[Step]] = {step: [] for step in loop.own_steps if step.kind is Kind.HANDLER}
    for step in loop.steps:
        for handler in {edge.target for edge in step.edges if edge.target in covered}:
            covered[handler].append(step)
    for handler, tried in covered.items():
        # A limit inside the work that is tried belongs to a layer below, and a stop signal is no limit.
        others = [each for each in loop.exits.decisions if each.step in tried and not each.step.is_test]
        others += [each.decision for each in loop.bounds.all if each.limit is Limit.STOP]
        if _is_retried(loop, handler, tried) and not loop.bounds.unbounded_cycle([handler], ignoring=others):
            takes = frozenset(handler.catches)
            if _picks_errors(loop, handler):
                takes -= exceptions.CATCH_ALL
            yield Layer(loop.node, tries, takes, raised | takes if lets_out else raised, limit=limit), tried
    for retry in (each for each in loop.retry.retries if each.failure.statuses and not each.unbounded_cycle):
        takes = frozenset({retrying.BAD_STATUS})
        yield Layer(loop.node, tries, takes, raised or takes, limit=limit), [retry.call.step]


def _makes_a_plain_error(step: Step) -> bool:
    return type(step.node) is cst.Raise and last_name(step.node.exc) == "Exception"


def _picks_errors(loop: Loop, handler: Step) -> bool:
    errors = {write.place for write in handler.reading.writes}
    tests = (each.step for each in loop.exits.decisions if each.step.handler is handler and each.step.is_test)
    return any(place[:1] in errors for test in tests for place in test.reading.reads)


def _is_retried(loop: Loop, handler: Step, tried: list[Step]) -> bool:
    """A call in an inner loop is no retry of this loop's own, so its shape has to tell."""
    if retry := next((each for each in loop.retry.retries if each.failure.step is handler), None):
        return retry.call.name not in exceptions.CLEANUPS and not retry.is_local
    items = {write.place for write in loop.next_item.reading.writes} if loop.next_item else set()
    is_same_work = wording.counts_retries(loop) or all(items.isdisjoint(step.reading.reads) for step in tried)
    is_inner = any(
        step.region is not loop.region or any(call.is_repeated for call in step.calls) for step in tried
    )
    return is_inner and is_same_work and any(map(exceptions.is_failure, handler.catches))


def _tries(loop: Loop) -> float | None:
    """The length of a `range`, or the limit in `while n < limit` for an `n` that starts at zero."""
    match loop.node:
        case cst.For(iter=source):
            return iterables.range_length(loop.frame, source)
        case cst.While(test=cst.Comparison(left=count, comparisons=[right])) if place := place_of(count):
            first, limit = starts.assignment(loop, place), number_of(loop.frame.value(right.comparator))
            start = number_of(first.constant) if first else None
            if start == 0 and type(right.operator) is cst.LessThan:
                return limit
    return None


def _of_policy(policy: RetryPolicy) -> Layer | None:
    if policy.is_endless or policy.tries == 1 or policy.is_poll:
        return None
    takes, choice = _ANY, policy.choice
    if type(choice) is cst.Call and name_of(policy.frame.value(choice.func)) == retrying.CHOOSES_BY_TYPE:
        takes = _named(policy.frame, choice.args[0].value) if choice.args else _ANY
    elif choice:
        takes = _named(policy.frame, choice)
    elif policy.retrier is retrying.CELERY_TASK:
        return None  # it is tried again only where it asks to be
    gives = takes
    if policy.retrier.library == "tenacity" and last_name(policy.setting("reraise")) != "True":
        gives = frozenset() if policy.setting("retry_error_callback") else frozenset({"RetryError"})
    return Layer(policy.node, policy.tries, takes, gives, limit=policy.setting(policy.retrier.tries))


def _named(frame: Frame, errors: cst.BaseExpression) -> frozenset[str]:
    """A predicate stands for itself, and so matches only another use of it."""
    *_, (_, errors) = iterables.unwrapped(frame, errors)
    if type(errors) is cst.Call and errors.args:
        errors = errors.args[0].value
    return frozenset(filter(None, caught_names(errors)))


def _feeds(inner: Layer, outer: Layer) -> bool:
    """What comes out of one layer when it gives up is tried again by the other."""
    is_queued = last_name(inner.node) in retrying.TASK_DECORATORS
    return not is_queued and _overlap(inner.gives, outer.takes)


def _overlap(raised: frozenset[str], caught: frozenset[str]) -> bool:
    if not raised or not caught:
        return False
    if {retrying.BAD_STATUS} in (raised, caught):
        return retrying.BAD_STATUS in raised & caught
    return not exceptions.CATCH_ALL.isdisjoint(raised | caught) or any(
        one == other or one in exceptions.KINDS.get(other, ()) or other in exceptions.KINDS.get(one, ())
        for one in raised
        for other in caught
    )
