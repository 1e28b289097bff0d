"""Batches that keep their items after they are sent."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from looplint.analysis.facts.pages import buffers
from looplint.analysis.facts.pages.batches import Batch, Round, SentBuffer
from looplint.analysis.facts.pages.buffers import Effect
from looplint.analysis.facts.pages.fullness import Trigger
from looplint.analysis.facts.pages.views import Code, Site
from looplint.analysis.flow.effects import Call, Change
from looplint.analysis.flow.graph import Kind
from looplint.analysis.flow.places import contains
from looplint.analysis.names import usage
from looplint.libraries import paging, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, texts_in, walk


def never_cleared(batch: Batch) -> Batch | None:
    """The batch, or a list that goes with it and is forgotten when the batch is emptied."""
    if batch.test.measured and batch.changes(Effect.RESET, batch.when_full):
        return next(forgotten_with(batch), None)
    return batch if _is_sent_for_good(batch) and _keeps_its_items(batch) else None


def forgotten_with(batch: Batch) -> Iterator[Batch]:
    others = (each for each in batch.companions() if _is_stored(each) and not _is_returned(each))
    return filter(_keeps_its_items, others)


def stored_on_each_pass(within: Round) -> Iterator[SentBuffer]:
    """With no test for a full batch: the rows of all passes so far go to a call that adds them all."""
    for site in within.sites:
        for node, code in site.calls():
            if last_name(node) not in paging.BULK_WRITES or not _adds_duplicates(node):
                continue
            for buffer in (code.at(each.value).place for each in node.args):
                if buffer and buffer in within.fills:
                    sent = SentBuffer(within, buffer, [site])
                    if _keeps_its_items(sent) and not _is_rewritten(within):
                        yield sent


def _adds_duplicates(call: cst.Call) -> bool:
    return not any(each.keyword and "conflict" in each.keyword.value for each in call.args)


def _is_rewritten(within: Round) -> bool:
    """Each pass starts the file or the table afresh."""
    calls = [call for site in within.sites for call in site.step.reading.calls]
    texts = (text.lstrip().lower() for call in calls for text in texts_in(call.node))
    return any(text.startswith(paging.EMPTYING_SQL) or "on conflict" in text for text in texts) or any(
        _is_overwriting(call) or vocabulary.is_deletion(call.name) or call.name == "seek" for call in calls
    )


def _is_stored(batch: Batch) -> bool:
    calls = batch.flush.step.reading.calls
    return _sends(batch.flush) or any(vocabulary.is_storing(call.name) for call in calls)


def _is_returned(batch: Batch) -> bool:
    view = batch.within.view
    returned = (Code(view, each) for each in view.frame.scope.body.returned)
    return any(any(buffers.mentions(each, [batch.buffer])) for each in returned)


def _keeps_its_items(batch: SentBuffer) -> bool:
    return (
        not batch.changes(Effect.RESET)
        and not batch.changes(Effect.CUT)
        and _is_plain_container(batch)
        and not any(_may_clear(site, batch) for site in batch.within.sites)
        and not _is_cleared_elsewhere(batch)
    )


def _is_sent_for_good(batch: Batch) -> bool:
    """A checkpoint or a statistic is given all items so far on purpose. A receiver that adds them is not."""
    test = batch.test
    calls = [call for site in batch.when_full for call in site.step.reading.calls]
    if any(map(_is_overwriting, calls)) or vocabulary.is_record(batch.buffer[-1]):
        return False
    is_other_buffer_reset = any(
        buffers.is_empty(write.value) or last_name(write.node) == "clear"
        for site in batch.when_full
        for place, write in site.writes()
        if place[0].isidentifier()
    )
    if is_other_buffer_reset and test.measured is None:
        return False
    if any(map(_sends, batch.flushes)):
        return True
    # A bare threshold may end a warm-up, after which each item is judged against all before it.
    is_counted_anew = test.measured is None and test.trigger is not Trigger.EVERY
    names = [call.name for site in batch.flushes for call in site.step.reading.calls]
    is_handled = (
        any(vocabulary.is_storing(name) or vocabulary.is_deletion(name) for name in names)
        or any(site.step.kind is Kind.ITERABLE for site in batch.flushes)
        or vocabulary.is_batch(batch.buffer[-1])
    )
    return is_counted_anew or (test.trigger is not Trigger.EVERY and is_handled)


def _is_overwriting(call: Call) -> bool:
    modes = (each.raw_value for each in walk(call.node) if type(each) is cst.SimpleString)
    is_rewritten = call.name == "open" and any(mode in ("w", "wb", "wt", "w+") for mode in modes)
    return is_rewritten or vocabulary.is_snapshot(call.name) or vocabulary.is_standing(call.name)


def _sends(site: Site) -> bool:
    reading = site.step.reading
    return reading.yields or any(
        vocabulary.is_sending(call.name) or call.name == "extend" for call in reading.calls
    )


def _is_plain_container(batch: SentBuffer) -> bool:
    """It starts empty, and has no `maxlen` or other way to forget."""
    values = [each.node for each in first_values(batch)]
    has_own_factory = any(type(node) is cst.Lambda for each in values for node in walk(each))
    return bool(values) and all(map(buffers.is_empty, values)) and not has_own_factory


def first_values(batch: SentBuffer) -> list[Code]:
    """What the buffer, or the container that holds it, is made from."""
    site, write = batch.changes(Effect.FILL)[0]
    holders = (
        code
        for node in walk(write.node)
        if type(node) in (cst.Name, cst.Attribute)
        and (place := (code := Code(site.view, node)).place)
        and contains(place, batch.buffer)
    )
    holder = next(holders, None)
    return holder.origins() if holder else []


def _may_clear(site: Site, batch: SentBuffer) -> bool:
    """Through an alias, or in a call that cannot be read and has the buffer's owner."""
    buffer = batch.buffer
    for node, code in site.calls():
        role = site.view.frame.target(node).api.role
        receiver = code.at(node.func.value) if type(node.func) is cst.Attribute else None
        if role is Role.SHRINK and receiver and _is_alias(receiver, batch):
            return True
        if role is Role.UNKNOWN and not site.view.enter(node):
            given = [each.place for each in (receiver, *(code.at(arg.value) for arg in node.args)) if each]
            if any(place and place != buffer and contains(place, buffer) for place in given):
                return True
            if buffer in given and vocabulary.is_emptying(last_name(node)):
                return True
    return any(
        write.change in (Change.SHRINK, Change.EDIT) and _is_alias(Code(site.view, node), batch)
        for _, write in site.writes()
        if type(write.node) is not cst.Call
        for node in walk(write.node)
        if type(node) is cst.Name and (node.value,) == write.place[:1] != buffer[:1]
    )


def _is_alias(code: Code, batch: SentBuffer) -> bool:
    return any(each.place == batch.buffer for each in code.assigned())


def _is_cleared_elsewhere(batch: SentBuffer) -> bool:
    """A callback or another thread may empty a buffer that outlives the function."""
    frame, buffer = batch.flush.view.frame, batch.buffer
    own = batch.within.view.frame.scope
    if len(buffer) == 1 and own.function and own.bindings(buffer[0]):
        return False
    name = next(part for part in reversed(buffer) if part.isidentifier())
    for use in usage.uses(frame.module, name):
        scope = use.frame.scope
        is_emptied = use.is_assigned or any(last_name(each) == "clear" for each in use.around[:2])
        is_elsewhere = scope.function and scope is not own and scope.name != "__init__"
        if is_emptied and is_elsewhere and usage.uses(frame.module, scope.name):
            return True
    return False
