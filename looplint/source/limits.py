"""How large and how deep a file may be.

LibCST's parser ends the process if its stack overflows, and what `ast` refuses differs from one Python
to the next. So depth is measured here, before LibCST sees any of the file.
"""

import ast
import inspect
import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from looplint.errors import UnreadableError
from looplint.notebooks import is_notebook

MAX_FILE_SIZE = 16_000_000  # bytes, or characters of a text that is handed in
MAX_NOTEBOOK_SIZE = 50_000_000  # bytes, most of them outputs. Its code has the limit of a file
MAX_DEFINITION_SIZE = 1_000_000  # characters. LibCST takes far more memory for each than `ast` does
MAX_NESTING = 1000
FRAMES_TO_PARSE = 1000  # Python 3.11 builds three levels of a tree for each
MAX_ADJACENT_STRINGS = 3000  # LibCST's own limit. It makes a level of each, which `ast` does not show
FRAMES_TO_ANALYSE = 10_000  # LibCST prints a tree with two frames a level

# Each level takes one of these marks or words. A few levels share one, as in `f(a=[b for b in c])`.
_LINKS = "([{.:=,+-*/%@&|^~<>"
_LINKING_WORDS = ("not", "if", "and", "or", "await", "yield")
_LEVELS_OF_A_LINK = 2
_NO_LINKS = bytes(set(range(256)) - set(_LINKS.encode()))
# Chains that `ast` keeps in a list. LibCST or the analysis nests them, or compares their links.
_CHAINS: dict[type, str] = {
    ast.BoolOp: "values",
    ast.Compare: "ops",
    ast.Assign: "targets",
    ast.comprehension: "ifs",
    **dict.fromkeys((ast.With, ast.AsyncWith), "items"),
}
# Each way of leaving a `try` gets a copy of its `finally`, so one inside another multiplies the work.
_LEVELS_OF_A_FINALLY = 100
_LEVELS_OF_A_CLAUSE = 10  # each `for` of a comprehension is a loop inside the last, as with indentation
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LONG_IMPORT = re.compile(rf"\b(?:import|from) +\w++(?:\.\w++){{{MAX_NESTING}}}")
_HEADER_FIELDS = ("decorator_list", "bases", "keywords", "type_params")
_FEW_LEVELS = 4  # further down, looking at the text of each statement again would take quadratic time
_LEAVES = frozenset({ast.Name, ast.Constant})


def read_bytes(path: str) -> bytes:
    """Does not read a file that is past the limit, nor a pipe or a device, which may never end."""
    status = os.stat(path)  # noqa: PTH116
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        cure = "name a regular file, or send the text to standard input and give `-` as the path"
        raise UnreadableError("cannot read the file: it is a pipe, a socket or a device", cure=cure)
    refuse_large_file(status.st_size, is_of_notebook=is_notebook(path))
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read()


def refuse_large_file(size: int, *, is_of_notebook: bool = False) -> None:
    limit = MAX_NOTEBOOK_SIZE if is_of_notebook else MAX_FILE_SIZE
    if size > limit:
        raise UnreadableError(
            f"cannot check the file: it is larger than {limit // 1_000_000} MB",
            cure="split the file, or add it to `extend-exclude`",
        )


def too_deep(line: int = 1) -> UnreadableError:
    return UnreadableError(
        f"cannot parse the file: it is nested too deeply, past {MAX_NESTING:,} levels", line
    )


def refuse_long_imports(lines: Sequence[str]) -> None:
    """Before `ast`, which keeps every prefix of a dotted name: gigabytes, for one line."""
    if max(map(len, lines)) > 2 * MAX_NESTING:
        for number, line in enumerate(lines, 1):
            if len(line) > 2 * MAX_NESTING and _LONG_IMPORT.search(line):
                raise too_deep(number)


def refuse_deep_nesting(tree: ast.Module, lines: Sequence[str]) -> None:
    """Walks only the statements whose text leaves room for doubt, which few do."""
    pending: list[tuple[Any, int, int]] = [(tree, 0, 1)]
    while pending:
        node, depth, line = pending.pop()
        depth += _links_in(node)
        line = node.lineno if isinstance(node, ast.stmt) else line
        if depth > MAX_NESTING:
            raise too_deep(line)
        if type(node) is ast.Module or type(node) is ast.ClassDef:
            room = MAX_NESTING - depth - 2
            header = (each for name in _HEADER_FIELDS for each in getattr(node, name, ()))
            inner = [each for each in header if type(each) not in _LEAVES]
            inner += [each for each in node.body if not _is_plainly_shallow(each, lines, room)]
        else:
            inner = [
                each
                for each in ast.iter_child_nodes(node)
                if each._fields
                and type(each) not in _LEAVES
                and not (
                    isinstance(each, ast.stmt)
                    and depth < _FEW_LEVELS
                    and _is_plainly_shallow(each, lines, MAX_NESTING - depth - _LEVELS_OF_A_FINALLY - 2)
                )
            ]
        final = set(getattr(node, "finalbody", ()))
        pending += [
            (each, depth + (_LEVELS_OF_A_FINALLY if each in final else 1), line) for each in inner[::-1]
        ]


def _is_plainly_shallow(node: ast.stmt, lines: Sequence[str], room: int) -> bool:
    if type(node) is ast.ClassDef:
        return False
    first = (getattr(node, "decorator_list", None) or [node])[0].lineno
    if first == node.end_lineno:  # on a line that it may share with many others
        return (node.end_col_offset or 0) - node.col_offset < room
    text = "".join(lines[first - 1 : node.end_lineno])
    room -= text.count("finally") * _LEVELS_OF_A_FINALLY + text.count("for ") * _LEVELS_OF_A_CLAUSE
    return len(text) < room or most_levels(text) < room


def most_levels(code: str) -> int:
    """No tree of this code is deeper."""
    marks = len(code.encode(errors="replace").translate(None, _NO_LINKS))
    return (marks + sum(map(code.count, _LINKING_WORDS))) * _LEVELS_OF_A_LINK


def _links_in(node: ast.AST) -> int:
    """The levels of a chain that `ast` keeps flat, beyond the first."""
    if type(node) in _CHAINS:
        return max(len(getattr(node, _CHAINS[type(node)])) - 1, 0)
    if isinstance(node, _COMPREHENSIONS):
        return (len(node.generators) - 1) * _LEVELS_OF_A_CLAUSE
    if type(node) is ast.alias:
        return node.name.count(".")
    return (node.module or "").count(".") if type(node) is ast.ImportFrom else 0


@contextmanager
def room_to_recurse(frames: int) -> Iterator[None]:
    """So many more, however deep the caller stands."""
    limit = sys.getrecursionlimit()
    frame = inspect.currentframe()
    while frame:
        frame, frames = frame.f_back, frames + 1
    sys.setrecursionlimit(frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
