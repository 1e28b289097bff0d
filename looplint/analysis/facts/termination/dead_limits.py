"""A count of tries or of time that is tested against a limit, and that nothing ever moves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.exposure import is_number, is_switch
from looplint.analysis.flow.effects import Change, Write, calls_in, places_in
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place, place_of
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import Container, number_of
from looplint.libraries import vocabulary
from looplint.libraries.api import Role

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_ORDERINGS = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)


def find(loop: Loop) -> tuple[Step, Place] | None:
    for test in (each.step for each in loop.exits.decisions if each.is_final and each.step.is_test):
        if test.reading.calls or not loop.is_invariant(test.reading.value):
            continue
        places = places_in(test.reading.value)
        for place in places:
            is_limited = all(_may_be_limit(loop, other) for other in places if other != place)
            if is_limited and _is_count(loop, test, place) and loop.bounds.unbounded_cycle([test]):
                return test, place
    return None


def _may_be_limit(loop: Loop, place: Place) -> bool:
    """As opposed to something that another thread is to bring up to the other side."""
    is_named = any(
        fits(place[-1]) for fits in (vocabulary.is_limit, vocabulary.is_timeout, vocabulary.is_policy)
    )
    return is_named or place[-1].isupper() or not loop.bounds.is_shared(place)


def _is_count(loop: Loop, test: Step, place: Place) -> bool:
    name = place[-1]
    if (
        vocabulary.is_limit(name)
        or vocabulary.is_timeout(name)
        or name.isupper()
        or is_switch(loop, place)
        or not _is_left_alone(loop, place)
    ):
        return False
    operator = test.node.comparisons[0].operator if type(test.node) is cst.Comparison else None
    is_whole_guard = loop.region.guard == [test]
    if not (is_whole_guard or isinstance(operator, (*_ORDERINGS, cst.Equal, cst.NotEqual))):
        return False
    if operator is None and _may_be_collection(loop, place):
        return False
    start = _start(loop, place)
    if start is None or len(place) > 1:
        return is_whole_guard and vocabulary.is_attempt_count(name)
    if start.change is not Change.SET:
        return False
    if calls := calls_in(start.inputs):  # `now = time.time()`, read once
        return isinstance(operator, _ORDERINGS) and all(call.role is Role.CLOCK for call in calls)
    number = start.constant.value if start.constant else None
    is_number = isinstance(number, int | float) and not isinstance(number, bool)
    if is_number and operator is not None and (is_whole_guard or number == 0):
        return True
    is_ordered = isinstance(operator, _ORDERINGS)
    return vocabulary.is_attempt_count(name) or (is_ordered and _is_used_as_count(loop, test, start))


def _may_be_collection(loop: Loop, place: Place) -> bool:
    """`while remaining:` may test a list that a call empties."""
    if len(place) == 1 and type(loop.frame.name(place[0])) is Container:
        return True
    return bool(loop.dataflow.writes_to(place)) and not is_number(loop, place)


def _is_used_as_count(loop: Loop, test: Step, start: Write) -> bool:
    """Whatever its own name, it is a working copy of the tries, or a number held against a time limit."""
    others = [place for place in places_in(test.reading.value) if place != start.place]
    if not others:
        copied = place_of(start.value)
        return loop.region.guard == [test] and copied is not None and vocabulary.is_attempt_count(copied[-1])
    is_number = number_of(loop.frame.value(start.value)) is not None
    return is_number and all(vocabulary.is_timeout(place[-1]) for place in others)


def _start(loop: Loop, place: Place) -> Write | None:
    """The last write before the loop."""
    before = reversed(loop.graph.writes_to(place[0], before=loop.head))
    return next(
        (write for write in before if write.place == place and write.change is not Change.TOUCH), None
    )


def _is_left_alone(loop: Loop, place: Place) -> bool:
    """No outer loop, other method or thread is there to move it."""
    scope, outer = loop.frame.scope, loop.region.parent
    if outer and any(
        write.place == place and (write.change is Change.STEP or type(write.node) is cst.For)
        for step in loop.graph.steps
        if step.region
        for write in step.reading.writes
    ):
        return False
    if len(place) == 1:
        return not loop.bounds.is_shared(place)
    if place[:-1] != (scope.receiver,) or not scope.parent or loop.dataflow.writes_to(place):
        return False
    assigned = [binding for _, binding in scope.parent.attribute_bindings(place[-1])]
    return bool(assigned) and all(
        each.how is Bound.TO_VALUE and type(each.node) is cst.Integer for each in assigned
    )
