"""One file under analysis: its scopes, and the frames made for them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.definition import Definition
from looplint.analysis.flow.building import graph_of_comprehension, graph_of_statements
from looplint.analysis.loop import Loop
from looplint.analysis.names import orm
from looplint.analysis.names.frames import Frame
from looplint.analysis.names.scopes import Block, Scope
from looplint.analysis.names.targets import passed
from looplint.analysis.names.usage import Mentions, Use
from looplint.analysis.names.values import DATA, PENDING, Class, Constant, External, Function, Instance, Value
from looplint.analysis.scout import counterparts
from looplint.analysis.scout.scout import MAX_CALL_DEPTH
from looplint.analysis.signs.excerpt import Excerpt
from looplint.analysis.signs.prospects import Prospects
from looplint.caching import cached_property
from looplint.libraries import standard
from looplint.source.file import SourceFile
from looplint.source.syntax import is_spread, last_name

if TYPE_CHECKING:
    from looplint.analysis.models.layout import Layout
    from looplint.analysis.program import Program

_NEAR_LINES = 24  # the length of a near helper's helper; it shrinks with each further call


class Module:
    def __init__(self, program: Program, source: SourceFile) -> None:
        self.program = program
        self.source = source
        self.scope = Scope(source, entries=source.entries)
        self.prospects = Prospects(source, program.scout)
        self.uses: dict[str, list[Use]] = {}
        self.mentions: dict[Block, Mentions] = {}
        self.layouts: dict[int, Layout] = {}  # by the identity of a block's statements
        self._frames: dict[object, Frame] = {}
        self._lineages: dict[Scope, list[Scope | External]] = {}

    def parts(self) -> list[Frame | Scope]:
        return [*self._frames.values(), *self.scope.descendants()]

    @cached_property
    def may_count_for_ever(self) -> bool:
        return self.source.index.has_code(*standard.SIGNS_OF_ENDLESS_ITERABLES)

    def imports(self, *modules: str) -> bool:
        return self.source.imports(*modules)

    def excerpts(self, *, only_with_loops: bool = False) -> Iterator[Excerpt]:
        for entry, outer in self.prospects.catalogue.classes.items():
            if entry.loops or not (only_with_loops or entry.imports):
                yield Excerpt(self.prospects, entry, outer)

    def loops(self, code: Excerpt) -> Iterator[Loop]:
        """Inner loops come before the loop that holds them."""
        for scope, block in self._blocks(code):
            frame = self.frame(scope)
            graphs = [graph_of_comprehension(frame, each) for each in reversed(block.comprehensions)]
            if block.has_loop:
                graphs.append(frame.graph if scope.function else graph_of_statements(frame, block.statements))
            for graph in graphs:
                yield from (Loop(graph, region, code) for region in reversed(graph.regions))

    def loops_of(self, frame: Frame) -> list[Loop]:
        """The loop statements of a helper, as one call sets it up."""
        entry = frame.scope.entry
        code = entry and Excerpt(self.prospects, entry, ())
        return [Loop(frame.graph, region, code) for region in frame.graph.regions] if code else []

    def definitions(self, code: Excerpt) -> Iterator[Definition]:
        """The functions and classes of an excerpt. An outlined class comes with its first member."""
        scopes = [scope for scope, _ in self._blocks(code)]
        is_first_member = bool(code.classes) and code.classes[-1].members[0] is code.entry
        return (Definition(self.frame(scope)) for scope in scopes[0 if is_first_member else 1 :])

    def _blocks(self, code: Excerpt) -> Iterator[tuple[Scope, Block]]:
        scope: Scope | None = self.scope
        for each in code.classes:
            scope = scope and scope.outlined_class(each)
        return scope.blocks_in(code.entry) if scope else iter(())

    def frame(self, scope: Scope, arguments: dict[str, Value] | None = None, depth: int = 0) -> Frame:
        """The scope may be that of another module."""
        if scope.source is not self.source:
            return self.program.module_of(scope.source).frame(scope, arguments, depth)
        key = (scope, depth, *arguments.items()) if arguments else (scope, depth)
        if key not in self._frames:
            self._frames[key] = Frame(self, scope, arguments or {}, depth)
        return self._frames[key]

    def enter(self, caller: Frame, function: Function, call: cst.Call | None) -> Frame | None:
        """The frame of a helper as one call sets it up, if the analysis is to follow that call."""
        scope = function.scope
        if caller.depth >= MAX_CALL_DEPTH or scope is caller.scope or _is_stub(scope):
            return None
        if caller.depth > 1 and _calls_back(scope, caller.scope):
            return None
        given = passed(function, call) if call else {}
        if _is_far(scope, caller) and not self._is_worth_following(caller, function, given):
            return None
        arguments: dict[str, Value] = {}
        if scope.receiver and type(function.receiver) is Instance and "classmethod" not in scope.decorators:
            arguments[scope.receiver] = function.receiver
        for parameter in scope.parameters:
            name = parameter.name.value
            if name in given:
                value = caller.value(given[name])
            elif parameter.default and call and not is_spread(call):
                value = self.frame(scope.parent or self.scope).value(parameter.default)
            else:
                continue
            if value is not None and value is not PENDING:
                arguments[name] = _coarse(value)
        return self.frame(scope, arguments, caller.depth + 1 + caller.levels_skipped)

    def _is_worth_following(
        self, caller: Frame, function: Function, given: dict[str, cst.BaseExpression]
    ) -> bool:
        """A far helper: for IO and pauses, or for the exits and counters of a loop that may not end."""
        if caller.depth == 0 and caller.module is self.program.checked and caller.scope.body.may_repeat:
            return True
        arguments = {name: caller.value(each) for name, each in given.items()}
        return counterparts.is_worth_following(self.program.scout, function, arguments)

    def lineage(self, scope: Scope) -> list[Scope | External]:
        """A class and its bases, nearest first."""
        if scope.source is not self.source:
            return self.program.module_of(scope.source).lineage(scope)
        if scope not in self._lineages:
            found = self._lineages[scope] = [scope]
            outer = self.frame(scope.parent or self.scope)
            for base in scope.node.bases if isinstance(scope.node, cst.ClassDef) else ():
                value = outer.value(base.value.value if type(base.value) is cst.Subscript else base.value)
                if type(value) is External:
                    found.append(value)
                elif type(value) is Class:
                    found.extend([each for each in self.lineage(value.scope) if each not in found])
        return self._lineages[scope]


def _is_far(callee: Scope, caller: Frame) -> bool:
    """In another file, or too long for how deep it is called, to be parsed without the scout's word."""
    entry = callee.entry
    if callee.source is not caller.scope.source:
        return True
    if entry is None or entry is caller.scope.entry:
        return False
    return caller.depth > 0 and (entry.last - entry.first) * caller.depth > _NEAR_LINES


def _calls_back(callee: Scope, caller: Scope) -> bool:
    """Following functions that call each other, as an interpreter's do, multiplies at every level."""
    entry = callee.entry
    if (
        entry is None
        or callee.source is not caller.source
        or entry is caller.entry
        or callee.name == caller.name
    ):
        return False
    if caller.name not in callee.source.text_of(entry):  # far quicker than making the plain text
        return False
    text = callee.source.plain_text_of(entry)
    return any(
        f"{start}{caller.name}(" in text for start in ((f"{callee.receiver}.",) if caller.receiver else " ([")
    )


def _coarse(value: Value) -> Value:
    """Calls that differ only in some text share a frame."""
    if type(value) is Constant and isinstance(value.value, str) and not orm.is_sql(value.value):
        return DATA
    return value


def _is_stub(scope: Scope) -> bool:
    """A body that is there to be overridden says nothing about what will run."""
    assert scope.function
    for line in reversed(scope.function.body.body):
        for statement in line.body if type(line) is cst.SimpleStatementLine else [line]:
            if type(statement) not in (cst.Pass, cst.Expr, cst.Raise):
                return False
            match statement:
                case cst.Pass() | cst.Expr(value=cst.Ellipsis() | cst.SimpleString()):
                    pass
                case cst.Raise(exc=raised) if last_name(raised) == "NotImplementedError":
                    pass
                case _:
                    return False
    return True
