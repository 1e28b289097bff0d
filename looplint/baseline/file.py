"""The baseline file: a header, then a line of JSON for each entry, sorted, so that branches merge."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from looplint.baseline.entries import Entry
from looplint.errors import SettingsError
from looplint.paths import absolute, relative
from looplint.saving import replace_file
from looplint.source.text import CONFLICT_MARKERS, why_undecodable

DEFAULT_NAME = "looplint-baseline.jsonl"
_HEADER_KEY = "looplint-baseline"
_VERSION = 1
_FIELDS = ("path", *Entry._fields)


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path  # absolute
        self._entries: dict[str, list[Entry]] = {}  # by path from the baseline's own folder

    @classmethod
    def read(cls, path: Path) -> Self:
        baseline = cls(path)
        try:
            baseline._load(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError as error:
            raise baseline._refusal("there is no such file; `looplint baseline` records one") from error
        except OSError as error:
            raise baseline._refusal(f"cannot read the file: {error.strerror}") from error
        except UnicodeDecodeError as error:
            line, cause = why_undecodable(error.object, error)
            raise baseline._refusal(f"line {line} is not UTF-8: {cause}") from error
        return baseline

    def _load(self, text: str) -> None:
        rows = [(number, self._parse(number, line)) for number, line in _filled_lines(text)]
        version = rows[0][1].get(_HEADER_KEY) if rows else None
        if type(version) is not int or version < 1:
            raise self._refusal(f"the file does not begin with {json.dumps({_HEADER_KEY: _VERSION})}")
        if version > _VERSION:
            raise self._refusal(f"its format {version} is newer than this looplint reads; upgrade looplint")
        # Two files that were joined, as when both branches added one, have the header twice.
        for number, row in (each for each in rows if each[1] != rows[0][1]):
            if missing := [name for name in _FIELDS if not isinstance(row.get(name), str)]:
                raise self._refusal(f"line {number} has no text for `{missing[0]}`")
            path, definition, code, *values = (str(row[name]) for name in _FIELDS)
            self._entries.setdefault(self._key(path), []).append(Entry(definition, code.upper(), *values))

    def _key(self, typed: str) -> str:
        if "\\" in typed and not (os.sep == "/" and os.path.lexists(self.path.parent / typed)):
            typed = typed.replace("\\", "/")
        return typed.removeprefix("./")

    def _parse(self, number: int, line: str) -> dict[str, object]:
        if line.startswith(CONFLICT_MARKERS):
            raise self._refusal(f"line {number} is a merge conflict's marker; keep both sides, then prune")
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            cause = f"line {number} is not a JSON object: {error.msg} (column {error.colno})"
            raise self._refusal(cause) from error
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise self._refusal(f"line {number} is not a JSON object")
        return row

    def _refusal(self, cause: str) -> SettingsError:
        return SettingsError(f"baseline {relative(self.path)}: {cause}")

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    @property
    def files(self) -> list[Path]:
        return [absolute(self.path.parent / name) for name in self._entries]

    def entries_of(self, file: str | Path) -> tuple[Entry, ...]:
        return tuple(self._entries.get(relative(file, self.path.parent), ()))

    def set_entries(self, file: str | Path, entries: Iterable[Entry]) -> None:
        self._entries[relative(file, self.path.parent)] = list(entries)

    def save(self) -> None:
        rows = sorted((path, *entry) for path, entries in self._entries.items() for entry in entries)
        objects = [{_HEADER_KEY: _VERSION}, *(dict(zip(_FIELDS, row, strict=True)) for row in rows)]
        text = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # An undecodable file name becomes a JSON escape.
            replace_file(self.path, text.encode(errors="backslashreplace"))
        except OSError as error:
            raise self._refusal(f"cannot write the file: {error.strerror}") from error


def _filled_lines(text: str) -> list[tuple[int, str]]:
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
