"""Finds where code, or a helper below it, makes a row fetch something that its query left behind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto

import libcst as cst

from looplint.analysis.facts import branches
from looplint.analysis.facts.cost import reads, shortcuts
from looplint.analysis.facts.cost.reads import checks_what_is_loaded
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Kind, Label, Step
from looplint.analysis.models import serializers
from looplint.analysis.models.relations import Loading, Relation
from looplint.analysis.models.rows import ORDERED, RENAMED, Hop, Row, Rows, Traced
from looplint.analysis.models.tracing import Tracer
from looplint.analysis.names.scopes import Scope
from looplint.analysis.names.values import Function, name_of
from looplint.deferred import dataclass
from looplint.libraries import orms
from looplint.libraries.orms import Orm
from looplint.source.syntax import argument, children, last_name, literal_text, positional, quote_call, walk


class Lapse(Enum):
    LAZY = auto()  # a relation that the query does not load
    NARROWED = auto()  # a query of its own on a relation, which no plain prefetch would serve
    DEFERRED = auto()  # a column that the query leaves out
    COLUMN = auto()  # a column that is there, unless a commit has expired it
    OWN_QUERY = auto()  # a method of the row sends a query that is keyed by it


@dataclass(frozen=True)
class Load:
    lapse: Lapse
    row: Row
    name: str
    chain: tuple[cst.CSTNode, ...]  # from the loop's own code down to the access
    relation: Relation | None = None
    method: str = ""  # what is asked of a to-many relation, such as `count` or `filter`
    is_for_key: bool = False  # only the related row's key is read
    query: Call | None = None
    is_in_serializer: bool = False  # one of the serializer's own methods leads to it
    branches: int = 0  # the `if`s of helpers on the way, but for those that ask about the same relation

    @property
    def path(self) -> tuple[str, ...]:
        return (*(each.name for each in self.row.path), self.name)

    @property
    def site_text(self) -> str:
        return quote_call(self.chain[0])

    @property
    def access_text(self) -> str:
        return quote_call(self.chain[-1])

    @property
    def batch(self) -> str:
        return self.query.api.batch if self.query else ""

    @property
    def defeats_prefetch(self) -> bool:
        return self.lapse is Lapse.NARROWED and self.row.plan.names(self.name)


class Search:
    """The loads of the rows that one loop gives."""

    def __init__(self, tracer: Tracer, loop: cst.CSTNode, chain: tuple[cst.CSTNode, ...] = ()) -> None:
        self._tracer = tracer
        self._loop = loop
        self._chain = chain

    def in_steps(self, steps: Iterable[Step]) -> Iterator[Load]:
        for step in steps:
            if step.node is None or step.handler or step.kind in (Kind.NEXT_ITEM, Kind.HANDLER, Kind.CASE):
                continue
            if type(step.node) is cst.Raise or any(_is_fallback(each.node) for each in step.conditions):
                continue
            if any(self._picks_one(test, step) for test in step.conditions):
                continue
            loads = list(self.in_code(step.node))
            if step.kind in (Kind.TEST, Kind.ITERABLE):
                loads += self.consumed(self._tracer.value(step.node), step.node)
            if loads and not branches.is_for_a_fault(step):
                yield from loads

    def _picks_one(self, test: Step, step: Step) -> bool:
        """What needs `row.pk == wanted` to hold is for one row of them all."""
        match test.node:
            case cst.Comparison(left, [cst.ComparisonTarget(cst.Equal(), right)]):
                keys = (each for each in (left, right) if last_name(each) in ("id", "pk"))
                rows = (self._tracer.value(each.value) for each in keys if type(each) is cst.Attribute)
                if any(type(row) is Row and row.loop is self._loop and not row.path for row in rows):
                    return branches.needs(step, test, Label.TRUE)
        return False

    def in_code(self, top: cst.CSTNode) -> Iterator[Load]:
        """Inner expressions come first, as they do when the code runs."""
        nodes, pending = [], [top]
        while pending:
            nodes.append(pending.pop())
            if type(nodes[-1]) not in (cst.Lambda, cst.FunctionDef, cst.ClassDef):
                pending.extend(children(nodes[-1]))
        names = {each.value for each in nodes if type(each) is cst.Name and self._is_local_row(each)}
        for node in reversed(nodes) if names else ():
            if not isinstance(node, cst.Name) and any(last_name(each) in names for each in walk(node)):
                yield from self._in_node(node)

    def _is_local_row(self, name: cst.Name) -> bool:
        scope = self._tracer.frame.scope
        is_local = scope.bindings(name.value) or not scope.function or name in self._tracer.assumed
        return bool(is_local) and self._is_per_row(self._tracer.value(name))

    def _is_per_row(self, value: Traced | None) -> bool:
        if type(value) is Rows:
            return self._is_per_row(value.hop.owner if value.hop else value.row)
        return type(value) is Row and value.loop is self._loop

    def _in_node(self, node: cst.CSTNode) -> Iterator[Load]:
        value = self._tracer.value
        if type(node) is cst.Attribute:
            yield from self.read(value(node.value), node.attr.value, node)
        elif type(node) is cst.Call:
            yield from self._call(node)
        elif type(node) is cst.FormattedStringExpression:
            yield from self.shown(value(node.expression), node.expression, node.conversion == "r")
        elif (
            type(node) is cst.BinaryOperation
            and type(node.operator) is cst.Modulo
            and literal_text(node.left)
        ):
            parts = (
                [each.value for each in node.right.elements]
                if type(node.right) is cst.Tuple
                else [node.right]
            )
            for part in parts:
                yield from self.shown(value(part), part)
        elif consumed := _consumed_by(node):
            yield from self.consumed(value(consumed), consumed)

    def read(self, row: Traced | None, name: str, node: cst.BaseExpression) -> Iterator[Load]:
        tracer = self._tracer
        if type(row) is not Row or row.loop is not self._loop:
            return
        chain = (*self._chain, node)
        if tracer.is_assigned(name):
            if row.orm is Orm.SQLALCHEMY and self._column_lapse(row, name):
                yield Load(Lapse.COLUMN, row, name, chain)
        elif relation := tracer.relation(row, name):
            is_fetched = not relation.is_many or row.orm is Orm.SQLALCHEMY
            if is_fetched and relation.loading is Loading.ON_ACCESS and not row.plan.may_have(name):
                outer = tracer.layout.parents.get(node)
                is_for_key = type(outer) is cst.Attribute and outer.attr.value in ("id", "pk")
                yield Load(Lapse.LAZY, row, name, chain, relation, is_for_key=is_for_key and relation.has_key)
            elif row.orm is Orm.SQLALCHEMY:
                yield Load(Lapse.COLUMN, row, name, chain)
        elif getter := tracer.getter(row, name):
            yield from self.below(getter, None, row, node)
        elif lapse := self._column_lapse(row, name):
            yield Load(lapse, row, name, chain)

    def _column_lapse(self, row: Row, name: str) -> Lapse | None:
        plan = row.plan
        if row.model is None or (row.orm is not Orm.SQLALCHEMY and plan.only is None and not plan.deferred):
            return None
        column = self._tracer.index.columns(row.model).get(name)
        if column is None:
            return None
        spellings = {name, name.removesuffix("_id")} if row.orm is Orm.DJANGO else {name}
        is_left_out = not plan.deferred.isdisjoint(spellings)
        if plan.only is not None:
            is_left_out |= (
                plan.only.isdisjoint(spellings) and not column.literal("primary_key") and name != "id"
            )
        elif column.is_deferred:
            is_left_out |= not plan.may_have(name) and not plan.names("undefer_group")
        return Lapse.DEFERRED if is_left_out else Lapse.COLUMN if row.orm is Orm.SQLALCHEMY else None

    def consumed(self, rows: Traced | None, node: cst.CSTNode, method: str = "") -> Iterator[Load]:
        """A query is sent when it is iterated, measured or tested, or when a method asks for a result."""
        if type(rows) is not Rows or rows.hop is None or rows.hop.owner.loop is not self._loop:
            return
        hop, chain = rows.hop, (*self._chain, node)
        if rows.is_manager and not method and rows.row.orm is Orm.DJANGO:
            return
        if self._chain and hop.owner.plan.below(RENAMED).names(hop.relation.name):
            return  # a helper that the prefetch was made for comes here only without it
        narrowed_by = rows.narrowed_by or ("" if self._is_served_by_prefetch(hop, method) else method)
        if hop.relation.loading is Loading.AS_A_QUERY:
            narrowed_by = narrowed_by or "all"
        if narrowed_by and (hop.relation.is_declared or hop.is_prefetched):
            yield Load(Lapse.NARROWED, hop.owner, hop.relation.name, chain, hop.relation, narrowed_by)
        elif not narrowed_by and not hop.may_be_loaded:
            yield Load(Lapse.LAZY, hop.owner, hop.relation.name, chain, hop.relation, method)

    def _is_served_by_prefetch(self, hop: Hop, method: str) -> bool:
        if method not in orms.USES_ORDERED_PREFETCH or hop.owner.orm is not Orm.DJANGO:
            return not method or (method in orms.USES_PREFETCH and hop.owner.orm is Orm.DJANGO)
        target = hop.relation.target
        if target is None or target.source is None or self._tracer.index.setting(target, "ordering"):
            return True
        return hop.owner.plan.below(hop.relation.name).may_have(ORDERED)

    def shown(self, row: Traced | None, node: cst.CSTNode, is_repr: bool = False) -> Iterator[Load]:
        if type(row) is Row and row.loop is self._loop:
            method = self._tracer.method(row.model, "__repr__" if is_repr else "__str__")
            yield from self.below(method, None, row, node) if method else ()

    def _call(self, node: cst.Call) -> Iterator[Load]:
        tracer, name = self._tracer, last_name(node)
        receiver = tracer.receiver(node)
        given = [(each.value, tracer.value(each.value)) for each in node.args]
        given = [(each, value) for each, value in given if self._is_per_row(value)]
        if not given and not self._is_per_row(receiver):
            return
        if type(receiver) is Row and name == "save":  # what it reads is mostly for rows that are new
            return
        if given and (serializer := serializers.named_by(tracer, node.func)):
            yield from self._deeper(tracer, node)._given_to(serializer, given[0][1], node)
        elif function := tracer.callee(node):
            yield from self.below(function, node, receiver, node)
        elif type(receiver) is Rows:
            is_sent = name in orms.GIVES_ROW or name in orms.GIVES_NUMBER
            if is_sent or (name in orms.GIVES_LIST and receiver.row.orm is Orm.SQLALCHEMY):
                yield from self.consumed(receiver, node, name)
        elif given:
            yield from self._given_to_library(node, given)

    def _given_to_library(
        self, node: cst.Call, given: list[tuple[cst.BaseExpression, Traced | None]]
    ) -> Iterator[Load]:
        target = self._tracer.frame.target(node)
        name = name_of(target.callee)
        for each, value in given:
            if target.api.consumes or last_name(argument(node, "many")) == "True":
                yield from self.consumed(value, each)
            elif name in ("str", "repr", "print") or last_name(node) in ("format", "force_str"):
                yield from self.shown(value, node if name in ("str", "repr") else each, name == "repr")
            elif name in ("getattr", "hasattr") and (
                attribute := literal_text(positional(node)[-1 if name == "hasattr" else 1])
            ):
                yield from self.read(value, attribute, node)

    def below(
        self, function: Function, call: cst.Call | None, receiver: Traced | None, shown: cst.CSTNode
    ) -> Iterator[Load]:
        inner = self._tracer.enter(function, call, receiver)
        if inner is None:
            return
        yield from self._deeper(inner, shown).in_body(function, call)
        if (
            type(receiver) is Row
            and receiver.loop is self._loop
            and not _may_be_filled_in(function, receiver)
        ):
            for query in reads.keyed_by(inner.frame, {function.scope.receiver}):
                chain = (*self._chain, shown, *(each.node for each in query.chain))
                yield Load(Lapse.OWN_QUERY, receiver, function.scope.name, chain, query=query)

    def _deeper(self, tracer: Tracer, shown: cst.CSTNode) -> Search:
        return Search(tracer, self._loop, (*self._chain, shown))

    def in_body(self, function: Function | None = None, call: cst.Call | None = None) -> Iterator[Load]:
        frame = self._tracer.frame
        if checks_what_is_loaded(frame.scope.body.statements):
            return
        for step in _before_cache(frame.graph.reachable):
            for load in () if reads.fills_in_given(step, function, call) else self.in_steps([step]):
                doubts = load.branches + shortcuts.doubts_about(step, load.path, function, call)
                if doubts <= shortcuts.MAX_BRANCHES:
                    yield replace(load, branches=doubts)

    # Serializers

    def serialized(self, serializer: Scope, row: Row) -> Iterator[Load]:
        where = self._tracer.beside(self._tracer.frame)  # each level of nesting counts towards the depth
        if where is None:
            return
        for output in serializers.Serializer(where, serializer).outputs():
            if output.method is None:
                yield from Search(where, self._loop, self._chain)._output(output, row)
            elif inner := where.enter_with(output.method, row):
                loads = self._deeper(inner, output.node).in_body()
                yield from (replace(load, is_in_serializer=True) for load in loads)

    def _output(self, output: serializers.Output, start: Row) -> Iterator[Load]:
        tracer, node = self._tracer, output.node
        value: Traced | None = start
        for position, name in enumerate(output.path, 1):
            if type(value) is Rows:  # `source="lines.count"`
                yield from self.consumed(value, node, "" if name == "all" else name)
            if type(value) is not Row:
                return
            relation = tracer.relation(value, name)
            if relation and relation.has_key and output.needs_key_only and position == len(output.path):
                return
            yield from self.read(value, name, node)
            if not tracer.getter(value, name) and (method := tracer.method(value.model, name)):
                yield from self.below(method, None, value, node)
            value = tracer.attribute_of(value, name, node)
        if type(value) is Rows:
            yield from self.consumed(replace(value, is_manager=False), node)
            value = value.row
        if output.nested and type(value) is Row:
            yield from self._deeper(tracer, node).serialized(output.nested, value)
        elif output.is_text:
            yield from self.shown(value, node)

    def _given_to(self, serializer: Scope, value: Traced | None, node: cst.Call) -> Iterator[Load]:
        if type(value) is Rows:
            yield from self.consumed(replace(value, is_manager=False), node.args[0].value)
            value = value.row
        if type(value) is Row and not argument(node, "data"):
            yield from self.serialized(serializer, value)


def _may_be_filled_in(method: Function, row: Row) -> bool:
    """An annotation takes the place of a cached property, and a loaded parent is shared by its rows."""
    is_shared = row.plan.is_unknown or any(not each.is_many for each in row.path)
    return is_shared and "cached_property" in method.scope.decorators


def _consumed_by(node: cst.CSTNode) -> cst.BaseExpression | None:
    if type(node) is cst.CompFor:
        return node.iter
    if type(node) is cst.CompIf or type(node) is cst.IfExp:
        return node.test
    if type(node) is cst.ComparisonTarget and isinstance(node.operator, cst.In | cst.NotIn):
        return node.comparator
    if type(node) is cst.Subscript and type(node.slice[0].slice) is cst.Index:
        return node.value
    if type(node) is cst.From:
        return node.item
    if type(node) is cst.Await:
        return node.expression
    return node.value if type(node) is cst.StarredElement else None


def _is_fallback(test: cst.CSTNode | None) -> bool:
    """What stands under `if key not in seen` or `if key != last_key` runs once for each key."""
    match test:
        case cst.Comparison(left=key, comparisons=[cst.ComparisonTarget(operator=cst.NotIn())]):
            return last_name(key).endswith("_id")
        case cst.Comparison(left=key, comparisons=[cst.ComparisonTarget(operator=cst.NotEqual()) as other]):
            names = sorted((last_name(key), last_name(other.comparator)), key=len)
            is_kept = cst.Name in (type(key), type(other.comparator))
            return is_kept and names[0].endswith("_id") and names[1].endswith(names[0])
    if test is None:
        return False
    return checks_what_is_loaded([test]) or any("prefetched" in last_name(each) for each in walk(test))


def _before_cache(steps: Sequence[Step]) -> Sequence[Step]:
    """What a helper does between `cache.get` and `cache.set` runs only on a miss."""
    uses = {
        last_name(step.node.value): step.index
        for step in steps
        if isinstance(step.node, cst.Assign | cst.Expr)
        and type(step.node.value) is cst.Call
        and type(method := step.node.value.func) is cst.Attribute
        and last_name(method.value).endswith("cache")
    }
    if "get" not in uses or "set" not in uses:
        return steps
    return [step for step in steps if not uses["get"] < step.index <= uses["set"]]
