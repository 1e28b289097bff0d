"""Rows of a model, with what their query has loaded for them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import libcst as cst

from looplint.analysis.models.declarations import Model
from looplint.analysis.models.relations import Loading, Relation
from looplint.deferred import dataclass
from looplint.libraries.orms import Orm

Path = tuple[str, ...]
ANYTHING = "*"  # from here on, what is loaded is out of sight
RENAMED = "<renamed>"  # the relation that follows is prefetched under another name
PINNED = "<pinned>"  # a filter fixes the relation to one row
JOINED = "<joined>"  # a filter on the model that follows says more of its rows, wherever they are reached
ORDERED = "<ordered>"  # a prefetch has a queryset of its own, which may be in order


@dataclass(frozen=True)
class Plan:
    """What comes with each row."""

    paths: frozenset[Path] = frozenset()  # relations and annotations
    only: frozenset[str] | None = None
    deferred: frozenset[str] = frozenset()

    @property
    def is_unknown(self) -> bool:
        return (ANYTHING,) in self.paths

    def names(self, name: str) -> bool:
        return any(path[0] == name for path in self.paths)

    def may_have(self, name: str) -> bool:
        return self.is_unknown or self.names(name)

    def below(self, name: str) -> Plan:
        if self.is_unknown:
            return UNKNOWN_PLAN
        return Plan(frozenset(path[1:] for path in self.paths if path[0] == name and path[1:]))

    def adding(self, paths: Iterable[Path]) -> Plan:
        return replace(self, paths=self.paths.union(paths))

    def either(self, other: Plan) -> Plan:
        """What one or the other loads."""
        only = None if self.only is None or other.only is None else self.only | other.only
        return Plan(self.paths | other.paths, only, self.deferred & other.deferred)


UNKNOWN_PLAN = Plan(frozenset({(ANYTHING,)}))


@dataclass(frozen=True)
class Row:
    orm: Orm
    model: Model | None
    plan: Plan = Plan()
    # The query that could load more with it: one expression, or one for each branch that makes it.
    queries: tuple[cst.BaseExpression, ...] = ()
    path: tuple[Relation, ...] = ()  # from that query's own rows to this one
    loaded: frozenset[Relation] = frozenset()  # those on the path that the query loads already
    is_streamed: bool = False  # by an `iterator()` with no `chunk_size`, which refuses to prefetch
    loop: cst.CSTNode | None = None  # what gives one such row after another
    parent: tuple[str, Row] | None = (
        None  # the row that it was reached from, and the relation that leads back
    )


class Hop(NamedTuple):
    """A to-many relation of one row."""

    owner: Row
    relation: Relation
    node: cst.CSTNode

    @property
    def is_prefetched(self) -> bool:
        return self.owner.plan.names(self.relation.name)

    @property
    def may_be_loaded(self) -> bool:
        return (
            self.owner.plan.may_have(self.relation.name) and self.relation.loading is not Loading.AS_A_QUERY
        )


@dataclass(frozen=True)
class Rows:
    """A manager, a query or a list. `row` stands for each of its rows."""

    row: Row
    hop: Hop | None = None  # consuming it may send a query for this relation
    narrowed_by: str = ""  # the method after which a prefetch of that relation is of no use
    managers: tuple[Model, ...] = ()  # the classes of the project that give it methods
    is_manager: bool = False
    is_list: bool = False  # the rows have been fetched
    is_closed: bool = False  # no more can be added to its query here, as after a slice
    has_rows: bool = True  # and not tuples or dicts
    leads_tuples: bool = False  # the row comes first in each of those tuples
    is_few: bool = False

    def loading(self, plan: Plan) -> Rows:
        return replace(self, row=replace(self.row, plan=plan))

    def as_list(self) -> Rows:
        return replace(self, hop=None, is_list=True, is_closed=True, is_manager=False, managers=())


@dataclass(frozen=True)
class ByKey:
    """A dict whose values are rows."""

    rows: Rows


@dataclass(frozen=True)
class Empty:
    """`None`, `[]` or `none()`: it gives way to whatever else the value can be."""


Traced = Row | Rows | ByKey | Empty
EMPTY = Empty()


def join(values: Iterable[Traced | None]) -> Traced | None:
    """Counts a relation as loaded if any of the alternatives loads it."""
    result: Traced | None = EMPTY
    for value in values:
        result = value if result is EMPTY else result if value is EMPTY else _join_two(result, value)
        if result is None:
            break
    return result


def _join_two(one: Traced | None, other: Traced | None) -> Traced | None:
    if type(one) is Row and type(other) is Row:
        return _join_rows(one, other)
    if type(one) is Rows and type(other) is Rows and one.has_rows == other.has_rows:
        row = _join_rows(one.row, other.row)
        milder = other if one.narrowed_by and not other.narrowed_by else one
        hop = milder.hop if one.hop and other.hop else None
        return row and replace(milder, row=row, hop=hop, is_list=one.is_list and other.is_list)
    return one if one == other else None


def _join_rows(one: Row, other: Row) -> Row | None:
    if one.model is not other.model or one.loop is not other.loop:
        return None
    queries = tuple(dict.fromkeys(one.queries + other.queries)) if one.path == other.path else one.queries
    return replace(one, plan=one.plan.either(other.plan), queries=queries)
