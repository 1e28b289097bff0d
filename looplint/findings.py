"""What a check produces. Plain data, so that it crosses processes and needs no parser to report."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """Lines and columns count from 1, in code points; the end is one past the last character."""

    line: int
    column: int
    end_line: int
    end_column: int

    def text_in(self, lines: Sequence[str]) -> str:
        *leading, last = lines[self.line - 1 : self.end_line] or [""]
        return "\n".join([*leading, last[: self.end_column - 1]])[self.column - 1 :]


@dataclass(frozen=True, slots=True)
class Evidence:
    """A place in the source, with what it shows."""

    path: str
    span: Span
    label: str
    source_line: str
    cell: int | None = None  # of a notebook, counted from 1; `span` then counts within it
    stored_span: Span | None = None  # where a cell's text stands in the notebook's JSON

    @property
    def file_span(self) -> Span:
        """For readers that know nothing of cells."""
        return self.stored_span or self.span

    @property
    def position(self) -> str:
        """What follows the path and its colon."""
        return f"{f'cell {self.cell}:' if self.cell else ''}{self.span.line}:{self.span.column}"


@dataclass(frozen=True, slots=True)
class Edit:
    """Text to put in place of a span, which is empty for an insertion."""

    span: Span
    content: str


@dataclass(frozen=True, slots=True)
class Fix:
    """Edits to the finding's own file, in order."""

    message: str
    is_safe: bool  # a correct program keeps its behaviour and its comments
    edits: tuple[Edit, ...]

    @property
    def applicability(self) -> str:
        return "safe" if self.is_safe else "unsafe"


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    message: str
    help: str
    primary: Evidence
    related: tuple[Evidence, ...] = ()
    definition: str = ""
    fingerprint: str = ""
    chains: tuple[tuple[Evidence, ...], ...] = ()  # each leads from the loop down to a call
    fix: Fix | None = None

    @property
    def path(self) -> str:
        return self.primary.path

    @property
    def span(self) -> Span:
        return self.primary.span
