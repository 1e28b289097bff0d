"""The Python that a file holds, and the way back from a place in it to the place that the user sees."""

from collections.abc import Sequence
from functools import cached_property

from looplint.errors import UnreadableError
from looplint.findings import Edit, Evidence, Finding


class Script:
    """That of a plain file is its whole text, and nothing moves. A `Notebook` is the other kind."""

    def __init__(self, text: str, refusals: Sequence[UnreadableError] = ()) -> None:
        self.text = text
        self.refusals = refusals  # the parts that were left out

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def placed(self, finding: Finding) -> Finding:
        return finding

    def line_of(self, evidence: Evidence) -> int:
        """The way there again, for what has been placed."""
        return evidence.span.line

    def place(self, evidence: Evidence) -> Evidence:
        return evidence

    def stored(self, edit: Edit, line: int) -> Edit | None:
        """An edit to the script, made for the sake of some line, as one to the file; None if it has none."""
        return edit
