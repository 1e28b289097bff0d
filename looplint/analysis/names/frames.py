"""A frame is a scope with what is known of its arguments. It says what expressions there are."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import libcst as cst

from looplint import libraries
from looplint.analysis.flow.building import graph_of_statements
from looplint.analysis.flow.graph import Graph
from looplint.analysis.flow.summaries import Summary
from looplint.analysis.names import imports, members, targets, usage
from looplint.analysis.names.scopes import Binding, Bound, Scope
from looplint.analysis.names.values import (
    DATA,
    NONE,
    PENDING,
    Class,
    Constant,
    Container,
    External,
    Function,
    Instance,
    Value,
    is_plain,
    join,
    name_of,
    number_of,
)
from looplint.analysis.scout import counterparts
from looplint.caching import cached_property
from looplint.libraries import standard
from looplint.source.syntax import last_name, literal_text, positional

if TYPE_CHECKING:
    from looplint.analysis.module import Module
    from looplint.analysis.scout.visits import Visit

_KEYWORDS = {"None": NONE, "True": Constant(True), "False": Constant(False)}
_BUILTINS = frozenset(vars(builtins)) | {"exit", "quit"}
_LONGEST_NUMBER = 1000  # digits. Python refuses to print one of 4,300
_CONTAINERS = frozenset({cst.List, cst.Tuple, cst.Set, cst.Dict, cst.ListComp, cst.SetComp, cst.DictComp})


class Frame:
    def __init__(self, module: Module, scope: Scope, arguments: Mapping[str, Value], depth: int) -> None:
        self.module = module
        self.scope = scope
        self.arguments = arguments
        self.depth = depth
        self._known: dict[str, Value | None] = {}
        self._targets: dict[int, targets.Target] = {}

    @cached_property
    def graph(self) -> Graph:
        return graph_of_statements(self, self.scope.body.statements)

    @cached_property
    def summary(self) -> Summary:
        return Summary(self)

    @cached_property
    def visit(self) -> Visit | None:
        """The same, as the scout sees it."""
        return counterparts.visit_of(self.module.program.scout, Function(self.scope), self.arguments)

    @cached_property
    def levels_skipped(self) -> int:
        """Where loops lead to very many functions, their helpers count as standing further down."""
        entry = self.scope.entry if self.depth == 0 and self.scope.function else None
        return self.module.prospects.levels_too_many(entry) if entry and entry.loops else 0

    def remember(self, key: str, work_out: Callable[[], Value | None]) -> Value | None:
        """Work a value out once. Asked for again meanwhile, it is pending."""
        if key not in self._known:
            self._known[key] = PENDING
            value = work_out()
            self._known[key] = None if value is PENDING else value
        return self._known[key]

    def value(self, node: cst.CSTNode | None) -> Value | None:
        if type(node) is cst.Name:
            return _KEYWORDS.get(node.value) or self.name(node.value)
        if type(node) is cst.Attribute:
            return members.attribute(self, self.value(node.value), node)
        if type(node) is cst.Call:
            return targets.result(self, node, self.target(node))
        if type(node) is cst.SimpleString:
            return Constant(node.raw_value)
        return Container() if type(node) in _CONTAINERS else self._other_value(node)

    def _other_value(self, node: cst.CSTNode | None) -> Value | None:
        if type(node) is cst.Subscript:
            return members.subscript(self.value(node.value), node)
        match node:
            case cst.Integer():  # `evaluated_value` leaves a reference cycle behind each time
                return Constant(int(node.value, 0)) if len(node.value) <= _LONGEST_NUMBER else DATA
            case cst.Float():
                return Constant(float(node.value))
            case cst.Await(expression=inner) | cst.NamedExpr(value=inner) | cst.WithItem(item=inner):
                return self.value(inner)
            case cst.BooleanOperation(left=one, right=other) | cst.IfExp(body=one, orelse=other):
                return self._default_client(one, other) or join(self.value(each) for each in (one, other))
            case cst.BinaryOperation():
                return self._arithmetic(node)
            case cst.UnaryOperation(operator=cst.Minus()):
                number = number_of(self.value(node.expression))
                return None if number is None else Constant(-number)
            case cst.Comparison() | cst.UnaryOperation(operator=cst.Not()):
                return DATA
            case cst.FormattedString() | cst.TemplatedString() | cst.ConcatenatedString():
                return Constant(literal_text(node))
        return None

    def _default_client(self, *choices: cst.BaseExpression) -> Value | None:
        """The client of `session or requests.Session()`, unless every caller in sight gives a session."""
        for given, made in (choices, choices[::-1]):
            if self.depth == 0 and type(made) is cst.Call and self.is_none_by_default(given):
                client = self.value(made)
                if type(client) is External and client.origin:
                    calls = usage.keeps_default(self, last_name(given))
                    return client if any(calls) or not calls else None
        return None

    def _rebound_to_client(self, name: str) -> Value | None:
        """The same, where the parameter itself is given the client."""
        for binding in self.scope.bindings(name):
            match binding.node:
                case cst.BooleanOperation(left=one, right=other) | cst.IfExp(body=one, orelse=other):
                    if binding.how is Bound.TO_VALUE and name in (last_name(one), last_name(other)):
                        return self._default_client(one, other)
        return None

    def is_none_by_default(self, node: cst.CSTNode) -> bool:
        """Whether it names a parameter with that default."""
        bindings = self.scope.bindings(node.value) if type(node) is cst.Name else []
        return any(
            type(each.node) is cst.Param and last_name(each.node.default) == "None" for each in bindings
        )

    def _arithmetic(self, node: cst.BinaryOperation) -> Value | None:
        left = self.value(node.left)
        if type(left) is Constant and isinstance(left.value, str):
            return Constant(left.value + "{}")  # how it starts is what tells SQL and URLs apart
        if type(left) is Container or left is PENDING:
            return left
        right = self.value(node.right)
        one, other = number_of(left), number_of(right)
        if one is not None and other and max(abs(one), abs(other)) < 1e15:
            if type(node.operator) is cst.Multiply:
                return Constant(one * other)
            if type(node.operator) is cst.Divide:
                return Constant(one / other)
        is_path = type(node.operator) is cst.Divide and other is None
        return DATA if is_plain(left) or (is_plain(right) and not is_path) else None

    def target(self, node: cst.Call) -> targets.Target:
        """What a call calls."""
        found = self._targets.get(id(node))
        if found is None:
            found = targets.resolve(self, node)
            if not found.is_pending:
                self._targets[id(node)] = found
        return found

    def owner(self, name: str) -> Frame | None:
        """The frame of the scope that binds a name."""
        if self.scope.bindings(name):
            return self
        scope = self.scope.parent
        while scope and (scope.is_class or not scope.bindings(name)):
            scope = scope.parent
        return self.module.frame(scope) if scope else None

    def original_name(self, node: cst.CSTNode) -> str:
        """The last name of what is named or called, as it was before `import ... as`."""
        named = node.func if type(node) is cst.Call else node
        if type(named) is cst.Name and named.value in self.module.prospects.catalogue.renamed:
            owner = self.owner(named.value)
            imported = {each.imported for each in owner.scope.bindings(named.value)} if owner else set()
            if len(imported) == 1 and all(imported):
                return imported.pop().rpartition(".")[2]
        return last_name(node)

    def name(self, name: str) -> Value | None:
        if name in self._known:
            return self._known[name]
        if owner := self.owner(name):
            return (
                self.remember(name, lambda: self._join_bindings(name)) if owner is self else owner.name(name)
            )
        self._known[name] = value = self._unbound(name)
        return value

    def _unbound(self, name: str) -> Value | None:
        for binding in self.module.scope.bindings("*"):
            if libraries.implicit_call(binding.imported.rstrip("."), name):
                return External(libraries.canonical(binding.imported + name))
            if found := imports.starred(self.module, binding.imported, name):
                return found
        return External(name) if name in _BUILTINS else None

    def _join_bindings(self, name: str) -> Value | None:
        own = [(self, binding) for binding in self.scope.bindings(name) if not self._is_overload(binding)]
        others = [(self.module.frame(scope), each) for scope, each in self.scope.outside_bindings(name)]
        if len(own) == 2 and not others and (client := self._rebound_to_client(name)):
            return client
        value = members.join_bindings(own + others)
        # Another module may fill in a global that starts as None.
        return None if value == NONE and not self.scope.function else value

    def _is_overload(self, binding: Binding) -> bool:
        """A signature for type checkers, which the real definition replaces."""
        decorators = binding.node.decorators if type(binding.node) is cst.FunctionDef else ()
        return any(self.original_name(each.decorator) == "overload" for each in decorators)

    def bound_value(self, binding: Binding) -> Value | None:
        match binding.how, binding.node:
            case Bound.TO_VALUE, node:
                value = self.value(node)
                return value if binding.position is None else members.unpacked(value)
            case Bound.TO_ITEM, node:
                return self._item(node, binding.position)
            case Bound.TO_TYPE, node:
                return self.annotated(node)
            case Bound.BY_IMPORT, _:
                return imports.imported(self.module, binding.imported)
            case Bound.BY_DEFINITION, cst.FunctionDef() as node:
                return Function(self.scope.child(node))
            case Bound.BY_DEFINITION, cst.ClassDef() as node:
                return Class(self.scope.child(node))
            case Bound.AS_PARAMETER, cst.Param() as node:
                return self._parameter(node)
        return None

    def _item(self, iterable: cst.CSTNode, position: int | None) -> Value | None:
        if position is None:
            return members.item(self.value(iterable))
        if position == 1 and type(iterable) is cst.Call and name_of(self.value(iterable.func)) == "enumerate":
            return members.item(self.value(next(iter(positional(iterable)), None)))
        return None

    def _parameter(self, node: cst.Param) -> Value | None:
        name, scope = node.name.value, self.scope
        if name in self.arguments:
            return self.arguments[name]
        if name == scope.receiver and scope.parent:
            return Class(scope.parent) if "classmethod" in scope.decorators else Instance(scope.parent)
        if node.star in ("*", "**"):
            return Container()
        return self.annotated(node.annotation.annotation) if node.annotation else None

    def annotated(self, node: cst.CSTNode) -> Value | None:
        """A value of the type that an annotation names."""
        match node:
            case cst.BinaryOperation(operator=cst.BitOr()):
                return join(self.annotated(each) for each in (node.left, node.right))
            case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=inner)), *_]):
                if last_name(node.value) in standard.TRANSPARENT_TYPES:
                    return self.annotated(inner)
                if last_name(node.value) in standard.SEQUENCE_TYPES:
                    return Container(self.annotated(inner))
                return self.annotated(node.value)
            case cst.SimpleString(raw_value=text) if all(map(str.isidentifier, text.split("."))):
                first, *rest = text.split(".")
                named = self.name(first)
                for part in rest:
                    named = imports.below(self.module, named, part)
                return members.instance_of(named)
        return NONE if last_name(node) == "None" else members.instance_of(self.value(node))

    def returned(self) -> Value | None:
        return self.remember("return", self._join_returns)

    def _join_returns(self) -> Value | None:
        body, function = self.scope.body, self.scope.function
        if body.is_generator or not body.returned:
            return None
        value = join(map(self.value, body.returned))
        if value is None and function and function.returns:
            return self.annotated(function.returns.annotation)
        # Falling off the end may return None too.
        return DATA if type(value) is Constant and not isinstance(value.value, str) else value

    def constant_truth(self, test: cst.CSTNode) -> bool | None:
        """The outcome of a test that a literal, or an argument of this frame, settles."""
        if type(test) is cst.Integer:
            return bool(test.evaluated_value)
        if type(test) is cst.Name:
            value = self._fixed(test)
            return bool(value.value) if value else None
        if type(test) is cst.Comparison and len(test.comparisons) == 1:
            operator = type(test.comparisons[0].operator)
            one = self._fixed(test.left) if operator is cst.Is or operator is cst.IsNot else None
            if one and (other := self._fixed(test.comparisons[0].comparator)):
                return (one.value is other.value) == (operator is cst.Is)
        return None

    def _fixed(self, node: cst.CSTNode) -> Constant | None:
        if type(node) is not cst.Name:
            return None
        value = _KEYWORDS.get(node.value) or self.arguments.get(node.value)
        is_rebound = node.value not in _KEYWORDS and value and len(self.scope.bindings(node.value)) > 1
        return value if type(value) is Constant and not is_rebound else None
