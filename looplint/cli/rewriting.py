"""Takes rewritten files to where they are wanted: the disk, a diff or standard output."""

import difflib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from looplint import console, repair
from looplint.batch import Task
from looplint.cli.common import Run
from looplint.engine import Checked, Target
from looplint.findings import Finding
from looplint.repair import Rewrite
from looplint.reports.escaping import visible
from looplint.saving import replace_file


@dataclass(frozen=True)
class Remedy:
    task: Task[Rewrite]
    may_help: Callable[[Finding], bool]


NOQA = Remedy(repair.with_noqa, lambda _: True)


def fixes(*, unsafe: bool) -> Remedy:
    return Remedy(partial(repair.with_fixes, unsafe=unsafe), partial(repair.is_fixable, unsafe=unsafe))


@dataclass
class Rewritten:
    checked: dict[str, Checked] = field(default_factory=dict)  # of each file as it now is
    fixed: int = 0
    files: set[str] = field(default_factory=set)


def in_place(run: Run, remedy: Remedy, targets: Sequence[Target]) -> Rewritten:
    """A change in one file can end or reveal a finding in another, so it goes on until none changes."""
    done = Rewritten()
    while targets:
        changed = False
        rewrites = _rewrites(run, remedy, targets)
        for path, rewrite in rewrites.items():
            is_saved = rewrite.after != rewrite.before and _save(run, path, rewrite)
            done.checked[path] = rewrite.checked if is_saved else rewrite.unchanged
            _tell_dropped(path, rewrite)
            if is_saved:
                changed = True
                done.fixed += len(rewrite.fixed)
                done.files.add(path)
        targets = [
            each
            for each in (targets if changed else ())
            if each.path not in run.failures
            and done.checked[each.path].findings
            and not rewrites[each.path].dropped
        ]
    return done


def in_memory(run: Run, remedy: Remedy, targets: Sequence[Target]) -> tuple[Rewritten, dict[str, Rewrite]]:
    rewrites = _rewrites(run, remedy, targets)
    for path, rewrite in rewrites.items():
        _tell_dropped(path, rewrite)
    done = Rewritten(
        {path: each.checked for path, each in rewrites.items()},
        sum(len(each.fixed) for each in rewrites.values()),
        {path for path, each in rewrites.items() if each.after != each.before},
    )
    return done, rewrites


def _rewrites(run: Run, remedy: Remedy, targets: Sequence[Target]) -> dict[str, Rewrite]:
    """The cache tells which files have nothing to rewrite. It keeps nothing from a half-fixed text."""
    if not run.has_cache:
        return run.each(remedy.task, targets)
    checks = run.checks([each for each in targets if each.content is None])
    clean = {
        path: Rewrite(b"", b"", each, each)
        for path, each in checks.items()
        if not any(map(remedy.may_help, each.findings))
    }
    others = [each for each in targets if each.path not in clean and each.path not in run.failures]
    return dict(sorted((clean | run.each(remedy.task, others)).items()))


def _tell_dropped(path: str, rewrite: Rewrite) -> None:
    for cause in rewrite.dropped:
        console.tell("warning", f"{path}: {cause}")


def _save(run: Run, path: str, rewrite: Rewrite) -> bool:
    try:
        present = Path(path).read_bytes()
        if present == rewrite.before:
            replace_file(path, rewrite.after)
        elif present != rewrite.after:  # which it is if it was just fixed under another name
            run.failures[path] = f"{path} changed during the run, and was left alone"
    except OSError as error:
        run.failures[path] = f"cannot write {path}: {error.strerror}"
    return path not in run.failures


def diff(path: str, rewrite: Rewrite, *, for_terminal: bool) -> bytes:
    """A patch with the file's own bytes. Only for a terminal is it made harmless."""
    patch = b"".join(_patch_lines(os.fsencode(path), rewrite))
    if for_terminal:
        lines = patch.decode(errors="backslashreplace").replace("\r\n", "\n").expandtabs().split("\n")
        return "\n".join(map(visible, lines)).encode()
    return patch


def _patch_lines(name: bytes, rewrite: Rewrite) -> Iterator[bytes]:
    before, after = (io.BytesIO(each).readlines() for each in (rewrite.before, rewrite.after))
    ending = b"\t" if b" " in name else b""  # or `patch` cuts the name at its space
    for line in difflib.diff_bytes(
        difflib.unified_diff, before, after, b"a/" + name + ending, b"b/" + name + ending
    ):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
