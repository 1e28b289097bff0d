"""From the paths that the user names to the files to check."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from looplint.baseline.file import Baseline
from looplint.config import SettingsFinder
from looplint.engine import Target
from looplint.notebooks import is_notebook
from looplint.paths import Patterns, absolute, relative

_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_CHANGE_FILTERS = ("pyproject.toml", ".gitignore", ".git")


class _Filters(NamedTuple):
    """What a walk leaves out of one folder."""

    excludes: tuple[Patterns, ...]
    gitignores: tuple[Patterns, ...]

    def skip(self, path: str, is_folder: bool) -> bool:
        if any(each.verdict(path, is_folder=is_folder) for each in self.excludes):
            return True
        verdicts = (each.verdict(path, is_folder=is_folder) for each in self.gitignores)
        return next((verdict for verdict in verdicts if verdict is not None), False)


class Discovery:
    """Paths are absolute in here. `os.path` tests them because, unlike pathlib, it never raises."""

    def __init__(self, finder: SettingsFinder) -> None:
        self._finder = finder
        self._settings_in = cache(lambda folder: finder.for_folder(Path(folder)))
        self._baseline_at = cache(Baseline.read)
        self._filters_on_arrival = cache(self._arrive)
        self._gitignores: dict[Path, tuple[Patterns, ...]] = {}

    def targets(self, names: Iterable[str]) -> list[Target]:
        files: set[str] = set()
        for path in map(absolute, names):
            is_folder = os.path.isdir(path)  # noqa: PTH112
            if not self._is_forced_out(path, is_folder):
                files.update(self._walk(path) if is_folder else [str(path)])
        return [self._target(file) for file in sorted(files, key=lambda each: each.split(os.sep))]  # noqa: PTH206

    def target_in_memory(
        self, name: str, content: bytes | str, *, walked: Iterable[str] = ()
    ) -> Target | None:
        """A file that an editor or flake8 has read, or None if `looplint check` would leave it out.

        `walked` are the paths that were named to whoever found the file.
        """
        path = absolute(name)
        starts = [start for start in map(absolute, walked) if path.is_relative_to(start)] or [path]
        is_reached = any(self._reaches(start, path) for start in starts)
        return self._target(str(path), content) if is_reached else None

    def _target(self, path: str, content: bytes | str | None = None) -> Target:
        settings = self._settings_in(os.path.dirname(path))  # noqa: PTH120
        entries = self._baseline_at(settings.baseline).entries_of(path) if settings.baseline else ()
        return Target(relative(path), settings, content, entries)

    def _walk(self, start: Path) -> Iterator[str]:
        """In strings, since making a `Path` of each entry would double the time."""
        pending: list[tuple[str, _Filters | None]] = [(str(start), None)]
        while pending:
            folder, filters = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError:
                yield folder  # reading it fails in turn, and gives LL001 with the cause
                continue
            names = {entry.name.lower() for entry in entries}  # not every file system tells the cases apart
            if filters is not None and not names.isdisjoint(_ENVIRONMENT_MARKERS):
                continue
            if filters is None or not names.isdisjoint(_CHANGE_FILTERS):
                filters = self._filters_in(Path(folder))
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)  # so that no link can make a cycle
                if (is_folder or _is_python_file(entry)) and not filters.skip(entry.path, is_folder):
                    if is_folder:
                        pending.append((entry.path, filters))
                    else:
                        yield entry.path

    def _reaches(self, start: Path, file: Path) -> bool:
        if start == file:
            return not self._is_forced_out(file, is_folder=False)
        filters = self._filters_on_arrival(start, file.parent)
        return filters is not None and not filters.skip(str(file), is_folder=False)

    def _arrive(self, start: Path, folder: Path) -> _Filters | None:
        """None if a walk from `start` would not enter the folder."""
        if folder == start:
            return None if self._is_forced_out(start, is_folder=True) else self._filters_in(start)
        if any(os.path.lexists(folder / marker) for marker in _ENVIRONMENT_MARKERS):
            return None
        above = self._filters_on_arrival(start, folder.parent)
        return None if above is None or above.skip(str(folder), is_folder=True) else self._filters_in(folder)

    def _is_forced_out(self, path: Path, is_folder: bool) -> bool:
        settings = self._finder.for_folder(path if is_folder else path.parent)
        return settings.force_exclude and any(
            each.covers(path, is_folder=is_folder) for each in settings.excludes
        )

    def _filters_in(self, folder: Path) -> _Filters:
        return _Filters(self._finder.for_folder(folder).excludes, self._gitignores_of(folder))

    def _gitignores_of(self, folder: Path) -> tuple[Patterns, ...]:
        """Nearest first, up to the root of the repository."""
        if folder not in self._gitignores:
            is_root = folder == folder.parent or os.path.lexists(folder / ".git")
            inherited = () if is_root else self._gitignores_of(folder.parent)
            own = Patterns.from_gitignore(folder / ".gitignore")
            self._gitignores[folder] = (own, *inherited) if own.patterns else inherited
        return self._gitignores[folder]


def _is_python_file(entry: os.DirEntry[str]) -> bool:
    """A pipe would hang the run, and a dangling link is usually an editor's lock."""
    if not (entry.name.endswith(".py") or is_notebook(entry.name)):
        return False
    return os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file()  # noqa: PTH113
