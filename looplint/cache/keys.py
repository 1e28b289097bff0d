"""What a result depends on besides the disk: the program, the settings and the working folder."""

import os
import sys
from dataclasses import fields
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from looplint import __version__
from looplint.config import Settings
from looplint.digests import digest, digest_of_data
from looplint.engine import Target
from looplint.source.limits import read_bytes
from looplint.source.roots import child

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("libcst", "packaging")
# These choose the files and the report, or reach a check through its target. Any other setting counts.
_NOT_IN_A_KEY = ("excludes", "force_exclude", "output_format", "baseline", "per_file_ignores")


def program_digest() -> str | None:
    """By its source too, since an edit to a development copy keeps its version. None if it cannot be told."""
    folders = os.walk(_PACKAGE)
    sources = sorted(
        child(folder, name) for folder, _, names in folders for name in names if _is_module(name)
    )
    try:
        own = [digest(read_bytes(each)) for each in sources]
        return digest_of_data([own, __version__, sys.version, _library_versions()])
    except (OSError, PackageNotFoundError):
        return None


@cache
def _library_versions() -> list[str]:
    return [version(each) for each in _LIBRARIES]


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
