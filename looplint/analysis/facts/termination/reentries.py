"""The calls by which a function comes back to itself, and the paths that lead to them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from looplint.analysis.flow import summaries
from looplint.analysis.flow.dataflow import Dataflow
from looplint.analysis.flow.effects import NOTHING, Call, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step
from looplint.analysis.names.values import Class, Function
from looplint.analysis.scout.rings import MAX_PARTNERS
from looplint.analysis.signs.termination import names_leading_to
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.scopes import Scope

# Past these, some paths go unseen.
_MAX_STATES = 3000
_MAX_PATHS = 48

Path = tuple[Edge, ...]


@dataclass(eq=False)
class Link:
    """One call of a ring."""

    call: Call
    node: cst.Call
    callee: Function

    @property
    def frame(self) -> Frame:
        return self.call.frame

    @cached_property
    def _before(self) -> set[Step]:
        """The steps from which the call can be reached."""
        found, size = {self.call.step}, 0
        while size < (size := len(found)):
            steps = reversed(self.frame.graph.steps)
            found.update(step for step in steps if any(edge.target in found for edge in step.edges))
        return found

    @cached_property
    def dataflow(self) -> Dataflow:
        """Of what can run before the call."""
        steps = (step for step in self.frame.graph.reachable if step in self._before)
        return Dataflow(write for step in steps for write in step.writes)

    @cached_property
    def guards(self) -> set[Step]:
        """The tests on which it depends whether the call is made."""
        own = self.call.step
        steps = self._before - {own}
        found = {step for step in steps if step.is_test and not self._before.issuperset(_branches(step))}
        found.update(step for step in steps if step.kind is Kind.CASE)
        found.update(own.conditions, *(step.conditions for step in steps if _may_refuse(step)))
        found.update(*[(*test.operands, *test.conditions) for test in found])
        dataflow = self.dataflow
        read = places_in(dataflow.sources(NOTHING.union(*(step.reading.value for step in found))))
        # `if tries > 3: give_up = True` decides as much as the test of the flag.
        flags = (write for place in read for write in dataflow.writes_to(place) if write.constant)
        return found.union(*(write.step.conditions for write in flags if write.step in steps))

    @cached_property
    def paths(self) -> list[Path]:
        """From the function's start to the call. Of those that differ in nothing that counts, one."""
        entry, found = self.frame.graph.entry, list[Path]()
        pending: deque[tuple[Step, Path, frozenset[Edge]]] = deque([(entry, (), frozenset())])
        seen: set[tuple[Step, frozenset[Edge]]] = set()
        while pending and len(seen) < _MAX_STATES and len(found) < _MAX_PATHS:
            step, path, marks = pending.popleft()
            if step is self.call.step:
                found.append(path)
                continue
            for edge in step.edges:
                state = (edge.target, marks | {edge} if step in self._telling or _is_caught(edge) else marks)
                if edge.target in self._before and state not in seen and edge not in path:
                    seen.add(state)
                    pending.append((edge.target, (*path, edge), state[1]))
        return found

    @cached_property
    def _telling(self) -> set[Step]:
        dataflow = self.dataflow
        read = dataflow.sources(NOTHING.union(*(step.reading.value for step in self.guards)))
        writing = {write.step for place in places_in(read) for write in dataflow.writes_to(place)}
        return self.guards | writing | {step for step in self._before if step.pauses}


def _branches(test: Step) -> Iterator[Step]:
    return (edge.target for edge in test.edges if edge.label is not Label.RAISED)


def _is_caught(edge: Edge) -> bool:
    return edge.target.kind is Kind.HANDLER


def _may_refuse(step: Step) -> bool:
    """It makes a call that is there to raise."""
    return any(
        summaries.ways_out_of(call)
        if call.target.helper
        else call.role is not Role.LOG and (vocabulary.is_exit(call.name) or vocabulary.is_error(call.name))
        for call in step.reading.calls
    )


class _Mention(NamedTuple):
    step: Step
    node: cst.Call
    callee: Function

    def links(self) -> list[Link]:
        calls = (call for call in self.step.reading.calls if call.node is self.node and not call.is_repeated)
        return [Link(call, self.node, self.callee) for call in calls if _runs_at_once(call, self.callee)]


def rings(frame: Frame) -> Iterator[list[Link]]:
    """Each chain of calls that starts in a function and ends in it."""
    # A step is read only once it is part of a ring, since that follows its helpers.
    for mentions in _rings(frame, [frame.scope]) if frame.scope.function else ():
        yield from map(list, product(*(each.links() for each in mentions)))


def _rings(frame: Frame, chain: list[Scope]) -> Iterator[list[_Mention]]:
    for mention in _mentions(frame, chain):
        scope = mention.callee.scope
        if scope is chain[0]:
            yield [mention]
        else:
            yield from ([mention, *rest] for rest in _rings(frame.module.frame(scope), [*chain, scope]))


def _mentions(frame: Frame, chain: list[Scope]) -> Iterator[_Mention]:
    ahead = names_leading_to(frame.module.prospects, chain[0].name, MAX_PARTNERS + 1 - len(chain))
    for step in frame.graph.reachable:
        # A definition's own statements are not run here, and a loop's are steps of their own.
        is_plain = step.kind in (Kind.ACTION, Kind.TEST) and type(step.node) not in (
            cst.FunctionDef,
            cst.ClassDef,
        )
        code = step.node if is_plain or step.kind is Kind.ITERABLE else None
        for node in walk(code) if code else ():
            if (
                type(node) is cst.Call
                and last_name(node) in ahead
                and (callee := _callee(frame, node, chain))
            ):
                yield _Mention(step, node, callee)


def _callee(frame: Frame, node: cst.Call, chain: list[Scope]) -> Function | None:
    if type(node.func) is cst.Attribute:  # on another object, it descends a structure
        owner = node.func.value
        if type(owner) is not cst.Name or (
            owner.value != _receiver(frame) and type(frame.value(owner)) is not Class
        ):
            return None
    callee = frame.value(node.func)
    if type(callee) is not Function or callee.scope.source is not frame.scope.source:
        return None
    is_in_reach = callee.scope is chain[0] or len(chain) <= MAX_PARTNERS
    return callee if is_in_reach and callee.scope not in chain[1:] else None


def _receiver(frame: Frame) -> str:
    scope = frame.scope
    return scope.receiver or (scope.parent.receiver if scope.parent else "")


def _runs_at_once(call: Call, callee: Function) -> bool:
    """A coroutine that is handed to the event loop takes the caller's place."""
    function = callee.scope.function
    is_coroutine = function and function.asynchronous and not callee.scope.body.is_generator
    return call.is_awaited or not is_coroutine
