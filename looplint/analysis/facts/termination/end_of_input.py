"""Runs a loop with its read at the end of the input, to see if it comes back to where it was.

A test of something that stays the same may go either way, and one way that spins is enough. A test of
something unknown must spin both ways. Anything that may pause, raise or change the stream ends the run.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.termination import terms
from looplint.analysis.facts.termination.evaluation import Evaluator
from looplint.analysis.facts.termination.reads import Read, read_by
from looplint.analysis.facts.termination.terms import Escape, Known, Raised, Steady, Term
from looplint.analysis.flow import raising
from looplint.analysis.flow.cycles import making
from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Kind, Label, Step
from looplint.analysis.names.iterables import asked_until_sentinel
from looplint.analysis.names.targets import Target, passed
from looplint.analysis.names.values import External, name_of
from looplint.deferred import dataclass
from looplint.libraries import streams, vocabulary
from looplint.libraries.api import Role
from looplint.libraries.streams import End
from looplint.source.syntax import is_spread, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

# Past these the answer is "none found".
_MAX_RUNS = 200
_MAX_STEPS = 600
_MAY_READ = frozenset({Role.TAKE, Role.UNKNOWN, Role.PURE, Role.LOCAL})
_READ_NAMES = frozenset(name.rpartition(".")[2] for name in streams.ENDS)


@dataclass(frozen=True)
class Spin:
    call: Call
    read: Read
    tests: dict[Step, bool]  # those that could have ended the loop, and how each comes out
    idle_handler: Step | None  # it waits for an exception that the read never raises


def find(loop: Loop) -> Spin | None:
    if loop.is_counted:
        return None
    for call in loop.calls:
        is_candidate = call.role in _MAY_READ and (call.name in _READ_NAMES or call.role is Role.TAKE)
        if is_candidate and not call.is_in_helpers_loop and (read := read_by(call.frame, call.node)):
            handler = _handler_for_the_end(call)
            if (handler and read.is_doubtful) or _drains(loop, call):
                continue
            if (run := _search(loop, call, read, (), count())) and not _ends_otherwise(loop):
                deciding = {each.step for each in loop.exits.decisions}
                tests = {step: outcome for step, outcome in run.tests.items() if step in deciding}
                return Spin(call, read, tests, handler)
    return None


def _drains(loop: Loop, read: Call) -> bool:
    """It throws away what is waiting until the read would block, as with a wake-up pipe."""
    return (
        type(read.step.node) is cst.Expr
        and read.step.node.value is read.node
        and any(
            streams.WOULD_BLOCK in edge.target.catches and edge.target not in loop.cycling
            for edge in read.step.edges
        )
    )


def _ends_otherwise(loop: Loop) -> bool:
    """`poll` reports the end of a stream as an event of its own, which the loop may ask for."""
    tests = (each.step.node for each in loop.exits.decisions if each.step.is_test)
    named = (last_name(node) for test in tests if test for node in walk(test))
    return any(name.endswith(streams.HANG_UP) for name in named) or _counts_passes(loop)


def _counts_passes(loop: Loop) -> bool:
    """A cap on passes ends the spin. It counts even if a caller can switch it off."""
    return any(
        type(write.value) is cst.Integer and not loop.cycle(avoid=making([write]))
        for bound in loop.bounds.all
        for write in bound.moves
        if bound.decision.is_final and write.step.region is loop.region
    )


def _handler_for_the_end(call: Call) -> Step | None:
    targets = (edge.target for each in call.chain for edge in each.step.edges)
    return next((step for step in targets if any(map(streams.RAISED_AT_END.search, step.catches))), None)


class _Fork(Exception):
    """The run has come to a question that it was given no answer for."""

    def __init__(self, *, is_free: bool) -> None:
        self.is_free = is_free


def _search(loop: Loop, call: Call, read: Read, answers: Sequence[bool], runs: Iterator[int]) -> _Run | None:
    """A run that begins with these answers and spins."""
    if next(runs) > _MAX_RUNS:
        return None
    run = _Run(loop, call, read, answers)
    try:
        run.until_it_repeats()
    except (Escape, Raised):
        return None
    except _Fork as fork:
        first = _search(loop, call, read, (*answers, False), runs)
        is_settled = (first is not None) == fork.is_free
        return first if is_settled else _search(loop, call, read, (*answers, True), runs)
    return run


class _Run(Evaluator):
    def __init__(self, loop: Loop, call: Call, read: Read, answers: Sequence[bool]) -> None:
        super().__init__(loop.graph, blurs_bytes=read.end is End.EITHER)
        self._loop, self._call, self._read = loop, call, read
        self._answers = iter(answers)
        self._settled: dict[Hashable, bool] = {}
        self._fuel = iter(range(_MAX_STEPS))
        self._stream: Term = None
        self._has_read = False
        self._entered: set[Step] = set()  # the inner `for` loops that have had their item
        self._result: Term = None
        self.tests: dict[Step, bool] = {}

    def until_it_repeats(self) -> None:
        loop = self._loop
        before: dict[Hashable, Term] = {}
        for lap in count():
            self._has_read, self.tests, mutations = False, {}, len(self.mutated)
            step = self._after(loop.head)
            while step is not loop.head:
                if step not in loop.cycling:
                    raise Escape
                step = self._after(step)
            if not self._has_read:
                raise Escape
            # Only after the first pass is it known which value is the stream.
            if lap and self.store == before and len(self.mutated) == mutations:
                return
            # What still changes after the first passes, such as a count, may come to anything.
            self.store.update({key: None for key in before if lap > 1 and self.store.get(key) != before[key]})
            before = dict(self.store)

    def _answer(self, *, is_free: bool) -> bool:
        answer = next(self._answers, None)
        if answer is None:
            raise _Fork(is_free=is_free)
        return answer

    def truth(self, term: Term) -> bool:
        if type(term) is Known:
            if term.shows_end and self._read.is_doubtful:
                # It knows that a read can be empty. If it then goes on, this stream has no end.
                raise Escape
            return bool(term.value)
        if type(term) is not Steady:
            return self._answer(is_free=False)
        if term.key not in self._settled:
            self._settled[term.key] = self._answer(is_free=True)
        return self._settled[term.key] != term.is_negated

    # Steps

    def _after(self, step: Step) -> Step:
        if next(self._fuel, None) is None:
            raise Escape
        try:
            label = self._take(step)
        except Raised as raised:
            handlers = [edge.target for edge in step.edges if edge.label is Label.RAISED]
            for handler in handlers:
                if any(raising.surely_catches(handler, name) for name in raised.names):
                    return handler
            raise
        following = next((edge.target for edge in step.edges if edge.label is label), None)
        if following is None:
            raise Escape
        return following

    def _take(self, step: Step) -> Label:
        frame, node = step.frame, step.node
        if step.kind is Kind.CASE:
            raise Escape
        if step.kind is Kind.TEST and node:
            self.tests[step] = self.truth(self.evaluate(frame, node))
        elif type(node) is cst.For:
            self.tests[step] = self._next_item(step, node)
        elif type(node) is cst.Return:
            self._result = self.evaluate(frame, node.value) if node.value else Known(None)
        elif step.kind is Kind.ACTION:
            self.execute(frame, node)
        return {True: Label.TRUE, False: Label.FALSE, None: Label.NEXT}[self.tests.get(step)]

    def _next_item(self, step: Step, node: cst.For) -> bool:
        frame = step.frame
        if asked := asked_until_sentinel(frame, node.iter):
            item = (
                self.evaluate(frame, asked.body) if type(asked) is cst.Lambda else self._read_at(frame, asked)
            )
            self.assign(frame, node.target, item)
            sentinel = self.evaluate(frame, cst.ensure_type(node.iter, cst.Call).args[1].value)
            return not self.truth(terms.compared(cst.Equal, item, sentinel))
        if step is self._loop.next_item:
            self.assign(frame, node.target, None)
            return True
        self._entered ^= {step}
        if step not in self._entered:
            return False
        items = self.evaluate(frame, node.iter)
        if node.asynchronous or items is None:
            raise Escape
        if not self.truth(items):
            self._entered.remove(step)
            return False
        first = terms.item(items, [Known(0)], is_slice=False)
        self.assign(frame, node.target, first)
        return True

    # Calls

    def call(self, frame: Frame, node: cst.Call) -> Term:
        if node is self._call.node or read_by(frame, node):
            return self._read_at(frame, node)
        target = frame.target(node)
        if target.helper:
            return self._enter(frame, node, target)
        given = [self.evaluate(frame, each.value) for each in node.args]
        name, role = name_of(target.callee), target.api.role
        if name in streams.TRANSPARENT and given:
            return given[0]
        if (
            role is Role.LOG
            or (role is Role.DEADLINE and name)
            or (role is Role.SLEEP and given == [Known(0)])
        ):
            return None
        if name in streams.SELECTORS or role is Role.CLOCK or (role is Role.SIGNAL and not target.api.blocks):
            # Until the deadline or the signal comes, the loop spins. But so would one that polls a device.
            return None if self._read.is_doubtful else Steady(node)
        if name in streams.SEARCHES:
            origin = target.callee.origin if type(target.callee) is External else None
            source = positional(origin.node)[:1] if origin else []
            pattern = [self.evaluate(origin.frame, each) for each in source] if origin else []
            return terms.searched([*pattern, *given])
        if name in streams.REJECTS_EMPTY and any(map(terms.is_nothing, given[:2])):
            raise Raised(*streams.REJECTS_EMPTY[name])
        if name and role is Role.PURE and not target.is_guess and "()" not in name:
            if target.api.may_reject and None in given:
                raise Escape
            if self._stream is not None and self._stream in given:
                return None  # `len(stream)` may be what is left of it
            return terms.applied(name, given)
        if type(node.func) is not cst.Attribute:
            raise Escape
        return self._method(frame, node.func, role, given)

    def _method(self, frame: Frame, function: cst.Attribute, role: Role, given: list[Term]) -> Term:
        name = function.attr.value
        if role is Role.GROW:
            if not (name.startswith("extend") and all(map(terms.is_nothing, given))):
                self.mutate(frame, function.value)
            return Known(None)
        if name in streams.SINKS:
            return None
        if name in terms.METHODS or role in (Role.PURE, Role.PEEK):
            return terms.method(name, self.evaluate(frame, function.value), given)
        if vocabulary.is_report(name):
            return None
        raise Escape

    def _read_at(self, frame: Frame, node: cst.BaseExpression) -> Term:
        read = read_by(frame, node)
        function = node.func if type(node) is cst.Call else node
        is_method = type(function) is cst.Attribute and name_of(frame.value(function)) != "os.read"
        holder = function.value if is_method and type(function) is cst.Attribute else None
        given = positional(node) if type(node) is cst.Call else []
        stream = self.evaluate(frame, holder or next(iter(given), function))
        if read is None or stream is None or self._stream not in (None, stream):
            raise Escape  # another stream may still have data to wait for
        self._stream = stream
        self._has_read |= node is self._call.node
        return Known(read.value, is_from_end=True, shows_end=True)

    def _enter(self, frame: Frame, node: cst.Call, target: Target) -> Term:
        helper, function = target.helper, target.function
        assert helper and function
        scope = helper.scope
        is_plain = scope.decorators <= {"staticmethod", "classmethod"} and not scope.body.is_generator
        if function is not target.callee or is_spread(node) or not is_plain:
            raise Escape
        given = {name: self.evaluate(frame, each) for name, each in passed(function, node).items()}
        if scope.receiver not in given and type(node.func) is cst.Attribute:
            is_super = last_name(node.func.value) == "super"
            given[scope.receiver] = self.evaluate(
                frame, cst.Name(frame.scope.receiver or "super") if is_super else node.func.value
            )
        for parameter in scope.parameters:
            name, default = parameter.name.value, parameter.default
            self.store[scope, name] = (
                given.get(name) if name in given or not default else self.evaluate(helper, default)
            )
        graph = helper.graph
        result: Term = Known(None)
        raises, step = dict(graph.raises), graph.entry
        while step is not graph.end:
            if step in raises:
                raise Raised(raises[step])
            has_returned, step = step.is_return, self._after(step)
            result = self._result if has_returned else result
        return result
