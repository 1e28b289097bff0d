"""Where a query begins, and what each method makes of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.models import options
from looplint.analysis.models.declarations import Model
from looplint.analysis.models.relations import Loading, Relation
from looplint.analysis.models.rows import (
    ANYTHING,
    EMPTY,
    JOINED,
    PINNED,
    UNKNOWN_PLAN,
    ByKey,
    Hop,
    Plan,
    Row,
    Rows,
    Traced,
)
from looplint.analysis.names.values import name_of, number_of
from looplint.libraries import databases, orms
from looplint.libraries.orms import Orm
from looplint.source.syntax import keywords, last_name, positional

if TYPE_CHECKING:
    from looplint.analysis.models.tracing import Tracer

_FEW = 3


def manager(tracer: Tracer, model: Model | None, name: str, node: cst.BaseExpression) -> Rows | None:
    """Django's `Model.objects`, with what its `get_queryset` loads."""
    classes = tracer.index.manager_classes(model, name) if model else []
    if classes is None:
        return None
    rows = Rows(Row(Orm.DJANGO, model, queries=(node,)), managers=tuple(classes), is_manager=True)
    getter = tracer.manager_method(rows, "get_queryset")
    if getter is None:
        return rows
    made = tracer.returned_by(getter, None, rows)
    if type(made) is not Rows:
        return rows.loading(UNKNOWN_PLAN)
    return replace(rows.loading(made.row.plan), managers=tuple(dict.fromkeys(rows.managers + made.managers)))


def related(tracer: Tracer, owner: Row, relation: Relation, node: cst.BaseExpression) -> Traced:
    """What reading a relation gives."""
    if owner.parent and owner.parent[0] == relation.name:
        return owner.parent[1]
    plan = owner.plan.below(relation.name).adding([(relation.back,)] if relation.back else [])
    if relation.target and not relation.is_many and owner.plan.names(JOINED):
        plan = plan.adding(owner.plan.below(JOINED).below(relation.target.name).paths)
    is_loaded = owner.plan.names(relation.name) or relation.loading is Loading.WITH_THE_ROW
    row = replace(
        owner,
        model=relation.target,
        plan=plan,
        path=(*owner.path, relation),
        loaded=owner.loaded | {relation} if is_loaded else owner.loaded,
        loop=None if plan.names(PINNED) and not relation.is_many else owner.loop,
        parent=(relation.back, owner) if relation.back else None,
    )
    if not relation.is_many:
        return row
    rows = Rows(row, Hop(owner, relation, node), is_manager=True)
    if owner.orm is Orm.SQLALCHEMY and relation.loading is not Loading.AS_A_QUERY:
        return rows.as_list()
    if owner.orm is Orm.DJANGO and (default := manager(tracer, relation.target, "_default_manager", node)):
        rows = replace(rows.loading(plan.adding(default.row.plan.paths)), managers=default.managers)
    if owner.loop is None and not owner.plan.names(relation.name):
        return replace(rows, row=replace(rows.row, queries=(node,), path=()))
    return rows


def _own_query(tracer: Tracer, rows: Rows, node: cst.Call) -> Rows:
    """Narrowing a relation makes a new query, which owes nothing to that of its owner."""
    if rows.hop is None or rows.narrowed_by:
        return rows
    relation = rows.hop.relation
    is_django = rows.row.orm is Orm.DJANGO
    default = manager(tracer, relation.target, "_default_manager", node) if is_django else None
    plan = (default.row.plan if default else Plan()).adding([(relation.back,)] if relation.back else [])
    if rows.hop.is_prefetched:  # Django narrows the very queryset that it prefetched with
        plan = plan.adding(rows.row.plan.paths)
    else:  # the relations that may lead back to an owner whose model is out of sight
        plan = plan.adding(path for path in rows.row.plan.paths if path[1:] == (ANYTHING,))
    row = replace(rows.row, plan=plan, queries=(node,), path=(), loop=None, is_streamed=False)
    return replace(rows, row=row, narrowed_by=last_name(node))


def after(tracer: Tracer, rows: Rows, node: cst.Call) -> Traced | None:
    """The result of one of the library's own methods."""
    name, orm = last_name(node), rows.row.orm
    if orm is Orm.SQLALCHEMY and name in orms.GIVES_LIST:
        return _first_of_tuples(tracer, _own_query(tracer, rows, node), node, positional(node)).as_list()
    if name in orms.PAGE_PARTS or name == "copy":
        return rows if rows.is_closed else None
    if name == "none":
        return EMPTY
    if not (name in ("all", "get_queryset") and rows.is_manager and orm is Orm.DJANGO):
        rows = _own_query(tracer, rows, node)
    if name in orms.GIVES_ROW:
        return replace(rows.row, loop=None) if rows.has_rows else None
    if name in ("in_bulk", "ain_bulk"):
        return ByKey(rows.as_list())
    if name in orms.STREAMS:
        row = replace(rows.row, is_streamed=name == "iterator" and not node.args)
        return replace(rows, row=row, is_closed=True, is_manager=False)
    if name in orms.GIVES_VALUES:
        return replace(rows, has_rows=False, leads_tuples=False, is_manager=False)
    plan = _plan_after(tracer, rows, node)
    if plan is None:
        return None
    assert type(node.func) is cst.Attribute
    is_same_chain = rows.row.queries == (node.func.value,) and not rows.is_closed
    row = replace(rows.row, plan=plan, queries=(node,) if is_same_chain else rows.row.queries)
    is_few = rows.is_few or (name == "limit" and _is_few(tracer, *positional(node)[:1]))
    return replace(rows, row=row, is_manager=False, is_list=False, is_few=is_few)


def _first_of_tuples(
    tracer: Tracer, rows: Rows, node: cst.Call, picked: Sequence[cst.BaseExpression] = ()
) -> Rows:
    """`scalars()` keeps one column of each tuple, by default the first."""
    if not rows.leads_tuples or not last_name(node).endswith("scalars"):
        return rows
    is_row = all(tracer.model(each) is rows.row.model for each in picked)
    return replace(rows, has_rows=is_row, leads_tuples=False)


def _plan_after(tracer: Tracer, rows: Rows, node: cst.Call) -> Plan | None:
    name, orm, plan = last_name(node), rows.row.orm, rows.row.plan
    if orm is Orm.SQLALCHEMY and name == "options":
        return options.after_options(tracer, plan, node)
    if orm is Orm.SQLALCHEMY and name in ("filter", "filter_by", "where"):
        return plan.adding(options.pinned(tracer, node))
    if name in orms.KEEPS_ROWS[orm]:
        return plan
    return options.after_django_call(tracer, plan, node) if orm in (Orm.DJANGO, Orm.TORTOISE) else None


def sliced(tracer: Tracer, rows: Rows, part: cst.Slice) -> Rows:
    return replace(rows, is_closed=True, is_few=part.lower is None and _is_few(tracer, part.upper))


def _is_few(tracer: Tracer, limit: cst.BaseExpression | None = None) -> bool:
    return type(limit) is cst.Integer and (number_of(tracer.frame.value(limit)) or 0) <= _FEW


def begun(tracer: Tracer, node: cst.Call) -> Traced | None:
    """A call that starts a query from a model, or runs a statement."""
    name, given = last_name(node), positional(node)
    if type(node.func) is cst.Name:
        name = name_of(tracer.frame.value(node.func)).rpartition(".")[2]
    elif type(node.func) is cst.Attribute and (own := _of_model_class(tracer, node, node.func)):
        return own
    if not given:
        return None
    if name in ("select", "query") and not node.args[0].star and not keywords(node):
        model, *others = (tracer.model(each.value) for each in node.args)
        if model is None or any(others):  # a second model may be what a relation of the first leads to
            return None
        row = Row(Orm.SQLALCHEMY, model, queries=(node,))
        return Rows(row, has_rows=not others, leads_tuples=bool(others))
    if name in orms.RUNS_STATEMENT or name in orms.PAGE_MAKERS:
        rows = tracer.value(given[0])
        if type(rows) is not Rows:
            return None
        if name in orms.RUNS_STATEMENT:
            return _first_of_tuples(tracer, rows, node).as_list()
        return replace(rows, is_closed=True)
    if name.endswith(("get_object_or_404", "get_list_or_404")):
        rows = tracer.value(given[0]) or manager(tracer, tracer.model(given[0]), "_default_manager", node)
        if type(rows) is Rows:
            return rows.as_list() if "list" in name else replace(rows.row, loop=None)
    is_get = name in ("get", "get_one", "get_or_404") and len(node.args) == len(given) == 2
    if is_get and tracer.frame.original_name(given[0])[:1].isupper() and (model := tracer.model(given[0])):
        return Row(Orm.SQLALCHEMY, model, queries=(node,))
    return None


def _of_model_class(tracer: Tracer, node: cst.Call, method: cst.Attribute) -> Rows | None:
    """peewee and Tortoise start a query from the class itself."""
    for orm, names in orms.STARTS_QUERY.items():
        model = tracer.model(method.value) if method.attr.value in names else None
        if model and tracer.orm_of(model) is orm:
            is_joined = method.attr.value == "select" and bool(node.args)
            return Rows(Row(orm, model, UNKNOWN_PLAN if is_joined else Plan(), (node,)))
    return None


def from_attribute(tracer: Tracer, node: cst.Attribute) -> Rows | None:
    """`Order.objects`, `Order.published` and Flask-SQLAlchemy's `Order.query`."""
    name, owner = node.attr.value, tracer.frame.original_name(node.value)
    is_certain = name in databases.MANAGER_ATTRIBUTES
    if not is_certain and not (owner[:1].isupper() or owner in ("cls", "model")):
        return None
    model = tracer.model(node.value)
    if name == "query" and model and not tracer.index.has_own(model, name):
        return Rows(Row(Orm.SQLALCHEMY, model, queries=(node,)))
    return manager(tracer, model, name, node) if model or is_certain else None
