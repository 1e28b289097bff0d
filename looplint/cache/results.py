"""Answers what it can from earlier runs, and keeps what this run works out."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from looplint.cache.codec import decoder
from looplint.cache.folder import CacheFolder
from looplint.cache.keys import Keys, Program
from looplint.cache.packs import Record
from looplint.cache.validity import Validity
from looplint.engine import Checked, Target, check
from looplint.source.journal import Page, file_node

if TYPE_CHECKING:
    from looplint.analysis.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Traced:
    """A check, with what it depends on."""

    checked: Checked
    content: str  # the digest of the file; none if the text did not come from the disk
    page: Page


def traced_check(target: Target, workspace: Workspace) -> Traced:
    """The file is read here, so that the digest is that of the very bytes that are checked."""
    path = _absolute(target)
    content, digest = workspace.disk.content(path) if target.content is None else (None, "")
    checked = check(target if content is None else replace(target, content=content), workspace)
    return Traced(checked, "" if content is None else digest, workspace.disk.journal.turn_page())


class Cache:
    def __init__(self, folder: CacheFolder) -> None:
        self._folder = folder
        self._program = Program()
        self._keys = Keys()

    def look_up(self, targets: Sequence[Target]) -> dict[str, Checked]:
        """By path, the results that still hold."""
        program = self._program.digest
        packs = [each for each in self._folder.packs() if each.program == program and not each.is_draft]
        missing = {self._keys.of(each): each for each in targets if each.content is None}
        validity = Validity()
        found: dict[str, Checked] = {}
        for pack in packs:
            unchanged = {
                key
                for key in missing.keys() & pack.index.keys()
                if pack.index[key] == validity.present_answer(file_node(_absolute(missing[key])))
            }
            records = pack.records() if unchanged else []
            wanted = {place for place, each in enumerate(records) if each.key in unchanged}
            holding = [records[place] for place in validity.holding([each.page for each in records], wanted)]
            found |= {missing.pop(each.key).path: decoder(Checked)(each.result) for each in holding}
            with suppress(OSError):
                if holding:
                    os.utime(pack.path)  # it is still in use
                elif not pack.index:
                    pack.path.unlink()  # it is damaged
        return found

    def keep(self, checks: Iterable[tuple[Target, Traced]]) -> None:
        """A cache that cannot be written only makes the next run slower."""
        journals: dict[str, dict[int, Record]] = defaultdict(dict)
        for target, traced in checks:
            page, key = traced.page, self._keys.of(target)
            record = Record(page, key, traced.content, traced.checked) if traced.content else Record(page)
            journals[page.journal][page.number] = record
        packs = [each for each in map(_unbroken, journals.values()) if any(record.key for record in each)]
        with suppress(OSError):
            if packs and (program := self._program.digest) and self._program.is_untouched():
                fresh = {self._folder.add(records, program) for records in packs}
                self._folder.tidy(self._folder.packs(), program, fresh)


def _unbroken(records: dict[int, Record]) -> list[Record]:
    """A page builds on all before it, and some may have been lost with a worker."""
    end = next(number for number in range(len(records) + 1) if number not in records)
    return [records[number] for number in range(end)]


def _absolute(target: Target) -> str:
    return os.path.abspath(target.path)  # noqa: PTH100
