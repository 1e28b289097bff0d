"""The control flow of a function, as steps and the edges between them.

A step is read only when something asks what it does, so code outside loops costs little.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import field
from itertools import takewhile
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple, cast

import libcst as cst

from looplint.analysis.flow import summaries
from looplint.analysis.flow.effects import NOTHING, Call, Change, Inputs, Reading, Write
from looplint.analysis.flow.reader import Reader
from looplint.analysis.names.iterables import asked_until_sentinel
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.enums import Enum, auto
from looplint.source.syntax import quote, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_Answer = TypeVar("_Answer")
_Given = TypeVarTuple("_Given")


class Kind(Enum):
    JOIN = auto()  # does nothing: an entry, an end or a loop's head
    ACTION = auto()
    PRODUCT = auto()  # what a comprehension makes of an item
    TEST = auto()
    ITERABLE = auto()
    NEXT_ITEM = auto()
    HANDLER = auto()
    CASE = auto()


class Label(Enum):
    NEXT = auto()
    TRUE = auto()
    FALSE = auto()
    RAISED = auto()  # the step was cut short by an exception that it did not ask for


@dataclass(eq=False, slots=True)
class Edge:
    source: Step
    target: Step
    label: Label

    @property
    def writes(self) -> list[Write]:
        """A step that is cut short never reaches its own assignment."""
        if self.label is not Label.RAISED:
            return self.source.writes
        return [
            each
            for each in self.source.writes
            if each.through or each.change not in (Change.SET, Change.STEP)
        ]


@dataclass(eq=False)
class Region:
    """The steps of one loop, those of its inner loops included."""

    node: cst.While | cst.For | cst.CompFor
    parent: Region | None
    head: Step = field(init=False)
    iterable: Step | None = None
    members: set[Step] = field(default_factory=set)
    guard: list[Step] = field(default_factory=list)
    contexts: tuple[cst.WithItem, ...] = ()


class Step:
    """One statement, or one operand of a test."""

    def __init__(self, graph: Graph, kind: Kind, node: cst.CSTNode | None) -> None:
        self.frame = graph.frame
        self.index = len(graph.steps)
        self.kind = kind
        self.node = node
        self.edges: list[Edge] = []
        self.region: Region | None = None
        self.conditions: tuple[Step, ...] = ()  # the tests of the `if`s around it
        self.operands: tuple[Step, ...] = ()  # of a test: all that share its `if` or `while`
        self.contexts: tuple[cst.WithItem, ...] = ()
        self.handler: Step | None = None  # the `except` that it stands in
        self.catches: tuple[str, ...] = ()
        self.ends_chain = False  # it tests the last `elif` of a chain that has no `else`
        self.is_guarded = False  # it stands in a `try` that has handlers
        self.lifted: dict[tuple[Call, Hashable], Call] = {}
        self.source: Step | None = None  # the iterable that gives the item

    @property
    def is_test(self) -> bool:
        return self.kind is Kind.TEST

    @property
    def is_return(self) -> bool:
        return type(self.node) is cst.Return

    @property
    def own_code(self) -> list[cst.CSTNode]:
        """Its node, but for the statements below that."""
        node = self.node
        if node is None or self.kind in (Kind.ACTION, Kind.TEST):
            return [node] if node else []
        match node:
            case cst.For() | cst.CompFor():
                return [node.target, node.iter]
            case cst.ExceptHandler() | cst.ExceptStarHandler():
                return [node.name] if node.name else []
            case cst.MatchCase():
                return [node.pattern]
        return [node]

    @cached_property
    def variables(self) -> set[str]:
        """Those that its own code names. Unlike a reading, this follows no helper."""
        return {each.value for part in self.own_code for each in walk(part) if type(each) is cst.Name}

    def may_write(self, variable: str) -> bool:
        """By itself or through its helpers. A local variable must be named, unless a closure shares it."""
        scope = self.frame.scope
        is_private = scope.function and not scope.body.definitions and scope.bindings(variable)
        return not is_private or variable in self.variables or "super" in self.variables

    @cached_property
    def reading(self) -> Reading:
        reader, node = Reader(self), self.node
        if node is None:
            return reader.found
        match self.kind, node:
            case Kind.ACTION, _:
                reader.statement(node)
            case Kind.TEST | Kind.ITERABLE, _:
                reader.found.value = reader.consume(node)
            case Kind.PRODUCT, _:
                reader.expression(node)
            case Kind.NEXT_ITEM, cst.For() | cst.CompFor():
                assert self.source
                asked = asked_until_sentinel(self.frame, node.iter)
                reader.found.value = reader.invoke(asked) if asked else self.source.reading.value
                reader.found.suspends = node.asynchronous is not None
                reader.assign(node.target, reader.found.value, node)
            case Kind.HANDLER, cst.ExceptHandler(name=cst.AsName(name=name)):
                reader.assign(name, NOTHING, node)
            case Kind.CASE, cst.MatchCase():
                assert self.source
                reader.found.value = self.source.reading.value
                for name in _captures(node.pattern):
                    reader.assign(name, reader.found.value, node)
        return reader.found

    @cached_property
    def calls(self) -> list[Call]:
        """Its own calls, each followed by those inside it if it calls a helper."""
        found = []
        for call in self.reading.calls:
            found.append(call)
            if call.target.helper:
                found.extend(summaries.calls_below(call))
        return found

    @cached_property
    def writes(self) -> list[Write]:
        below = (summaries.writes_below(call) for call in self.reading.calls if call.target.helper)
        return [write for writes in below for write in writes] + self.reading.writes

    @cached_property
    def inputs(self) -> Inputs:
        """Everything that it reads or asks."""
        return self.reading.value.union(self.reading.reads, (call for call in self.calls if call.is_opaque))

    @cached_property
    def pauses(self) -> bool:
        return any(call.pauses for call in self.calls)

    def __str__(self) -> str:
        return quote(self.node) if self.node else ""


def _captures(pattern: cst.CSTNode) -> list[cst.Name]:
    return [
        each.name for each in walk(pattern) if isinstance(each, cst.MatchAs | cst.MatchStar) and each.name
    ]


class Graph:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        frame.module.program.made.append(self)
        self.steps: list[Step] = []
        self.regions: list[Region] = []
        self.raises: list[tuple[Step, str]] = []  # the `raise` statements that leave the function
        self.entry = self.add(Kind.JOIN, None)
        self.end = self.add(Kind.JOIN, None)
        self._writes: dict[str, list[Write]] = {}
        self._read: dict[str, int] = {}  # how many of a variable's steps have their writes in there
        self._by_variable: dict[str, list[Step]] = {}
        self._indexed = 0  # how many steps are in there
        self._first_untried: dict[object, int] = {}
        self._answers: dict[object, object] = {}

    def add(self, kind: Kind, node: cst.CSTNode | None) -> Step:
        self.steps.append(Step(self, kind, node))
        return self.steps[-1]

    # A function may have many loops, and each asks much the same of it.

    def writes_to(self, root: str, before: Step | None = None) -> list[Write]:
        """The steps' own writes that start from a variable, in order. No other step is read."""
        end = before.index if before else len(self.steps)
        naming, found = self._steps_naming(root), self._writes.setdefault(root, [])
        while (done := self._read.get(root, 0)) < len(naming) and naming[done].index < end:
            writes = naming[done].reading.writes
            if self._read.get(root, 0) == done:  # or reading it has asked in turn
                self._read[root] = done + 1
                found += (write for write in writes if write.place[0] == root)
        return list(takewhile(lambda write: write.step.index < end, found))

    def has_before(self, step: Step, fits: Callable[[Step], bool]) -> bool:
        """Whether an earlier step fits. `fits` is asked once about each, so it must be no closure."""
        index = self._first_untried.get(fits, 0)
        while index < step.index and not fits(self.steps[index]):
            index += 1
        self._first_untried[fits] = index
        return index < step.index

    def remember(self, work_out: Callable[[Graph, *_Given], _Answer], *given: *_Given) -> _Answer:
        if (work_out, given) not in self._answers:
            self._answers[work_out, given] = work_out(self, *given)
        return cast(_Answer, self._answers[work_out, given])

    def naming(self, variable: str) -> list[Step]:
        """The reachable steps that may use a variable. Reading any other follows its helpers for nothing."""
        return [step for step in self._steps_naming(variable) if step in self._reached]

    def _steps_naming(self, variable: str) -> list[Step]:
        for step in self.steps[self._indexed :]:  # the graph may still be growing
            for name in step.variables:
                self._by_variable.setdefault(name, []).append(step)
        self._indexed = len(self.steps)
        return self._by_variable.get(variable, [])

    @cached_property
    def _reached(self) -> set[Step]:
        return reach(self.entry, lambda _: True)

    @cached_property
    def reachable(self) -> list[Step]:
        return list(filter(self._reached.__contains__, self.steps))


def reach(start: Step, follows: Callable[[Edge], bool]) -> set[Step]:
    """The steps that one or more edges lead to."""
    seen: set[Step] = set()
    pending = [start]
    while pending:
        for edge in pending.pop().edges:
            if edge.target not in seen and follows(edge):
                seen.add(edge.target)
                pending.append(edge.target)
    return seen
