"""`looplint baseline`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from looplint import console
from looplint.cli import check, common
from looplint.cli.common import CLEAN, FAILED, STDIN, Command, Run
from looplint.console import count
from looplint.errors import SettingsError

if TYPE_CHECKING:
    from looplint.baseline.file import Baseline


@click.command("baseline", cls=Command, short_help="Record today's findings, to report only new ones.")
@click.argument("paths", nargs=-1)
@click.option("--baseline", metavar="FILE", help="The file to write; by default, that of the settings.")
@click.option("--prune", is_flag=True, help="Only remove the entries that match no finding.")
@click.option("--add-noqa", is_flag=True, help="Write `# noqa` comments in place of a baseline.")
@common.rule_options
@common.file_options
def command(paths: Sequence[str], prune: bool, add_noqa: bool, jobs: int | None, **setting_flags: Any) -> int:
    """Record the findings in PATHS, by default the current folder, so that `looplint check` reports only
    new ones. The entries of other files, and of rules that are not selected, are kept.

    With neither --baseline nor the setting `baseline`, the file is looplint-baseline.jsonl.
    """
    from looplint.baseline.file import DEFAULT_NAME, Baseline
    from looplint.paths import absolute, relative

    if STDIN in paths:
        raise SettingsError("a baseline records files, and standard input is none")
    if add_noqa:
        if prune or setting_flags["baseline"] is not None:
            raise SettingsError("--add-noqa writes no baseline; drop --prune and --baseline")
        context = click.get_current_context()
        flags = {**setting_flags, "paths": paths, "jobs": jobs, "output_format": "concise"}
        return int(context.invoke(check.command, add_noqa=True, no_baseline=True, exit_zero=True, **flags))

    named = [absolute(each) for each in paths or [os.curdir]]
    configured = common.settings_finder(setting_flags)
    default = configured.for_folder(Path.cwd()).baseline or absolute(DEFAULT_NAME)

    def place_for(file: Path) -> Path:
        is_folder = os.path.isdir(file)  # noqa: PTH112
        return configured.for_folder(file if is_folder else file.parent).baseline or default

    # Each file goes into the baseline that `check` would read for it, which need not exist yet.
    targets = common.find_targets(common.settings_finder({**setting_flags, "baseline": False}), paths)
    places = sorted({place_for(absolute(each.path)) for each in targets} or map(place_for, named))
    baselines = {
        each: Baseline.read(each) if prune or os.path.lexists(each) else Baseline(each) for each in places
    }
    recorded = {file for baseline in baselines.values() for file in baseline.files}
    for start in named:
        if not start.exists() and not any(file.is_relative_to(start) for file in recorded):
            raise SettingsError(f"there is no file or folder {relative(start)}")

    owners = {each.path: baselines[place_for(absolute(each.path))] for each in targets}
    targets = [
        replace(each, baseline=owners[each.path].entries_of(each.path))
        for each in targets
        if os.path.lexists(each.path)
    ]
    run = Run(jobs)
    added: Counter[Path] = Counter()
    sizes = {place: len(baseline) for place, baseline in baselines.items()}
    for path, checked in run.checks(targets).items():
        baseline, new = owners[path], [] if prune else checked.new
        kept = Counter(baseline.entries_of(path)) - Counter(checked.stale)
        baseline.set_entries(path, [*kept.elements(), *new])
        added[baseline.path] += len(new)
    run.tell_failures()
    for place, baseline in baselines.items():
        _forget_deleted(baseline, named)
        baseline.save()
        removed = sizes[place] + added[place] - len(baseline)
        entries = count(len(baseline), "entry", "entries")
        console.say(f"{relative(place)} has {entries}: {added[place]:,} added, {removed:,} removed.")
    settled = common.settings_finder({**setting_flags, "baseline": None})
    if not any(settled.for_folder(each if each.is_dir() else each.parent).baseline for each in named):
        console.say(
            f'To use it, pass --baseline, or set `baseline = "{relative(default)}"` under [tool.looplint].'
        )
    return FAILED if run.failures else CLEAN


def _forget_deleted(baseline: Baseline, named: Sequence[Path]) -> None:
    for file in baseline.files:
        if any(map(file.is_relative_to, named)) and _is_deleted(file):
            baseline.set_entries(file, ())


def _is_deleted(file: Path) -> bool:
    """One in a folder that cannot be entered is not."""
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
