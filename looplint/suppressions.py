"""Comments that hide findings: flake8's `noqa`, and looplint's own `ignore[...]`."""

import difflib
import re
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from looplint.findings import Edit, Finding, Span
from looplint.rules import RULES
from looplint.selection import UNUSED_SUPPRESSION

# The first two are spelled as flake8 reads them, oddities included, so that both tools agree.
_NOQA = re.compile(r"# noqa(?::\s?(?P<codes>(?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)
_FILE_NOQA = re.compile(r"# flake8[:=]\s*noqa", re.IGNORECASE)
_IGNORE = re.compile(r"#\s*looplint:\s*ignore\[(?P<rules>[^\]]*)\]")
_WORD = re.compile(r"[^,\s]+")
_OWN_CODE = re.compile(r"LL[0-9]+")
_NOWHERE = Span(1, 1, 1, 1)


@dataclass(frozen=True, slots=True)
class Suppression:
    """One word of a comment, with the rules and the lines that it covers."""

    word: str  # empty for a bare `noqa`
    span: Span
    codes: frozenset[str]
    lines: range
    is_noqa: bool

    def hides(self, finding: Finding) -> bool:
        # When a formatter splits a long header, the comment ends up on its last line.
        is_here = finding.span.line in self.lines or (
            not self.is_noqa and finding.span.end_line in self.lines
        )
        return is_here and finding.code in self.codes


@dataclass(frozen=True, slots=True)
class _Row:
    """A physical line, or several that a backslash or a multi-line string joins."""

    lines: range
    comment: str
    has_code: bool


def read_suppressions(lines: Sequence[str]) -> list[Suppression]:
    marked = [
        number
        for number, line in enumerate(lines, 1)
        if "#" in line and ("looplint" in line or "noqa" in line.lower())
    ]
    if not marked:
        return []
    found: list[Suppression] = []
    from_above: list[tuple[str, Span]] = []
    for row in _rows(lines):
        if row.lines[0] > marked[-1] and not from_above:
            break
        if not row.has_code and _FILE_NOQA.match(row.comment):
            found.append(_noqa("", _NOWHERE, range(1, len(lines) + 1)))
        elif noqa := _NOQA.search(row.comment):
            words = _words(noqa, "codes", row, lines) if noqa["codes"] else [("", _NOWHERE)]
            found += [_noqa(word, span, row.lines) for word, span in words]
        for ignore in _IGNORE.finditer(row.comment):
            from_above += _words(ignore, "rules", row, lines)
        if row.has_code or not row.comment:  # a reason may run on over further comment lines
            found += [_ignore(word, span, row.lines) for word, span in from_above]
            from_above = []
    return found + [_ignore(word, span, range(0)) for word, span in from_above]


def _noqa(prefix: str, span: Span, lines: range) -> Suppression:
    codes = frozenset(code for code in RULES if code.startswith(prefix))
    return Suppression(prefix, span, codes, lines, is_noqa=True)


def _ignore(word: str, span: Span, lines: range) -> Suppression:
    codes = frozenset(code for code, rule in RULES.items() if word in (code, rule.name))
    return Suppression(word, span, codes, lines, is_noqa=False)


def _words(match: re.Match[str], group: str, row: _Row, lines: Sequence[str]) -> list[tuple[str, Span]]:
    line = row.lines[-1]
    column = len(lines[line - 1]) - len(row.comment) + 1
    return [
        (word[0], Span(line, column + word.start(), line, column + word.end()))
        for word in _WORD.finditer(row.comment, *match.span(group))
    ]


def unused(
    suppressions: Sequence[Suppression], findings: Sequence[Finding], selected: frozenset[str]
) -> Iterator[tuple[Span, str, str]]:
    """Each word that hides nothing, with the message and the cure for it."""
    for each in suppressions:
        if each.is_noqa and not _OWN_CODE.fullmatch(each.word):
            continue
        if not each.codes:
            names = [] if each.is_noqa else [rule.name for rule in RULES.values()]
            nearest = difflib.get_close_matches(each.word, [*RULES, *names], n=1)
            cure = f"write `{nearest[0]}`, if that was meant" if nearest else "remove it from the comment"
            yield each.span, f"`{each.word}` is not a rule, so it hides nothing", cure
        elif each.codes <= selected - {UNUSED_SUPPRESSION} and not any(map(each.hides, findings)):
            cure = "remove it, or move it to the line of the finding that it was meant for"
            yield each.span, f"there is no `{each.word}` finding here to hide", cure


def noqa_edits(lines: Sequence[str], found: Sequence[tuple[int, str]]) -> Iterator[Edit]:
    """Comments that hide codes on lines. flake8 reads only a line's first `noqa`, so that is extended."""
    for row in _rows(lines):
        if codes := ", ".join(sorted({code for line, code in found if line in row.lines})):
            number = row.lines[-1]
            line = lines[number - 1]
            if (noqa := _NOQA.search(row.comment)) and noqa["codes"]:
                end = _words(noqa, "codes", row, lines)[-1][1].end_column
                yield Edit(Span(number, end, number, end), f", {codes}")
            else:
                yield Edit(Span(number, len(line.rstrip()) + 1, number, len(line) + 1), f"  # noqa: {codes}")


def _rows(lines: Sequence[str]) -> Iterator[_Row]:
    """Syntax newer than this Python can upset `tokenize`, which then starts afresh on the next line."""
    first = 1
    while first <= len(lines):
        offset, comment, has_code = first - 1, "", False
        # Without indentation there are no indentation errors.
        remaining = (lines[index].lstrip() + "\n" for index in range(offset, len(lines)))
        with suppress(tokenize.TokenError, SyntaxError, ValueError):
            for token in tokenize.generate_tokens(remaining.__next__):
                if token.type in (tokenize.NL, tokenize.NEWLINE):
                    following = offset + token.end[0] + 1
                    yield _Row(range(first, following), comment, has_code)
                    first, comment, has_code = following, "", False
                elif token.type == tokenize.COMMENT:
                    comment += token.string
                else:
                    has_code = True
        first += 1
