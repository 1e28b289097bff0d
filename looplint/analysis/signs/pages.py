"""Signs of batches, of paging by position, and of services that send empty pages.

Each search starts at a literal or stands behind a plain `in`, since all loops of a project come here.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from looplint.analysis.signs.excerpt import Excerpt, once
from looplint.analysis.signs.loop_text import (
    CALLED,
    WORD,
    any_of,
    definitions_anywhere,
    inner_functions,
    is_followed,
)
from looplint.libraries import paging
from looplint.source.loose import is_written

if TYPE_CHECKING:  # a run from the cache loads the signs, and must not load LibCST
    from looplint.analysis.scout.sketches import Sketch
    from looplint.analysis.signs.prospects import Prospects

# A helper that tests for a full batch, or turns a page, does little else.
_LONGEST_HELPER = 80


@once
def _statements(code: Excerpt) -> str:
    """The text of the outermost loops, comprehensions aside."""
    parts, end = [], 0
    for lines, loop in zip(code.entry.loops, code.loops, strict=True):
        if loop.kind != "comprehension" and lines.last > end:
            parts += [loop.header, loop.body]
            end = lines.last
    return "\n".join(parts)


def _texts(helpers: Iterable[Sketch]) -> list[str]:
    entries = {each.entry: each.source for each in helpers}
    return [
        source.plain_text_of(each)
        for each, source in entries.items()
        if each.last - each.first < _LONGEST_HELPER
    ]


@once
def _callees(code: Excerpt) -> list[str]:
    """The text of the project's other functions that its loops may call."""
    return _texts(each for each in code.file.helpers_of_loops(code.entry) if each.entry is not code.entry)


# Batches

_LENGTH_TEST = re.compile(
    r"len\((?:\w+\.)*(\w+)(?:\[.*?\])?(?: ?\+ ?[^<>=\n]+?)?\)(?: ?\+ ?[^<>=\n]+?)?"
    r" ?(?:[<>]=?|[=!]=|%) ?(?![01]\b)[\w(]"
)
_LENGTH_ON_THE_RIGHT = re.compile(r"[<>=]=? len\((?:\w+\.)*(\w+)\)")
_REMAINDER = re.compile(r"if [^\n\"'%]*[\w)] ?% ?[\w(]")
_LAST_WORD = re.compile(r"\b(\w++) ?$")
_FILLS = re.compile(
    r"(?:\[.*?\])?(?:\.(?:append|appendleft|add|extend|insert|update|setdefault)\(| ?[+|]=)"
    r"|\[.*\] ?= | = [\w.]+ \+"
)
_GATHERS = (".append(", ".add(", ".extend(", ".update(", "] = ", "+= [", '= ""', "= ''")
_STAGERS = [f".{name}(" for name in paging.STAGERS]
_FILLING_WORDS = ("append", "add", "extend", "insert", "update", "setdefault", "+=", "|=", *paging.STAGERS)
_BULK_WRITE = re.compile(rf"\.{any_of(paging.BULK_WRITES)}\(")
_EXECUTES_VALUES = re.compile(r"execute_values\(")
_ARGUMENT = re.compile(r"[( =](\w++)(?=[,)])")
_LOCAL = re.compile(r" (\w++) = (?!self\.)")
_APPENDED = re.compile(r"\b(\w++)(?:\.(?:append|extend)\(| \+= )")


class _Tests(NamedTuple):
    measured: frozenset[str]  # the names whose length is compared with a limit
    is_counted: bool  # a remainder is tested, or a count that starts again


@lru_cache(maxsize=1024)
def _tests(text: str) -> _Tests | None:
    measured = _LENGTH_TEST.findall(text) + _LENGTH_ON_THE_RIGHT.findall(text) if "len(" in text else []
    is_counted = bool("%" in text and _REMAINDER.search(text)) or any(
        _is_tally(name, text) for name in _stepped(text)
    )
    return _Tests(frozenset(measured), is_counted) if measured or is_counted else None


def _may_test(helper: Sketch) -> bool:
    written = helper.source.text_of(helper.entry)
    return is_written("len(", written) or "+=" in written or "%" in written


def _may_fill(helper: Sketch) -> bool:
    written = helper.source.text_of(helper.entry)
    return any(map(written.__contains__, _FILLING_WORDS))


def _stepped(text: str) -> set[str]:
    """Looking back from each step is far quicker than matching the name first."""
    lines = (each[each.rfind("\n") + 1 :] for each in text.split("+=")[:-1])
    return {name for line in lines for name in _LAST_WORD.findall(line)}


def _is_tally(name: str, text: str) -> bool:
    lines = [line for line in text.split("\n") if name in line and "+=" not in line]
    compared = (line for line in lines if "<" in line or ">" in line or "==" in line or "!=" in line)
    assigned = (line.partition(" = ")[0] for line in lines if " = " in line)
    return all(name in WORD.findall(" ".join(each)) for each in (compared, assigned))


def _fills(tests: _Tests, text: str) -> bool:
    if any(stager in text for stager in _STAGERS):
        return True
    if tests.is_counted:
        return any(sign in text for sign in _GATHERS)
    return any(is_followed(name, _FILLS, text) for name in tests.measured)


def may_batch(code: Excerpt) -> bool:
    text = _statements(code)
    if not text:
        return False
    if any(_stores_what_it_keeps(code, loop.body) for loop in code.loops if loop.kind != "comprehension"):
        return True
    text = "\n".join([text, *inner_functions(code)])
    tests = _tests(text)
    below = code.file.helpers_below_loops(code.entry)
    if tests:
        fillers = (code.text, *_texts(filter(_may_fill, below)))
        if any(_fills(tests, each) for each in fillers):
            return True
        if not tests.measured.isdisjoint(_given_to_gatherers(code, text)):
            return True
    called = code.file.helpers_of_loops(code.entry)
    testers = (
        each
        for each in below
        if each.entry is not code.entry and _may_test(each) and (each in called or _may_fill(each))
    )
    return any(
        _is_filled(code, text, helper, tests) for helper in _texts(testers) if (tests := _tests(helper))
    )


def _is_filled(code: Excerpt, text: str, helper: str, tests: _Tests) -> bool:
    """What a helper tests: by the helper itself, or by the loop that calls it."""
    if _fills(tests, _on_shared(helper)):
        return True
    return not tests.is_counted and any(
        _fills(tests, each) for each in (text, *map(_on_shared, _callees(code)))
    )


@lru_cache(maxsize=256)
def _on_shared(function: str) -> str:
    """The lines of a helper that start with what may outlive its call, which its own variables do not."""
    own = set(_LOCAL.findall(function)).difference(WORD.findall(function.partition(":\n")[0]))
    if "global " in function:
        return function
    return "\n".join(line for line in function.split("\n") if own.isdisjoint(WORD.findall(line)[:1]))


def _stores_what_it_keeps(code: Excerpt, body: str) -> bool:
    store = _BULK_WRITE.search(body) or _EXECUTES_VALUES.search(body)
    if not store:
        return False
    filled = _APPENDED.findall(body) + _given_to_gatherers(code, body)
    return any(name in body[store.start() :] and f"{name} = " not in body for name in filled)


def _given_to_gatherers(code: Excerpt, text: str) -> list[str]:
    """The arguments in a text, if some helper adds to a collection."""
    return _ARGUMENT.findall(text) if any(map(_APPENDED.search, _callees(code))) else []


def measures_or_counts(file: Prospects) -> bool:
    return file.source.index.has_code("+=", "len(self.")


def may_batch_on_self(code: Excerpt) -> bool:
    if not (code.classes or code.holds_a_class):
        return False
    if not ("+=" in code.written or is_written("len(self.", code.written)) or "if" not in code.written:
        return False
    text = code.text
    tests = _tests(text)
    if tests is None:
        return False
    own = frozenset(name for name in tests.measured if f"self.{name}" in text)
    lines = (line for line in text.split("\n") if line.lstrip().startswith("self."))
    return _fills(tests._replace(measured=own), "\n".join(lines))


# Paging by position

_WINDOW = re.compile(
    r"paginat|offset|\.s(?:kip|lice)\(|limit \S+ ?,"
    r"|[\"'?&(, $](?:page|skip|start|from)_?(?:n\w*|index|at)?(?:[\"']?=|[\"']\]|[\"']:|[,)])"
)
_SLICE = re.compile(r"\[[\w.*() +-]+:[^\]\n]+\]")
_QUERY = re.compile(rf"objects|query|filter|{any_of(paging.QUERY_METHODS | paging.QUERY_NAMES)}")
_CHANGES = ("delete", "remove", "destroy", "purge", "update", "patch", "put", "edit", "modify", "save(")
_SETS_ATTRIBUTE = re.compile(r"\.(?<!self\.)\w+ = ")
_COUNTS = ("range", "count(", "+=", "aginator", "next_page_number", "next_num")
_SUM = re.compile(r"= (?:min\((?:\S+, )?)?\S++ \+ ")


def _counts(text: str) -> bool:
    return any(sign in text for sign in _COUNTS) or (" + " in text and bool(_SUM.search(text)))


@lru_cache(maxsize=256)
def _has_window(text: str) -> bool:
    return bool(_WINDOW.search(text.lower()) or (_SLICE.search(text) and _QUERY.search(text)))


def _changes_rows(text: str) -> bool:
    lowered = text.lower()
    return any(sign in lowered for sign in _CHANGES) or bool(_SETS_ATTRIBUTE.search(text))


def may_shift(code: Excerpt) -> bool:
    text = _statements(code)
    if not text or not (_pages_itself(code, text) or _is_fed_pages(code)):
        return False
    # By name, since the scout does not follow a page to the methods of its rows.
    helpers = definitions_anywhere(code, CALLED.findall(text))
    if _changes_rows(text) or any(map(_changes_rows, helpers)):
        return True
    return any(map(_changes_rows, _texts(code.file.helpers_below_loops(code.entry))))


def _pages_itself(code: Excerpt, text: str) -> bool:
    if "Paginator(" in code.text or code.file.catalogue.aliases_of("Paginator"):
        return True
    if not _counts(text) and "range(" not in code.text:
        # A helper may work out where each slice ends.
        is_sliced_query = code.has_while and _SLICE.search(text) and _QUERY.search(code.text)
        return bool(is_sliced_query) and any(" + " in each for each in _callees(code))
    is_sliced = _SLICE.search(text) and (_QUERY.search(code.text) or code.source.index.shows(_QUERY))
    return bool(is_sliced) or _has_window(text) or any(map(_has_window, _callees(code)))


def _is_fed_pages(code: Excerpt) -> bool:
    for feeder in code.file.feeders_of_loops(code.entry):
        for text in _texts([feeder.sketch]):
            if "yield" in text and _counts(text):
                helpers = _texts(each.sketch for each in feeder.leads.helpers)
                if _SLICE.search(text) or any(map(_has_window, (text, *helpers))):
                    return True
    return False


# Empty pages

_TOKENS = {each.token for each in paging.SPARSE_LISTINGS} | {"get_paginator("}


def may_meet_empty_pages(code: Excerpt) -> bool:
    text = _statements(code)
    if not (code.has_while or "break" in text or "return" in text):
        return False
    # A loop over data carries no token, so its helpers need no look.
    is_driven = code.has_while or "range(" in text or "count(" in text
    whole = "\n".join([code.text, *(_callees(code) if is_driven else ())])
    return any(token in whole for token in _TOKENS)
