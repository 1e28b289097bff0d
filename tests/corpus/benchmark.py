"""Measures time and memory on the corpus, prints a Markdown table, and exits 1 if a limit is missed.

Each figure is a ratio of two fresh processes from the same round, and the median of the rounds. The baseline
reads each file, calls `ast.parse` and drops the tree. A cold run starts with an empty cache, and writes it.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from download import corpus

EDITED = "django/db/models/query.py"
SHORT_RUNS = 5  # a run of a second or so is repeated, in turns with its reference
BASELINE = """
import ast, pathlib, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path().rglob("*.py"):
    ast.parse(path.read_bytes())
"""
# flake8 loads every plugin that is installed, and has no flag against it. Here it sees only those named.
FLAKE8 = """
import importlib.metadata as metadata, sys
from flake8.main.cli import main
metadata.distributions = lambda: map(metadata.distribution, {!r})
sys.exit(main())
"""
CHECK = ["-m", "looplint", "check", "--isolated", "--exit-zero"]
AUDIT = ["-m", "looplint", "audit", "--isolated", "--jobs=1", "--output-format=json"]
RUFF = ["-m", "ruff", "check", "--isolated", "--no-cache", "--exit-zero", "--select=E,F,W,B,ASYNC,PERF"]


def flake8(*plugins):
    return ["-c", FLAKE8.format(["flake8", "mccabe", *plugins]), "--isolated", "--exit-zero", "--jobs=1"]


class Usage(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # of the largest process
    output: bytes = b""


def typical(usages):
    return Usage(*(statistics.median(each[place] for each in usages) for place in range(3)))


def measure(arguments, folder):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-P", *arguments], cwd=folder, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        if process.returncode:
            sys.exit(f"exit code {process.returncode} from {arguments}\n{errors.read().decode()}")
        unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
        return Usage(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / unit, output.read())


class Round:
    """Each run is made when a row first needs it. A row's method gives its run and its reference."""

    def __init__(self, folder, edited):
        self._folder = folder
        self._edited = edited

    def _run(self, *arguments):
        return measure(arguments, self._folder)

    def _from_cold(self, jobs):
        self._run("-m", "looplint", "clean")
        return self._run(*CHECK, f"--jobs={jobs}")

    def _parse(self):
        return self._run("-c", BASELINE)

    @cached_property
    def _one_core(self):
        """The baseline runs twice before and twice after, so that both meet the same machine."""
        before = [self._parse(), self._parse()]
        return self._from_cold(1), typical([*before, self._parse(), self._parse()])

    @cached_property
    def _two_cores(self):
        return self._from_cold(2)

    @cached_property
    def _plain_flake8(self):
        return self._run(*flake8())

    def cold(self):
        return self._one_core

    def cores(self):
        one = self._one_core[0]
        if self._two_cores.output != one.output:
            sys.exit("two cores gave another report than one")
        return self._two_cores, one

    def cached(self):
        cold, baseline = self._one_core
        runs = [self._run(*CHECK) for _ in range(SHORT_RUNS)]
        if any(each.output != cold.output for each in runs):
            sys.exit("the cache gave another report than the cold run")
        return typical(runs), baseline

    def hook(self):
        self._run(*CHECK)  # fills the cache, if no other row has
        file, pairs = self._folder / self._edited, []
        content = file.read_bytes()
        for _ in range(SHORT_RUNS):
            file.write_bytes(content + b"\nEDITED = %d\n" % time.time_ns())
            pairs.append(
                (self._run(*CHECK, "--force-exclude", self._edited), self._run(*flake8(), self._edited))
            )
        file.write_bytes(content)
        return tuple(map(typical, zip(*pairs, strict=True)))

    def plugin(self):
        return self._run(*flake8("looplint")), self._plain_flake8

    def memory(self):
        return max(self._one_core[0], self._two_cores, key=lambda each: each.megabytes), None

    def audit(self):
        return self._run(*AUDIT), self._one_core[0]

    def ruff(self):
        return typical([self._run(*RUFF) for _ in range(SHORT_RUNS)]), self._one_core[1]

    def bugbear(self):
        return self._run(*flake8("flake8-bugbear")), self._one_core[1]


class Row(NamedTuple):
    run: Callable
    title: str
    against: str
    quantity: str  # a field of `Usage`
    limit: float | None = None
    aim: float | None = None
    needs: tuple[str, ...] = ()


ROWS = {
    row.run.__name__: row
    for row in (
        Row(Round.cold, "Cold, `--jobs 1`", "the baseline", "cpu", 5, 2),
        Row(Round.cores, "Cold, two cores", "one core", "wall", 0.65, 0.55),
        Row(Round.cached, "Nothing changed, from the cache", "the baseline", "wall", 0.25, 0.1),
        Row(Round.hook, "`{}` just edited, as a hook", "plain flake8 on it", "wall", 2, 1, ("flake8",)),
        Row(Round.plugin, "flake8 with the plugin", "plain flake8", "cpu", 1.4, 1.15, ("flake8",)),
        Row(Round.memory, "Peak memory of a process", "", "megabytes", 400, 200),
        Row(Round.audit, "`looplint audit`", "the cold check", "cpu", 2),
        Row(Round.ruff, "ruff, with no cache", "the baseline", "cpu", needs=("ruff",)),
        Row(Round.bugbear, "flake8 with bugbear", "the baseline", "cpu", needs=("flake8-bugbear",)),
    )
}


def figure(row, run, reference, quantity=None):
    quantity = quantity or row.quantity
    return getattr(run, quantity) / (getattr(reference, quantity) if reference else 1)


def table_line(row, rounds, edited):
    """The line, and whether the row misses its limit."""
    figures = [figure(row, *each) for each in rounds]
    result, is_memory = statistics.median(figures), row.quantity == "megabytes"

    def shown(number):
        return "" if number is None else f"{number:.0f} MB" if is_memory else f"{number:.3g}"

    def seconds(side):
        return f"{getattr(typical([each[side] for each in rounds]), row.quantity):.2f} s"

    is_missed = row.limit is not None and result > row.limit
    spread = f" ({shown(min(figures))} to {shown(max(figures))})" if len(rounds) > 1 else ""
    clock = "CPU" if row.quantity == "cpu" else "wall"
    times = ["", ""] if is_memory else [f"{seconds(0)} {clock}", f"{row.against}, {seconds(1)}"]
    limit = shown(row.limit) + (": **not met**" if is_missed else "")
    cells = [row.title.format(edited), *times, shown(result) + spread, limit, shown(row.aim)]
    return f"| {' | '.join(cells)} |", is_missed


def compile_bytecode(scratch, rows):
    """An installed program has its bytecode, so no timed run may pay for compiling."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
    sample = shutil.copytree(Path(__file__).parents[2] / "fixtures" / "shop", scratch / "sample")
    needs = {each for row in rows for each in row.needs}
    commands = [["-c", BASELINE], CHECK, AUDIT]
    commands += [flake8("looplint", *needs & {"flake8-bugbear"})] if needs - {"ruff"} else []
    for command in commands:
        measure(command, sample)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS), help="by default, all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="a package or a project to use in place of the corpus")
    parser.add_argument("--edited", help=f"the hook's file; by default {EDITED}, or else the largest")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.folder and not any(arguments.folder.rglob("*.py")):
        parser.error(f"there are no Python files in {arguments.folder}")
    for name in arguments.rows:
        try:
            for each in ROWS[name].needs:
                version(each)
        except PackageNotFoundError as error:
            parser.error(f"the row `{name}` needs {error.name}: pip install -e '.[benchmark]'")
    return arguments


def main():
    arguments = parse_arguments()
    results = {name: [] for name in ROWS if name in arguments.rows}
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, since a file is edited, and outside the checkout, whose .gitignore would hide files.
        source, folder = (arguments.folder or corpus()).resolve(), Path(scratch, "project")
        is_package = (source / "__init__.py").exists()
        shutil.copytree(source, folder / source.name if is_package else folder, symlinks=True)
        largest = max(folder.rglob("*.py"), key=lambda each: each.lstat().st_size).relative_to(folder)
        edited = arguments.edited or (EDITED if (folder / EDITED).exists() else largest.as_posix())
        if (
            not (folder / edited).resolve().is_relative_to(folder.resolve())
            or not (folder / edited).is_file()
        ):
            sys.exit(f"there is no file {edited}; name one as in {largest}")
        compile_bytecode(Path(scratch), [ROWS[name] for name in results])
        for number in range(1, arguments.rounds + 1):
            current = Round(folder, edited)
            for name, rounds in results.items():
                row = ROWS[name]
                rounds.append(row.run(current))
                in_cpu = f", in CPU time {figure(row, *rounds[-1], 'cpu'):.3g}" * (row.quantity == "wall")
                print(f"round {number}, {name}: {figure(row, *rounds[-1]):.3g}{in_cpu}", file=sys.stderr)
    lines, missed = zip(*(table_line(ROWS[name], results[name], edited) for name in results), strict=True)
    print("| Run | Time | Against | Result | Must reach | Aim |", "|---" * 6 + "|", *lines, sep="\n")
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main())
