"""What a call may lead to by its own name, or by the tables."""

from __future__ import annotations

import ast
from enum import IntFlag, auto
from functools import lru_cache
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.scout.sites import spelled
from looplint.analysis.scout.sketches import Bound
from looplint.declarations import Wrappers
from looplint.libraries import databases, orms, storage, vocabulary
from looplint.libraries.api import Api, Role

if TYPE_CHECKING:
    from looplint.analysis.scout.visits import Visit
    from looplint.source.file import SourceFile


class Prospect(IntFlag):
    """What some code may lead to, through any chain of helpers."""

    NONE = 0
    REQUESTS = auto()  # or anything else that takes a time limit
    QUERIES = auto()
    SLEEPS = auto()
    WRITES = auto()  # to a database or a cache
    WAITS = auto()  # a library's call that can block in some other way
    FILES = auto()  # a read of one


_CHAINED = orms.KEEPS_ROWS[orms.Orm.SQLALCHEMY] | {"options"}
_BY_ROLE = {
    Role.REQUEST: Prospect.REQUESTS,
    Role.QUERY: Prospect.QUERIES,
    Role.SLEEP: Prospect.SLEEPS,
    Role.STORE: Prospect.WRITES,
    **dict.fromkeys((Role.WAIT, Role.PROCESS, Role.TAKE, Role.PROMPT), Prospect.WAITS),
}

_TELLING = frozenset().union(
    *(databases.SIGNATURE_METHODS, databases.SQL_METHODS, databases.MONGO_METHODS, databases.REDIS_METHODS),
    *map(libraries.members_of, databases.MODEL_BASES.values()),
    ("filter", "exclude", "query", "find", "get", "merge"),
)


@lru_cache(maxsize=4096)
def prospects_of(library_name: str) -> int:
    known = libraries.call(library_name)
    found = _of_api(known) if known else Prospect.NONE
    if library_name.startswith(databases.PIPELINE):
        found |= Prospect.QUERIES
    return found.value


@lru_cache(maxsize=4096)
def implicit_prospects_of(library_name: str) -> int:
    """Of iterating, testing, indexing or awaiting a value."""
    found = Prospect.NONE
    for method in ("__iter__", "__getitem__", "__await__"):
        if known := libraries.implicit_call(library_name, method):
            found |= _of_api(known)
    return found.value


def _of_api(known: Api) -> Prospect:
    found = _BY_ROLE.get(known.role, Prospect.NONE)
    if known.timeout and known.role is not Role.PURE:
        found |= Prospect.REQUESTS
    if known.adds == databases.READS_FIRST:
        found |= Prospect.QUERIES
    if known.runs_sql:
        found |= Prospect.WRITES
    return found | Prospect.WAITS if known.blocks else found


def prospects_by_name(wrappers: Wrappers, name: str) -> int:
    declared = (
        (wrappers.requests, Prospect.REQUESTS),
        (wrappers.queries, Prospect.QUERIES),
        (wrappers.pauses, Prospect.SLEEPS),
    )
    found: int = sum(
        flag for listed, flag in declared if any(each.rpartition(".")[2] == name for each in listed)
    )
    if vocabulary.is_sleep(name):
        found |= Prospect.SLEEPS
    return int(found | Prospect.FILES if name in storage.FILE_READ_SIGNS else found)


def receiver_type(visit: Visit, node: ast.Call, method: ast.Attribute) -> str | None:
    """The type that a call may give away, for a receiver that no table knows."""
    name, source = method.attr, visit.sketch.source
    if name not in _TELLING:
        return None
    if name in databases.SIGNATURE_METHODS:
        return databases.SIGNATURE_METHODS[name]
    for library, base in databases.MODEL_BASES.items():
        if (
            libraries.implicit_call(base, name)
            and source.index.has(library)
            and visit.names_a_class(method.value)
        ):
            return base
    if name in ("filter", "exclude") and node.keywords:
        return databases.QUERYSET
    if not node.args:
        return None
    if name == "query" or (name == "filter" and spelled(method.value) == "query"):
        return databases.SESSION if name == "query" else databases.QUERY
    if name in databases.SQL_METHODS and _may_be_statement(visit, node.args[0]):
        return (
            databases.ASYNCPG
            if name.startswith("fetch")
            else databases.CURSOR
            if name == "execute"
            else databases.SESSION
        )
    if name in databases.MONGO_METHODS or name == "find":
        return databases.COLLECTION if type(node.args[0]) is ast.Dict else None
    if name in databases.REDIS_METHODS:
        return databases.REDIS
    if type(method.value) is ast.Attribute and is_read_of_redis(source, f"self.{method.value.attr}", name):
        return databases.REDIS
    is_asked = name in ("get", "merge") and vocabulary.is_session(spelled(method.value))
    return databases.SESSION if is_asked and type(node.args[0]) is not ast.Constant else None


def is_read_of_redis(source: SourceFile, receiver: str, method: str) -> bool:
    """`self.store.get(key)`, where the client is handed in and the file also calls `self.store.scan_iter`."""
    return (
        (method == "get" or method in databases.REDIS_METHODS)
        and source.index.has("redis", "Redis")
        and receiver.rpartition(".")[0] == "self"
        and not databases.REDIS_SIGNATURES.isdisjoint(source.index.members_called(receiver))
        and not vocabulary.is_pipeline(receiver)
    )


def _may_be_statement(visit: Visit, node: ast.expr) -> bool:
    """Not the item of a loop, nor what an unknown call gives."""
    if type(node) is ast.Name:
        bindings = visit.sketch.bindings(node.id)
        return not any(how is Bound.TO_ITEM or how is Bound.TO_PART for how, _ in bindings)
    return type(node) is not ast.Call or bool(visit.target(node).callee) or spelled(node) in _CHAINED
