"""LibCST's parser and nodes, without costs that make up about half of its time.

It has no option for them. Outside these functions it gives the same answers as ever, to flake8's other
plugins too.
"""

import dataclasses
from abc import ABCMeta
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import libcst as cst

_validate = cst.CSTNode.__post_init__
_is_trusted = False
# The native parser looks its class up in `libcst` for each node that it makes. Half of them are blanks.
_BLANKS = ("SimpleWhitespace", "Newline")
_COMMON = """Name TrailingWhitespace Dot Attribute Arg SimpleStatementLine Comma Call IndentedBlock Element
    ParenthesizedWhitespace SimpleString AssignTarget Assign EmptyLine Param If AssignEqual LeftSquareBracket
    RightSquareBracket SubscriptElement Index Subscript Expr Integer Comment ComparisonTarget Comparison
    Parameters FunctionDef Return DictElement""".split()
_CLASSES = {name: getattr(cst, name) for name in (*_BLANKS, *_COMMON)}


class _NodeType(ABCMeta):
    """No class is ever registered as a kind of node, so `isinstance` and `match` need not ask Python code."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


def _hasten(kind: Any) -> None:
    kind.__class__ = _NodeType
    kind.__eq__, kind.__hash__ = object.__eq__, object.__hash__  # LibCST's say the same in Python
    for each in kind.__subclasses__():
        _hasten(each)


_hasten(cst.CSTNode)


def _maker(kind: type[cst.CSTNode]) -> Callable[..., cst.CSTNode]:
    """A frozen dataclass is slow to fill, so a node starts as one of a subclass that is not frozen."""
    fields = dataclasses.fields(kind)
    names = [field.name for field in fields]
    thawed = {"__slots__": (), "__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    scope: dict[str, Any] = {
        "new": object.__new__,
        "kind": kind,
        "draft": type(kind.__name__, (kind,), thawed),
    }
    steps = ["node = new(draft)", *(f"node.{name} = {name}" for name in names), "node.__class__ = kind"]
    exec(f"def make({', '.join(names)}): {'; '.join(steps)}; return node", scope)
    make: Callable[..., cst.CSTNode] = scope["make"]
    defaults = (each.default_factory() if callable(each.default_factory) else each.default for each in fields)
    make.__defaults__ = tuple(each for each in defaults if each is not dataclasses.MISSING)
    return make


_MAKERS = {name: lru_cache(maxsize=256)(_CLASSES[name]) for name in _BLANKS} | {
    name: _maker(_CLASSES[name]) for name in _COMMON
}


def _validate_unless_trusted(node: cst.CSTNode) -> None:
    if not _is_trusted:
        _validate(node)


cst.CSTNode.__post_init__ = _validate_unless_trusted  # type: ignore[method-assign, assignment]


@contextmanager
def trusting_nodes() -> Iterator[None]:
    """New nodes are not validated: `ast` has accepted what is parsed, and a fix's result is compiled."""
    global _is_trusted
    before, _is_trusted = _is_trusted, True
    try:
        yield
    finally:
        _is_trusted = before


def parse_sharing_blanks(text: str) -> cst.Module:
    """Equal runs of spaces are one node, so such a node has no position."""
    vars(cst).update(_MAKERS)
    try:
        return cst.parse_module(text)
    finally:
        vars(cst).update(_CLASSES)
