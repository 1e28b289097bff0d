"""The counter of a `for`, and assignments to it that the next pass overwrites unread."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.state import variables
from looplint.analysis.flow.graph import Label, Step, reach
from looplint.analysis.names.iterables import unwrapped
from looplint.analysis.names.values import name_of
from looplint.deferred import dataclass
from looplint.source.syntax import argument, code_of, is_spread, last_name, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_STRIDE_POSITIONS = {"range": 2, "itertools.count": 1}


@dataclass(frozen=True)
class Counter:
    name: str
    source: cst.Call  # the `range`, `count` or `enumerate`
    maker: str
    stride: str  # as it is written


@dataclass(frozen=True)
class LostStep:
    counter: Counter
    statement: cst.CSTNode


def counter_of(loop: Loop) -> Counter | None:
    if isinstance(loop.node, cst.While):
        return None
    target = loop.node.target
    for frame, node in unwrapped(loop.frame, loop.node.iter):
        if type(node) is not cst.Call or is_spread(node):
            continue
        maker = name_of(frame.target(node).callee)
        if maker == "enumerate":
            first = next(iter(unpack(target) or ()), None)
            return Counter(first.value, node, maker, "1") if type(first) is cst.Name else None
        if maker in _STRIDE_POSITIONS and type(target) is cst.Name:
            stride = argument(node, "step", _STRIDE_POSITIONS[maker])
            return Counter(target.value, node, maker, code_of(stride) if stride else "1")
    return None


def find_lost_steps(loop: Loop) -> list[LostStep]:
    counter = counter_of(loop) if type(loop.node) is cst.For else None
    if counter is None or counter.name == "_":
        return []
    moves = [step for step in loop.steps if _moves(step.node, counter.name)]
    if not moves or _is_read_out_of_sight(loop, counter.name):
        return []
    echoes = _echoes(loop, counter, moves)
    lost = (step for step in moves if step not in echoes and not _is_read_after(step, counter.name, moves))
    return [LostStep(counter, node) for node in dict.fromkeys(step.node for step in lost) if node]


def _moves(node: cst.CSTNode | None, name: str) -> bool:
    """`i += 2` or `i = end`. A name that is reused for the result of a call does not steer the loop."""
    if type(node) is cst.AugAssign:
        return type(node.target) is cst.Name and node.target.value == name
    if type(node) is not cst.Assign or len(node.targets) > 1:
        return False
    target, value = node.targets[0].target, node.value
    is_number = type(value) in (cst.BinaryOperation, cst.UnaryOperation, cst.Integer, cst.Name)
    is_position = is_number or (
        type(value) is cst.Call and last_name(value) in ("len", "end", "find", "index")
    )
    return type(target) is cst.Name and target.value == name and is_position and last_name(value) != "None"


def _echoes(loop: Loop, counter: Counter, moves: list[Step]) -> list[Step]:
    """Steps that only repeat what the `for` does anyway, once on each way round. They are harmless."""
    name, stride = counter.name, counter.stride
    forms = (f"{name}+={stride}", f"{name}={name}+{stride}", f"{name}-={stride.removeprefix('-')}")
    spellings = {form.replace(" ", "") for form in forms[: 3 if stride.startswith("-") else 2]}
    alike = [step for step in moves if step.node and code_of(step.node).replace(" ", "") in spellings]
    last = [step for step in alike if loop.reached_from(step, lambda _: False).isdisjoint(alike)]
    # A pass that is given up with `continue` says nothing about the meaning of a step at the body's end.
    if any(
        not loop.is_conditional(step) and step.region is loop.region and not step.handler for step in last
    ):
        return [step for step in last if not loop.is_conditional(step) or _ends_pass(step)]
    can_go_without = loop.head in loop.reached_from(loop.head, lambda edge: edge.source in last)
    return [] if can_go_without else last


def _ends_pass(step: Step) -> bool:
    return any(type(edge.target.node) is cst.Continue for edge in step.edges)


def _is_read_after(start: Step, name: str, moves: list[Step]) -> bool:
    def keeps_value(step: Step, label: Label) -> bool:
        is_unassigned = label is Label.RAISED or (type(step.node) is cst.For and label is Label.FALSE)
        return step in moves or is_unassigned or name not in variables.bindings_of(step)

    following = reach(start, lambda edge: keeps_value(edge.source, edge.label))
    return any(variables.reads(step, name) for step in following if step not in moves)


def _is_read_out_of_sight(loop: Loop, name: str) -> bool:
    scope = loop.frame.scope
    if not scope.bindings(name):  # declared `global` or `nonlocal`
        return True
    for node in walk(scope.function.body if scope.function else loop.node):
        if type(node) is cst.Call and last_name(node) in ("locals", "vars", "eval", "exec"):
            return True
        is_closure = type(node) in (cst.Lambda, cst.FunctionDef, cst.GeneratorExp)
        if is_closure and any(each.value == name for each in variables.free_names(node)):
            return True
    return False
