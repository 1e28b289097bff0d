"""What comes of adding an item or a key to a collection that is being iterated."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import counters, iterated, variables
from looplint.analysis.facts.state.kinds import Collection
from looplint.analysis.facts.state.sweeps import (
    Outcome,
    Sweep,
    comparisons_that_hold,
    in_loops_words,
)
from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Label, Step
from looplint.libraries import iteration
from looplint.source.syntax import code_of, last_name, positional, unpack, walk

if TYPE_CHECKING:
    pass


class Additions(Sweep):
    def outcome(self, write: Write, kind: Collection) -> Outcome | None:
        node = write.node
        if self._is_merged_into(write, kind):
            return Outcome.RAISES
        if type(node) is not cst.Call or not positional(node):
            return None
        method, first = last_name(node), positional(node)[0]
        if write.through and method != "appendleft":
            return None  # what a helper adds may be the current item
        if self._is_taken_back(write):
            return None
        if method == "appendleft" or (kind is Collection.DEQUE and write.change is Change.GROW):
            return Outcome.RAISES
        if method in ("add", "setdefault"):
            return None if code_of(first) in self._members(write.step) else Outcome.RAISES
        if self._source.is_reversed:
            return None
        if method == "insert" and self._is_at_or_before_item(first):
            return Outcome.REPEATS
        return Outcome.NEVER_ENDS if method == "append" and self._is_made_for_ever(write) else None

    def _members(self, step: Step) -> set[str]:
        """What is known at a step to be in the collection already."""
        loop, source = self._loop, str(self._source)
        found = self._items()
        if step.region and type(inner := step.region.node) is cst.For and code_of(inner.iter) == source:
            found |= variables.names_in(inner.target)
        for name in variables.bound_in(loop.steps):
            writes = [each for each in loop.dataflow.writes_to((name,)) if each.change is not Change.TOUCH]
            if writes and all(each.value and code_of(each.value) in found for each in writes):
                found.add(name)
        for _, left, operator, right in comparisons_that_hold(loop, step):
            sides = {code_of(left), code_of(right)}
            if operator is cst.In and code_of(right) == source:
                found.add(code_of(left))
            elif operator in (cst.Equal, cst.Is) and not found.isdisjoint(sides):
                found |= sides
        return found

    def _is_merged_into(self, write: Write, kind: Collection) -> bool:
        """A set takes in what an item leads to, or a dict takes in one of its own values."""
        match write.node:
            case cst.AugAssign(operator=cst.BitOrAssign(), value=more):
                pass
            case cst.Call(func=cst.Attribute(attr=cst.Name(value="update")), args=[cst.Arg(value=more)]):
                pass
            case _:
                return False
        if write.through:
            return False
        if kind is Collection.SET:
            return not self._items().isdisjoint(variables.names_in(more))
        return kind is Collection.DICT and self._is_current_value(more)

    def _is_current_value(self, node: cst.CSTNode) -> bool:
        key, *values = self._current()
        is_paired = self._source.view == "items" and values == [code_of(node)]
        return is_paired or (self._source.view != "values" and code_of(node) == f"{self._source}[{key}]")

    def _is_at_or_before_item(self, position: cst.BaseExpression) -> bool:
        writes = self._loop.dataflow.writes_to(self._source.place)
        if any(write.change is Change.SHRINK for write in writes):
            return False
        return code_of(position) in {"0", *self._positions()}

    def _is_made_for_ever(self, write: Write) -> bool:
        """Every pass adds an item and none leaves the loop. A work queue adds only some."""
        loop = self._loop
        assert not isinstance(loop.node, cst.While)
        is_alone = not any(last_name(each) == "zip" for each in walk(loop.node.iter))
        leaving = (
            edge
            for step in loop.steps
            for edge in step.edges
            if edge.target not in loop.cycling and step is not loop.next_item
        )
        can_go_without = loop.head in loop.reached_from(loop.head, lambda edge: write in edge.writes)
        return is_alone and not can_go_without and not any(leaving)

    def stores_new_key(self, write: Write) -> bool:
        node = write.node
        target = node.targets[0].target if type(node) is cst.Assign else None
        index = target.slice[0].slice if type(target) is cst.Subscript else None
        if type(index) is not cst.Index or type(node) is not cst.Assign:
            return False
        if write.through:
            key = (
                None
                if write.step.conditions[len(self._loop.head.conditions) :]
                else in_loops_words(write, index.value)
            )
            return isinstance(key, cst.BaseExpression) and self._is_respelled(key)
        lookups = self._lookups(index.value)
        if code_of(index.value) in self._members(write.step):
            return False
        if not lookups:
            return self._is_respelled(index.value) or self._is_filed_again(index.value, node.value)
        loop = self._loop
        return write.step not in loop.reached_from(
            loop.head, lambda edge: lookups.get(edge.source) is edge.label
        )

    def _is_filed_again(self, key: cst.BaseExpression, value: cst.BaseExpression) -> bool:
        """The current value is stored under a second key, as for an alias."""
        is_dict = iterated.kind(self._loop, self._source) is Collection.DICT
        copied = [write.value for write in self._loop.dataflow.writes_to((code_of(key),)) if write.value]
        is_other = (
            self._current()[0] not in map(code_of, (key, *copied)) and type(key) is not cst.SimpleString
        )
        # A key that is looked up as well is there already, as in a swap.
        nodes = (node for step in self._loop.steps for node in variables.nodes_in(step))
        slot = f"{self._source}[{code_of(key)}]"
        is_other &= sum(type(node) is cst.Subscript and code_of(node) == slot for node in nodes) == 1
        return is_dict and is_other and self._is_current_value(value) and not counters.counter_of(self._loop)

    def _lookups(self, key: cst.BaseExpression) -> dict[Step, Label]:
        """The tests of whether a key is there, each with the branch on which it is not."""
        absent = {
            f"{code_of(key)} in {self._source}": Label.FALSE,
            f"{code_of(key)} not in {self._source}": Label.TRUE,
        }
        tests = ((step, code_of(step.node)) for step in self._loop.steps if step.is_test and step.node)
        return {step: absent[text] for step, text in tests if text in absent}

    def _is_respelled(self, key: cst.BaseExpression) -> bool:
        """A key that is built from the current one, as `name.lower()` or `f"{name}_id"`."""
        loop = self._loop
        assert not isinstance(loop.node, cst.While)
        current, *_ = unpack(loop.node.target) or [loop.node.target]
        if self._source.view == "values" or counters.counter_of(loop):
            return False
        made = (
            [write.value for write in loop.dataflow.writes_to((last_name(key),))]
            if type(key) is cst.Name
            else [key]
        )
        return bool(made) and all(
            _builds_text(each) and last_name(current) in variables.names_in(each) for each in made
        )


def _builds_text(node: cst.CSTNode | None) -> bool:
    if type(node) is cst.BinaryOperation:
        return any(type(each) is cst.SimpleString for each in (node.left, node.right))
    is_method = type(node) is cst.Call and last_name(node) in iteration.RESPELLING_METHODS
    return is_method or type(node) is cst.FormattedString
