"""Other ways to lay a module out. Each takes its text, and gives a text with the same tree."""

import ast
import io
import keyword
import re
import subprocess
import sys
import tokenize
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

OPENERS, CLOSERS = tuple("([{"), tuple(")]}")
_IMPORT = re.compile(r"\s*(?:from|import) ")
_ASSIGNS = re.compile(r"(?:[-+*/%|&]|//)?=")
_BREAKS_BEFORE = {"in", "and", "or", "+", "<", ">=", "==", ".", "import"}


def _tokens(source):
    """An f-string is one token, on any Python."""
    depth = 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        name = tokenize.tok_name[token.type]
        if name == "FSTRING_START" and (depth := depth + 1) == 1:
            start = token.start
        elif name == "FSTRING_END" and (depth := depth - 1) == 0:
            yield token._replace(type=tokenize.STRING, string='f""', start=start)
        elif depth == 0 and token.string.strip() and token.type != tokenize.COMMENT:
            yield token


def _respaced(gap_between):
    """The function is given two tokens of a line, the gap between them, and whether brackets are open."""

    def layout(source):
        lines, edits, depth = source.split("\n"), [], 0
        for left, right in pairwise(_tokens(source)):
            depth += (left.string in OPENERS) - (left.string in CLOSERS)
            (line, start), (other_line, end) = left.end, right.start
            if line == other_line and not (right.string == "." and _IMPORT.match(lines[line - 1])):
                gap = gap_between(left.string, right.string, lines[line - 1][start:end], depth > 0)
                edits.append((line - 1, start, end, gap))
        for line, start, end, gap in reversed(edits):
            lines[line] = lines[line][:start] + gap + lines[line][end:]
        return "\n".join(lines)

    return layout


@_respaced
def without_spaces(left, right, gap, is_inside):
    return gap if re.match(r"[\w'\"]{2}|\.i", left[-1] + right[0]) else ""


@_respaced
def spaces_inside_brackets(left, right, gap, is_inside):
    return " " if left in OPENERS or right in CLOSERS or "=" in (left, right) else gap


@_respaced
def spaces_before_brackets(left, right, gap, is_inside):
    return " " if right in (*OPENERS, ",", ":") else gap


@_respaced
def aligned(left, right, gap, is_inside):
    return "   " if _ASSIGNS.fullmatch(right) and gap else "\t" if left in (",", "=") and gap else gap


@_respaced
def backslashes(left, right, gap, is_inside):
    is_break = right in _BREAKS_BEFORE or _ASSIGNS.fullmatch(left)
    return f"{gap}\\\n        " if is_break and not is_inside else gap


@_respaced
def comments_inside_brackets(left, right, gap, is_inside):
    is_break = left in (*OPENERS, ",") or right in (*CLOSERS, *_BREAKS_BEFORE) or keyword.iskeyword(right)
    return "  # it's (as) it is\n  " if is_break and is_inside else gap


def bracketed_values(source):
    lines = source.encode().split(b"\n")
    fields = {ast.For: "iter", ast.While: "test", ast.If: "test", ast.Assign: "value", ast.Return: "value"}
    values = [
        getattr(node, fields[type(node)]) for node in ast.walk(ast.parse(source)) if type(node) in fields
    ]
    marks = [(each.lineno, each.col_offset, b"(") for each in values if each]
    marks += [(each.end_lineno, each.end_col_offset, b")") for each in values if each]
    for line, column, mark in sorted(marks, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + mark + lines[line - 1][column:]
    return b"\n".join(lines).decode()


def bodies_on_one_line(source):
    simple = r"(?!(?:if|elif|else|for|while|try|except|finally|with|def|class|async|match|case)\b)\w"
    pattern = rf"^( *)((?:if|else|for|while|except)\b.*:)\n\1 +({simple}.*)\n(?!\s*?^\1 )"
    return re.sub(pattern, r"\1\2 \3\n", ast.unparse(ast.parse(source)) + "\n", flags=re.MULTILINE)


def formatted_narrowly(sources):
    """All in one run of the formatter."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.py") for number in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_text(source, encoding="utf-8")
        options = ["--isolated", "--no-cache", "--quiet", "--line-length=28"]
        subprocess.run([sys.executable, "-m", "ruff", "format", *options, folder], check=True)
        return [path.read_text(encoding="utf-8") for path in paths]


LAYOUTS = {
    "without spaces": without_spaces,
    "spaces inside brackets": spaces_inside_brackets,
    "spaces before brackets": spaces_before_brackets,
    "aligned": aligned,
    "backslashes": backslashes,
    "comments inside brackets": comments_inside_brackets,
    "bracketed values": bracketed_values,
    "bodies on one line": bodies_on_one_line,
}
