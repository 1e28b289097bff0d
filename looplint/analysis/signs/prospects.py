"""What a definition could lead to at all, judged by names and text, within its file and beyond.

Most loops run over data, far from any query, request or sleep. Knowing that spares the parsing of
their definition and of every helper that it calls. A "yes" proves nothing; the trees then decide.
Each answer depends on the files alone, never on what was asked before, so a run can share them.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.signs.catalogue import Part
from looplint.analysis.signs.excerpt import Prospect
from looplint.analysis.signs.sketch import RESULT, Mentions, Sketch
from looplint.caching import cached_property
from looplint.libraries import databases
from looplint.libraries.api import Role
from looplint.source.file import SourceFile
from looplint.source.outline import Entry

if TYPE_CHECKING:
    from looplint.analysis.project import Project

# Flags are kept as plain numbers, since an enum's operators are slow.
_REQUESTS, _QUERIES, _RELATIONS, _SLEEPS = (each.value for each in Prospect)
_CLIENTS = {
    _REQUESTS: libraries.names_with(lambda api: api.timeout is not None or api.role is Role.REQUEST),
    _QUERIES: libraries.names_with(lambda api: api.role is Role.QUERY),
}
_GIVES_ROWS = tuple(f".{name}" for name in databases.MANAGER_ATTRIBUTES)
_MAX_CALLS = 5  # the deepest chain of helpers that is followed
_MAX_CALLERS = 6
_MAX_HANDS = 4  # through how many functions and attributes a client is traced


class Prospects:
    def __init__(self, source: SourceFile, project: Project) -> None:
        self.source = source
        self.catalogue = project.catalogue(source)
        self.project = project
        self._direct: dict[Entry, tuple[int, list[Part]]] = {}
        self._reached: dict[tuple[Entry, int], int] = {}
        self._held: dict[tuple[str, int], int] = {}
        self._bound: dict[tuple[Entry, str, int], int] = {}

    def of(self, entry: Entry) -> Prospect:
        """What running it may lead to."""
        return Prospect(self._reach(entry, _MAX_CALLS))

    def of_loops(self, entry: Entry) -> Prospect:
        """Like `of`, but code outside the loops counts only for the values that it hands to them."""
        sketch = self._sketch(entry)
        if any(name.rpartition(".")[2] in sketch.nested for name in sketch.in_loops.names):
            return self.of(entry)
        found = self._onward(*self._read(entry, sketch.in_loops, is_outermost=True), _MAX_CALLS)
        return Prospect(found) | self.of_iterables(entry)

    def of_iterables(self, entry: Entry) -> Prospect:
        return Prospect(self._holding(entry, self._sketch(entry).iterables, _MAX_HANDS))

    def text_of_iterables(self, entry: Entry) -> str:
        """The lines that make what its loops run over."""
        sketch = self._sketch(entry)
        spans = (*sketch.iterables.spans, *sketch.closure(sketch.iterables.names, sketch.origins).spans)
        return "\n".join(line for first, last in set(spans) for line in self.source.lines[first - 1 : last])

    def querying_calls(self, name: str, own: Entry | None) -> list[int]:
        """The first few lines on which other code of the file calls this name, with a query in its hands."""
        lines = self.source.index.lines_with(f"{name}(")
        entries = list(self.catalogue.classes)
        found = (
            line
            for line in lines[:_MAX_CALLERS]
            for entry in self.source.entries_at(entries, [line])
            if entry is not own
            and self._holding(entry, self._sketch(entry).everything, _MAX_HANDS) & _QUERIES
        )
        return list(found)

    def may_be_property(self, name: str) -> bool:
        sources = (self.source, *(part.source for part in self.catalogue.parts.get(name, ())))
        return name in self.project.model_properties or any(name in each.index.properties for each in sources)

    def _sketch(self, entry: Entry) -> Sketch:
        return self.project.workspace.sketch(self.source, entry)

    def _at(self, source: SourceFile) -> Prospects:
        return self if source is self.source else self.project.prospects(source)

    # What code may do

    def _reach(self, entry: Entry, calls: int) -> int:
        key = (entry, calls)
        if key not in self._reached:
            if entry not in self._direct:
                self._direct[entry] = self._read(entry, self._sketch(entry).everything)
            self._reached[key] = self._onward(*self._direct[entry], calls - 1)
        return self._reached[key]

    def _onward(self, found: int, callees: list[Part], calls: int) -> int:
        for part in callees if calls else ():
            found |= self._at(part.source)._reach(part.entry, calls)
        return found

    def _read(self, entry: Entry, code: Mentions, *, is_outermost: bool = False) -> tuple[int, list[Part]]:
        """What some code shows by itself, and the definitions that it may call."""
        sketch = self._sketch(entry)
        names = sketch.closure(code.names, sketch.aliases).names
        callees: list[Part] = []
        for name in names:
            parts = [
                part for part in self._parts(name, sketch) if part.is_callable and part.entry is not entry
            ]
            if parts and not (is_outermost and self._is_untyped(name, sketch)):
                callees += parts
        return self._holding(entry, code, _MAX_HANDS), callees

    def _is_untyped(self, name: str, sketch: Sketch) -> bool:
        """A method of a local that nothing of the project went into has no known class."""
        variable = name.partition(".")[0]
        if variable not in sketch.origins or variable in sketch.receivers:
            return False
        sources = sketch.closure([variable], sketch.origins).names
        return not any(
            each in sketch.receivers or each.endswith(_GIVES_ROWS) or self._parts(each, sketch)
            for each in sources
        )

    def _parts(self, name: str, sketch: Sketch | None = None) -> list[Part]:
        variable, _, attribute = name.partition(".")
        parts, found = self.catalogue.parts, []
        if variable and not (sketch and variable in sketch.origins):
            found = [part for part in (*parts.get(variable, ()), *parts.get("*", ())) if not part.is_member]
        # A class reaches its bases' constructors by its header.
        if attribute and attribute != "__init__" and variable not in self.catalogue.library_names:
            found += parts.get(attribute, ())
        return found

    # What values may be

    def _holding(self, entry: Entry, code: Mentions, hands: int) -> int:
        """Whether some code has a client, a query or a sleep in its hands."""
        sketch = self._sketch(entry)
        traced = sketch.closure(code.names, sketch.origins)
        found = self._signs_in((*code.spans, *traced.spans), sketch.prose)
        for name in traced.names:
            variable, dot, attribute = name.partition(".")
            if attribute in self.relation_names:
                found |= _RELATIONS
            is_local = variable in sketch.origins and entry.is_definition
            found |= self._held_by(dot + attribute if is_local else name, hands)
        return found

    def _held_by(self, name: str, hands: int) -> int:
        key = (name, hands)
        if key not in self._held:
            variable, dot, attribute = name.partition(".")
            found = 0
            for imported in self.catalogue.library_names.get(variable, ()):
                found |= self._of_import(imported + dot + attribute)
            for imported in self.catalogue.library_names.get("*", ()) if variable else ():
                found |= self._of_import(imported + variable)
            for part in self._parts(name) if hands else ():
                if part.source is not self.source or not part.entry.imports:
                    found |= self._at(part.source)._bound_to(part.entry, part.name, hands - 1)
            self._held[key] = found
        return self._held[key]

    def _bound_to(self, entry: Entry, name: str, hands: int) -> int:
        key = (entry, name, hands)
        if key not in self._bound:
            found = 0
            for imported in self.catalogue.library_names.get(name, ()):
                found |= self._of_import(imported)
            if not entry.imports:
                is_function = entry.is_definition and not entry.members and name in entry.names
                origins = self._sketch(entry).origins.get(RESULT if is_function else name)
                found |= self._holding(entry, origins, hands) if origins else 0
            self._bound[key] = found
        return self._bound[key]

    def _of_import(self, dotted: str) -> int:
        signs = (flag for flag, signs in self._signs for sign in signs if sign.strip(". ") in dotted)
        return clients_in(dotted) | sum(set(signs))

    def _signs_in(self, spans: Sequence[tuple[int, int]], prose: set[int]) -> int:
        found = 0
        for flag, numbers in self._lines_with_signs:
            lines = (number for first, last in spans for number in numbers if first <= number <= last)
            if not prose.issuperset(lines):
                found |= flag
        return found

    @cached_property
    def _lines_with_signs(self) -> list[tuple[int, list[int]]]:
        lines, index = self.source.lines, self.source.index
        return [
            (
                flag,
                [each for each in index.lines_with(*signs) if not lines[each - 1].lstrip().startswith("#")],
            )
            for flag, signs in self._signs
            if signs
        ]

    @cached_property
    def _signs(self) -> list[tuple[int, list[str]]]:
        """The text whose presence opens each prospect."""

        def present(signs: Iterable[str], declared: Iterable[str]) -> list[str]:
            names = (name.rpartition(".")[2] for name in declared)
            return list(filter(self.source.index.has, (*signs, *names)))

        wrappers = self.project.wrappers
        return [
            (_REQUESTS, present(libraries.GENERATED_NAME_SIGNS, wrappers.requests)),
            (_QUERIES, present(databases.SIGNS, wrappers.queries)),
            (_SLEEPS, present(["sleep"], wrappers.pauses)),
        ]

    @cached_property
    def relation_names(self) -> frozenset[str]:
        return self.project.relation_names(self.source)


@cache
def clients_in(dotted: str) -> int:
    """Any name in a client's package may lead to the client, unless the package is mixed."""
    package = dotted.partition(".")[0]
    is_mixed = package in sys.stdlib_module_names or package in libraries.MIXED_PACKAGES
    name = libraries.canonical(dotted) + "." if is_mixed else package + "."
    return sum(
        flag
        for flag, known in _CLIENTS.items()
        if any(each.startswith(name) or name.startswith(each) for each in known)
    )
