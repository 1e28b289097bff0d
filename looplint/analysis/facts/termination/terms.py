"""Values in a loop whose input has ended, and what pure operations make of them."""

from __future__ import annotations

import operator
import re
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import libcst as cst

from looplint.analysis.comparisons import NEGATIONS
from looplint.deferred import dataclass


@dataclass(frozen=True)
class Known:
    value: Any  # immutable: a list stands as a tuple
    is_from_end: bool = False  # made from what the read gave
    shows_end: bool = False  # true for any data and false at the end, or the reverse


@dataclass(frozen=True)
class Steady:
    """Any value at all, but the same on every pass."""

    key: Hashable
    is_negated: bool = False


# `None` is a value of which nothing is known, not even that it stays the same.
Term = Known | Steady | None


class Raised(Exception):
    def __init__(self, *names: str) -> None:
        self.names = names


class Escape(Exception):
    """The loop may end, pause or make progress here."""


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
}
_COMPARISONS: dict[type[cst.BaseCompOp], Callable[[Any, Any], bool]] = {
    cst.Equal: operator.eq,
    cst.Is: lambda one, other: type(one) is type(other) and one == other,
    cst.LessThan: operator.lt,
    cst.GreaterThan: operator.gt,
    cst.In: lambda one, other: one in other,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (len, bool, ord, int, float, str, repr, min, max, tuple)
} | {"list": tuple}
_SEARCHES = {"startswith": False, "endswith": False, "find": -1, "rfind": -1, "count": 0}
_KEEP_EMPTINESS = frozenset({"len", "bool", "decode", "encode"})
METHODS = frozenset(
    """strip lstrip rstrip lower upper split rsplit splitlines partition rpartition replace removeprefix
    removesuffix isdigit isalpha isalnum isspace decode encode hex index join""".split()
).union(_SEARCHES)


def computed(function: Callable[..., Any], given: Sequence[Known], *, keeps_emptiness: bool = False) -> Known:
    try:
        value = function(*(each.value for each in given))
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise Raised(type(error).__name__) from error
    return Known(
        tuple(value) if type(value) is list else value,
        any(each.is_from_end for each in given),
        keeps_emptiness and any(each.shows_end for each in given),
    )


def derived(label: Hashable, given: Sequence[Term]) -> Steady | None:
    """The result of a pure operation that cannot be worked out."""
    is_steady = all(each is not None and not is_from_end(each) for each in given)
    return Steady((label, *given)) if is_steady else None


def is_from_end(term: Term) -> bool:
    return type(term) is Known and term.is_from_end


def is_nothing(term: Term) -> bool:
    """Adding it changes nothing."""
    return type(term) is Known and term.value is not None and not term.value


def _all_known(given: Sequence[Term]) -> list[Known] | None:
    known = [each for each in given if type(each) is Known]
    return known if len(known) == len(given) else None


def negated(term: Term) -> Term:
    if type(term) is Known:
        return computed(operator.not_, [term], keeps_emptiness=True)
    return Steady(term.key, not term.is_negated) if type(term) is Steady else None


def arithmetic(sign: cst.CSTNode, left: Term, right: Term) -> Term:
    name = type(sign).__name__.removesuffix("Assign")
    if name in _ARITHMETIC and (known := _all_known([left, right])):
        return computed(_ARITHMETIC[name], known)
    if name in ("Add", "Subtract") and is_nothing(right):
        return left
    if name == "Add" and is_nothing(left):
        return right
    if name == "Subtract" and left is not None and left == right:
        return Known(0)
    return derived(name, [left, right])


def compared(sign: type[cst.BaseCompOp], left: Term, right: Term) -> Term:
    if sign in NEGATIONS:
        return negated(compared(NEGATIONS[sign], left, right))
    if known := _all_known([left, right]):
        return computed(_COMPARISONS[sign], known, keeps_emptiness=all(map(is_nothing, known)))
    if left is not None and left == right:
        return Known(sign not in (cst.LessThan, cst.GreaterThan))
    # What a loop looks for in its input is taken not to be empty.
    if sign is cst.In and is_nothing(right):
        return Known(False, is_from_end(right))
    for one, other in ((left, right), (right, left)):
        if sign is cst.Equal and type(one) is Known and one.is_from_end and one.value in ("", b""):
            return Known(False, is_from_end=True) if other else None
    if sign is cst.GreaterThan:
        return derived(cst.LessThan, [right, left])
    return derived(sign, [left, right])


def applied(name: str, given: Sequence[Term]) -> Term:
    """A pure function."""
    if name in ("bytes", "bytearray", "memoryview") and len(given) == 1 and type(given[0]) is not Known:
        return given[0]
    if name in ("bytes", "bytearray") and given and is_nothing(given[0]):
        return given[0]
    if name in _FUNCTIONS and given and (known := _all_known(given)):
        is_decoding = name == "str" and len(known) > 1
        function = (lambda *_: "") if is_decoding and not known[0].value else _FUNCTIONS[name]
        return computed(function, known, keeps_emptiness=is_decoding or name in _KEEP_EMPTINESS)
    return derived(name, given)


def searched(given: Sequence[Term]) -> Term:
    """A regular expression, and then the text that it is tried on."""
    match given:
        case [Known(value=str() | bytes() as pattern), Known(value="" | b"") as text, *_]:
            source = pattern.decode("latin-1") if isinstance(pattern, bytes) else pattern
            try:
                with warnings.catch_warnings(action="ignore"):
                    is_found = re.match(source, "") is not None
            except (re.error, OverflowError, RecursionError) as error:
                raise Escape from error
            return None if is_found else Known(None, text.is_from_end)
    return derived("search", given)


def method(name: str, owner: Term, given: Sequence[Term]) -> Term:
    """A pure method."""
    if type(owner) is Known and isinstance(owner.value, str | bytes):
        if name in ("decode", "encode") and not owner.value:
            return computed(lambda _: "" if name == "decode" else b"", [owner], keeps_emptiness=True)
        known = _all_known(given)
        if name in METHODS and known is not None and hasattr(owner.value, name):
            return computed(getattr(type(owner.value), name), [owner, *known])
        if not owner.value and name in _SEARCHES:
            return Known(_SEARCHES[name], owner.is_from_end)
        if not owner.value and name.endswith("strip"):
            return Known(owner.value, owner.is_from_end)
    if owner is None:
        raise Escape  # such as `None.group()`, after a match that failed
    return derived(name, [owner, *given])


def item(owner: Term, index: Sequence[Term], *, is_slice: bool) -> Term:
    if known := _all_known([owner, *index]):
        return computed(lambda whole, *parts: whole[slice(*parts) if is_slice else parts[0]], known)
    if is_slice and is_nothing(owner):
        return owner
    start, stop = (*index, None)[:2]
    if is_slice and stop == Known(None) and is_nothing(start):
        return owner
    if is_slice and is_nothing(stop):
        return Known(b"", is_from_end(stop))
    result = derived("[]", [owner, *index])
    if result is None and not is_slice:
        raise Escape  # it may well be missing
    return result
