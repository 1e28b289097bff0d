"""Collects one fix's edits. Each names a LibCST node, and changes no text but that node's."""

from __future__ import annotations

import builtins
import keyword
import re
from functools import cached_property
from itertools import chain, count, pairwise
from typing import TYPE_CHECKING

import libcst as cst

from looplint.choices import Choices
from looplint.findings import Edit, Fix, Span
from looplint.fixes import UnfixableError, imports
from looplint.fixes.layout import Layout, indentation_of
from looplint.source.syntax import walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_LEVEL = "    "  # one level of indentation, in the code that a fix hands in
_COMMENT = re.compile(r"#.*")
_WORD = re.compile(r"\w+")
_Block = cst.For | cst.While | cst.If | cst.Else | cst.Try | cst.With | cst.ExceptHandler | cst.FunctionDef


class Editor(Layout):
    """Lines are handed in with no indentation of their own, and with four spaces a level below that.

    Text that is put at the same place comes out in the order of the calls.
    """

    def __init__(self, frame: Frame, anchor: cst.CSTNode, choices: Choices) -> None:
        super().__init__(frame.module.source)
        self.frame = frame
        self.choices = choices
        self._anchor = anchor
        self._edits: list[Edit] = []
        self._claimed: set[str] = set()
        self._spellings: dict[str, str] = {}

    # Ending

    def safe(self, message: str) -> Fix:
        """For edits that leave a correct program's behaviour as it is."""
        written = "".join(each.content for each in self._edits)
        comments = (
            found for each in self._edits for found in _COMMENT.findall(each.span.text_in(self.lines))
        )
        return Fix(message, all(each in written for each in comments), self._merged())

    def unsafe(self, message: str) -> Fix:
        """For edits that choose a number or change behaviour."""
        return Fix(message, False, self._merged())

    def _merged(self) -> tuple[Edit, ...]:
        merged: list[Edit] = []
        for edit in sorted(self._edits, key=lambda each: each.span):
            if merged and merged[-1].span == edit.span and not edit.span.text_in(self.lines):
                edit = Edit(edit.span, merged.pop().content + edit.content)
            merged.append(edit)
        for one, other in pairwise(merged):
            if (other.span.line, other.span.column) < (one.span.end_line, one.span.end_column):
                raise UnfixableError
        return tuple(merged)

    # Names

    @property
    def uses_runner(self) -> bool:
        if self.choices.use_runner is None:
            return self.frame.module.program.project.depends_on_looplint
        return self.choices.use_runner

    @cached_property
    def awaits_at_top_level(self) -> bool:
        """As a statement in a notebook may."""
        tops = (each for each in self.ancestors(self._anchor) if type(each) is not cst.Module)
        return not self.frame.scope.function and any(
            type(node) is cst.Await for node in walk([self._anchor, *tops][-1])
        )

    def free_name(self, *wishes: str) -> str:
        """The first that the code does not use, or else the first with a number."""
        numbered = (f"{wishes[0]}_{number}" for number in count(2))
        name = next(each for each in chain(wishes, numbered) if self._is_free(each, self._local_words))
        self._claimed.add(name)
        return name

    def imported(self, dotted: str) -> str:
        """How to write `time.sleep`, say, here. The import is added if it is missing."""
        if dotted not in self._spellings:
            module, _, name = dotted.rpartition(".")
            if module in self._spellings:
                return f"{module}.{name}"
            spelling = imports.existing(self.frame, dotted, self.span(self._anchor).line)
            if spelling is None:
                spelling, edit = imports.added(self.frame, dotted, self._is_free_global, self._free_global)
                self._add_import(edit)
                self._claimed.add(spelling.partition(".")[0])
                if spelling == dotted:
                    self._spellings[module] = module
            self._spellings[dotted] = spelling
        return self._spellings[dotted]

    def _add_import(self, edit: Edit) -> None:
        """Modules that are imported at the same place go in order, with one gap round them all."""
        for index, other in enumerate(self._edits):
            old, new = other.content.strip(), edit.content.strip()
            if other.span == edit.span and old.startswith("import ") and new.startswith("import "):
                both = "\n".join(sorted([*old.split("\n"), new]))
                self._edits[index] = Edit(edit.span, other.content.replace(old, both))
                return
        self._edits.append(edit)

    def builtin(self, name: str) -> str:
        if self.frame.owner(name):
            raise UnfixableError
        return name

    def _is_free(self, name: str, used: set[str]) -> bool:
        return not (
            name in used or name in self._claimed or name in vars(builtins) or keyword.iskeyword(name)
        )

    def _is_free_global(self, name: str) -> bool:
        module = self.frame.module
        # A star import may bring the name, which is then used with no binding in sight.
        is_starred = bool(module.scope.bindings("*")) and name in self.source.index.words
        is_bound = self.frame.owner(name) or name in module.source.index.declared_shared
        return self._is_free(name, set()) and not (is_starred or is_bound)

    def _free_global(self, wish: str) -> str:
        return next(filter(self._is_free_global, chain([wish], (f"{wish}_{number}" for number in count(2)))))

    @cached_property
    def _local_words(self) -> set[str]:
        functions = [each for each in self.ancestors(self._anchor) if type(each) is cst.FunctionDef]
        if not functions:
            return self.source.index.words
        known = self._fragment(functions[-1]).words
        if functions[-1] not in known:
            known[functions[-1]] = self._words_in(functions[-1])
        return known[functions[-1]]

    def _words_in(self, function: cst.FunctionDef) -> set[str]:
        nodes = list(walk(function))
        shared = (
            each.name for node in nodes if isinstance(node, cst.Global | cst.Nonlocal) for each in node.names
        )
        imported = (
            word
            for node in nodes
            if isinstance(node, cst.Import | cst.ImportFrom)
            for word in _WORD.findall(self.text(node))
        )
        return {*(each.value for each in (*nodes, *shared) if type(each) is cst.Name), *imported}

    # Expressions

    def replace(self, place: cst.CSTNode | Span, code: str) -> None:
        """Brackets round an expression stay."""
        self._edits.append(Edit(place if isinstance(place, Span) else self.span(place), code))

    def wrap(self, node: cst.BaseExpression, before: str, after: str = "") -> None:
        """Puts text on either side of an expression, outside its brackets."""
        span = self.outer_span(node)
        if before:
            self._insert(span.line, span.column, before)
        if after:
            self._insert(span.end_line, span.end_column, after)

    def name_caught(self, caught: cst.BaseExpression, name: str) -> None:
        """Adds an `as` to a handler. `except A, B:` then needs brackets."""
        is_bare = type(caught) is cst.Tuple and not caught.lpar
        self.wrap(caught, "(" * is_bare, f"{')' * is_bare} as {name}")

    def add_argument(self, call: cst.Call, code: str) -> None:
        """As the last one, or before a `**`. It gets a line of its own if the others have."""
        spread = next((each for each in call.args if each.star == "**"), None)
        if not call.args:
            end = self.span(call)
            self._insert(end.end_line, end.end_column - 1, code)
            return
        last = spread or call.args[-1]
        start, end = self.span(last), self.outer_span(last.value)
        indentation = self.lines[start.line - 1][: start.column - 1]
        separator = f",\n{indentation}" if indentation.isspace() and self._is_one_a_line(call) else ", "
        if spread:
            self._insert(start.line, start.column, code + separator)
        elif type(last.value) is cst.GeneratorExp and not last.value.lpar:
            self.wrap(last.value, "(", f"), {code}")
        elif (
            "\n" in separator
            and isinstance(last.comma, cst.Comma)
            and self.span(call).end_line > end.end_line
        ):
            self._insert(end.end_line + 1, 1, f"{indentation}{code},\n")  # below a comment on the last one
        else:
            self._insert(end.end_line, end.end_column, separator + code)

    def _is_one_a_line(self, call: cst.Call) -> bool:
        return len({self.span(each).line for each in call.args}) == len(call.args)

    def _insert(self, line: int, column: int, text: str) -> None:
        self._edits.append(Edit(Span(line, column, line, column), text))

    # Statements

    def insert_before(self, node: cst.CSTNode, *lines: str) -> None:
        """Before the statement that holds a node, and before the comments on it."""
        statement = self.statement(node)
        self._insert(
            self.first_line(statement), 1, self._indented(statement, self.indentation(statement), lines)
        )

    def insert_after(self, node: cst.CSTNode, *lines: str) -> None:
        """After the statement that holds a node. A first line of `else:` extends that statement."""
        statement = self.statement(node)
        self._insert_below(
            self.last_line(statement), self._indented(statement, self.indentation(statement), lines)
        )

    def prepend_to(self, owner: _Block, *lines: str) -> None:
        self.insert_before(self.body_of(owner)[0], *lines)

    def append_to(self, owner: _Block, *lines: str) -> None:
        self.insert_after(self.body_of(owner)[-1], *lines)

    def body_of(self, owner: _Block) -> list[cst.BaseStatement]:
        if not isinstance(owner.body, cst.IndentedBlock):
            raise UnfixableError
        return list(owner.body.body)

    def replace_statement(self, node: cst.CSTNode, *lines: str) -> None:
        """Of a simple statement, the comments stay."""
        statement = self.statement(node)
        self.replace(statement, self._indented(statement, self.indentation(statement), lines).strip())

    def replace_header(self, loop: cst.While | cst.For, header: str) -> None:
        """All before the colon."""
        start, end = self.span(loop), self.outer_span(loop.test if isinstance(loop, cst.While) else loop.iter)
        self.replace(Span(start.line, start.column, end.end_line, end.end_column), header)

    def remove(self, node: cst.CSTNode) -> list[str]:
        """Takes out the statement that holds a node. Returns its lines and comments, to insert elsewhere."""
        statement = self.statement(node)
        first, last = self.first_line(statement), self.last_line(statement)
        indentation = self.indentation(statement)
        block = self.parent(statement)
        if isinstance(block, cst.IndentedBlock) and len(block.body) == 1:
            self.replace(Span(first, 1, last, len(self.lines[last - 1]) + 1), f"{indentation}pass")
        else:
            self.replace(
                Span(first - 1, len(self.lines[first - 2]) + 1, last, len(self.lines[last - 1]) + 1), ""
            )
        return self.copy(statement)

    def copy(self, statement: cst.BaseStatement) -> list[str]:
        """Its lines and comments, to insert elsewhere."""
        if any(type(each) in _STRINGS and "\n" in self.text(each) for each in walk(statement)):
            raise UnfixableError  # putting it at another depth would change the string
        first, last = self.first_line(statement), self.last_line(statement)
        indentation, unit = self.indentation(statement), self.indent_unit(statement)
        return [
            _reindented(line.removeprefix(indentation), unit, _LEVEL) for line in self.lines[first - 1 : last]
        ]

    def _indented(self, near: cst.CSTNode, indentation: str, lines: tuple[str, ...]) -> str:
        unit = self.indent_unit(near)
        return "".join(
            f"{indentation}{_reindented(line, _LEVEL, unit)}\n" if line else "\n" for line in lines
        )

    def _insert_below(self, line: int, text: str) -> None:
        if line < len(self.lines):
            self._insert(line + 1, 1, text)
        else:  # the file has no last line end, and keeps it so
            self._insert(line, len(self.lines[-1]) + 1, "\n" + text.removesuffix("\n"))


_STRINGS = (cst.SimpleString, cst.FormattedString, cst.TemplatedString)


def _reindented(line: str, old: str, new: str) -> str:
    levels = len(indentation_of(line)) // len(old)
    return new * levels + line[levels * len(old) :]


def number(value: float) -> str:
    """As a person would type it."""
    whole = int(value) if value == int(value) else value
    return f"{whole:_}" if value >= 10_000 else str(whole)
