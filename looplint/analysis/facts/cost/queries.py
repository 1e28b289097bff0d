"""Reads of a database or cache that are made for each item, and are keyed by it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.branches import needs, outcome_for_nothing
from looplint.analysis.facts.cost import pipelines
from looplint.analysis.facts.cost.reads import distinct, is_avoidable, is_single_read
from looplint.analysis.facts.one_offs import is_one_off, words_an_error
from looplint.analysis.facts.sizes import Size, size_of_loop
from looplint.analysis.facts.work import passes
from looplint.analysis.flow.effects import Call, Change, calls_in, places_in
from looplint.analysis.flow.places import Place, place_of, spell
from looplint.analysis.names import orm
from looplint.analysis.scout.idioms import Prospect
from looplint.deferred import dataclass
from looplint.libraries import databases, orms, workloads
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_BLANK = re.compile(r"\{\}|%s")


@dataclass(frozen=True)
class Query:
    call: Call
    key: str  # the loop's variable that it is keyed by


def find_per_item(loop: Loop) -> list[Query]:
    if Prospect.QUERIES not in loop.prospects or not loop.items.is_data or loop.items.is_schema:
        return []
    keys: dict[Call, str] = {}
    reads = (call for call in loop.calls if is_single_read(call) or _has_fixed_list(loop, call))
    for call in (*reads, *pipelines.sent_singly(loop)):
        key = loop.items.key(call.inputs)
        if key is None or loop.items.is_periodic(call.step) or _is_search(loop, call) or _is_model(call, key):
            continue
        if _is_content_type(loop, call, key) or _needs_the_last(loop, call) or _is_table(call):
            continue
        if _is_measured(loop, call) or _is_preloaded(loop, call) or _is_for_a_repeat(loop, call):
            continue
        if is_avoidable(call, loop.items.key) and not _is_second_try(loop, call, keys):
            keys[call] = spell(key)
    if not keys or is_one_off(loop.frame) or words_an_error(loop) or size_of_loop(loop) <= Size.CONFIGURED:
        return []
    return [Query(each, keys[each]) for each in distinct(keys)]


def _is_for_a_repeat(loop: Loop, query: Call) -> bool:
    """What earlier passes have left decides on it, as for the first item, or for a duplicate."""
    tests = query.step.conditions[len(loop.head.conditions) :]
    return any(passes.is_carried(loop, place) for test in tests for place in places_in(test.reading.value))


def _is_second_try(loop: Loop, query: Call, earlier: Iterable[Call]) -> bool:
    """It is sent only where a lookup that is reported already has found nothing."""
    for test in query.step.conditions:
        absent = outcome_for_nothing(test)
        if absent and needs(query.step, test, absent):
            asked = loop.dataflow.sources(test.reading.value)
            if any(each in asked for each in earlier):
                return True
    return False


def _has_fixed_list(loop: Loop, call: Call) -> bool:
    """In `filter(owner=each, state__in=states)` the list is no chunk: it is the same on every pass."""
    if call.role is not Role.QUERY or call.inner or call.is_repeated or call.api.adds == databases.BULK:
        return False
    lists: list[cst.BaseExpression] = []
    root = call.node
    while isinstance(root, cst.Call | cst.Attribute):
        lists += orm.key_lists(root) if type(root) is cst.Call else ()
        root = root.func if isinstance(root, cst.Call) else root.value
    places = [place_of(each) for each in (root, *lists)]
    is_fixed = all(place and loop.is_invariant(frozenset([place])) for place in places)
    return bool(lists) and is_fixed and not call.api.needs_await


def _is_model(query: Call, item: Place) -> bool:
    """In `each.objects` and `kinds[each].objects` the item picks the model, and no query spans several."""
    managers = (node for node in walk(query.site.node) if last_name(node) in databases.MANAGER_ATTRIBUTES)
    owners = [node.value for node in managers if type(node) is cst.Attribute]
    return any(type(owner) is cst.Subscript or place_of(owner) == item for owner in owners)


def _is_table(query: Call) -> bool:
    """The table's name is all that is filled in, as in `f"SELECT count(*) FROM {name}"`."""
    node = query.node
    sql = orm.sql_of(query.frame, node) if type(node) is cst.Call and len(node.args) == 1 else ""
    return len(_BLANK.findall(sql)) == 1 and bool(workloads.FILLED_IN_TABLE.search(sql))


def _is_content_type(loop: Loop, query: Call, item: Place) -> bool:
    """After `model = each.model_class()` too, each pass asks another table."""
    return any(
        call.name == databases.CONTENT_TYPES_MODEL and not call.outer and place_of(call.receiver) == item
        for call in calls_in(loop.dataflow.deep(query.inputs))
    )


def _needs_the_last(loop: Loop, query: Call) -> bool:
    """In `node = node.children.get(name=part)` each query starts from the answer before it."""
    statement = query.step.node
    if type(statement) is not cst.Assign or type(name := statement.targets[0].target) is not cst.Name:
        return False
    is_given = any(place[0] == name.value for place in places_in(query.inputs))
    return is_given and not loop.is_temporary((name.value,))


def _is_measured(loop: Loop, query: Call) -> bool:
    """`len(rows)` in the header has fetched them all, so `rows[index]` sends nothing."""
    return type(query.site.node) is cst.Subscript and loop.items.is_indexed


def _is_preloaded(loop: Loop, query: Call) -> bool:
    """SQLAlchemy's `get` sends nothing for rows that an earlier query has left in a variable."""
    if query.library_name not in databases.ASKS_SESSION_FIRST:
        return False
    models = {name for node in walk(query.node) if (name := last_name(node))[:1].isupper()}
    # A comprehension's graph holds nothing of its function.
    for step in (loop.frame.graph if loop.frame.scope.function else loop.graph).reachable:
        if not isinstance(step.node, cst.Assign | cst.AnnAssign) or not any(map(_fetches_many, step.calls)):
            continue
        nodes = list(walk(step.node))
        if query.site.node not in nodes and any(last_name(node) in models for node in nodes):
            return True
    return False


def _fetches_many(call: Call) -> bool:
    is_for_one = call.name in orms.GIVES_ROW or call.name in orms.GIVES_NUMBER
    return call.role is Role.QUERY and not is_for_one


def _is_search(loop: Loop, query: Call) -> bool:
    """Trying numbers until a name is free, or candidates until one has a row, which is returned."""
    decisions = [each for each in loop.exits.decisions if query in each.sources]
    if not decisions or loop.items.is_range:
        return bool(decisions)
    answers = {write.place for write in query.step.reading.writes if write.change is Change.SET}
    returns = (each.value for each in walk(loop.node) if type(each) is cst.Return)
    return any(place_of(each) in answers for each in returns)
