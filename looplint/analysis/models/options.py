"""What the arguments of `select_related`, `prefetch_related`, `only` and `options` have a query load."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.models.rows import (
    ANYTHING,
    JOINED,
    ORDERED,
    PINNED,
    RENAMED,
    UNKNOWN_PLAN,
    Path,
    Plan,
    Rows,
)
from looplint.analysis.names.values import name_of
from looplint.libraries import orms
from looplint.source.syntax import argument, is_same_code, keywords, last_name, literal_text, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.models.tracing import Tracer


def _given(tracer: Tracer, arguments: Sequence[cst.Arg]) -> Iterator[tuple[Tracer, cst.BaseExpression]]:
    """Each argument as it was written, through names and `*lists`."""
    for each in arguments:
        where, node = tracer.spelled_out(each.value)
        elements = unpack(node) if each.star and type(each.value) is not cst.Name else None
        if each.star and type(each.value) is cst.Name and not tracer.is_added_to(each.value):
            elements = unpack(node)
        yield from (where.spelled_out(element) for element in elements or [each.value if each.star else node])


def _path(node: cst.CSTNode | None) -> Path:
    text = literal_text(node) if node else None
    return tuple(text.split("__")) if text and "{}" not in text else (ANYTHING,)


def lookups(tracer: Tracer, arguments: Sequence[cst.Arg]) -> Iterator[Path]:
    for where, node in _given(tracer, arguments):
        if type(node) is not cst.Call or not _library_name(where, node).endswith("Prefetch"):
            yield _path(node)
            continue
        path, inner = _path(argument(node, "lookup", 0)), argument(node, "queryset", 1)
        if renamed := argument(node, "to_attr", 2):
            yield (*path[:-1], RENAMED, path[-1])
            path = (*path[:-1], *_path(renamed))
        yield path
        if inner:
            rows = where.value(inner)
            plan = rows.row.plan if type(rows) is Rows else UNKNOWN_PLAN
            yield from ((*path, *each) for each in (*plan.paths, (ORDERED,)))


def after_django_call(tracer: Tracer, plan: Plan, node: cst.Call) -> Plan | None:
    """None for a method that has no say in what is loaded."""
    name = last_name(node)
    if name in ("select_related", "prefetch_related"):
        return plan.adding(lookups(tracer, node.args) if node.args else UNKNOWN_PLAN.paths)
    if name == "annotate":
        return plan.adding((each,) for each in keywords(node))
    if name == "fetch_mode":
        return UNKNOWN_PLAN
    if name not in ("only", "defer"):
        return None
    paths = list(lookups(tracer, node.args))
    if (ANYTHING,) in paths:
        return Plan(plan.paths)
    if name == "only":
        return replace(plan, only=frozenset(path[0] for path in paths))
    return replace(plan, deferred=plan.deferred.union(path[0] for path in paths if len(path) == 1))


def after_options(tracer: Tracer, plan: Plan, node: cst.Call) -> Plan:
    """SQLAlchemy's `options(...)`."""
    for where, option in _given(tracer, node.args):
        plan = _after_option(where, plan, option, ())
    return plan


def _after_option(tracer: Tracer, plan: Plan, option: cst.BaseExpression, path: Path) -> Plan:
    links: list[cst.Call] = []
    while type(option) is cst.Call:
        links.insert(0, option)
        option = option.func.value if type(option.func) is cst.Attribute else option.func
    for link in links:
        name = _library_name(tracer, link)
        named = list(_attribute_names(tracer, link))
        if (name in orms.LOADERS or name in orms.PATH_OPTIONS) and named:
            path = (*path, *named[0].split("."))
            plan = plan.adding([path]) if name in orms.LOADERS else plan
        elif name == "options":
            for where, inner in _given(tracer, link.args):
                plan = _after_option(where, plan, inner, path)
        elif name not in orms.COLUMN_OPTIONS:
            return UNKNOWN_PLAN
        elif not path:
            plan = _after_column_option(plan, name, named)
    return plan if links else UNKNOWN_PLAN


def _after_column_option(plan: Plan, name: str, columns: list[str]) -> Plan:
    if ANYTHING in columns or name == "undefer_group":
        return Plan(plan.paths | {("undefer_group",)})
    if name == "load_only":
        return replace(plan, only=frozenset(columns))
    if name == "defer":
        return replace(plan, deferred=plan.deferred.union(columns))
    return plan.adding((each,) for each in columns[:1])


def _attribute_names(tracer: Tracer, option: cst.Call) -> Iterator[str]:
    """`Order.lines` is taken as it stands, and not for the field that it was assigned."""
    for each in option.args:
        if type(each.value) is cst.Attribute and not each.star:
            yield each.value.attr.value
        else:
            yield from (_attribute_name(node) for _, node in _given(tracer, [each]))


def _attribute_name(node: cst.BaseExpression) -> str:
    while type(node) is cst.Call and type(node.func) is cst.Attribute:  # `A.b.of_type(C)`, `A.b.and_(...)`
        node = node.func.value
    return node.attr.value if type(node) is cst.Attribute else literal_text(node) or ANYTHING


def _library_name(tracer: Tracer, node: cst.Call) -> str:
    imported = name_of(tracer.frame.value(node.func)) if type(node.func) is cst.Name else ""
    return imported.rpartition(".")[2] or last_name(node)


def pinned(tracer: Tracer, node: cst.Call) -> Iterator[Path]:
    """The relations that a filter fixes to one row, or to rows at hand. SQLAlchemy's session keeps those."""
    yield from ((name.removesuffix("_id"), PINNED) for name in keywords(node))
    for each in (part for _, given in _given(tracer, node.args) for part in walk(given)):
        match each:
            case cst.Comparison(column, [cst.ComparisonTarget(cst.Equal(), other)]):
                is_join = type(other) is cst.Attribute and last_name(other.value)[:1].isupper()
                if not is_join and (name := last_name(column).removesuffix("_id")):
                    yield name, PINNED
                    if type(column) is cst.Attribute:
                        yield JOINED, last_name(column.value), name, PINNED
            case cst.Call(cst.Attribute(column, cst.Name("in_")), [cst.Arg(keys)]):
                if last_name(column).endswith("_id") and _are_keys_of_rows(tracer.spelled_out(keys)[1]):
                    yield (last_name(column).removesuffix("_id"),)


def _are_keys_of_rows(keys: cst.BaseExpression) -> bool:
    """`[each.id for each in rows]`"""
    if not isinstance(keys, cst.ListComp | cst.SetComp | cst.GeneratorExp):
        return False
    key = keys.elt
    return (
        type(key) is cst.Attribute and key.attr.value == "id" and is_same_code(key.value, keys.for_in.target)
    )
