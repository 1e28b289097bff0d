"""Spells a library's name in the checked file, with the import that this needs."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING

from looplint.findings import Edit, Span
from looplint.source.outline import Entry

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_PROLOGUE = ('"', "'", "r'", 'r"', "u'", 'u"', "__")  # a docstring, or a line such as `__author__ = ...`
_LONGEST_LINE = 88
_CLAUSE = re.compile(r"\w[^,]*")


def existing(frame: Frame, dotted: str, line: int) -> str | None:
    """How a name can be written at some line, with the imports that are there."""
    for entry in frame.module.source.entries:
        for alias, imported in entry.imports if entry.last < line else ():
            owner = frame.owner(alias)
            is_only_that = owner and owner.scope.parent is None and _is_only_imported(owner, alias, imported)
            if (
                is_only_that
                and f"{dotted}.".startswith(f"{imported}.")
                and _loads(frame, entry, dotted, imported)
            ):
                return alias + dotted.removeprefix(imported)
    return None


def _is_only_imported(owner: Frame, alias: str, imported: str) -> bool:
    return all(binding.imported == imported for binding in owner.scope.bindings(alias))


def _loads(frame: Frame, entry: Entry, dotted: str, imported: str) -> bool:
    """`import sqlalchemy` need not load `sqlalchemy.orm`."""
    module = dotted.rpartition(".")[0]
    return len(imported) >= len(module) or module in frame.module.source.text_of(entry)


def added(
    frame: Frame, dotted: str, is_free: Callable[[str], bool], free: Callable[[str], str]
) -> tuple[str, Edit]:
    """The standard library is imported by module, and others by name, unless the file has its own habit."""
    module, _, name = dotted.rpartition(".")
    # A bare `sleep` is taken for that of `time`, which another fix of the same pass may import.
    if module != "asyncio" and is_free(name) and (edit := _extended(frame, module, name)):
        return name, edit
    if module in sys.stdlib_module_names and is_free(module):
        return dotted, _new_line(frame, f"import {module}")
    alias = free(name)
    clause = name if alias == name else f"{name} as {alias}"
    return alias, _extended(frame, module, clause) or _new_line(frame, f"from {module} import {clause}")


def _opening_imports(frame: Frame) -> tuple[list[Entry], int]:
    """The imports that precede all code, and the last line of what must stay above any new one."""
    source = frame.module.source

    def is_prologue(entry: Entry) -> bool:
        is_future = any(imported.startswith("__future__") for _, imported in entry.imports)
        return is_future or (
            source.lines[entry.first - 1].lstrip("\f").startswith(_PROLOGUE) and not entry.loops
        )

    opening = list(takewhile(lambda entry: entry.imports or is_prologue(entry), source.entries))
    imports = [entry for entry in opening if not is_prologue(entry)]
    futures = [entry.last for entry in opening if entry.imports and is_prologue(entry)]
    if opening:
        return imports, futures[-1] if futures else 0 if imports else opening[0].last
    # A shebang, a coding line or a licence stays on top, and a comment on the first statement stays with it.
    comments = len(list(takewhile(lambda line: line.startswith("#"), source.lines)))
    if comments + 1 == source.entries[0].first:
        comments = len(
            list(takewhile(lambda line: line.startswith("#!") or "coding" in line, source.lines[:comments]))
        )
    return [], comments


def _extended(frame: Frame, module: str, clause: str) -> Edit | None:
    start = f"from {module} import "
    for entry in _opening_imports(frame)[0]:
        line = frame.module.source.text_of(entry)
        is_plain = line.lstrip("\f").startswith(start) and set(line).isdisjoint("(#*\\;")
        if is_plain and len(line) + len(clause) < _LONGEST_LINE - 1:
            # An insertion, so that one fix can add several names.
            later = next(
                (each for each in _CLAUSE.finditer(line, line.index(start) + len(start)) if each[0] > clause),
                None,
            )
            column = (later.start() if later else len(line.rstrip())) + 1
            text = f"{clause}, " if later else f", {clause}"
            return Edit(Span(entry.first, column, entry.first, column), text)
    return None


def _new_line(frame: Frame, statement: str) -> Edit:
    """Where isort would put it."""
    lines = frame.module.source.lines
    imports, floor = _opening_imports(frame)

    def key(text: str) -> tuple[int, bool, str]:
        keyword, name, *_ = text.replace(",", " ").split()
        is_own = frame.module.program.project.start_of(frame.module.source, name) is not None
        section = 0 if name.partition(".")[0] in sys.stdlib_module_names else 2 if is_own else 1
        return section, keyword == "from", name.lower()

    def at(line: int, text: str) -> Edit:
        return Edit(Span(line, 1, line, 1), text)

    if not imports:
        following = frame.module.source.entries[0] if not floor else None
        gap = "" if not lines[floor].strip() else "\n\n" if following and following.is_definition else "\n"
        return at(floor + 1, f"\n{statement}\n{gap}" if floor else f"{statement}\n{gap}")
    own = key(statement)
    keys = [(key(frame.module.source.text_of(entry)), entry) for entry in imports]
    peers = [(other, entry) for other, entry in keys if other[0] == own[0]]
    if earlier := [entry for other, entry in peers or keys if other < own]:
        return at(earlier[-1].last + 1, f"{statement}\n" if peers else f"\n{statement}\n")
    first = (peers or keys)[0][1]
    return at(first.first, f"{statement}\n" if peers else f"{statement}\n\n")
