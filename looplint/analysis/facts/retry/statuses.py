"""Which branch of a test on an HTTP status is the failure."""

from __future__ import annotations

from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple

import libcst as cst

from looplint.analysis.comparisons import COMPARISONS, Comparisons
from looplint.analysis.facts.retry.verdicts import key_of
from looplint.analysis.flow.graph import Label, Step
from looplint.analysis.names import iterables
from looplint.analysis.names.values import name_of, number_of
from looplint.libraries import network
from looplint.source.syntax import last_name, unpack

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_FAILURES = (400, 401, 403, 408, 409, 412, 420, 429, 500, 502, 503, 504)
_OPERATORS: Comparisons = {
    **COMPARISONS,
    cst.In: lambda code, codes: code in codes,
    cst.NotIn: lambda code, codes: code not in codes,
}
_STATUS = object()


class Branch(NamedTuple):
    label: Label
    codes: frozenset[int]
    names_a_code: bool  # which shows that the reply is HTTP, whatever the client


def failing_branch(test: Step) -> Branch | None:
    """The branch that no successful reply takes, and the failures that take it."""
    node = test.node
    if last_name(node) in network.SUCCESS_ATTRIBUTES and type(node) is cst.Attribute:
        return Branch(Label.FALSE, frozenset(_FAILURES), names_a_code=False)
    if type(node) is not cst.Comparison:
        return None
    operands = [
        _operand(test.frame, each) for each in (node.left, *(each.comparator for each in node.comparisons))
    ]
    tests = [_OPERATORS.get(type(each.operator)) for each in node.comparisons]
    if operands.count(_STATUS) != 1 or None in operands or None in tests:
        return None
    named = {
        code
        for each in operands
        if each is not _STATUS
        for code in (each if isinstance(each, tuple) else [each])
    }
    successes = {code for code in named if code in (200, 201, 204)} or {200}

    def holds(code: int) -> bool:
        values = [code if each is _STATUS else each for each in operands]
        return all(compare(a, b) for compare, a, b in zip(tests, values, values[1:], strict=False) if compare)

    try:
        outcomes = set(map(holds, successes))
        rare = (int(code) for code in named if code > max(network.CONFLICTS))  # a service's own, such as 419
        failures = {code for code in (*_FAILURES, *rare) if holds(code) not in outcomes}
    except TypeError:  # such as an ordering against a tuple
        return None
    label = Label.FALSE if True in outcomes else Label.TRUE
    return Branch(label, frozenset(failures), names_a_code=True) if failures else None


def is_tested_by(test: Step) -> bool:
    """Also where neither branch is a failure, as for 202."""
    if type(node := test.node) is not cst.Comparison:
        return failing_branch(test) is not None
    operands = [_operand(test.frame, each) for each in (node.left, node.comparisons[0].comparator)]
    return _STATUS in operands and None not in operands


def _operand(frame: Frame, node: cst.BaseExpression) -> Any:
    for where, each in iterables.unwrapped(frame, node):
        if last_name(each) in network.STATUS_ATTRIBUTES and type(each) is not cst.Name:
            return _STATUS
        if key_of(each) in network.STATUS_KEYS:
            return _STATUS
        if elements := unpack(each):
            codes = tuple(_code(where, element) for element in elements)
            return None if None in codes else codes
    code = _code(frame, node)
    return (
        _STATUS
        if code is None and type(node) is cst.Name and node.value in network.STATUS_ATTRIBUTES
        else code
    )


def _code(frame: Frame, node: cst.BaseExpression) -> float | None:
    value = frame.value(node)
    if name_of(value).startswith(network.STATUS_CONSTANTS):
        return HTTPStatus.__members__.get(last_name(node).upper())
    code = number_of(value)
    return code if code is not None and 100 <= code <= 600 else None
