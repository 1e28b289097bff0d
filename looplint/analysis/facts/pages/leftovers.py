"""Items that go into no batch, or into one that is never sent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pages import buffers
from looplint.analysis.facts.pages.batches import Batch, SentBuffer
from looplint.analysis.facts.pages.buffers import Effect
from looplint.analysis.facts.pages.fullness import Trigger
from looplint.analysis.facts.pages.views import Code, Site
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Label, Step, reach
from looplint.analysis.flow.places import Place, spell
from looplint.analysis.names import iterables, members, usage
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import Instance
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.source.syntax import code_of, last_name, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_LONGEST_RECORD = 8  # `len(fields) == 4` assembles a record, and a part of one is of no use


@dataclass(frozen=True)
class LostItems:
    batch: Batch
    reset: Site
    dropped: str | None = None  # the item that finds the batch full; if None, the last batch is lost
    leaves_rest: bool = True  # the last batch is lost, perhaps as well


def find(loop: Loop, batches: list[Batch]) -> Iterator[LostItems]:
    for batch in batches:
        if reset := _reset_after_flush(batch):
            if item := _dropped_item(loop, batch):
                yield LostItems(batch, reset, spell(item), would_leave_rest(loop, batch))
            elif would_leave_rest(loop, batch):
                yield LostItems(batch, reset)


def would_leave_rest(loop: Loop, batch: Batch) -> bool:
    return _may_be_left_over(loop, batch) and _is_abandoned(loop, batch) and _is_ours(loop, batch)


def _reset_after_flush(batch: Batch) -> Site | None:
    if batch.changes(Effect.CUT):
        return None
    order, fills = batch.when_full.index, batch.changes(Effect.FILL)
    first_use = next((site for site in batch.when_full if buffers.uses(site, batch.buffer)), batch.flush)
    for site, write in batch.changes(Effect.RESET, batch.when_full):
        is_fresh = write.value is None or buffers.is_empty(write.value) or len(unpack(write.value) or ()) == 1
        is_fresh |= any(write.value and _is_same_item(write.value, fill) for _, fill in fills)
        # A list that is handed on while empty is filled where it lies.
        if is_fresh and order(site) >= order(first_use):
            return site
    return None


def _is_same_item(value: cst.CSTNode, fill: Write) -> bool:
    """`text = line` starts a batch with what `text += line` adds to one."""
    return type(fill.node) is cst.AugAssign and code_of(value) == code_of(fill.node.value)


def _dropped_item(loop: Loop, batch: Batch) -> Place | None:
    """`if len(batch) < size: batch.append(item)`, with an `else` that only flushes."""
    test, fills = batch.test, batch.changes(Effect.FILL)
    if test.site.step is not test.site.own:
        return None
    filling = {site.own for site, _ in fills}
    if not loop.cycle([test.full], lambda edge: edge.source in filling or is_failure(edge)):
        return None
    if any(test.site.step in loop.reached_from(each, lambda _: False) for each in filling):
        return None
    if not filling.isdisjoint(batch.within.after(test.full)):
        return None
    items = _items(loop, test.site.step)
    # What a helper adds is made of what the loop hands to it.
    added = [write.inputs if site.step is site.own else site.own.inputs for site, write in fills]
    made_of = {place[:1] for inputs in added for place in places_in(loop.dataflow.deep(inputs))}
    carried = {place[:1] for inputs in added for place in places_in(inputs)}
    kept = [*items, *(each for each in carried if loop.is_temporary(each))]
    following = batch.within.view.sites(sorted(batch.within.after(test.full) & loop.cycling, key=_index))
    if any(site.code and any(buffers.mentions(site.code, kept)) for site in following):
        return None
    return next((item for item in items if item in made_of), None)


def _items(loop: Loop, test: Step) -> list[Place]:
    """What a pass has taken by the time of the test: the `for`'s variables, or what a `while` receives."""
    if loop.next_item:
        return [
            write.place for write in loop.next_item.reading.writes if write.place not in loop.items.number
        ]
    return [
        write.place
        for step in loop.own_steps
        for write in step.reading.writes
        if step.index < test.index and write.change is Change.SET and loop.is_temporary(write.place)
        if any(
            vocabulary.is_consuming(call.name) or call.pauses or call.name == "get"
            for call in calls_in(write.inputs)
        )
    ]


def _index(step: Step) -> int:
    return step.index


def _may_be_left_over(loop: Loop, batch: Batch) -> bool:
    """Whether only a full batch is sent, and the items need not fill the last one."""
    test, within = batch.test, batch.within
    limit = test.limit
    is_exact = test.trigger is not Trigger.AT_LEAST
    if is_exact and type(limit.node) is cst.Integer and limit.node.evaluated_value <= _LONGEST_RECORD:
        return False
    if is_exact and vocabulary.is_record_size(last_name(limit.node)):
        return False  # the rows of a grid
    if any(last_name(node) in ("len", "min") for each in limit.origins() for node in walk(each.node)):
        return False  # the size follows the data
    written = {place for site in within.sites for place, _ in site.writes()}
    if any(limit.at(node).place in written for node in walk(limit.node)):
        return False
    count = None if isinstance(loop.node, cst.While) else iterables.range_length(loop.frame, loop.node.iter)
    if count and test.size and count % test.size == 0:
        return False
    if isinstance(loop.node, cst.While) and is_searched(batch):
        return False  # it picks members for a group, from a stock that keeps the rest
    plumbing = within.plumbing(batch.buffer)
    return not any(buffers.uses(site, batch.buffer, plumbing) for site in within.before_it_is_full())


def is_searched(batch: SentBuffer) -> bool:
    return any(
        type(node) is cst.ComparisonTarget
        and type(node.operator) is cst.NotIn
        and code.at(node.comparator).place == batch.buffer
        for site in batch.within.sites
        if (code := site.code)
        for node in walk(code.node)
    )


def _is_abandoned(loop: Loop, batch: Batch) -> bool:
    """Whether the loop can end with items in the buffer, and nothing after it takes them."""
    view, buffer = batch.within.view, batch.buffer
    flushing = {site.step for site in batch.when_full}
    same_test = code_of(batch.test.site.step.node or cst.Pass())

    def keeps_items(edge: Edge) -> bool:
        step = edge.source
        if step.is_test and edge.label is batch.test.full.label and step.node:
            return code_of(step.node) != same_test
        return step not in flushing and (not _starts_afresh(step, buffer) or edge.label is Label.RAISED)

    raises = {step for step, _ in loop.graph.raises}
    ahead = reach(batch.fill.own, lambda edge: keeps_items(edge) and edge.source not in raises)
    before = [step for step in loop.graph.steps[: loop.head.index] if step not in ahead]
    after = ahead - loop.cycling
    outer = loop.region.parent
    if outer and any(_starts_afresh(step, buffer) for step in after & outer.members - loop.region.members):
        after &= outer.members  # the enclosing loop throws the rest away, unless it sends it first
    elif loop.graph.end not in ahead:
        return False
    checks = (step for step in after if step.is_test and buffer in step.reading.reads)
    if any(edge.target in raises for step in checks for edge in step.edges):
        return False  # it makes sure that nothing is left
    return not any(buffers.uses(site, buffer) for site in view.sites([*before, *sorted(after, key=_index)]))


def _starts_afresh(step: Step, buffer: Place) -> bool:
    return any(write.change is Change.SET and write.place == buffer for write in step.reading.writes)


def _is_ours(loop: Loop, batch: Batch) -> bool:
    """Whether no code out of sight can send the rest later."""
    scope, buffer = loop.frame.scope, batch.buffer
    root = buffer[0]
    if root == scope.receiver:
        return len(buffer) == 2 and not vocabulary.is_adding(scope.name) and _is_private(loop, batch)
    bindings = scope.bindings(root)
    if not bindings or any(each.how is Bound.AS_PARAMETER for each in bindings):
        return False
    if not scope.function:
        return not _is_named_later(loop, root)
    values = [each.node for each in bindings if each.how is Bound.TO_VALUE]
    if any(each.item in values for each in loop.region.contexts) or _escapes_in_closure(loop, root):
        return False
    if Code(batch.within.view, cst.Name(root)).sender:
        return True
    holder = loop.frame.name(root)
    if type(holder) is Instance:
        is_made_here = all(last_name(each)[:1].isupper() for each in values)
        return is_made_here and members.member(loop.frame.module, holder, "__del__") is None
    fills = [write for _, write in batch.changes(Effect.FILL)]
    return all(
        buffers.is_empty(each) or unpack(each) or any(_is_same_item(each, fill) for fill in fills)
        for each in values
    )


def _is_private(loop: Loop, batch: Batch) -> bool:
    """Whether only the loop and its helpers touch an attribute, and only they call those that send it."""
    module = loop.frame.module
    scopes = {site.view.frame.scope for site in batch.within.sites} | {batch.test.limit.view.frame.scope}
    senders = {site.view.frame.scope for site in (*batch.flushes, batch.test.site)} - {loop.frame.scope}
    if any(scope.source is not module.source for scope in senders):
        return False  # a base class may have its own way to finish
    names = [batch.buffer[1], *(scope.name for scope in senders)]
    return all(
        use.frame.scope in scopes or use.is_assigned or type(use.around[0]) is cst.AnnAssign
        for name in names
        for use in usage.uses(module, name)
        if use.around
    )


def _is_named_later(loop: Loop, name: str) -> bool:
    """In a script, what follows the loop is another statement of the module, with a graph of its own."""
    module = loop.frame.module
    source, span = module.program.locate(loop.node)
    last = next(source.entries_at(source.entries, [span.line])).last
    is_shared = any(use.frame.scope.function for use in usage.uses(module, name))
    return is_shared or any(line > last for line in source.index.mentions(name))


def _escapes_in_closure(loop: Loop, name: str) -> bool:
    """A nested function that sees the buffer may be left to a timer or an exit hook."""
    scope, view = loop.frame.scope, loop.pages.view
    closures = [
        (each.name.value,)
        for each in scope.body.definitions
        if any(type(node) is cst.Name and node.value == name for node in walk(each.body))
    ]
    if any(each.decorators for each in scope.body.definitions if (each.name.value,) in closures):
        return True
    nodes = (
        step.node for step in loop.graph.reachable if type(step.node) in (cst.Expr, cst.Assign, cst.Return)
    )
    return any(any(buffers.mentions(Code(view, node), closures)) for node in nodes if node and closures)
