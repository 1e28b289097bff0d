"""Turns the lines of a cell from IPython's syntax into Python's, one for one."""

import keyword
import re
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

# To the analysis, a magic is a call that it knows nothing of, and that is handed every name in it.
# One that may set variables is handed `globals()` too.
# A fix that adds an import passes over lines that begin with two underscores.
STAND_IN = "__ipython__"

_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_SHARING_NAMES = frozenset("capture debug ipytest prun time".split())
_WITH_OWN_NAMES = frozenset("pypy python python3 timeit".split())
# Databricks writes these with one `%`.
_OTHER_LANGUAGE = re.compile(r"\s*%(?:fs|md|r|scala|sh|sql)\s*")
# IPython takes a cell for a magic without its `%`. These are the ones that people leave in notebooks.
_AUTOMAGICS = frozenset(
    "cat cd conda cp env history ll load load_ext ls mamba matplotlib mkdir mv pip pylab reset rm rmdir run "
    "time timeit uv who whos".split()
)
# The shell, help, and the magics that are known to run none of the user's Python.
_SETS_NOTHING = re.compile(
    r"[!?]|.*\?\s*$|%(?:cat|cd|conda|cp|env|ls|matplotlib|mkdir|mv|pip|pwd|rm|sx|system|who|whos)\b"
)
_TARGETS = r"""(?:[\w\s.,*:]|\[[^\]]*\]|\([^()"']*\))++"""
_MAGIC = re.compile(rf"""(\s*+)(?:[!%?,;/]|[^#"'(]*\?\s*$)|({_TARGETS}=\s*)[!%]""")
_TIMED = re.compile(r"(\s*)%time +(?=\w)")
_PROMPT = re.compile(r"(?:>>>|\.\.\.)(?: |$)")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*", re.ASCII)
_INTERPOLATED = re.compile(r"\$\w+|\{[^{}]*\}")


class Row(NamedTuple):
    python: str
    shift: int = 0  # how many characters were dropped before the code
    is_magic: bool = False  # `python` only stands in for it


class Translation(NamedTuple):
    rows: list[Row]
    header: int = 0  # the number of lines up to the end of a cell magic's own
    shares_names: bool = True


def translate(lines: Sequence[str]) -> Translation | None:
    """None if the cell holds no Python."""
    header, shares_names = 0, True
    for index, line in enumerate(lines):
        if magic := _CELL_MAGIC.match(line):
            if magic[1] not in _SHARING_NAMES | _WITH_OWN_NAMES:
                return None
            header, shares_names = index + 1, shares_names and magic[1] in _SHARING_NAMES
        elif _OTHER_LANGUAGE.fullmatch(line):
            return None
        elif line.strip():
            break
    body = _without_magics(_without_margin(lines[header:]))
    return Translation([*[Row("", is_magic=True)] * header, *body], header, shares_names)


def is_automagic(text: str) -> bool:
    """Of a cell that is not valid Python, such as `pip install requests`."""
    words = text.split(maxsplit=1)
    return len(words) == 2 and words[0] in _AUTOMAGICS and not words[1].startswith(("=", "+=", "("))


def _without_margin(lines: Sequence[str]) -> list[Row]:
    """IPython runs code that was pasted with its indentation, or with the interpreter's prompts."""
    first = next(filter(str.strip, lines), "")
    margin = _PROMPT if first.startswith(">>>") else re.compile(first[: len(first) - len(first.lstrip())])
    shifts = (found.end() if (found := margin.match(line)) else 0 for line in lines)
    return [Row(line[shift:], shift) for line, shift in zip(lines, shifts, strict=True)]


def _without_magics(rows: list[Row]) -> Iterator[Row]:
    """Only a statement can be a magic: a line in brackets or in a string may begin with `%` too."""
    first = 0
    while first < len(rows):
        row = rows[first]
        if timed := _TIMED.match(row.python):
            row = Row(timed[1] + row.python[timed.end() :], row.shift + timed.end() - len(timed[1]))
            rows[first] = row
        if magic := _MAGIC.match(row.python):
            last = first
            while last + 1 < len(rows) and rows[last].python.endswith("\\"):
                last += 1
            yield from _stand_in(magic[1] or magic[2] or "", rows[first : last + 1])
        else:
            last = _end_of_statement(rows, first)
            yield from rows[first : last + 1]
        first = last + 1


def _stand_in(kept: str, rows: Sequence[Row]) -> Iterator[Row]:
    command = " ".join(row.python for row in rows)[len(kept) :]
    namespace = [] if _SETS_NOTHING.match(command) else ["globals()"]
    if command.startswith("!"):
        command = " ".join(_INTERPOLATED.findall(command))
    elif command.startswith("?") or command.rstrip().endswith("?"):
        command = ""
    words = _NAME.findall(command)[command.startswith("%") :]
    names = ", ".join(dict.fromkeys(word for word in (*words, *namespace) if not keyword.iskeyword(word)))
    call = f"{kept}{STAND_IN}({names}" + "\n" * (len(rows) - 1) + ")"
    return (Row(line, is_magic=True) for line in call.split("\n"))


def _end_of_statement(rows: Sequence[Row], first: int) -> int:
    lines = (rows[index].python.lstrip() + "\n" for index in range(first, len(rows)))
    has_code = False
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(lines.__next__):
            if token.type == tokenize.NEWLINE or (token.type == tokenize.NL and not has_code):
                return first + token.end[0] - 1
            has_code = token.type != tokenize.COMMENT or has_code
    return len(rows) - 1
