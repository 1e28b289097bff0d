"""A list of objects, for scripts. Fields may be added, but never renamed or removed."""

from collections.abc import Sequence

from looplint.findings import Evidence, Finding, Fix, Span
from looplint.reports.escaping import to_json
from looplint.rules import RULES


def render(findings: Sequence[Finding]) -> str:
    return to_json([_finding(finding) for finding in findings])


def _finding(finding: Finding) -> dict[str, object]:
    rule = RULES[finding.code]
    return {
        "code": rule.code,
        "name": rule.name,
        "tier": rule.tier,
        "message": finding.message,
        "help": finding.help,
        **_place(finding.primary),
        "related": [_place(place) for place in finding.related],
        "fingerprint": finding.fingerprint,
        "fix": _fix(finding.fix) if finding.fix else None,
    }


def _fix(fix: Fix) -> dict[str, object]:
    return {
        "message": fix.message,
        "applicability": fix.applicability,
        "edits": [{**_span(edit.span), "content": edit.content} for edit in fix.edits],
    }


def _place(place: Evidence) -> dict[str, object]:
    return {"path": place.path, "cell": place.cell, **_span(place.span), "label": place.label}


def _span(span: Span) -> dict[str, int]:
    return {
        "line": span.line,
        "column": span.column,
        "end_line": span.end_line,
        "end_column": span.end_column,
    }
