"""The cache's folder: where it is, what in it is ours, and how it is kept small.

Several processes may be at work in it. They need no lock, since a pack appears whole, by a rename, and a pack
that is deleted under a reader only costs that reader some checks.
"""

import os
import stat
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from looplint.cache.packs import NAME, SUFFIX, Pack, Record, packed
from looplint.source.roots import Folders

DEFAULT_NAME = ".looplint_cache"
_GITIGNORE = f"# The cache of looplint. `looplint clean` removes it.\n/.gitignore\n/*{SUFFIX}*\n".encode()
_MAX_PACKS = 100
_MAX_BYTES = 200_000_000
_MAX_IDLE_SECONDS = 30 * 24 * 3600
_MAX_SECONDS_TO_WRITE = 3600


class CacheFolder:
    def __init__(self, named: str | None) -> None:
        """A named folder that holds other things gets a folder of ours inside it."""
        here = os.getcwd()  # noqa: PTH109
        self.path = Path(Folders().project_root(here) or here, DEFAULT_NAME) if named is None else Path(named)
        if self.path.name != DEFAULT_NAME and _names_in(self.path) and not any(self._own_files()):
            self.path /= DEFAULT_NAME

    def packs(self) -> list[Pack]:
        """The newest first, with drafts."""
        names = map(NAME.fullmatch, sorted(_names_in(self.path), reverse=True))
        return [Pack(self.path / name[0], name) for name in names if name]

    def add(self, records: Sequence[Record], program: str) -> Path:
        self.path.mkdir(parents=True, exist_ok=True)
        self._hide_from_git()
        latest = max((each.time for each in self.packs()[:1]), default=0)  # the clock may have been set back
        name, content = packed(records, program, max(time.time_ns(), latest + 1))
        draft = self.path / f"{name}.{os.getpid()}"
        try:
            draft.write_bytes(content)
            return draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    def _hide_from_git(self) -> None:
        gitignore = self.path / ".gitignore"
        if not os.path.lexists(gitignore) or (
            self._is_ours(gitignore) and gitignore.read_bytes() != _GITIGNORE
        ):
            gitignore.write_bytes(_GITIGNORE)

    def _is_ours(self, gitignore: Path) -> bool:
        """In a folder that is plainly the cache, a damaged one is ours too."""
        is_plainly_ours = self.path.name == DEFAULT_NAME and not self.path.is_symlink()
        try:
            return stat.S_ISREG(gitignore.lstat().st_mode) and (
                is_plainly_ours or gitignore.read_bytes() == _GITIGNORE
            )
        except OSError:
            return False

    def tidy(self, packs: Sequence[Pack], program: str, fresh: Collection[Path]) -> None:
        """Drops what newer packs replace or nobody uses, and then whatever is over the limits."""
        kept: dict[Pack, os.stat_result] = {}
        newer: set[str] = set()
        for pack in packs:
            with suppress(OSError):
                status = pack.path.stat()
                is_current = pack.program == program and not pack.is_draft
                idle = time.time() - status.st_mtime
                is_idle = idle > (_MAX_SECONDS_TO_WRITE if pack.is_draft else _MAX_IDLE_SECONDS)
                if is_idle or (is_current and newer.issuperset(pack.index)):
                    pack.path.unlink()
                else:
                    kept[pack] = status
                    newer.update(pack.index if is_current else ())
        # A small pack, as a hook leaves, is the quickest to make again.
        by_worth = sorted(
            kept, key=lambda each: (each.path in fresh, each.program == program, len(each.index), each.time)
        )
        for pack in by_worth[:-_MAX_PACKS]:
            del kept[pack]
            _remove(pack.path)
        size = sum(each.st_size for each in kept.values())
        for pack in sorted(kept, key=lambda each: kept[each].st_mtime):
            if size > _MAX_BYTES and pack.path not in fresh:
                size -= kept[pack].st_size
                _remove(pack.path)

    def clean(self) -> int:
        """Removes our own files, and the folder if that empties it. Gives their number."""
        files = list(self._own_files())
        for file in files:
            file.unlink(missing_ok=True)
        if files and not self.path.is_symlink() and not _names_in(self.path):
            with suppress(OSError):  # such as the working folder, or a mount point
                self.path.rmdir()
        return len(files)

    def _own_files(self) -> Iterator[Path]:
        yield from (each.path for each in self.packs() if os.path.isfile(each.path))  # noqa: PTH113
        if self._is_ours(gitignore := self.path / ".gitignore"):
            yield gitignore


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
