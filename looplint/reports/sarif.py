"""SARIF 2.1.0, as GitHub code scanning reads it."""

import os
import re
from collections.abc import Sequence
from urllib.parse import quote

from looplint import __version__
from looplint.findings import Evidence, Finding, Fix, Span
from looplint.paths import relative
from looplint.reports.escaping import to_json, visible
from looplint.reports.rule_pages import page
from looplint.rules import RULES
from looplint.rules.base import Rule, Tier

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_SEVERITIES = {Tier.BUG: "error", Tier.GUARD: "warning", Tier.STRICT: "recommendation"}
_LINK_TEXT_SPECIALS = re.compile(r"[\\\[\]]")

# GitHub's limits. It refuses a whole file that has more results.
MOST_RESULTS = 25_000
_MOST_RELATED = 9
_LONGEST_DESCRIPTION = 1024


def render(findings: Sequence[Finding]) -> str:
    run: dict[str, object] = {
        "tool": {
            "driver": {
                "name": "looplint",
                "version": __version__,
                "semanticVersion": __version__,
                "rules": [_rule(rule) for rule in RULES.values()],
            }
        },
        "columnKind": "unicodeCodePoints",
    }
    if len(findings) > MOST_RESULTS:
        notice = {
            "message": {"text": f"Only the gravest {MOST_RESULTS} of {len(findings)} findings are listed."}
        }
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
        findings = sorted(findings, key=lambda each: list(Tier).index(RULES[each.code].tier))[:MOST_RESULTS]
    run["results"] = [_result(finding) for finding in findings]
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, object]:
    opening = " ".join(rule.explanation.partition("\n\n")[0].split())
    description = rule.summary if opening.startswith("#") else f"{rule.summary} {opening}".strip()
    manual = _message_string(page(rule))
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": _message_string(rule.summary)[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": _message_string(description)[:_LONGEST_DESCRIPTION]},
        "help": {"text": manual, "markdown": page(rule)},
        "defaultConfiguration": {"level": rule.tier.level},
        "properties": {"tags": ["reliability", rule.tier], "problem.severity": _SEVERITIES[rule.tier]},
    }


def _result(finding: Finding) -> dict[str, object]:
    related = dict(enumerate(finding.related[:_MOST_RELATED], 1))
    # GitHub shows a related location only if the message links to it.
    links = [f"[{_link_text(place)}]({number})" for number, place in related.items()]
    sentences = [f"{_unlinked(finding.message)}."]
    sentences += [f"In cell {cell}, line {finding.span.line}."] if (cell := finding.primary.cell) else []
    sentences += [f"Evidence: {'; '.join(links)}."] if links else []
    sentences += [f"Help: {_unlinked(finding.help)}."] if finding.help else []
    result: dict[str, object] = {
        "ruleId": finding.code,
        "ruleIndex": list(RULES).index(finding.code),
        "level": RULES[finding.code].tier.level,
        "message": {"text": _message_string(" ".join(sentences))},
        "locations": [_location(finding.primary)],
        "partialFingerprints": {"looplint/v1": finding.fingerprint},
    }
    if related:
        result["relatedLocations"] = [{"id": number, **_location(place)} for number, place in related.items()]
    if finding.chains:
        result["codeFlows"] = [_code_flow(chain) for chain in finding.chains]
    if finding.fix:
        result["fixes"] = [_fix(finding.fix, finding.path)]
    return result


def _fix(fix: Fix, path: str) -> dict[str, object]:
    replacements = [
        {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.content}} for edit in fix.edits
    ]
    return {
        "description": {"text": _message_string(_unlinked(fix.message))},
        "artifactChanges": [{"artifactLocation": {"uri": _uri(path)}, "replacements": replacements}],
        "properties": {"applicability": fix.applicability},
    }


def _code_flow(chain: Sequence[Evidence]) -> dict[str, object]:
    steps = [{"location": _location(place), "nestingLevel": depth} for depth, place in enumerate(chain)]
    return {"threadFlows": [{"locations": steps}]}


def _region(span: Span) -> dict[str, int]:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }


def _location(place: Evidence) -> dict[str, object]:
    location: dict[str, object] = {
        "physicalLocation": {
            "artifactLocation": {"uri": _uri(place.path)},
            "region": _region(place.file_span),
        }
    }
    if place.label:
        location["message"] = {"text": _message_string(_unlinked(place.label))}
    return location


def _uri(path: str) -> str:
    """GitHub finds no source behind a symlink, so a link within the project gives way to its target."""
    resolved = relative(os.path.realpath(path))
    return quote(os.fsencode(path if resolved.startswith("../") else resolved))


def _message_string(text: str) -> str:
    """Single braces would be placeholders."""
    return text.replace("{", "{{").replace("}", "}}")


def _link_text(place: Evidence) -> str:
    return _LINK_TEXT_SPECIALS.sub(r"\\\g<0>", visible(place.label or f"line {place.file_span.line}"))


def _unlinked(text: str) -> str:
    """Code such as `handlers[kind](1)` would be read as a link."""
    return visible(text).replace("](", "] (")
