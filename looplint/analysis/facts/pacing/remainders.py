"""Sleeps for what is left of a period, where what is left can be less than nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import libcst as cst

from looplint.analysis.facts.pacing import durations, origins
from looplint.analysis.flow.effects import Call, Change, Write
from looplint.analysis.flow.graph import Graph, Label, Step, reach
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.values import name_of
from looplint.deferred import dataclass
from looplint.libraries import waiting
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, positional, quote, walk

_SIGN_TESTS = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)


@dataclass(frozen=True)
class NegativeSleep:
    call: Call
    length: cst.BaseExpression
    difference: cst.BinaryOperation | cst.AugAssign
    stale_test: Step | None  # it compared an earlier reading of the clock

    def __str__(self) -> str:
        return quote(self.difference if type(self.difference) is cst.BinaryOperation else self.length)


class _Reading(NamedTuple):
    """A value that follows the clock: the step that read it, and the variables that it passed through."""

    step: Step
    places: frozenset[Place] = frozenset()
    difference: cst.BinaryOperation | cst.AugAssign | None = None

    def through(self, places: Iterable[Place | None]) -> _Reading:
        return self._replace(places=self.places.union(filter(None, places)))


def find(graph: Graph, steps: Iterable[Step]) -> Iterator[NegativeSleep]:
    tracer = _Tracer(graph)
    for step in steps:
        for call in step.reading.calls if type(step.node) in (cst.Expr, cst.Return) else ():
            length = durations.length_of(call)
            if length and call.library_name in waiting.REJECTS_NEGATIVE and not _is_caught(step):
                reading = tracer.unguarded(length, step, origins.MAX_LINKS)
                if reading and reading.difference:
                    yield NegativeSleep(call, length, reading.difference, _stale_test(step))


def _is_caught(step: Step) -> bool:
    is_named = (last_name(each) == "ValueError" for item in step.contexts for each in walk(item))
    return any(is_named) or (
        step.is_guarded and any("ValueError" in each.catches for each in step.frame.graph.steps)
    )


def _stale_test(sleep: Step) -> Step | None:
    tests = (*reversed(sleep.conditions), *(sleep.region.guard if sleep.region else ()))
    return next((test for test in tests if any(call.role is Role.CLOCK for call in test.calls)), None)


class _Tracer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._frame = graph.frame

    def unguarded(self, node: cst.CSTNode, step: Step, links: int) -> _Reading | None:
        return next(
            (each for each in self._falling(node, step, links) if not self._is_guarded(each, step)), None
        )

    def _falling(self, node: cst.CSTNode | None, step: Step, links: int) -> Iterator[_Reading]:
        """The ways in which an expression shrinks without limit as time passes."""
        match node:
            case cst.BinaryOperation(operator=cst.Subtract()):
                yield from self._difference(node, node.left, node.right, step, links)
            case cst.BinaryOperation(operator=cst.Add() | cst.Multiply()):
                yield from self._falling(node.left, step, links)
                yield from self._falling(node.right, step, links)
            case cst.BinaryOperation(operator=cst.Divide() | cst.FloorDivide()):
                yield from self._falling(node.left, step, links)
            case cst.NamedExpr():
                yield from self._falling(node.value, step, links)
            case cst.Call():
                yield from self._falling_call(node, step, links)
            case _:
                for write in self._reaching(node, step) if links else ():
                    found = self._falling(write.value, write.step, links - 1)
                    if type(write.node) is cst.AugAssign and write.value:
                        is_cut = type(write.node.operator) is cst.SubtractAssign
                        parts = (write.node, write.node.target, write.value, write.step, links - 1)
                        found = self._difference(*parts) if is_cut else iter(())
                    yield from (each.through([write.place]) for each in found)

    def _difference(
        self,
        node: cst.BinaryOperation | cst.AugAssign,
        left: cst.CSTNode,
        right: cst.CSTNode,
        step: Step,
        links: int,
    ) -> Iterator[_Reading]:
        yield from self._falling(left, step, links)
        reading = self._rising(right, step, links)
        if (
            reading
            and not self._is_bare_reading(left, step)
            and not self._is_made_from(left, right, step, links)
        ):
            yield reading._replace(difference=node).through(map(place_of, walk(left)))

    def _falling_call(self, node: cst.Call, step: Step, links: int) -> Iterator[_Reading]:
        target = self._frame.target(node)
        if target.helper and links:
            inside = _Tracer(target.helper.graph)
            for each in target.helper.graph.reachable:
                if type(each.node) is cst.Return and each.node.value:
                    found = inside.unguarded(each.node.value, each, links - 1)
                    yield from [_Reading(step, difference=found.difference)] if found else ()
        for part in positional(node) if name_of(target.callee) == "min" else [self._converted(node)]:
            yield from self._falling(part, step, links)

    def _converted(self, node: cst.Call) -> cst.BaseExpression | None:
        if type(node.func) is cst.Attribute and last_name(node) in waiting.CONVERTING_METHODS:
            return node.func.value
        is_conversion = name_of(self._frame.target(node).callee) in waiting.CONVERSIONS
        return node.args[0].value if is_conversion and node.args else None

    def _rising(self, node: cst.CSTNode | None, step: Step, links: int) -> _Reading | None:
        """The time now, or the time since something."""
        match node:
            case cst.Call():
                return (
                    _Reading(step)
                    if self._is_clock(node)
                    else self._rising(self._converted(node), step, links)
                )
            case cst.BinaryOperation(operator=cst.Subtract() | cst.Add() | cst.Multiply() | cst.Divide()):
                return self._rising(node.left, step, links)
        for write in self._reaching(node, step) if links else ():
            if type(write.node) is not cst.AugAssign and (
                found := self._rising(write.value, write.step, links - 1)
            ):
                return found.through([write.place])
        return None

    def _is_clock(self, node: cst.CSTNode | None) -> bool:
        if type(node) is not cst.Call:
            return False
        target = self._frame.target(node)
        if target.helper:
            returned = target.helper.scope.body.returned
            return len(returned) == 1 and _Tracer(target.helper.graph)._is_clock(returned[0])
        return target.api.role is Role.CLOCK or self._is_clock(self._converted(node))

    def _is_bare_reading(self, node: cst.CSTNode, step: Step) -> bool:
        """`now - started` is the time since, which is never negative."""
        writes = self._reaching(node, step)
        return self._is_clock(node) or (bool(writes) and all(self._is_clock(each.value) for each in writes))

    def _is_made_from(self, node: cst.CSTNode, now: cst.CSTNode, step: Step, links: int) -> bool:
        """In `next_run(now) - now`, both sides have the same reading."""
        place = place_of((self._converted(now) if type(now) is cst.Call else None) or now)
        if place is None or not links:
            return False
        if any(place_of(each) == place for each in walk(node)):
            return True
        writes = [write for each in walk(node) for write in self._reaching(each, step)]
        return any(
            each.value
            and self._reaching(now, each.step) == self._reaching(now, step)
            and self._is_made_from(each.value, now, each.step, links - 1)
            for each in writes
        )

    def _reaching(self, node: cst.CSTNode | None, step: Step) -> list[Write]:
        """The assignments whose value a variable may have at a step."""
        place = place_of(node)
        if place is None:
            return []
        sources = defaultdict(list)
        for each in self._graph.reachable:
            for edge in each.edges:
                sources[edge.target].append(each)
        found, seen, pending = [], set(), list(sources[step])
        while pending:
            if (each := pending.pop()) not in seen:
                seen.add(each)
                writes = _assignments(each, [place])
                found += writes
                pending += [] if writes else sources[each]
        return sorted(found, key=lambda write: write.step.index)

    def _is_guarded(self, reading: _Reading, sleep: Step) -> bool:
        """Whether this very reading is compared, and one outcome avoids the sleep or corrects its length."""
        if reading.step is sleep:
            return False
        after = reach(reading.step, lambda edge: edge.source is not sleep and edge.target is not reading.step)
        return any(
            (self._compares(test, reading) or self._checks_later(test, reading, sleep))
            and self._averts(test, reading, sleep)
            for test in (reading.step, *after)
            if test.is_test
        )

    def _checks_later(self, test: Step, reading: _Reading, sleep: Step) -> bool:
        """If the deadline is still ahead at a later reading, it was ahead at this one."""
        if type(test.node) is not cst.Comparison or test is reading.step:
            return False
        sides = test.node.left, test.node.comparisons[0].comparator
        if not any(map(self._is_clock, sides)) or reading.places.isdisjoint(map(place_of, sides)):
            return False
        return sleep not in reach(reading.step, lambda edge: edge.source is not test)

    def _compares(self, test: Step, reading: _Reading) -> bool:
        assert test.node
        if test is not reading.step and any(map(self._is_clock, walk(test.node))):
            return False
        is_ordering = type(test.node) is cst.Call or (
            type(test.node) is cst.Comparison and isinstance(test.node.comparisons[0].operator, _SIGN_TESTS)
        )
        return is_ordering and not reading.places.isdisjoint(test.reading.reads)

    def _averts(self, test: Step, reading: _Reading, sleep: Step) -> bool:
        def leads_to_the_sleep(start: Step) -> bool:
            def keeps(step: Step) -> bool:
                is_correction = test in step.conditions or (
                    step.region and test in step.region.guard and step.region is not sleep.region
                )
                return step is not reading.step and not (is_correction and _assignments(step, reading.places))

            return start is sleep or sleep in reach(start, lambda edge: keeps(edge.source))

        return not all(
            leads_to_the_sleep(edge.target) for edge in test.edges if edge.label is not Label.RAISED
        )


def _assignments(step: Step, places: Collection[Place]) -> list[Write]:
    return [
        write
        for write in (step.reading.writes if any(each[0] in step.variables for each in places) else ())
        if write.place in places and write.change in (Change.SET, Change.STEP)
    ]
