"""Signs of loops and calls that may not end."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.loop_text import CALLED, WORD, any_of
from looplint.analysis.signs.name_rings import DEFINED
from looplint.libraries import exceptions, network, vocabulary

if TYPE_CHECKING:
    from looplint.analysis.signs.excerpt import Excerpt
    from looplint.analysis.signs.prospects import Prospects

# Plain searches, since a pattern with this many branches costs a good part of a parse.
_PURPOSES = """.json( suppress( sleep status .ok requests. httpx. urlopen pause backoff etry auth login
    connect( token Token page Page pagin ursor arker next Next offset ontinuation expired EXPIRED""".split()
_CAUGHT = re.compile(r"except\b([^:]*?)(?: as \w+)?:")
_STATUS = any_of(network.STATUS_ATTRIBUTES | network.STATUS_KEYS | network.SUCCESS_ATTRIBUTES)
_SUPPRESSES_OR_TESTS = re.compile(rf"suppress\(|await |\b{_STATUS}\b")
_ASKING = (vocabulary.is_fetch, vocabulary.is_transport, vocabulary.is_connecting)
_LEAVES = re.compile(r"\b(?:break|return)\b")


def has_while(code: Excerpt) -> bool:
    return code.has_while


def may_leave_a_range(code: Excerpt) -> bool:
    has_range = "range(" in code.text or (
        any("(" not in loop.header for loop in code.loops) and code.source.index.has_code("range(")
    )
    return has_range and any(loop.kind == "for" and _LEAVES.search(loop.body) for loop in code.loops)


def has_a_ring_of_names(file: Prospects) -> bool:
    return bool(file.on_rings_of_names)


def may_call_itself_again(code: Excerpt) -> bool:
    """A chain of names leads back to it, and it shows a reason to repeat."""
    if code.entry not in code.file.on_rings_of_names:
        return False
    text = code.text
    return (
        (any(map(text.__contains__, _PURPOSES)) or any(map(_may_be_failure, _CAUGHT.findall(text))))
        and code.file.has_a_ring(code.entry)
        and _may_have_a_purpose(code)
    )


def _may_have_a_purpose(code: Excerpt) -> bool:
    """Look for a handler, a status, a pause or something that asks."""
    text = code.text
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


def names_leading_to(file: Prospects, name: str, partners: int) -> set[str]:
    """It, and the functions of its file that may call it through fewer than so many others."""
    source, entries, found = file.source, file.catalogue.leaves, {name}
    for _ in range(partners):
        callers = source.entries_at(entries, source.index.lines_calling(*found))
        found.update([each for entry in callers for each in DEFINED.findall(source.text_of(entry))])
    return found


def _may_be_failure(caught: str) -> bool:
    return not caught or any(map(exceptions.is_failure, WORD.findall(caught)))
