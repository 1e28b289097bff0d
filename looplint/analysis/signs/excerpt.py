"""The text that signs are read from."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from looplint.analysis.scout.idioms import Prospect
from looplint.caching import cached_property

if TYPE_CHECKING:
    from looplint.analysis.signs.prospects import Prospects
    from looplint.source.outline import Entry

_Answer = TypeVar("_Answer")


class LoopText(NamedTuple):
    kind: str  # "for", "while" or "comprehension"
    header: str  # of a comprehension, the whole statement that holds it
    body: str  # the same


class Excerpt:
    """A statement of a module or of a class: mostly a function, with its decorators."""

    def __init__(self, prospects: Prospects, entry: Entry, classes: tuple[Entry, ...]) -> None:
        self.file = prospects
        self.source = prospects.source
        self.entry = entry
        self.classes = classes  # those round it, outermost first
        self.answers: dict[object, Any] = {}

    @property
    def may_define(self) -> bool:
        """It holds a function or a class, or it is the first member of one."""
        entry = self.entry
        if entry.is_definition or (self.classes and self.classes[-1].members[0] is entry):
            return True
        return entry.last > entry.first and ("def" in self.written or "class" in self.written)

    @property
    def holds_a_class(self) -> bool:
        """In a function or under an `if`, where the outline does not list its members."""
        return "class " in self.written and self.entry in self.file.catalogue.hidden

    @cached_property
    def written(self) -> str:
        """As it stands in the file, which is quicker to get than `text`, and will do for single words."""
        return self.source.text_of(self.entry)

    @cached_property
    def text(self) -> str:
        """In the plain layout, as are its loops."""
        return self.source.plain_text_of(self.entry)

    @cached_property
    def loops(self) -> list[LoopText]:
        """Inner loops are listed too, after the loop that holds them."""
        lines, start, found = self.source.plain_lines_of(self.entry), self.entry.first, []
        for loop in self.entry.loops:
            first = loop.first - start
            while first and not lines[first]:  # it is the body of a header that started further up
                first -= 1
            text = "\n".join(filter(None, lines[first : loop.last + 1 - start]))
            header, colon, body = text.partition(":\n")
            is_whole = loop.kind == "comprehension" or not colon
            found.append(LoopText(loop.kind, *((text, text) if is_whole else (f"{header}:", body))))
        return found

    @cached_property
    def has_while(self) -> bool:
        return any(loop.kind == "while" for loop in self.entry.loops)

    @cached_property
    def prospects(self) -> Prospect:
        """What its loops may lead to."""
        return self.file.of_loops(self.entry)


def once(sign: Callable[[Excerpt], _Answer]) -> Callable[[Excerpt], _Answer]:
    """For a sign that other signs build on."""

    @wraps(sign)
    def remembered(code: Excerpt) -> _Answer:
        if sign not in code.answers:
            code.answers[sign] = sign(code)
        answer: _Answer = code.answers[sign]
        return answer

    return remembered
