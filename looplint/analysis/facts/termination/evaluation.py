"""Evaluates a loop's statements as they would run once its input has ended."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.termination import terms
from looplint.analysis.facts.termination.terms import Escape, Known, Raised, Steady, Term
from looplint.analysis.flow.graph import Graph
from looplint.analysis.names import iterables, members
from looplint.analysis.names.scopes import Scope
from looplint.analysis.names.values import Function, Instance
from looplint.libraries import streams
from looplint.source.syntax import last_name, unpack

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_KEYWORDS = {"None": None, "True": True, "False": False}
_LITERALS = (cst.SimpleString, cst.Integer, cst.Float)


class Evaluator(ABC):
    """Knows data. What calls do, and how an open question is settled, is for a subclass to say."""

    def __init__(self, graph: Graph, *, blurs_bytes: bool) -> None:
        # Where the stream's type is out of sight, bytes are read as text, so every comparison fits it.
        self._remember = graph.remember  # across the runs of a search
        self._blurs_bytes = blurs_bytes
        self.store: dict[Hashable, Term] = {}
        self.mutated: set[Term] = set()

    @abstractmethod
    def call(self, frame: Frame, node: cst.Call) -> Term: ...

    @abstractmethod
    def truth(self, term: Term) -> bool: ...

    def execute(self, frame: Frame, node: cst.CSTNode | None) -> None:
        match node:
            case cst.Expr():
                self.evaluate(frame, node.value)
            case cst.Assign():
                value = self.evaluate(frame, node.value)
                for each in node.targets:
                    self.assign(frame, each.target, value)
            case cst.AnnAssign(value=cst.BaseExpression() as given):
                self.assign(frame, node.target, self.evaluate(frame, given))
            case cst.AugAssign():
                old, amount = self.evaluate(frame, node.target), self.evaluate(frame, node.value)
                self.assign(frame, node.target, terms.arithmetic(node.operator, old, amount))
            case cst.WithItem():
                self.evaluate(frame, node.item)
                if node.asname:
                    self.assign(frame, node.asname.name, None)
            case cst.Del():
                raise Escape

    def assign(self, frame: Frame, target: cst.CSTNode, value: Term) -> None:
        if isinstance(target, cst.Name | cst.Attribute):
            self.store[self._key(frame, target)] = value
        elif type(target) is cst.Subscript:
            if not (type(target.slice[0].slice) is cst.Slice and terms.is_nothing(value)):
                self.mutate(frame, target.value)
        elif (names := unpack(target)) and type(value) is Steady:
            for position, name in enumerate(names):
                self.assign(frame, name, terms.derived(position, [value]))
        elif names and type(value) is Known and isinstance(value.value, tuple | str | bytes):
            if len(names) != len(value.value):
                raise Raised("ValueError")
            for name, part in zip(names, value.value, strict=True):
                self.assign(frame, name, Known(part, value.is_from_end))
        else:
            raise Escape

    def mutate(self, frame: Frame, node: cst.BaseExpression) -> None:
        old = self.evaluate(frame, node)
        if type(old) is Steady:
            self.mutated.add(old)  # under every name that it has
        elif isinstance(node, cst.Name | cst.Attribute):
            self.assign(frame, node, None)

    def evaluate(self, frame: Frame, node: cst.CSTNode) -> Term:
        term = self._evaluate(frame, node)
        if self._blurs_bytes and type(term) is Known and type(term.value) is bytes:
            return Known(term.value.decode("latin-1"), term.is_from_end, term.shows_end)
        return None if term in self.mutated else term

    def _evaluate(self, frame: Frame, node: cst.CSTNode) -> Term:
        # A search evaluates the same nodes thousands of times, and matching a LibCST class is slow.
        if type(node) is cst.Name and node.value in _KEYWORDS:
            return Known(_KEYWORDS[node.value])
        if type(node) is cst.Name or type(node) is cst.Attribute:
            return self._look_up(frame, node)
        if type(node) is cst.SimpleString or type(node) is cst.Integer or type(node) is cst.Float:
            return self._remember(_literal, node)
        match node:
            case cst.Call():
                return self.call(frame, node)
            case cst.Await():
                if type(node.expression) is not cst.Call:
                    raise Escape
                return self.evaluate(frame, node.expression)
            case cst.NamedExpr():
                value = self.evaluate(frame, node.value)
                self.assign(frame, node.target, value)
                return value
            case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=index))]):
                return terms.item(
                    self.evaluate(frame, node.value), [self.evaluate(frame, index)], is_slice=False
                )
            case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Slice(step=None) as part)]):
                ends = [
                    self.evaluate(frame, each) if each else Known(None) for each in (part.lower, part.upper)
                ]
                return terms.item(self.evaluate(frame, node.value), ends, is_slice=True)
            case cst.Tuple() | cst.List() | cst.Set():
                parts = [self.evaluate(frame, each.value) for each in node.elements]
                known = [each for each in parts if type(each) is Known]
                return (
                    terms.computed(lambda *all_: all_, known)
                    if len(known) == len(parts)
                    else terms.derived("()", parts)
                )
            case (
                cst.FormattedString()
                | cst.TemplatedString()
                | cst.ConcatenatedString()
                | cst.Dict()
                | cst.Lambda()
            ):
                return None
        return self._operation(frame, node)

    def _operation(self, frame: Frame, node: cst.CSTNode) -> Term:
        match node:
            case cst.UnaryOperation(operator=cst.Not()):
                return terms.negated(self.evaluate(frame, node.expression))
            case cst.UnaryOperation(operator=cst.Minus()):
                return terms.arithmetic(cst.Subtract(), Known(0), self.evaluate(frame, node.expression))
            case cst.BinaryOperation():
                left, right = self.evaluate(frame, node.left), self.evaluate(frame, node.right)
                return terms.arithmetic(node.operator, left, right)
            case cst.BooleanOperation():
                left = self.evaluate(frame, node.left)
                is_settled = self.truth(left) == (type(node.operator) is cst.Or)
                return left if is_settled else self.evaluate(frame, node.right)
            case cst.IfExp():
                return self.evaluate(
                    frame, node.body if self.truth(self.evaluate(frame, node.test)) else node.orelse
                )
            case cst.Comparison():
                left, outcome = self.evaluate(frame, node.left), None
                for each in node.comparisons:
                    right = self.evaluate(frame, each.comparator)
                    left, outcome = right, terms.compared(type(each.operator), left, right)
                    if each is not node.comparisons[-1] and not self.truth(outcome):
                        break
                return outcome
        raise Escape  # a `yield` hands control to the consumer, and a comprehension may do anything

    def _key(self, frame: Frame, node: cst.Name | cst.Attribute) -> Hashable:
        if isinstance(node, cst.Attribute):
            return self.evaluate(frame, node.value), node.attr.value
        owner = frame.owner(node.value)
        return owner and owner.scope, node.value

    def _look_up(self, frame: Frame, node: cst.Name | cst.Attribute) -> Term:
        key, name = self._key(frame, node), last_name(node)
        if key in self.store:
            return self.store[key]
        if constant := self._remember(_constant, frame, node):
            return self.evaluate(*constant)
        if isinstance(node, cst.Name):
            return None if streams.is_about_the_end(name) else Steady(key)
        holder = frame.value(node.value)
        if type(holder) is Instance:
            getter = members.member(frame.module, holder, name)
            if type(getter) is Function and members.is_property(getter):
                return None
        is_steady = type(self.evaluate(frame, node.value)) is Steady
        is_own_flag = (
            type(holder) is Instance and not name.isupper() and self._remember(_is_flag, holder.scope, name)
        )
        return Steady(key) if is_steady and (is_own_flag or not streams.is_about_the_end(name)) else None


def _literal(_graph: Graph, node: cst.SimpleString | cst.Integer | cst.Float) -> Known:
    with warnings.catch_warnings(action="ignore"):  # of an invalid escape
        return Known(node.evaluated_value)


def _is_flag(_graph: Graph, holder: Scope | None, name: str) -> bool:
    """The class sets it, so it changes only where the code says so."""
    assigned = holder.attribute_bindings(name) if holder else []
    return bool(assigned) and all(last_name(each.node) in ("True", "False") for _, each in assigned)


def _constant(
    _graph: Graph, frame: Frame, node: cst.Name | cst.Attribute
) -> tuple[Frame, cst.BaseExpression] | None:
    """The literal that a name is bound to once and for all."""
    *_, (where, value) = iterables.unwrapped(frame, node)
    name = last_name(node)
    is_immutable = type(value) is cst.Tuple or name.isupper()
    parts = (unpack(value) if is_immutable else None) or [value]
    is_literal = all(isinstance(each, _LITERALS) for each in parts)
    return (where, value) if is_literal and not where.scope.outside_bindings(name) else None
