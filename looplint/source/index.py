"""Lines that may hold something, found by text so that the rest of the file need not be parsed.

An answer can include a line that only looks right. The trees then decide.
"""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat
from operator import add

from looplint.caching import cached_property
from looplint.source.loose import GAP, is_written, members_called

_IN_A_WORD = re.compile(r"\w")
_OPENS = re.compile(rf"{GAP}\(")
_SHARED = re.compile(r"(?:global|nonlocal) +([\w, ]+)")
_ASSIGNED_ATTRIBUTE = re.compile(
    r"\.(\w++)[ \t\\\n]*+(?=(?:[-+*/|&]?|[,:][^=\n(]{0,200}+|(?:,[\s\w.,]{0,400}+)?\) *)=(?!=))"
)
_WHOLE_IMPORT = re.compile(r"import(?<!\wimport)[ \t\\\n]++((?:[\w., \t]|\\\n)++)")


class TextIndex:
    def __init__(self, text: str) -> None:
        self._text = text
        self._members_called: dict[str, set[str]] = {}
        self._present: dict[tuple[str, ...], bool] = {}
        self._written: dict[tuple[str, ...], bool] = {}
        self._found: dict[str, list[int]] = {}
        self._shown: dict[re.Pattern[str], bool] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self._text.split("\n")

    def _matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        line, position = 1, 0
        for match in pattern.finditer(self._text):
            line += self._text.count("\n", position, match.start())
            position = match.start()
            yield line, match

    @cached_property
    def declared_shared(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        if "global " in self._text or "nonlocal " in self._text:
            for line, match in self._matches(_SHARED):
                for name in match[1].replace(",", " ").split():
                    found[name].append(line)
        return found

    @cached_property
    def assigned_attributes(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for line, match in self._matches(_ASSIGNED_ATTRIBUTE):
            found[match[1]].append(line)
        return found

    def has(self, *signs: str) -> bool:
        found = self._present.get(signs)
        if found is None:
            found = self._present[signs] = any(map(self._text.__contains__, signs))
        return found

    def has_code(self, *signs: str) -> bool:
        """In any layout."""
        found = self._written.get(signs)
        if found is None:
            found = self._written[signs] = any(is_written(each, self._text) for each in signs)
        return found

    def shows(self, pattern: re.Pattern[str]) -> bool:
        """Like `has`, it searches once, however many loops ask."""
        if pattern not in self._shown:
            self._shown[pattern] = bool(pattern.search(self._text))
        return self._shown[pattern]

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self._text))

    def members_called(self, owner: str) -> set[str]:
        if owner not in self._members_called:
            self._members_called[owner] = members_called(self._text, owner)
        return self._members_called[owner]

    def lines_calling(self, *names: str, is_followed: re.Pattern[str] = _OPENS) -> list[int]:
        """A line that defines one of them is not among them."""
        return self._lines_at(position for name in names for position in self.calls(name, is_followed))

    def calls(self, name: str, is_followed: re.Pattern[str] = _OPENS) -> list[int]:
        text = self._text
        return [
            each
            for each in self._positions(name)
            if is_followed.match(text, each + len(name)) and not text.endswith("def ", 0, each)
        ]

    def lines_matching(self, *patterns: re.Pattern[str]) -> list[int]:
        return self._lines_at(match.start() for pattern in patterns for match in pattern.finditer(self._text))

    def lines_with(self, *signs: str) -> list[int]:
        return self._lines_at(position for sign in signs for position in self._positions(sign))

    def _positions(self, sign: str) -> list[int]:
        """`str.find` is many times quicker than a pattern, and signs are asked about again and again."""
        found = self._found.get(sign)
        if found is None:
            found = self._found[sign] = []
            position = self._text.find(sign)
            while position >= 0:
                found.append(position)
                position = self._text.find(sign, position + 1)
        return found

    def _lines_at(self, positions: Iterable[int]) -> list[int]:
        return sorted({bisect_right(self._line_starts, each) for each in positions})

    @cached_property
    def _line_starts(self) -> array[int]:
        return array("L", accumulate(map(add, map(len, self.lines), repeat(1)), initial=0))

    @cached_property
    def modules_imported(self) -> list[str]:
        """All of `import a.b`, of which the outline has only what it binds."""
        return [
            name for each in _WHOLE_IMPORT.findall(self._text) for name in re.findall(r"\w+\.[\w.]+", each)
        ]

    def dotted_imports(self, package: str) -> list[str]:
        return [each for each in self.modules_imported if each.startswith(f"{package}.")]

    def mentions(self, *words: str) -> list[int]:
        text = self._text
        return self._lines_at(
            position
            for word in words
            for position in self._positions(word)
            if not (
                _IN_A_WORD.match(text, position + len(word))
                or (position and _IN_A_WORD.match(text, position - 1))
            )
        )
