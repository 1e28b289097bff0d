"""A notebook's cells as one module, in the order in which they stand."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

from looplint.errors import UnreadableError
from looplint.findings import Edit, Evidence, Finding, Span
from looplint.notebooks.magics import STAND_IN, Translation, is_automagic, translate
from looplint.notebooks.storage import StoredCell, python_cells
from looplint.script import Script
from looplint.source.file import SourceFile

_LINE_END = re.compile(r"\r\n?|\n")
_IMPORT = re.compile(r"\n*(?:import|from) ")
_CURE_FOR_A_CELL = "mend the cell or make it a raw one; the other cells are checked"


@dataclass
class _Cell:
    stored: StoredCell
    lines: list[str]
    translation: Translation
    above: int  # the module's lines before this cell's

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(each.end() for each in _LINE_END.finditer(self.stored.text))]

    def position(self, line: int, column: int, *, is_end: bool = False) -> tuple[int, int]:
        """From the module's line and column to the cell's. What lies below the cell comes to its end."""
        line -= self.above
        if line > len(self.lines):
            return len(self.lines), len(self.lines[-1]) + 1
        row, text = self.translation.rows[line - 1], self.lines[line - 1]
        if is_end and column == 1:
            return line, 1
        if row.is_magic and column > 1:
            return line, 1 + len(text) - (0 if is_end else len(text.lstrip()))
        return line, min(column + row.shift, len(text) + 1)

    def span(self, span: Span) -> Span:
        end = self.position(span.end_line, span.end_column, is_end=True)
        return Span(*self.position(span.line, span.column), *end)

    def indexes(self, own: Span) -> tuple[int, int]:
        """Where a span in the cell's own lines begins and ends in its text."""
        starts = self._line_starts
        return starts[own.line - 1] + own.column - 1, starts[own.end_line - 1] + own.end_column - 1

    def can_take(self, edit: Edit) -> bool:
        """No edit may disturb a magic, or write a line without the margin that its neighbours have."""
        span, rows = edit.span, self.translation.rows
        if STAND_IN in edit.content or (span.end_line - self.above, span.end_column) > (len(rows) + 1, 1):
            return False
        touched = rows[span.line - self.above - 1 : span.end_line - self.above - (span.end_column == 1)]
        if span.line == span.end_line and span.column > 1 and "\n" not in edit.content:
            return not any(row.is_magic for row in touched)
        has_margin = next((row.shift for row in rows if row.python.strip()), 0)
        return not (has_margin or any(row.is_magic or row.shift for row in touched))


class Notebook(Script):
    """A blank line follows each cell, so that no comment or inserted line strays into the next."""

    def __init__(self, stored: str, path: str) -> None:
        self._stored = stored
        self._cells: list[_Cell] = []
        module: list[str] = []
        refusals = []
        for each in python_cells(stored):
            lines = _LINE_END.split(each.text)
            if translation := translate(lines):
                if refusal := _refusal_of(translation, path):
                    if is_automagic(each.text):
                        continue
                    line = len(module) + min(refusal.line, len(lines))
                    refusals.append(
                        UnreadableError(str(refusal), line, refusal.column, cure=_CURE_FOR_A_CELL)
                    )
                    blanks = [row._replace(python="") for row in translation.rows]
                    translation = Translation(blanks, shares_names=False)
                self._cells.append(_Cell(each, lines, translation, len(module)))
                module += [*(row.python for row in translation.rows), ""]
        super().__init__("\n".join([*module, ""]), refusals)

    def placed(self, finding: Finding) -> Finding:
        def place(evidence: Evidence) -> Evidence:
            return self.place(evidence) if evidence.path == finding.path else evidence

        fix = finding.fix
        if fix:
            edits = [self.stored(edit, finding.span.line) for edit in fix.edits]
            fix = replace(fix, edits=tuple(filter(None, edits))) if all(edits) else None
        return replace(
            finding,
            primary=place(finding.primary),
            related=tuple(map(place, finding.related)),
            chains=tuple(tuple(map(place, chain)) for chain in finding.chains),
            fix=fix,
        )

    def line_of(self, evidence: Evidence) -> int:
        return evidence.span.line + next(
            cell.above for cell in self._cells if cell.stored.number == evidence.cell
        )

    def place(self, evidence: Evidence) -> Evidence:
        if not self._cells:
            return evidence
        cell = self._cell_at(evidence.span.line)
        span = cell.span(evidence.span)
        return replace(
            evidence,
            span=span,
            source_line=cell.lines[span.line - 1],
            cell=cell.stored.number,
            stored_span=self._stored_span(cell, span),
        )

    def stored(self, edit: Edit, line: int) -> Edit | None:
        cell, home = self._cell_at(edit.span.line), self._cell_at(line)
        span, content = edit.span, edit.content
        is_insertion = (span.line, span.column) == (span.end_line, span.end_column)
        is_import = is_insertion and span.column == 1 and _IMPORT.match(content)
        if is_import and cell is not home and not cell.translation.shares_names:
            cell, span = home, Span(home.above + 1, 1, home.above + 1, 1)  # it would be lost there
        if is_insertion and span.line <= (header := cell.above + cell.translation.header):
            span = Span(header + 1, 1, header + 1, 1)  # a cell magic works only on top
        if not cell.can_take(Edit(span, content)):
            return None
        if span.line > cell.above + len(cell.lines):
            content = "\n" + content.rstrip("\n")
        own = cell.span(span)
        if is_insertion:  # before a line is before its `%time`
            own = replace(own, column=own.end_column)
        return Edit(self._stored_span(cell, own), cell.stored.spelled(content, *cell.indexes(own)))

    def _cell_at(self, line: int) -> _Cell:
        return self._cells[bisect_right(self._cells, line - 1, key=lambda cell: cell.above) - 1]

    def _stored_span(self, cell: _Cell, own: Span) -> Span:
        start, end = (self._stored_position(cell.stored.offset(index)) for index in cell.indexes(own))
        return Span(*start, *end)

    def _stored_position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(each.end() for each in _LINE_END.finditer(self._stored))]


def _refusal_of(translation: Translation, path: str) -> UnreadableError | None:
    try:
        SourceFile("".join(f"{row.python}\n" for row in translation.rows), path)
    except UnreadableError as refusal:
        return refusal
    return None
