"""What the classes of a file declare, read as part of its outline.

Every model of a project has to be read to learn its reverse relations, so `ast` does it, and is given
no method's body.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from looplint.deferred import dataclass
from looplint.source.file import SourceFile
from looplint.source.outline import Entry
from looplint.source.spelling import parse_as_written


class Field(NamedTuple):
    """A class attribute that is made by a call."""

    call: ast.Call
    annotation: ast.expr | None = None

    @property
    def maker(self) -> str:
        return spelling(self.call.func)

    @property
    def is_deferred(self) -> bool:
        return self.maker.endswith("deferred") or self.literal("deferred") is True

    def option(self, keyword: str, position: int | None = None) -> ast.expr | None:
        named = (each.value for each in self.call.keywords if each.arg == keyword)
        placed = self.call.args[position : position + 1] if position is not None else []
        return next(named, placed[0] if placed else None)

    def literal(self, keyword: str, default: object = None) -> object:
        """An option's value. One that is not written out is `...`."""
        given = self.option(keyword)
        return default if given is None else given.value if type(given) is ast.Constant else ...


@dataclass(eq=False)
class Model:
    """A class. It has no source if it is a library's, or cannot be found."""

    name: str
    source: SourceFile | None = None
    bases: list[str] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)
    others: set[str] = field(default_factory=set)  # the names of its methods and other attributes
    settings: dict[str, object] = field(default_factory=dict)  # its constants, and those of its `Meta`


def spelling(node: ast.expr | None) -> str:
    """A dotted name or a string as it is written, with calls and subscripts left out."""
    match node:
        case ast.Name(id=name) | ast.Constant(value=str(name)):
            return name
        case ast.Attribute():
            return f"{spelling(node.value)}.{node.attr}"
        case ast.Call(func=inner) | ast.Subscript(value=inner) | ast.Lambda(body=inner):
            return spelling(inner)
    return ""


def are_alike(one: dict[str, Model], other: dict[str, Model]) -> bool:
    """Whether two readings of a file declare the same."""

    def declared(model: Model) -> object:
        parts = ((name, (each.call, each.annotation)) for name, each in model.fields.items())
        fields = {name: [node and ast.dump(node) for node in nodes] for name, nodes in parts}
        return model.bases, fields, model.others, model.settings

    return one.keys() == other.keys() and all(declared(one[name]) == declared(other[name]) for name in one)


def classes_in(source: SourceFile) -> dict[str, Model]:
    found = {}
    for entry in source.entries:
        for node, methods in _class_nodes(source, entry):
            model = found[node.name] = Model(node.name, source, [spelling(each) for each in node.bases])
            model.others.update(methods)
            _read_body(model, node.body)
    return found


def _class_nodes(source: SourceFile, entry: Entry) -> Iterator[tuple[ast.ClassDef, list[str]]]:
    text = "\n".join(source.ast_lines[entry.first - 1 : source.last_line_of(entry)])
    methods: list[str] = []
    if entry.members:
        kept = []
        for member in entry.members:
            lines = source.ast_lines[member.first - 1 : member.last]
            if not member.is_definition or "Meta" in member.names or "declared_attr" in lines[0]:
                kept += lines
            else:
                methods += member.names
        text = "\n".join([text, *(kept or [" pass"])])
    elif "class " not in text or text.startswith(("def ", "async ")):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            pending = parse_as_written(text).body
    except (SyntaxError, RecursionError):  # newer than the running Python
        return
    for node in pending:
        if type(node) is ast.ClassDef:
            yield node, methods
        elif type(node) is ast.If or type(node) is ast.Try:
            pending.extend(node.body)


def _read_body(model: Model, body: list[ast.stmt]) -> None:
    for statement in body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name), *_], value=value):
                _declare(model, name, value, None)
            case ast.AnnAssign(target=ast.Name(id=name), value=value):
                _declare(model, name, value, statement.annotation)
            case ast.ClassDef(name="Meta"):
                meta = Model("Meta")
                _read_body(meta, statement.body)
                model.settings |= dict.fromkeys(meta.others, ...) | meta.settings
            case ast.FunctionDef(body=[*_, ast.Return(value=value)]) if any(
                "declared_attr" in spelling(each) for each in statement.decorator_list
            ):
                _declare(model, statement.name, value, statement.returns)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                model.others.add(statement.name)


def _declare(model: Model, name: str, value: ast.expr | None, annotation: ast.expr | None) -> None:
    if type(value) is ast.Call:
        model.fields[name] = Field(value, annotation)
    elif value is None and spelling(annotation).endswith("Mapped"):
        model.fields[name] = Field(ast.Call(ast.Name("mapped_column"), [], []), annotation)
    elif value is not None:
        model.others.add(name)
        if type(value) is ast.Constant:
            model.settings[name] = value.value
