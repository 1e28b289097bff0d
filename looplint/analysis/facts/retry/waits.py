"""How a retry library has been told to wait."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.names import iterables
from looplint.analysis.names.values import Constant, name_of, number_of
from looplint.deferred import dataclass
from looplint.libraries import retrying
from looplint.libraries.backoffs import HOUR
from looplint.libraries.retrying import Strategy
from looplint.source.syntax import argument, is_spread, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.names.frames import Frame


@dataclass(frozen=True)
class Wait:
    node: cst.CSTNode
    grows: bool
    is_random: bool
    curve: tuple[float, float] | None = None  # if it is exponential with no ceiling: first pause and base

    def failures_until_an_hour(self, tries: float) -> int | None:
        """None if the tries run out first."""
        first, base = self.curve or (0, 0)
        if not 0 < first < HOUR or not 1 < base < HOUR:
            return None
        failures = math.floor(math.log(HOUR / first, base)) + 2
        return failures if failures < tries else None


def of(policy: RetryPolicy) -> Wait | None:
    """None if it does not wait, or if the way is not known."""
    read = _READERS.get(policy.retrier.library)
    return read(policy, policy.node) if read and type(policy.node) is cst.Call else None


def _from_strategy(frame: Frame, node: cst.Call, strategy: Strategy, is_random: bool) -> Wait:
    def given(keyword: str) -> cst.BaseExpression | None:
        names = strategy.parameters
        return argument(node, keyword, names.index(keyword) if keyword in names else None)

    curve = None
    if strategy.ceiling and (not given(strategy.ceiling) or last_name(given(strategy.ceiling)) == "None"):
        first, base = (
            number_of(frame.value(each)) if (each := given(keyword)) else default
            for keyword, default in ((strategy.first, 1), (strategy.base, 2))
        )
        curve = (first, base) if first and base else None
    return Wait(node, strategy.grows, is_random, curve)


def _tenacity(policy: RetryPolicy, _: cst.Call) -> Wait | None:
    given = policy.setting("wait")
    return _sum_of_strategies(policy.frame, given) if given else None


def _sum_of_strategies(frame: Frame, given: cst.BaseExpression, depth: int = 0) -> Wait | None:
    *_, (frame, node) = iterables.unwrapped(frame, given)
    if type(node) is cst.BinaryOperation and depth < 4:
        left, right = (_sum_of_strategies(frame, each, depth + 1) for each in (node.left, node.right))
        if left and right:
            return Wait(
                node, left.grows or right.grows, left.is_random or right.is_random, left.curve or right.curve
            )
    if type(node) is not cst.Call or is_spread(node):
        return None
    strategy = retrying.STRATEGIES.get(name_of(frame.value(node.func)))
    return _from_strategy(frame, node, strategy, strategy.is_random) if strategy else None


def _backoff(policy: RetryPolicy, node: cst.Call) -> Wait | None:
    strategy = retrying.STRATEGIES.get(name_of(policy.frame.value(argument(node, "wait_gen", 0))))
    if not strategy or (policy.frame.value(policy.setting("interval")) and not _number(policy, "interval")):
        return None  # `interval=` may be a list of pauses
    is_random = not argument(node, "jitter") or bool(policy.setting("jitter"))
    return _from_strategy(policy.frame, node, strategy, is_random)


def _retrying(policy: RetryPolicy, node: cst.Call) -> Wait | None:
    given = [each for each in policy.retrier.waits if policy.setting(each)]
    if not given or "wait" in given or "wait_func" in given:
        return None
    first = None if "wait_exponential_max" in given else _number(policy, "wait_exponential_multiplier")
    return Wait(
        node,
        grows=any("exponential" in each or "incrementing" in each for each in given),
        is_random=any("random" in each or "jitter" in each for each in given),
        curve=(first * 2 / 1000, 2) if first else None,
    )


def _stamina(policy: RetryPolicy, node: cst.Call) -> Wait:
    return Wait(node, _number(policy, "wait_exp_base") != 1, _number(policy, "wait_jitter") != 0)


def _celery(policy: RetryPolicy, node: cst.Call) -> Wait | None:
    if policy.setting("base"):
        return None
    if policy.choice:
        grows = _is_on(policy, "retry_backoff", default=False)
        return Wait(node, grows, grows and _is_on(policy, "retry_jitter", default=True))
    body = policy.body
    calls = [call for step in body.graph.reachable for call in step.reading.calls] if body else []
    match [call.node for call in calls if call.name == "retry"]:
        case [cst.Call() as retry] if body and not is_spread(retry) and not argument(retry, "eta"):
            return _countdown(body, retry)
    return None


def _countdown(frame: Frame, retry: cst.Call) -> Wait | None:
    given = argument(retry, "countdown")
    if given is None or number_of(frame.value(given)) is not None:
        return Wait(retry, grows=False, is_random=False)
    *_, (_, node) = iterables.unwrapped(frame, given)
    calls = {last_name(each) for each in walk(node) if type(each) is cst.Call}
    match node:
        case cst.BinaryOperation(operator=cst.Multiply(), left=factor, right=power):
            first = number_of(frame.value(factor))
        case _:
            first, power = 1, node
    is_power = type(power) is cst.BinaryOperation and type(power.operator) is cst.Power
    if is_power and type(power) is cst.BinaryOperation and last_name(power.right) == "retries" and not calls:
        base = number_of(frame.value(power.left))
        is_own_cap = argument(retry, "max_retries") is not None
        return Wait(retry, True, False, (first, base) if first and base and not is_own_cap else None)
    return None


def _number(policy: RetryPolicy, keyword: str) -> float | None:
    return number_of(policy.frame.value(policy.setting(keyword)))


def _is_on(policy: RetryPolicy, keyword: str, *, default: bool) -> bool:
    given = policy.setting(keyword)
    return default if given is None else policy.frame.value(given) != Constant(False)


_READERS = {
    "tenacity": _tenacity,
    "backoff": _backoff,
    "retrying": _retrying,
    "stamina": _stamina,
    "Celery": _celery,
}
