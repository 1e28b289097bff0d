"""`looplint audit`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import click

from looplint import console
from looplint.audit import reports
from looplint.cli import common
from looplint.cli.common import CLEAN, FAILED, Command, Run
from looplint.console import count
from looplint.errors import SettingsError

if TYPE_CHECKING:
    from looplint.audit.records import Audit


@click.command("audit", cls=Command, short_help="List the loops that can hurt, worst first.")
@click.argument("paths", nargs=-1)
@click.option("--output-format", metavar="FORMAT", help=f"One of {', '.join(reports.FORMATS)}.")
@common.output_file_option
@click.option("--stdin-filename", metavar="PATH", help="Audit standard input as if it were this file.")
@common.file_options
def command(
    paths: Sequence[str],
    output_format: str | None,
    output_file: str | None,
    stdin_filename: str | None,
    jobs: int | None,
    **setting_flags: Any,
) -> int:
    """List the loops in PATHS that wait, retry, page or do IO, worst first, each with the answers to
    seven questions and its worst case. The default is the current folder.

    The format is text, unless the output file ends in .html or .json.

    Exits with 0 whatever it finds, and with 2 on a bad call or an internal error.
    """
    from looplint.audit import survey
    from looplint.audit.records import Audit

    if output_format is None:
        suffix = PurePath(output_file or "").suffix.lower().lstrip(".")
        output_format = suffix if suffix in ("html", "json") else "text"
    if output_format not in reports.FORMATS:
        raise SettingsError(
            f"an audit has no `{output_format}` form; use one of {', '.join(reports.FORMATS)}"
        )
    targets, run = (
        common.find_targets(common.settings_finder(setting_flags), paths, stdin_filename),
        Run(jobs),
    )
    files = run.each(survey.audit, targets).values()
    audit = Audit(
        sorted((loop for each in files for loop in each.loops), key=lambda loop: loop.rank),
        [finding for each in files for finding in each.unreadable],
        len(files),
    )
    console.write(reports.render(audit, output_format), output_file)
    for each in audit.unreadable:
        console.tell("warning", f"{each.path}:{each.primary.position}: {each.message}")
    run.tell_failures()
    if targets and (output_file or output_format in reports.FOR_TERMINALS):
        _summarise(audit, failed=len(targets) - len(files))
    return FAILED if run.failures else CLEAN


def _summarise(audit: Audit, *, failed: int) -> None:
    from looplint.audit.records import Extent

    extents = Counter(loop.worst_case.extent for loop in audit.loops)
    missed = failed + len({each.path for each in audit.unreadable})
    parts = [f"{count(len(audit.loops), 'loop')} to list in {count(audit.files, 'file')}"]
    parts += [f"{extents[Extent.UNBOUNDED]:,} unbounded"] if extents[Extent.UNBOUNDED] else []
    parts += [f"{extents[Extent.UNKNOWN]:,} with no limit in sight"] if extents[Extent.UNKNOWN] else []
    parts += [f"{count(missed, 'file')} could not be audited in full"] if missed else []
    console.say("; ".join(parts) + ".")
