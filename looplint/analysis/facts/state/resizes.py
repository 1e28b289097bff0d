"""Changes to the size of a collection that is being iterated."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.comparisons import NEGATIONS
from looplint.analysis.facts.state import counters, iterated, variables
from looplint.analysis.facts.state.arguments import as_called
from looplint.analysis.facts.state.iterated import Iterated
from looplint.analysis.facts.state.kinds import Collection, kind_of, may_be_no_dict
from looplint.analysis.flow.effects import Call, Change, Write
from looplint.analysis.flow.graph import Kind, Label, Step
from looplint.analysis.flow.places import ANY_ITEM, contains, place_of
from looplint.analysis.names import usage
from looplint.analysis.names.values import Constant
from looplint.deferred import dataclass
from looplint.libraries import iteration, waiting
from looplint.source.syntax import code_of, dotted_name, last_name, literal_text, positional, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Outcome(Enum):
    SKIPS = auto()
    RAISES = auto()
    SKIPS_OR_RAISES = auto()  # as it is a list or not
    REPEATS = auto()
    NEVER_ENDS = auto()
    OVERRUNS = auto()


@dataclass(frozen=True)
class Resize:
    source: Iterated
    outcome: Outcome
    node: cst.CSTNode
    chain: list[Call]  # the calls from the loop down to it, if it is in a helper
    write: Write | None = None

    @property
    def shown(self) -> cst.CSTNode:
        return self.chain[0].node if self.chain else self.node


def find(loop: Loop) -> list[Resize]:
    """One cure, a copy, serves for them all."""
    return find_all(loop)[:1]


def find_all(loop: Loop) -> list[Resize]:
    if _expects_runtime_error(loop):
        return []
    found: dict[cst.CSTNode, Resize] = {}
    for source in iterated.find(loop):
        for step, resize in _Resizes(loop, source):
            done = (edge for edge in step.edges if edge.label is not Label.RAISED)
            if resize.shown not in found and any(loop.cycle(through=[edge]) for edge in done):
                found[resize.shown] = resize
    return list(found.values())


def _expects_runtime_error(loop: Loop) -> bool:
    edges = loop.next_item.edges if loop.next_item else []
    return any("RuntimeError" in edge.target.catches for edge in edges)


class _Resizes:
    def __init__(self, loop: Loop, source: Iterated) -> None:
        self._loop = loop
        self._source = source

    def __iter__(self) -> Iterator[tuple[Step, Resize]]:
        loop, source = self._loop, self._source
        if variables.is_rebound(source.node, self._rebound()):
            return
        for step in loop.steps:
            for node in self._library_removals(step):
                yield step, Resize(source, Outcome.SKIPS_OR_RAISES, node, [])
            for call, removal in self._withdrawals(step):
                yield step, Resize(source, Outcome.SKIPS_OR_RAISES, removal, [call])
            for write in step.writes:
                chain = _chain(write) if write.place[: len(source.place)] == source.place else None
                if chain is not None and (outcome := self._outcome(write)) and not self._is_swapped():
                    yield step, Resize(source, outcome, write.node, chain, write)

    def _rebound(self) -> list[str]:
        """`rows += more` leaves the name with the same list."""
        bound = variables.bound_in(self._loop.steps)
        own = str(self._source)
        return [
            name
            for name, steps in bound.items()
            if name != own or any(type(step.node) is not cst.AugAssign for step in steps)
        ]

    def _is_swapped(self) -> bool:
        """The loop may put another collection in its place, and change that one."""
        return any(
            write.change in (Change.SET, Change.STEP)
            and type(write.node) is not cst.AugAssign
            and contains(write.place, self._source.place)
            for write in self._loop.dataflow.writes_to(self._source.place)
        )

    def _library_removals(self, step: Step) -> Iterator[cst.Call]:
        node = self._source.node
        if type(node) is not cst.Attribute or self._source.is_reversed or self._source.is_by_index:
            return
        for call in variables.run_now(variables.code_in(step)):
            if type(call) is not cst.Call or not call.args:
                continue
            if type(call.func) is cst.Attribute:
                owner, shrunk = call.func.value, iteration.SHRUNK_ATTRIBUTES.get(last_name(call))
            else:
                owner, shrunk = call.args[0].value, "__dict__" if last_name(call) == "delattr" else None
            if shrunk == node.attr.value and code_of(owner) == code_of(node.value):
                yield call

    def _withdrawals(self, step: Step) -> Iterator[tuple[Call, cst.CSTNode]]:
        """An item's own method takes it out of its owner: `self.pool.open.remove(self)` in `close`."""
        source, module = self._source, self._loop.frame.module
        if type(source.node) is not cst.Attribute or source.is_reversed or source.is_by_index:
            return
        calls = [each for each in step.reading.calls if dotted_name(each.receiver) in self._items()]
        name = source.node.attr.value
        removals = (f".{name}[", *(f".{name}.{method}(" for method in iteration.SHRINKING_METHODS))
        written = module.source.lines
        lines = [
            each
            for each in module.source.index.lines_with(*removals)
            if f"self.{name}" not in written[each - 1]
        ]
        if not calls or not lines:
            return
        if iterated.kind(self._loop, source) is Collection.CUSTOM or self._is_swapped():
            return
        for use in usage.uses_near(module, name, lines):
            if (removal := _removal_of_self(use)) and not self._is_detached(use.node):
                scope = use.frame.scope
                assert scope.function
                for call in (each for each in calls if each.name == scope.name):
                    if not scope.body.is_generator and bool(scope.function.asynchronous) == _is_awaited(call):
                        yield call, removal

    def _is_detached(self, collection: cst.CSTNode) -> bool:
        """The loop sets `item.pool` itself, so the item may no longer find its owner."""
        way = (place_of(collection) or ())[1:]
        writes = (write for item in self._items() for write in self._loop.dataflow.writes_to((item, *way)))
        return any(each.change is Change.SET and len(each.place) > 1 and not each.through for each in writes)

    def _outcome(self, write: Write) -> Outcome | None:
        source = self._source
        is_item = len(write.place) == len(source.place) + 1 and write.place[-1].startswith("[")
        if write.change is Change.TOUCH or not (write.place == source.place or is_item):
            return None
        if ANY_ITEM in source.place and not self._spells_source(write):
            return None  # `groups[a]` need not be `groups[b]`
        kind = iterated.kind(self._loop, source)
        if kind is Collection.CUSTOM or self._is_of_a_doubtful_mapping(write):
            return None
        if is_item:
            is_added = kind is not Collection.LIST and not source.is_by_index and self._stores_new_key(write)
            return Outcome.RAISES if is_added else None
        if write.change is Change.SHRINK or (kind is Collection.SET and _is_subtraction(write.node)):
            return self._of_removal(write, kind)
        return None if source.is_by_index else self._of_addition(write, kind)

    def _is_of_a_doubtful_mapping(self, write: Write) -> bool:
        """Many classes take `del x[key]`, and only a dict minds it while its keys are read."""
        frame, node = self._loop.frame, self._source.node
        is_by_key = type(write.node) in (cst.Del, cst.Assign) or last_name(write.node) == "pop"
        return is_by_key and kind_of(frame, node) is Collection.UNKNOWN and may_be_no_dict(frame, node)

    def _spells_source(self, write: Write) -> bool:
        changed = write.node.func if type(write.node) is cst.Call else write.node
        parts = (
            in_loops_words(write, each) for each in walk(changed) if type(each) is type(self._source.node)
        )
        return any(each and code_of(each) == str(self._source) for each in parts)

    def _of_removal(self, write: Write, kind: Collection) -> Outcome | None:
        source, method = self._source, last_name(write.node)
        if source.is_by_index:
            return Outcome.OVERRUNS if kind is not Collection.DICT and self._runs_past_end() else None
        if any(_undoes(write, each) and self._is_taken_back(each) for each in self._additions_before(write)):
            return None
        if kind in (Collection.DICT, Collection.SET, Collection.DEQUE) or method in ("discard", "popitem"):
            return Outcome.RAISES
        if source.is_reversed or method == "clear" or self._is_put_back() or self._is_further_on(write):
            return None
        if self._cuts_the_tail(write) or self._takes_a_later_item(write) or self._is_only_match(write):
            return None
        if (kind is Collection.LIST or method == "remove") and self._is_swept_until_empty():
            return None
        return Outcome.SKIPS if kind is Collection.LIST else Outcome.SKIPS_OR_RAISES

    def _is_further_on(self, write: Write) -> bool:
        """`del rows[j]` under `for j in range(i + 1, ...)` moves only items that are still to come."""
        counter, inner = counters.counter_of(self._loop), write.step.region
        match inner and inner.node:
            case cst.For(target=cst.Name(value=index), iter=cst.Call(args=[first, _]) as span) if counter:
                is_later = (
                    last_name(span) == "range"
                    and code_of(first.value).replace(" ", "") == f"{counter.name}+1"
                )
                return is_later and index in variables.names_in(write.node)
        return False

    def _is_swept_until_empty(self) -> bool:
        """Under `while pending:`, an item that is skipped is met in the next sweep."""
        outer, source = self._loop.region.parent, self._source
        spellings = (f"{source}", f"len({source})", f"len({source}) > 0", f"len({source}) != 0")
        return outer is not None and any(
            test.node and code_of(test.node) in spellings for test in outer.guard
        )

    def _is_only_match(self, write: Write) -> bool:
        """The loop only looks for the one item with some identity, so those after it no longer matter."""
        loop = self._loop
        for test, left, operator, right in _comparisons_that_hold(loop, write.step):
            for own, sought in ((left, right), (right, left)):
                if self._items().isdisjoint(variables.names_in(own)):
                    continue
                is_one = (operator is cst.Is and type(own) is cst.Name and place_of(sought)) or (
                    operator is cst.Equal and iteration.IDENTITY.fullmatch(_field_in(own))
                )
                value = loop.frame.value(sought)
                is_blank = type(value) is Constant and not value.value
                is_fixed = not is_blank and variables.names_in(sought).isdisjoint(self._rebound())
                others = (each for each in loop.steps if each.kind is Kind.ACTION)
                if is_one and is_fixed and all(_hangs_on(loop, each, test) for each in others):
                    return True
        return False

    def _cuts_the_tail(self, write: Write) -> bool:
        """`del rows[i:]` ends the loop, as `clear` does."""
        match write.node:
            case cst.Del(target=cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Slice() as cut)])):
                return cut.upper is None and cut.step is None
        return False

    def _takes_a_later_item(self, write: Write) -> bool:
        """`words.pop(i + 1)` takes an option's value, so that the loop does not meet it."""
        match write.node:
            case (
                cst.Del(target=cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=at))]))
                | cst.Call(func=cst.Attribute(attr=cst.Name(value="pop")), args=[cst.Arg(value=at)])
            ) if type(at) is cst.BinaryOperation and type(at.operator) is cst.Add and not write.through:
                return type(at.right) is cst.Integer and code_of(at.left) in self._positions()
        return False

    def _positions(self) -> set[str]:
        """The spellings of the current item's index."""
        counter = counters.counter_of(self._loop)
        counted = {counter.name} if counter and len(counter.source.args) == 1 else set()
        return counted | {f"{self._source}.index({item})" for item in self._items()}

    def _is_put_back(self) -> bool:
        """`del rows[i]` and then `rows.insert(i, new)` leaves each other item where it was."""
        writes = self._loop.dataflow.writes_to(self._source.place)
        return any(
            write.place == self._source.place and last_name(write.node) == "insert" for write in writes
        )

    def _runs_past_end(self) -> bool:
        """The index is used as it comes, and nothing measures the list again."""
        counter = counters.counter_of(self._loop)
        if counter is None or self._source.is_reversed or self._loop.next_item is None:
            return False
        writes = self._loop.dataflow.writes_to(self._source.place)
        if any(write.change is Change.GROW for write in writes) or any(
            s.is_guarded for s in self._loop.steps
        ):
            return False
        nodes = (node for step in self._loop.steps for node in variables.nodes_in(step))
        texts = {code_of(node) for node in nodes if type(node) in (cst.Subscript, cst.Call)}
        return f"{self._source}[{counter.name}]" in texts and f"len({self._source})" not in texts

    def _of_addition(self, write: Write, kind: Collection) -> Outcome | None:
        node = write.node
        if self._is_merged_into(write, kind):
            return Outcome.RAISES
        if type(node) is not cst.Call or not positional(node):
            return None
        method, first = last_name(node), positional(node)[0]
        if write.through and method != "appendleft":
            return None  # what a helper adds may be the current item
        if self._is_taken_back(write):
            return None
        if method == "appendleft" or (kind is Collection.DEQUE and write.change is Change.GROW):
            return Outcome.RAISES
        if method in ("add", "setdefault"):
            return None if code_of(first) in self._members(write.step) else Outcome.RAISES
        if self._source.is_reversed:
            return None
        if method == "insert" and self._is_at_or_before_item(first):
            return Outcome.REPEATS
        return Outcome.NEVER_ENDS if method == "append" and self._is_made_for_ever(write) else None

    def _additions_before(self, removal: Write) -> list[Write]:
        loop, place = self._loop, self._source.place
        return [
            write
            for write in loop.dataflow.writes_to(place)
            if write.change is Change.GROW and write.place == place and write.step.index < removal.step.index
        ]

    def _is_taken_back(self, addition: Write) -> bool:
        """A push with its pop, as in backtracking. Only a deque remembers that it was changed."""
        loop, source = self._loop, self._source
        removals = {
            write.step
            for write in loop.dataflow.writes_to(source.place)
            if write.change is Change.SHRINK and write.place == source.place and _undoes(write, addition)
        }
        return (
            bool(removals)
            and iterated.kind(loop, source) is not Collection.DEQUE
            and loop.head not in loop.reached_from(addition.step, lambda edge: edge.source in removals)
        )

    def _members(self, step: Step) -> set[str]:
        """What is known at a step to be in the collection already."""
        loop, source = self._loop, str(self._source)
        found = self._items()
        if step.region and type(inner := step.region.node) is cst.For and code_of(inner.iter) == source:
            found |= variables.names_in(inner.target)
        for name in variables.bound_in(loop.steps):
            writes = [each for each in loop.dataflow.writes_to((name,)) if each.change is not Change.TOUCH]
            if writes and all(each.value and code_of(each.value) in found for each in writes):
                found.add(name)
        for _, left, operator, right in _comparisons_that_hold(loop, step):
            sides = {code_of(left), code_of(right)}
            if operator is cst.In and code_of(right) == source:
                found.add(code_of(left))
            elif operator in (cst.Equal, cst.Is) and not found.isdisjoint(sides):
                found |= sides
        return found

    def _is_merged_into(self, write: Write, kind: Collection) -> bool:
        """A set takes in what an item leads to, or a dict takes in one of its own values."""
        match write.node:
            case cst.AugAssign(operator=cst.BitOrAssign(), value=more):
                pass
            case cst.Call(func=cst.Attribute(attr=cst.Name(value="update")), args=[cst.Arg(value=more)]):
                pass
            case _:
                return False
        if write.through:
            return False
        if kind is Collection.SET:
            return not self._items().isdisjoint(variables.names_in(more))
        return kind is Collection.DICT and self._is_current_value(more)

    def _current(self) -> list[str]:
        assert not isinstance(self._loop.node, cst.While)
        target = self._loop.node.target
        return [code_of(each) for each in unpack(target) or [target]]

    def _is_current_value(self, node: cst.CSTNode) -> bool:
        key, *values = self._current()
        is_paired = self._source.view == "items" and values == [code_of(node)]
        return is_paired or (self._source.view != "values" and code_of(node) == f"{self._source}[{key}]")

    def _items(self) -> set[str]:
        assert not isinstance(self._loop.node, cst.While)
        return variables.names_in(self._loop.node.target)

    def _is_at_or_before_item(self, position: cst.BaseExpression) -> bool:
        writes = self._loop.dataflow.writes_to(self._source.place)
        if any(write.change is Change.SHRINK for write in writes):
            return False
        return code_of(position) in {"0", *self._positions()}

    def _is_made_for_ever(self, write: Write) -> bool:
        """Every pass adds an item and none leaves the loop. A work queue adds only some."""
        loop = self._loop
        assert not isinstance(loop.node, cst.While)
        is_alone = not any(last_name(each) == "zip" for each in walk(loop.node.iter))
        leaving = (
            edge
            for step in loop.steps
            for edge in step.edges
            if edge.target not in loop.cycling and step is not loop.next_item
        )
        can_go_without = loop.head in loop.reached_from(loop.head, lambda edge: write in edge.writes)
        return is_alone and not can_go_without and not any(leaving)

    def _stores_new_key(self, write: Write) -> bool:
        node = write.node
        target = node.targets[0].target if type(node) is cst.Assign else None
        index = target.slice[0].slice if type(target) is cst.Subscript else None
        if type(index) is not cst.Index or type(node) is not cst.Assign:
            return False
        if write.through:
            key = (
                None
                if write.step.conditions[len(self._loop.head.conditions) :]
                else in_loops_words(write, index.value)
            )
            return isinstance(key, cst.BaseExpression) and self._is_respelled(key)
        lookups = self._lookups(index.value)
        if code_of(index.value) in self._members(write.step):
            return False
        if not lookups:
            return self._is_respelled(index.value) or self._is_filed_again(index.value, node.value)
        loop = self._loop
        return write.step not in loop.reached_from(
            loop.head, lambda edge: lookups.get(edge.source) is edge.label
        )

    def _is_filed_again(self, key: cst.BaseExpression, value: cst.BaseExpression) -> bool:
        """The current value is stored under a second key, as for an alias."""
        is_dict = iterated.kind(self._loop, self._source) is Collection.DICT
        copied = [write.value for write in self._loop.dataflow.writes_to((code_of(key),)) if write.value]
        is_other = (
            self._current()[0] not in map(code_of, (key, *copied)) and type(key) is not cst.SimpleString
        )
        # A key that is looked up as well is there already, as in a swap.
        nodes = (node for step in self._loop.steps for node in variables.nodes_in(step))
        slot = f"{self._source}[{code_of(key)}]"
        is_other &= sum(type(node) is cst.Subscript and code_of(node) == slot for node in nodes) == 1
        return is_dict and is_other and self._is_current_value(value) and not counters.counter_of(self._loop)

    def _lookups(self, key: cst.BaseExpression) -> dict[Step, Label]:
        """The tests of whether a key is there, each with the branch on which it is not."""
        absent = {
            f"{code_of(key)} in {self._source}": Label.FALSE,
            f"{code_of(key)} not in {self._source}": Label.TRUE,
        }
        tests = ((step, code_of(step.node)) for step in self._loop.steps if step.is_test and step.node)
        return {step: absent[text] for step, text in tests if text in absent}

    def _is_respelled(self, key: cst.BaseExpression) -> bool:
        """A key that is built from the current one, as `name.lower()` or `f"{name}_id"`."""
        loop = self._loop
        assert not isinstance(loop.node, cst.While)
        current, *_ = unpack(loop.node.target) or [loop.node.target]
        if self._source.view == "values" or counters.counter_of(loop):
            return False
        made = (
            [write.value for write in loop.dataflow.writes_to((last_name(key),))]
            if type(key) is cst.Name
            else [key]
        )
        return bool(made) and all(
            _builds_text(each) and last_name(current) in variables.names_in(each) for each in made
        )


def in_loops_words(write: Write, node: cst.CSTNode) -> cst.CSTNode | None:
    found: cst.CSTNode | None = node
    for call in reversed(_chain(write) or []):
        found = found and as_called(call, found)
    return found


def _undoes(removal: Write, addition: Write) -> bool:
    if type(removal.node) is not cst.Call or type(addition.node) is not cst.Call:
        return False
    taken, added = positional(removal.node), positional(addition.node)
    if not taken:
        return (last_name(addition.node), last_name(removal.node)) == ("append", "pop")
    return bool(added) and code_of(taken[0]) == code_of(added[0])


def _comparisons_that_hold(
    loop: Loop, step: Step
) -> Iterator[tuple[Step, cst.BaseExpression, type[cst.BaseCompOp], cst.BaseExpression]]:
    """Those that a pass must have found true to get to a step, with any negation taken off."""
    for test in loop.steps:
        if not test.is_test or type(test.node) is not cst.Comparison or len(test.node.comparisons) > 1:
            continue
        (right,) = test.node.comparisons
        operator = NEGATIONS.get(type(right.operator), type(right.operator))
        label = Label.TRUE if operator is type(right.operator) else Label.FALSE
        holding = {edge for edge in test.edges if edge.label is label}
        if step not in loop.reached_from(loop.head, holding.__contains__):
            yield test, test.node.left, operator, right.comparator


def _field_in(node: cst.CSTNode) -> str:
    """The `name` of `user.name`, `user["name"]` or `user.get("name")`."""
    match node:
        case cst.Attribute(attr=field):
            return field.value
        case (
            cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))])
            | cst.Call(func=cst.Attribute(attr=cst.Name(value="get")), args=[cst.Arg(value=key), *_])
        ):
            return literal_text(key) or ""
        case cst.Call(func=cst.Attribute(attr=method), args=[]):
            return method.value
    return ""


def _hangs_on(loop: Loop, step: Step, test: Step) -> bool:
    is_idle = type(step.node) in (cst.Continue, cst.Pass)
    return is_idle or any(each is test for each, *_ in _comparisons_that_hold(loop, step))


def _removal_of_self(use: usage.Use) -> cst.CSTNode | None:
    """A statement by which a method takes its own object out of another object's collection."""
    own = use.frame.scope.receiver
    if not own or type(use.node) is not cst.Attribute or dotted_name(use.node.value) == own:
        return None
    match use.around:
        case (cst.Attribute(attr=method), cst.Call(args=[cst.Arg(value=key), *_]) as removal, *_):
            is_removal = method.value in iteration.SHRINKING_METHODS
            return removal if is_removal and own in variables.names_in(key) else None
        case (cst.Subscript(slice=[element]), cst.Del() as deletion, *_):
            return deletion if own in variables.names_in(element) else None
    return None


def _builds_text(node: cst.CSTNode | None) -> bool:
    if type(node) is cst.BinaryOperation:
        return any(type(each) is cst.SimpleString for each in (node.left, node.right))
    is_method = type(node) is cst.Call and last_name(node) in iteration.RESPELLING_METHODS
    return is_method or type(node) is cst.FormattedString


def _is_subtraction(node: cst.CSTNode) -> bool:
    return type(node) is cst.AugAssign and type(node.operator) is cst.SubtractAssign


def _chain(write: Write) -> list[Call] | None:
    """The calls that lead to a write. None if one of them only makes a coroutine or a generator."""
    chain, home = [], write.step.frame.scope.source
    while call := write.through:
        helper = call.target.helper
        assert helper and helper.scope.function
        is_put_off = helper.scope.function.asynchronous and not _is_awaited(call)
        if is_put_off or helper.scope.body.is_generator or helper.scope.source is not home:
            return None
        if not all(map(_runs_at_once, helper.scope.decorators)):
            return None
        chain.append(call)
        write = next(each for each in helper.summary.writes if each.node is write.node)
    return chain


def _runs_at_once(decorator: str) -> bool:
    """An unknown decorator may queue the call, or send it to a thread."""
    return decorator in waiting.TRANSPARENT_DECORATORS or bool(iteration.WRAPS_IN_PLACE.search(decorator))


def _is_awaited(call: Call) -> bool:
    return any(
        type(each) is cst.Await and each.expression is call.node for each in variables.nodes_in(call.step)
    )
