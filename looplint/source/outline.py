"""Where a file's statements are and which names they bind.

`ast` is several times quicker than LibCST, so it draws this map, and LibCST parses only the
entries that the analysis asks for.
"""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from looplint.source.index import TextIndex

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
BLOCK_FIELDS: dict[type[ast.AST], list[str]] = {
    kind: [
        name for name in ("body", "handlers", "orelse", "finalbody", "cases") if name in vars(kind)["_fields"]
    ]
    for kind in (*ast.stmt.__subclasses__(), ast.ExceptHandler, ast.match_case)
}
_LONGEST_TABLE = 100  # lines
# A pattern that starts with a letter is found far sooner than one that starts with `\b`.
_NOTABLE = [re.compile(rf"{word}\b") for word in ("for", "while", "import")]
_COMPREHENSION_WORD = re.compile(r"for\b")


class LoopLines(NamedTuple):
    """A loop statement, or the statement or header that holds a comprehension."""

    kind: Literal["for", "while", "comprehension"]
    first: int
    last: int


@dataclass(eq=False, slots=True)
class Entry:
    """Whole lines that hold a statement of a module or of a class."""

    first: int
    last: int
    # A project has very many entries, and most of these are empty in each, so they start as one shared tuple.
    names: Sequence[str] = ()
    loops: Sequence[LoopLines] = ()
    # For an import on lines of its own: each name that it binds, and what that stands for.
    imports: Sequence[tuple[str, str]] = ()
    # The same for imports further in, as under a `try` or in a function.
    inner_imports: Sequence[tuple[str, str]] = ()
    # A class is outlined in turn, so that one method can be parsed without the others.
    members: Sequence["Entry"] = ()
    is_definition: bool = False
    stand_in: str = ""  # what is parsed in place of a long table of data
    syntax: Sequence[ast.stmt] = ()  # its statements, until memory is wanted


def outline(tree: ast.Module, index: TextIndex) -> list[Entry]:
    return _entries(tree.body, index.lines, index.lines_matching(*_NOTABLE))


def _entries(body: Sequence[ast.stmt], lines: Sequence[str], notable: list[int]) -> list[Entry]:
    on_a_line: list[list[Entry]] = []
    for statement in body:
        last = statement.end_lineno or statement.lineno
        if isinstance(statement, _DEFINITIONS):
            entry = Entry(_first_line(statement, lines), last, (statement.name,), is_definition=True)
        else:
            imports = imports_of(statement)
            names = [name for name, _ in imports] or _bound_names(statement)
            entry = Entry(statement.lineno, last, tuple(names), imports=imports)
        if type(statement) is ast.ClassDef and _starts_its_line(statement.body[0], lines):
            entry.members = _entries(statement.body, lines, notable)
            statement.body = []
        elif not entry.imports and bisect_left(notable, entry.first) < bisect_left(notable, last + 1):
            _note_loops_and_imports(entry, statement, lines, notable)
        if last - entry.first > _LONGEST_TABLE and not entry.loops:
            entry.stand_in = _stand_in(statement)
        entry.syntax = () if entry.stand_in else (statement,)
        if on_a_line and on_a_line[-1][-1].last >= entry.first:
            on_a_line[-1].append(entry)
        else:
            on_a_line.append([entry])
    return list(map(_joined, on_a_line))


def _joined(parts: list[Entry]) -> Entry:
    """`a; b` shares one entry."""
    if len(parts) == 1:
        return parts[0]
    is_read = all(each.syntax for each in parts)
    return Entry(
        parts[0].first,
        parts[-1].last,
        names=[name for each in parts for name in each.names],
        loops=[loop for each in parts for loop in each.loops],
        inner_imports=[name for each in parts for name in (*each.imports, *each.inner_imports)],
        syntax=[statement for each in parts for statement in each.syntax] if is_read else (),
    )


def _stand_in(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Dict() | ast.List() | ast.Set() | ast.Tuple()):
            return f"{name} = {type(statement.value).__name__.lower()}(...)"
    return ""


def _note_loops_and_imports(entry: Entry, top: ast.stmt, lines: Sequence[str], notable: list[int]) -> None:
    """Walks statements only, and only those that have a notable line."""
    pending: list[Any] = [top]
    loops: list[LoopLines] = []
    imports: list[tuple[str, str]] = []
    while pending:
        node = pending.pop()
        first = entry.first if node is top else getattr(node, "lineno", 0) or node.pattern.lineno
        last = getattr(node, "end_lineno", 0) or node.body[-1].end_lineno
        start = bisect_left(notable, first)
        if start == len(notable) or notable[start] > last:
            continue
        inner = [each for name in BLOCK_FIELDS[type(node)] for each in getattr(node, name)]
        pending.extend(reversed(inner))
        body = getattr(inner[0], "lineno", 0) or inner[0].pattern.lineno if inner else last + 1
        if isinstance(node, ast.For | ast.AsyncFor | ast.While):
            loops.append(LoopLines("while" if type(node) is ast.While else "for", first, last))
        elif type(node) is ast.Import or type(node) is ast.ImportFrom:
            imports += imports_of(node)
        elif not (type(node) is ast.Expr and type(node.value) is ast.Constant):
            end = max(body - 1, first)
            own = [lines[number - 1] for number in notable[start : bisect_left(notable, end + 1)]]
            if any(map(_COMPREHENSION_WORD.search, own)) and _has_comprehension(node):
                loops.append(LoopLines("comprehension", first, end))
    entry.loops, entry.inner_imports = loops or (), imports or ()


def _has_comprehension(statement: Any) -> bool:
    """Outside its blocks. `ast.walk` takes several times as long."""
    blocks = BLOCK_FIELDS[type(statement)]
    pending = [getattr(statement, name) for name in statement._fields if name not in blocks]
    for node in pending:
        kind = type(node)
        if kind is list:
            pending += node
        elif kind is ast.comprehension:
            return True
        elif kind is not ast.Name and kind is not ast.Constant and isinstance(node, ast.AST):
            pending += vars(node).values()
    return False


def leaves(
    entries: Sequence[Entry], classes: tuple[Entry, ...] = ()
) -> Iterator[tuple[Entry, tuple[Entry, ...]]]:
    """The entries that are parsed whole, each with the outlined classes round it."""
    for entry in entries:
        if entry.members:
            yield from leaves(entry.members, (*classes, entry))
        else:
            yield entry, classes


def imports_of(statement: ast.stmt) -> Sequence[tuple[str, str]]:
    if type(statement) is ast.Import:
        return [import_binding("", alias.name, alias.asname) for alias in statement.names]
    if type(statement) is ast.ImportFrom:
        prefix = "." * statement.level + (f"{statement.module}." if statement.module else "")
        return [import_binding(prefix, alias.name, alias.asname) for alias in statement.names]
    return ()


def import_binding(prefix: str, name: str, alias: str | None) -> tuple[str, str]:
    """The name that an import binds, and what it stands for. `import a.b` binds `a`."""
    if name == "*":
        return name, prefix
    return (alias, prefix + name) if alias else (name.partition(".")[0], prefix + name.partition(".")[0])


def _first_line(statement: ast.stmt, lines: Sequence[str]) -> int:
    if not (isinstance(statement, _DEFINITIONS) and statement.decorator_list):
        return statement.lineno
    # A bracketed decorator can start on a later line than its `@`.
    candidates = range(statement.decorator_list[0].lineno, 0, -1)
    return next(number for number in candidates if lines[number - 1].lstrip().startswith("@"))


def _starts_its_line(statement: ast.stmt, lines: Sequence[str]) -> bool:
    return lines[statement.lineno - 1][: statement.col_offset].isspace()


def _bound_names(statement: ast.stmt) -> Iterator[str]:
    if type(statement) is ast.Expr:
        return
    if (
        type(statement) is ast.Assign
        and len(statement.targets) == 1
        and type(statement.targets[0]) is ast.Name
    ):
        yield statement.targets[0].id
        return
    pending: list[ast.AST] = [statement]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.Import() | ast.ImportFrom():
                yield from (alias.asname or alias.name.partition(".")[0] for alias in node.names)
            case ast.Assign():
                pending.extend(node.targets)
            case ast.AnnAssign() | ast.AugAssign():
                pending.append(node.target)
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.Expr():
                pass
            case _:
                pending.extend(ast.iter_child_nodes(node))
