"""GitLab's Code Quality report."""

from collections.abc import Sequence

from looplint.findings import Finding
from looplint.reports.escaping import to_json
from looplint.rules import RULES
from looplint.rules.base import Tier

_SEVERITIES = {Tier.BUG: "major", Tier.GUARD: "minor", Tier.STRICT: "info"}


def render(findings: Sequence[Finding]) -> str:
    return to_json([_issue(finding) for finding in findings])


def _issue(finding: Finding) -> dict[str, object]:
    span, cell = finding.primary.file_span, finding.primary.cell
    within = f" (cell {cell}, line {finding.span.line})" if cell else ""
    return {
        "check_name": finding.code,
        "description": f"{finding.code}: {finding.message}{within}",
        "severity": _SEVERITIES[RULES[finding.code].tier],
        "fingerprint": finding.fingerprint,
        "location": {
            "path": finding.path,
            "lines": {"begin": span.line, "end": span.end_line},
        },
    }
