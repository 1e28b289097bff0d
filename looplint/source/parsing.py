"""LibCST's parser, without two costs that make up a third of its time.

It has no option for either. Outside these functions it behaves as ever, for flake8's other plugins too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import libcst as cst

_validate = cst.CSTNode.__post_init__
_is_trusted = False
# Half the nodes of a tree. The native parser looks their classes up in `libcst` for each that it makes.
_BLANKS = {name: getattr(cst, name) for name in ("SimpleWhitespace", "Newline")}
_SHARED_BLANKS = {name: lru_cache(maxsize=256)(kind) for name, kind in _BLANKS.items()}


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
    vars(cst).update(_SHARED_BLANKS)
    try:
        return cst.parse_module(text)
    finally:
        vars(cst).update(_BLANKS)
