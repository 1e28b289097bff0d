"""Replaces t-strings, and f-strings that need Python 3.12, by a list of the expressions in them.

`f"{row["id"]}: {total:>{width}}"` becomes `(~[(row["id"]),(total),(width),])`, on the same lines.
"""

import ast
import re
import warnings
from contextlib import suppress
from functools import cache

# A string with no fields, from its opening quote.
STRING = "|".join(
    rf"{q}{q}{q}(?:[^\\{q}]++|\\[\s\S]|{q}(?!{q}{q}))*+{q}{q}{q}|{q}(?!{q}{q})(?:[^\\{q}\n]++|\\[\s\S])*+{q}"
    for q in "'\""
)
_STRING = re.compile(STRING)
_OPENING = r"(?P<prefix>(?<!\w)(?i:[ft]r?|r[ftb]?|br?|u)|)(?P<quote>'''|\"\"\"|'|\")"
_NEXT_STRING = re.compile(rf"(?:[ \t\f]|\\\n)*+{_OPENING}")
_NEXT_STRING_IN_BRACKETS = re.compile(rf"(?:\s|\\\n|#[^\n]*+)*+{_OPENING}")
_MARK = re.compile(rf"#[^\n]*|{_OPENING}|[()\[\]{{}}:]|!(?!=)")
_CONVERSION = re.compile(r"(?:![rsa](?:\s|#[^\n]*+)*+)?([:}])")


class _MalformedError(Exception):
    pass


def without_templates(text: str) -> str:
    scanner = _Scanner(text)
    return "".join([*scanner.pieces, text[scanner.copied :]])


def with_joinable_templates(text: str) -> str:
    """LibCST cannot join adjacent t-strings. As f-strings they keep their fields and their columns."""
    scanner = _Scanner(text)
    characters = list(text)
    for position in scanner.joined_templates:
        characters[position] = "f"
    return "".join(characters)


def most_adjacent_strings(text: str) -> int:
    """Strings in a field add to those that come before the field."""
    return _Scanner(text).most_adjacent


class _Scanner:
    def __init__(self, text: str) -> None:
        self.pieces: list[str] = []
        self.copied = 0  # how much of the text the pieces stand for
        self.joined_templates: list[int] = []  # where the `t` is, of each t-string next to another
        self.most_adjacent = self._adjacent = 0
        self._text = text
        self._at = 0
        with suppress(_MalformedError):
            self._module()

    def _module(self) -> None:
        depth = 0
        while found := _MARK.search(self._text, self._at):
            self._at = found.end()
            depth += _change_of_depth(found[0])
            fields = self._strings(found, is_in_brackets=depth > 0) if found["quote"] else None
            if fields and not _is_understood(self._text[found.start() : self._at]):
                self.pieces += [self._text[self.copied : found.start()], fields]
                self.copied = self._at

    def _strings(self, first: re.Match[str], *, is_in_brackets: bool) -> str | None:
        """Passes adjacent strings, and gives what stands for them all. None if they are plain."""
        pieces, is_plain, outer = [], True, self._adjacent
        following = _NEXT_STRING_IN_BRACKETS if is_in_brackets else _NEXT_STRING
        found: re.Match[str] | None = first
        while found:
            self._adjacent += 1
            self.most_adjacent = max(self.most_adjacent, self._adjacent)
            prefix = found["prefix"].lower()
            if "f" in prefix or "t" in prefix:
                is_plain, self._at = False, found.start()
                pieces += [self._skip_to(found.end()), self._literal(found["quote"], is_raw="r" in prefix)]
            else:
                self._at = found.start()
                pieces.append(self._skip_to(_required(_STRING.match(self._text, found.start("quote"))).end()))
            start, found = found.start("prefix"), following.match(self._text, self._at)
            if "t" in prefix and (found or start != first.start()):
                self.joined_templates.append(start + prefix.index("t"))
        self._adjacent = outer
        return None if is_plain else f"(~[{''.join(pieces)}])"

    def _literal(self, quote: str, *, is_raw: bool, is_format: bool = False) -> str:
        """Passes the rest of a string, or of the format of a field."""
        pieces = []
        while True:
            found = _required(_literal_text(quote, is_raw, is_format).match(self._text, self._at))
            pieces.append(self._skip_to(found.end()))
            if found[1] != "{":
                return "".join(pieces)
            pieces.append(f"({self._expression()}),")
            conversion = _required(_CONVERSION.match(self._text, self._at))
            pieces.append(self._skip_to(conversion.end()))
            if conversion[1] == ":":
                pieces.append(self._literal(quote, is_raw=is_raw, is_format=True))

    def _expression(self) -> str:
        pieces, depth = [], 0
        while True:
            found = _required(_MARK.search(self._text, self._at))
            pieces.append(self._text[self._at : found.start()])
            if depth == 0 and found[0] in ("}", ":", "!"):
                break
            self._at = found.end()
            depth += _change_of_depth(found[0])
            if found["quote"]:
                fields = self._strings(found, is_in_brackets=True)
                pieces.append(fields or self._text[found.start() : self._at])
            elif not found[0].startswith("#"):
                pieces.append(found[0])
        self._at = found.start()
        text = "".join(pieces)
        expression = text.rstrip()
        if not expression.removesuffix("="):
            raise _MalformedError
        return expression.removesuffix("=") + text[len(expression) :]

    def _skip_to(self, end: int) -> str:
        """Gives the line ends on the way."""
        start, self._at = self._at, end
        return "\n" * self._text.count("\n", start, end)


@cache
def _literal_text(quote: str, is_raw: bool, is_format: bool) -> re.Pattern[str]:
    """Matches up to the next field, or to the end."""
    plain = rf"(?!{quote})[^\\{{}}]" if len(quote) == 3 or is_format else rf"[^\\{{}}\n{quote}]"
    named = "" if is_raw else r"\\N\{[^{}\n]*\}|"
    doubled, end = ("", r"\}") if is_format else (r"|\{\{|\}\}", quote)
    return re.compile(rf"(?:{plain}|{named}\\[^{{}}]?{doubled})*+(\{{|{end})")


def _change_of_depth(mark: str) -> int:
    return (mark in ("(", "[", "{")) - (mark in (")", "]", "}"))


def _required(found: re.Match[str] | None) -> re.Match[str]:
    if found is None:
        raise _MalformedError
    return found


def _is_understood(strings: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(f"({strings})")
    except SyntaxError:
        return False
    return True
