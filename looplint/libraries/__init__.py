"""What libraries do, as data."""

import importlib
import pkgutil
import re
from collections.abc import Callable
from functools import cache, lru_cache

from looplint.libraries.api import Api, Library

_TABLES = [importlib.import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}.")]
_LIBRARIES: list[Library] = [table.LIBRARY for table in _TABLES if hasattr(table, "LIBRARY")]
_CALLS = {name: api for library in _LIBRARIES for name, api in library.calls.items()}
_ALIASES = {name: other for library in _LIBRARIES for name, other in library.aliases.items()}
_PATTERNS = {re.compile(text): name for library in _LIBRARIES for text, name in library.patterns.items()}
# Like the standard library, only a little of these does IO.
MIXED_PACKAGES = frozenset({"botocore", "celery", "django", "kombu", "six"})
_LONGEST_CHAIN = 3  # as from an engine to a connection to a cursor
_ATTRIBUTES = {name: kind for library in _LIBRARIES for name, kind in library.attributes.items()}


@lru_cache(maxsize=16384)
def canonical(name: str) -> str:
    """The spelling that the tables use."""
    if name not in _ALIASES:
        if name.endswith("()"):
            name = canonical(name[:-2]) + "()"
        elif "." in name:
            owner, _, last = name.rpartition(".")
            name = f"{canonical(owner)}.{last}"
    generated = (other for pattern, other in _PATTERNS.items() if pattern.fullmatch(name))
    return _ALIASES.get(name) or next(generated, name)


@lru_cache(maxsize=16384)
def call(name: str) -> Api | None:
    if name in _CALLS or name.endswith("()"):
        return _CALLS.get(name)
    return _CALLS.get(name.rpartition(".")[0] + ".*")


def implicit_call(owner: str, method: str) -> Api | None:
    """What an operator such as `__iter__` does; a wildcard says nothing about those."""
    return _CALLS.get(f"{owner}.{method}")


@lru_cache(maxsize=16384)
def attribute(owner: str, name: str) -> str | None:
    full = f"{owner}.{name}"
    if full in _ATTRIBUTES or full in _CALLS or not name.isidentifier() or name.startswith("_"):
        return _ATTRIBUTES.get(full)
    return _ATTRIBUTES.get(f"{owner}.*")


def names_with(fits: Callable[[Api], bool]) -> frozenset[str]:
    """The names through which such a call can be reached, under any spelling. Each ends in a dot."""
    found = {_stem(name) for name, api in _CALLS.items() if fits(api)}
    for _ in range(_LONGEST_CHAIN):
        found |= {_stem(name) for name, api in _CALLS.items() if api.returns and _stem(api.returns) in found}
    others = (
        name for name, other in _ALIASES.items() if any(each.startswith(_stem(other)) for each in found)
    )
    return frozenset(found | set(map(_stem, others)))


def members_of(owner: str) -> frozenset[str]:
    return frozenset(name.removeprefix(f"{owner}.") for name in _CALLS if name.rpartition(".")[0] == owner)


def _stem(name: str) -> str:
    """What must be imported to reach a name."""
    return name.partition("(")[0].removesuffix(".*") + "."


@cache
def known_packages() -> frozenset[str]:
    """The tables speak for these, even where a project has source of the same name."""
    return frozenset(_package(name) for name in (*_CALLS, *_ALIASES) if "." in name)


def is_known(name: str) -> bool:
    return _package(name) in known_packages()


def _package(name: str) -> str:
    return name.partition(".")[0]
