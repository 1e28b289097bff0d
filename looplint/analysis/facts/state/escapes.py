"""Follows a function or a generator from where it is made to whatever keeps it beyond the pass."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import variables
from looplint.analysis.flow.graph import Kind, Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.names.iterables import only_value
from looplint.analysis.names.scopes import Block
from looplint.analysis.names.targets import passed
from looplint.caching import cached_property
from looplint.libraries import iteration
from looplint.source.syntax import code_of, dotted_name, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

# Nodes whose value holds that of their parts.
_HOLDING = (cst.Element, cst.DictElement, cst.Tuple, cst.List, cst.Set, cst.Dict, cst.ListComp, cst.DictComp)


class Escapes:
    def __init__(self, loop: Loop, bound: dict[str, list[Step]]) -> None:
        self._loop = loop
        self._bound = bound
        self._followed: set[str] = set()
        self._closure: cst.CSTNode | None = None

    @cached_property
    def parents(self) -> variables.Parents:
        return variables.parents_in(map(variables.code_in, self._loop.steps))

    def keeper(self, closure: cst.CSTNode, step: Step) -> cst.CSTNode | None:
        self._followed, self._closure = set(), closure
        if type(closure) is not cst.FunctionDef:
            return self._of_value(closure, step)
        for decorator in (each.decorator for each in closure.decorators):
            if last_name(decorator) in iteration.REGISTERING_DECORATORS:
                owner = place_of(decorator.func if type(decorator) is cst.Call else decorator) or ("",)
                return None if owner[0] in self._bound or self._is_settled(step) else decorator
            if last_name(decorator) not in iteration.HOLDERS:
                return None
        return self._of_name(closure.name.value, step)

    def _of_value(self, node: cst.CSTNode, step: Step) -> cst.CSTNode | None:
        parent = self.parents.get(node)
        if parent is None:
            return self._loop.node if step.kind is Kind.PRODUCT else None
        if type(parent) in _HOLDING or (type(parent) is cst.IfExp and node is not parent.test):
            return self._of_value(parent, step)
        if type(parent) is cst.Arg and not parent.star and type(call := self.parents[parent]) is cst.Call:
            return self._of_argument(call, parent, step)
        if type(parent) is cst.Call:
            return self._of_value(parent, step) if self._is_suspended_by(parent) else None
        if type(parent) is cst.Assign:
            kept = (self._of_target(each.target, parent, step) for each in parent.targets)
            return next(filter(None, kept), None)
        if type(parent) is cst.AnnAssign:
            return self._of_target(parent.target, parent, step)
        if type(parent) is cst.AugAssign and type(node) in (cst.List, cst.Tuple):
            return self._of_holder(parent.target, parent, step)
        return None

    def _is_suspended_by(self, call: cst.Call) -> bool:
        """Calling a coroutine or generator function runs none of it."""
        closure = self._closure
        if type(closure) is not cst.FunctionDef or dotted_name(call.func) != closure.name.value:
            return False
        return bool(closure.asynchronous) or Block(closure.body.body).is_generator

    def _of_target(self, target: cst.CSTNode, statement: cst.CSTNode, step: Step) -> cst.CSTNode | None:
        if type(target) is cst.Name:
            return statement if self._is_chained(target.value, step) else self._of_name(target.value, step)
        if type(target) is not cst.Attribute and type(target) is not cst.Subscript:
            return None
        # A slot that is the same on every pass holds the last closure only, whose variables are right.
        is_own_slot = variables.is_rebound(target, self._bound)
        return self._of_holder(target.value, statement, step) if is_own_slot else None

    def _is_chained(self, name: str, step: Step) -> bool:
        """`rows = filter(lambda ..., rows)`: each stage waits inside the next, until the last one is run."""
        readers = [each for each in self._loop.steps if variables.reads(each, name)]
        is_carried = all(each in readers for each in self._bound.get(name, ()))
        return (
            step in readers
            and is_carried
            and all(each in self._bound[name] for each in readers)
            and all(type(each.node) is cst.Assign and _is_lazy(each.node.value) for each in readers)
        )

    def _of_name(self, name: str, step: Step) -> cst.CSTNode | None:
        if name in self._followed:
            return None
        self._followed.add(name)
        binders = [each for each in self._bound.get(name, ()) if each is not step]
        later = self._loop.reached_from(step, lambda edge: edge.source in binders)
        for each in sorted(later, key=lambda each: each.index):
            for read in variables.reads(each, name) if type(each.node) is not cst.FunctionDef else ():
                if keeper := self._of_value(read, each):
                    return keeper
        return None

    def _of_argument(self, call: cst.Call, given: cst.Arg, step: Step) -> cst.CSTNode | None:
        name, frame = last_name(call), self._loop.frame
        target = frame.target(call)
        keyword = given.keyword.value if given.keyword else ""
        if keyword == "key" or _applies_at_once(call):
            return None
        if target.helper and target.function:
            names = [each for each, value in passed(target.function, call).items() if value is given.value]
            if not (names and _keeps(target.helper, names[0])):
                return None
            if target.function is not target.callee:  # a constructor
                return self._of_value(call, step)
            return self._of_holder(
                call.func.value if type(call.func) is cst.Attribute else call.func, call, step
            )
        is_generator = type(given.value) is cst.GeneratorExp
        is_iterator = type(given.value) not in _HOLDING and self._runs_when_read(given)
        if _stores(call) and name not in iteration.DEFERRING_CALLS:
            assert type(call.func) is cst.Attribute
            is_drained = is_iterator and name not in iteration.ITEM_STORES
            # No dict takes a function for its `update`, so that one is applied.
            is_applied = (
                name in iteration.EXHAUSTING_METHODS and not keyword and self._is_closure(given.value)
            )
            return None if is_drained or is_applied else self._of_holder(call.func.value, call, step)
        if name == "setattr" and len(call.args) == 3:
            is_own_slot = any(variables.is_rebound(each.value, self._bound) for each in call.args[:2])
            return self._of_holder(call.args[0].value, call, step) if is_own_slot else None
        if is_iterator or type(self._closure) is cst.GeneratorExp:
            is_lazy = name in iteration.HOLDERS and name != "dict" and (is_generator or not keyword)
            return self._of_value(call, step) if is_lazy else None
        is_constructor = name[:1].isupper()
        if keyword in iteration.QUEUED_KEYWORDS and type(self.parents.get(call)) is cst.Yield:
            return call
        first, last = iteration.SCHEDULING_CHAIN
        if name == last and any(last_name(each) == first for each in walk(call.func)):
            return call
        is_widget = is_constructor or name in iteration.CONFIGURING_CALLS
        if name in iteration.DEFERRING_CALLS or (is_widget and iteration.CALLBACK_KEYWORD.fullmatch(keyword)):
            return None if self._is_settled(step) or self._is_driven_in_pass(call, step) else call
        return self._of_value(call, step) if name in iteration.HOLDERS or is_constructor else None

    def _is_closure(self, node: cst.CSTNode) -> bool:
        closure = self._closure
        return node is closure or (
            type(closure) is cst.FunctionDef and dotted_name(node) == closure.name.value
        )

    def _is_driven_in_pass(self, hook: cst.Call, step: Step) -> bool:
        """One object takes the hook of every pass, and each pass then hands that object to other code."""
        owner = hook.func.value if type(hook.func) is cst.Attribute else None
        if owner is None or not place_of(owner) or variables.is_rebound(owner, self._bound):
            return False
        if dotted_name(owner) == self._loop.frame.scope.receiver:
            return False
        return any(
            type(node) is cst.Call
            and not last_name(node)[:1].isupper()  # a widget is given its parent
            and any(code_of(each.value) == code_of(owner) for each in node.args)
            for node in self._nodes_after(step)
        )

    def _runs_when_read(self, given: cst.Arg) -> bool:
        """The argument is the generator, or an iterator such as `filter(...)` that calls the function."""
        if type(self._closure) is cst.GeneratorExp:
            return True
        _, made = only_value(self._loop.frame, given.value) or (None, given.value)
        return (
            not given.keyword and type(made) is cst.Call and last_name(made) in iteration.APPLYING_ITERATORS
        )

    def _of_holder(self, holder: cst.CSTNode, store: cst.CSTNode, step: Step) -> cst.CSTNode | None:
        while type(holder) is cst.Call and type(holder.func) is cst.Attribute:
            holder = holder.func.value  # `by_name.setdefault(name, []).append(...)`
        if type(holder) is cst.Call and dotted_name(holder.func) == "globals":
            return store
        place = place_of(holder)
        if place is None or self._is_used_in_pass(holder, store, step):
            return None
        is_made_in_pass = any(each.kind is not Kind.NEXT_ITEM for each in self._bound.get(place[0], ()))
        return self._of_name(place[0], step) if is_made_in_pass else store

    def _is_used_in_pass(self, holder: cst.CSTNode, store: cst.CSTNode, step: Step) -> bool:
        """The rest of the pass does more with the holder than fill it or put it away."""
        text = code_of(holder)
        if text in self._bound and any(
            type(each.node) is cst.Assign and each.index > step.index for each in self._bound[text]
        ):
            return True
        for node in self._nodes_after(step):
            if type(node) is type(holder) and code_of(node) == text and self._is_use(node, store):
                return True
        return self._is_settled(step) or self._is_owner_run(holder, store, step)

    def _is_owner_run(self, holder: cst.CSTNode, store: cst.CSTNode, step: Step) -> bool:
        """After `job.hooks.append(...)`, a method of `job` may well call its hooks."""
        if type(holder) is not cst.Attribute:
            return False
        for node in self._nodes_after(step):
            if type(node) is not cst.Call or type(node.func) is not cst.Attribute or _stores(node):
                continue
            if node is not store and code_of(node.func.value) == code_of(holder.value):
                helper = self._loop.frame.target(node).helper
                if helper and holder.attr.value in variables.names_in(helper.scope.function):
                    return True
                if not helper and dotted_name(holder.value) != self._loop.frame.scope.receiver:
                    return True
        return False

    def _is_use(self, node: cst.CSTNode, store: cst.CSTNode) -> bool:
        top = node
        while type(parent := self.parents.get(top)) in (cst.Attribute, cst.Subscript):
            assert parent
            top = parent
        if type(parent) is cst.Arg:
            parent = self.parents[parent]
            if top is not node:
                return False
        if type(parent) is cst.Call:
            return parent is not store and not _stores(parent) and last_name(parent) not in ("setattr", "len")
        return top is node and type(parent) not in (
            cst.Assign,
            cst.AugAssign,
            cst.ComparisonTarget,
            *_HOLDING,
        )

    def _nodes_after(self, step: Step) -> Iterator[cst.CSTNode]:
        for each in (step, *self._loop.reached_from(step, lambda _: False)):
            yield from variables.run_now(variables.code_in(each))

    def _is_settled(self, step: Step) -> bool:
        """The pass may wait for the work, or set it off, before it ends."""
        entered = step.contexts[len(self._loop.region.contexts) :]
        if not all(iteration.LOCK.search(last_name(each.item)) for each in entered):
            return True  # a pool, a task group or an exit stack
        later = self._loop.reached_from(step, lambda _: False)
        if any(type(edge.target.node) is cst.Assert for each in later for edge in each.edges):
            return True  # a test checks what came of it
        for node in self._nodes_after(step):
            if type(node) is cst.Yield or (type(node) is cst.Await and last_name(node.expression) != "sleep"):
                return True
            if type(node) is cst.Call and _settles(node):
                return True
        return False


def _applies_at_once(call: cst.Call) -> bool:
    """Only the built-in `map` and `filter` are known to be lazy. Those of a table mostly are not."""
    owner = call.func.value if type(call.func) is cst.Attribute else None
    return last_name(call) in iteration.APPLYING_ITERATORS and last_name(owner) != "itertools" and bool(owner)


def _settles(call: cst.Call) -> bool:
    name = last_name(call)
    if name in iteration.DEFERRING_CALLS or (name == "join" and call.args and _joins_text(call)):
        return False
    return bool(iteration.SETTLING_CALL.fullmatch(name)) or (name == "get" and not call.args)


def _joins_text(call: cst.Call) -> bool:
    owner = call.func.value if type(call.func) is cst.Attribute else None
    return type(owner) is cst.SimpleString or last_name(owner) == "path"


def _stores(call: cst.Call) -> bool:
    return type(call.func) is cst.Attribute and bool(iteration.STORING_METHOD.fullmatch(last_name(call)))


def _is_lazy(node: cst.CSTNode) -> bool:
    is_wrapper = type(node) is cst.Call and last_name(node) in iteration.HOLDERS - {"dict"}
    return is_wrapper or type(node) is cst.GeneratorExp


def _keeps(helper: Frame, parameter: str) -> bool:
    """A helper stores its argument or defers it, and does nothing else with it."""
    assert helper.scope.function
    body = helper.scope.function.body
    parents = variables.parents_in([body])
    fates = set()
    for node in (each for each in walk(body) if type(each) is cst.Name and each.value == parameter):
        parent = parents[node]
        while type(parent) in _HOLDING or type(parent) is cst.Arg:
            parent = parents[parent]
        if type(parent) is cst.Assign:
            fates.add(all(type(each.target) in (cst.Attribute, cst.Subscript) for each in parent.targets))
        elif type(parent) is cst.Call and last_name(parent) != "callable":
            name = last_name(parent)
            is_kept = _stores(parent) or name in iteration.DEFERRING_CALLS
            fates.add(is_kept and parent.func is not node)
    return fates == {True} and not any(type(each) is cst.Call and _settles(each) for each in walk(body))
