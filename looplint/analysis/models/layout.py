"""Which assignments reach a use of a name, judged by how the statements nest.

A query is often built in steps, as in `rows = rows.select_related(...)`, and one name often serves
several loops. So here, unlike for types, the place of an assignment matters.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from looplint.libraries import orms
from looplint.source.syntax import (
    COMPREHENSIONS,
    children,
    clauses,
    dotted_name,
    last_name,
    literal_text,
    products,
    walk,
)


class Assignment(NamedTuple):
    node: cst.CSTNode  # a statement, a walrus, a `with` item or a loop
    target: cst.CSTNode
    position: tuple[int, ...]  # of the name, within a target that unpacks
    time: int


class Layout:
    def __init__(self, statements: Sequence[cst.CSTNode]) -> None:
        self.parents: dict[cst.CSTNode, cst.CSTNode] = {}
        self.times: dict[cst.CSTNode, int] = {}
        self.calls: list[cst.Call] = []
        self.assigned_attributes: set[str] = set()
        # The `a` of each `a.x = b.x`, which sets `x` on a row only if `a` is one.
        self.copied_to: defaultdict[str, list[cst.Name]] = defaultdict(list)
        self._assignments: defaultdict[str, list[Assignment]] = defaultdict(list)
        # Each node, or a binding that takes effect once the nodes before it have run.
        pending: list[tuple[cst.CSTNode, cst.CSTNode | None]] = [
            (each, None) for each in reversed(statements)
        ]
        while pending:
            node, target = pending.pop()
            if target is not None:
                self._bind(node, target, ())
                continue
            self.times[node] = len(self.times)
            if type(node) is cst.Call:
                self.calls.append(node)
                self.assigned_attributes.update(_set_by(node))
            for part in () if type(node) is cst.Name else reversed(_in_running_order(node)):
                pending.append(part)
                if part[1] is None:
                    self.parents[part[0]] = node

    def _bind(self, node: cst.CSTNode, target: cst.CSTNode, position: tuple[int, ...]) -> None:
        if type(target) is cst.Name:
            self._assignments[target.value].append(Assignment(node, target, position, len(self.times)))
        elif type(target) is cst.Attribute:
            value = node.value if type(node) is cst.Assign else None
            names = {last_name(each) for each in walk(value) if type(each) is cst.Attribute} if value else ()
            if target.attr.value in names and type(target.value) is cst.Name:
                self.copied_to[target.attr.value].append(target.value)
            else:
                self.assigned_attributes.add(target.attr.value)
        elif type(target) is cst.Tuple or type(target) is cst.List:
            for index, element in enumerate(target.elements):
                self._bind(node, element.value, (*position, index))

    def assigns(self, name: str) -> bool:
        return name in self._assignments

    def precedes(self, earlier: cst.CSTNode, later: cst.CSTNode) -> bool:
        """Whether no branch leads to the later node without the earlier."""
        block = self._block_of(earlier)
        return self.times[earlier] < self.times[later] and (block is None or block in self.around(later))

    def around(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """The node and those that hold it, innermost first."""
        yield node
        while node in self.parents:
            node = self.parents[node]
            yield node

    def reaching(self, use: cst.Name) -> tuple[list[Assignment], bool]:
        """The latest first, and whether one of them is certain to have run."""
        time, around = self.times.get(use, len(self.times)), set(self.around(use))
        found = []
        for each in reversed(self._assignments.get(use.value, ())):
            if each.time > time or self._is_beside(each.node, around):
                continue
            found.append(each)
            block = self._block_of(each.node)
            if block is None or block in around:
                return found, True
        return found, False

    def _block_of(self, node: cst.CSTNode) -> cst.CSTNode | None:
        """The code in which an assignment is certain to have run."""
        if type(node) is cst.For:
            return node
        if type(node) is cst.CompFor:
            return next(each for each in self.around(node) if type(each) in COMPREHENSIONS)
        blocks = (each for each in self.around(node) if isinstance(each, cst.BaseSuite))
        return next((each for each in blocks if type(self.parents[each]) is not cst.With), None)

    def _is_beside(self, node: cst.CSTNode, around: set[cst.CSTNode]) -> bool:
        """It stands in a comprehension that is over, or in the other branch of an `if`."""
        if type(node) is cst.CompFor:
            return self._block_of(node) not in around
        for each in self.around(node):
            outer = self.parents.get(each)
            if type(outer) is cst.If and each is outer.body and outer.orelse in around:
                return True
        return False


def _set_by(call: cst.Call) -> list[str]:
    """The attribute that a call fills in, as `setattr(row, "name", value)` does."""
    name = last_name(call)
    if name in orms.SETTERS and len(call.args) == 3:
        return [literal_text(call.args[1].value) or ""]
    return dotted_name(call.func).split(".") if name == orms.FIELD_SETTER else []


def _in_running_order(node: cst.CSTNode) -> list[tuple[cst.CSTNode, cst.CSTNode | None]]:
    kind = type(node)
    if kind is cst.FunctionDef or kind is cst.ClassDef or kind is cst.Lambda:
        return []
    if type(node) is cst.Assign:
        targets = [each.target for each in node.targets]
        return [(node.value, None), *((each, None) for each in targets), *((node, each) for each in targets)]
    if type(node) is cst.For:
        rest = [node.body, node.orelse] if node.orelse else [node.body]
        return [(node.iter, None), (node, node.target), *((each, None) for each in rest)]
    if type(node) is cst.CompFor:
        return [(node.iter, None), (node, node.target), *((each, None) for each in node.ifs)]
    if kind in COMPREHENSIONS and isinstance(node, COMPREHENSIONS):
        return [(each, None) for each in (*clauses(node), *products(node))]
    if type(node) is cst.If:
        return [(each, None) for each in (node.test, node.body, node.orelse) if each]
    parts: list[tuple[cst.CSTNode, cst.CSTNode | None]] = [(each, None) for each in children(node)]
    if (
        type(node) is cst.NamedExpr
        or type(node) is cst.AugAssign
        or (type(node) is cst.AnnAssign and node.value)
    ):
        parts.append((node, node.target))
    elif type(node) is cst.WithItem and node.asname:
        parts.append((node, node.asname.name))
    return parts
