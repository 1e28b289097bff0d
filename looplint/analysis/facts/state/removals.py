"""What comes of taking an item out of a collection that is being iterated."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import counters, variables
from looplint.analysis.facts.state.kinds import Collection
from looplint.analysis.facts.state.sweeps import (
    Outcome,
    Sweep,
    comparisons_that_hold,
    undoes,
)
from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Kind, Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.names.values import Constant
from looplint.libraries import iteration
from looplint.source.syntax import code_of, last_name, literal_text

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Removals(Sweep):
    def outcome(self, write: Write, kind: Collection) -> Outcome | None:
        source, method = self._source, last_name(write.node)
        if source.is_by_index:
            return Outcome.OVERRUNS if kind is not Collection.DICT and self._runs_past_end() else None
        if any(undoes(write, each) and self._is_taken_back(each) for each in self._additions_before(write)):
            return None
        if kind in (Collection.DICT, Collection.SET, Collection.DEQUE) or method in ("discard", "popitem"):
            return Outcome.RAISES
        if source.is_reversed or method == "clear" or self._is_put_back() or self._is_further_on(write):
            return None
        if self._cuts_the_tail(write) or self._takes_a_later_item(write) or self._is_only_match(write):
            return None
        if (kind is Collection.LIST or method == "remove") and self._is_swept_until_empty():
            return None
        return Outcome.SKIPS if kind is Collection.LIST else Outcome.SKIPS_OR_RAISES

    def _is_further_on(self, write: Write) -> bool:
        """`del rows[j]` under `for j in range(i + 1, ...)` moves only items that are still to come."""
        counter, inner = counters.counter_of(self._loop), write.step.region
        match inner and inner.node:
            case cst.For(target=cst.Name(value=index), iter=cst.Call(args=[first, _]) as span) if counter:
                is_later = (
                    last_name(span) == "range"
                    and code_of(first.value).replace(" ", "") == f"{counter.name}+1"
                )
                return is_later and index in variables.names_in(write.node)
        return False

    def _is_swept_until_empty(self) -> bool:
        """Under `while pending:`, an item that is skipped is met in the next sweep."""
        outer, source = self._loop.region.parent, self._source
        spellings = (f"{source}", f"len({source})", f"len({source}) > 0", f"len({source}) != 0")
        return outer is not None and any(
            test.node and code_of(test.node) in spellings for test in outer.guard
        )

    def _is_only_match(self, write: Write) -> bool:
        """The loop only looks for the one item with some identity, so those after it no longer matter."""
        loop = self._loop
        for test, left, operator, right in comparisons_that_hold(loop, write.step):
            for own, sought in ((left, right), (right, left)):
                if self._items().isdisjoint(variables.names_in(own)):
                    continue
                is_one = (operator is cst.Is and type(own) is cst.Name and place_of(sought)) or (
                    operator is cst.Equal and iteration.IDENTITY.fullmatch(_field_in(own))
                )
                value = loop.frame.value(sought)
                is_blank = type(value) is Constant and not value.value
                is_fixed = not is_blank and variables.names_in(sought).isdisjoint(self._rebound())
                others = (each for each in loop.steps if each.kind is Kind.ACTION)
                if is_one and is_fixed and all(_hangs_on(loop, each, test) for each in others):
                    return True
        return False

    def _cuts_the_tail(self, write: Write) -> bool:
        """`del rows[i:]` ends the loop, as `clear` does."""
        match write.node:
            case cst.Del(target=cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Slice() as cut)])):
                return cut.upper is None and cut.step is None
        return False

    def _takes_a_later_item(self, write: Write) -> bool:
        """`words.pop(i + 1)` takes an option's value, so that the loop does not meet it."""
        match write.node:
            case (
                cst.Del(target=cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=at))]))
                | cst.Call(func=cst.Attribute(attr=cst.Name(value="pop")), args=[cst.Arg(value=at)])
            ) if type(at) is cst.BinaryOperation and type(at.operator) is cst.Add and not write.through:
                return type(at.right) is cst.Integer and code_of(at.left) in self._positions()
        return False

    def _is_put_back(self) -> bool:
        """`del rows[i]` and then `rows.insert(i, new)` leaves each other item where it was."""
        writes = self._loop.dataflow.writes_to(self._source.place)
        return any(
            write.place == self._source.place and last_name(write.node) == "insert" for write in writes
        )

    def _runs_past_end(self) -> bool:
        """The index is used as it comes, and nothing measures the list again."""
        counter = counters.counter_of(self._loop)
        if counter is None or self._source.is_reversed or self._loop.next_item is None:
            return False
        writes = self._loop.dataflow.writes_to(self._source.place)
        if any(write.change is Change.GROW for write in writes) or any(
            s.is_guarded for s in self._loop.steps
        ):
            return False
        nodes = (node for step in self._loop.steps for node in variables.nodes_in(step))
        texts = {code_of(node) for node in nodes if type(node) in (cst.Subscript, cst.Call)}
        return f"{self._source}[{counter.name}]" in texts and f"len({self._source})" not in texts

    def _additions_before(self, removal: Write) -> list[Write]:
        loop, place = self._loop, self._source.place
        return [
            write
            for write in loop.dataflow.writes_to(place)
            if write.change is Change.GROW and write.place == place and write.step.index < removal.step.index
        ]


def _field_in(node: cst.CSTNode) -> str:
    """The `name` of `user.name`, `user["name"]` or `user.get("name")`."""
    match node:
        case cst.Attribute(attr=field):
            return field.value
        case (
            cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))])
            | cst.Call(func=cst.Attribute(attr=cst.Name(value="get")), args=[cst.Arg(value=key), *_])
        ):
            return literal_text(key) or ""
        case cst.Call(func=cst.Attribute(attr=method), args=[]):
            return method.value
    return ""


def _hangs_on(loop: Loop, step: Step, test: Step) -> bool:
    is_idle = type(step.node) in (cst.Continue, cst.Pass)
    return is_idle or any(each is test for each, *_ in comparisons_that_hold(loop, step))
