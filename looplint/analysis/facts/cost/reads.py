"""Which calls are a read of one key, that nothing loaded earlier can spare."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.branches import is_for_a_fault
from looplint.analysis.facts.cost import shortcuts
from looplint.analysis.facts.work import reads as work_reads
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.iterables import unwrapped
from looplint.analysis.names.targets import passed
from looplint.libraries import databases, orms
from looplint.libraries.api import Role
from looplint.source.syntax import is_same_code, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.flow.graph import Step
    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.values import Function


def keyed_by(helper: Frame, parameters: set[str]) -> list[Call]:
    """The reads that a helper makes outside its loops, with a key from one of these parameters."""
    if checks_what_is_loaded(helper.scope.body.statements):
        return []
    own = shortcuts.Helper(helper, parameters)
    calls = (call for step in helper.graph.reachable for call in step.calls)
    return distinct(
        call
        for call in calls
        if is_single_read(call)
        and not call.is_repeated
        and call.step.region is None
        and own.has_item(call.inputs)
        and own.makes(call.site)
        and is_avoidable(call, own.has_item)
    )


def distinct(reads: Iterable[Call]) -> list[Call]:
    found: list[Call] = []
    for call in reads:
        if not any(_is_same_cause(call, each) for each in found):
            found.append(call)
    return found


def is_avoidable(query: Call, has_item: shortcuts.HasItem) -> bool:
    """An ordinary item sends it, and one query beforehand could have had the answer."""
    return (
        not _is_fallback(query)
        and shortcuts.is_usual(query, has_item)
        and not _reads_back(query)
        and not work_reads.locks_rows(query)
        and not _has_own_database(query, has_item)
    )


def _reads_back(query: Call) -> bool:
    """A row is reloaded for what the database has made of a write just before."""
    last = query.chain[-1]
    if not work_reads.is_reload(last):
        return False
    steps = (each for each in last.frame.graph.reachable if each.region is last.step.region)
    earlier = (call for each in steps if each.index < last.step.index for call in each.calls)
    return any(call.role is Role.STORE or call.name in orms.WRITES_ROWS for call in earlier)


def _has_own_database(query: Call, has_item: shortcuts.HasItem) -> bool:
    """The item gives the connection, and no statement spans two of those."""
    last = query.chain[-1]
    if not last.api.runs_sql or not last.library_name.startswith(databases.DB_API):
        return False
    for helper, _ in shortcuts.helpers_of(query, has_item):
        has_item = helper.has_item
    return bool(has_item(last.receiver_inputs))


def _is_fallback(query: Call) -> bool:
    """It runs only after an error, or for a row that came without its annotation."""
    if any(call.step.handler or is_for_a_fault(call.step) for call in query.chain):
        return True
    if any(
        fills_in_given(inner.step, outer.target.function, outer.node)
        for outer, inner in pairwise(query.chain)
    ):
        return True
    tests = (test.node for call in query.chain for test in call.step.conditions if test.node)
    helpers = (line for call in query.chain[1:] for line in call.frame.scope.body.statements)
    return checks_what_is_loaded((*tests, *helpers))


def fills_in_given(step: Step, function: Function | None, call: cst.CSTNode | None) -> bool:
    """The helper's step looks an argument up only where it is left out, and this call gives it."""
    if function is None or type(call) is not cst.Call or type(step.node) is not cst.Assign:
        return False
    name, value = step.node.targets[0].target, step.node.value
    given = passed(function, call).get(name.value) if type(name) is cst.Name else None
    if given is None or last_name(given) == "None":
        return False
    if type(value) is cst.BooleanOperation and type(value.operator) is cst.Or:
        return is_same_code(value.left, name)
    is_converted = any(is_same_code(each, name) for each in walk(value))  # `if user: user = load(user)`
    return not is_converted and any(
        _tested_for_absence(test.node) == place_of(name) for test in step.conditions
    )


def _tested_for_absence(test: cst.CSTNode | None) -> Place | None:
    match test:
        case cst.Comparison(left, [cst.ComparisonTarget(cst.Is(), cst.Name("None"))]):
            return place_of(left)
    return place_of(test)


def is_single_read(call: Call) -> bool:
    is_sent = call.is_awaited or not call.api.needs_await
    return _is_read(call) and is_sent and databases.BULK not in call.traits and not call.is_in_helpers_loop


def _is_read(call: Call) -> bool:
    statement = call.chain[-1].step.node
    is_dropped = type(statement) is cst.Expr and statement.value is call.node
    if is_dropped and call.library_name.startswith(databases.REDIS):
        return False  # only a pipeline is asked for an answer that nobody takes
    return call.role is Role.QUERY or (databases.READS_FIRST in call.traits and _is_given_new_row(call))


def _is_given_new_row(call: Call) -> bool:
    """SQLAlchemy need not look for a row that came from the session."""
    given = positional(call.node) if type(call.node) is cst.Call else []
    sources = (node for each in given[:1] for _, node in unwrapped(call.frame, each))
    return any(type(node) is cst.Call and last_name(node)[:1].isupper() for node in sources)


def _is_same_cause(query: Call, earlier: Call) -> bool:
    """One helper, one chain, or one queryset in a variable, which is sent once however it is used."""
    if query.site is earlier.site or (query.step is earlier.step and earlier in query.inputs):
        return True
    return _variable(query) is not None and _variable(query) == _variable(earlier)


def _variable(query: Call) -> str | None:
    node = query.site.node
    node = node.value if type(node) is cst.Subscript else node
    return node.value if type(node) is cst.Name else None


def checks_what_is_loaded(code: Iterable[cst.CSTNode]) -> bool:
    """Code that uses an annotation or a prefetch if there is one, and queries only if there is none."""
    tops = list(code)
    nodes = [each for top in tops for each in walk(top)]
    if any(last_name(node) in orms.LOADED_STATE for node in nodes):
        return True
    if not any(map(_is_probe, nodes)):
        return False
    tests = [top for top in tops if isinstance(top, cst.BaseExpression)]
    tests += [node.test for node in nodes if type(node) is cst.If or type(node) is cst.IfExp]
    tests += [node.left for node in nodes if type(node) is cst.BooleanOperation]
    answers = {
        last_name(node.targets[0].target)
        for node in nodes
        if type(node) is cst.Assign and _is_probe(node.value)
    }
    return any(_is_probe(each) or last_name(each) in answers - {""} for test in tests for each in walk(test))


def _is_probe(node: cst.CSTNode) -> bool:
    return type(node) is cst.Call and (last_name(node), len(node.args)) in (("hasattr", 2), ("getattr", 3))
