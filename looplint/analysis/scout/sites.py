"""The places in some code at which other code may run."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

COMPREHENSIONS = frozenset({ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp})
_NOT_RUN = frozenset(
    {ast.Name, ast.Constant, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, type(None)}
)
# The part of a node that is iterated, tested, indexed or awaited, which may send a lazy query.
_CONSUMED = {
    **dict.fromkeys((ast.If, ast.While, ast.Assert), "test"),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.comprehension), "iter"),
    **dict.fromkeys((ast.Subscript, ast.Starred, ast.YieldFrom, ast.Await), "value"),
    ast.Match: "subject",
}
_NOT_CODE = frozenset(
    """ctx op ops name names id attr arg module level kind conversion is_async simple rest kwd_attrs
    type_comment annotation returns pattern str""".split()
)


class Sites:
    def __init__(self) -> None:
        self.calls: list[ast.Call] = []
        self.attributes: list[ast.Attribute] = []
        self.consumed: list[ast.expr] = []
        self.clauses: list[ast.comprehension] = []  # outer ones first
        self.iterables: list[ast.expr] = []  # of the outermost loops

    @classmethod
    def of(cls, code: Sequence[ast.AST]) -> Sites:
        found = cls()
        found._read(list(code))
        return found

    @classmethod
    def in_loops(cls, statements: Sequence[ast.stmt], heads: list[int]) -> Sites:
        """`heads` are the lines on which the loops, or the statements with a comprehension, start."""
        found, heads = cls(), sorted(heads)
        pending: list[Any] = list(statements)
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind in _NOT_RUN:
                continue
            if isinstance(node, ast.stmt):
                after = bisect_left(heads, node.lineno)
                if after == len(heads) or heads[after] > (node.end_lineno or 0):
                    continue
            if kind is ast.While:
                found._consume(node.test)
                found._read([node.test, *node.body])
                pending += node.orelse
            elif kind is ast.For or kind is ast.AsyncFor:
                found.iterables.append(node.iter)
                found._read([node.iter, *node.body] if _asks_each_pass(node.iter) else [*node.body])
                pending += [node.iter, *node.orelse]
            elif kind in COMPREHENSIONS:
                first, *others = node.generators
                found.iterables.append(first.iter)
                found._note_clause(first)
                products = [node.key, node.value] if kind is ast.DictComp else [node.elt]
                asked = [first.iter] if _asks_each_pass(first.iter) else []
                found._read([*products, *reversed(others), *first.ifs, *asked])
                pending.append(first.iter)
            elif kind is not ast.Attribute or type(node.value) is not ast.Name:
                _add_children(node, pending)
        return found

    def _read(self, pending: list[Any]) -> None:
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind in _NOT_RUN:
                continue
            if kind is ast.Attribute:
                if type(node.ctx) is ast.Load:
                    self.attributes.append(node)
                pending.append(node.value)
            elif kind is ast.Call:
                self.calls.append(node)
                pending.append(node.func.value if type(node.func) is ast.Attribute else node.func)
                pending += node.args
                for each in node.keywords:
                    pending.append(each.value)
            elif kind is ast.Expr or kind is ast.Return:
                pending.append(node.value)
            elif kind is ast.Assign:
                pending += (*node.targets, node.value)
            else:
                if kind in _CONSUMED:
                    self._consume(getattr(node, _CONSUMED[kind]))
                    if kind is ast.comprehension:
                        self._note_clause(node)
                    if _CONSUMED[kind] == "iter":
                        self.iterables.append(node.iter)
                elif kind is ast.Compare and type(node.ops[-1]) in (ast.In, ast.NotIn):
                    self._consume(node.comparators[-1])
                _add_children(node, pending)

    def _note_clause(self, clause: ast.comprehension) -> None:
        self.clauses.append(clause)
        for test in clause.ifs:
            self._consume(test)

    def _consume(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.BoolOp:
            for each in node.values:
                self._consume(each)
        elif kind is ast.UnaryOp:
            self._consume(node.operand)
        elif kind is ast.Name or kind is ast.Attribute or kind is ast.Call or kind is ast.Subscript:
            self.consumed.append(node)


def spelled(node: Any) -> str:
    """`c` for `a.b.c` and for `a.b.c(...)`."""
    if type(node) is ast.Call:
        node = node.func
    if type(node) is ast.Attribute:
        return node.attr
    return node.id if type(node) is ast.Name else ""


def starts_of(iterable: Any) -> Iterator[str]:
    """The variables whose items an iterable may give."""
    kind = type(iterable)
    if kind is ast.Name:
        yield iterable.id
    elif kind is ast.Call:
        for each in (getattr(iterable.func, "value", None), *iterable.args):
            yield from starts_of(each)
    elif kind is ast.Subscript or kind is ast.BoolOp:
        yield from starts_of(iterable.value if kind is ast.Subscript else iterable.values[0])


def _asks_each_pass(iterable: ast.AST) -> bool:
    """`iter(f, sentinel)`."""
    return type(iterable) is ast.Call and len(iterable.args) == 2 and spelled(iterable) == "iter"


class _CodeFields(dict[Any, tuple[str, ...]]):
    def __missing__(self, kind: Any) -> tuple[str, ...]:
        self[kind] = tuple(name for name in kind._fields if name not in _NOT_CODE)
        return self[kind]


_FIELDS = _CodeFields()


def _add_children(node: Any, pending: list[Any]) -> None:
    for name in _FIELDS[type(node)]:
        value = getattr(node, name)
        if type(value) is list:
            pending += reversed(value)
        else:
            pending.append(value)
