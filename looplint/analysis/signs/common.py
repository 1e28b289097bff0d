"""Signs that several families share."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.excerpt import Excerpt, LoopText, once
from looplint.libraries import databases, workloads

if TYPE_CHECKING:
    from looplint.source.file import SourceFile

_GIVERS_OF_TURNS = tuple(f"{name}(" for name in "count cycle repeat bounded attempts poll every".split())
_UNTIL_SENTINEL = re.compile(r"\biter\((?![\w.]+(?:\(\))?\))")
_KEPT_RANGE = re.compile(r"= (?!.*\bfor\b).*range\(")
_FAILING_WORDS = ("try", "suppress", "status", "ok")  # far quicker to rule out than the pattern
_FAILS = re.compile(r"try:|suppress\b|status\b|status_code\b|\.ok\b|[ (\"']ok\b")
_TRYING_AGAIN = re.compile(r"sleep|retry|retri|tries(?<!entries)|attempt|fail")
_STEPPED = re.compile(r"\b(\w++)(?:\]? ?[-+*]=| = (?:min\()?(?:self\.)?\1 [-+*])|\] ?[-+*]=")
_STEPS = ("+", "-", "*")
_JUMP = re.compile(r"break\b|raise\b|return\b|sleep\b")
_WITHOUT_END_OR_PAGED = re.compile(r"(?i)maxsize|page|offset")
_COUNTING_PACKAGES = ("itertools", "looplint")


@once
def may_repeat(code: Excerpt) -> bool:
    """A loop that is more than one pass for each item: it may retry, poll, count or not end."""
    statements = [loop for loop in code.loops if loop.kind == "for"]
    if code.has_while or any(_is_more_than_data(code, loop) for loop in statements):
        return True
    return bool(statements) and (_may_give_turns(code) or _counts_under_another_name(code))


def _may_give_turns(code: Excerpt) -> bool:
    """Unlike `rows.count()` and `iter(rows)`."""
    text = code.text
    if "iter(" in text and _UNTIL_SENTINEL.search(text):
        return True
    return any(sign in text for sign in _GIVERS_OF_TURNS) and code.source.index.has(*_COUNTING_PACKAGES)


def _is_more_than_data(code: Excerpt, loop: LoopText) -> bool:
    is_range = "range(" in loop.header or ("(" not in loop.header and _keeps_a_range(code))
    if is_range and _WITHOUT_END_OR_PAGED.search(code.text):
        return True
    may_fail = any(map(loop.body.__contains__, _FAILING_WORDS)) and _FAILS.search(loop.body)
    if may_fail and (is_range or _TRYING_AGAIN.search((loop.header + loop.body).lower())):
        return True
    return (bool(_JUMP.search(loop.body)) or may_sleep(code)) and (is_range or _is_stepped_and_set(loop.body))


@once
def _keeps_a_range(code: Excerpt) -> bool:
    return "range(" in code.text and bool(_KEPT_RANGE.search(code.text))


def _is_stepped_and_set(body: str) -> bool:
    names = set(_STEPPED.findall(body)) if any(map(body.__contains__, _STEPS)) else ()
    return any(
        name in line.rpartition(" = ")[0] for name in names for line in body.split("\n") if " = " in line
    )


def _counts_under_another_name(code: Excerpt) -> bool:
    return any(
        imported.startswith(_COUNTING_PACKAGES) and f"{name}(" in code.text
        for name, imports in code.file.catalogue.renamed.items()
        for imported in imports
    )


def may_request(code: Excerpt) -> bool:
    return Prospect.REQUESTS in code.prospects


def may_query(code: Excerpt) -> bool:
    return Prospect.QUERIES in code.prospects


def may_sleep(code: Excerpt) -> bool:
    return Prospect.SLEEPS in code.prospects


def helpers_speak_of(code: Excerpt, word: str) -> bool:
    """Those below its loops."""
    return any(word in each.source.text_of(each.entry) for each in code.file.helpers_below_loops(code.entry))


def is_run_once(source: SourceFile) -> bool:
    """A file of tests, of their aids or of a migration."""
    *folders, stem = _last_names_of(source)
    is_migration = not databases.MIGRATION_NAMES.isdisjoint((*folders, stem))
    return is_migration or bool(workloads.TEST_AIDS.fullmatch(stem)) or is_of_tests(source)


def _last_names_of(source: SourceFile) -> list[str]:
    return os.path.splitext(source.path)[0].split(os.sep)[-3:]  # noqa: PTH122, PTH206


def is_of_tests(source: SourceFile) -> bool:
    return is_named_for_tests(source) and source.index.shows(workloads.TEST_CODE)


def is_named_for_tests(source: SourceFile) -> bool:
    *_, folder, stem = _last_names_of(source)
    return bool(workloads.TEST_MODULE.fullmatch(stem)) or folder in workloads.TEST_FOLDERS
