"""Signs of loops and calls that may not end."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.scout.rings import MAX_PARTNERS
from looplint.analysis.signs.loop_text import CALLED, WORD, any_of
from looplint.libraries import exceptions, network, vocabulary

if TYPE_CHECKING:
    from looplint.analysis.signs.excerpt import Excerpt
    from looplint.analysis.signs.prospects import Prospects
    from looplint.source.file import SourceFile
    from looplint.source.outline import Entry

_DEFINED = re.compile(r"def (\w+)")
# A call on the object itself, or of a plain name. Another object's method descends a structure.
_ON_SELF = re.compile(r"self\.(\w++)\(")
_CALLED = re.compile(r"[ (\[=](?<!def )(?:(?:self|cls|[A-Z]\w*+)\.)?(\w++)\(")
# Plain searches, since a pattern with this many branches costs a good part of a parse.
_PURPOSES = """.json( suppress( sleep status .ok requests. httpx. urlopen pause backoff etry auth login
    connect( token Token page Page pagin ursor arker next Next offset ontinuation expired EXPIRED""".split()
_CAUGHT = re.compile(r"except\b([^:]*?)(?: as \w+)?:")
_STATUS = any_of(network.STATUS_ATTRIBUTES | network.STATUS_KEYS | network.SUCCESS_ATTRIBUTES)
_SUPPRESSES_OR_TESTS = re.compile(rf"suppress\(|await |\b{_STATUS}\b")
_ASKING = (vocabulary.is_fetch, vocabulary.is_transport, vocabulary.is_connecting)
_FUNCTIONS: WeakKeyDictionary[SourceFile, _Functions] = WeakKeyDictionary()
_PROSE = re.compile(r'\n *#.*|(?<=:)\n *"""(?s:.*?)"""')
_LEAVES = re.compile(r"\b(?:break|return)\b")


def has_while(code: Excerpt) -> bool:
    return code.has_while


def may_leave_a_range(code: Excerpt) -> bool:
    has_range = "range(" in code.text or (
        any("(" not in loop.header for loop in code.loops) and code.source.index.has("range(")
    )
    return has_range and any(loop.kind == "for" and _LEAVES.search(loop.body) for loop in code.loops)


def may_call_itself_again(code: Excerpt) -> bool:
    """It shows a reason to repeat, and a chain of names leads back to it."""
    if not code.entry.is_definition:
        return False
    text = code.text
    if text.count("def ") == 1 and not _is_called(code):
        return False
    return (
        _names_lead_back(code)
        and (any(map(text.__contains__, _PURPOSES)) or any(map(_may_be_failure, _CAUGHT.findall(text))))
        and code.file.has_a_ring(code.entry)
        and _may_have_a_purpose(code)
    )


def _names_lead_back(code: Excerpt) -> bool:
    if code.source not in _FUNCTIONS:
        _FUNCTIONS[code.source] = _Functions()
    functions = _FUNCTIONS[code.source]
    owner, own = code.classes[-1] if code.classes else None, _DEFINED.findall(code.text)
    called = functions.called_by(code.source, code.entry, owner)
    for _ in range(MAX_PARTNERS):
        if not called or not called.isdisjoint(own):
            break
        partners = functions.named(code.source, called, owner)
        called = set[str]().union(*(functions.called_by(code.source, each, owner) for each in partners))
    return not called.isdisjoint(own)


def _may_have_a_purpose(code: Excerpt) -> bool:
    """Look for a handler, a status, a pause or something that asks, and not in a comment."""
    text = _PROSE.sub("", code.text)
    if _SUPPRESSES_OR_TESTS.search(text) or any(map(_may_be_failure, _CAUGHT.findall(text))):
        return True
    prospects, names = code.file.of_whole(code.entry)
    if prospects & (Prospect.REQUESTS | Prospect.SLEEPS):
        return True
    asks = bool(prospects & ~Prospect.FILES) or any(fits(name) for name in names for fits in _ASKING)
    return asks and ("except" in text or _tells_why(text))


def _tells_why(text: str) -> bool:
    words, called = set(WORD.findall(text)), set(CALLED.findall(text))
    return any(vocabulary.names_a_page(each) or vocabulary.is_setback(each) for each in words) or any(
        vocabulary.is_renewal(each) or vocabulary.is_connecting(each) for each in called
    )


def _is_called(code: Excerpt) -> bool:
    """By its own file; a method, on its own class."""
    name, index = code.entry.names[0], code.source.index
    if not code.classes:
        return index.count(f"{name}(") > 1 or f"def {name}(" not in code.text
    return any(name in index.members_called(each) for each in ("self", "cls", code.classes[-1].names[0]))


def names_leading_to(file: Prospects, name: str, partners: int) -> set[str]:
    """It, and the functions of its file that may call it through fewer than so many others."""
    source, entries, found = file.source, file.catalogue.leaves, {name}
    for _ in range(partners):
        callers = source.entries_at(entries, source.index.lines_with(*(f"{each}(" for each in found)))
        found.update([each for entry in callers for each in _DEFINED.findall(source.text_of(entry))])
    return found


def _may_be_failure(caught: str) -> bool:
    return not caught or any(map(exceptions.is_failure, WORD.findall(caught)))


class _Functions:
    """Which functions of one file call which, by name. It does not keep the file alive."""

    def __init__(self) -> None:
        self._called: dict[Entry, set[str]] = {}
        self._members: dict[Entry | None, dict[str, Entry]] = {}

    def named(self, source: SourceFile, names: set[str], owner: Entry | None) -> list[Entry]:
        if owner not in self._members:
            entries = (each for each in (owner.members if owner else source.entries) if each.is_definition)
            self._members[owner] = {name: each for each in entries for name in each.names}
        members = self._members[owner]
        return [members[name] for name in names if name in members]

    def called_by(self, source: SourceFile, entry: Entry, owner: Entry | None) -> set[str]:
        if entry not in self._called:
            text = source.text_of(entry)
            is_plain_method = owner and "self" in text and text.count("def ") == 1
            self._called[entry] = set((_ON_SELF if is_plain_method else _CALLED).findall(text))
        return self._called[entry]
