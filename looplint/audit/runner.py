"""Reads calls of `looplint.runner`. What an argument defaults to is asked of the runner itself."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from functools import cache

import libcst as cst

from looplint import runner
from looplint.analysis.names import iterables
from looplint.analysis.names.frames import Frame
from looplint.analysis.names.values import NONE, External, Function, Value, name_of
from looplint.audit.worst_case import numbers
from looplint.audit.worst_case.amounts import Amount, Sort, Unknown
from looplint.source.syntax import argument, is_spread

PREFIX = "looplint.runner."
HEADERS = ("bounded", "attempts", "poll", "every", "paced", "paginate", "batches", "lookup", "concurrently")
TIMER = "Scheduler().add"
SYSTEMS = ("BatchJob", "Worker", TIMER)
RUNNABLE = ("BatchJob", "Worker", "Scheduler")


@cache
def _parameters(name: str) -> dict[str, inspect.Parameter]:
    found = inspect.signature(runner.Scheduler.add if name == TIMER else getattr(runner, name)).parameters
    return {keyword: each for keyword, each in found.items() if keyword != "self"}


@dataclass(frozen=True)
class RunnerCall:
    name: str
    frame: Frame
    node: cst.Call

    def given(self, keyword: str) -> cst.BaseExpression | None:
        """An argument that is there, and is not `None`."""
        parameters = _parameters(self.name)
        if keyword not in parameters:
            return None
        is_positional = parameters[keyword].kind is not inspect.Parameter.KEYWORD_ONLY
        found = argument(self.node, keyword, list(parameters).index(keyword) if is_positional else None)
        return None if found is None or self.frame.value(found) == NONE else found

    def amount(self, keyword: str) -> Amount:
        if given := self.given(keyword):
            return numbers.most_or_named(self.frame, given)
        default = _parameters(self.name)[keyword].default
        if is_spread(self.node) or not isinstance(default, int | float):
            return Amount.of(Unknown((self.node, keyword), Sort.SETTING, keyword, self.node))
        return Amount.of(default)

    def optional(self, keyword: str) -> Amount | None:
        return self.amount(keyword) if self.given(keyword) else None

    @property
    def backoff(self) -> RunnerCall | None:
        """The `Backoff(...)` that it is given."""
        given = self.given("backoff")
        return made_by(self.frame, given, ("Backoff",)) if given else None

    def pauses_between(self, tries: Amount) -> Amount | None:
        """The pauses between so many tries, together. Jitter only shortens them."""
        first, cap = Amount.of(runner.Backoff().first), Amount.of(runner.Backoff().cap)
        if backoff := self.backoff:
            first, cap = backoff.amount("first"), backoff.amount("cap")
        elif given := self.given("backoff"):
            number = numbers.most(self.frame, given)
            if number is None or number.number is None:
                return None
            first, cap = number, number | cap
        elif is_spread(self.node):
            return None
        return doubling(first, 2, cap, tries)


def doubling(
    first: Amount, base: float, cap: Amount | None, tries: Amount, floor: float = 0
) -> Amount | None:
    """The sum of the pauses between tries, if each is `base` times the last, up to a cap."""
    gaps = tries.beyond(Amount.of(1))
    ceiling = float("inf") if cap is None else cap.number
    if gaps.number is None or first.number is None or ceiling is None or gaps.number > 1000:
        return None if cap is None else gaps * cap
    total, pause = 0.0, first.number
    for _ in range(int(gaps.number)):
        total, pause = total + max(floor, min(pause, ceiling)), pause * float(base)
    return Amount.of(total, *first.defaults, *tries.defaults, *(cap.defaults if cap else ()))


def made_by(frame: Frame, node: cst.BaseExpression, names: tuple[str, ...]) -> RunnerCall | None:
    """The call that an expression stands for, through names, wrappers and functions that return it."""
    if not frame.module.source.index.has(PREFIX.partition(".")[0]):
        return None
    for where, each in iterables.unwrapped(frame, node):
        value = where.value(each.func if type(each) is cst.Call else each)
        name = name_of(value).removeprefix(PREFIX)
        if type(each) is cst.Call and name in names and name_of(value).startswith(PREFIX):
            return RunnerCall(name, where, each)
        if found := origin_of(value if type(each) is not cst.Call else None, names):
            return found
        if type(value) is Function and len(returned := value.scope.body.returned) == 1:
            body = where.module.enter(where, value, each if type(each) is cst.Call else None)
            return made_by(body, returned[0], names) if body else None
    return None


def origin_of(value: Value | None, names: tuple[str, ...]) -> RunnerCall | None:
    """The call that made an object of the runner, given the object or one of its methods."""
    if type(value) is not External or not value.origin or not value.name.startswith(PREFIX):
        return None
    name = value.name.removeprefix(PREFIX).partition("(")[0]
    return RunnerCall(name, value.origin.frame, value.origin.node) if name in names else None


def decorators_of(body: Frame, name: str) -> list[RunnerCall]:
    scope = body.scope
    outer = body.module.frame(scope.parent or scope)
    decorators = scope.function.decorators if scope.function else ()
    return [found for each in decorators if (found := made_by(outer, each.decorator, (name,)))]


def pages_of(job: RunnerCall) -> RunnerCall | None:
    given = job.given("pages")
    return (
        made_by(job.frame, given.body if type(given) is cst.Lambda else given, ("paginate",))
        if given
        else None
    )
