"""A loop's way through one collection, as the judges of its removals and additions both see it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.comparisons import NEGATIONS
from looplint.analysis.facts.state import counters, iterated, variables
from looplint.analysis.facts.state.arguments import as_called
from looplint.analysis.facts.state.iterated import Iterated
from looplint.analysis.facts.state.kinds import Collection
from looplint.analysis.flow.effects import Call, Change, Write
from looplint.analysis.flow.graph import Label, Step
from looplint.libraries import iteration, waiting
from looplint.source.syntax import code_of, last_name, positional, unpack

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Outcome(Enum):
    SKIPS = auto()
    RAISES = auto()
    SKIPS_OR_RAISES = auto()  # as it is a list or not
    REPEATS = auto()
    NEVER_ENDS = auto()
    OVERRUNS = auto()


class Sweep:
    def __init__(self, loop: Loop, source: Iterated) -> None:
        self._loop = loop
        self._source = source

    def _rebound(self) -> list[str]:
        """`rows += more` leaves the name with the same list."""
        bound = variables.bound_in(self._loop.steps)
        own = str(self._source)
        return [
            name
            for name, steps in bound.items()
            if name != own or any(type(step.node) is not cst.AugAssign for step in steps)
        ]

    def _items(self) -> set[str]:
        assert not isinstance(self._loop.node, cst.While)
        return variables.names_in(self._loop.node.target)

    def _current(self) -> list[str]:
        assert not isinstance(self._loop.node, cst.While)
        target = self._loop.node.target
        return [code_of(each) for each in unpack(target) or [target]]

    def _positions(self) -> set[str]:
        """The spellings of the current item's index."""
        counter = counters.counter_of(self._loop)
        counted = {counter.name} if counter and len(counter.source.args) == 1 else set()
        return counted | {f"{self._source}.index({item})" for item in self._items()}

    def _is_taken_back(self, addition: Write) -> bool:
        """A push with its pop, as in backtracking. Only a deque remembers that it was changed."""
        loop, source = self._loop, self._source
        removals = {
            write.step
            for write in loop.dataflow.writes_to(source.place)
            if write.change is Change.SHRINK and write.place == source.place and undoes(write, addition)
        }
        return (
            bool(removals)
            and iterated.kind(loop, source) is not Collection.DEQUE
            and loop.head not in loop.reached_from(addition.step, lambda edge: edge.source in removals)
        )


def in_loops_words(write: Write, node: cst.CSTNode) -> cst.CSTNode | None:
    found: cst.CSTNode | None = node
    for call in reversed(chain_to(write) or []):
        found = found and as_called(call, found)
    return found


def undoes(removal: Write, addition: Write) -> bool:
    if type(removal.node) is not cst.Call or type(addition.node) is not cst.Call:
        return False
    taken, added = positional(removal.node), positional(addition.node)
    if not taken:
        return (last_name(addition.node), last_name(removal.node)) == ("append", "pop")
    return bool(added) and code_of(taken[0]) == code_of(added[0])


def comparisons_that_hold(
    loop: Loop, step: Step
) -> Iterator[tuple[Step, cst.BaseExpression, type[cst.BaseCompOp], cst.BaseExpression]]:
    """Those that a pass must have found true to get to a step, with any negation taken off."""
    for test in loop.steps:
        if not test.is_test or type(test.node) is not cst.Comparison or len(test.node.comparisons) > 1:
            continue
        (right,) = test.node.comparisons
        operator = NEGATIONS.get(type(right.operator), type(right.operator))
        label = Label.TRUE if operator is type(right.operator) else Label.FALSE
        holding = {edge for edge in test.edges if edge.label is label}
        if step not in loop.reached_from(loop.head, holding.__contains__):
            yield test, test.node.left, operator, right.comparator


def chain_to(write: Write) -> list[Call] | None:
    """The calls that lead to a write. None if one of them only makes a coroutine or a generator."""
    chain, home = [], write.step.frame.scope.source
    while call := write.through:
        helper = call.target.helper
        assert helper and helper.scope.function
        is_put_off = helper.scope.function.asynchronous and not is_awaited(call)
        if is_put_off or helper.scope.body.is_generator or helper.scope.source is not home:
            return None
        if not all(map(_runs_at_once, helper.scope.decorators)):
            return None
        chain.append(call)
        write = next(each for each in helper.summary.writes if each.node is write.node)
    return chain


def _runs_at_once(decorator: str) -> bool:
    """An unknown decorator may queue the call, or send it to a thread."""
    return decorator in waiting.TRANSPARENT_DECORATORS or bool(iteration.WRAPS_IN_PLACE.search(decorator))


def is_awaited(call: Call) -> bool:
    return any(
        type(each) is cst.Await and each.expression is call.node for each in variables.nodes_in(call.step)
    )
