"""Which entries each name of a file may stand for: its own, and those that its imports bring within reach."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from looplint.analysis.signs.name_rings import DEFINED
from looplint.caching import cached_property
from looplint.source.file import SourceFile
from looplint.source.loose import defines
from looplint.source.outline import Entry, leaves

if TYPE_CHECKING:
    from looplint.analysis.project import Project

_CLASS_NAME = re.compile(r"[A-Z](?<!\w.)\w*")
_CLASS = re.compile(r"class(?<=[ \t]class) \w+ *[(:\[]")
_ATTRIBUTE = re.compile(r"\.(\w+)")
_WORD = re.compile(r"\w+")
# A re-export or a base class uses up one step, and a class that is merely mentioned uses up more.
_MAX_STEPS = 7
_MENTION = 4


class Part(NamedTuple):
    source: SourceFile
    entry: Entry
    name: str  # as the entry binds it: `.name` for an attribute that it assigns
    is_member: bool  # it is reached through a dot

    @property
    def is_callable(self) -> bool:
        """A function that the outline lacks is, too."""
        if self.entry.is_definition and self.name in self.entry.names:
            return True
        return defines(self.source.text_of(self.entry), self.name)


_Named = tuple[str, Part]


def _by_name(parts: Iterable[_Named]) -> dict[str, list[Part]]:
    found: dict[str, list[Part]] = {}
    for name, part in parts:
        found.setdefault(name, []).append(part)
    return found


class Catalogue:
    def __init__(self, source: SourceFile, project: Project) -> None:
        self._source = source
        self._project = project
        self._mentions: dict[Entry, list[tuple[_Export, int]]] = {}
        self._exports: dict[tuple[str, str], _Export] = {}

    def shrink(self) -> None:
        """Drop what only the file's own check asks for."""
        for name in ("_own_parts", "_reached", "_definitions", "defined_names"):
            vars(self).pop(name, None)

    @cached_property
    def classes(self) -> dict[Entry, tuple[Entry, ...]]:
        """Each entry that is parsed whole, with the outlined classes round it."""
        return dict(leaves(self._source.entries))

    @cached_property
    def leaves(self) -> list[Entry]:
        return list(self.classes)

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each name that an import binds anywhere in the file, and what it stands for."""
        return [each for entry in self.classes for each in (*entry.imports, *entry.inner_imports)]

    @cached_property
    def renamed(self) -> dict[str, set[str]]:
        """The same, for the names that follow an `as`."""
        found: dict[str, set[str]] = {}
        for name, imported in self.imports:
            if name != imported.rpartition(".")[2]:
                found.setdefault(name, set()).add(imported)
        return found

    def aliases_of(self, *endings: str) -> list[str]:
        return [name for name, imports in self.renamed.items() for each in imports if each.endswith(endings)]

    @cached_property
    def defined_names(self) -> set[str]:
        """All that `defining` has an answer for."""
        entries = list(self._source.entries)
        for entry in entries:
            entries += entry.members
        return {name for entry in entries for name in entry.names}.union(*self.hidden.values())

    @cached_property
    def hidden(self) -> dict[Entry, list[str]]:
        """The methods of the classes that stand in a function or under an `if`, which the outline lacks."""
        source, lines = self._source, self._source.index.lines_matching(_CLASS)
        holders = source.entries_at(self.leaves, lines)
        return {each: DEFINED.findall(source.text_of(each)) for each in holders}

    def defining(self, name: str) -> list[Entry]:
        """The entries of this file that bind a name, in a class too. A class brings its `__init__`."""
        return self._definitions.get(name, [])

    @cached_property
    def _definitions(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = defaultdict(list)
        pending = list(self._source.entries)
        for entry in pending:
            pending += entry.members
            for name in entry.names:
                found[name] += [entry, *(each for each in entry.members if "__init__" in each.names)]
        for entry, names in self.hidden.items():
            for name in names:
                found[name].append(entry)
        return found

    def parts_named(self, names: set[str]) -> Iterator[Part]:
        """Its own first, then the nearest. A part may come more than once."""
        yield from self.own_parts_named(names)
        for export in self._reached:
            for name in export.parts.keys() & names:
                yield from export.parts[name]

    def own_parts_named(self, names: set[str]) -> Iterator[Part]:
        return (part for name in self._own_parts.keys() & names for part in self._own_parts[name])

    @property
    def sources_within_reach(self) -> set[SourceFile]:
        return {export.catalogue._source for export in self._reached if export.entries}

    @cached_property
    def _own_parts(self) -> dict[str, list[Part]]:
        return _by_name(self._defined(self._source.entries))

    @cached_property
    def _reached(self) -> list[_Export]:
        return list(self._within_reach())

    def _defined(self, entries: Iterable[Entry], *, is_member: bool = False) -> Iterator[_Named]:
        for entry in entries:
            for name in entry.names:
                yield from ((name, part) for part in self._standing_for(entry, name, is_member))
            yield from self._inside(entry)

    def _standing_for(self, entry: Entry, name: str, is_member: bool) -> Iterator[Part]:
        yield Part(self._source, entry, name, is_member)
        for member in entry.members:
            if "__init__" in member.names:
                yield Part(self._source, member, "__init__", is_member)

    def _inside(self, entry: Entry) -> Iterator[_Named]:
        for name in self._assigned.get(entry, ()):
            yield name.lstrip("."), Part(self._source, entry, name, name[0] == ".")
        for name in self.hidden.get(entry, ()):
            yield name, Part(self._source, entry, name, is_member=True)
        yield from self._defined(entry.members, is_member=True)

    @cached_property
    def _assigned(self) -> dict[Entry, list[str]]:
        """The attributes and global names that each entry may assign to."""
        index, entries = self._source.index, self.leaves
        found = defaultdict(list)
        attributes = ((f".{name}", lines) for name, lines in index.assigned_attributes.items())
        for name, lines in (*attributes, *index.declared_shared.items()):
            for entry in self._source.entries_at(entries, lines):
                found[entry].append(name)
        return found

    @cached_property
    def _top_level(self) -> Mapping[str, list[Entry]]:
        return self._source.entries_by_name(self._source.entries)

    def _within_reach(self) -> Iterator[_Export]:
        """What the imports lead to, nearest first. Each comes once, however many ways lead to it."""
        by_steps_left: list[list[_Export]] = [[] for _ in range(_MAX_STEPS)]
        for alias, imported in dict.fromkeys(self.imports):
            by_steps_left[-1] += self._brought(imported, alias)
        seen: set[_Export] = set()
        for steps in range(_MAX_STEPS - 1, 0, -1):
            for export in by_steps_left[steps]:
                if export not in seen:
                    seen.add(export)
                    yield export
                    for other, cost in export.links if steps > 1 else ():
                        by_steps_left[max(steps - cost, 0)].append(other)

    def _brought(self, imported: str, alias: str) -> Iterator[_Export]:
        is_package = "." not in imported
        for source, name in self._project.sources_of(self._source, imported, whole_package=is_package):
            other = self._project.catalogue(source)
            if name:
                yield other._export(name, alias)
                continue
            # Of a whole module, what this file can be using.
            used = self._source.text if alias == "*" else self._attributes
            for each in (each for each in other._top_level if each in used or each == "*"):
                yield other._export(each, each)

    @cached_property
    def _attributes(self) -> frozenset[str]:
        return frozenset(_ATTRIBUTE.findall(self._source.text))

    def _mentioned(self, entry: Entry) -> list[tuple[_Export, int]]:
        """Kept for each entry, since one of generated code binds hundreds of names."""
        if entry not in self._mentions:
            pattern, cost = (_WORD, 1) if entry.members else (_CLASS_NAME, _MENTION)
            words = () if entry.imports else dict.fromkeys(pattern.findall(self._source.text_of(entry)))
            self._mentions[entry] = [
                (self._export(each, each), cost) for each in words if each in self._top_level
            ]
        return self._mentions[entry]

    def _export(self, name: str, alias: str) -> _Export:
        if (name, alias) not in self._exports:
            self._exports[name, alias] = _Export(self, name, alias)
        return self._exports[name, alias]


class _Export:
    """A name of a module, as another imports it."""

    def __init__(self, catalogue: Catalogue, name: str, alias: str) -> None:
        self.catalogue = catalogue
        self._name = name
        self._alias = alias
        self.entries = catalogue._top_level.get(name) or catalogue._top_level.get("*") or []

    @cached_property
    def parts(self) -> dict[str, list[Part]]:
        found: list[_Named] = []
        for entry in self.entries:
            standing = self.catalogue._standing_for(entry, self._name, is_member=False)
            found += [*((self._alias, part) for part in standing), *self.catalogue._inside(entry)]
        return _by_name(found)

    @cached_property
    def links(self) -> list[tuple[_Export, int]]:
        """What it re-exports, extends or makes, with the steps that each uses up."""
        catalogue, name = self.catalogue, self._name
        found: list[tuple[_Export, int]] = []
        # Each `import a.b` binds `a` once more.
        imports = (each for entry in self.entries for each in (*entry.imports, *entry.inner_imports))
        for bound, imported in dict.fromkeys(imports):
            if bound in (name, "*"):
                full = imported + name if bound == "*" != name else imported
                found += ((each, 1) for each in catalogue._brought(full, self._alias))
        for entry in self.entries:
            found += (link for link in catalogue._mentioned(entry) if link[0]._name != name)
        return found
