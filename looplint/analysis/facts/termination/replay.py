"""Takes one path round a ring of calls several times, to see whether anything that guards it moves."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import libcst as cst

from looplint.analysis.comparisons import COMPARISONS
from looplint.analysis.facts.termination.reentries import Link, Path
from looplint.analysis.flow import summaries
from looplint.analysis.flow.effects import Call, Change, Inputs, Write, calls_in, places_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step
from looplint.analysis.flow.places import Place, contains, item_named, overlaps, place_of
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import NONE, Constant
from looplint.deferred import dataclass
from looplint.libraries import vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

Route = Sequence[tuple[Link, Path]]

_OPERATORS: dict[type[Any], Callable[[Any, Any], Any]] = {
    cst.Add: operator.add,
    cst.AddAssign: operator.add,
    cst.Subtract: operator.sub,
    cst.SubtractAssign: operator.sub,
    **COMPARISONS,
    cst.Is: operator.is_,
    cst.IsNot: operator.is_not,
}


@dataclass(frozen=True)
class Held:
    """What a place holds. If its age grows from one lap to the next, it moves."""

    age: int = 0  # how many operations went into it
    asked: frozenset[Call] = frozenset()  # the calls whose results it is made from
    constant: Constant | None = None
    is_absent: bool = False  # a key that its mapping lacks
    is_handed_on: bool = False  # the lap before made it, so it is no longer empty
    is_kept: bool = False  # some of it comes from an earlier lap


def _combined(parts: Iterable[Held], age: int = 0) -> Held:
    given = list(parts)
    asked = frozenset[Call]().union(*(each.asked for each in given))
    return Held(age + sum(each.age for each in given), asked, is_kept=any(each.is_kept for each in given))


class Replay:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._held: dict[Place, Held] = {}
        self._lap = 0
        self._is_stopped = False
        self.tested: dict[Step, tuple[Held, ...]] = {}  # what each guard read on the last lap

    def is_endless(self) -> bool:
        # The first lap starts from any arguments at all. The next two show what the ring hands itself.
        before = self.tested
        for self._lap in range(3):
            before, self.tested = self.tested, {}
            for link, path in self._route:
                for edge in path:
                    self._take(link, edge)
                self._test_inline(link)
                self._enter(link)
        return not self._is_stopped and self.tested == before

    @property
    def _unknown(self) -> Held:
        """It may be anything, and so it may move."""
        return Held(self._lap + 1)

    # Values

    def _at(self, place: Place) -> Held:
        if place in self._held:
            return self._held[place]
        return _combined(held for each, held in self._held.items() if overlaps(each, place))

    def _made_from(self, inputs: Inputs) -> list[Held]:
        found = [self._at(place) for place in places_in(inputs)]
        for call in calls_in(inputs):
            counts = (place for place in places_in(call.inputs) if _is_count(place))
            told = map(self._at, counts) if call.role is Role.UNKNOWN else ()
            found.append(_combined([Held(asked=frozenset({call})), *told]))
        return found

    def _value(self, frame: Frame, node: cst.CSTNode | None, inputs: Inputs) -> Held:
        if type(node) is cst.BooleanOperation and type(node.operator) is cst.Or and place_of(node.left):
            left = self._value(frame, node.left, inputs)  # `limit or DEFAULT`
            if left.constant is None or left.constant.value:
                return left
            return self._value(frame, node.right, inputs)
        if constant := self._constant(frame, node):
            return Held(constant=constant)
        if (place := place_of(node) or _key_of(node)) and not calls_in(inputs):
            return replace(self._at(place), is_absent=False)
        return _combined(self._made_from(inputs), age=1)

    def _constant(self, frame: Frame, node: cst.CSTNode | None) -> Constant | None:
        match node:
            case (
                cst.BinaryOperation(operator=sign, right=right)
                | cst.Comparison(comparisons=[cst.ComparisonTarget(operator=sign, comparator=right)])
            ):
                one, other = self._constant(frame, node.left), self._constant(frame, right)
                if other == NONE and (place := place_of(node.left)) and self._at(place).is_handed_on:
                    one = Constant(True)
                return _computed(sign, one, other)
            case cst.Call() if key := _key_of(node):
                if not self._at(key).is_absent:
                    return self._at(key).constant
                return self._constant(frame, node.args[1].value) if node.args[1:] else NONE
        place = place_of(node)
        if place in self._held or (place and frame.scope.bindings(place[0])):
            return self._at(place).constant
        is_literal = place or isinstance(node, cst.BaseNumber | cst.SimpleString | cst.UnaryOperation)
        value = frame.value(node) if is_literal else None
        return value if type(value) is Constant else None

    # Steps

    def _take(self, link: Link, edge: Edge) -> None:
        step = edge.source
        for call in step.reading.calls:
            if call.target.helper and edge.label is not Label.RAISED:
                refusals = (inputs for _, inputs in summaries.ways_out_of(call))
                self._note(step, [held for inputs in refusals for held in self._made_from(inputs)])
        # A test reads what its `:=` has just set, but what its `pop` has not yet taken.
        is_named = any(type(write.node) is cst.NamedExpr for write in step.reading.writes)
        if not is_named:
            self._test(link, edge)
        values = [(write, self._written(link, write)) for write in edge.writes]
        for write, value in values:
            key = _key_of(write.node) if not write.through else None
            if key and write.change in (Change.SHRINK, Change.GROW, Change.EDIT):
                self._held[key] = Held(is_absent=True) if write.change is Change.SHRINK else self._at(key)
            elif value:
                self._set(write.place, value)
        if is_named:
            self._test(link, edge)

    def _test(self, link: Link, edge: Edge) -> None:
        step = edge.source
        if step in link.guards and step.is_test and edge.label in (Label.TRUE, Label.FALSE):
            self._is_stopped |= self._outcome(step) == (edge.label is Label.FALSE)
        if step in link.guards:
            self._note(step, [held for test in _switched_by(step) for held in self._read_by(test)])

    def _test_inline(self, link: Link) -> None:
        """`return again(n - 1) if n else None` has its guard in its own statement."""
        step = link.call.step
        for node in walk(step.node) if step.node else ():
            test = (
                node.test
                if type(node) is cst.IfExp
                else node.left
                if type(node) is cst.BooleanOperation
                else None
            )
            if test and link.node in walk(node) and link.node not in walk(test):
                places = filter(None, map(place_of, walk(test)))
                self._note(step, [self._at(place) for place in places])
                self._is_stopped |= self._constant(step.frame, test) is not None

    def _note(self, step: Step, read: list[Held]) -> None:
        if read:
            self.tested[step] = (*self.tested.get(step, ()), *read)

    def _read_by(self, test: Step) -> list[Held]:
        keys = [_key_of(call.node) for call in test.reading.calls]
        mappings = {key[:-1] for key in keys if key}
        return self._made_from(test.reading.value.difference(mappings).union(filter(None, keys)))

    def _outcome(self, test: Step) -> bool | None:
        if constant := self._constant(test.frame, test.node):
            return bool(constant.value)
        place = place_of(test.node)
        return True if place and self._at(place).is_handed_on else None

    def _written(self, link: Link, write: Write) -> Held | None:
        place, frame, old = write.place, write.step.frame, self._at(write.place)
        if write.change is Change.TOUCH:
            if any(call.role is Role.UNKNOWN for call in calls_in(write.inputs)):
                self._held.update(dict.fromkeys(_changeable(link, place), self._unknown))
            return None
        if write.step.kind is Kind.NEXT_ITEM or _is_reset_after_progress(link, write):
            return self._unknown
        if write.change is Change.SET and write.through:
            # Which of a helper's writes it makes is not followed, so any that sets a flag may be the last.
            is_flag = any(each.place == place and _is_literal(each.value) for each in write.step.writes)
            return self._unknown if is_flag else _combined(self._made_from(write.inputs))
        if type(write.node) is cst.AugAssign and not write.through:
            amount = self._constant(frame, write.value)
            if total := _computed(write.node.operator, old.constant, amount):
                return Held(constant=total)
        elif write.change in (Change.SET, Change.STEP) and not write.through:
            return self._value(frame, write.value, write.inputs)
        return _combined([old, *self._made_from(write.inputs)], age=1)

    def _set(self, place: Place, value: Held) -> None:
        self._held = {each: held for each, held in self._held.items() if not contains(place, each)}
        self._held[place] = value

    # Calls

    def _enter(self, link: Link) -> None:
        """Gives the callee its arguments. Only what outlives the caller is kept beside them."""
        frame, scope = link.frame, link.callee.scope
        given = passed(link.callee, link.node)
        named = {each.name.value for each in scope.parameters if each.star not in ("*", "**")}
        own = {each.name.value for each in frame.scope.parameters if each.star in ("*", "**")}
        spread = [place_of(each.value) or ("",) for each in link.node.args if each.star]
        is_open = any(place[0] not in own or place in self._held for place in spread)
        after = {
            place: _handed_on(held)
            for place, held in self._held.items()
            if place[0] == frame.scope.receiver or not frame.scope.bindings(place[0])
        }
        keys = {
            place[1]: held for place, held in self._held.items() if len(place) == 2 and place[:1] in spread
        }
        for name, node in given.items():
            value = _handed_on(self._value(frame, node, link.call.argument_inputs[id(node)]))
            if name not in named:
                keys[f'["{name}"]'] = value
                continue
            after[name,] = value
            if source := place_of(node):  # an object goes along with what was put into it
                inside = (place for place in self._held if contains(source, place) and place != source)
                after.update({(name, *place[len(source) :]): self._held[place] for place in inside})
        for parameter in scope.parameters:
            name = parameter.name.value
            if name in given or name == scope.receiver:
                continue
            if parameter.star == "**":
                after.update({(name, key): held for key, held in keys.items()})
            if is_open:
                after[name,] = self._unknown
            elif (spread_value := keys.get(f'["{name}"]')) and not spread_value.is_absent:
                after[name,] = spread_value
            elif parameter.default:
                default = frame.module.frame(scope.parent or scope).value(parameter.default)
                after[name,] = Held(constant=default if type(default) is Constant else None)
        self._held = after


def _handed_on(held: Held) -> Held:
    is_made = held.constant is None and (bool(held.asked) or held.age > 0)
    return replace(held, is_handed_on=is_made, is_kept=held.constant is None)


def _computed(sign: cst.CSTNode, one: Constant | None, other: Constant | None) -> Constant | None:
    if one is None or other is None or type(sign) not in _OPERATORS:
        return None
    try:
        return Constant(_OPERATORS[type(sign)](one.value, other.value))
    except TypeError:
        return None


def _key_of(node: cst.CSTNode | None) -> Place | None:
    """`options["again"]` for `options.get("again")`."""
    if type(node) is cst.Call and type(node.func) is cst.Attribute and last_name(node) in vocabulary.KEYED:
        owner, given = place_of(node.func.value), positional(node)
        if owner and given and type(given[0]) is cst.SimpleString:
            return (*owner, item_named(given[0]))
    return None


def _is_literal(node: cst.BaseExpression | None) -> bool:
    return isinstance(node, cst.BaseNumber) or last_name(node) in ("True", "False", "None")


def _is_count(place: Place) -> bool:
    name = place[-1]
    return vocabulary.is_attempt_count(name) and not (vocabulary.is_limit(name) or name.isupper())


def _changeable(link: Link, holder: Place) -> Iterator[Place]:
    """The counts and flags that guard a call, and that code out of sight may change inside an object."""
    scope = link.frame.scope
    for test in link.guards:
        for place in places_in(test.reading.value):
            is_flag = place_of(test.node) == place and place[:-1] == (scope.receiver,)
            setters = scope.parent.attribute_bindings(place[-1]) if is_flag and scope.parent else []
            is_state = _is_count(place) or any(method.name != "__init__" for method, _ in setters)
            if is_state and contains(holder, place) and place != holder:
                yield place


def _switched_by(test: Step) -> list[Step]:
    """A test, and the tests that it switches on if it reads a setting. An optional bound is a bound."""
    if test.kind is Kind.CASE or not _reads_a_setting(test):
        return [test]
    steps = test.frame.graph.steps
    return [
        each for each in steps if each in test.operands or (each.is_test and test in each.conditions)
    ] or [test]


def _reads_a_setting(test: Step) -> bool:
    sources = test.frame.summary.dataflow.direct(test.reading.value)
    return not calls_in(sources) and any(vocabulary.is_bound(place[-1]) for place in places_in(sources))


def _is_reset_after_progress(link: Link, write: Write) -> bool:
    """`if received: failures = 0`, but not `if failures is None: failures = 0`."""
    own = [test for test in write.step.conditions if test not in link.call.step.conditions]
    return (
        write.change is Change.SET
        and _is_count(write.place)
        and bool(own)
        and not any(write.place in test.reading.value for test in own)
    )
