"""Where else in the file a name is used, and what stands round each use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.names.scopes import Block
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Function, Instance, name_of
from looplint.libraries import standard, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import argument, children, is_spread, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.module import Module
    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.scopes import Scope


class Use(NamedTuple):
    frame: Frame
    node: cst.Name | cst.Attribute
    around: tuple[cst.CSTNode, ...]  # innermost first

    @property
    def is_assigned(self) -> bool:
        return bool(self.around) and type(self.around[0]) is cst.AssignTarget

    @property
    def call(self) -> cst.Call | None:
        """The call that is made to it, if it is called."""
        parent = self.around[0] if self.around else None
        return parent if type(parent) is cst.Call and parent.func is self.node else None


# By name: each node, with the nodes round it.
Mentions = dict[str, list[tuple[cst.Name | cst.Attribute, tuple[cst.CSTNode, ...]]]]


def uses(module: Module, name: str) -> list[Use]:
    if name not in module.uses:
        module.uses[name] = uses_near(module, name, module.source.index.mentions(name))
    return module.uses[name]


def uses_near(module: Module, name: str, lines: Sequence[int]) -> list[Use]:
    """Only the definitions that hold these lines are parsed and searched."""
    return [
        use
        for scope, block in (module.scope.blocks_at(lines) if lines else ())
        for use in _search(module.frame(scope), block, name)
    ]


def uses_within(frame: Frame, name: str) -> list[Use]:
    """Those in a function, and in the functions inside it."""
    blocks = frame.scope.blocks_at(())
    return [use for scope, block in blocks for use in _search(frame.module.frame(scope), block, name)]


def _search(frame: Frame, block: Block, name: str) -> list[Use]:
    """A block is walked once, however many names are asked about."""
    known = frame.module.mentions
    if block not in known:
        known[block] = _mentions_in(block.statements)
    return [Use(frame, node, around) for node, around in known[block].get(name, ())]


def _mentions_in(statements: Iterable[cst.CSTNode]) -> Mentions:
    found: Mentions = {}
    pending: list[tuple[cst.CSTNode, tuple[cst.CSTNode, ...]]] = [(node, ()) for node in statements]
    while pending:
        node, around = pending.pop()
        if type(node) is cst.Name or type(node) is cst.Attribute:
            found.setdefault(last_name(node), []).append((node, around))
        if type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
            pending.extend((each, (node,)) for each in node.decorators)
        elif inside := children(node):
            around = (node, *around)
            pending.extend((each, around) for each in inside)
    return found


def callers(module: Module, function: Scope, lines: Sequence[int] | None = None) -> list[Use]:
    def may_be_it(use: Use) -> bool:
        value = use.frame.value(use.node)
        return value is None or (type(value) is Function and value.scope is function)

    if not function.function:
        return []
    found = uses(module, function.name) if lines is None else uses_near(module, function.name, lines)
    return [use for use in found if use.call and may_be_it(use)]


def is_always_none(frame: Frame, name: str) -> bool:
    """A private function's parameter that is None by default, and that none of its callers gives."""
    scope = frame.scope
    bindings = scope.bindings(name)
    if not scope.name.startswith("_") or scope.name.endswith("__") or scope.receiver or len(bindings) != 1:
        return False
    if type(parameter := bindings[0].node) is not cst.Param or last_name(parameter.default) != "None":
        return False
    calls = [use.call for use in uses(frame.module, scope.name)]
    return bool(calls) and all(
        call and not is_spread(call) and name not in passed(Function(scope), call) for call in calls
    )


def keeps_default(frame: Frame, parameter: str) -> list[bool]:
    """For each call of a function in its file, whether it leaves a parameter out."""
    scope = frame.scope
    name = scope.parent.name if scope.parent and scope.name == "__init__" else scope.name
    function = Function(scope, Instance(scope.parent) if scope.receiver else None)
    calls = [use.call for use in uses(frame.module, name) if use.call]
    return [not is_spread(call) and parameter not in passed(function, call) for call in calls]


def is_caught_by_caller(frame: Frame) -> bool:
    return any(
        type(outer) is cst.Try and outer.handlers and inner is outer.body
        for use in callers(frame.module, frame.scope)
        for inner, outer in zip(use.around, use.around[1:], strict=False)
    )


def has_exiting_signal_handler(module: Module) -> bool:
    for use in uses(module, "signal") if module.imports("signal") else ():
        if use.call and name_of(use.frame.value(use.node)) == "signal.signal":
            for handler in positional(use.call)[1:]:
                value = use.frame.value(handler)
                if type(value) is not Function or module.frame(value.scope).summary.ways_out:
                    return type(value) is Function or type(handler) is cst.Lambda
    return False


def _is_deadline(frame: Frame, node: cst.CSTNode) -> bool:
    if type(node) is cst.Call and frame.target(node).api.role is Role.DEADLINE:
        return not any(last_name(each.value) == "None" for each in node.args)
    return False


def is_timed(frame: Frame, contexts: Iterable[cst.WithItem]) -> bool:
    """Whether code in this frame, under these `with` items, runs under a time limit."""
    if any(_limits_time(frame, each.item) for each in contexts):
        return True
    if any(map(vocabulary.is_timeout, frame.scope.decorators)) or _is_timed_test(frame):
        return True
    found = callers(frame.module, frame.scope)
    return bool(found) and all(map(_is_timed_use, found))


def _is_timed_test(frame: Frame) -> bool:
    """A test's decorator is given a timeout, or has one by default. Elsewhere it may be a cache's."""
    scope = frame.scope
    if not scope.function or not scope.name.startswith("test"):
        return False
    for call in (each.decorator for each in scope.function.decorators):
        if type(call) is cst.Call:
            made = frame.value(call.func)
            parameters = made.scope.parameters if type(made) is Function else ()
            defaults = {each.name.value: each.default for each in parameters}
            limit = argument(call, "timeout", None) or defaults.get("timeout")
            if limit and last_name(limit) != "None":
                return True
    return False


def _limits_time(frame: Frame, context: cst.BaseExpression) -> bool:
    if type(context) is cst.Call and frame.target(context).api.role is Role.DEADLINE:
        return _is_deadline(frame, context)
    return vocabulary.is_timeout(last_name(context))


def _is_timed_use(use: Use) -> bool:
    return any(
        _is_deadline(use.frame, node)
        or (type(node) is cst.With and any(_limits_time(use.frame, each.item) for each in node.items))
        for node in use.around
    )


def is_bounded_by_consumers(frame: Frame) -> bool:
    """Whether a generator has consumers in sight, and each of them takes only so many items."""
    found = callers(frame.module, frame.scope)
    return bool(found) and all(_takes_some(use.frame, use.around[1:]) for use in found)


def _takes_some(frame: Frame, around: tuple[cst.CSTNode, ...], *, follow_names: bool = True) -> bool:
    for node in around:
        match node:
            case cst.Call() if name_of(frame.target(node).callee) in standard.ITEM_LIMITERS:
                return True
            case cst.For():
                return _stops_early(node)
            case cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value=name))]) if follow_names:
                later = [
                    use for use in uses(frame.module, name) if use.frame is frame and node not in use.around
                ]
                return bool(later) and all(
                    _takes_some(frame, use.around, follow_names=False) for use in later
                )
            case cst.Call() if name_of(frame.target(node).callee) in standard.CONTAINERS:
                return False
            case cst.BaseSmallStatement() | cst.BaseCompoundStatement():
                return False
    return False


def _stops_early(consumer: cst.For) -> bool:
    return any(
        type(test) is cst.If
        and any(type(each) is cst.Comparison for each in walk(test.test))
        and any(isinstance(each, cst.Break | cst.Return | cst.Raise) for each in walk(test.body))
        for test in walk(consumer.body)
    )
