"""Takes out an import once fixes have removed its last use."""

import ast
import re
import sys
from collections.abc import Iterator
from itertools import count, takewhile

from looplint.document import Document
from looplint.findings import Edit, Span
from looplint.source import older
from looplint.source.text import decoded

_QUALIFIER = re.compile(r"(\w+)\.\w")
_WORD = re.compile(r"\w+")
_Import = ast.Import | ast.ImportFrom


def without_orphans(before: bytes, after: bytes) -> bytes:
    """Both must compile. Only the standard library's go: other imports may be there for their effect."""
    tree, used = _read(after)
    orphans = _read(before)[1] - used
    if not orphans:
        return after
    document = Document(after)
    lines = [line.rstrip("\r\n") for line in document.lines]
    gone: set[int] = set()
    edits: list[Edit] = []
    for statement in _standard_imports(tree, lines):
        kept = [each for each in statement.names if (each.asname or each.name) not in orphans]
        line = statement.lineno
        if not kept:
            gone.add(line)
        elif kept != statement.names:
            start = statement.names[0].col_offset + 1
            edits.append(
                Edit(Span(line, start, line, len(lines[line - 1]) + 1), ", ".join(map(ast.unparse, kept)))
            )
    gone |= _spare_gaps(lines, gone)
    return document.edited([*edits, *(Edit(Span(line, 1, line + 1, 1), "") for line in gone)])


def _read(content: bytes) -> tuple[ast.Module, set[str]]:
    """Its tree and the names that it uses. Respelling newer syntax drops some, such as a type's bound."""
    text = decoded(content)
    tree, understood = older.parsed(text)
    respelled = (
        own for own, other in zip(text.split("\n"), understood.split("\n"), strict=True) if own != other
    )
    return tree, _used_names(tree).union(*map(_WORD.findall, respelled))


def _used_names(tree: ast.Module) -> set[str]:
    """A string uses a name if it is one, as in `__all__`, or has it before a dot, as a type does."""
    used: set[str] = set()
    for node in ast.walk(tree):
        if type(node) is ast.Name:
            used.add(node.id)
        elif type(node) is ast.Constant and type(node.value) is str:
            used.update([node.value], _QUALIFIER.findall(node.value))
    return used


def _standard_imports(tree: ast.Module, lines: list[str]) -> Iterator[_Import]:
    """Those of the module that have one line to themselves. A comment may say why one is kept."""
    for statement in tree.body:
        if not isinstance(statement, _Import) or statement.end_lineno != statement.lineno:
            continue
        if isinstance(statement, ast.ImportFrom):
            modules = ["." * statement.level + (statement.module or "")]
        else:
            modules = [each.name for each in statement.names]
        is_plain = set(lines[statement.lineno - 1]).isdisjoint("#;(") and statement.lineno < len(lines)
        if is_plain and sys.stdlib_module_names.issuperset(modules):
            yield statement


def _spare_gaps(lines: list[str], gone: set[int]) -> set[int]:
    """The blank lines round a group of imports that is now empty: the wider gap stays, or none at the top."""
    spare: set[int] = set()

    def blanks(line: int, step: int) -> list[int]:
        near = range(line, len(lines) if step > 0 else 0, step)
        return list(takewhile(lambda each: not lines[each - 1].strip(), near))

    for first in (each for each in gone if each - 1 not in gone):
        following = next(each for each in count(first) if each not in gone)
        above, below = blanks(first - 1, -1), blanks(following, 1)
        spare.update(below if first == 1 or len(below) < len(above) else above)
    return spare
