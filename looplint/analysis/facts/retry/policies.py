"""Retries that a library runs, declared by a decorator or an object."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import blind_spots, layers, payloads, waits
from looplint.analysis.flow.effects import Call
from looplint.analysis.names import iterables, usage
from looplint.analysis.names.scopes import Bound, Scope
from looplint.analysis.names.values import NONE, Container, Function, name_of, number_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, retrying
from looplint.libraries.api import REMOTE
from looplint.libraries.retrying import Retrier
from looplint.source.syntax import (
    argument,
    is_spread,
    keywords,
    last_name,
    positional,
    quote_call,
    unpack,
    walk,
)

if TYPE_CHECKING:
    from looplint.analysis.module import Module
    from looplint.analysis.names.frames import Frame

_TASK_ALIAS = re.compile(rf"(?:{'|'.join(sorted(retrying.TASK_DECORATORS))}) as (\w+)")


@dataclass(frozen=True)
class RetryPolicy:
    frame: Frame
    node: cst.BaseExpression
    retrier: Retrier
    function: Scope | None  # the function that it decorates

    @property
    def subject(self) -> str:
        return f"`{self.function.name}`" if self.function else f"what runs under `{quote_call(self.node)}`"

    def _argument(self, keyword: str, position: int | None = None) -> cst.BaseExpression | None:
        return argument(self.node, keyword, position) if type(self.node) is cst.Call else None

    def setting(self, keyword: str) -> cst.BaseExpression | None:
        """An argument that is given, and is not `None`."""
        given = self._argument(keyword)
        return None if given is None or self._is_off(given) else given

    @property
    def body(self) -> Frame | None:
        return self.frame.module.frame(self.function) if self.function else None

    @property
    def is_async(self) -> bool:
        function = self.function and self.function.function
        return bool(function.asynchronous) if function else last_name(self.node).startswith("Async")

    @property
    def choice(self) -> cst.BaseExpression | None:
        """The argument that says which errors are retried."""
        return self._argument(*self.retrier.choice) if self.retrier.choice[0] else None

    @cached_property
    def tries(self) -> float | None:
        """The cap on tries, if it is a known number."""
        retrier, frame = self.retrier, self.frame
        given = self._argument(retrier.tries, 0 if retrier.library == "urllib3" else None)
        if given is None:
            is_default = self._is_in_sight and not self._argument("retry_kwargs")
            return retrier.default_tries if is_default else None
        *_, (frame, given) = iterables.unwrapped(frame, given)
        if type(given) is cst.Call and name_of(frame.value(given.func)) == retrying.STOPS_BY_COUNT:
            given = argument(given, "max_attempt_number", 0)
        number = number_of(frame.value(given))
        return None if number is None else number + retrier.first_try

    @property
    def most_tries(self) -> float:
        """How many tries it surely allows. A cap that is out of sight counts as small."""
        if self.is_endless:
            return math.inf
        return 0 if any(map(self.setting, self.retrier.clocks)) else self.tries or 0

    @cached_property
    def wait(self) -> waits.Wait | None:
        return waits.of(self) if self._is_in_sight else None

    @property
    def is_poll(self) -> bool:
        """It asks again until the answer is the right one."""
        return "on_predicate" in last_name(self.node) or last_name(self.choice).endswith("_result")

    @property
    def awaits_a_state(self) -> bool:
        """A poll, though it may also retry errors, or take an error for "not yet"."""
        names = [last_name(each) for each in walk(self.choice)] if self.choice else []
        name = self.function.name if self.function else ""
        return (
            self.is_poll
            or any(each.endswith("_result") or each == retrying.ASKS_UNTIL_AN_ERROR for each in names)
            or retrying.names_a_poll(name)
        )

    @property
    def nesting(self) -> layers.Nesting | None:
        return layers.under_policy(self)

    @property
    def blind_spot(self) -> blind_spots.BlindSpot | None:
        return blind_spots.find(self) if self._is_in_sight else None

    @property
    def spent_payload(self) -> payloads.SpentPayload | None:
        body = self.body
        may_rewind = any(map(self._argument, ("before", "after", "before_sleep", "on_backoff")))
        if not body or may_rewind or self.retrier is retrying.CELERY_TASK or self.tries == 1:
            return None
        return payloads.sent_again(body, body.graph.reachable, body.graph.reachable, self.node)

    @property
    def choice_that_takes_stops(self) -> cst.BaseExpression | None:
        """A choice of errors that takes in `KeyboardInterrupt` or `CancelledError`."""
        choice = self.choice
        if not choice or not self.retrier.choice_cure or self.tries == 1:
            return None
        name = name_of(self.frame.value(choice.func)) if type(choice) is cst.Call else ""
        given = choice.args[0].value if name and type(choice) is cst.Call and choice.args else choice
        kinds = [name_of(self.frame.value(each)) for each in unpack(given) or [given]]
        if name in retrying.CHOOSES_ALL_OTHERS:
            named = {last_name(each) for each in unpack(given) or [given]}
            is_in_sight = given is not choice and not any(each.isupper() or each.islower() for each in named)
            return (
                choice
                if is_in_sight and named.isdisjoint({"BaseException", *exceptions.INTERRUPTS})
                else None
            )
        return choice if name in ("", retrying.CHOOSES_BY_TYPE) and "BaseException" in kinds else None

    @property
    def _is_in_sight(self) -> bool:
        node = self.node
        return type(node) is not cst.Call or not (
            is_spread(node) or len(positional(node)) > self.retrier.fixed_arguments
        )

    def _is_off(self, given: cst.BaseExpression) -> bool:
        value = self.frame.value(given)
        return last_name(given) == "None" or value == NONE or name_of(value) == retrying.NEVER_STOPS

    @property
    def is_endless(self) -> bool:
        retrier = self.retrier
        if not self._is_in_sight or self._may_stop_by_itself or any(map(self._argument, retrier.other_stops)):
            return False
        stops = [self._argument(keyword) for keyword in retrier.stops]
        return all(self._is_off(each) if each else not retrier.stops_by_default for each in stops)

    @property
    def _may_stop_by_itself(self) -> bool:
        """The user's own predicate may count, and a wait generator may run out."""
        if self.retrier is retrying.CELERY_TASK:
            return not self._task_retries_without_limit
        own = [self._argument("retry"), self._argument("wait_gen")]
        if self.retrier.library == "backoff" and type(self.node) is cst.Call:
            own += positional(self.node)[:1]
        library = self.retrier.library
        is_foreign = any(
            each
            and type(each) is not cst.BinaryOperation
            and not name_of(self.frame.value(each)).startswith(library)
            for each in own
        )
        return is_foreign or type(self.frame.value(self._argument("interval"))) is Container

    @property
    def _task_retries_without_limit(self) -> bool:
        if self._argument("autoretry_for"):
            return not self._argument("retry_kwargs")
        steps = self.frame.module.frame(self.function).graph.reachable if self.function else []
        if any(place[-1] == "retries" for step in steps if step.is_test for place in step.reading.reads):
            return False  # it counts for itself
        retries = (call.node for step in steps for call in step.reading.calls if call.name == "retry")
        return any(
            type(each) is cst.Call and not is_spread(each) and "max_retries" not in keywords(each)
            for each in retries
        )

    @property
    def unpaused_call(self) -> Call | None:
        """A remote call of the decorated function, if the policy repeats it with no pause."""
        is_told_to_wait = any(map(self._argument, self.retrier.waits))
        if is_told_to_wait or not (self.function and self.retrier.waits and self._is_in_sight):
            return None
        calls = self.frame.module.frame(self.function).summary.calls
        if any(call.pauses for call in calls) or self._argument("after") or self._argument("before"):
            return None
        return next((call for call in calls if call.role in REMOTE), None)


def find(module: Module) -> Iterator[RetryPolicy]:
    for name in sorted(_names(module)):
        lines = [
            each
            for each in module.source.index.mentions(name)
            if _may_use(module.source.lines[each - 1], name)
        ]
        for use in usage.uses_near(module, name, lines):
            node, around = _whole_call(use)
            if policy := _policy(use.frame, node, around):
                yield policy
                yield from _under_its_name(module, around)


def _may_use(line: str, name: str) -> bool:
    """`task` is as common a word as any in a file that has tasks."""
    return (
        name not in retrying.TASK_DECORATORS
        or f"{name}(" in line.replace(" ", "")
        or line.lstrip().startswith("@")
    )


def _under_its_name(module: Module, around: list[cst.CSTNode]) -> Iterator[RetryPolicy]:
    """The same policy on each function, after `patient = retry(...)` and `@patient`."""
    match around:
        case [cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value=name))]), *_]:
            for use in usage.uses(module, name):
                match use.around:
                    case [cst.Decorator(), cst.FunctionDef() as decorated]:
                        yield from on_function(module.frame(use.frame.scope.child(decorated)))


def on_function(body: Frame) -> Iterator[RetryPolicy]:
    """The policies that decorate a function, directly, under another name or by way of a factory."""
    scope = body.scope
    for decorator in scope.function.decorators if scope.function and scope.parent else ():
        *_, (frame, node) = iterables.unwrapped(body.module.frame(scope.parent or scope), decorator.decorator)
        factory = frame.value(node.func) if type(node) is cst.Call else None
        if type(factory) is Function and len(factory.scope.body.returned) == 1 and type(node) is cst.Call:
            frame = frame.target(node).helper or frame.module.frame(factory.scope)
            node = factory.scope.body.returned[0]
        if retrier := _retrier(frame, node, is_decorator=True):
            yield RetryPolicy(frame, node, retrier, scope)


def of_iterable(frame: Frame, iterable: cst.BaseExpression) -> RetryPolicy | None:
    """The policy of `for attempt in Retrying(...)`."""
    *_, (frame, node) = iterables.unwrapped(frame, iterable)
    return _policy(frame, node, [])


def _whole_call(use: usage.Use) -> tuple[cst.BaseExpression, list[cst.CSTNode]]:
    """From `tenacity` out to `tenacity.retry(...)`."""
    node: cst.BaseExpression = use.node
    around = list(use.around)
    while around and type(node) is not cst.Call:
        outer = around[0]
        if not (type(outer) is cst.Attribute or (type(outer) is cst.Call and outer.func is node)):
            break
        node = outer
        del around[0]
    return node, around


def _names(module: Module) -> set[str]:
    """The names by which the file can reach a retry library."""
    text, index = module.source.text, module.source.index
    names = {"Retry"} if index.has_code("Retry(") and "None" in text else set()
    if "retr" in text and index.has_code("max_retries", "autoretry_for", "self.retry("):
        names |= retrying.TASK_DECORATORS | set(_TASK_ALIAS.findall(text))
    imported = {each.partition(".")[0] for _, each in module.prospects.catalogue.imports}
    packages = [
        each for each in retrying.PACKAGES if each.partition(".")[0] in imported and module.imports(each)
    ]
    for _, block in module.scope.blocks_at(index.mentions(*packages)) if packages else ():
        names.update(
            name
            for name, bindings in block.bindings.items()
            if any(
                each.how is Bound.BY_IMPORT and each.imported.startswith(retrying.PACKAGES)
                for each in bindings
            )
        )
    return names


def _policy(frame: Frame, node: cst.BaseExpression, around: list[cst.CSTNode]) -> RetryPolicy | None:
    function: Scope | None
    match around:
        case [cst.Decorator(), cst.FunctionDef() as decorated]:
            function = frame.scope.child(decorated)
        case _ if type(node) is cst.Call:
            function = None
        case _:
            return None
    retrier = _retrier(frame, node, is_decorator=function is not None)
    return RetryPolicy(frame, node, retrier, function) if retrier else None


def _retrier(frame: Frame, node: cst.BaseExpression, *, is_decorator: bool) -> Retrier | None:
    if is_decorator and frame.original_name(node) in retrying.TASK_DECORATORS:
        return retrying.CELERY_TASK
    return retrying.RETRIERS.get(name_of(frame.value(node.func if type(node) is cst.Call else node)))
