"""Code in one plain layout, so that what a search by text finds does not depend on the author's.

Comments and docstrings go, each statement stands on one line, and spaces are where a formatter puts them.
"""

import re
from collections.abc import Iterator, Sequence

from looplint.source.spacing import STRING, may_be_unusual, spaced

_LONGEST_LINE = 2000  # a longer statement is a table of data, on which patterns would take quadratic time
_DOCSTRING = "#"  # free, once the comments are gone
_QUOTED = r'''"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+"""|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'''
_STRING_OR_COMMENT = re.compile("(#[^\n]*+|" + _QUOTED + "|" + _QUOTED.replace('"', "'") + ")", re.DOTALL)
_TO_ROUND = bytes.maketrans(b"[]{}", b"()()")
_NO_MARKS = bytes(set(range(256)) - set(b"()[]{}\\\n"))
_IDLE_BREAK = re.compile(r"\n(?:(?<=[(\[{]\n)|(?=[)\]}.]))")


def plain_lines(lines: Sequence[str]) -> list[str]:
    """Of whole statements. For each line, the code that starts on it, which may take several."""
    parts = _STRING_OR_COMMENT.split("\n".join(lines))
    strings = [each for each in parts[1::2] if each[0] != "#"]
    parts[1::2] = ["" if each[0] == "#" else STRING + "\\\n" * each.count("\n") for each in parts[1::2]]
    code = "".join(parts)
    rows = list(map(str.strip, code.split("\n")))
    for first, end in _continued(code):
        if len(joined := _joined(rows[first:end])) < _LONGEST_LINE:
            rows[first:end] = [joined, *[""] * (end - first - 1)]
    plain = [row and _respaced(row, line) for row, line in zip(rows, lines, strict=True)]
    return _with_strings("\r".join(plain), strings).split("\r")


def plain_code(code: str) -> str:
    """Of an expression or a statement, on one line."""
    parts = _STRING_OR_COMMENT.split(code)
    strings = [" ".join(each.split()) for each in parts[1::2] if each[0] != "#"]
    parts[1::2] = ["" if each[0] == "#" else STRING for each in parts[1::2]]
    return _with_strings(spaced("".join(parts).replace("\\", "")).replace("\n    ", " "), strings)


def _continued(code: str) -> Iterator[tuple[int, int]]:
    """The first line of each statement that takes several, and the line after its last."""
    marks = code.encode(errors="replace").translate(_TO_ROUND, _NO_MARKS).replace(b"()", b"")
    first = depth = 0
    for end, line in enumerate(marks.split(b"\n"), 1):
        if line:
            depth += line.count(b"(") - line.count(b")")
            if line.endswith(b"\\"):
                continue
        if depth <= 0:
            if end - first > 1:
                yield first, end
            first, depth = end, 0


def _joined(rows: list[str]) -> str:
    text = "\n".join(filter(None, [each.rstrip("\\ ") for each in rows]))
    for closer in ")]}":
        text = text.replace(f",\n{closer}", closer)
    return _IDLE_BREAK.sub("", text).replace("\n", " ")


def _respaced(row: str, line: str) -> str:
    margin = line[: -len(line.lstrip())].rpartition("\f")[2]
    if row == STRING:
        return margin + _DOCSTRING
    return spaced(row, margin) if may_be_unusual(row) else margin + row


def _with_strings(code: str, strings: list[str]) -> str:
    return code.replace("%", "%%").replace(STRING, "%s").replace(_DOCSTRING, '""%.0s') % tuple(strings)
