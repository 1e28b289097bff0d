"""A file's bytes, changed only where an edit says."""

import re
import tokenize
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from looplint.findings import Edit, Span

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_LINE_END = re.compile(r"\r\n?|\n")


class Document:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.encoding, _ = tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)
        self.text = content.decode(self.encoding)
        self.lines = _AFTER_LINE_END.split(self.text)  # with their ends as they are
        self._starts = list(accumulate(map(len, self.lines), initial=0))

    def with_own_line_ends(self, edit: Edit) -> Edit:
        span = edit.span
        if not edit.content and span.line < span.end_line:
            first = self.lines[span.line - 1][span.column - 1 :]
            last = self.lines[span.end_line - 1][span.end_column - 1 :]
            # Removing from one line's end to another's would leave the first line with the wrong one.
            if first != last and _LINE_END.fullmatch(first) and _LINE_END.fullmatch(last):
                return Edit(Span(span.line + 1, 1, span.end_line + 1, 1), "")
        nearby = _LINE_END.search(self.text, self._starts[edit.span.line - 1]) or _LINE_END.search(self.text)
        return replace(edit, content=edit.content.replace("\n", nearby[0] if nearby else "\n"))

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The edits do not overlap. What lies between them is copied as bytes, as some encodings need."""
        plain = self.encoding.removesuffix("-sig")
        pieces, position = [], 0
        for edit in sorted(edits, key=lambda edit: edit.span):
            span = edit.span
            pieces += [
                self.content[position : self._offset(span.line, span.column)],
                edit.content.encode(plain),
            ]
            position = self._offset(span.end_line, span.end_column)
        return b"".join([*pieces, self.content[position:]])

    def _offset(self, line: int, column: int) -> int:
        return len(self.text[: self._starts[line - 1] + column - 1].encode(self.encoding))
