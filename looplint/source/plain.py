"""Code in one plain layout, so that what a search by text finds does not depend on the author's.

Comments and docstrings go, each statement stands on one line, and spaces are where a formatter puts them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

from looplint.source import templates
from looplint.source.spacing import STRING, spaced, unusual_lines

_LONGEST_LINE = 2000  # a longer statement is a table of data, on which patterns would take quadratic time
_DOCSTRING = "#"  # free, once the comments are gone
_STRING_OR_COMMENT = re.compile(rf"(#[^\n]*+|{templates.STRING})")
_TO_ROUND = bytes.maketrans(b"[]{}", b"()()")
_NO_MARKS = bytes(set(range(256)) - set(b"()[]{}\n"))


def plain_lines(lines: Sequence[str]) -> list[str]:
    """Of whole statements. For each line, the code that starts on it, which may take several."""
    parts = _STRING_OR_COMMENT.split("\n".join(lines))
    strings = [each for each in parts[1::2] if each[0] != "#"]
    parts[1::2] = [
        "" if each[0] == "#" else STRING + "\\\n" * each.count("\n") if "\n" in each else STRING
        for each in parts[1::2]
    ]
    code = "".join(parts)
    rows = list(map(str.rstrip, code.split("\n")))
    for first, end in _continued(code):
        if sum(map(len, map(str.lstrip, rows[first:end]))) < _LONGEST_LINE:
            rows[first:end] = [_joined(rows[first:end]), *[""] * (end - first - 1)]
    for place in range(len(rows)) if "\f" in code else unusual_lines(rows):
        rows[place] = _respaced(rows[place])
    return _with_strings("\r".join(rows), strings).split("\r")


def plain_code(code: str) -> str:
    """Of an expression or a statement, on one line."""
    parts = _STRING_OR_COMMENT.split(code)
    strings = [" ".join(each.split()) for each in parts[1::2] if each[0] != "#"]
    parts[1::2] = ["" if each[0] == "#" else STRING for each in parts[1::2]]
    return _with_strings(spaced("".join(parts).replace("\\", "")).replace("\n    ", " "), strings)


def _continued(code: str) -> Iterator[tuple[int, int]]:
    """The first line of each statement that takes several, and the line after its last."""
    marks = code.replace("\\\n", "(\n)").encode(errors="replace").translate(_TO_ROUND, _NO_MARKS)
    lines = marks.replace(b"()", b"").replace(b"()", b"").split(b"\n")
    first = depth = 0
    for place, line in compress(enumerate(lines), lines):
        first = first if depth > 0 else place
        depth = max(depth + 2 * line.count(b"(") - len(line), 0)
        if not depth and first < place:
            yield first, place + 1


def _joined(rows: list[str]) -> str:
    joined = rows[0].rstrip("\\ ")
    for row in rows[1:]:
        if row := row.strip("\\ \t"):
            if row[0] in ")]}":
                joined = joined.removesuffix(",")
            elif row[0] != "." and not joined.endswith(("(", "[", "{")):
                joined += " "
            joined += row
    return joined


def _respaced(row: str) -> str:
    code = row.lstrip()
    margin = row[: -len(code)].rpartition("\f")[2]
    return margin + _DOCSTRING if code == STRING else spaced(code, margin)


def _with_strings(code: str, strings: list[str]) -> str:
    return code.replace("%", "%%").replace(STRING, "%s").replace(_DOCSTRING, '""%.0s') % tuple(strings)
