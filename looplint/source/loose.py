"""Searches for short pieces of code in a text as it is written, whatever stands between their tokens."""

import re
from functools import lru_cache

GAP = r"(?:[\s\\]++|#.*){0,12}+"  # what a layout may put between two tokens
_TOKEN = re.compile(r"\w+|\+=|\S")
_MEMBER_CALL = re.compile(rf"{GAP}\.{GAP}(\w++){GAP}\(")


@lru_cache(maxsize=256)
def loosely(code: str) -> re.Pattern[str]:
    """A dot at its start is looked back at, since a pattern that starts with a word is found far sooner."""
    first, *rest = map(re.escape, _TOKEN.findall(code.lstrip(".")))
    return re.compile(GAP.join([rf"{first}(?<=\.{first})" if code[0] == "." else first, *rest]))


def is_written(code: str, text: str) -> bool:
    """In any layout. Its first word is looked for first, which is several times quicker."""
    word = _first_word(code)
    start = text.find(word)
    return start >= 0 and (word == code or bool(loosely(code).search(text, start)))


@lru_cache(maxsize=256)
def _first_word(code: str) -> str:
    return str(_TOKEN.findall(code.lstrip("."))[0])


def members_called(text: str, owner: str) -> set[str]:
    # Compiling a pattern for each plain name would cost more than the search.
    tails = loosely(owner).split(text) if "." in owner else text.split(owner)
    return {each[1] for each in map(_MEMBER_CALL.match, tails[1:]) if each}


def defines(text: str, function: str) -> bool:
    """Whether some code seems to, with type parameters or without."""
    return f"def {function}(" in text or f"def {function}[" in text
