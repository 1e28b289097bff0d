"""A loop's code together with its helpers, expression by expression.

Summaries say what a value is made from. Batches and windows need more: whether a call is given the
buffer or only its length, the row itself or something that hangs on it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Graph, Kind, Step
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.scopes import Binding, Bound
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Function, Instance
from looplint.caching import cached_property
from looplint.libraries import paging
from looplint.source.syntax import children, last_name, positional, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_MAX_DEPTH = 3
_MAX_VIEWS = 100  # below one call in the loop
_MAX_NODES = 3000  # of the code behind one expression


class View:
    """A function, as one chain of calls from the loop reaches it."""

    def __init__(self, frame: Frame, graph: Graph | None = None, entrance: Code | None = None) -> None:
        self.frame = frame
        self.entrance = entrance  # the call that leads here
        self.depth: int = entrance.view.depth + 1 if entrance else 0
        self._root: View = entrance.view._root if entrance and entrance.view.depth else self
        self.views_below = 0
        self._graph = graph
        self._entered: dict[int, View | None] = {}
        # Shared by all views of one loop. Otherwise two attributes that two methods assign to each
        # other would lead to new views without end.
        self._others: dict[Frame, View] = entrance.view._others if entrance else {}

    @property
    def graph(self) -> Graph:
        return self._graph or self.frame.graph

    @property
    def entrances(self) -> list[Code]:
        """The calls that lead here, from the loop down."""
        return [*self.entrance.view.entrances, self.entrance] if self.entrance else []

    def enter(self, node: cst.CSTNode) -> View | None:
        """The project's own function, if the node calls one."""
        if type(node) is not cst.Call or self.depth >= _MAX_DEPTH:
            return None
        if id(node) not in self._entered:
            target, view = self.frame.target(node), None
            if self.depth and self._root.views_below >= _MAX_VIEWS:
                return None
            self._root.views_below += type(target.callee) is Function
            if type(target.callee) is Function and target.callee.scope is not self.frame.scope:
                frame = target.helper or self.frame.module.frame(target.callee.scope)
                view = View(frame, entrance=Code(self, node))
            self._entered[id(node)] = view
        return self._entered[id(node)]

    def of(self, frame: Frame) -> View:
        """The view of a scope whose names this one can read."""
        callers = [self, *(each.view for each in reversed(self.entrances))]
        known = next((each for each in callers if each.frame.scope is frame.scope), None)
        if known is None and frame not in self._others:
            self._others[frame] = View(frame)
            self._others[frame]._others = self._others
        return known or self._others[frame]

    @cached_property
    def arguments(self) -> dict[str, Code]:
        if self.entrance is None:
            return {}
        caller, call = self.entrance.view, cst.ensure_type(self.entrance.node, cst.Call)
        function = caller.frame.target(call).callee
        assert type(function) is Function
        given = passed(function, call)
        if function.scope.receiver and type(call.func) is cst.Attribute:
            given.setdefault(function.scope.receiver, call.func.value)
        return {name: Code(caller, node) for name, node in given.items()}

    def outward(self, place: Place | None) -> Place | None:
        """A place as the loop's own function names it. A helper's local gets a name that no code has."""
        if place is None or self.entrance is None:
            return place
        root, *rest = place
        owner = self.frame.owner(root)
        if owner is None or owner.scope is not self.frame.scope:
            return self.of(owner).outward(place) if owner else place
        given = self.arguments.get(root)
        outer = given.place if given else None
        return (*outer, *rest) if outer else self.private(place)

    def private(self, place: Place) -> Place:
        return (f"{id(self)} {place[0]}", *place[1:])

    def sites(self, steps: Iterable[Step], own: Step | None = None) -> Iterator[Site]:
        """Each step, followed by those of the helpers that it calls."""
        for step in steps:
            yield Site(self, step, own or step)
            for call in step.reading.calls:
                if helper := self.enter(call.node):
                    yield from helper.sites(helper.graph.reachable, own or step)

    def additions(self, name: str) -> list[Write]:
        """What is put into the container that a local holds."""
        return [
            write
            for step in self.graph.reachable
            for write in step.reading.writes
            if write.place[0] == name
            and (write.change in (Change.GROW, Change.EDIT) or write.place[-1].startswith('["'))
            and write.change is not Change.TOUCH
        ]

    @cached_property
    def yielded(self) -> list[cst.BaseExpression | cst.From]:
        steps = self.graph.reachable if self.frame.scope.body.is_generator else ()
        nodes = (node for step in steps if step.reading.yields and step.node for node in walk(step.node))
        return [node.value for node in nodes if type(node) is cst.Yield and node.value]


class Site(NamedTuple):
    """A step of the loop, or of a helper below it."""

    view: View
    step: Step
    own: Step  # the loop's step that leads here

    @property
    def code(self) -> Code | None:
        """What the step evaluates, without any body."""
        step = self.step
        is_plain = step.kind in (Kind.ACTION, Kind.TEST, Kind.ITERABLE)
        if not is_plain or step.node is None or isinstance(step.node, cst.FunctionDef | cst.ClassDef):
            return None
        return Code(self.view, step.node)

    def calls(self) -> Iterator[tuple[cst.Call, Code]]:
        nodes = (call.node for call in self.step.reading.calls)
        return ((node, Code(self.view, node)) for node in nodes if type(node) is cst.Call)

    def writes(self) -> Iterator[tuple[Place, Write]]:
        """Its visible writes, each with the place as the loop names it."""
        for write in (*self.step.reading.writes, *self._staged()):
            is_local = len(write.place) == 1 and self.view.frame.scope.bindings(write.place[0])
            is_assigned = write.change in (Change.SET, Change.STEP) and type(write.node) is not cst.AugAssign
            if is_local and is_assigned and self.view.entrance:
                # Rebinding a parameter leaves the caller's object as it was.
                yield self.view.private(write.place), write
            elif write.change is not Change.TOUCH and (place := self.view.outward(write.place)):
                yield place, write

    def _staged(self) -> Iterator[Write]:
        """A Redis pipeline or a Firestore batch is a buffer too: commands fill it, and sending empties it."""
        for call in self.step.reading.calls:
            place = place_of(call.receiver)
            if call.receiver and place and (sender := Code(self.view, call.receiver).sender):
                change = Change.SET if call.name == sender else Change.GROW
                yield Write(place, change, call.sent, call.node, self.step)


class Code(NamedTuple):
    """An expression, with the view in which its names have their meaning."""

    view: View
    node: cst.CSTNode

    def at(self, node: cst.CSTNode) -> Code:
        return Code(self.view, node)

    @property
    def place(self) -> Place | None:
        return self.view.outward(place_of(self.node))

    @property
    def sender(self) -> str | None:
        """If it holds a queue of commands, the method that sends them."""
        made = (each.node for _, each in self.bindings() if each.how is Bound.TO_VALUE)
        calls = (node for node in made if type(node) is cst.Call and type(node.func) is cst.Attribute)
        return next((paging.STAGERS.get(last_name(call)) for call in calls if not positional(call)), None)

    def bindings(self) -> list[tuple[View, Binding]]:
        view, node = self
        if type(node) is cst.Name and (owner := view.frame.owner(node.value)):
            return [(view.of(owner), each) for each in owner.scope.bindings(node.value)]
        if type(node) is cst.Attribute and type(holder := view.frame.value(node.value)) is Instance:
            scope, name, module = holder.scope, node.attr.value, view.frame.module
            if scope:
                found = [*scope.attribute_bindings(name), *((scope, each) for each in scope.bindings(name))]
                return [(view.of(module.frame(where)), each) for where, each in found]
        return []

    def assigned(self) -> list[Code]:
        """One step back: the values of a name, a parameter's argument, or what a helper returns."""
        view, node = self
        if type(node) is cst.Await:
            return [self.at(node.expression)]
        if type(node) is cst.NamedExpr:
            return [self.at(node.value)]
        if helper := view.enter(node):
            return [Code(helper, each) for each in helper.frame.scope.body.returned]
        found = []
        for where, binding in self.bindings():
            if binding.how is Bound.TO_VALUE:
                found += Code(where, binding.node).element(binding.position)
            elif type(binding.node) is cst.Param and binding.node.name.value in where.arguments:
                found.append(where.arguments[binding.node.name.value])
        return found

    def element(self, position: int | None) -> list[Code]:
        """What unpacking takes at a position, where a helper returns a tuple that is spelled out."""
        if position is None:
            return [self]
        node = self.node.expression if type(self.node) is cst.Await else self.node
        returned = self.at(node).assigned() if type(node) is cst.Call else []
        tuples = ((each, unpack(each.node) or []) for each in returned)
        return [each.at(elements[position]) for each, elements in tuples if position < len(elements)]

    def origins(self) -> list[Code]:
        """The expressions that it stands for in the end."""
        found, seen, pending = [], {self}, [self]
        while pending:
            code = pending.pop()
            values = code.assigned()
            found += [] if values else [code]
            pending += [each for each in values if each not in seen]
            seen.update(values)
        return found

    def behind(self) -> Iterator[Code]:
        """Its parts, and all the code in sight that flows into them."""
        seen, pending = {self}, [self]
        while pending and len(seen) < _MAX_NODES:
            code = pending.pop()
            yield code
            fresh = [each for each in code._inflow() if each not in seen]
            seen.update(fresh)
            pending += reversed(fresh)

    def _inflow(self) -> Iterator[Code]:
        view, node = self
        yield from map(self.at, children(node))
        yield from self.assigned()
        if helper := view.enter(node):
            yield from (Code(helper, each) for each in helper.yielded)
        bindings = self.bindings()
        for where, binding in bindings:
            if binding.how in (Bound.TO_VALUE, Bound.TO_ITEM, Bound.BY_STEP):
                yield Code(where, binding.node)
        if bindings and type(node) is cst.Name and node.value != view.frame.scope.receiver:
            where = bindings[0][0]
            yield from (Code(where, write.node) for write in where.additions(node.value))

    def labelled(self) -> Iterator[tuple[str, Code]]:
        """The keywords and keys of a call or a dict, and of the dicts in it, each with its value."""
        seen, pending = {self}, [self]
        while pending:
            code = pending.pop()
            for label, value in code._entries():
                if label:
                    yield label, value
                fresh = [each for each in (value, *value.assigned()) if each not in seen]
                seen.update(fresh)
                pending += [each for each in fresh if _may_hold_labels(each.node)]

    def _entries(self) -> Iterator[tuple[str, Code]]:
        node = self.node
        if type(node) is cst.Call:
            yield from (
                (each.keyword.value if each.keyword else "", self.at(each.value)) for each in node.args
            )
        elif type(node) is cst.Dict:
            for element in node.elements:
                key = element.key if type(element) is cst.DictElement else None
                yield key.raw_value if type(key) is cst.SimpleString else "", self.at(element.value)
        else:
            yield from (("", each) for each in self.assigned())
            for write in self.view.additions(node.value) if type(node) is cst.Name else ():
                if write.value and write.place[-1].startswith('["'):
                    value = write.node.target if type(write.node) is cst.AugAssign else write.value
                    yield write.place[-1][2:-2], self.at(value)
                elif type(write.node) is cst.Call and write.change is Change.EDIT:
                    yield from self.at(write.node)._entries()


def _is_dict(node: cst.Call) -> bool:
    return place_of(node.func) == ("dict",)


def _may_hold_labels(node: cst.CSTNode) -> bool:
    return type(node) in (cst.Name, cst.Attribute, cst.Dict) or (type(node) is cst.Call and _is_dict(node))
