"""Reads one step: its calls, reads and writes, and what its value is made from."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint import libraries
from looplint.analysis.flow import summaries
from looplint.analysis.flow.effects import NOTHING, Call, Change, Inputs, Reading, Write
from looplint.analysis.flow.places import ANY_ITEM, Place, item_named, place_of
from looplint.analysis.names import members
from looplint.analysis.names.targets import Target, resolve
from looplint.analysis.names.values import Class, Constant, External, Function, Instance, Namespace, is_plain
from looplint.libraries.api import INERT, Api, Role
from looplint.source.syntax import (
    COMPREHENSIONS,
    Comprehension,
    children,
    clauses,
    dotted_name,
    products,
    unpack,
    walk,
)

if TYPE_CHECKING:
    from looplint.analysis.flow.graph import Step

_LITERALS = frozenset({cst.SimpleString, cst.Integer, cst.Float, cst.Imaginary, cst.Ellipsis})
_KEYWORDS = frozenset({"None", "True", "False"})
# Matching a LibCST class is slow, so only these reach the `match`.
_SPECIAL = frozenset(
    {
        *COMPREHENSIONS,
        cst.Await,
        cst.Yield,
        cst.NamedExpr,
        cst.Lambda,
        cst.ComparisonTarget,
        cst.From,
        cst.StarredElement,
        cst.Element,
        cst.DictElement,
    }
)
_CHANGES = {Role.GROW: Change.GROW, Role.SHRINK: Change.SHRINK, Role.EDIT: Change.EDIT}
_LEAVES_ARGUMENTS_ALONE = INERT | {Role.CLOCK, Role.SLEEP, Role.HELPER}
_PROPERTY = Api(Role.HELPER)


def _is_static(node: cst.Call, target: Target) -> bool:
    """`len(...)` and `time.sleep(...)` name code, and no state is read on the way to it."""
    callee = target.callee
    if type(callee) is External:
        return (
            "()" not in callee.name
            and target.api.role is not Role.UNKNOWN
            and not target.is_guess
            and bool(dotted_name(node.func))
        )
    is_plain_function = type(node.func) is cst.Name or type(target.receiver) is Namespace
    return is_plain_function and target.helper is not None


class Reader:
    def __init__(self, step: Step) -> None:
        self.step = step
        self.frame = step.frame
        self.found = Reading()
        self._comprehension_names: dict[str, Inputs] = {}
        self._repeats = 0
        self._dropped: cst.CSTNode | None = None  # an expression whose value nothing takes

    def statement(self, node: cst.CSTNode) -> None:
        if type(node) is cst.Expr:
            self._dropped = node.value
            self.expression(node.value)
        elif type(node) is cst.Assign:
            self._assignment([each.target for each in node.targets], node.value, node)
        elif type(node) is cst.Return or type(node) is cst.Raise or type(node) is cst.Assert:
            self.found.value = self._parts(node)
        else:
            self._rarer_statement(node)

    def _rarer_statement(self, node: cst.CSTNode) -> None:
        match node:
            case cst.AnnAssign(value=cst.BaseExpression() as value):
                self._assignment([node.target], value, node)
            case cst.AugAssign():
                amount = self.expression(node.value)
                self.expression(node.target)
                self._write(place_of(node.target), Change.STEP, amount, node, node.value)
            case cst.Del():
                for target in unpack(node.target) or [node.target]:
                    self._delete(target, node)
            case cst.WithItem():
                self.found.value = self.expression(node.item)
                if node.asname:
                    self.assign(node.asname.name, self.found.value, node)
            case cst.FunctionDef() | cst.ClassDef():
                self._capture(node)
                self._write((node.name.value,), Change.SET, frozenset(self.found.reads), node)

    def _assignment(
        self, targets: list[cst.BaseAssignTargetExpression], value: cst.BaseExpression, node: cst.CSTNode
    ) -> None:
        names, values = unpack(targets[0]), unpack(value)
        if len(targets) == 1 and names and values and len(names) == len(values):
            pairs = [(name, each, self.expression(each)) for name, each in zip(names, values, strict=True)]
        else:
            inputs = self.expression(value)
            pairs = [(target, value, inputs) for target in targets]
        for target, each, inputs in pairs:
            self._release(each)
            self.assign(target, inputs, node, each)

    def assign(
        self, target: cst.CSTNode, inputs: Inputs, node: cst.CSTNode, value: cst.BaseExpression | None = None
    ) -> None:
        if type(target) is cst.Tuple or type(target) is cst.List:
            for element in target.elements:
                self.assign(element.value, inputs, node)
            return
        place = place_of(target)
        if type(target) is not cst.Name:
            self._keys(target)
        if place is None:
            return
        is_step = place in inputs and not any(isinstance(each, Call) for each in inputs)
        is_step |= type(value) is cst.BinaryOperation and place_of(value.left) == place
        is_step |= (place_of(value) or ())[: len(place)] == place
        self._write(place, Change.STEP if is_step else Change.SET, inputs, node, value)
        if place[-1] == ANY_ITEM and not is_step:
            self.found.writes[-1].change = Change.EDIT

    def _delete(self, target: cst.BaseExpression, node: cst.CSTNode) -> None:
        keys = self._keys(target)
        if type(target) is cst.Subscript:
            self._write(place_of(target.value), Change.SHRINK, keys, node)
        else:
            self._write(place_of(target), Change.SET, NOTHING, node)

    def _write(
        self,
        place: Place | None,
        change: Change,
        inputs: Inputs,
        node: cst.CSTNode,
        value: cst.BaseExpression | None = None,
    ) -> None:
        if place and place[0] not in self._comprehension_names:
            is_literal = type(value) in _LITERALS or (type(value) is cst.Name and value.value in _KEYWORDS)
            known = self.frame.value(value) if is_literal and change is Change.SET else None
            constant = known if type(known) is Constant else None
            self.found.writes.append(Write(place, change, inputs, node, self.step, value, constant))

    def expression(self, node: cst.CSTNode) -> Inputs:
        kind = type(node)
        if type(node) is cst.Name:
            return NOTHING if node.value in _KEYWORDS else self._read((node.value,))
        if kind in _LITERALS:
            return NOTHING
        if type(node) is cst.Call:
            return self._call(node)
        if type(node) is cst.Attribute or type(node) is cst.Subscript:
            return self._access(node)
        return self._operation(node) if kind in _SPECIAL else self._parts(node)

    def _operation(self, node: cst.CSTNode) -> Inputs:
        if type(node) is cst.ComparisonTarget:
            is_search = type(node.operator) is cst.In or type(node.operator) is cst.NotIn
            return self.consume(node.comparator) if is_search else self.expression(node.comparator)
        if type(node) is cst.Element or type(node) is cst.DictElement:
            self._release(node.value)
            return self._parts(node)
        match node:
            case cst.ListComp() | cst.SetComp() | cst.DictComp() | cst.GeneratorExp():
                return self._comprehension(node)
            case cst.Await():
                self.found.suspends = True
                already = len(self.found.calls)
                inputs = self.expression(node.expression) | self._implicit(node.expression, "__await__")
                for call in self.found.calls[already:]:
                    call.is_awaited = True
                return inputs
            case cst.Yield():
                self.found.yields = True
            case cst.NamedExpr():
                inputs = self.expression(node.value)
                self.assign(node.target, inputs, node, node.value)
                return inputs | self.expression(node.target)
            case cst.Lambda():
                return self._capture(node)
            case cst.From():
                return self.consume(node.item)
            case cst.StarredElement():
                return self.consume(node.value)
        return self._parts(node)

    def _parts(self, node: cst.CSTNode) -> Inputs:
        parts = children(node)
        return self.expression(parts[0]) if len(parts) == 1 else NOTHING.union(*map(self.expression, parts))

    def _read(self, place: Place) -> Inputs:
        if place[0] in self._comprehension_names:
            source = self._comprehension_names[place[0]]
            # `job.done for job in jobs` reads more than the list: it reads what is inside each job.
            inside = ((*each, ANY_ITEM, *place[1:]) for each in source if isinstance(each, tuple))
            return source.union(inside) if len(place) > 1 else source
        self.found.reads.add(place)
        return frozenset((place,))

    def _release(self, node: cst.CSTNode) -> None:
        if place := place_of(node):
            self.found.released.add(place)

    def _capture(self, node: cst.CSTNode) -> Inputs:
        places = {(each.value,) for each in walk(node) if type(each) is cst.Name}
        self.found.released |= places
        return NOTHING.union(*map(self._read, places))

    def _keys(self, node: cst.CSTNode) -> Inputs:
        """What an access reads besides the place itself: its indexes, or the call it starts from."""
        inputs = NOTHING
        while type(node) is cst.Attribute or type(node) is cst.Subscript:
            if type(node) is cst.Subscript:
                self.found.subscripts = True
                inputs = inputs.union(*map(self._parts, node.slice))
            node = node.value
        return inputs if type(node) is cst.Name else inputs | self.expression(node)

    def _access(self, node: cst.Attribute | cst.Subscript) -> Inputs:
        place = place_of(node)
        inputs = self._keys(node) | self._read(place) if place else self._keys(node)
        part: cst.CSTNode = node
        while type(part) is cst.Attribute or type(part) is cst.Subscript:
            if type(part) is cst.Attribute:
                inputs |= self._property(part)
            elif type(part) is cst.Subscript and type(part.slice[0].slice) is cst.Index:
                inputs |= self._implicit(part.value, "__getitem__", inputs, part)
            part = part.value
        return inputs

    def _property(self, node: cst.Attribute) -> Inputs:
        visit, names = self.frame.visit, dotted_name(node)
        if visit and names and not visit.may_read_property(names.split(".")):
            return NOTHING
        owner = self.frame.value(node.value)
        getter = (
            members.member(self.frame.module, owner, node.attr.value) if type(owner) is Instance else None
        )
        if type(getter) is not Function or not members.is_property(getter):
            return NOTHING
        helper = self.frame.module.enter(self.frame, getter, None)
        target = Target(_PROPERTY if helper else Api(Role.UNKNOWN), getter, owner, helper, getter)
        call = self._record(node, target)
        call.receiver = node.value
        call.receiver_inputs = self._read(place) if (place := place_of(node.value)) else NOTHING
        return summaries.result_of(call) if helper else frozenset((call,))

    def consume(self, node: cst.CSTNode) -> Inputs:
        """Read an expression whose value is iterated or tested, which sends a lazy query."""
        inputs = self.expression(node)
        return inputs | self._implicit(node, "__iter__", inputs)

    def _implicit(
        self, node: cst.CSTNode, method: str, inputs: Inputs = NOTHING, shown: cst.CSTNode | None = None
    ) -> Inputs:
        if type(node) not in (cst.Name, cst.Call, cst.Attribute, cst.Subscript):
            return NOTHING
        value = self.frame.value(node)
        if type(value) is Class and method == "__getitem__":  # peewee's `Model[key]`
            bases = self.frame.module.lineage(value.scope)
            value = next((each for each in bases if isinstance(each, External)), None)
        known = libraries.implicit_call(value.name, method) if type(value) is External else None
        if known is None:
            return NOTHING
        call = self._record(shown or node, Target(known, value, value))
        call.receiver_inputs = inputs or frozenset(self.found.reads)
        return frozenset((call,))

    def _record(self, node: cst.CSTNode, target: Target) -> Call:
        call = Call(node, self.step, self.frame, target)
        call.is_repeated = self._repeats > 0
        self.found.calls.append(call)
        return call

    def _call(self, node: cst.Call) -> Inputs:
        target = self.frame.target(node)
        receiver = node.func.value if type(node.func) is cst.Attribute else None
        from_receiver = NOTHING if _is_static(node, target) else self.expression(receiver or node.func)
        read = self.consume if target.api.consumes else self.expression
        from_arguments = {id(each.value): read(each.value) for each in node.args}
        call = self._record(node, target)
        call.receiver, call.receiver_inputs, call.argument_inputs = receiver, from_receiver, from_arguments
        if call.role not in _LEAVES_ARGUMENTS_ALONE:
            self._side_effects(call, node)
        if target.helper:
            for each in node.args:
                self._release(each.value)
            return NOTHING if node is self._dropped else summaries.result_of(call)
        if call.is_opaque:
            return frozenset((call,))
        place = place_of(receiver)
        if place and call.name == "get" and node.args and place in from_receiver:
            key = self._read((*place, item_named(node.args[0].value)))
            return (call.inputs - {place}) | key
        return call.inputs

    def invoke(self, function: cst.BaseExpression) -> Inputs:
        """Read a call that the source does not spell out."""
        if type(function) is cst.Lambda:
            return self.expression(function.body)
        call = self._record(function, resolve(self.frame, cst.Call(function)))
        call.receiver = function.value if type(function) is cst.Attribute else None
        call.receiver_inputs = self.expression(call.receiver) if call.receiver else NOTHING
        return summaries.result_of(call) if call.target.helper else frozenset((call,))

    def _side_effects(self, call: Call, node: cst.Call) -> None:
        receiver = place_of(call.receiver)
        for each in node.args:
            if not each.star:
                self._release(each.value)
        if call.role in _CHANGES:
            self._write(receiver, _CHANGES[call.role], call.sent, node)
            return
        if call.receiver_inputs:
            self._write(receiver, Change.TOUCH, frozenset((call,)), node)
        if call.role in (Role.UNKNOWN, Role.TAKE, Role.WAIT, Role.RANDOM):
            for each in node.args:
                place = None if each.star else place_of(each.value)
                if place and not is_plain(self.frame.value(each.value)):
                    self._write(place, Change.TOUCH, frozenset((call,)), node)

    def _comprehension(self, node: Comprehension) -> Inputs:
        outer_names, outer_repeats = self._comprehension_names, self._repeats
        self._comprehension_names = dict(outer_names)
        inputs = NOTHING
        for clause in clauses(node):
            source = self.consume(clause.iter)
            self._repeats += 1
            for each in walk(clause.target):
                if type(each) is cst.Name:
                    self._comprehension_names[each.value] = source
            inputs = inputs.union(source, *(self.consume(each.test) for each in clause.ifs))
        inputs = inputs.union(*map(self.expression, products(node)))
        self._comprehension_names, self._repeats = outer_names, outer_repeats
        return inputs
