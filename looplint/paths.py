"""How paths are spelled in findings, and how patterns match them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pathspec import GitIgnoreSpec, Pattern, RegexPattern

from looplint.errors import SettingsError

# A backslash that escapes nothing likely, or what TOML makes of one, as in "src\tests".
_WINDOWS_SEPARATOR = re.compile(r"\\(?![][!#? ])|[\b\t\n\f\r]")
_NAMED_GROUP = re.compile(r"\(\?P<\w+>")


def absolute(path: str | Path) -> Path:
    """Unlike `Path.resolve`, this keeps a symlink's own name, which is the one the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def relative(path: str | Path, folder: str | Path = os.curdir) -> str:
    """Forward slashes and no `./`."""
    start = os.getcwd() if folder == os.curdir else os.fspath(folder)  # noqa: PTH109
    name = os.fspath(path)
    if name.startswith(start + os.sep) and name == os.path.normpath(name):
        return name[len(start) + 1 :].replace(os.sep, "/")  # as `relpath` does, in a tenth of the time
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return Path(path).as_posix()


@dataclass(frozen=True)
class Patterns:
    """Patterns in the syntax of .gitignore, relative to a folder."""

    folder: Path
    patterns: tuple[Pattern, ...]

    @classmethod
    def from_setting(cls, folder: Path, globs: Iterable[str]) -> Self:
        patterns: list[Pattern] = []
        for glob in globs:
            if _WINDOWS_SEPARATOR.search(glob):
                raise SettingsError(f"`{glob}` has a backslash; separate folders with `/`, on Windows too")
            # Git gives `./a` and `../a` no meaning, but people write them.
            anchored = "/" + glob.removeprefix("./") if glob.startswith(("./", "../")) else glob
            try:
                patterns += _compile(anchored)
            except (ValueError, re.error) as error:
                raise SettingsError(f"`{glob}` is not a valid path pattern") from error
        return cls(folder, tuple(patterns))

    @classmethod
    def from_gitignore(cls, file: Path) -> Self:
        """Like git, pass over a file that cannot be read and a line that makes no sense."""
        patterns: list[Pattern] = []
        with suppress(OSError):
            text = file.read_text("utf-8-sig", errors="surrogateescape") if file.is_file() else ""
            for line in text.split("\n"):
                with suppress(ValueError, re.error):
                    patterns += _compile(line)
        return cls(file.parent, tuple(patterns))

    def covers(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether the path, or a folder that holds it, is matched."""
        spelling = self._spell(path, is_folder)
        return next(
            (bool(each.include) for each in reversed(self.patterns) if each.match_file(spelling)), False
        )

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        """Whether a walk leaves this entry out; None when no pattern speaks of it.

        A pattern that matches the entry's folder is spent: the walk is in that folder only because
        the user named it or a `!` pattern took it back.
        """
        spelling = self._spell(path, is_folder)
        for each in reversed(self.patterns) if self._any.search(spelling) else ():
            if each.match_file(spelling):
                folder = Path(path).parent
                if folder == self.folder or not each.match_file(self._spell(folder, is_folder=True)):
                    return each.include
        return None

    @cached_property
    def _any(self) -> re.Pattern[str]:
        """One search, for the many paths that no pattern speaks of."""
        found = (each.regex for each in self.patterns if isinstance(each, RegexPattern))
        return re.compile("|".join(_NAMED_GROUP.sub("(?:", each.pattern) for each in found if each))

    def _spell(self, path: str | Path, is_folder: bool) -> str:
        return relative(path, self.folder) + ("/" if is_folder else "")


def _compile(line: str) -> list[Pattern]:
    return [pattern for pattern in GitIgnoreSpec.from_lines([line]).patterns if pattern.include is not None]
