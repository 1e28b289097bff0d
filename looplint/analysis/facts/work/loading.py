"""Items that are all loaded into a list, only for one loop to take them one by one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.sizes import Size, size_of
from looplint.analysis.facts.state.variables import comprehension_of
from looplint.analysis.facts.work import reads
from looplint.analysis.flow.cycles import making
from looplint.analysis.flow.effects import Call, Change, places_in
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place, overlaps, place_of
from looplint.analysis.names import iterables
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import name_of
from looplint.deferred import dataclass
from looplint.libraries import iteration, storage, workloads
from looplint.libraries.api import INERT, MUTATORS, Role
from looplint.source.syntax import last_name, positional, quote, texts_in, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


@dataclass(frozen=True)
class EagerLoad:
    node: cst.Call
    source: cst.BaseExpression  # what the loop could run over instead
    items: str  # "line", "row" or "item"

    @property
    def code(self) -> str:
        return quote(self.node)

    @property
    def lazy_code(self) -> str:
        return quote(self.source)


def find(loop: Loop) -> EagerLoad | None:
    if isinstance(loop.node, cst.While):
        return None
    node = loop.node.iter
    while type(node) is cst.Call and _name_called(loop, node) == "enumerate" and positional(node):
        node = positional(node)[0]
    load = _load(loop, _made_just_before(loop, node) if type(node) is cst.Name else node)
    if load is None or _is_snapshot(loop, load):
        return None
    if load.items == "item" and _is_in_memory(loop, load.source):
        return None
    return None if load.items == "row" and (_keeps_every_item(loop) or _reads_the_schema(loop)) else load


def _is_in_memory(loop: Loop, source: cst.BaseExpression) -> bool:
    """A list of what a dict or another list holds adds only references, unless that is shown to be data."""
    is_view = type(source) is not cst.Call or last_name(source) in (*iteration.VIEWS, "filter")
    size = size_of(loop.frame, source)
    return size <= Size.CONFIGURED or (is_view and size is not Size.DATA)


def _reads_the_schema(loop: Loop) -> bool:
    return loop.items.is_schema or any(
        map(workloads.CATALOGUE_SQL.search, texts_in(loop.frame.scope.function))
    )


def _keeps_every_item(loop: Loop) -> bool:
    """A loop that converts the rows into another list needs memory for them all anyway."""
    if whole := comprehension_of(loop):
        return type(whole) is not cst.GeneratorExp and not whole.for_in.ifs
    writes = (write for step in loop.own_steps for write in step.reading.writes)
    kept = [each for each in writes if each.change is Change.GROW and not loop.is_temporary(each.place)]
    return bool(kept) and not loop.cycle(avoid=making(kept))


def _name_called(loop: Loop, node: cst.Call) -> str:
    return name_of(loop.frame.target(node).callee)


def _load(loop: Loop, node: cst.CSTNode | None) -> EagerLoad | None:
    match node:
        case cst.Call(func=cst.Attribute(value=source), args=[]) if not loop.frame.target(node).helper:
            items = {workloads.WHOLE_FILE: "line", workloads.WHOLE_RESULT: "row"}.get(last_name(node))
            is_in_memory = name_of(loop.frame.value(source)).startswith(workloads.MEMORY_FILES)
            return EagerLoad(node, source, items) if items and not is_in_memory else None
        case cst.Call(args=[cst.Arg(value=source, star="")]) if _name_called(loop, node) == "list":
            return None if iterables.is_few(loop.frame, source) else EagerLoad(node, source, "item")
    return None


def _made_just_before(loop: Loop, name: cst.Name) -> cst.CSTNode | None:
    """The value of a local that only the loop reads, if nothing of note happens in between."""
    scope = loop.frame.scope
    bindings = [each for each in scope.bindings(name.value) if each.how is not Bound.TO_TYPE]
    if len(bindings) != 1 or bindings[0].how is not Bound.TO_VALUE or bindings[0].position is not None:
        return None
    value = bindings[0].node
    if not scope.function or not _load(loop, value):
        return None
    if sum(type(each) is cst.Name and each.value == name.value for each in walk(scope.function.body)) != 2:
        return None
    steps = loop.frame.graph.steps
    first, last = _step_of(steps, value), _step_of(steps, name)
    if not first or not last or first.region is not last.region:
        return None
    calls = (call for step in steps[first.index + 1 : last.index] for call in step.calls)
    # A file can stay open for the loop, but a lock or a transaction is left early on purpose.
    is_held = all(last_name(each.item) == "open" for each in first.contexts if each not in last.contexts)
    return value if is_held and all(call.role in INERT for call in calls) else None


def _step_of(steps: list[Step], node: cst.CSTNode) -> Step | None:
    return next((step for step in steps if step.node and node in walk(step.node)), None)


def _is_snapshot(loop: Loop, load: EagerLoad) -> bool:
    """The loop may change the source, or use it for something else."""
    roots = _roots(loop, load.source)
    writes = (write for root in roots for write in loop.dataflow.writes_to(root))
    if any(write.step is not loop.next_item for write in writes):
        return True
    if load.items == "line":
        return any(_may_rewrite(call, roots) for call in loop.calls)
    if load.items == "row":
        return any(step.reading.yields for step in loop.steps) or any(map(_may_use_database, loop.calls))
    return _may_change_meanwhile(loop, load.source)


def _roots(loop: Loop, source: cst.BaseExpression) -> list[Place]:
    """The places that the source is, or is made from."""
    found, pending = [], [source]
    while pending:
        node = pending.pop()
        if place := place_of(node):
            found.append(place)
        elif type(node) is cst.Call:
            pending += [each.value for each in node.args]
            pending += [node.func.value] if type(node.func) is cst.Attribute else []
    return found


def _may_rewrite(call: Call, roots: list[Place]) -> bool:
    is_given = any(overlaps(root, place) for root in roots for place in places_in(call.inputs))
    return bool(set(reads.mode_of(call) or "") - set("rbt")) or (is_given and call.is_opaque)


def _may_use_database(call: Call) -> bool:
    is_on_connection = call.role is Role.UNKNOWN and any(
        storage.is_connection(part) for place in places_in(call.inputs) for part in place
    )
    return is_on_connection or call.role in (Role.QUERY, Role.STORE)


def _may_change_meanwhile(loop: Loop, source: cst.BaseExpression) -> bool:
    """The loop, or other code while it runs, may reach the source under another name."""
    if _is_private_stream(loop, source):
        return False
    if any(step.reading.yields or step.reading.suspends for step in loop.steps) or loop.region.contexts:
        return True
    if not all(_is_local(loop, root) for root in _roots(loop, source)) or _is_shared_result(loop, source):
        return True
    edits = (write for step in loop.steps for write in step.writes if write.change is not Change.TOUCH)
    if any(write.change is Change.SHRINK or len(write.place) > 1 for write in edits):
        return True
    return any(_may_change_anything(loop, call) for call in loop.calls)


def _is_private_stream(loop: Loop, source: cst.BaseExpression) -> bool:
    """A range, or the rows of a file that the loop does not write."""
    *_, (where, node) = iterables.unwrapped(loop.frame, source)
    name = name_of(where.target(node).callee) if type(node) is cst.Call else ""
    is_file = name in iteration.FILE_OPENERS or name.startswith("csv.")
    return name == "range" or (is_file and not any(_may_rewrite(call, []) for call in loop.calls))


def _is_local(loop: Loop, root: Place) -> bool:
    scope = loop.frame.scope
    return len(root) == 1 and root[0] != scope.receiver and bool(scope.function and scope.bindings(root[0]))


def _is_shared_result(loop: Loop, source: cst.BaseExpression) -> bool:
    """The call may hand out a collection that its owner goes on changing."""
    if type(source) is not cst.Call or last_name(source) in iteration.VIEWS:
        return False
    helper = loop.frame.target(source).helper
    is_generator = helper is not None and helper.scope.body.is_generator
    return not is_generator and _name_called(loop, source) not in iteration.ONE_SHOT_CALLS


def _may_change_anything(loop: Loop, call: Call) -> bool:
    if call.role in INERT or call.role in MUTATORS or call.role is Role.HELPER:
        return False
    is_function = call.role is Role.UNKNOWN and call.receiver is None
    is_callback = type(call.node) is cst.Call and _is_local(loop, (call.name,))
    return not is_function or is_callback or storage.is_rearranging(call.name)
