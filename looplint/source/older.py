"""Respells the syntax of Python 3.12 and later as 3.11 has it, line for line, so that `ast` can outline it.

The result keeps every statement on its lines, with the names that it binds and reads. It is never
run or shown, and LibCST is given the original. What is malformed is left for `ast` to refuse.
"""

import ast
import keyword
import re
import warnings
from collections.abc import Iterator

from looplint.source import limits
from looplint.source.spelling import parse_as_written
from looplint.source.templates import STRING, without_templates

_Edit = tuple[int, int, str]
_GAP = r"(?:[ \t\f]|\\\n)"
_NOT_CODE = re.compile(rf"#[^\n]*|{STRING}")
_BRACKET = re.compile(r"[()\[\]{}]")
_NEW_FORM = re.compile(
    rf"\b(?:def|class){_GAP}++\w++{_GAP}*+(?P<parameters>\[)"
    rf"|\b(?P<type>type{_GAP}++)(?P<alias>\w++){_GAP}*+(?=[\[=])"
    rf"|\b(?P<handler>except\b{_GAP}*+\*?)"
    r"|(?:^|(?<=[;:]))[ \t]*+(?P<lazy>lazy[ \t]++)(?P<importing>import|from)(?=[ \t]+[\w.])"
    r"|[(\[{]\s*+(?P<stars>\*\*?)",
    re.MULTILINE,
)
_PUNCTUATION = re.compile(r"[()\[\]{},:]|\bfor\b")


def parsed(text: str) -> tuple[ast.Module, str]:
    """A tree from `ast`, and the text that gave it. Only what the running Python refuses is respelled."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return parse_as_written(text), text
        except SyntaxError:
            older = _in_older_syntax(text)
            if older == text:
                raise
        try:
            return parse_as_written(older), older
        except SyntaxError as error:
            line = slice((error.lineno or 1) - 1, error.lineno)
            if older.split("\n")[line] != text.split("\n")[line]:
                error.offset = 1  # its columns have moved
            raise


def _in_older_syntax(text: str) -> str:
    text = without_templates(text)
    pieces, position = [], 0
    for start, end, replacement in sorted(_Code(text).edits()):
        if start >= position:  # or it lies in type parameters that are gone
            pieces += [text[position:start], replacement]
            position = end
    return "".join([*pieces, text[position:]])


class _Code:
    """A text with its strings and comments blanked, and its brackets paired."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._code = _NOT_CODE.sub(lambda found: (" " if found[0][0] == "#" else "'") * len(found[0]), text)
        self._ends: dict[int, int] = {}
        opened = []
        for found in _BRACKET.finditer(self._code):
            if found[0] in "([{":
                opened.append(found.start())
            elif opened:
                self._ends[opened.pop()] = found.end()

    def edits(self) -> Iterator[_Edit]:
        for found in _NEW_FORM.finditer(self._code):
            if found["parameters"]:
                yield from self._without_parameters(found.start("parameters"))
            elif found["type"] and not keyword.iskeyword(found["alias"]):
                name = found["alias"] + self._line_ends(*found.span("type"))
                yield found.start(), found.end("alias"), name
                yield from self._without_parameters(found.end())
            elif found["handler"]:
                yield from self._with_brackets(found.end())
            elif found["lazy"]:
                yield found.start("lazy"), found.end(), found["importing"] + " " * len(found["lazy"])
            elif found["stars"] and next(self._punctuation(found.end()), ("", 0))[0] == "for":
                yield *found.span("stars"), ""

    def _without_parameters(self, start: int) -> Iterator[_Edit]:
        end = self._ends.get(start)
        if end and self._code[start + 1 : end - 1].strip():
            if limits.most_levels(self._code[start:end]) > limits.MAX_NESTING:  # `ast` will not see them
                raise limits.too_deep(self._text.count("\n", 0, start) + 1)
            yield start, end, self._line_ends(start, end)

    def _with_brackets(self, start: int) -> Iterator[_Edit]:
        """For `except A, B:`."""
        has_several = False
        for mark, position in self._punctuation(start):
            if mark == ":" and has_several:
                yield from [(start, start, "("), (position, position, ")")]
            if mark != ",":
                return
            has_several = True

    def _punctuation(self, position: int) -> Iterator[tuple[str, int]]:
        """What follows at the same depth of brackets."""
        while found := _PUNCTUATION.search(self._code, position):
            position = self._ends.get(found.start(), found.end())
            if position == found.end():
                yield found[0], found.start()

    def _line_ends(self, start: int, end: int) -> str:
        return " \\\n" * self._text.count("\n", start, end)
