"""What an expression is known to be. `None` stands for unknown.

No value is ever changed. They are not declared frozen, which would make them slow to build.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import libcst as cst

    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.scopes import Scope
    from looplint.libraries.api import Api


@dataclass(slots=True, unsafe_hash=True)
class Constant:
    value: bool | int | float | str | None


@dataclass(slots=True, unsafe_hash=True)
class Data:
    """A string, a number or parsed JSON."""


@dataclass(slots=True, unsafe_hash=True)
class Container:
    """A builtin list, set, tuple or dict."""

    item: Value | None = None


@dataclass(slots=True, unsafe_hash=True)
class Origin:
    """The call that made a client or began a query."""

    node: cst.Call
    frame: Frame
    api: Api = field(compare=False)


@dataclass(slots=True, unsafe_hash=True)
class External:
    """Something of a library, by its name in the tables."""

    name: str
    origin: Origin | None = None
    model: Scope | None = None
    traits: frozenset[str] = frozenset()


@dataclass(slots=True, unsafe_hash=True)
class Function:
    scope: Scope
    receiver: Value | None = None


@dataclass(slots=True, unsafe_hash=True)
class Class:
    scope: Scope


@dataclass(slots=True, unsafe_hash=True)
class Instance:
    scope: Scope | None
    # A row from a query that is in sight and prefetches nothing.
    is_bare_row: bool = False


@dataclass(slots=True, unsafe_hash=True)
class Namespace:
    """A module or a package of the checked project."""

    stem: str  # its path, with no `.py`
    name: str  # as it was imported


@dataclass(slots=True, unsafe_hash=True)
class Pending:
    """A name met again while it is being worked out, as in `rows = rows.filter(...)`."""


Value = Constant | Data | Container | External | Function | Class | Instance | Namespace | Pending

DATA = Data()
NONE = Constant(None)
PENDING = Pending()


def join(values: Iterable[Value | None]) -> Value | None:
    """What holds whichever of the values it is. A `None` that gives way to an object is left out."""
    result: Value | None = PENDING
    for value in values:
        result = _join_two(result, value)
        if result is None:
            break
    return result


def _join_two(one: Value | None, other: Value | None) -> Value | None:
    if one is PENDING:
        return other
    if other is PENDING or one == other:
        return one
    match one, other:
        case Constant() | Data(), Constant() | Data():
            return DATA
        case (Constant(None), value) | (value, Constant(None)):
            return value
        case Container() | Data(), Container() | Data():
            return Container()
        case External() as first, External() as second if first.name == second.name:
            origin = first.origin if first.origin == second.origin else None
            return replace(first, origin=origin, traits=first.traits | second.traits)
    return None


def is_plain(value: Value | None) -> bool:
    return type(value) is Constant or type(value) is Data


_EXTREME = 1e30


def number_of(value: Value | None) -> float | None:
    """An extreme number is unknown: it is no real count or time, and sums with it would overflow."""
    if type(value) is Constant and isinstance(value.value, int | float) and not isinstance(value.value, bool):
        return value.value if value.value == 0 or 1 / _EXTREME < abs(value.value) < _EXTREME else None
    return None


def name_of(value: Value | None) -> str:
    return value.name if type(value) is External else ""
