"""A pack is one process's journal with its results, in a file that is written once and never changed.

Its first line is an index in JSON, and its second the records. Its name holds the digest of the whole.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from looplint.digests import digest, plain
from looplint.source.journal import Page

SUFFIX = ".looplint"
# When it was written, by which program, and its digest. A draft has more after that.
NAME = re.compile(rf"(\d{{20}})-([0-9a-f]{{24}})-([0-9a-f]{{24}}){re.escape(SUFFIX)}(\.\d+)?")


@dataclass(frozen=True, slots=True)
class Record:
    page: Page
    key: str = ""  # none for a check whose result is not kept. Later ones may still build on its page
    content: str = ""  # the digest of the file that was checked
    result: Any = None


def packed(records: Sequence[Record], program: str, time: int) -> tuple[str, bytes]:
    """The name and the content."""
    index = {each.key: each.content for each in records if each.key}
    lines = (json.dumps(each, default=plain, separators=(",", ":")) for each in (index, records))
    content = "\n".join(lines).encode()
    return f"{time:020}-{program}-{digest(content)}{SUFFIX}", content


class Pack:
    """One that cannot be read, or is not as it was written, has no entries."""

    def __init__(self, path: Path, name: re.Match[str]) -> None:
        self.path = path
        self.time, self.program, self._digest = int(name[1]), name[2], name[3]
        self.is_draft = bool(name[4])

    @cached_property
    def index(self) -> dict[str, str]:
        """From each key to the digest of the file that was checked."""
        try:
            with self.path.open("rb") as file:
                index = json.loads(file.readline())
        except (OSError, ValueError, RecursionError):
            return {}
        return index if isinstance(index, dict) else {}

    def records(self) -> list[Record]:
        """Their results are left as JSON gives them."""
        try:
            content = self.path.read_bytes()
            if digest(content) == self._digest:
                return [Record(Page(*page), *rest) for page, *rest in json.loads(content.partition(b"\n")[2])]
        except (OSError, ValueError, TypeError, RecursionError):
            pass
        self.index = {}
        return []
