"""Findings in, text out. Each format is the module of that name, with one function, `render`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

    from looplint.findings import Finding

FOR_PEOPLE = ("full", "concise")
FORMATS = (*FOR_PEOPLE, "json", "sarif", "github", "gitlab")


def render(findings: Sequence[Finding], output_format: str, *, statistics: bool = False) -> Text | str:
    if statistics:
        from looplint.reports.statistics import as_json, as_table

        return as_json(findings) if output_format == "json" else as_table(findings)
    if not findings and output_format in FOR_PEOPLE:
        return ""  # and a clean run need not import `rich`
    report: Text | str = import_module(f"{__name__}.{output_format}").render(findings)
    return report
