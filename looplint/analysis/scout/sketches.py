"""Which statements bind which names. A module or class reads a member only when asked for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from looplint.analysis.scout.sites import Sites, spelled
from looplint.caching import cached_property
from looplint.enums import Enum, auto
from looplint.libraries import standard
from looplint.source.outline import BLOCK_FIELDS, Entry, imports_of

if TYPE_CHECKING:
    from looplint.source.file import SourceFile

_BLOCKS_OF = {kind: fields[::-1] for kind, fields in BLOCK_FIELDS.items()}
_SIMPLE = frozenset({ast.Expr, ast.Raise, ast.AugAssign, ast.Pass, ast.Break, ast.Continue, ast.Assert})
_TYPE_ALIAS = getattr(ast, "TypeAlias", None)  # since Python 3.12


class Bound(Enum):
    TO_VALUE = auto()
    TO_PART = auto()  # one of several targets
    TO_ITEM = auto()
    TO_TYPE = auto()
    BY_IMPORT = auto()
    BY_DEFINITION = auto()
    AS_PARAMETER = auto()


# With it goes an expression, an imported name, a `Sketch` or an `ast.arg`.
Binding = tuple[Bound, Any]


class Block:
    """What the statements of one function or one entry bind, nested definitions aside."""

    def __init__(self, owner: Sketch, statements: Sequence[ast.stmt], entry: Entry, offset: int) -> None:
        self.statements = statements
        self.entry = entry
        self.offset = offset  # what to add to a node's line
        self.bindings: dict[str, list[Binding]] = {}
        self.shared_names: tuple[str, ...] = ()
        self.definitions: list[Sketch] = []
        self.returned: list[ast.expr] = []
        pending: list[Any] = list(reversed(statements))
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Assign:
                for target in node.targets:
                    self._bind(target, Bound.TO_VALUE, node.value)
            elif kind is ast.Return:
                self.returned += [node.value] if node.value else ()
            elif kind is ast.FunctionDef or kind is ast.AsyncFunctionDef or kind is ast.ClassDef:
                self.definitions.append(Sketch(owner.source, owner, node, self))
                self._add(node.name, Bound.BY_DEFINITION, self.definitions[-1])
            elif kind not in _SIMPLE:
                if kind is not ast.If:
                    self._note(node)
                for name in _BLOCKS_OF.get(kind, ()):
                    pending += reversed(getattr(node, name))
        if not owner.is_outlined and owner.has_walrus:
            for node in (each for top in statements for each in ast.walk(top)):
                if type(node) is ast.NamedExpr:
                    self._bind(node.target, Bound.TO_VALUE, node.value)

    def _note(self, node: Any) -> None:
        kind = type(node)
        if kind is ast.For or kind is ast.AsyncFor:
            self._bind(node.target, Bound.TO_ITEM, node.iter)
        elif kind is ast.AnnAssign:
            self._bind(node.target, Bound.TO_VALUE, node.value)
            self._bind(node.target, Bound.TO_TYPE, node.annotation)
        elif kind is ast.With or kind is ast.AsyncWith:
            for item in node.items:
                self._bind(item.optional_vars, Bound.TO_VALUE, item.context_expr)
        elif kind is ast.Import or kind is ast.ImportFrom:
            for name, imported in imports_of(node):
                self._add(name, Bound.BY_IMPORT, imported)
        elif kind is ast.Global or kind is ast.Nonlocal:
            self.shared_names += tuple(node.names)
        elif kind is _TYPE_ALIAS:
            self._bind(node.name, Bound.TO_VALUE, node.value)

    def _bind(self, target: Any, how: Bound, value: Any) -> None:
        kind = type(target)
        if value is None:
            return
        if kind is ast.Name:
            self._add(target.id, how, value)
        elif kind is ast.Attribute and type(target.value) is ast.Name:
            self._add(f"{target.value.id}.{target.attr}", how, value)
        elif kind is ast.Tuple or kind is ast.List:
            values = value.elts if how is Bound.TO_VALUE and type(value) in (ast.Tuple, ast.List) else ()
            for index, each in enumerate(target.elts):
                if len(values) == len(target.elts):
                    self._bind(each, how, values[index])
                else:
                    self._bind(each, how if how is Bound.TO_ITEM else Bound.TO_PART, value)

    def _add(self, name: str, how: Bound, what: object) -> None:
        self.bindings.setdefault(name, []).append((how, what))

    @cached_property
    def sites(self) -> Sites:
        return Sites.of(self.statements)

    @property
    def may_loop(self) -> bool:
        """It is not the block that only holds a definition."""
        return (
            len(self.statements) != 1
            or not self.definitions
            or self.definitions[0].node is not self.statements[0]
        )

    def repeated(self) -> Sites:
        """The sites that its loops run again and again."""
        return Sites.in_loops(self.statements, [loop.first - self.offset for loop in self.entry.loops])


class Sketch:
    """A module, a class or a function. It depends on its file alone, so a run can share it."""

    def __init__(
        self, source: SourceFile, parent: Sketch | None = None, node: Any = None, holder: Block | None = None
    ) -> None:
        self.source = source
        self.parent = parent
        self.node = node
        self.holder = holder
        self.is_class = type(node) is ast.ClassDef
        self.is_function = node is not None and not self.is_class
        self.module: Sketch = parent.module if parent else self
        self.entries = holder.entry.members if holder else source.entries
        self.is_outlined = bool(self.entries) or holder is None
        self._by_name = source.entries_by_name(self.entries) if self.is_outlined else {}
        self.lines_read = 0  # of a module: in all its parts
        self._blocks: dict[Entry, Block] = {}
        self._bindings: dict[str, list[Binding]] = {}
        self._assignments: dict[str, list[tuple[Sketch, Binding]]] = {}

    def close(self) -> None:
        """Break the reference cycles, so that the trees are freed at once and not by the collector."""
        for block in filter(None, (*self._blocks.values(), vars(self).get("body"))):
            for each in block.definitions:
                each.close()
        vars(self).clear()

    @property
    def entry(self) -> Entry:
        assert self.holder
        return self.holder.entry

    @property
    def has_walrus(self) -> bool:
        return self.source.index.has(":=") and ":=" in self.source.text_of(self.entry)

    @cached_property
    def body(self) -> Block:
        """The whole body, for a sketch that is not outlined."""
        assert self.holder
        block = Block(self, self.node.body, self.holder.entry, self.holder.offset)
        for name, each in self.parameters.items() if self.is_function else ():
            block.bindings[name] = [(Bound.AS_PARAMETER, each), *block.bindings.get(name, ())]
        return block

    @cached_property
    def parameters(self) -> dict[str, ast.arg]:
        given = self.node.args
        found = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
        return {each.arg: each for each in found if each}

    @cached_property
    def positional(self) -> list[str]:
        return [each.arg for each in (*self.node.args.posonlyargs, *self.node.args.args)]

    @cached_property
    def defaults(self) -> dict[str, ast.expr]:
        given = self.node.args
        found = dict(zip(reversed(self.positional), reversed(given.defaults), strict=False))
        named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
        return found | {each.arg: default for each, default in named if default}

    @cached_property
    def decorators(self) -> frozenset[str]:
        return frozenset(map(spelled, self.node.decorator_list))

    @cached_property
    def is_property(self) -> bool:
        return self.is_function and not standard.PROPERTY_DECORATORS.isdisjoint(self.decorators)

    @cached_property
    def receiver(self) -> str:
        """The name of `self` or `cls`, in a method."""
        is_method = self.is_function and self.parent and self.parent.is_class
        return (
            self.positional[0]
            if is_method and self.positional and "staticmethod" not in self.decorators
            else ""
        )

    def block(self, entry: Entry) -> Block:
        if entry not in self._blocks:
            statements, offset = ((), 0) if entry.imports else self.source.syntax_of(entry)
            block = self._blocks[entry] = Block(self, statements, entry, offset)
            for name, imported in entry.imports:
                block.bindings.setdefault(name, []).append((Bound.BY_IMPORT, imported))
            self.module.lines_read += 1 if entry.members or entry.stand_in else entry.last - entry.first + 1
        return self._blocks[entry]

    def bindings(self, name: str) -> Sequence[Binding]:
        if not self.is_outlined:
            body = self.body
            return () if name in body.shared_names else body.bindings.get(name, ())
        found = self._bindings.get(name)
        if found is None:
            entries = self._by_name.get(name)
            if entries is None:
                return ()
            found = self._bindings[name] = [
                each for entry in entries for each in self.block(entry).bindings.get(name, ())
            ]
        return found

    def blocks_in(self, entry: Entry) -> Iterator[tuple[Sketch, Block]]:
        """An entry's block, and those of the definitions inside it."""
        yield self, self.block(entry)
        for each in self.block(entry).definitions:
            yield from each.blocks_at(())

    def blocks_at(self, lines: Sequence[int]) -> Iterator[tuple[Sketch, Block]]:
        """Every block of this sketch and those below it that may hold one of these lines, given in order."""
        blocks = map(self.block, self.source.entries_at(self.entries, lines))
        for block in blocks if self.is_outlined else [self.body]:
            yield self, block
            for each in block.definitions:
                yield from each.blocks_at(lines)

    def outside_bindings(self, name: str) -> list[tuple[Sketch, Binding]]:
        """Where other functions rebind one of its names, under `global` or `nonlocal`."""
        lines = self.source.lines_sharing(name)
        if not lines:
            return []
        sharing = (each for each in self.blocks_at(lines) if name in each[1].shared_names)
        return [(sketch, each) for sketch, block in sharing for each in block.bindings.get(name, ())]

    def attribute_bindings(self, name: str) -> list[tuple[Sketch, Binding]]:
        """Where the methods of this class assign to `self.name`."""
        lines = self.source.lines_assigning(name)
        if not lines:
            return []
        if name not in self._assignments:
            self._assignments[name] = [
                (method, each)
                for method, block in self.blocks_at(lines)
                if method.parent is self and method.receiver
                for each in block.bindings.get(f"{method.receiver}.{name}", ())
            ]
        return self._assignments[name]
