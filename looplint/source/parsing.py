"""LibCST's parser, without three costs that make up about two fifths of its time.

It has no option for them. Outside these functions it behaves as ever, for flake8's other plugins too.
"""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import libcst as cst

_validate = cst.CSTNode.__post_init__
_is_trusted = False
# The native parser looks its class up in `libcst` for each node that it makes. Half of them are blanks.
_BLANKS = ("SimpleWhitespace", "Newline")
_COMMON = """Name TrailingWhitespace Dot Attribute Arg SimpleStatementLine Comma Call IndentedBlock Element
    ParenthesizedWhitespace SimpleString AssignTarget Assign EmptyLine Param If AssignEqual""".split()
_CLASSES = {name: getattr(cst, name) for name in (*_BLANKS, *_COMMON)}


def _maker(kind: type[cst.CSTNode]) -> Callable[..., cst.CSTNode]:
    """Fills the slots directly, which is quicker than a frozen dataclass's own `__init__`."""
    fields = dataclasses.fields(kind)
    names = [field.name for field in fields]
    scope = {f"set_{name}": getattr(kind, name).__set__ for name in names}
    scope |= {"new": object.__new__, "kind": kind}
    steps = ["node = new(kind)", *(f"set_{name}(node, {name})" for name in names), "return node"]
    exec(f"def make({', '.join(names)}): {'; '.join(steps)}", scope)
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
