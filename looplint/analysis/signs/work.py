"""Signs of work that a loop repeats or does the slow way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.common import may_request
from looplint.analysis.signs.cost import may_send_a_query
from looplint.analysis.signs.loop_text import CLAUSE, WORD, any_of, mentions
from looplint.libraries import storage, workloads
from looplint.source.outline import Entry, leaves

if TYPE_CHECKING:
    from looplint.analysis.signs.excerpt import Excerpt, LoopText
    from looplint.source.file import SourceFile

_WRITES = Prospect.WRITES | Prospect.QUERIES | Prospect.REQUESTS
_TARGETS = re.compile(r"\bfor (.+?) in\b")
# The groups are the path, where it is a plain name, and the start of the mode.
_FILE_READ = re.compile(rf"\b{any_of(storage.FILE_READ_SIGNS)}\((?:(\w+)(?:\)|, (?:[\"'](\w))?))?")
_KEPT_QUERY = re.compile(r"\b(\w++) = \(?\s*[\w.]*(?:\.query\(|(?<!\bself)\.query\b|select\()")
_FOR = re.compile(r"\bfor\b")
_IN = re.compile(r"\bin\b")
_SHIFTS_OR_COPIES = re.compile(
    rf"\.{any_of(workloads.SEARCHING_METHODS)}\(|\.(?:pop|insert)\(\s*0|\bdel .*\[0\]"
    r"|(?<![\w.])([\w.]+) = (?:[^\n]*|[^\n]*[(\[{]\n[^\n]*)(?<![\w.])\1\b"
)
_GATHERS = re.compile(rf"= (?:b?[\"']{{2}}|\(\))|\b{any_of(workloads.RECORD_SOURCES)}\(")
_LOGS = re.compile(rf"\b{any_of(workloads.INFO_METHODS)}\(|\bINFO\b")
_LOADS = re.compile(rf"\b(?:list|{workloads.WHOLE_FILE}|{workloads.WHOLE_RESULT})\(")
_HOLDS_A_LOAD = re.compile(rf"(\w+)(?:: [^=\n]+)? = (?=.*(?:{_LOADS.pattern}|\($))", re.MULTILINE)


class _Deed:
    """Something that a statement shows by itself, and that passes up through the functions of its source."""

    def __init__(
        self, called: Iterable[str], fits: Callable[[SourceFile, Entry], bool] = lambda *_: True
    ) -> None:
        self._called = tuple(called)
        self._signs = [f"{name}(" for name in self._called]
        self._fits = fits
        self._doers: WeakKeyDictionary[SourceFile, frozenset[Entry]] = WeakKeyDictionary()

    def doers(self, source: SourceFile) -> frozenset[Entry]:
        if source not in self._doers:
            found: set[Entry] = set()
            if lines := source.index.lines_calling(*self._called):
                entries = [entry for entry, _ in leaves(source.entries)]
                fresh = {each for each in source.entries_at(entries, lines) if self._fits(source, each)}
                while fresh:
                    found |= fresh
                    names = {
                        name for entry in fresh if "def " in source.text_of(entry) for name in entry.names
                    }
                    lines = source.index.mentions(*names - {"__init__"})
                    fresh = set(source.entries_at(entries, lines)) - found
            self._doers[source] = frozenset(found)
        return self._doers[source]

    def is_in_callee(self, code: Excerpt, loop: LoopText) -> bool:
        if code.text.count("def ") > 1 and code.entry in self.doers(code.source):
            return True  # it may be in an inner function
        named = code.file.catalogue.parts_named(set(WORD.findall(loop.body)))
        return any(part.is_callable and part.entry in self.doers(part.source) for part in named)

    def is_in_loops(self, code: Excerpt) -> bool:
        return any(
            any(sign in loop.body for sign in self._signs) or self.is_in_callee(code, loop)
            for loop in code.loops
        )


def _paths_read(text: str) -> list[str]:
    return [path for path, mode in _FILE_READ.findall(text) if mode in ("", "r")]


_READING = _Deed(
    storage.FILE_READ_SIGNS, lambda source, entry: bool(_paths_read(source.plain_text_of(entry)))
)
_WRITING = _Deed(("open", "commit", "execute", *storage.ROW_WRITES, *storage.PATH_WRITERS))


def may_read_again(code: Excerpt) -> bool:
    if code.file.is_run_once:
        return False
    if may_send_a_query(code) or may_request(code) or _may_run_a_kept_query(code):
        return True
    return Prospect.FILES in code.prospects and any(_may_read_a_file(code, loop) for loop in code.loops)


def _may_run_a_kept_query(code: Excerpt) -> bool:
    """SQLAlchemy's query objects keep no rows, so each use sends them again."""
    names = _KEPT_QUERY.findall(code.text) if ".query" in code.text or "select(" in code.text else []
    return any(any(mentions(name, loop.body)) for name in names for loop in code.loops)


def _may_read_a_file(code: Excerpt, loop: LoopText) -> bool:
    if code.entry in _READING.doers(code.source):
        items = WORD.findall(" ".join(_TARGETS.findall(loop.header))) if loop.kind == "for" else []
        if any(path not in items for path in _paths_read(loop.body)):
            return True
    return _READING.is_in_callee(code, loop)


def may_write(code: Excerpt) -> bool:
    return _WRITING.is_in_loops(code) or bool(code.prospects & _WRITES) or code.file.iterates_rows(code.entry)


def may_wait(code: Excerpt) -> bool:
    return may_request(code) or any("await" in loop.body for loop in code.loops)


def may_slow_down(code: Excerpt) -> bool:
    return any(_is_slow(code, loop) for loop in code.loops)


def _is_slow(code: Excerpt, loop: LoopText) -> bool:
    text = loop.body if loop.kind == "for" else f"{loop.header}\n{loop.body}"
    clauses = len(_FOR.findall(text))
    has_inner_loop = clauses > (loop.kind == "comprehension")
    return (
        bool(_SHIFTS_OR_COPIES.search(text))
        or len(_IN.findall(text)) > len(CLAUSE.findall(text))
        or (has_inner_loop and ("==" in text or "!=" in text))
        or ("+=" in text and bool(_GATHERS.search(code.text)))
    )


def may_log(code: Excerpt) -> bool:
    return any(_LOGS.search(loop.body) for loop in code.loops)


def may_load_all(code: Excerpt) -> bool:
    if any(_LOADS.search(loop.header) for loop in code.loops):
        return True
    headers = {word for loop in code.loops for word in WORD.findall(loop.header)}
    return bool(_LOADS.search(code.text)) and not headers.isdisjoint(_HOLDS_A_LOAD.findall(code.text))
