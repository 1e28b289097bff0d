"""Spells the question whether a try is the last, in the loop's own names."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.graph import Edge, Label, Step
from looplint.analysis.flow.places import overlaps, place_of
from looplint.analysis.loop import Loop
from looplint.analysis.names.values import name_of
from looplint.fixes.editor import Editor
from looplint.fixes.retry import passes
from looplint.source.syntax import is_spread, positional, walk

_OPPOSITES: dict[type[cst.BaseCompOp], str] = {
    cst.LessThan: ">=",
    cst.LessThanEqual: ">",
    cst.GreaterThan: "<=",
    cst.GreaterThanEqual: "<",
    cst.NotEqual: "==",
}


class LastTry(NamedTuple):
    is_now: str
    is_later: str


class Range(NamedTuple):
    """The header `for target in range(first, stop)`."""

    target: cst.Name
    first: int
    last: str | None  # None if it cannot be worked out a second time

    def name(self, editor: Editor) -> str:
        """Gives a throwaway target a real name, so it is asked for only once."""
        if not self.target.value.startswith("_"):
            return self.target.value
        name = editor.free_name("attempt", "try_number")
        editor.replace(self.target, name)
        return name

    def last_try(self, name: str) -> LastTry | None:
        return LastTry(f"{name} == {self.last}", f"{name} < {self.last}") if self.last else None


def range_of(editor: Editor, loop: Loop) -> Range | None:
    match loop.node:
        case cst.For(target=cst.Name() as target, iter=cst.Call() as call) if not is_spread(call):
            given = positional(call)
        case _:
            return None
    if name_of(loop.frame.value(call.func)) != "range" or len(given) not in (1, 2):
        return None
    first = _integer(given[0]) if len(given) == 2 else 0
    is_assigned = any(
        write.step is not loop.next_item and write.change is not Change.TOUCH
        for write in loop.dataflow.writes_to((target.value,))
    )
    is_read = any((target.value,) in step.reading.reads for step in loop.graph.steps)
    if first is None or is_assigned or (target.value.startswith("_") and is_read):
        return None
    return Range(target, first, _one_less(editor, given[-1]) if _is_steady(loop, given[-1]) else None)


def by_guard(editor: Editor, loop: Loop, ahead: Iterable[Edge]) -> LastTry | None:
    """A `while`'s own test tells, at a point from which the rest of the pass cannot change it."""
    test = loop.node.test if isinstance(loop.node, cst.While) else None
    if test is None or not _is_plain(test) or "\n" in editor.text(test):
        return None
    read = {place for step in loop.region.guard for place in step.reading.reads}
    changed = (write.place for edge in ahead for write in edge.writes if write.change is not Change.TOUCH)
    if not read or any(overlaps(place, each) for place in changed for each in read):
        return None
    code = editor.span(test).text_in(editor.lines)
    match test:
        case cst.Comparison(left=left, comparisons=[right]) if type(right.operator) in _OPPOSITES:
            opposite = _OPPOSITES[type(right.operator)]
            return LastTry(f"{editor.text(left)} {opposite} {editor.text(right.comparator)}", code)
    return LastTry(f"not {code}" if place_of(test) else f"not ({code})", code)


def giving_up_at_the_last(editor: Editor, loop: Loop, test: Step) -> str | None:
    """What a test of the count must be for its `raise` to come on the last try."""
    raising = [edge for edge in test.edges if type(edge.target.node) is cst.Raise]
    if len(raising) != 1 or len(test.operands) > 1 or type(test.node) is not cst.Comparison:
        return None
    if counted := range_of(editor, loop):
        name = counted.target.value
        last = counted.last_try(name) if (name,) in test.reading.reads else None
    else:
        staying = (edge for edge in test.edges if edge not in raising and edge.label is not Label.RAISED)
        last = by_guard(editor, loop, {edge for first in staying for edge in passes.onward(loop, first)})
    return None if last is None else last.is_now if raising[0].label is Label.TRUE else last.is_later


def _integer(node: cst.BaseExpression) -> int | None:
    return node.evaluated_value if type(node) is cst.Integer else None


def _is_plain(node: cst.BaseExpression) -> bool:
    return not any(isinstance(each, cst.Call | cst.Await | cst.NamedExpr | cst.Yield) for each in walk(node))


def _is_steady(loop: Loop, node: cst.BaseExpression) -> bool:
    read = loop.region.iterable.reading.reads if loop.region.iterable else set()
    return _is_plain(node) and loop.is_invariant(frozenset(read))


def _one_less(editor: Editor, stop: cst.BaseExpression) -> str | None:
    if "\n" in editor.text(stop):
        return None
    match stop:
        case cst.Integer() if stop.evaluated_value <= sys.maxsize:  # Python will not print every integer
            return str(stop.evaluated_value - 1)
        case cst.BinaryOperation(operator=cst.Add(), left=other, right=cst.Integer(value="1")):
            return editor.text(other)
        case cst.BinaryOperation(operator=cst.Add(), left=cst.Integer(value="1"), right=other):
            return editor.text(other)
        case cst.Name() | cst.Attribute() | cst.Subscript():
            return f"{editor.text(stop)} - 1"
    return f"({editor.span(stop).text_in(editor.lines)}) - 1"
