"""Runs a loop pass by pass on its counts, delays and flags. Everything else stays unknown.

A test that these settle is followed one way, and any other test both ways.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import field
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.facts.retry import pauses, starts, turns
from looplint.analysis.facts.retry.arithmetic import UNKNOWN, Arithmetic, Known, Opaque, Overflow, Setting
from looplint.analysis.flow.cycles import Avoid
from looplint.analysis.flow.effects import NOTHING, Call, Change, Write, places_in
from looplint.analysis.flow.graph import Edge, Graph, Kind, Label, Step
from looplint.analysis.flow.places import Place, contains, place_of
from looplint.analysis.names.targets import passed
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions
from looplint.source.syntax import code_of, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_MAX_STATES = 1500  # in one pass
_LARGEST_HELPER = 60  # in steps
_PAUSE: Place = ("<pause>",)
_RESULT: Place = ("<result>",)

State = dict[Place, Known]


class Lost(Exception):
    """The replay cannot tell what happens, which keeps rules silent."""


class Exit(NamedTuple):
    edge: Edge
    state: State
    is_settled: bool  # the counts and flags left no other way


@dataclass
class Pass:
    rounds: list[State] = field(default_factory=list)  # what is known at each return to the head
    exits: list[Exit] = field(default_factory=list)
    steps: set[Step] = field(default_factory=set)
    open_tests: set[Step] = field(default_factory=set)
    pause: float | None = None  # on the way round that the replay goes on with
    largest_float: float = 0


class Replay:
    def __init__(self, loop: Loop, guess: Callable[[Setting], float], pause: Call | None = None) -> None:
        self.loop = loop
        self.guess = guess
        self.pause = pause
        self.largest_float = 0.0
        self._starts: State = {}

    def passes(self, most: int, avoid: Avoid = lambda _: False) -> Iterator[Pass]:
        """Each pass goes on from the way round with the longest pause, or else from one that has moved."""
        loop = self.loop
        state = {place: self.start(place) for place in self.tracked}
        header = turns.Header(_Run(self, loop.frame, {}, is_before=True), loop)
        for number in range(most):
            self.largest_float = 0
            made = _Run(self, loop.frame, state).explore(loop.head, loop.cycling, avoid, header.turn(number))
            made.largest_float = self.largest_float
            ranked = [(_amount(each.pop(_PAUSE, None)), each != state, each) for each in made.rounds]
            if ranked:
                pause, _, state = max(ranked, key=lambda each: (*each[:2], *_progress(each[2])))
                made.pause = None if pause < 0 else pause
            yield made
            if not ranked:
                return

    def truth(self, test: cst.CSTNode, state: State) -> bool | None:
        return _Run(self, self.loop.frame, dict(state)).truth(test)

    @cached_property
    def tracked(self) -> set[Place]:
        """What the loop assigns, and a test or the pause depends on."""
        loop = self.loop
        read = NOTHING.union(*(step.reading.value for step in loop.graph.steps if step.is_test))
        wanted = places_in(loop.dataflow.sources(read | (self.pause.inputs if self.pause else NOTHING)))
        return {
            place
            for place in wanted
            for write in loop.dataflow.writes_to(place)
            if write.place == place and write.change in (Change.SET, Change.STEP)
        }

    def is_written(self, place: Place) -> bool:
        return any(write.change is not Change.TOUCH for write in self.loop.dataflow.writes_to(place))

    def start(self, place: Place) -> Known:
        if place not in self._starts:
            self._starts[place] = Setting(place)  # for an assignment that reads its own target
            self._starts[place] = self._start(place)
        return self._starts[place]

    def _start(self, place: Place) -> Known:
        frame = self.loop.frame
        if write := starts.assignment(self.loop, place):
            value = _Run(self, frame, {}, is_before=True).value(write.value)
            is_flag = value is None or isinstance(value, bool)
            if value is not UNKNOWN and not (is_flag and not self._is_private(place)):
                return value
        if (number := starts.constant(frame, place)) is not None:
            return number
        default = starts.default(frame, place)
        return default if default == 0 and self.is_written(place) else Setting(place, default)

    def _is_private(self, place: Place) -> bool:
        return not self.loop.bounds.is_shared(place)


def _amount(value: Known) -> float:
    """Bounded, since a vast integer cannot be added to a float."""
    return max(min(value, sys.maxsize), -sys.maxsize) if isinstance(value, int | float) else -1


def _progress(state: State) -> tuple[int, float]:
    """Favours a way round that keeps track of more, and then one that counts on and does not start afresh."""
    return -sum(value is UNKNOWN for value in state.values()), sum(map(_amount, state.values()))


class _Run(Arithmetic):
    """The replay within one function: the loop's own, or a helper."""

    def __init__(self, replay: Replay, frame: Frame, state: State, *, is_before: bool = False) -> None:
        self._replay = replay
        self.frame = frame
        self._state = state
        self._is_before = is_before
        self._depth = 0
        self._receiver: Place = ()

    def _key(self, place: Place) -> Place:
        """The place as the loop's function would name it."""
        scope = self.frame.scope
        if not self._depth or not scope.bindings(place[0]):
            return place
        if place[0] == scope.receiver and self._receiver:
            return (*self._receiver, *place[1:])
        return (f"<{self._depth}>{place[0]}", *place[1:])

    def read(self, place: Place) -> Known:
        key, replay = self._key(place), self._replay
        if key in self._state:
            return self._state[key]
        if key[0].startswith("<"):  # an attribute of a helper's local
            return Setting(key) if isinstance(self._state.get(key[:1]), Setting) else UNKNOWN
        if replay.is_written(key) and not self._is_before:
            return UNKNOWN
        number = starts.constant(self.frame, place) if self._depth else None
        return replay.start(key) if number is None else number

    def guess(self, setting: Setting) -> float:
        return self._replay.guess(setting)

    def note(self, result: float) -> None:
        if isinstance(result, float):
            self._replay.largest_float = max(self._replay.largest_float, result)

    def is_amount(self, node: cst.CSTNode) -> bool:
        return self.frame.graph.remember(_is_amount, place_of(node))

    def other_call(self, node: cst.Call) -> Known:
        pause, target = self._replay.pause, self.frame.target(node)
        if pause and node is pause.node:
            self._state[_PAUSE] = self.number(pauses.duration(pause))
        elif (helper := target.helper) and target.function is target.callee and _is_small(helper):
            return self._enter(node, helper)
        elif self._is_before:
            return Setting((code_of(node),))
        return UNKNOWN

    def _enter(self, node: cst.Call, helper: Frame) -> Known:
        function = self.frame.target(node).function
        assert function
        inner = _Run(self._replay, helper, self._state, is_before=self._is_before)
        inner._depth = self._depth + 1
        receiver = place_of(node.func.value) if type(node.func) is cst.Attribute else None
        inner._receiver = self._key(receiver) if receiver else ()
        given = passed(function, node)
        arguments = {
            name: self.value(given[name]) if name in given else inner.value(parameter.default)
            for parameter in helper.scope.parameters
            if (name := parameter.name.value) != helper.scope.receiver
        }
        state = self._state | {inner._key((name,)): value for name, value in arguments.items()}
        inner._state = state
        graph = helper.graph
        inside = set(graph.steps) - {graph.end, *(step for step, _ in graph.raises)}
        ways = inner.explore(
            graph.entry, inside, lambda edge: edge.label is Label.RAISED, turns.NO_TURN
        ).exits
        ends = [each.state for each in ways if each.edge.target is graph.end]
        if not ends:
            raise Lost
        end = max(ends, key=lambda each: (_amount(each.get(_PAUSE)), _amount(each.get(_RESULT))))
        results = {each.get(_RESULT) for each in ends}
        result = end.pop(_RESULT, None)
        self._state.update(
            (key, value) for key, value in end.items() if not key[0].startswith(f"<{inner._depth}>")
        )
        is_amount = isinstance(result, int | float) and not isinstance(result, bool)
        return result if is_amount or len(results) == 1 else UNKNOWN

    def explore(self, head: Step, inside: Collection[Step], avoid: Avoid, turn: turns.Turn) -> Pass:
        made = Pass()
        seen: set[tuple[Step, frozenset[tuple[Place, Known]]]] = set()
        pending = [(head, self._state)]
        while pending:
            step, before = pending.pop()
            if (key := (step, frozenset(before.items()))) in seen:
                continue
            seen.add(key)
            if len(seen) > _MAX_STATES:
                raise Lost
            made.steps.add(step)
            self._state = after = dict(before)
            truth = self._take(step, turn)
            if truth is None and step.kind in (Kind.TEST, Kind.NEXT_ITEM):
                made.open_tests.add(step)
            ruled_out = None if truth is None else Label.FALSE if truth else Label.TRUE
            for edge in (each for each in step.edges if each.label is not ruled_out and not avoid(each)):
                state = self._cut_short(edge, before) if edge.label is Label.RAISED else after
                if edge.target is head:
                    made.rounds.append(dict(state))
                elif edge.target in inside:
                    pending.append((edge.target, state))
                else:
                    made.exits.append(Exit(edge, state, truth is not None and edge.label is not Label.RAISED))
        return made

    def _cut_short(self, edge: Edge, before: State) -> State:
        """A helper that fails may have counted the try first."""
        moved = (self._key(write.place) for write in edge.writes if write.change is Change.STEP)
        return before | {key: UNKNOWN for key in moved if key in before}

    def _take(self, step: Step, turn: turns.Turn) -> bool | None:
        """Carry out a step. For a test, give its outcome if that is settled."""
        try:
            if step is self._replay.loop.next_item and not self._depth:
                if turn.exists is False:
                    return False  # the target keeps its last item
                self._state.update((write.place, UNKNOWN) for write in self._kept(step.writes))
                self._state.update(
                    (place, value) for place, value in turn.values.items() if place in self._state
                )
                return turn.exists
            return self._carry_out(step) if step.node and self._matters(step) else None
        except Overflow:
            caught = (name for each in self.frame.graph.steps for name in each.catches)
            if step.is_guarded and not exceptions.OVERFLOWS.isdisjoint(caught):
                raise Lost from None
            raise

    def _kept(self, writes: list[Write]) -> list[Write]:
        return [
            write
            for write in writes
            if write.change is not Change.TOUCH and (self._depth or write.place in self._replay.tracked)
        ]

    def _matters(self, step: Step) -> bool:
        pause = self._replay.pause
        return bool(self._depth or step.is_test or (pause and step is pause.step) or self._kept(step.writes))

    def _carry_out(self, step: Step) -> bool | None:
        node, writes = step.node, self._kept(step.writes)
        assigned = [(write, self._assigned(write)) for write in writes if not write.through]
        truth = self.truth(node) if step.is_test and node else None
        if type(node) is cst.Return:
            self._state[_RESULT] = self.value(node.value) if node.value else None
        elif isinstance(node, cst.Expr | cst.Assign) and not assigned:
            self.value(node.value)
        for write in writes:
            helper = write.through and write.through.target.helper
            if helper and not _is_small(helper) and self._key(write.place) in self._state:
                self._state[self._key(write.place)] = UNKNOWN
        for write, value in assigned:
            key = self._key(write.place)
            self._state.update({each: UNKNOWN for each in self._state if contains(key, each)} | {key: value})
        return truth

    def _assigned(self, write: Write) -> Known:
        step = write.step
        if step.kind is Kind.HANDLER:
            return Opaque.OBJECT
        if write.change is Change.STEP and step.region not in (None, self._replay.loop.region):
            return UNKNOWN
        if type(write.node) is cst.AugAssign:
            return self.operate(write.node, write.node.target, write.node.value)
        is_error = step.handler is not None and any(
            each.place == place_of(write.value) for each in step.handler.reading.writes
        )
        return Opaque.OBJECT if is_error else self.value(write.value)


def _is_small(helper: Frame) -> bool:
    body = helper.scope.body
    return not (body.has_loop or body.is_generator) and len(helper.graph.steps) <= _LARGEST_HELPER


def _is_amount(graph: Graph, place: Place | None) -> bool:
    return any(place in _amounts(step) for step in graph.steps if step.node and place in step.reading.reads)


def _amounts(step: Step) -> Iterator[Place | None]:
    """The places that a step calculates with, or orders."""
    is_header = step.kind in (Kind.NEXT_ITEM, Kind.HANDLER, Kind.CASE)
    for node in walk(step.node) if step.node and not is_header else ():
        match node:
            case cst.BinaryOperation() if not isinstance(node.left, cst.BaseString):
                yield from map(place_of, (node.left, node.right))
            case cst.AugAssign():
                yield from map(place_of, (node.target, node.value))
            case cst.Comparison(comparisons=[right]) if last_name(right.comparator) not in (
                "None",
                "True",
                "False",
            ):
                if not isinstance(right.operator, cst.In | cst.NotIn) and not isinstance(
                    right.comparator, cst.BaseString
                ):
                    yield from map(place_of, (node.left, right.comparator))
            case cst.Call() if last_name(node) in ("min", "max", "range", "sleep"):
                yield from (place_of(each.value) for each in node.args)
