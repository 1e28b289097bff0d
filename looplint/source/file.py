"""One file's text, the LibCST trees of its parts, and where their nodes are."""

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import libcst as cst

from looplint.caching import cached_property
from looplint.errors import UnreadableError
from looplint.findings import Span
from looplint.source import limits, older, templates
from looplint.source.index import TextIndex
from looplint.source.outline import Entry, leaves, outline
from looplint.source.parsing import parse_sharing_blanks
from looplint.source.plain import plain_lines
from looplint.source.positions import Positions
from looplint.source.spelling import parse_as_written
from looplint.source.syntax import children, header_ends, walk

_REJECTIONS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, SyntaxError)
_INDENTATION = re.compile(r"[ \t]*")
_UP_TO_A_FORM_FEED = re.compile(r"^[ \t\f]*\f", re.MULTILINE)


@dataclass(eq=False)
class Fragment:
    tree: cst.Module
    line_offset: int
    margins: Mapping[int, int] = field(default_factory=dict)  # by line, the characters that the tree lacks
    words: dict[cst.FunctionDef, set[str]] = field(default_factory=dict)  # the names that fixes must avoid

    @cached_property
    def positions(self) -> Positions:
        # A dear step, so it is taken only for a fragment that has a finding.
        return Positions(self.tree)

    @cached_property
    def parents(self) -> dict[int, cst.CSTNode]:
        return {id(child): node for node in walk(self.tree) for child in children(node)}

    def span(self, opening: cst.CSTNode, closing: cst.CSTNode) -> Span:
        start, end = (
            (line + self.line_offset, column + 1 + self.margins.get(line, 0))
            for line, column in (self.positions.start(opening), self.positions.end(closing))
        )
        return Span(*start, *end)


class SourceFile:
    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path  # absolute
        self.rejected: list[UnreadableError] = []
        self._fragments: dict[Entry, Fragment] = {}
        self._holders: dict[int, Fragment] = {}  # by the identity of a node
        self._unindexed: list[Fragment] = []
        self._by_name: dict[int, dict[str, list[Entry]]] = {}
        self._plain_lines: dict[Entry, list[str]] = {}
        self.parsed_lines = 0
        self._older_text: str | None = None  # if `ast` cannot read the text as it is
        self.entries = self._outline()

    @cached_property
    def lines(self) -> list[str]:
        return self.index.lines

    @cached_property
    def index(self) -> TextIndex:
        return TextIndex(self.text)

    @cached_property
    def ast_lines(self) -> list[str]:
        """The lines as `ast` can read them: with newer syntax than this Python's respelled."""
        return self.lines if self._older_text is None else self._older_text.split("\n")

    def entries_by_name(self, entries: Sequence[Entry]) -> Mapping[str, list[Entry]]:
        """Of the module's entries, or a class's."""
        if (found := self._by_name.get(id(entries))) is None:
            found = self._by_name[id(entries)] = {}
            for entry in entries:
                for name in entry.names if entry.is_definition else dict.fromkeys(entry.names):
                    found.setdefault(name, []).append(entry)
        return found

    def imports(self, *modules: str) -> bool:
        prefixes = tuple(f"{module}." for module in modules)
        return any(name.startswith(prefixes) for name in self._imported)

    @cached_property
    def _imported(self) -> list[str]:
        """Each with a dot after it."""
        bound = (
            name for entry, _ in leaves(self.entries) for _, name in (*entry.imports, *entry.inner_imports)
        )
        return [f"{name}." for name in (*bound, *self.index.modules_imported)]

    def lines_assigning(self, attribute: str) -> list[int]:
        """Kept when the file shrinks, since every search through a class's bases asks for it."""
        return self._assigned_attributes.get(attribute, [])

    def lines_sharing(self, name: str) -> list[int] | None:
        """Those that declare it `global` or `nonlocal`."""
        return self._declared_shared.get(name)

    @cached_property
    def _declared_shared(self) -> dict[str, list[int]]:
        return self.index.declared_shared

    @cached_property
    def _assigned_attributes(self) -> dict[str, list[int]]:
        return self.index.assigned_attributes

    def _outline(self) -> list[Entry]:
        limits.refuse_large_file(len(self.text))
        limits.refuse_long_imports(self.lines)
        try:
            with limits.room_to_recurse(limits.FRAMES_TO_PARSE):
                tree, understood = older.parsed(self.text)
        except SyntaxError as error:
            line, column = error.lineno or 1, max(error.offset or 1, 1)
            raise UnreadableError(f"syntax error: {error.msg}", line, column) from error
        except ValueError as error:
            raise UnreadableError(f"cannot parse the file: {error}") from error
        except (RecursionError, MemoryError) as error:  # the latter is how its parser says so
            raise limits.too_deep() from error
        self._older_text = None if understood is self.text else understood
        limits.refuse_deep_nesting(tree, self.ast_lines)
        return outline(tree, self.index if self._older_text is None else TextIndex(understood))

    def forget_trees(self) -> None:
        self._fragments, self._holders, self._unindexed = {}, {}, []
        self.parsed_lines = 0
        self.rejected = []

    def shrink(self) -> None:
        """Keep only the text and the outline. The rest is made again if it is asked for."""
        for name in ("lines", "ast_lines", "index", "_imported"):
            vars(self).pop(name, None)
        self._by_name, self._plain_lines = {}, {}
        pending = list(self.entries)
        for entry in pending:
            entry.syntax = ()
            pending += entry.members

    def syntax_of(self, entry: Entry) -> tuple[Sequence[ast.stmt], int]:
        """An entry as `ast` reads it, and what to add to its line numbers."""
        if entry.syntax:
            return entry.syntax, 0
        text, line_offset = self.standalone(entry, self.ast_lines)
        with warnings.catch_warnings(action="ignore"):
            return parse_as_written(text).body, line_offset

    def text_of(self, entry: Entry) -> str:
        """Of an outlined class, its header."""
        return "\n".join(self.lines[entry.first - 1 : self.last_line_of(entry)])

    def plain_lines_of(self, entry: Entry) -> list[str]:
        """The same lines in the plain layout, which any search for more than a word must use."""
        if entry not in self._plain_lines:
            self._plain_lines[entry] = plain_lines(self.lines[entry.first - 1 : self.last_line_of(entry)])
        return self._plain_lines[entry]

    def plain_text_of(self, entry: Entry) -> str:
        return "\n".join(filter(None, self.plain_lines_of(entry)))

    @staticmethod
    def last_line_of(entry: Entry) -> int:
        return entry.members[0].first - 1 if entry.members else entry.last

    def standalone(self, entry: Entry, of_file: list[str]) -> tuple[str, int]:
        """An entry as a module of its own, and what to add to that module's line numbers."""
        lines = of_file[entry.first - 1 : self.last_line_of(entry)]
        if entry.members:
            lines.append(self._indent(entry.members[0].first) + "pass")
        elif entry.stand_in:
            lines = [self._indent(entry.first) + entry.stand_in]
        # A block around a member keeps its columns and its multi-line strings as they are.
        opening = ["if 1:"] if self._indent(entry.first) else []
        return "\n".join([*opening, *lines, ""]), entry.first - 1 - len(opening)

    @staticmethod
    def entries_at(entries: Sequence[Entry], lines: Sequence[int]) -> Iterator[Entry]:
        """The entries that hold any of these lines. Both are in order."""
        previous = -1
        for line in lines[bisect_left(lines, entries[0].first) :] if entries else ():
            index = bisect_left(entries, line, key=lambda entry: entry.last)
            if index == len(entries):
                return
            if index != previous and entries[index].first <= line:
                previous = index
                yield entries[index]

    def statements(self, entry: Entry) -> Sequence[cst.CSTNode]:
        """Parse an entry. An outlined class comes with an empty body."""
        if entry not in self._fragments:
            self._fragments[entry] = self._parse(entry)
            self._unindexed.append(self._fragments[entry])
            self.parsed_lines += 0 if entry.members or entry.stand_in else entry.last - entry.first + 1
        fragment = self._fragments[entry]
        if fragment.line_offset == entry.first - 1 or not fragment.tree.body:
            return fragment.tree.body
        return cst.ensure_type(fragment.tree.body[0], cst.If).body.body

    def _parse(self, entry: Entry) -> Fragment:
        text, line_offset = self.standalone(entry, self.lines)
        if len(text) > limits.MAX_DEFINITION_SIZE:
            cause = f"one statement has over {limits.MAX_DEFINITION_SIZE:,} characters"
        elif _has_too_many_strings(text):
            cause = f"LibCST rejects over {limits.MAX_ADJACENT_STRINGS:,} adjacent strings"
        else:
            text, margins = _without_form_feeds(text)
            for respell in (str, templates.with_joinable_templates):
                with suppress(*_REJECTIONS):
                    return Fragment(parse_sharing_blanks(respell(text)), line_offset, margins)
            cause = "LibCST rejects this valid Python"
        # Not by their numbers, which a notebook counts otherwise.
        extent = (
            f"the {entry.last - entry.first + 1:,} lines from here"
            if entry.last > entry.first
            else "this line"
        )
        message = f"cannot check {extent}: {cause}"
        self.rejected.append(UnreadableError(message, entry.first))
        return Fragment(cst.Module(body=[]), line_offset)

    def _indent(self, line: int) -> str:
        found = _INDENTATION.match(self.lines[line - 1].lstrip("\f"))
        return found.group() if found else ""

    def locate(self, node: cst.CSTNode) -> Span | None:
        """The span of a node; for a compound statement, that of its header. None if it is elsewhere."""
        fragment = self.fragment_of(node)
        span = fragment.span(*header_ends(node)) if fragment else None
        if span and type(node) is cst.ExceptHandler and node.type is None:
            width = len("except" + node.whitespace_after_except.value.partition("\\")[0])
            return Span(span.line, span.column, span.line, span.column + width)
        return span

    def fragment_of(self, node: cst.CSTNode) -> Fragment | None:
        # The latest fragment is the likeliest, and most never need their nodes listed.
        while id(node) not in self._holders and self._unindexed:
            fragment = self._unindexed.pop()
            self._holders.update(dict.fromkeys(map(id, walk(fragment.tree)), fragment))
        return self._holders.get(id(node))


def _without_form_feeds(text: str) -> tuple[str, dict[int, int]]:
    """Indentation starts afresh after one, and LibCST's positions leave out what stands before that."""
    if "\f" not in text:
        return text, {}
    margins = enumerate(map(_UP_TO_A_FORM_FEED.match, text.split("\n")), 1)
    return _UP_TO_A_FORM_FEED.sub("", text), {line: found.end() for line, found in margins if found}


def _has_too_many_strings(text: str) -> bool:
    most = limits.MAX_ADJACENT_STRINGS
    return text.count("'") + text.count('"') > 2 * most and templates.most_adjacent_strings(text) > most
