"""What a result depends on besides the disk: the program, the settings and the working folder."""

import os
import sys
from contextlib import suppress
from dataclasses import fields
from importlib.util import find_spec
from itertools import starmap
from pathlib import Path

from looplint import __version__
from looplint.config import Settings
from looplint.digests import digest, digest_of_data
from looplint.engine import Target
from looplint.source.roots import child, parent

_PACKAGE = Path(__file__).parents[1]
# Where each states its version. `importlib.metadata` is slow to import.
_VERSION_FILES = {"libcst": "_version.py", "packaging": "__init__.py"}
# These choose the files and the report, or reach a check through its target. Any other setting counts.
_NOT_IN_A_KEY = ("excludes", "force_exclude", "output_format", "baseline", "per_file_ignores")


class Program:
    """Known by its source, since an edit to a development copy keeps its version."""

    def __init__(self) -> None:
        self.digest: str | None = None  # if it cannot be told
        self._stamps: list[tuple[object, ...]] = []
        with suppress(OSError):
            sources = _sources()
            self._stamps = list(map(_stamp, sources))
            self.digest = digest_of_data([list(map(_digest_of_file, sources)), __version__, sys.version])

    def is_untouched(self) -> bool:
        """Modules are imported as a run needs them, so it may have mixed two versions."""
        try:
            return list(map(_stamp, _sources())) == self._stamps
        except OSError:
            return False


def _sources() -> list[str]:
    folders = os.walk(_PACKAGE)
    own = sorted(child(folder, name) for folder, _, names in folders for name in names if _is_module(name))
    return [*own, *starmap(_file_of_library, _VERSION_FILES.items())]


def _file_of_library(library: str, name: str) -> str:
    spec = find_spec(library)
    if not (spec and spec.origin):
        raise FileNotFoundError(library)
    return child(parent(spec.origin), name)


def _stamp(path: str) -> tuple[object, ...]:
    status = os.stat(path)  # noqa: PTH116
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest_of_file(path: str) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return digest(file.read())


def _is_module(name: str) -> bool:
    """An editor's lock, such as `.#rules.py`, is none."""
    return name.endswith(".py") and name.removesuffix(".py").isidentifier()


class Keys:
    def __init__(self) -> None:
        # Findings spell paths from here, and the names of the folders above can matter to a rule.
        self._folder = os.getcwd()  # noqa: PTH109
        self._of_settings: dict[int, tuple[Settings, str]] = {}

    def of(self, target: Target) -> str:
        settings = target.settings
        if id(settings) not in self._of_settings:
            values = [
                getattr(settings, each.name) for each in fields(settings) if each.name not in _NOT_IN_A_KEY
            ]
            self._of_settings[id(settings)] = settings, digest_of_data([self._folder, values])
        shared = self._of_settings[id(settings)][1]
        return digest_of_data([shared, target.path, settings.ignored_in(target.path), target.baseline])
