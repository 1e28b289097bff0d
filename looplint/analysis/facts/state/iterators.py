"""One-shot iterators that are made before a loop and used up inside it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import variables
from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.graph import Kind, Label, Region, Step
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Function, Instance, name_of
from looplint.deferred import dataclass
from looplint.libraries import iteration
from looplint.libraries.api import Role
from looplint.source.syntax import COMPREHENSIONS, code_of, dotted_name, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame

_MAX_HELPERS = 3
_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod"})


class Use(Enum):
    EXHAUSTS = auto()
    SEARCHES = auto()  # stops at a match, and runs to the end without one


class Source(Enum):
    ITERATOR = auto()
    CURSOR = auto()  # asked for with `iter`, in order to keep a position
    FILE = auto()


@dataclass(frozen=True)
class SpentIterator:
    read: cst.Name | cst.Attribute
    use: Use
    origin: cst.CSTNode
    source: Source

    @property
    def name(self) -> str:
        return code_of(self.read)

    @property
    def is_exhausted(self) -> bool:
        return self.use is Use.EXHAUSTS

    @property
    def is_file(self) -> bool:
        return self.source is Source.FILE


def find(loop: Loop) -> list[SpentIterator]:
    codes = {step: code for step in loop.steps if (code := variables.code_in(step))}
    parents = variables.parents_in(codes.values())
    reads: dict[str, dict[cst.Name | cst.Attribute, Step]] = {}
    for step, code in codes.items():
        for read in variables.free_names(code):
            parent = parents.get(read)
            is_own = read.value == loop.frame.scope.receiver and type(parent) is cst.Attribute
            place = parent if is_own and type(parent) is cst.Attribute else read
            reads.setdefault(code_of(place), {})[place] = step
    # An iterator that the loop itself draws on ends the loop when it is spent.
    drawn_on = () if isinstance(loop.node, cst.While) else walk(loop.node.iter)
    excluded = {*variables.bound_in(loop.steps), *map(dotted_name, drawn_on)}
    found = (_spent(loop, name, places, parents) for name, places in reads.items() if name not in excluded)
    return [each for each in found if each]


def _spent(
    loop: Loop, name: str, reads: dict[cst.Name | cst.Attribute, Step], parents: variables.Parents
) -> SpentIterator | None:
    if all(type(parents.get(read)) is cst.Call for read in reads):
        return None
    is_attribute = "." in name
    if is_attribute and not all(_use(loop.frame, *each, parents, _MAX_HELPERS) for each in reads.items()):
        return None  # the cheaper question comes first
    made = _origin_on_self(loop, name) if is_attribute else _origin(loop, name)
    if made is None:
        return None
    origin, source = made
    uses = {read: _use(loop.frame, read, step, parents, _MAX_HELPERS) for read, step in reads.items()}
    # Any other use, such as `next(rows)` or `file.seek(0)`, shows that the position is being managed.
    if None in uses.values() or _may_refill(loop, source):
        return None
    for read, use in uses.items():
        step = reads[read]
        is_resumed = use is Use.SEARCHES and source is Source.CURSOR
        if use and not is_resumed and not _is_for_one_item(loop, step) and _recurs(loop, step):
            return SpentIterator(read, use, origin, source)
    return None


def _recurs(loop: Loop, step: Step) -> bool:
    return any(loop.cycle(through=[edge]) for edge in step.edges)


def _is_for_one_item(loop: Loop, step: Step) -> bool:
    """`if name == "total":` or `if header is None:` may well hold on one pass only."""
    tests = step.conditions[len(loop.head.conditions) :]
    picks = (
        each for test in tests if test.node for each in walk(test.node) if type(each) is cst.ComparisonTarget
    )
    return any(type(each.operator) in (cst.Equal, cst.Is) for each in picks)


def _may_refill(loop: Loop, source: Source) -> bool:
    """A file can be rewound under its reader, and can grow while the loop waits."""
    calls = {
        last_name(each) for step in loop.steps for each in variables.nodes_in(step) if type(each) is cst.Call
    }
    is_followed = type(loop.node) is cst.While or "sleep" in calls
    return "seek" in calls or (source is Source.FILE and is_followed)


def _origin(loop: Loop, name: str) -> tuple[cst.CSTNode, Source] | None:
    owner = loop.frame.owner(name)
    if not (owner and any(_may_be_one_shot(each.node) for each in owner.scope.bindings(name))):
        return None
    assignments = variables.assignments_before(loop, name)
    found = []
    for each in assignments:
        node = each.binding.node if type(each.binding.node) is cst.Param else each.value
        if node and (source := _source(each.frame, node)):
            found.append((node, source))
        elif name in variables.names_in(each.value):
            return None  # `rows = list(rows)`, under some condition
    return found[0] if found else None


def _origin_on_self(loop: Loop, name: str) -> tuple[cst.CSTNode, Source] | None:
    """An attribute that is assigned once, and that no helper of the loop assigns again."""
    receiver, attribute = name.split(".")
    holder = loop.frame.name(receiver)
    bindings = holder.scope.attribute_bindings(attribute) if type(holder) is Instance and holder.scope else []
    if len(bindings) != 1 or bindings[0][1].position is not None:
        return None
    scope, binding = bindings[0]
    source = _source(loop.frame.module.frame(scope), binding.node)
    if source is not Source.ITERATOR or (scope is not loop.frame.scope and scope.name != "__init__"):
        return None
    is_renewed = any(each.change is Change.SET for each in loop.dataflow.writes_to((receiver, attribute)))
    return None if is_renewed else (binding.node, source)


def _may_be_one_shot(node: cst.CSTNode) -> bool:
    return type(node) in (cst.GeneratorExp, cst.Call) or (type(node) is cst.Param and bool(node.annotation))


def _source(frame: Frame, node: cst.CSTNode, depth: int = _MAX_HELPERS) -> Source | None:
    if type(node) is cst.GeneratorExp:
        return Source.ITERATOR
    if type(node) is cst.Param and node.annotation and not node.star:
        kind = node.annotation.annotation
        is_iterator = (
            last_name(kind.value if type(kind) is cst.Subscript else kind) in iteration.ONE_SHOT_TYPES
        )
        return Source.CURSOR if is_iterator else None
    if type(node) is not cst.Call:
        return None
    callee = frame.value(node.func)
    if type(callee) is Function:
        scope = callee.scope
        if not (depth and scope.function and scope.decorators <= _PLAIN_DECORATORS):
            return None
        if scope.body.is_generator:
            return Source.ITERATOR
        given = {_source(frame.module.frame(scope), each, depth - 1) for each in scope.body.returned}
        return Source.ITERATOR if given == {Source.ITERATOR} and not scope.function.asynchronous else None
    name, method = name_of(callee), last_name(node) if type(node.func) is cst.Attribute else ""
    if name in iteration.FILE_OPENERS or name == "pathlib.Path().open":
        return Source.FILE
    if name == "iter":
        return Source.CURSOR if len(node.args) == 1 else None
    if method in iteration.CURSOR_METHODS and node.args and frame.target(node).api.role is Role.QUERY:
        return Source.ITERATOR
    is_of_path = method in iteration.ONE_SHOT_PATH_METHODS and name.startswith("pathlib.")
    is_one_shot = name in iteration.ONE_SHOT_CALLS or method in iteration.ONE_SHOT_METHODS or is_of_path
    return Source.ITERATOR if is_one_shot else None


def _use(frame: Frame, node: cst.CSTNode, step: Step, parents: variables.Parents, depth: int) -> Use | None:
    """How far the code round an expression runs through it."""
    parent = parents.get(node)
    if parent is None:
        return _use_by_loop(step) if step.kind is Kind.ITERABLE else None
    if type(parent) is cst.CompFor and parent.iter is node:
        while type(parent) not in COMPREHENSIONS:
            parent = parents[parent]
        return _use(frame, parent, step, parents, depth) if type(parent) is cst.GeneratorExp else Use.EXHAUSTS
    if type(parent) is cst.ComparisonTarget:
        return Use.SEARCHES if type(parent.operator) in (cst.In, cst.NotIn) else None
    if type(parent) in (cst.StarredElement, cst.From):
        return Use.EXHAUSTS
    if type(parent) is cst.Attribute:
        call = parents.get(parent)
        is_read = type(call) is cst.Call and not call.args and parent.attr.value in iteration.READS_TO_END
        return Use.EXHAUSTS if is_read else None
    if type(parent) is not cst.Arg or type(call := parents[parent]) is not cst.Call:
        return None
    if parent.star:
        return Use.EXHAUSTS
    name, given = name_of(frame.value(call.func)), positional(call)
    if name in iteration.LAZY_WRAPPERS:
        is_drawn_on = node in given[iteration.LAZY_WRAPPERS[name]] and name != "zip"
        return _use(frame, call, step, parents, depth) if is_drawn_on else None
    if name in iteration.SEARCHING_CALLS:
        return Use.SEARCHES
    if frame.target(call).helper:
        return _use_by_helper(frame, call, node, depth - 1) if depth else None
    is_method = type(call.func) is cst.Attribute and last_name(call) in iteration.EXHAUSTING_METHODS
    return Use.EXHAUSTS if node in given and (is_method or name in iteration.EXHAUSTING_CALLS) else None


def _use_by_loop(iterable: Step) -> Use | None:
    """An inner loop that can be left early may take up its work where it stopped."""
    head = next(edge.target for edge in iterable.edges if edge.label is not Label.RAISED)
    assert head.region
    region = head.region
    exits = [
        step
        for step in region.members
        if type(step.node) is cst.Return or (type(step.node) is cst.Break and step.region is region)
    ]
    if not exits:
        return Use.EXHAUSTS
    is_join = all(any(_matches_outer_item(test, region) for test in each.conditions) for each in exits)
    return Use.SEARCHES if is_join else None


def _matches_outer_item(test: Step, inner: Region) -> bool:
    """`if row["name"] == name`: the inner loop looks up the outer one's item."""
    outer = inner.parent.node if inner.parent else None
    match test.node, inner.node, outer:
        case (
            cst.Comparison(
                left=left, comparisons=[cst.ComparisonTarget(operator=cst.Equal(), comparator=right)]
            ),
            cst.For(target=candidate, iter=cst.Name() | cst.Attribute()),
            cst.For(target=wanted),
        ):
            names = variables.names_in
            return any(
                names(one) & names(candidate) and names(other) & names(wanted) and type(one) is not cst.Name
                for one, other in ((left, right), (right, left))
            )
    return False


def _use_by_helper(frame: Frame, call: cst.Call, given: cst.CSTNode, depth: int) -> Use | None:
    target = frame.target(call)
    assert target.helper and target.function
    helper = target.helper
    name = next((name for name, value in passed(target.function, call).items() if value is given), None)
    if name is None or helper.scope.body.is_generator or len(helper.scope.bindings(name)) > 1:
        return None
    uses = set(_uses_in(helper, name, depth))
    return uses.pop() if len(uses) == 1 else None


def _uses_in(frame: Frame, name: str, depth: int) -> Iterator[Use | None]:
    for step in frame.graph.reachable:
        for read in variables.reads(step, name):
            yield _use(frame, read, step, variables.parents_in([variables.code_in(step)]), depth)
