"""Workflow commands, which GitHub Actions turns into annotations."""

from collections.abc import Sequence

from looplint.findings import Finding
from looplint.reports.escaping import visible, visible_path
from looplint.rules import RULES

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(findings: Sequence[Finding]) -> str:
    return "".join(map(_annotation, findings))


def _annotation(finding: Finding) -> str:
    rule, span = RULES[finding.code], finding.primary.file_span
    properties = {
        "title": f"looplint {rule.code} ({rule.name})",
        "file": finding.path,
        "line": span.line,
        "endLine": span.end_line,
    }
    if span.line == span.end_line:  # GitHub takes no columns for a span of several lines
        properties |= {"col": span.column, "endColumn": span.end_column}
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    # The plain log shows only the message, so it repeats the place.
    lines = [
        f"{visible_path(finding.path)}:{finding.primary.position}: {rule.code} {finding.message}",
        *(f"{visible_path(each.path)}:{each.position}: {each.label}" for each in finding.related),
        f"help: {finding.help}",
    ]
    message = "\n".join(map(visible, lines)).translate(_MESSAGE_ESCAPES)
    return f"::{_COMMANDS[rule.tier.level]} {visible(listed)}::{message}\n"
