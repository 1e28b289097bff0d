"""Takes the text of a loop apart, for the signs that tie its header to its body."""

import re
from collections.abc import Iterable, Iterator

from looplint.analysis.signs.excerpt import Excerpt, LoopText

WORD = re.compile(r"[^\W\d]\w*")
CALLED = re.compile(r"\b(\w++)\(")
CLAUSE = re.compile(r"\bfor\s+(.+?)\s+in\b\s*", re.DOTALL)
_LETTER = re.compile(r"\w")
_DEF = re.compile(r"^\f*([ \t]*)(?:async )?def \w+[(\[].*\n?(?:\f*\1[ \t)].*\n?|[ \t\f]*\n)*", re.MULTILINE)


def any_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(names))})"


def mentions(name: str, text: str) -> Iterator[tuple[int, int]]:
    """Where a name stands as a whole word. A pattern for each name would cost more to compile than to run."""
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        if not (start and _LETTER.match(text, start - 1)) and not _LETTER.match(text, end):
            yield start, end
        start = text.find(name, end)


def is_followed(name: str, pattern: re.Pattern[str], text: str) -> bool:
    return any(pattern.match(text, end) for _, end in mentions(name, text))


def clauses_of(loop: LoopText) -> Iterator[tuple[str, str]]:
    """The target of each `for` in a header, with the text after its `in`."""
    return ((found[1], loop.header[found.end() :]) for found in CLAUSE.finditer(loop.header))


def functions_in(text: str, start: int = 0) -> list[str]:
    return [found[0] for found in _DEF.finditer(text, start)] if text.find("def ", start) >= 0 else []


def inner_functions(code: Excerpt) -> list[str]:
    return functions_in(code.text, code.text.find("def ") + len("def ") if code.entry.is_definition else 0)


def definitions(code: Excerpt, name: str) -> Iterator[str]:
    """The text of the statements of its file that may define a name."""
    return map(code.source.plain_text_of, code.file.catalogue.defining(name))


def definitions_anywhere(code: Excerpt, names: Iterable[str]) -> Iterator[str]:
    """The same in any file within reach, for any of some names."""
    parts = code.file.catalogue.parts_named(set(names))
    return (
        part.source.plain_text_of(part.entry)
        for part in parts
        if part.name in part.entry.names or part.is_callable
    )
