"""Loops that run until they are told to stop."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Step
from looplint.libraries import waiting
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def is_open_ended(loop: Loop) -> bool:
    return type(loop.node) is not cst.CompFor and not loop.has_items


def is_in_coroutine(loop: Loop) -> bool:
    function = loop.frame.scope.function
    return bool(function and function.asynchronous)


def stop_checks(loop: Loop) -> list[Step]:
    return [bound.decision.step for bound in loop.bounds.all if bound.limit is Limit.STOP]


def is_service(loop: Loop) -> bool:
    """Nothing that it does or finds in the normal course of things ends it."""
    if not is_open_ended(loop):
        return False
    stops = stop_checks(loop)
    return all(
        each.step in stops or each.is_in_helper or each.step.handler in loop.cycling or not each.step.is_test
        for each in loop.exits.decisions
    )


def is_work(call: Call) -> bool:
    """It takes time and can fail, as opposed to the bookkeeping of queues, locks and threads."""
    if call.outer and call.outer.name == "sleep":
        return False
    if call.role is Role.UNKNOWN:
        is_in_a_queue = call.site.name == "put" and waiting.is_queue(last_name(call.site.receiver))
        return not (call.name in waiting.BOOKKEEPING or call.may_be_constructor or is_in_a_queue)
    return call.role in REMOTE or call.role is Role.PROCESS


def weightiest_first(calls: Iterable[Call]) -> list[Call]:
    """A reader wants to be shown the request, and not the call that builds one of its arguments."""

    def lightness(call: Call) -> tuple[bool, ...]:
        statement = call.step.node
        whole = statement.value if type(statement) is cst.Expr else None
        is_the_statement = (whole.expression if type(whole) is cst.Await else whole) is call.site.node
        is_plain = not (call.site.is_awaited or is_the_statement)
        return call.step.is_test, call.role not in REMOTE, is_plain, not is_the_statement

    return sorted(calls, key=lightness)
