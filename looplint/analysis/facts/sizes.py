"""Who sets the number of a collection's items, traced back to where they come from.

The trace parses helpers and callers, so it is asked for only once a fault has been found.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.names import iterables, usage
from looplint.analysis.names.scopes import Binding, Bound
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Class, Function, Instance, name_of, number_of
from looplint.libraries import databases, iteration, standard, workloads
from looplint.libraries.api import INERT, REMOTE, Role
from looplint.source.syntax import (
    COMPREHENSIONS,
    clauses,
    dotted_name,
    is_spread,
    last_name,
    literal_text,
    positional,
    walk,
)

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_SHORT_SLICE = 3
_MODEST_SLICE = 100
_MAX_STEPS = 200
_MAX_DEPTH = 16
_RESULTS = (databases.QUERYSET, databases.RELATED, databases.QUERY, databases.CURSOR)


class Size(IntEnum):
    FIXED = auto()  # the source spells out a few
    CONFIGURED = auto()  # settings, options or plugins
    LISTED = auto()  # the source spells out many, or their number
    UNKNOWN = auto()
    DATA = auto()  # rows, lines, files or the records of a reply


def size_of(frame: Frame, node: cst.BaseExpression) -> Size:
    return _Trace().size(frame, node)


def size_of_loop(loop: Loop) -> Size:
    if isinstance(loop.node, cst.While):
        tests = [test.node for test in loop.region.guard if isinstance(test.node, cst.BaseExpression)]
        drained = [each for test in tests for each in _measured(test)] or list(filter(dotted_name, tests))
        return size_of(loop.frame, drained[0]) if drained else Size.UNKNOWN
    return size_of_header(loop.frame, loop.node)


def size_of_header(frame: Frame, header: cst.For | cst.CompFor) -> Size:
    return _Trace().passes(frame, header)


def is_identifier(node: cst.BaseExpression) -> bool:
    """Things that are told apart by an `id` are records."""
    return any(
        workloads.is_identifier(called(each)) for each in walk(node) if isinstance(each, cst.BaseExpression)
    )


def _measured(node: cst.CSTNode) -> list[cst.BaseExpression]:
    calls = (each for each in walk(node) if type(each) is cst.Call and last_name(each) == "len")
    return [given for call in calls for given in positional(call)]


def called(node: cst.BaseExpression) -> str:
    """What the code calls a thing: `b` in `a.b`, `a.b()`, `a["b"]` and `a.get("b")`."""
    match node:
        case cst.Subscript(slice=[cst.SubscriptElement(cst.Index(key))]):
            return literal_text(key) or ""
        case cst.Call(func=cst.Attribute(attr=cst.Name("get")), args=[cst.Arg(key), *_]):
            return literal_text(key) or ""
    return "" if type(node) is cst.Call and last_name(node) in iteration.VIEWS else last_name(node)


def _is_named_as_setting(node: cst.BaseExpression) -> bool:
    name = called(node)
    return workloads.is_configuration(name) or workloads.is_declared(name.rpartition("_")[2])


def _is_named_as_data(node: cst.BaseExpression) -> bool:
    name = called(node)
    return workloads.is_records(name) and (workloads.is_all_records(name) or workloads.is_identifier(name))


def _is_of_one_thing(frame: Frame, node: cst.BaseExpression) -> bool:
    """`trade.orders` may be two orders, though they come from a table."""
    source = next((each for _, each in iterables.unwrapped(frame, node) if type(each) is not cst.Call), None)
    match node:
        case cst.Call(func=cst.Attribute(value=related, attr=cst.Name("all"))):
            source = related
    if type(source) is not cst.Attribute or source.attr.value in (*databases.MANAGER_ATTRIBUTES, "query"):
        return False
    return dotted_name(source.value).partition(".")[0] not in ("", frame.scope.receiver)


class _Trace:
    def __init__(self) -> None:
        self._open: list[object] = []
        self._steps = 0

    def passes(self, frame: Frame, header: cst.For | cst.CompFor) -> Size:
        size = self.size(frame, header.iter)
        names = (each.value for each in walk(header.target) if type(each) is cst.Name)
        is_named = any(map(workloads.is_record, names)) and not _is_of_one_thing(frame, header.iter)
        return Size.DATA if size is Size.UNKNOWN and is_named else size

    def size(self, frame: Frame, node: cst.BaseExpression, *, by_name: bool = True) -> Size:
        self._steps += 1
        if self._steps > _MAX_STEPS or len(self._open) > _MAX_DEPTH:
            return Size.UNKNOWN
        if node in self._open:
            return Size.FIXED  # `rows = sorted(rows)` adds nothing to what else is assigned
        self._open.append(node)
        size = self._traced(frame, node)
        self._open.pop()
        if size is Size.UNKNOWN and _is_named_as_setting(node):
            return Size.CONFIGURED
        if size is Size.DATA or (size is Size.UNKNOWN and by_name and _is_named_as_data(node)):
            return Size.UNKNOWN if _is_of_one_thing(frame, node) else Size.DATA
        return size

    def _largest(self, frame: Frame, nodes: Iterable[cst.BaseExpression]) -> Size:
        return max((self.size(frame, each) for each in nodes), default=Size.FIXED)

    def _traced(self, frame: Frame, node: cst.BaseExpression) -> Size:
        if isinstance(node, COMPREHENSIONS):
            return max(self.passes(frame, each) for each in clauses(node))
        match node:
            case cst.List() | cst.Tuple() | cst.Set() | cst.Dict():
                starred = cst.StarredElement | cst.StarredDictElement
                spread = self._largest(frame, (e.value for e in node.elements if isinstance(e, starred)))
                return max(spread, Size.FIXED if len(node.elements) <= iterables.FEW else Size.LISTED)
            case cst.BinaryOperation(operator=cst.Add() | cst.BitOr()) | cst.BooleanOperation():
                return self._largest(frame, (node.left, node.right))
            case cst.BinaryOperation(operator=cst.Subtract() | cst.BitAnd()):
                return self.size(frame, node.left)
            case cst.IfExp():
                return self._largest(frame, (node.body, node.orelse))
            case cst.Await(expression=inner) | cst.NamedExpr(value=inner):
                return self.size(frame, inner)
            case cst.Subscript(slice=[cst.SubscriptElement(cst.Slice() as part)]):
                count = number_of(frame.value(part.upper)) if part.lower is None else None
                if count is None or not 0 <= count <= _MODEST_SLICE:
                    return self.size(frame, node.value)
                return Size.FIXED if count <= _SHORT_SLICE else min(Size.LISTED, self.size(frame, node.value))
            case cst.Subscript():
                return self._entry(frame, node, node.value)
            case cst.Call():
                return self._result(frame, node)
            case cst.Name("None"):
                return Size.FIXED
            case cst.Name():
                is_enum = type(frame.value(node)) is Class
                return Size.FIXED if is_enum else self._variable(frame, node.value)
            case cst.Attribute():
                return self._attribute(frame, node)
        return Size.UNKNOWN

    def _part_of(self, frame: Frame, whole: cst.BaseExpression) -> Size:
        """A part of the settings is a setting. Nothing follows for a part of anything else."""
        is_setting = workloads.is_configuration(called(whole)) or self.size(frame, whole) is Size.CONFIGURED
        return Size.CONFIGURED if is_setting else Size.UNKNOWN

    def _entry(self, frame: Frame, entry: cst.BaseExpression, whole: cst.BaseExpression) -> Size:
        """A reply holds its records under a key."""
        if workloads.is_configuration(called(whole)):
            return Size.CONFIGURED
        size = self.size(frame, whole, by_name=False)
        is_keyed = bool(called(entry)) and last_name(entry) != "split"
        return size if size is Size.CONFIGURED or (size is Size.DATA and is_keyed) else Size.UNKNOWN

    def _result(self, frame: Frame, call: cst.Call) -> Size:
        target, name, given = frame.target(call), last_name(call), positional(call)
        callee = name_of(target.callee)
        if is_spread(call) and not target.helper:
            return Size.UNKNOWN
        if callee in standard.ITEM_WRAPPERS or callee in workloads.COPIERS:
            return self._largest(frame, given[:1])
        if callee == "itertools.chain":
            return self._largest(frame, given)
        if callee in ("zip", "map", "filter"):  # these end with the shortest
            return min((self.size(frame, each) for each in given[callee != "zip" :]), default=Size.UNKNOWN)
        if callee == "range":
            if iterables.is_few(frame, call):
                return Size.FIXED
            measured = _measured(call)
            return self._largest(frame, measured) if measured else Size.UNKNOWN
        if name in workloads.REFLECTION:
            return Size.CONFIGURED
        if target.api.role is Role.QUERY or name_of(frame.value(call)) in _RESULTS:
            return Size.DATA
        if type(target.callee) is Function:
            size = self._returned(frame.module.frame(target.callee.scope))
            return Size.DATA if size is Size.UNKNOWN and workloads.is_fetching(name) else size
        if name in workloads.RECORD_SOURCES or name in workloads.LISTINGS:
            return Size.DATA
        if type(call.func) is cst.Attribute and name in (*iteration.VIEWS, "copy"):
            return self.size(frame, call.func.value)
        if type(call.func) is cst.Attribute and name in ("get", "split") and target.api.role not in REMOTE:
            return self._entry(frame, call, call.func.value)
        if target.api.role is Role.REQUEST or workloads.is_fetching(name):
            return Size.DATA
        is_setting = type(call.func) is cst.Attribute and workloads.is_configuration(
            last_name(call.func.value)
        )
        return Size.CONFIGURED if is_setting else Size.UNKNOWN

    def _returned(self, helper: Frame) -> Size:
        """A subclass may return more than a method's own few."""
        body = helper.scope.body
        if body.is_generator or not body.returned:
            return Size.UNKNOWN
        size = self._largest(helper, body.returned)
        is_placeholder = all(map(_is_empty, body.returned))
        return (
            Size.UNKNOWN if is_placeholder else max(size, Size.CONFIGURED) if helper.scope.receiver else size
        )

    def _variable(self, frame: Frame, name: str) -> Size:
        owner = frame.owner(name)
        if owner is None:
            return Size.UNKNOWN
        bindings = [(owner, each) for each in owner.scope.bindings(name)]
        if owner.scope.function:
            return self._held(bindings, name, usage.uses_within(owner, name), is_local=True)
        size = self._held(bindings, name, usage.uses(owner.module, name), is_local=False)
        return Size.CONFIGURED if size is Size.UNKNOWN and name.isupper() else size

    def _attribute(self, frame: Frame, node: cst.Attribute) -> Size:
        holder, name = frame.value(node.value), node.attr.value
        if name.isupper():
            return Size.FIXED
        if name_of(frame.value(node)) in _RESULTS:
            return Size.DATA
        is_setting = any(map(workloads.is_configuration, dotted_name(node.value).split(".")))
        if is_setting and type(holder) is Instance:
            return Size.CONFIGURED
        if not isinstance(holder, Instance | Class) or holder.scope is None:
            return self._part_of(frame, node.value)
        owner = frame.module.frame(holder.scope)
        declared = [(owner, each) for each in holder.scope.bindings(name)]
        assigned = [
            (frame.module.frame(scope), each) for scope, each in holder.scope.attribute_bindings(name)
        ]
        for _, each in declared:
            if type(each.node) is cst.FunctionDef:  # a property
                return self._returned(frame.module.frame(holder.scope.child(each.node)))
        size = self._held(declared + assigned, name, usage.uses(owner.module, name), is_local=False)
        if (
            size is Size.UNKNOWN
            and not assigned
            and any(last_name(each.node) == "None" for _, each in declared)
        ):
            return Size.CONFIGURED  # left for subclasses to spell out
        return size

    def _held(
        self, bindings: list[tuple[Frame, Binding]], name: str, uses: list[usage.Use], *, is_local: bool
    ) -> Size:
        given = [(where, each) for where, each in bindings if each.how not in (Bound.TO_TYPE, Bound.BY_STEP)]
        added: list[Size] = []
        for use in uses:
            if sizes := list(self._additions(use, name)):
                # A function that adds to what outlives it may be called any number of times.
                is_own = is_local and bool(use.frame.scope.bindings(name))
                added += [*sizes, Size.FIXED if is_own else Size.UNKNOWN]
        if not given or (not added and all(_is_empty(each.node) for _, each in given)):
            return Size.UNKNOWN  # other code fills it
        is_shared = not is_local and sum(use.is_assigned for use in uses) > len(given)
        is_handed_on = bool(added) and any(map(_is_handed_on, uses))
        least = Size.UNKNOWN if is_shared or is_handed_on else Size.FIXED
        return max(least, *added, *(self._bound(*each) for each in given))

    def _bound(self, frame: Frame, binding: Binding) -> Size:
        node = binding.node
        if type(node) is cst.Param and binding.how is Bound.AS_PARAMETER:
            return self._given(frame, node)
        if not isinstance(node, cst.BaseExpression):
            return Size.UNKNOWN
        if binding.how is Bound.TO_VALUE and binding.position is None:
            return self.size(frame, node)
        return self._part_of(frame, node)

    def _given(self, frame: Frame, parameter: cst.Param) -> Size:
        """All the callers of a private function are taken to be in its file."""
        scope = frame.scope
        if not scope.name.startswith("_") or scope.name.endswith("__") or parameter.star:
            return Size.UNKNOWN
        function = Function(scope, Instance(scope.parent) if scope.receiver else None)
        sizes = []
        for use in usage.uses(frame.module, scope.name):
            if use.call is None or is_spread(use.call):
                return Size.UNKNOWN
            given = passed(function, use.call).get(parameter.name.value) or parameter.default
            sizes.append(self.size(use.frame, given) if given else Size.UNKNOWN)
        return max(sizes, default=Size.UNKNOWN)

    def _additions(self, use: usage.Use, name: str) -> Iterator[Size]:
        """How many items this mention of a collection adds to it."""
        match use.around:
            case [cst.Attribute(attr=cst.Name("extend" | "update")), cst.Call() as call, *_]:
                yield self._largest(use.frame, positional(call))
            case [cst.AugAssign(target=target, value=value), *_] if target is use.node:
                yield self.size(use.frame, value)
            case [cst.Attribute() as method, *_] | [cst.Subscript(), cst.Attribute() as method, *_] if (
                method.attr.value in iteration.GROWING_METHODS
            ):
                is_called = any(type(each) is cst.Call and each.func is method for each in use.around)
                yield Size.FIXED if is_called else Size.UNKNOWN
            case [cst.Subscript(), cst.AssignTarget() | cst.AugAssign(), *_]:
                yield Size.FIXED
            case [cst.BinaryOperation() | cst.StarredElement() | cst.StarredDictElement(), *outer] if any(
                type(each) is cst.Assign and last_name(each.targets[0].target) == name for each in outer
            ):
                yield Size.FIXED
            case _:
                return
        for outer_loop in use.around:
            if type(outer_loop) is cst.For:
                yield self.passes(use.frame, outer_loop)
            elif isinstance(outer_loop, (cst.While, *COMPREHENSIONS)):
                yield Size.UNKNOWN


def _is_handed_on(use: usage.Use) -> bool:
    match use.around:
        case [cst.Arg(), cst.Call() as call, *_]:
            return use.frame.target(call).api.role not in INERT
    return False


def _is_empty(node: cst.CSTNode) -> bool:
    if isinstance(node, cst.List | cst.Tuple | cst.Dict):
        return not node.elements
    return last_name(node) == "None" or (
        type(node) is cst.Call and last_name(node) in ("list", "set", "dict") and not node.args
    )
