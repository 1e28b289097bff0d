"""What the subcommands share: their flags, their files and their ways to end."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from looplint import collector, console
from looplint.cli.interrupts import INTERRUPTED, tidy_interrupts
from looplint.errors import SettingsError

if TYPE_CHECKING:
    from looplint.batch import Result, Task
    from looplint.config import SettingsFinder
    from looplint.engine import Checked, Target

CLEAN, FINDINGS, FAILED = 0, 1, 2
STDIN = "-"

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """pre-commit passes a file called `-d.py` with no `--` before it."""
        options = {name for each in self.get_params(ctx) for name in (*each.opts, *each.secondary_opts)}
        files = (
            {arg for arg in args if arg.startswith("-") and os.path.lexists(arg)} - options - {STDIN, "--"}
        )
        return super().parse_args(ctx, [f"./{arg}" if arg in files else arg for arg in args])

    def invoke(self, ctx: click.Context) -> None:
        try:
            with tidy_interrupts(), collector.making_what_lasts():
                status = super().invoke(ctx)
        except SettingsError as error:
            console.tell("error", str(error))
            status = FAILED
        except OSError as error:
            console.tell("error", _cause_of(error))
            status = FAILED
        except KeyboardInterrupt:
            status = INTERRUPTED
        ctx.exit(status)


def _cause_of(error: OSError) -> str:
    try:
        Path.cwd()
    except FileNotFoundError:
        return "the working folder no longer exists"
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def _together(*options: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value == "":
        raise click.BadParameter("the path is empty")
    context.meta[str(option.name)] = value


def _report_file(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    if path == "":
        raise click.BadParameter("the path is empty")
    if path and path.endswith((".py", ".ipynb")):  # as after `-o` with its own argument forgotten
        raise click.BadParameter(f"{path} names source code, which the report would replace")
    return path


def cache_flag(name: str) -> Any:
    return click.get_current_context().meta.get(name)


output_file_option = click.option(
    "-o", "--output-file", metavar="FILE", callback=_report_file, help="Write the report to this file."
)
cache_dir_option = click.option(
    "--cache-dir",
    metavar="FOLDER",
    expose_value=False,
    callback=_remember,
    help="The cache's folder; by default, .looplint_cache in the project's root.",
)
rule_options = _together(
    click.option(
        "--select", multiple=True, metavar="RULES", help="Run only these, whatever the settings say."
    ),
    click.option("--extend-select", multiple=True, metavar="RULES", help="Run these as well."),
    click.option("--ignore", multiple=True, metavar="RULES", help="Do not run these."),
)
file_options = _together(
    click.option("--exclude", multiple=True, metavar="PATTERNS", help="Skip these, in place of `exclude`."),
    click.option("--extend-exclude", multiple=True, metavar="PATTERNS", help="Skip these as well."),
    click.option(
        "--force-exclude/--no-force-exclude", default=None, help="Skip excluded paths even if named."
    ),
    click.option("--config", metavar="FILE", help="Take all settings from this TOML file."),
    click.option("--isolated", is_flag=True, help="Read no settings file."),
    click.option(
        "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes; by default, one a core."
    ),
    click.option(
        "--no-cache",
        is_flag=True,
        expose_value=False,
        callback=_remember,
        help="Neither read nor write the cache.",
    ),
    cache_dir_option,
)


def settings_finder(flags: Mapping[str, Any]) -> SettingsFinder:
    """`flags` are `--config`, `--isolated`, and those that stand for a setting."""
    from looplint.config import SettingsFinder, parse_options
    from looplint.paths import relative

    config, isolated = flags["config"], flags["isolated"]
    if config is not None and isolated:
        raise SettingsError("--config names a settings file and --isolated reads none; drop one of them")
    table = {}
    for name, value in flags.items():
        if value is None or value == () or name in ("config", "isolated"):
            continue
        if isinstance(value, tuple):
            value = [word.strip() for given in value for word in given.split(",") if word.strip()]
        if name in ("exclude", "extend_exclude"):  # a shell hands over absolute paths
            value = [f"./{relative(word)}" if os.path.isabs(word) else word for word in value]  # noqa: PTH117
            value = [word.replace(os.sep, "/") for word in value]
        table[name.replace("_", "-")] = value
    if table.get("select") == []:  # an unset shell variable must not pass for a clean run
        raise SettingsError("--select needs at least one rule")
    return SettingsFinder(parse_options(table, Path.cwd(), key_prefix="--"), config=config, isolated=isolated)


def find_targets(
    finder: SettingsFinder, paths: Sequence[str], stdin_filename: str | None = None
) -> list[Target]:
    from looplint.discovery import Discovery

    paths = paths or [os.curdir if stdin_filename is None else STDIN]
    if "" in paths:
        raise SettingsError("a path is empty; for the current folder, give `.`")
    if stdin_filename is not None and STDIN not in paths:
        raise SettingsError("--stdin-filename names standard input, so the paths must include `-`")
    discovery = Discovery(finder)
    targets = discovery.targets(path for path in paths if path != STDIN)
    if STDIN in paths and (piped := discovery.target_in_memory(stdin_filename or STDIN, standard_input())):
        targets = [piped, *(target for target in targets if target.path != piped.path)]
    if not targets:
        console.tell("warning", "no Python files to check")
    return targets


def standard_input() -> bytes:
    """It can be read only once, and is needed again if it is to be handed back unchanged."""
    remembered = click.get_current_context().meta
    if sys.stdin is None:
        raise SettingsError("standard input is closed")
    if STDIN not in remembered:
        remembered[STDIN] = sys.stdin.buffer.read()
    return bytes(remembered[STDIN])


class Run:
    """Works through files, and remembers those that it failed on."""

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs
        self.has_cache = not cache_flag("no_cache")
        self.failures: dict[str, str] = {}

    def checks(self, targets: Sequence[Target]) -> dict[str, Checked]:
        """As `each` with `engine.check`, but from the cache where it can be."""
        from looplint.engine import check

        if not self.has_cache:
            return self.each(check, targets)
        from looplint.cache.folder import CacheFolder
        from looplint.cache.results import Cache, traced_check

        cache = Cache(CacheFolder(cache_flag("cache_dir")))
        results = cache.look_up(targets)
        if missing := [each for each in targets if each.path not in results]:
            traced = self.each(traced_check, missing)
            cache.keep((each, traced[each.path]) for each in missing if each.path in traced)
            results |= {path: each.checked for path, each in traced.items()}
        return dict(sorted(results.items()))

    def each(self, task: Task[Result], targets: Sequence[Target]) -> dict[str, Result]:
        """The results, by path and in its order."""
        from looplint.batch import check_all

        with closing(check_all(task, targets, self._jobs)) as running:
            outcomes = sorted(console.with_progress(running, len(targets)), key=lambda each: each.path)
        for outcome in outcomes:
            if outcome.internal_error:
                self.failures[outcome.path] = (
                    f"internal error while checking {outcome.path}: {outcome.internal_error}"
                )
        return {each.path: each.result for each in outcomes if each.result is not None}

    def tell_failures(self) -> None:
        for _, message in sorted(self.failures.items()):
            console.tell("error", message)
