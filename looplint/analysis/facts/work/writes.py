"""Writes that are made item by item, though one could serve many items."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.branches import is_for_a_fault
from looplint.analysis.facts.one_offs import is_one_off
from looplint.analysis.facts.sizes import Size, size_of_loop
from looplint.analysis.facts.work import invariance, passes, reads
from looplint.analysis.flow.effects import Call, places_in
from looplint.analysis.names import orm
from looplint.analysis.names.values import External, Instance, name_of
from looplint.deferred import dataclass
from looplint.libraries import databases, storage, workloads
from looplint.libraries.api import INERT, Role
from looplint.source.syntax import code_of, keywords, last_name, positional

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_ROW_SQL = re.compile(r"(?is)(?:\s|\\n)*(?:insert|update|delete|replace)\b")
_KEEP_OPEN = "open the file once, before the loop, and write to it in the loop"
_WRITE_ONCE = "collect the contents, and write the file once after the loop"


class Act(StrEnum):
    WRITE = "sends a write"
    LOOKUP = "sends a query, and perhaps an insert,"
    COMMIT = "commits"
    OPEN = "opens the same file again"


@dataclass(frozen=True)
class ItemWrite:
    call: Call
    act: Act
    cure: str

    @property
    def is_to_file(self) -> bool:
        return self.act is Act.OPEN


def find(loop: Loop) -> list[ItemWrite]:
    if not passes.is_over_data(loop) or loop.items.is_schema or _runs_test_cases(loop):
        return []
    found: dict[cst.CSTNode, ItemWrite] = {}
    for call in passes.own_calls(loop):
        write = _commit(loop, call) or _row_write(loop, call) or _file_write(loop, call)
        if not write or not passes.is_recurrent(loop, call) or loop.items.is_periodic(call.step):
            continue
        if not passes.is_for_a_match(loop, call) and not is_for_a_fault(call.step):
            found.setdefault(call.site.node, write)
    return (
        []
        if found and (is_one_off(loop.frame) or size_of_loop(loop) <= Size.CONFIGURED)
        else list(found.values())
    )


def _runs_test_cases(loop: Loop) -> bool:
    return any(
        last_name(each.item) == workloads.TEST_CASE for step in loop.own_steps for each in step.contexts
    )


def _batch_form(call: Call) -> str | None:
    forms = (each for start, each in storage.BATCH_FORMS.items() if call.library_name.startswith(start))
    return next(forms, {}).get(call.name) if call.role in (Role.STORE, Role.REQUEST) else None


def _commit(loop: Loop, call: Call) -> ItemWrite | None:
    if call.name not in storage.TRANSACTION_ENDS:
        return None
    cure = _batch_form(call)
    if not cure and call.name == "commit" and call.role is Role.UNKNOWN and passes.is_in_one_source(call):
        cure = storage.COMMIT if storage.is_connection(last_name(call.receiver)) else None
    if (
        not cure
        or passes.is_item(loop, call.receiver)
        or any(_is_many_writes(loop, each) for each in loop.calls)
    ):
        return None
    return ItemWrite(call, Act.COMMIT, cure)


def _is_many_writes(loop: Loop, call: Call) -> bool:
    """A commit that follows these is one for each batch."""
    is_repeated = call.is_repeated or call.step.region is not loop.region
    is_write = call.role is Role.STORE or storage.is_connection(last_name(call.receiver))
    return is_write and (is_repeated or storage.is_bulk_write(call.name))


def _row_write(loop: Loop, call: Call) -> ItemWrite | None:
    if call.name in storage.TRANSACTION_ENDS or databases.BULK in call.traits:
        return None
    cure = _batch_form(call)
    if not cure and call.name in storage.ROW_WRITES and _is_on_a_row(loop, call):
        cure = storage.ROW_WRITES[call.name]
    if not cure or (call.api.runs_sql and not _writes_rows(call)):
        return None
    # What is written may also have got into the receiver by a call: `pipe.set(key, 1); pipe.execute()`.
    is_keyed = loop.items.key(loop.dataflow.influences(call.inputs))
    act = Act.LOOKUP if call.name in storage.LOOKUPS_THAT_INSERT else Act.WRITE
    return ItemWrite(call, act, cure) if is_keyed else None


def _is_on_a_row(loop: Loop, call: Call) -> bool:
    node, frame = call.node, call.frame
    if type(node) is not cst.Call or not call.receiver or positional(node):
        return False
    if not passes.is_in_one_source(call):
        return False
    if not storage.ROW_KEYWORDS.isdisjoint(keywords(node)):
        return True
    row = frame.value(call.receiver)
    if type(row) is Instance:
        bases = frame.module.lineage(row.scope) if row.scope else ()
        return row.is_bare_row or any(type(each) is External and _is_model_base(each.name) for each in bases)
    if node.args or storage.is_no_row(last_name(call.receiver)) or call.role is not Role.UNKNOWN:
        return False
    uses_orm = frame.module.imports(*storage.ROW_LIBRARIES) or frame.module.source.index.has_code(".objects.")
    return uses_orm and (call.name.endswith("save") or passes.is_item(loop, call.receiver))


def _is_model_base(name: str) -> bool:
    return name.startswith(storage.ROW_LIBRARIES) and name.endswith(".Model")


def _writes_rows(call: Call) -> bool:
    """Not a change of the schema, and not a statement for whichever table the item names."""
    if type(call.node) is not cst.Call:
        return False
    if sql := orm.sql_of(call.frame, call.node):
        is_table_given = workloads.FILLED_IN_TABLE.search(sql) and len(call.node.args) == 1
        return bool(_ROW_SQL.match(sql)) and not is_table_given
    statement = call.frame.value(next(iter(positional(call.node)), None))
    return name_of(statement).startswith(storage.WRITING_STATEMENTS)


def _file_write(loop: Loop, call: Call) -> ItemWrite | None:
    mode = reads.mode_of(call)
    if mode is None and call.name in storage.PATH_WRITERS and call.receiver and not call.target.helper:
        mode = "w"
    if not mode or not {"a", "w"} & set(mode) or not passes.is_in_one_source(call):
        return None
    if not invariance.is_same_each_pass(loop, call, passes.inputs_of(call, reads.address_of(call))):
        return None
    if reads.is_live(call) or any(each.pauses for each in loop.calls):
        return None
    if "a" in mode:
        return ItemWrite(call, Act.OPEN, _KEEP_OPEN)
    return None if _is_scratch_file(loop, call) else ItemWrite(call, Act.OPEN, _WRITE_ONCE)


def _is_scratch_file(loop: Loop, opening: Call) -> bool:
    """Something else in the pass may read what was written for this item."""
    address = reads.address_of(opening)
    named = set(places_in(passes.inputs_of(opening, address)))
    others = (each for each in loop.calls if each not in opening.chain and each is not opening)
    return any(
        each.role is Role.PROCESS
        or not named.isdisjoint(places_in(each.inputs))
        or (address is not None and code_of(address) in code_of(each.node))
        for each in others
        if each.role not in INERT and each.name not in storage.CONTENT_WRITERS
    )
