"""Changes to the size of a collection that is being iterated."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import iterated, variables
from looplint.analysis.facts.state.additions import Additions
from looplint.analysis.facts.state.iterated import Iterated
from looplint.analysis.facts.state.kinds import Collection, kind_of, may_be_no_dict
from looplint.analysis.facts.state.removals import Removals
from looplint.analysis.facts.state.sweeps import (
    Outcome,
    Sweep,
    chain_to,
    in_loops_words,
    is_awaited,
)
from looplint.analysis.flow.effects import Call, Change, Write
from looplint.analysis.flow.graph import Label, Step
from looplint.analysis.flow.places import ANY_ITEM, contains, place_of
from looplint.analysis.names import usage
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import iteration
from looplint.source.loose import GAP
from looplint.source.syntax import code_of, dotted_name, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_REMOVAL = re.compile(rf"{GAP}(?:\[|\.{GAP}(?:{'|'.join(sorted(iteration.SHRINKING_METHODS))}){GAP}\()")


@dataclass(frozen=True)
class Resize:
    source: Iterated
    outcome: Outcome
    node: cst.CSTNode
    chain: list[Call]  # the calls from the loop down to it, if it is in a helper
    write: Write | None = None

    @property
    def shown(self) -> cst.CSTNode:
        return self.chain[0].node if self.chain else self.node


def find(loop: Loop) -> list[Resize]:
    """One cure, a copy, serves for them all."""
    return find_all(loop)[:1]


def find_all(loop: Loop) -> list[Resize]:
    if _expects_runtime_error(loop):
        return []
    found: dict[cst.CSTNode, Resize] = {}
    for source in iterated.find(loop):
        for step, resize in _Resizes(loop, source):
            done = (edge for edge in step.edges if edge.label is not Label.RAISED)
            is_new = resize.shown not in found
            if is_new and any(loop.cycle(through=[edge]) for edge in done) and iterated.is_live(loop, source):
                found[resize.shown] = resize
    return list(found.values())


def _expects_runtime_error(loop: Loop) -> bool:
    edges = loop.next_item.edges if loop.next_item else []
    return any("RuntimeError" in edge.target.catches for edge in edges)


class _Resizes(Sweep):
    def __iter__(self) -> Iterator[tuple[Step, Resize]]:
        loop, source = self._loop, self._source
        if variables.is_rebound(source.node, self._rebound()):
            return
        for step in loop.steps:
            for node in self._library_removals(step):
                yield step, Resize(source, Outcome.SKIPS_OR_RAISES, node, [])
            for call, removal in self._withdrawals(step):
                yield step, Resize(source, Outcome.SKIPS_OR_RAISES, removal, [call])
            for write in step.writes if step.may_write(source.place[0]) else ():
                chain = chain_to(write) if write.place[: len(source.place)] == source.place else None
                if chain is not None and (outcome := self._outcome(write)) and not self._is_swapped():
                    yield step, Resize(source, outcome, write.node, chain, write)

    def _is_swapped(self) -> bool:
        """The loop may put another collection in its place, and change that one."""
        return any(
            write.change in (Change.SET, Change.STEP)
            and type(write.node) is not cst.AugAssign
            and contains(write.place, self._source.place)
            for write in self._loop.dataflow.writes_to(self._source.place)
        )

    def _library_removals(self, step: Step) -> Iterator[cst.Call]:
        node = self._source.node
        if type(node) is not cst.Attribute or self._source.is_reversed or self._source.is_by_index:
            return
        for call in variables.run_now(variables.code_in(step)):
            if type(call) is not cst.Call or not call.args:
                continue
            if type(call.func) is cst.Attribute:
                owner, shrunk = call.func.value, iteration.SHRUNK_ATTRIBUTES.get(last_name(call))
            else:
                owner, shrunk = call.args[0].value, "__dict__" if last_name(call) == "delattr" else None
            if shrunk == node.attr.value and code_of(owner) == code_of(node.value):
                yield call

    def _withdrawals(self, step: Step) -> Iterator[tuple[Call, cst.CSTNode]]:
        """An item's own method takes it out of its owner: `self.pool.open.remove(self)` in `close`."""
        source, module = self._source, self._loop.frame.module
        if type(source.node) is not cst.Attribute or source.is_reversed or source.is_by_index:
            return
        name, lines = source.node.attr.value, self._lines_of_withdrawals
        own = step.reading.calls if lines else ()
        calls = [each for each in own if dotted_name(each.receiver) in self._items()]
        if not calls:
            return
        if iterated.kind(self._loop, source) is Collection.CUSTOM or self._is_swapped():
            return
        for use in usage.uses_near(module, name, lines):
            if (removal := _removal_of_self(use)) and not self._is_detached(use.node):
                scope = use.frame.scope
                assert scope.function
                for call in (each for each in calls if each.name == scope.name):
                    if not scope.body.is_generator and bool(scope.function.asynchronous) == is_awaited(call):
                        yield call, removal

    @cached_property
    def _lines_of_withdrawals(self) -> list[int]:
        file, name = self._loop.frame.module.source, last_name(self._source.node)
        lines = file.index.lines_calling(f".{name}", is_followed=_REMOVAL)
        return [each for each in lines if f"self.{name}" not in file.lines[each - 1]]

    def _is_detached(self, collection: cst.CSTNode) -> bool:
        """The loop sets `item.pool` itself, so the item may no longer find its owner."""
        way = (place_of(collection) or ())[1:]
        writes = (write for item in self._items() for write in self._loop.dataflow.writes_to((item, *way)))
        return any(each.change is Change.SET and len(each.place) > 1 and not each.through for each in writes)

    def _outcome(self, write: Write) -> Outcome | None:
        source = self._source
        is_item = len(write.place) == len(source.place) + 1 and write.place[-1].startswith("[")
        if write.change is Change.TOUCH or not (write.place == source.place or is_item):
            return None
        if ANY_ITEM in source.place and not self._spells_source(write):
            return None  # `groups[a]` need not be `groups[b]`
        kind = iterated.kind(self._loop, source)
        if kind is Collection.CUSTOM or self._is_of_a_doubtful_mapping(write):
            return None
        if is_item:
            is_added = (
                kind is not Collection.LIST
                and not source.is_by_index
                and Additions(self._loop, source).stores_new_key(write)
            )
            return Outcome.RAISES if is_added else None
        if write.change is Change.SHRINK or (kind is Collection.SET and _is_subtraction(write.node)):
            return Removals(self._loop, source).outcome(write, kind)
        return None if source.is_by_index else Additions(self._loop, source).outcome(write, kind)

    def _is_of_a_doubtful_mapping(self, write: Write) -> bool:
        """Many classes take `del x[key]`, and only a dict minds it while its keys are read."""
        frame, node = self._loop.frame, self._source.node
        is_by_key = type(write.node) in (cst.Del, cst.Assign) or last_name(write.node) == "pop"
        return is_by_key and kind_of(frame, node) is Collection.UNKNOWN and may_be_no_dict(frame, node)

    def _spells_source(self, write: Write) -> bool:
        changed = write.node.func if type(write.node) is cst.Call else write.node
        parts = (
            in_loops_words(write, each) for each in walk(changed) if type(each) is type(self._source.node)
        )
        return any(each and code_of(each) == str(self._source) for each in parts)


def _removal_of_self(use: usage.Use) -> cst.CSTNode | None:
    """A statement by which a method takes its own object out of another object's collection."""
    own = use.frame.scope.receiver
    if not own or type(use.node) is not cst.Attribute or dotted_name(use.node.value) == own:
        return None
    match use.around:
        case (cst.Attribute(attr=method), cst.Call(args=[cst.Arg(value=key), *_]) as removal, *_):
            is_removal = method.value in iteration.SHRINKING_METHODS
            return removal if is_removal and own in variables.names_in(key) else None
        case (cst.Subscript(slice=[element]), cst.Del() as deletion, *_):
            return deletion if own in variables.names_in(element) else None
    return None


def _is_subtraction(node: cst.CSTNode) -> bool:
    return type(node) is cst.AugAssign and type(node.operator) is cst.SubtractAssign
