"""How long a pause lasts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import origins
from looplint.analysis.names.scopes import Binding, Bound
from looplint.analysis.names.values import name_of, number_of
from looplint.libraries import waiting
from looplint.source.syntax import last_name, literal_text, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.flow.effects import Call
    from looplint.analysis.names.frames import Frame


def length_of(pause: Call) -> cst.BaseExpression | None:
    return pause.node.args[0].value if type(pause.node) is cst.Call and pause.node.args else None


def is_in_milliseconds(frame: Frame, length: cst.CSTNode | None, links: int = 3) -> bool:
    """By a name, or by a division, in the length or in what it was made from."""
    for node in walk(length) if length else ():
        is_division = type(node) is cst.BinaryOperation and type(node.operator) is cst.Divide
        if is_division and number_of(frame.value(cst.ensure_type(node, cst.BinaryOperation).right)) == 1000:
            return True
        if waiting.is_milliseconds(literal_text(node) or last_name(node)):
            return True
        if links and any(is_in_milliseconds(*each, links - 1) for each in origins.assigned(frame, node)):
            return True
    return False


def longest(frame: Frame, node: cst.CSTNode | None, links: int = origins.MAX_LINKS) -> float | None:
    """The most that an expression comes to while settings keep their defaults."""
    if (number := number_of(frame.value(node))) is not None or not links:
        return number
    match node:
        case cst.Call():
            return _of_call(frame, node, links)
        case cst.IfExp(body=one, orelse=other):
            return _most([longest(frame, one, links), longest(frame, other, links)])
        case cst.BooleanOperation(operator=cst.Or()):
            return longest(frame, node.right, links)
        case cst.BinaryOperation():
            return _of_arithmetic(
                node.operator, longest(frame, node.left, links), longest(frame, node.right, links)
            )
    bindings = [each for each in origins.bindings_of(frame, node) if each[1].how is not Bound.TO_TYPE]
    return _most([_of_binding(where, each, links - 1) for where, each in bindings])


def _most(lengths: list[float | None]) -> float | None:
    known = [each for each in lengths if each is not None]
    return max(known) if known and len(known) == len(lengths) else None


def _of_binding(frame: Frame, binding: Binding, links: int) -> float | None:
    if type(binding.node) is cst.Param:
        return longest(frame, binding.node.default, links) if binding.node.default else None
    return longest(frame, binding.node, links) if binding.how is Bound.TO_VALUE else None


def _of_arithmetic(operator: cst.BaseBinaryOp, left: float | None, right: float | None) -> float | None:
    if left is None or type(operator) is cst.Subtract:
        return left
    if right is None:
        return None
    if type(operator) is cst.Divide:
        return left / right if right else None
    if type(operator) is cst.Multiply:
        return left * right
    return left + right if type(operator) is cst.Add else None


def _of_call(frame: Frame, node: cst.Call, links: int) -> float | None:
    target = frame.target(node)
    name = name_of(target.callee)
    if target.helper:
        return _most([longest(target.helper, each, links - 1) for each in target.helper.scope.body.returned])
    given = [longest(frame, each, links) for each in positional(node)]
    if name == "min":
        return min((each for each in given if each is not None), default=None)
    if name == "random.random":
        return 1
    if name in ("max", "random.uniform", "random.randint"):
        return _most(given)
    if name in waiting.CONVERSIONS:
        return _most(given[:1])
    is_lookup = last_name(node).startswith("get") and len(given) > 1  # `settings.get("tick", 0.5)`
    return given[-1] if is_lookup else None
