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

_IN_A_WORD = re.compile(r"\w")
_CALL = re.compile(r"(\w++)\(")
_SHARED = re.compile(r"(?:global|nonlocal) +([\w, ]+)")
_ASSIGNED_ATTRIBUTE = re.compile(r"\.(\w++) *+(?=[-+*/|&]?=(?!=)|[,:][^=\n(]{0,200}+=(?!=))")
_IMPORTED = re.compile(r"(?:^|[:;])[ \t\f]*(?:lazy +)?(?:from +([\w.]+) +import\b(.*)|import +([\w., ]+))")


class TextIndex:
    def __init__(self, text: str) -> None:
        self._text = text
        self._members_called: dict[str, set[str]] = {}
        self._present: dict[tuple[str, ...], bool] = {}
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

    @cached_property
    def _imported(self) -> list[tuple[int, str]]:
        """Each imported name with its line, and with a dot after it."""
        found = []
        for number, line in enumerate(self.lines, 1):
            if "import " in line and (match := _IMPORTED.search(line)):
                module, names, modules = match.groups()
                members = [f"{module}.{name}" for name in ("", *re.findall(r"\w+", names))] if module else []
                found += [(number, f"{name}.") for name in members or modules.replace(",", " ").split()]
        return found

    def lines_importing(self, *modules: str) -> list[int]:
        prefixes = tuple(f"{module}." for module in modules)
        return [line for line, name in self._imported if name.startswith(prefixes)]

    def has(self, *signs: str) -> bool:
        found = self._present.get(signs)
        if found is None:
            found = self._present[signs] = any(map(self._text.__contains__, signs))
        return found

    def count(self, sign: str) -> int:
        return len(self._positions(sign))

    def has_beyond(self, sign: str, prefix: str) -> bool:
        """Whether it stands anywhere but after that prefix."""
        return not all(self._text.endswith(prefix, 0, each) for each in self._positions(sign))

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

    def dotted_imports(self, package: str) -> list[str]:
        """`import shop.orders` binds `shop`, and loads `shop.orders`."""
        return re.findall(rf"import +({re.escape(package)}\.[\w.]+)", self._text)

    def imports(self, *modules: str) -> bool:
        return bool(self.lines_importing(*modules))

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


def members_called(text: str, owner: str) -> set[str]:
    tails = text.split(f"{owner}.")[1:]  # a pattern for each owner would have to be compiled
    return {each[1] for each in map(_CALL.match, tails) if each}


def defines(text: str, function: str) -> bool:
    """Whether some code seems to, with type parameters or without."""
    return f"def {function}(" in text or f"def {function}[" in text
