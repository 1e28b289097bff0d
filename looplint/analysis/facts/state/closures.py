"""Functions and generators that are made in a pass, and read its variables after it has ended."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import variables
from looplint.analysis.facts.state.escapes import Escapes
from looplint.analysis.flow.graph import Step
from looplint.analysis.names.scopes import Bound
from looplint.deferred import dataclass
from looplint.libraries import iteration
from looplint.source.syntax import COMPREHENSIONS, last_name, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

Closure = cst.Lambda | cst.FunctionDef | cst.GeneratorExp
_CLOSURES = (cst.Lambda, cst.FunctionDef, cst.GeneratorExp)


@dataclass(frozen=True)
class LateRead:
    closure: Closure
    reads: list[cst.Name]  # the first read of each variable
    keeper: cst.CSTNode  # what holds the closure beyond the pass
    step: Step  # the one that makes it

    @property
    def is_generator(self) -> bool:
        return type(self.closure) is cst.GeneratorExp

    @property
    def subject(self) -> str:
        if type(self.closure) is cst.FunctionDef:
            return f"`{self.closure.name.value}`"
        return "this generator" if self.is_generator else "this lambda"


def find(loop: Loop) -> list[LateRead]:
    made = [(step, closure) for step in loop.steps for closure in _closures_in(step)]
    if not made or _has_one_item(loop) or _is_lazy(loop):
        return []
    bound = variables.bound_in(loop.steps)
    escapes = Escapes(loop, bound)
    found: dict[cst.CSTNode, LateRead] = {}
    for step, closure in made:
        reads = [
            read
            for read in _late_reads(closure, escapes.parents)
            if _is_of_the_pass(loop, read.value, bound.get(read.value, []), step)
        ]
        if reads and (keeper := escapes.keeper(closure, step)) and loop.cycle(through=[step]):
            found[closure] = LateRead(closure, reads, keeper, step)
    return list(found.values())


def _closures_in(step: Step) -> Iterator[Closure]:
    for node in variables.run_now(variables.code_in(step)):
        if type(node) in _CLOSURES:
            assert isinstance(node, _CLOSURES)
            yield node


def _has_one_item(loop: Loop) -> bool:
    match loop.node:
        case cst.For(iter=cst.Tuple(elements=[cst.Element()]) | cst.List(elements=[cst.Element()])):
            return loop.region.parent is None
    return False


def _is_lazy(loop: Loop) -> bool:
    """What takes the items of a generator expression may be done with each before it asks for the next."""
    whole = variables.comprehension_of(loop)
    if type(whole) is not cst.GeneratorExp:
        return False
    nodes = (node for step in loop.frame.graph.reachable for node in variables.nodes_in(step))
    return not any(
        given.star or last_name(node) in iteration.COLLECTING_CALLS
        for node in nodes
        if type(node) is cst.Call
        for given in node.args
        if given.value is whole
    )


def _late_reads(closure: Closure, parents: variables.Parents) -> list[cst.Name]:
    _, inside, own = variables.split_scope(closure)
    node: cst.CSTNode | None = closure
    while node := parents.get(node) if node else None:
        own |= variables.split_scope(node)[2] if type(node) in COMPREHENSIONS else set()
    # A variable that the closure declares is shared on purpose.
    shared = (each for each in walk(closure) if type(each) is cst.Nonlocal or type(each) is cst.Global)
    own |= {item.name.value for each in shared for item in each.names}
    found: dict[str, cst.Name] = {}
    for read in (read for part in inside for read in variables.free_names(part) if read.value not in own):
        found.setdefault(read.value, read)
    return list(found.values())


def _is_of_the_pass(loop: Loop, name: str, binders: list[Step], making: Step) -> bool:
    """Each pass has a value of its own for the variable. A total, a flag or a cache is meant to be shared."""
    bindings = [each for step in binders for each in variables.bindings_of(step)[name]]
    if not bindings or any(each.how in (Bound.BY_IMPORT, Bound.BY_DEFINITION) for each in bindings):
        return False
    if making in loop.reached_from(loop.head, lambda edge: edge.source in binders):
        return is_loop_index(loop, name, binders)
    if any(each.how is Bound.BY_STEP for each in bindings) and not any(
        each.how in (Bound.TO_VALUE, Bound.TO_ITEM) for each in bindings
    ):
        return is_loop_index(loop, name, binders)
    return (
        any(_varies(loop, each.node) or each.how is Bound.TO_ITEM for each in bindings) or len(bindings) > 1
    )


def is_loop_index(loop: Loop, name: str, binders: list[Step]) -> bool:
    is_tested = any(name in variables.names_in(test.node) for test in loop.region.guard)
    return is_tested and all(type(step.node) is cst.AugAssign for step in binders)


def _varies(loop: Loop, value: cst.CSTNode) -> bool:
    is_computed = any(type(each) in (cst.Call, cst.List, cst.Dict) for each in walk(value))
    return is_computed or variables.is_rebound(value, variables.bound_in(loop.steps))
