"""Which calls are a read of one key, that nothing loaded earlier can spare."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.effects import Call, places_in
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.iterables import unwrapped
from looplint.analysis.names.targets import passed
from looplint.libraries import databases, orms, workloads
from looplint.libraries.api import Role
from looplint.source.syntax import dotted_name, last_name, literal_text, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.flow.graph import Step
    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.values import Function


def keyed_by(helper: Frame, parameters: set[str]) -> list[Call]:
    """The reads that a helper makes outside its loops, with a key from one of these parameters."""
    if checks_what_is_loaded(helper.scope.body.statements):
        return []
    summary = helper.summary
    calls = (call for step in helper.graph.reachable for call in step.calls)
    found = distinct(
        call
        for call in calls
        if is_single_read(call)
        and not call.is_repeated
        and call.step.region is None
        and not is_fallback(call)
        and any(place[0] in parameters for place in places_in(summary.dataflow.deep(call.inputs)))
    )
    return [] if found and _remembers(helper) else found


def distinct(reads: Iterable[Call]) -> list[Call]:
    found: list[Call] = []
    for call in reads:
        if not any(_is_same_cause(call, each) for each in found):
            found.append(call)
    return found


def is_fallback(query: Call) -> bool:
    """It runs only after an error, for a key not yet seen, or for a row that came without its annotation."""
    if any(call.step.handler for call in query.chain):
        return True
    if any(_remembers(call.frame) or _follows_a_warning(call.step) for call in query.chain[1:]):
        return True
    if any(
        fills_in_given(inner.step, outer.target.function, outer.node)
        for outer, inner in pairwise(query.chain)
    ):
        return True
    if _is_told_to_cache(query):
        return True
    tests = (test.node for call in query.chain for test in call.step.conditions if test.node)
    helpers = (line for call in query.chain[1:] for line in call.frame.scope.body.statements)
    return checks_what_is_loaded((*tests, *helpers))


def _is_told_to_cache(query: Call) -> bool:
    """A caller turns on a flag such as `use_cache`, and a helper on the way to the query tests it."""
    calls = (each.node for each in query.chain[:-1] if type(each.node) is cst.Call)
    given = (each for call in calls for each in call.args if last_name(each.value) == "True")
    flags = {name for each in given if workloads.CACHE_FLAG.fullmatch(name := last_name(each.keyword))}
    lines = (line for each in query.chain[1:] for line in each.frame.scope.body.statements)
    tests = (node.test for line in lines for node in walk(line) if isinstance(node, cst.If | cst.IfExp))
    return bool(flags) and any(last_name(node) in flags for test in tests for node in walk(test))


def _follows_a_warning(step: Step) -> bool:
    """A branch that opens by logging a warning is for what should not happen."""
    before = step.frame.graph.steps[step.index - 1]
    return (
        bool(step.conditions)
        and before.conditions == step.conditions
        and any(edge.target is step for edge in before.edges)
        and any(
            call.role is Role.LOG and call.name in workloads.ALARM_METHODS for call in before.reading.calls
        )
    )


def fills_in_given(step: Step, function: Function | None, call: cst.CSTNode | None) -> bool:
    """The helper's step looks an argument up only where it is left out, and this call gives it."""
    if function is None or type(call) is not cst.Call or type(step.node) is not cst.Assign:
        return False
    name, value = step.node.targets[0].target, step.node.value
    given = passed(function, call).get(name.value) if type(name) is cst.Name else None
    if given is None or last_name(given) == "None":
        return False
    if type(value) is cst.BooleanOperation and type(value.operator) is cst.Or:
        return value.left.deep_equals(name)
    is_converted = any(each.deep_equals(name) for each in walk(value))  # `if user: user = load(user)`
    return not is_converted and any(
        _tested_for_absence(test.node) == place_of(name) for test in step.conditions
    )


def _tested_for_absence(test: cst.CSTNode | None) -> Place | None:
    match test:
        case cst.Comparison(left, [cst.ComparisonTarget(cst.Is(), cst.Name("None"))]):
            return place_of(left)
    return place_of(test)


def _remembers(helper: Frame) -> bool:
    """It looks in a dict that outlives the call, and that its file fills: a cache made by hand."""
    parameters = {each.name.value for each in helper.scope.parameters}
    for node in (each for statement in helper.scope.body.statements for each in walk(statement)):
        store = dotted_name(looked_in) if (looked_in := _looked_in(node)) else ""
        is_lasting = (
            store and (not helper.scope.bindings(store) or store in parameters) and _hands_out(helper, store)
        )
        if is_lasting and re.search(rf"{re.escape(store)}\[[^'\"].*\] = ", helper.scope.source.text):
            return True
    return False


def _hands_out(helper: Frame, store: str) -> bool:
    """What it finds there is returned, walked, or kept in a variable."""
    for node in (each for statement in helper.scope.body.statements for each in walk(statement)):
        if (
            type(node) is cst.For
            and type(node.iter) is cst.Subscript
            and dotted_name(node.iter.value) == store
        ):
            return True
        is_local = type(node) is cst.Assign and type(node.targets[0].target) is cst.Name
        if isinstance(node, cst.Return | cst.NamedExpr | cst.Assign) and (
            is_local or type(node) is not cst.Assign
        ):
            value = node.value
            owner = value.value if type(value) is cst.Subscript else _looked_in(value) if value else None
            if owner and dotted_name(owner) == store:
                return True
    return False


def _looked_in(node: cst.CSTNode) -> cst.BaseExpression | None:
    if type(node) is cst.ComparisonTarget and isinstance(node.operator, cst.In | cst.NotIn):
        return node.comparator
    if type(node) is cst.Call and type(node.func) is cst.Attribute and last_name(node) == "get":
        return node.func.value if node.args and literal_text(node.args[0].value) is None else None
    return None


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
