"""Each finding with its source lines underlined and labelled, and the cure."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.text import Text

from looplint.findings import Evidence, Finding
from looplint.reports.escaping import visible
from looplint.reports.styles import FRAME_STYLE, HELP_STYLE, style_of
from looplint.rules import RULES

_TAB = "    "
_MOST_CHARACTERS = 400  # of a source line; generated code can have megabytes on one
_CONTEXT = 40


def render(findings: Sequence[Finding]) -> Text:
    return Text().join(line.append("\n") for finding in findings for line in _lines(finding))


def _lines(finding: Finding) -> Iterator[Text]:
    heading = f"{RULES[finding.code].tier.level}[{finding.code}]"
    yield Text.assemble((heading, style_of(finding.code)), (f": {visible(finding.message)}", "bold"))
    places = [finding.primary, *finding.related]
    margin = " " * max(len(str(place.span.line)) for place in places)
    for home in dict.fromkeys((place.path, place.cell) for place in places):
        yield from _frame(finding, [place for place in places if (place.path, place.cell) == home], margin)
    if finding.help:
        yield Text.assemble(("help", HELP_STYLE), f": {visible(finding.help)}")
    if finding.fix:
        heading = "fix" if finding.fix.is_safe else "unsafe fix"
        yield Text.assemble((heading, HELP_STYLE), f": {visible(finding.fix.message)}")
    yield Text()


def _frame(finding: Finding, places: list[Evidence], margin: str) -> Iterator[Text]:
    """The places in one file or cell; the first is the one that the arrow names."""
    first = places[0]
    arrow = "-->" if first is finding.primary else ":::"
    location = f" {visible(first.path)}:{first.position}"
    yield Text.assemble((margin + arrow, FRAME_STYLE), location)
    if not any(place.source_line or place.label for place in places):  # a file that could not be read
        return
    yield Text(f"{margin} |", FRAME_STYLE)
    in_order = sorted(places, key=lambda place: (place.span.line, place.span.column))
    for (number, excerpt), sharing in groupby(in_order, lambda place: (place.span.line, _excerpt(place)[0])):
        yield Text.assemble((f"{number:>{len(margin)}} |", FRAME_STYLE), f" {_shown(excerpt)}".rstrip())
        for place in sharing:
            mark, style = ("^", style_of(finding.code)) if place is finding.primary else ("-", FRAME_STYLE)
            yield Text.assemble((f"{margin} | ", FRAME_STYLE), (_underline(place, mark), style))


def _underline(place: Evidence, mark: str) -> str:
    excerpt, start, end = _excerpt(place)
    indent = cell_len(_shown(excerpt[:start]))
    length = max(cell_len(_shown(excerpt[:end])) - indent, 1)
    return f"{' ' * indent}{mark * length} {visible(place.label)}".rstrip()


def _excerpt(place: Evidence) -> tuple[str, int, int]:
    """The part of the line to show, and where in it the span starts and ends."""
    line, span = place.source_line, place.span
    start = span.column - 1
    end = span.end_column - 1 if span.end_line == span.line else len(line.rstrip())
    if len(line) > _MOST_CHARACTERS and start > 2 * _CONTEXT:
        dropped = start - _CONTEXT
        line, start, end = "..." + line[dropped + 3 :], start - dropped, end - dropped
    if len(line) > _MOST_CHARACTERS:
        line = line[:_MOST_CHARACTERS] + "..."
    return line, start, end


def _shown(source: str) -> str:
    return visible(source.replace("\t", _TAB))
