"""Which statements bind which names. A module or class parses a member only when asked for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from looplint.caching import cached_property
from looplint.enums import Enum, auto
from looplint.source.file import SourceFile
from looplint.source.outline import Entry, import_binding
from looplint.source.syntax import (
    COMPREHENSIONS,
    Comprehension,
    children,
    dotted_name,
    last_name,
    statements_in,
    unpack,
)


class Bound(Enum):
    TO_VALUE = auto()
    TO_ITEM = auto()
    TO_TYPE = auto()
    BY_STEP = auto()
    BY_IMPORT = auto()
    BY_DEFINITION = auto()
    AS_PARAMETER = auto()
    OTHERWISE = auto()


class Binding(NamedTuple):
    how: Bound
    node: cst.CSTNode
    imported: str = ""
    # For one of several targets: its position in the value that is unpacked.
    position: int | None = None


_OUTLINED = cst.Pass()  # stands for an import that the outline has read, so that LibCST need not


class Block:
    """What one walk over some statements finds, nested definitions aside."""

    def __init__(self, statements: Sequence[cst.CSTNode], *, is_plain: bool = False) -> None:
        """If it `is_plain`, it has no `match`, and no expression that binds a name, loops or yields."""
        self.statements = statements
        self.bindings: defaultdict[str, list[Binding]] = defaultdict(list)
        self.shared_names: set[str] = set()
        self.definitions: list[cst.FunctionDef | cst.ClassDef] = []
        self.comprehensions: list[Comprehension] = []
        self.returned: list[cst.BaseExpression] = []
        self.has_loop = self.is_generator = False
        self.may_repeat = False  # it has a `while` or a handler
        pending, inside = list(reversed(statements)), statements_in if is_plain else children
        while pending:
            node = pending.pop()
            kind = type(node)
            if type(node) is cst.Assign:
                for each in node.targets:
                    self._bind(each.target, Binding(Bound.TO_VALUE, node.value))
            elif type(node) is cst.Return:
                self.returned += [node.value] if node.value else ()
            elif type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
                self.definitions.append(node)
                self._bind(node.name, Binding(Bound.BY_DEFINITION, node))
            elif kind in _NOTABLE:
                self._note(node)
            if kind not in _SEALED:
                pending += reversed(inside(node))

    def _note(self, node: cst.CSTNode) -> None:
        if type(node) is cst.For or type(node) is cst.CompFor:
            self.has_loop |= type(node) is cst.For
            self._bind(node.target, Binding(Bound.TO_ITEM, node.iter))
        elif type(node) is cst.AugAssign:
            self._bind(node.target, Binding(Bound.BY_STEP, node))
        elif type(node) is cst.ExceptHandler:
            self.may_repeat = True
            if node.name:
                self._bind(node.name.name, Binding(Bound.OTHERWISE, node))
        else:
            self._note_rarer(node)

    def _note_rarer(self, node: cst.CSTNode) -> None:
        match node:
            case cst.ListComp() | cst.GeneratorExp() | cst.DictComp() | cst.SetComp():
                self.comprehensions.append(node)
            case cst.AnnAssign():
                self._bind(node.target, Binding(Bound.TO_TYPE, node.annotation.annotation))
                if node.value:
                    self._bind(node.target, Binding(Bound.TO_VALUE, node.value))
            case cst.NamedExpr():
                self._bind(node.target, Binding(Bound.TO_VALUE, node.value))
            case cst.TypeAlias():
                self._bind(node.name, Binding(Bound.TO_VALUE, node.value))
            case cst.While():
                self.has_loop = self.may_repeat = True
            case cst.WithItem(asname=cst.AsName(name=target)):
                self._bind(target, Binding(Bound.TO_VALUE, node.item))
            case (
                cst.ExceptStarHandler(name=cst.AsName(name=target))
                | cst.Param(name=target)
                | cst.MatchAs(name=cst.Name() as target)
                | cst.MatchStar(name=cst.Name() as target)
            ):
                self._bind(target, Binding(Bound.OTHERWISE, node))
            case cst.Import() | cst.ImportFrom() | cst.LazyImport() | cst.LazyImportFrom():
                for name, imported in _imports(node):
                    self.bindings[name].append(Binding(Bound.BY_IMPORT, node, imported))
            case cst.Global() | cst.Nonlocal():
                self.shared_names.update(each.name.value for each in node.names)
            case cst.Yield():
                self.is_generator = True

    def _bind(self, target: cst.CSTNode, binding: Binding) -> None:
        if type(target) is cst.Tuple or type(target) is cst.List:
            values = unpack(binding.node) if binding.how is Bound.TO_VALUE else None
            for index, element in enumerate(target.elements):
                if values and len(values) == len(target.elements):
                    self._bind(element.value, Binding(Bound.TO_VALUE, values[index]))
                elif binding.position is None:
                    self._bind(element.value, binding._replace(position=index))
                else:
                    self._bind(element.value, Binding(Bound.OTHERWISE, binding.node))
        elif name := dotted_name(target):
            self.bindings[name].append(binding)


_SEALED = frozenset({cst.Name, cst.SimpleString, cst.FunctionDef, cst.ClassDef})
_SIGNS_OF_MORE = ("yield", ":=", "lambda", "case")
_NOTABLE = frozenset(
    {
        *(cst.AnnAssign, cst.AugAssign, cst.NamedExpr, cst.For, cst.CompFor, cst.While),
        *(cst.WithItem, cst.ExceptHandler, cst.ExceptStarHandler, cst.Param, cst.MatchAs, cst.MatchStar),
        *(cst.Import, cst.ImportFrom, cst.LazyImport, cst.LazyImportFrom),
        *(cst.Global, cst.Nonlocal, cst.Yield, cst.TypeAlias, *COMPREHENSIONS),
    }
)


def _imports(
    node: cst.Import | cst.ImportFrom | cst.LazyImport | cst.LazyImportFrom,
) -> Iterator[tuple[str, str]]:
    prefix = ""
    if isinstance(node, cst.ImportFrom | cst.LazyImportFrom):
        prefix = "." * len(node.relative) + (f"{dotted_name(node.module)}." if node.module else "")
    if isinstance(node.names, cst.ImportStar):
        yield import_binding(prefix, "*", None)
        return
    for alias in node.names:
        yield import_binding(prefix, dotted_name(alias.name), dotted_name(alias.asname and alias.asname.name))


class Scope:
    """A module, a class or a function."""

    def __init__(
        self,
        source: SourceFile,
        node: cst.FunctionDef | cst.ClassDef | None = None,
        parent: Scope | None = None,
        entries: Sequence[Entry] = (),
    ) -> None:
        self.source = source
        self.node = node
        self.parent = parent
        self.entries = entries
        self.function = node if type(node) is cst.FunctionDef else None
        self.is_class = type(node) is cst.ClassDef
        self._blocks: dict[Entry, Block] = {}
        self._bindings: dict[str, list[Binding]] = {}
        self._children: dict[int, Scope] = {}

    @property
    def name(self) -> str:
        return self.node.name.value if self.node else ""

    @property
    def qualified_name(self) -> str:
        return f"{self.parent.qualified_name}.{self.name}".lstrip(".") if self.parent else ""

    @cached_property
    def entry(self) -> Entry | None:
        """The lines that hold it, as its module or class outlined them."""
        if self.parent is None or not self.parent.entries:
            return self.parent.entry if self.parent else None
        return next(entry for entry, block in self.parent._blocks.items() if self.node in block.definitions)

    @cached_property
    def body(self) -> Block:
        """The whole body, for a scope that is not outlined."""
        statements = self.node.body.body if self.node and not self.entries else ()
        block = Block(statements, is_plain=bool(statements and self.entry and self._is_plain(self.entry)))
        for parameter in self.parameters:
            block.bindings[parameter.name.value].insert(0, Binding(Bound.AS_PARAMETER, parameter))
        return block

    def _is_plain(self, entry: Entry) -> bool:
        if any(loop.kind == "comprehension" for loop in entry.loops):
            return False
        return not any(map(self.source.text_of(entry).__contains__, _SIGNS_OF_MORE))

    @cached_property
    def parameters_by_name(self) -> dict[str, cst.Param]:
        return {each.name.value: each for each in self.parameters}

    @cached_property
    def positional(self) -> list[str]:
        given = self.function.params if self.function else cst.Parameters()
        return [each.name.value for each in (*given.posonly_params, *given.params)]

    @cached_property
    def parameters(self) -> list[cst.Param]:
        if not self.function:
            return []
        given = self.function.params
        found = [*given.posonly_params, *given.params, given.star_arg, *given.kwonly_params, given.star_kwarg]
        return [each for each in found if type(each) is cst.Param]

    @cached_property
    def decorators(self) -> frozenset[str]:
        return (
            frozenset(last_name(each.decorator) for each in self.node.decorators)
            if self.node
            else frozenset()
        )

    @cached_property
    def receiver(self) -> str:
        """The name of `self` or `cls`, in a method."""
        is_method = self.parent and self.parent.is_class and "staticmethod" not in self.decorators
        return self.parameters[0].name.value if is_method and self.parameters else ""

    def block(self, entry: Entry) -> Block:
        if entry not in self._blocks:
            statements = () if entry.imports else self.source.statements(entry)
            block = self._blocks[entry] = Block(
                statements, is_plain=entry.is_definition or self._is_plain(entry)
            )
            for name, imported in entry.imports:
                block.bindings[name].append(Binding(Bound.BY_IMPORT, _OUTLINED, imported))
            for node in block.definitions if entry.members else ():
                self._children[id(node)] = Scope(self.source, node, self, entry.members)
        return self._blocks[entry]

    def child(self, node: cst.FunctionDef | cst.ClassDef) -> Scope:
        if id(node) not in self._children:
            self._children[id(node)] = Scope(self.source, node, self)
        return self._children[id(node)]

    def descendants(self) -> Iterator[Scope]:
        """This scope, and those below it that have been asked for."""
        yield self
        for child in self._children.values():
            yield from child.descendants()

    def bindings(self, name: str) -> list[Binding]:
        if not self.entries:
            body = self.body
            return [] if name in body.shared_names else body.bindings.get(name, [])
        if name not in self._bindings:
            blocks = map(self.block, self.source.entries_by_name(self.entries).get(name, ()))
            self._bindings[name] = [binding for block in blocks for binding in block.bindings.get(name, ())]
        return self._bindings[name]

    def outlined_class(self, entry: Entry) -> Scope | None:
        """None if LibCST rejects its header."""
        return next(map(self.child, self.block(entry).definitions), None)

    def blocks_in(self, entry: Entry) -> Iterator[tuple[Scope, Block]]:
        """An entry's block, and those of the definitions inside it."""
        yield self, self.block(entry)
        for node in self.block(entry).definitions:
            yield from self.child(node).blocks_at(())

    def blocks_at(self, lines: Sequence[int]) -> Iterator[tuple[Scope, Block]]:
        """Every block of this scope and those below it that may hold one of these lines, given in order."""
        blocks = (self.block(entry) for entry in self.source.entries_at(self.entries, lines))
        for block in blocks if self.entries else [self.body]:
            yield self, block
            for node in block.definitions:
                yield from self.child(node).blocks_at(lines)

    def outside_bindings(self, name: str) -> list[tuple[Scope, Binding]]:
        """Where other functions rebind one of this scope's names, under `global` or `nonlocal`."""
        lines = self.source.lines_sharing(name)
        return [
            (scope, binding)
            for scope, block in (self.blocks_at(lines) if lines else ())
            if scope is not self and name in block.shared_names
            for binding in block.bindings.get(name, ())
        ]

    def attribute_bindings(self, name: str) -> list[tuple[Scope, Binding]]:
        """Where the methods of this class assign to `self.name`."""
        return list(self.each_attribute_binding(name))

    def each_attribute_binding(self, name: str) -> Iterator[tuple[Scope, Binding]]:
        """A method is parsed only when the search gets to it."""
        lines = self.source.lines_assigning(name)
        for scope, block in self.blocks_at(lines) if lines else ():
            if scope.receiver and scope.parent is self:
                yield from ((scope, each) for each in block.bindings.get(f"{scope.receiver}.{name}", ()))

    def has_member(self, name: str) -> bool:
        if self.bindings(name):
            return True
        return bool(self.source.lines_assigning(name)) and any(self.each_attribute_binding(name))
