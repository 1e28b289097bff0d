"""`looplint check`."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from looplint import console, reports
from looplint.cli import common
from looplint.cli.common import CLEAN, FAILED, FINDINGS, STDIN, Command, Run
from looplint.console import count
from looplint.errors import SettingsError

if TYPE_CHECKING:
    from looplint.cli.rewriting import Remedy, Rewritten
    from looplint.engine import Checked, Target


@click.command("check", cls=Command, short_help="Check files and folders.")
@click.argument("paths", nargs=-1)
@common.rule_options
@click.option("--fix", is_flag=True, help="Apply the fixes that keep a correct program's behaviour.")
@click.option("--unsafe-fixes", is_flag=True, help="Include fixes that choose a number or change behaviour.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and write nothing.")
@click.option("--add-noqa", is_flag=True, help="Hide each finding with a `# noqa` comment.")
@click.option("--baseline", metavar="FILE", help="Report only the findings that are not in this file.")
@click.option("--no-baseline", is_flag=True, help="Report old findings too, whatever the settings say.")
@click.option("--output-format", metavar="FORMAT", help=f"One of {', '.join(reports.FORMATS)}.")
@common.output_file_option
@click.option("--statistics", is_flag=True, help="Show a count for each rule in place of the findings.")
@click.option("--exit-zero", is_flag=True, help="Exit with 0 even when there are findings.")
@click.option("--stdin-filename", metavar="PATH", help="Check standard input as if it were this file.")
@common.file_options
def command(
    paths: Sequence[str],
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    add_noqa: bool,
    no_baseline: bool,
    output_file: str | None,
    statistics: bool,
    exit_zero: bool,
    stdin_filename: str | None,
    jobs: int | None,
    **setting_flags: Any,
) -> int:
    """Check PATHS: files, folders, or - for standard input. The default is the current folder.

    RULES are codes (LL101), prefixes (LL1), names (no-exit), tiers (bug, guard, strict) or ALL.
    PATTERNS are written as in .gitignore. Separate several with commas.

    Exits with 0 when clean, 1 on findings, and 2 on a bad call or an internal error.
    """
    if fix and add_noqa:
        raise SettingsError("--fix mends findings and --add-noqa hides them; run one, then the other")
    if no_baseline and setting_flags["baseline"] is not None:
        raise SettingsError("--baseline names a baseline and --no-baseline reads none; drop one of them")
    if diff and output_file is not None:
        raise SettingsError("--diff prints a patch and no report; redirect it in place of --output-file")
    finder = common.settings_finder({**setting_flags, "baseline": False} if no_baseline else setting_flags)
    output_format = finder.for_folder(Path.cwd()).output_format
    if statistics and setting_flags["output_format"] not in (None, *reports.FOR_PEOPLE, "json"):
        raise SettingsError(f"--statistics has no {output_format} form; use full, concise or json")
    is_filter = (fix or add_noqa) and not diff and (STDIN in paths or stdin_filename is not None)
    if is_filter and set(paths) - {STDIN}:
        raise SettingsError("standard input is fixed onto standard output, so it must be the only path")

    targets, run = common.find_targets(finder, paths, stdin_filename), Run(jobs)
    if diff:
        rewritten = _print_patch(run, _remedy(add_noqa, unsafe_fixes), targets)
        run.tell_failures()
        console.say(f"Would {'hide' if add_noqa else 'fix'} {_extent(rewritten)}.")
        _tell_of_fixes(rewritten.checked.values(), unsafe_fixes)
        return FAILED if run.failures else FINDINGS if rewritten.files and not exit_zero else CLEAN

    remedy = _remedy(add_noqa, unsafe_fixes) if fix or add_noqa else None
    rewritten_or_not = _rewrite(run, remedy, targets, is_filter=is_filter) if remedy else None
    checked = rewritten_or_not.checked if rewritten_or_not else run.checks(targets)
    findings = [finding for each in checked.values() for finding in each.findings]
    report = reports.render(findings, output_format, statistics=statistics)
    console.write(report, output_file, stream=sys.stderr if is_filter else sys.stdout)
    run.tell_failures()
    if targets and output_format in reports.FOR_PEOPLE:
        if rewritten_or_not and rewritten_or_not.files:
            console.say(f"{'Hid' if add_noqa else 'Fixed'} {_extent(rewritten_or_not)}.")
        _summarise(checked.values(), unchecked=len(targets) - len(checked))
        _tell_of_fixes(checked.values(), unsafe_fixes, were_applied=fix)
    return FAILED if run.failures else FINDINGS if findings and not exit_zero else CLEAN


def _remedy(add_noqa: bool, unsafe: bool) -> Remedy:
    from looplint.cli import rewriting

    return rewriting.NOQA if add_noqa else rewriting.fixes(unsafe=unsafe)


def _print_patch(run: Run, remedy: Remedy, targets: Sequence[Target]) -> Rewritten:
    from looplint.cli import rewriting

    rewritten, rewrites = rewriting.in_memory(run, remedy, targets)
    for path in sorted(rewritten.files):
        console.write_bytes(rewriting.diff(path, rewrites[path], for_terminal=sys.stdout.isatty()))
    return rewritten


def _rewrite(run: Run, remedy: Remedy, targets: Sequence[Target], *, is_filter: bool) -> Rewritten:
    from looplint.cli import rewriting

    if not is_filter:
        return rewriting.in_place(run, remedy, targets)
    rewritten, rewrites = rewriting.in_memory(run, remedy, targets)
    # An editor replaces its buffer with this, so it is never left empty.
    console.write_bytes(next((each.after for each in rewrites.values()), common.standard_input()))
    return rewritten


def _extent(rewritten: Rewritten) -> str:
    return f"{count(rewritten.fixed, 'finding')} in {count(len(rewritten.files), 'file')}"


def _summarise(checked: Collection[Checked], *, unchecked: int) -> None:
    found = sum(len(each.findings) for each in checked)
    known, stale = sum(len(each.known) for each in checked), sum(len(each.stale) for each in checked)
    noun = "new finding" if known else "finding"
    parts = [f"{count(found, noun) if found else f'No {noun}s'} in {count(len(checked), 'file')}"]
    parts += [f"{known:,} more in the baseline" if found else f"{known:,} in the baseline"] if known else []
    parts += [f"{unchecked} could not be checked"] if unchecked else []
    console.say("; ".join(parts) + ".")
    if stale:
        entries = count(stale, "baseline entry is", "baseline entries are")
        console.say(f"{entries} stale; run `looplint baseline --prune`.")


def _tell_of_fixes(checked: Collection[Checked], unsafe: bool, *, were_applied: bool = True) -> None:
    fixes = [finding.fix for each in checked for finding in each.findings if finding.fix]
    safe = 0 if were_applied else sum(fix.is_safe for fix in fixes)
    others = 0 if were_applied and unsafe else sum(not fix.is_safe for fix in fixes)
    if safe and others:
        console.say(f"`--fix` can mend {safe:,}, and {others:,} more with `--unsafe-fixes`.")
    elif safe or others:
        console.say(f"`--fix{' --unsafe-fixes' if others else ''}` can mend {safe or others:,}.")
