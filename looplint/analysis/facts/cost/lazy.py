"""What the rows of a loop fetch one by one, though their query could have brought it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.cost import cures
from looplint.analysis.facts.cost.loads import Lapse, Load, Search
from looplint.analysis.facts.one_offs import is_one_off, words_an_error
from looplint.analysis.models import variables
from looplint.analysis.models.rows import Row, Rows
from looplint.analysis.models.tracing import Tracer
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.orms import Orm
from looplint.source.syntax import is_same_code, last_name, quote_call, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class LazyAccess:
    """One place in the repeated code, with all that it loads."""

    loads: list[Load]
    repeats: list[cst.CSTNode]  # later places that load the same

    @property
    def site(self) -> cst.CSTNode:
        return self.loads[0].chain[0]

    @property
    def subject(self) -> str:
        """The code that loads them all: a call, where it adds to what its argument loads."""
        callers = (load for load in reversed(self.loads) if self.site not in _spine(load.chain[0]))
        return next(callers, self.loads[0]).site_text

    @property
    def queries(self) -> tuple[cst.BaseExpression, ...]:
        """The expressions to which `addition` can be appended. They may stand in another file."""
        return self.loads[0].row.queries

    @property
    def addition(self) -> str:
        return cures.additions(self.loads)

    @property
    def advice(self) -> str:
        return cures.advice(self.loads)

    @property
    def names(self) -> list[str]:
        loads = [load for load in self.loads if not _is_shared_parent(load)] or self.loads
        return list(dict.fromkeys(".".join(load.path) for load in loads))

    @property
    def is_deferred(self) -> bool:
        return all(load.lapse is Lapse.DEFERRED for load in self.loads)

    @property
    def defeated(self) -> Load | None:
        return next((load for load in self.loads if load.defeats_prefetch), None)

    @property
    def nodes(self) -> list[cst.CSTNode]:
        """The accesses and calls that it accounts for."""
        sites = (*(load.chain[0] for load in self.loads), *self.repeats)
        return [node for site in sites for node in _spine(site)]


@dataclass(frozen=True)
class Expiry:
    """A commit after which each row is read from the database again."""

    read: Load
    commit: cst.CSTNode
    is_in_loop: bool

    @property
    def commit_text(self) -> str:
        return quote_call(self.commit)


def _is_shared_parent(load: Load) -> bool:
    """Rows soon meet in their parents' parents, and SQLAlchemy's session loads each of those once."""
    hops = (*load.row.path[-1:], load.relation)
    return load.row.orm is Orm.SQLALCHEMY and sum(bool(each and not each.is_many) for each in hops) == 2


def _spine(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """`a.b().c`, then `a.b()`, `a.b` and `a`."""
    yield node
    while isinstance(node, cst.Attribute | cst.Subscript | cst.Call):
        node = node.func if isinstance(node, cst.Call) else node.value
        yield node


def grouped(loads: Iterable[Load]) -> list[LazyAccess]:
    """Each thing that is loaded counts once, at the first place that loads it."""
    found: list[LazyAccess] = []
    seen: dict[tuple[object, ...], LazyAccess] = {}
    for load in loads:
        if load.lapse is Lapse.COLUMN:
            continue
        key = (load.row.queries, load.path, load.lapse)
        if key in seen:
            seen[key].repeats.append(load.chain[0])
            continue
        inside = set(walk(load.chain[0]))
        access = next(
            (each for each in found if each.site in inside and each.queries == load.row.queries), None
        )
        if access is None:
            found.append(access := LazyAccess([], []))
        access.loads.append(load)
        seen[key] = access
    return found


def own_queries(loads: Sequence[Load]) -> list[Load]:
    """One for each place in the loop, unless a relation that it loads is the same query."""
    explained = {node for load in loads if load.relation for node in _spine(load.chain[-1])}
    found: dict[cst.CSTNode, Load] = {}
    for load in loads:
        if load.query and explained.isdisjoint(_spine(load.query.node)):
            found.setdefault(load.chain[0], load)
    by_query: dict[cst.CSTNode, Load] = {}
    for load in found.values():
        by_query.setdefault(load.chain[-1], load)
    return list(by_query.values())


def is_in_session(tracer: Tracer, load: Load, loop: cst.CSTNode) -> bool:
    """SQLAlchemy sends nothing for a parent that the function has queried already."""
    relation = load.relation if load.lapse is Lapse.LAZY else None
    if load.row.orm is not Orm.SQLALCHEMY or relation is None or relation.is_many or not relation.target:
        return False
    start = tracer.layout.times.get(loop, 0)
    earlier = (call for call in tracer.layout.calls if tracer.layout.times[call] < start)
    values = (tracer.value(call) for call in earlier if call not in load.row.queries)
    rows = (each.row if type(each) is Rows else each for each in values)
    return any(
        type(row) is Row and row.model is relation.target and row.model is not load.row.model for row in rows
    )


def _statements_round(loop: Loop) -> Sequence[cst.CSTNode]:
    scope = loop.frame.scope
    blocks = (scope.block(entry) for entry in scope.entries if not entry.is_definition and entry.loops)
    holding = (each for each in blocks if any(loop.node in walk(line) for line in each.statements))
    return next(holding, scope.body).statements


class RowLoop:
    """A loop, if it runs over the rows of a query."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._tracer = tracer = Tracer(loop.frame, statements=_statements_round(loop))
        header = loop.node
        self._loads: list[Load] = []
        if isinstance(header, cst.While) or not variables.gives_rows(tracer, header):
            return
        loads = list(Search(tracer, header).in_steps(loop.steps))
        self._loads = [] if loads and (is_one_off(loop.frame) or words_an_error(loop)) else loads

    @property
    def accesses(self) -> list[LazyAccess]:
        return grouped(load for load in self._loads if not load.query and not self._is_at_hand(load))

    @property
    def own_queries(self) -> list[Load]:
        return own_queries(self._loads)

    def _is_at_hand(self, load: Load) -> bool:
        is_lazy = load.lapse is Lapse.LAZY
        return is_lazy and (is_in_session(self._tracer, load, self._loop.node) or self._was_read_before(load))

    def _was_read_before(self, load: Load) -> bool:
        """An earlier loop over the same variable has left the related row on each of its rows."""
        header, layout = self._loop.node, self._tracer.layout
        is_kept = load.relation and (not load.relation.is_many or load.row.orm is Orm.SQLALCHEMY)
        if (
            isinstance(header, cst.While)
            or not is_kept
            or type(rows := _numbered(header.iter)) is not cst.Name
        ):
            return False
        for node, time in layout.times.items():
            if time >= layout.times.get(header, 0):
                break
            if (type(node) is cst.For or type(node) is cst.CompFor) and is_same_code(
                _numbered(node.iter), rows
            ):
                whole = node if type(node) is cst.For else layout.parents[node]
                is_same = self._tracer.value(_numbered(node.iter)) == self._tracer.value(rows)
                if is_same and any(last_name(each) == load.name for each in walk(whole)):
                    return True
        return False

    @property
    def expiry(self) -> Expiry | None:
        loads = (load for load in self._loads if not load.row.path and not load.query)
        reads = (load for load in loads if load.row.orm is Orm.SQLALCHEMY)
        read = next(reads, None)
        found = read and (self._commit_in_loop(read) or self._commit_before(read))
        text = self._loop.frame.module.source.text
        return found if found and not self._tracer.index.habits.keeps_rows_on_commit(text) else None

    def _commit_in_loop(self, read: Load) -> Expiry | None:
        loop = self._loop
        for call in loop.calls:
            is_regular = not call.step.handler and not loop.is_conditional(call.step)
            if (
                _is_commit(call.node)
                and is_regular
                and not any(each.step.conditions for each in call.chain[1:])
            ):
                return Expiry(read, call.site.node, is_in_loop=True)
        return None

    def _commit_before(self, read: Load) -> Expiry | None:
        header, layout = self._loop.node, self._tracer.layout
        if isinstance(header, cst.While) or type(header.iter) is not cst.Name:
            return None
        rows, (assignments, _) = self._tracer.value(header.iter), layout.reaching(header.iter)
        if type(rows) is not Rows or not rows.is_list or not assignments:
            return None
        for call in filter(_is_commit, layout.calls):
            if assignments[0].time <= layout.times[call] < layout.times[header] and layout.precedes(
                call, header
            ):
                return Expiry(read, call, is_in_loop=False)
        return None


def _numbered(source: cst.BaseExpression) -> cst.BaseExpression:
    """The `rows` of `enumerate(rows)`, or the source itself."""
    match source:
        case cst.Call(func=cst.Name("enumerate"), args=[cst.Arg(rows), *_]):
            return rows
    return source


def _is_commit(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Attribute(value=session, attr=cst.Name(value="commit")), args=[]):
            return vocabulary.is_session(last_name(session)) or len(last_name(session)) == 1
    return False
