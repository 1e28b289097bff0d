"""Loops that other code runs, as the Django REST framework does when a serializer is given many rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.cost import handovers
from looplint.analysis.facts.cost.lazy import LazyAccess, grouped, is_in_session, own_queries
from looplint.analysis.facts.cost.loads import Lapse, Load, Search
from looplint.analysis.facts.cost.reads import keyed_by
from looplint.analysis.facts.one_offs import is_one_off
from looplint.analysis.flow.effects import Call
from looplint.analysis.models import serializers
from looplint.analysis.models.rows import UNKNOWN_PLAN, Row, Traced
from looplint.analysis.models.tracing import Tracer
from looplint.analysis.names.scopes import Scope
from looplint.deferred import dataclass
from looplint.libraries.orms import Orm
from looplint.source.syntax import argument, last_name

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame


@dataclass(frozen=True)
class Listing:
    """A query in sight, whose rows lack what is read from each of them elsewhere."""

    access: LazyAccess
    serializer: str = ""


@dataclass(frozen=True)
class RowMethod:
    """A serializer's method that queries for each row, whatever was loaded with the row."""

    name: cst.Name
    accesses: list[LazyAccess]
    reads: list[Call]


def listings(frame: Frame) -> list[Listing]:
    tracer, found = Tracer(frame), []
    for serializer, site, given in _given_lists(tracer):
        if rows := handovers.rows_given(given, site):
            loads = list(Search(tracer, site, (site,)).serialized(serializer, rows.row))
            is_elsewhere = serializer.source is not frame.scope.source
            loads = [*(each for each in loads if not each.query), *own_queries(loads)]
            wanted = (each for each in loads if _is_fault_of_query(each, is_elsewhere))
            found += [Listing(access, serializer.name) for access in grouped(wanted)]
    for call in tracer.layout.calls if frame.scope.function else ():
        loads = [each for each in handovers.loads_in(tracer, call) if not is_in_session(tracer, each, call)]
        lacking = (each for each in loads if each.lapse is not Lapse.NARROWED or each.defeats_prefetch)
        found += map(Listing, grouped(each for each in lacking if not each.query))
    return [] if found and is_one_off(frame) else found


def _is_fault_of_query(load: Load, is_elsewhere: bool) -> bool:
    """A method's own query is reported in the method. In another file, a wasted prefetch would go unsaid."""
    is_methods_own = load.is_in_serializer and load.lapse in (Lapse.NARROWED, Lapse.OWN_QUERY)
    return not is_methods_own or (is_elsewhere and load.defeats_prefetch)


def _given_lists(tracer: Tracer) -> Iterator[tuple[Scope, cst.CSTNode, Traced | None]]:
    scope = tracer.frame.scope
    if isinstance(scope.node, cst.ClassDef):
        if found := serializers.of_view(tracer, scope):
            site = found[1] if scope.bindings("serializer_class") and scope.source.locate(found[1]) else None
            yield found[0], site or scope.node.name, serializers.listed_by(tracer, scope)
        return
    for call in tracer.layout.calls:
        rows = argument(call, "instance", 0)
        if rows is None or last_name(argument(call, "many")) != "True":
            continue
        serializer = serializers.named_by(tracer, call.func)
        if last_name(call) == "get_serializer" and scope.receiver and scope.parent:
            serializer, _ = serializers.of_view(tracer, scope.parent) or (None, None)
        if serializer:
            yield serializer, call, tracer.value(rows)


def row_methods(frame: Frame) -> Iterator[RowMethod]:
    scope, owner, tracer = frame.scope, frame.scope.parent, Tracer(frame)
    if scope.function is None or owner is None or not serializers.is_serializer(frame.module, owner):
        return
    serializer, name = serializers.Serializer(tracer, owner), scope.function.name
    if not any(each.method and each.method.scope is scope for each in serializer.outputs()):
        return
    row = Row(Orm.DJANGO, serializer.model, UNKNOWN_PLAN, loop=name)
    parameters = [each.name.value for each in scope.parameters if each.name.value != scope.receiver]
    inner = Tracer(frame, dict.fromkeys(parameters[:1], row))
    loads = list(Search(inner, name).in_body())
    accesses = grouped([*(each for each in loads if each.lapse is Lapse.NARROWED), *own_queries(loads)])
    explained = {node for access in accesses for node in access.nodes}
    reads = [call for call in keyed_by(frame, set(parameters[:1])) if call.site.node not in explained]
    if (accesses or reads) and tracer.index.habits.may_be_for_lists(owner.name, scope.source.text):
        yield RowMethod(name, accesses, reads)
