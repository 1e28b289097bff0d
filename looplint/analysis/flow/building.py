"""Builds the control-flow graph of some statements."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import field
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow import raising
from looplint.analysis.flow.graph import Edge, Graph, Kind, Label, Region, Step
from looplint.analysis.names.iterables import is_endless
from looplint.analysis.names.values import name_of
from looplint.deferred import dataclass
from looplint.enums import Enum, auto
from looplint.libraries import exceptions
from looplint.libraries.api import Role
from looplint.source.syntax import Comprehension, clauses, last_name, positional, products

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

# The edges that are waiting for whatever comes next.
Loose = list[tuple[Step, Label]]
_NEVER_FAIL = (cst.Break, cst.Continue, cst.Pass, cst.Assert, cst.Raise)


class _Jump(Enum):
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()
    RAISE = auto()
    FAIL = auto()  # an exception that no `raise` here asked for


_JUMPS: dict[type, _Jump] = {cst.Break: _Jump.BREAK, cst.Continue: _Jump.CONTINUE, cst.Return: _Jump.RETURN}
_BRANCHING = frozenset({cst.If, cst.For, cst.While, cst.Try, cst.TryStar, cst.With, cst.Match, cst.Assert})


@dataclass
class _InLoop:
    head: Step
    breaks: Loose = field(default_factory=list)


@dataclass
class _InTry:
    handlers: list[Step]


@dataclass
class _BeforeFinally:
    waiting: defaultdict[tuple[_Jump, str], Loose] = field(default_factory=lambda: defaultdict(list))


def graph_of_statements(frame: Frame, statements: Sequence[cst.CSTNode]) -> Graph:
    builder = _Builder(frame)
    builder.connect(builder.block(statements, [(builder.graph.entry, Label.NEXT)]), builder.graph.end)
    return builder.graph


def graph_of_comprehension(frame: Frame, node: Comprehension) -> Graph:
    builder = _Builder(frame)
    loose = builder.comprehension(clauses(node), products(node), [(builder.graph.entry, Label.NEXT)])
    builder.connect(loose, builder.graph.end)
    return builder.graph


class _Builder:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.graph = Graph(frame)
        self._around: list[_InLoop | _InTry | _BeforeFinally] = []
        self._region: Region | None = None
        self._conditions: tuple[Step, ...] = ()
        self._contexts: tuple[cst.WithItem, ...] = ()
        self._handler: Step | None = None

    def connect(self, loose: Loose, target: Step) -> None:
        for source, label in loose:
            source.edges.append(Edge(source, target, label))

    def _step(self, kind: Kind, node: cst.CSTNode | None, loose: Loose, source: Step | None = None) -> Step:
        step = self.graph.add(kind, node)
        step.region, step.conditions, step.contexts = self._region, self._conditions, self._contexts
        step.handler, step.source = self._handler, source
        region = self._region
        while region:
            region.members.add(step)
            region = region.parent
        self.connect(loose, step)
        step.is_guarded = _InTry in map(type, self._around)
        if step.is_guarded and node and kind is not Kind.HANDLER and type(node) not in _NEVER_FAIL:
            self._jump(_Jump.FAIL, [(step, Label.RAISED)])
        return step

    def block(self, statements: Sequence[cst.CSTNode], loose: Loose) -> Loose:
        for node in statements:
            if loose:
                loose = self._statement(node, loose)
        return loose

    def _statement(self, node: cst.CSTNode, loose: Loose) -> Loose:
        if type(node) is cst.SimpleStatementLine:
            return self.block(node.body, loose)
        if type(node) not in _BRANCHING:
            return self._simple(node, [(self._step(Kind.ACTION, node, loose), Label.NEXT)])
        match node:
            case cst.If():
                return self._if(node, loose)
            case cst.For() | cst.While():
                return self._loop(node, loose)
            case cst.Try() | cst.TryStar():
                return self._try(node, loose)
            case cst.With():
                return self._with(node, list(node.items), loose)
            case cst.Match():
                return self._match(node, loose)
            case cst.Assert():
                passed, failed, tests = self._condition(node.test, loose)
                outer, self._conditions = self._conditions, (*self._conditions, *tests)
                self._jump(_Jump.RAISE, [(self._step(Kind.JOIN, node, failed), Label.NEXT)], "AssertionError")
                self._conditions = outer
                return passed
        raise AssertionError(type(node))

    def _simple(self, node: cst.CSTNode, loose: Loose) -> Loose:
        if type(node) in _JUMPS:
            self._jump(_JUMPS[type(node)], loose)
        elif type(node) is cst.Raise:
            self._jump(_Jump.RAISE, loose, self._raised_name(node))
        elif type(node) is cst.Expr and type(node.value) is cst.Call and self._never_returns(node.value):
            self._jump(_Jump.RAISE, loose, "SystemExit")
        else:
            return loose
        return []

    def _raised_name(self, node: cst.Raise) -> str:
        name = last_name(node.exc)
        if name[:1].isupper():
            return name
        return self._handler.catches[0] if self._handler and len(self._handler.catches) == 1 else ""

    def _never_returns(self, call: cst.Call) -> bool:
        is_candidate = last_name(call).lstrip("_").startswith(("exit", "quit", "abort", "exec"))
        return is_candidate and self.frame.target(call).api.role is Role.EXIT

    def _jump(self, jump: _Jump, loose: Loose, raised: str = "") -> None:
        for around in reversed(self._around):
            if type(around) is _BeforeFinally:
                around.waiting[jump, raised].extend(loose)
                return
            if type(around) is _InLoop and jump is _Jump.BREAK:
                around.breaks.extend(loose)
                return
            if type(around) is _InLoop and jump is _Jump.CONTINUE:
                self.connect(loose, around.head)
                return
            if (
                type(around) is _InTry
                and jump in (_Jump.RAISE, _Jump.FAIL)
                and self._offer(around, jump, loose, raised)
            ):
                return
        if jump is _Jump.RAISE:
            self.graph.raises.extend((step, raised) for step, _ in loose)
        if jump is not _Jump.FAIL:
            self.connect(loose, self.graph.end)

    def _offer(self, around: _InTry, jump: _Jump, loose: Loose, raised: str) -> bool:
        """Offer an exception to each handler of a `try`. True if one surely takes it."""
        for handler in around.handlers:
            if jump is _Jump.FAIL:
                fitting = [
                    each
                    for each in loose
                    if each[1] is not Label.RAISED or raising.may_reach(each[0], handler)
                ]
                self.connect(fitting, handler)
                if "BaseException" in handler.catches:
                    return True
                if "Exception" in handler.catches and not self._interrupt_is_caught():
                    return True
            elif raising.surely_catches(handler, raised):
                self.connect(loose, handler)
                return True
        return False

    def _interrupt_is_caught(self) -> bool:
        handlers = (handler for each in self._around if type(each) is _InTry for handler in each.handlers)
        return any(not exceptions.INTERRUPTS.isdisjoint(handler.catches) for handler in handlers)

    def _block_under(self, tests: Sequence[Step], statements: Sequence[cst.CSTNode], loose: Loose) -> Loose:
        outer = self._conditions
        self._conditions = (*outer, *tests)
        loose = self.block(statements, loose)
        self._conditions = outer
        return loose

    def _condition(self, node: cst.BaseExpression, loose: Loose) -> tuple[Loose, Loose, tuple[Step, ...]]:
        first = len(self.graph.steps)
        passed, failed = self._test(node, loose)
        tests = tuple(self.graph.steps[first:])
        for test in tests:
            test.operands = tests
        return passed, failed, tests

    def _test(self, node: cst.BaseExpression, loose: Loose) -> tuple[Loose, Loose]:
        if not loose:
            return [], []
        if type(node) is cst.BooleanOperation:
            passed, failed = self._test(node.left, loose)
            if type(node.operator) is cst.And:
                passed, also_failed = self._test(node.right, passed)
                return passed, failed + also_failed
            also_passed, failed = self._test(node.right, failed)
            return passed + also_passed, failed
        if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
            failed, passed = self._test(node.expression, loose)
            return passed, failed
        truth = self.frame.constant_truth(node)
        if truth is not None:
            return (loose, []) if truth else ([], loose)
        step = self._step(Kind.TEST, node, loose)
        return [(step, Label.TRUE)], [(step, Label.FALSE)]

    def _if(self, node: cst.If, loose: Loose) -> Loose:
        after: Loose = []
        branch: cst.If | cst.Else | None = node
        tests: tuple[Step, ...] = ()
        while type(branch) is cst.If:  # a loop, since a chain of `elif` can be long
            passed, loose, tests = self._condition(branch.test, loose)
            after += self._block_under(tests, branch.body.body, passed)
            for test in tests:
                test.ends_chain = branch is not node and branch.orelse is None
            branch = branch.orelse
        return after + (self._block_under(tests, branch.body.body, loose) if branch else loose)

    def _match(self, node: cst.Match, loose: Loose) -> Loose:
        subject = self._step(Kind.TEST, node.subject, loose)
        loose, after = [(subject, Label.NEXT)], []
        for case in node.cases:
            step = self._step(Kind.CASE, case, loose, subject)
            is_default = type(case.pattern) is cst.MatchAs and case.pattern.pattern is None
            step.ends_chain = case is node.cases[-1]
            passed: Loose = [(step, Label.TRUE)]
            loose = [] if is_default else [(step, Label.FALSE)]
            if case.guard:
                passed, failed, _ = self._condition(case.guard, passed)
                loose += failed
            after += self._block_under([subject], case.body.body, passed)
        return after + loose

    def _open(self, node: cst.While | cst.For | cst.CompFor, loose: Loose) -> tuple[Region, Loose, Loose]:
        """Start a loop: its region, the edges into its body, and those that leave at its head."""
        region = Region(node, self._region, contexts=self._contexts)
        if not isinstance(node, cst.While):
            region.iterable = self._step(Kind.ITERABLE, node.iter, loose)
            loose = [(region.iterable, Label.NEXT)]
        self.graph.regions.append(region)
        self._region = region
        region.head = self._step(Kind.JOIN, None, loose)
        loose = [(region.head, Label.NEXT)]
        if isinstance(node, cst.While):
            passed, failed, tests = self._condition(node.test, loose)
            region.guard = list(tests)
            return region, passed, failed
        step = self._step(Kind.NEXT_ITEM, node, loose, region.iterable)
        return (
            region,
            [(step, Label.TRUE)],
            [] if is_endless(self.frame, node.iter) else [(step, Label.FALSE)],
        )

    def _loop(self, node: cst.While | cst.For, loose: Loose) -> Loose:
        region, passed, failed = self._open(node, loose)
        around = _InLoop(region.head)
        self._around.append(around)
        self.connect(self.block(node.body.body, passed), region.head)
        self._around.pop()
        self._region = region.parent
        return around.breaks + (self.block(node.orelse.body.body, failed) if node.orelse else failed)

    def comprehension(self, nested: list[cst.CompFor], made: list[cst.BaseExpression], loose: Loose) -> Loose:
        region, loose, exhausted = self._open(nested[0], loose)
        for each in nested[0].ifs:
            loose, failed, _ = self._condition(each.test, loose)
            self.connect(failed, region.head)
        if nested[1:]:
            loose = self.comprehension(nested[1:], made, loose)
        for product in () if nested[1:] else made:
            loose = [(self._step(Kind.PRODUCT, product, loose), Label.NEXT)]
        self.connect(loose, region.head)
        self._region = region.parent
        return exhausted

    def _with(self, node: cst.With, items: list[cst.WithItem], loose: Loose) -> Loose:
        if not items:
            return self.block(node.body.body, loose)
        item, outer = items[0], self._contexts
        step = self._step(Kind.ACTION, item, loose)
        if node.asynchronous:
            step.reading.suspends = True
            for entered in step.reading.calls:
                entered.is_awaited = True
        self._contexts = (*outer, item)
        call = item.item if type(item.item) is cst.Call and last_name(item.item) == "suppress" else None
        if call and name_of(self.frame.value(call.func)) == "contextlib.suppress":
            handler = self._step(Kind.HANDLER, call, [])
            handler.catches = tuple(map(last_name, positional(call)))
            self._around.append(_InTry([handler]))
            after = [*self._with(node, items[1:], [(step, Label.NEXT)]), (handler, Label.NEXT)]
            self._around.pop()
        else:
            after = self._with(node, items[1:], [(step, Label.NEXT)])
        self._contexts = outer
        return after

    def _try(self, node: cst.Try | cst.TryStar, loose: Loose) -> Loose:
        if not node.finalbody:
            return self._try_except(node, loose)
        before = _BeforeFinally()
        self._around.append(before)
        loose = self._try_except(node, loose)
        self._around.pop()
        # Each way of leaving gets its own copy, so that the paths stay apart.
        for (jump, raised), waiting in before.waiting.items():
            if jump is not _Jump.FAIL or any(type(each) is _InTry for each in self._around):
                self._jump(jump, self.block(node.finalbody.body.body, waiting), raised)
        return self.block(node.finalbody.body.body, loose)

    def _try_except(self, node: cst.Try | cst.TryStar, loose: Loose) -> Loose:
        excepts: Sequence[cst.ExceptHandler | cst.ExceptStarHandler] = node.handlers
        handlers = [self._step(Kind.HANDLER, each, []) for each in excepts]
        for step, each in zip(handlers, excepts, strict=True):
            step.catches = raising.caught_names(each.type)
        self._around.extend([_InTry(handlers)] if handlers else [])
        loose = self.block(node.body.body, loose)
        if handlers:
            self._around.pop()
        after = self.block(node.orelse.body.body, loose) if node.orelse else loose
        outer = self._handler
        for step, each in zip(handlers, excepts, strict=True):
            self._handler = step
            after = after + self.block(each.body.body, [(step, Label.NEXT)])
        self._handler = outer
        return after
