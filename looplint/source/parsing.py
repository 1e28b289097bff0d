"""LibCST's parser and nodes, without costs that make up about half of its time.

It has no option for them. Outside these functions it gives the same answers as ever, to flake8's other
plugins too.
"""

import dataclasses
import sys
from abc import ABCMeta
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from types import FunctionType, ModuleType
from typing import Any

import libcst as cst
from libcst import native  # type: ignore[attr-defined]

_validate = cst.CSTNode.__post_init__
_is_trusted = False
# Over half of all nodes. Nothing asks where one of these is.
SHARED_KINDS = ("SimpleWhitespace", "Newline", "TrailingWhitespace", "Dot", "AssignEqual")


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


def _maker(kind: Any) -> Callable[..., cst.CSTNode]:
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


def _make_first(name: str, /, **fields: object) -> cst.CSTNode:
    """A maker is slow to build, so it waits for its first node. In the lookup, Ctrl-C would be a panic."""
    make = _maker(getattr(cst, name))
    _MAKERS[name] = make = lru_cache(maxsize=256)(make) if name in SHARED_KINDS else make
    return make(**fields)


_MAKERS: dict[str, Any] = {
    name: partial(_make_first, name) if isinstance(each, _NodeType) else each
    for name, each in vars(cst).items()
}


class _StandIn(ModuleType):
    """For each node, the native parser imports `libcst` and asks it for the class, by a newly made name.

    A plain module would put each of those names in Python's cache of attributes, and so push out all others.
    """

    __getattribute__ = _MAKERS.__getitem__  # type: ignore[misc]


def _parse(text: str) -> cst.Module:
    tree: cst.Module = native.parse_module(text, encoding="utf-8")
    return tree


# Such an import calls the `__import__` of the caller's builtins, drops its answer, and reads `sys.modules`.
_parse_without_importing = FunctionType(
    _parse.__code__, {"native": native, "__builtins__": {"__import__": "".format}}
)
_STAND_IN = _StandIn("libcst")


def _validate_unless_trusted(node: cst.CSTNode) -> None:
    if not _is_trusted:
        _validate(node)


cst.CSTNode.__post_init__ = _validate_unless_trusted  # type: ignore[method-assign, assignment]


@contextmanager
def trusting_nodes() -> Iterator[None]:
    """Nodes that we make or change are not validated, like parsed ones: a fix's result is compiled."""
    global _is_trusted
    before, _is_trusted = _is_trusted, True
    try:
        yield
    finally:
        _is_trusted = before


def parse_sharing_blanks(text: str) -> cst.Module:
    """Equal nodes of the `SHARED_KINDS` are one node, which therefore has no position."""
    sys.modules["libcst"] = _STAND_IN
    try:
        tree: cst.Module = _parse_without_importing(text)
    finally:
        sys.modules["libcst"] = cst
    return tree
