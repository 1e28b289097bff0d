"""The functions of a file from which, going by names alone, a short chain of calls leads back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.scout.rings import MAX_PARTNERS
from looplint.source.loose import members_called

if TYPE_CHECKING:
    from looplint.source.file import SourceFile
    from looplint.source.outline import Entry

DEFINED = re.compile(r"def (\w+)")
# A call on the object itself, or of a plain name. Another object's method descends a structure.
_ON_SELF = re.compile(r"self[\s\\]*+\.(\w++) *+\(")
_CALLED = re.compile(r"[ \t(\[{=,:+*|&<>-](?=\w)(?<!def )(?:(?:self|cls|[A-Z]\w*+)\.)?(\w++)(?= *\()")


def find(source: SourceFile, owner: Entry | None = None) -> Iterator[Entry]:
    """Among the members of a class, or else of the module, and of the classes below."""
    entries = owner.members if owner else source.entries
    definitions = [each for each in entries if each.is_definition or _holds_a_function(source, each)]
    functions = [each for each in definitions if not each.members]
    if functions and (suspects := _suspects(source, owner, functions)):
        yield from filter(_Calls(source, owner, definitions).lead_back, suspects)
    for each in definitions:
        if each.members:
            yield from find(source, each)


def _holds_a_function(source: SourceFile, statement: Entry) -> bool:
    """As under an `if` or a `try`."""
    return statement.last > statement.first and not statement.stand_in and "def " in source.text_of(statement)


def _suspects(source: SourceFile, owner: Entry | None, functions: list[Entry]) -> list[Entry]:
    """Those that are called at all, and those that hold other functions."""
    if owner is None:
        return [each for each in functions if _is_called_or_nested(source, each)]
    text = "\n".join(source.lines[owner.first - 1 : owner.last])
    called = {*_ON_SELF.findall(text), *members_called(text, "cls"), *members_called(text, owner.names[0])}
    may_nest = text.count("def ") != len(functions)
    return [
        each
        for each in functions
        if not called.isdisjoint(each.names) or (may_nest and source.text_of(each).count("def ") != 1)
    ]


def _is_called_or_nested(source: SourceFile, function: Entry) -> bool:
    is_alone = function.is_definition and source.text_of(function).count("def ") == 1
    return not is_alone or any(map(source.index.calls, function.names))


class _Calls:
    """Among the definitions of one class or module."""

    def __init__(self, source: SourceFile, owner: Entry | None, definitions: list[Entry]) -> None:
        self._source = source
        self._are_methods = owner is not None
        self._named = {name: each for each in definitions for name in each.names}
        self._called: dict[Entry, set[str]] = {}

    def lead_back(self, function: Entry) -> bool:
        called = self._called_by(function)
        if not called:
            return False
        own = DEFINED.findall(self._source.text_of(function))
        for _ in range(MAX_PARTNERS):
            if not called or not called.isdisjoint(own):
                break
            partners = map(self._named.__getitem__, called & self._named.keys())
            called = set[str]().union(*map(self._called_by, partners))
        return not called.isdisjoint(own)

    def _called_by(self, entry: Entry) -> set[str]:
        if entry not in self._called:
            text = self._source.text_of(entry)
            is_plain_method = self._are_methods and "self" in text and text.count("def ") == 1
            self._called[entry] = set((_ON_SELF if is_plain_method else _CALLED).findall(text))
        return self._called[entry]
