"""The names that one entry uses and binds, read with `ast`, which is several times quicker than LibCST.

A name is spelled `rows`, `os.path` for an attribute of a variable, or `.path` for any other attribute.
"""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from looplint import libraries
from looplint.libraries.api import ITEMS
from looplint.source.file import SourceFile
from looplint.source.outline import Entry

RESULT = "return"  # the name under which a function's results are kept

_PASS_THROUGH = {"cast", *vars(builtins), *libraries.last_names(lambda api: api.returns == ITEMS)}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
_NOT_CODE = frozenset(
    """ctx op ops name names id attr arg module level kind conversion is_async simple rest kwd_attrs
    type_comment annotation returns""".split()
)
_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class Mentions:
    names: set[str] = field(default_factory=set)
    spans: list[tuple[int, int]] = field(default_factory=list)  # first and last lines


class Sketch:
    def __init__(self, source: SourceFile, entry: Entry) -> None:
        self.everything = Mentions(spans=[(entry.first, source.last_line_of(entry))])
        self.in_loops = Mentions()
        # For each name that it binds, where the values start from: `a` and `.b` in `a.b(c)`, and not `c`.
        self.origins: defaultdict[str, Mentions] = defaultdict(Mentions)
        self.aliases: defaultdict[str, Mentions] = defaultdict(Mentions)  # as in `fetch = self.fetch`
        self.iterables = Mentions()
        self.nested: set[str] = set()  # the functions that it defines inside itself
        self.receivers: set[str] = set()  # what its methods call `self`
        self.prose: set[int] = set()  # the lines of docstrings
        self._is_member = source.lines[entry.first - 1][:1].isspace()
        statements, self._offset = source.syntax_of(entry)
        repeated: list[Any] = []
        self._read(list(statements), repeated, self.everything.names)
        self._read(repeated, repeated, self.in_loops.names)
        self.everything.names |= self.in_loops.names
        self.nested.difference_update(entry.names if entry.is_definition else ())

    def _read(self, pending: list[Any], repeated: list[Any], names: set[str]) -> None:
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name or kind is ast.Attribute:
                if type(node.ctx) is ast.Load:
                    names.add(_spelling(node))
                if kind is ast.Attribute and type(node.value) is not ast.Name:
                    pending.append(node.value)
            elif kind in _COMPREHENSIONS:
                first, *others = node.generators
                products = [node.key, node.value] if kind is ast.DictComp else [node.elt]
                pending.append(first.iter)
                for clause in node.generators:
                    self._iterate(clause.target, clause.iter)
                    self._repeat(clause.ifs, repeated)
                self._repeat([*products, *(each.iter for each in others)], repeated)
            elif kind is ast.While:
                pending += node.orelse
                self._repeat([node.test, *node.body], repeated)
            elif kind is ast.For or kind is ast.AsyncFor:
                pending += [node.iter, *node.orelse]
                self._iterate(node.target, node.iter)
                self._repeat([node.iter, *node.body] if _asks_each_pass(node.iter) else node.body, repeated)
            elif kind is not ast.Constant:
                if kind in _BINDING:
                    self._note(node)
                pending += _children(node)

    def _repeat(self, nodes: list[Any], repeated: list[Any]) -> None:
        repeated += nodes
        self.in_loops.spans += map(self._span, nodes)

    def _iterate(self, target: ast.AST, iterable: ast.AST) -> None:
        self._bind(target, iterable)
        self._trace(iterable, self.iterables)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Expr(value=ast.Constant()):
                first, last = self._span(node)
                self.prose.update(range(first, last + 1))
            case ast.Assign():
                for target in node.targets:
                    self._bind(target, node.value)
            case ast.AnnAssign():
                self._bind(node.target, node.value)
                self._declare(_key(node.target), node.annotation)
            case ast.AugAssign() | ast.NamedExpr():
                self._bind(node.target, node.value)
            case ast.withitem(optional_vars=ast.expr() as target):
                self._bind(target, node.context_expr)
            case ast.Return(value=ast.expr() as value) | ast.Yield(value=ast.expr() as value):
                self._trace(value, self.origins[RESULT])
            case ast.YieldFrom():
                self._trace(node.value, self.origins[RESULT])
            case ast.arg():
                self._declare(node.arg, node.annotation)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.nested.add(node.name)
                if self._is_member:
                    self.receivers.update(each.arg for each in (*node.args.posonlyargs, *node.args.args)[:1])
                self._declare(RESULT, node.returns)
            case ast.ClassDef():
                self._is_member = True
                for base in node.bases:
                    self._trace(base, self.origins[node.name])
            case _ if type(node) in _TYPE_ALIAS:
                self._bind(vars(node)["name"], vars(node)["value"])

    def _bind(self, target: ast.AST, value: ast.AST | None) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self._bind(each, value)
        elif value and (key := _key(target)):
            self._trace(value, self.origins[key])
            if type(value) is ast.Lambda:
                self.nested.add(key.lstrip("."))
            elif type(value) is ast.Name or type(value) is ast.Attribute:
                self.aliases[key].names.add(_spelling(value))

    def _declare(self, key: str, annotation: ast.AST | None) -> None:
        origins = self.origins[key]
        if annotation:
            self._trace(annotation, origins)
            for node in ast.walk(annotation):
                if type(node) is ast.Constant and isinstance(node.value, str):
                    origins.names.update(_WORD.findall(node.value))

    def _trace(self, value: ast.AST, origins: Mentions) -> None:
        origins.spans.append(self._span(value))
        pending: list[Any] = [value]
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name or kind is ast.Attribute:
                origins.names.add(_spelling(node))
                if kind is ast.Attribute and type(node.value) is not ast.Name:
                    pending.append(node.value)
            elif kind is ast.Call:
                pending.append(node.func)
                if _key(node.func).lstrip(".") in _PASS_THROUGH:
                    pending += node.args
            elif kind in _HANDING_ON:
                pending += _children(node)

    def _span(self, node: Any) -> tuple[int, int]:
        return node.lineno + self._offset, node.end_lineno + self._offset

    def closure(self, names: Iterable[str], links: dict[str, Mentions]) -> Mentions:
        """These names, and all that they come from within the entry."""
        found = Mentions(set(names))
        pending, seen = list(found.names), set()
        while pending:
            name = pending.pop()
            key = name.partition(".")[0] or name
            if key not in seen and key in links:
                seen.add(key)
                found.names |= links[key].names
                found.spans += links[key].spans
                pending += links[key].names
        return found


_TYPE_ALIAS = {getattr(ast, "TypeAlias", None)}  # since Python 3.12
_BINDING = frozenset(
    {
        *_TYPE_ALIAS,
        *(ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr, ast.withitem, ast.arg),
        *(ast.Return, ast.Yield, ast.YieldFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    }
)
_HANDING_ON = frozenset(
    {ast.Await, ast.BinOp, ast.BoolOp, ast.IfExp, ast.NamedExpr, ast.Starred, ast.Subscript, ast.Tuple}
)


def _spelling(node: Any) -> str:
    if type(node) is ast.Name:
        return node.id
    return f"{node.value.id}.{node.attr}" if type(node.value) is ast.Name else f".{node.attr}"


def _key(target: ast.AST) -> str:
    if type(target) is ast.Attribute:
        return f".{target.attr}"
    return target.id if type(target) is ast.Name else ""


def _asks_each_pass(iterable: ast.AST) -> bool:
    """`iter(f, sentinel)`."""
    return type(iterable) is ast.Call and len(iterable.args) == 2 and _key(iterable.func) == "iter"


@cache
def _code_fields(kind: Any) -> tuple[str, ...]:
    return tuple(name for name in kind._fields if name not in _NOT_CODE)


def _children(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    kind: type = type(node)
    for name in _code_fields(kind):
        value = getattr(node, name)
        if type(value) is list:
            found += filter(None, value)  # `{**a}` has a key of None
        elif isinstance(value, ast.AST):
            found.append(value)
    return found
