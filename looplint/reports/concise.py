"""One line a finding, in the form that editors and `grep` know."""

from collections.abc import Sequence

from rich.text import Text

from looplint.findings import Finding
from looplint.reports.escaping import visible, visible_path
from looplint.reports.styles import style_of


def render(findings: Sequence[Finding]) -> Text:
    return Text().join(map(_line, findings))


def _line(finding: Finding) -> Text:
    return Text.assemble(
        (visible_path(finding.path), "bold"),
        f":{finding.primary.position}: ",
        (finding.code, style_of(finding.code)),
        f" {visible(finding.message)}\n",
    )
