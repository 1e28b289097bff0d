"""Puts the spaces of one line where a formatter would. It has no comments, and its strings are stand-ins."""

import keyword
import re
from itertools import groupby

STRING = "\0"  # stands in for each, since no source holds one

_KEYWORDS = frozenset(filter(str.islower, keyword.kwlist))
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_CLINGING = frozenset(")]},:")
_PREFIXES = frozenset(("-", "+", "~", "*", "**", "@"))
_BEFORE_A_VALUE = frozenset(("=", "+=", "if", "elif", "while", "return"))
_NEED_BRACKETS = frozenset((",", "for", "yield", ":="))
_OPEN_A_BLOCK = tuple("if elif else for while try except finally with def class async".split())
_TOKEN = re.compile(
    r"\.?\d[\w.]*(?:(?<=[eE])[-+]\d+)?|\w*\0|\w+|\.\.\.|->|(?:\*\*?|//?|<<?|>>?|[-+%&|^@:!=])=?|\S"
)

_AFTER_A_KEYWORD = "|".join(rf"(?<=\b{each}\()" for each in "if elif in while return".split())
# Each branch starts with one mark, so the search skips all other characters, and most marks fail at once.
_FLAWS = [
    rf"\n(?:[^(=\n]*+(?<=\w)(?==)|\0(?=\n)|(?:{'|'.join(_OPEN_A_BLOCK)})\b(?=.*+(?<!:)))",
    rf"\((?: |(?<=[\w)\]=] \()|\w++ = |(?<=[efn]\()(?:{_AFTER_A_KEYWORD}))",
    r"\)(?:[=\w]|(?<=[ ,]\)))",
    r",(?:[^ \n]|(?<= ,)| \w++ = )",
    r"=(?:(?<=[ !<>=+-]=)[^ =]|(?<=\w=)[ =]|(?<=\]=))",
    r"\0\w",
    r":(?:(?<= :)|[^ \]\n])",
    r"\[(?: |(?<=[\w)\]] \[)(?<!\breturn \[)(?<! in \[)|(?<=\bin\[))",
    r"\](?:\w|(?<=[ ,]\]))",
    r"\{ ",
    r"\}(?<=[ ,]\})",
    ";",
    *(rf"\{mark}(?:(?<=[\w)\]\0].)|(?<=[\w)\]\0] .)[\w(\[\0])" for mark in "-+*/%<>|&!"),
]
_FLAW = re.compile("|".join(_FLAWS))
_WIDE_GAPS = ("  ", "\t", " .", ". ")


def unusual_lines(lines: list[str]) -> set[int]:
    """The places of those that `spaced` may change. Finding them is far quicker, and they are few."""
    text = "\n".join(["", *map(str.lstrip, lines), ""])
    found, place, start = set[int](), -1, 0
    for gap in filter(text.__contains__, _WIDE_GAPS):
        found.update(place for place, line in enumerate(lines) if gap in line.lstrip())
    for flaw in _FLAW.finditer(text):
        place += text.count("\n", start, start := flaw.start() + 1)
        found.add(place)
    return found


def spaced(code: str, margin: str = "") -> str:
    """Each statement gets a line of its own."""
    tokens = _TOKEN.findall(code)
    lines = []
    if colon := _end_of_header(tokens):
        lines.append(margin + _spaced(tokens[:colon]))
        tokens, margin = tokens[colon:], margin + "    "
    statements = (list(each) for is_gap, each in groupby(tokens, ";".__eq__) if not is_gap)
    return "\n".join([*lines, *(margin + _spaced(each) for each in statements)])


def _end_of_header(tokens: list[str]) -> int:
    depth = 0
    for end, token in enumerate(tokens, 1) if tokens and tokens[0] in _OPEN_A_BLOCK else ():
        if token == ":" and not depth:
            return end
        depth += (token in _OPENERS) - (token in _CLOSERS)
    return 0


def _spaced(tokens: list[str]) -> str:
    pieces: list[str] = []
    opened: list[tuple[bool, bool, int]] = []  # whether each is square, whether a comma counts, and its place
    gap, is_after_operand = "", False
    for token in _without_idle_brackets(tokens):
        before, gap = gap, " "
        if token in _OPENERS:
            before, gap = "" if is_after_operand else before, ""
            opened.append((token == "[", token != "{" and is_after_operand == (token == "["), len(pieces)))
        elif token in _CLOSERS and opened:
            before, (_, makes_a_tuple, start) = "", opened.pop()
            if pieces[-1] == "," and (not makes_a_tuple or "," in pieces[start:-1]):
                pieces.pop()
        elif token in _CLINGING:
            before, gap = "", "" if token == ":" and opened and opened[-1][0] else gap
        elif (token == "." and is_after_operand) or (token == "=" and opened):
            before = gap = ""
        elif token == "." or (token in _PREFIXES and not is_after_operand):
            gap = ""
        elif token == "import" and pieces:
            before = " "
        pieces += (before, token)
        is_after_operand = token[-1] in ")]}\0_" or (token[-1].isalnum() and token not in _KEYWORDS)
    return "".join(pieces)


def _without_idle_brackets(tokens: list[str]) -> list[str]:
    """Those round the whole value of a statement."""
    end = len(tokens) - 1 - (tokens[-1:] == [":"])
    start = _idle_opener(tokens, end) if tokens[end : end + 1] == [")"] else 0
    return [*tokens[:start], *tokens[start + 1 : end], *tokens[end + 1 :]] if start else tokens


def _idle_opener(tokens: list[str], closer: int) -> int:
    depth = 0
    for place in range(closer, 0, -1):
        depth += (tokens[place] in _CLOSERS) - (tokens[place] in _OPENERS)
        if depth == 1 and tokens[place] in _NEED_BRACKETS:
            break
        if depth == 0:
            before = tokens[place - 1]
            is_value = before in _BEFORE_A_VALUE or (before == "in" and "for" in tokens[:2])
            return place if is_value and place < closer - 1 else 0
    return 0
