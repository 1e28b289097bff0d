"""What one check's look ahead has seen. Only the sketches outlive the check."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.scout.calls import Leads
from looplint.analysis.scout.shapes import Defined, Library, Object, Shape
from looplint.analysis.scout.sketches import Binding, Bound, Sketch
from looplint.analysis.scout.visits import NOTHING, Visit
from looplint.source.file import SourceFile

if TYPE_CHECKING:
    from looplint.analysis.project import Project

MAX_CALL_DEPTH = 5


class Scout:
    def __init__(self, project: Project, checked: SourceFile) -> None:
        self.project = project
        self.prospects_by_name = project.prospects_by_name
        self.returning: set[Sketch] = set()
        self.depth = 0  # how many shapes are being worked out, each for the one before
        self.waiting_for = NOTHING  # the first of them that was asked for again meanwhile
        self._checked = checked
        self._visits: dict[object, Visit] = {}
        self._lineages: dict[Sketch, list[Sketch | Library]] = {}

    def close(self) -> None:
        """Break the reference cycles."""
        for each in (*self._visits.values(), self):
            vars(each).clear()

    def sketch_of(self, source: SourceFile) -> Sketch:
        is_checked = source.path == self._checked.path  # whose text need not be what is on disk
        return self.project.workspace.sketch(self._checked if is_checked else source)

    def visit(self, sketch: Sketch) -> Visit:
        found = self._visits.get(sketch)
        if found is None:
            found = self._visits[sketch] = Visit(self, sketch, {})
        return found

    def enter(self, function: Defined, given: Mapping[str, Shape]) -> Visit:
        sketch, receiver = function
        arguments = {name: shape for name, shape in given.items() if self._tells_more(sketch, name, shape)}
        is_inherited = type(receiver) is Object and receiver.kind is not sketch.parent
        if receiver and is_inherited and sketch.receiver and "classmethod" not in sketch.decorators:
            arguments[sketch.receiver] = receiver
        if not arguments:
            return self.visit(sketch)
        key = (sketch, *arguments.items())
        found = self._visits.get(key)
        if found is None:
            found = self._visits[key] = Visit(self, sketch, arguments)
        return found

    def _tells_more(self, function: Sketch, name: str, shape: Shape) -> bool:
        """Than the function says by itself. Calls that tell nothing share a visit."""
        parameter = function.parameters.get(name)
        if parameter is None or (type(shape) is Library and not libraries.is_known(shape.name)):
            return False
        return not parameter.annotation or self.visit(function).declared(parameter) != shape

    def visiting(self, bindings: list[tuple[Sketch, Binding]]) -> list[tuple[Visit, Binding]]:
        return [(self.visit(sketch), binding) for sketch, binding in bindings]

    def join(self, bindings: list[tuple[Visit, Binding]]) -> Shape | None:
        """What is assigned, unless some call surely gives something else. Failing that, what is declared."""
        found = None
        for visit, binding in bindings:
            how, what = binding
            is_call = how is Bound.TO_VALUE and type(what) is ast.Call
            if how is not Bound.TO_TYPE and (is_call or not found):
                before, self.waiting_for = self.waiting_for, NOTHING
                shape = visit.bound(binding)
                is_final, self.waiting_for = self.waiting_for == NOTHING, min(before, self.waiting_for)
                if is_call and shape is None and is_final:
                    found = None
                    break
                found = found or shape
        declared = (visit.bound(binding) for visit, binding in bindings if binding[0] is Bound.TO_TYPE)
        return found or next(declared, None)

    def lineage(self, kind: Sketch) -> list[Sketch | Library]:
        """A class and its bases, nearest first."""
        if kind not in self._lineages:
            found = self._lineages[kind] = [kind]
            assert kind.parent
            for node in kind.node.bases:
                base = self.visit(kind.parent).shape(node.value if type(node) is ast.Subscript else node)
                if type(base) is Library:
                    found.append(base)
                elif type(base) is Defined and base.sketch.is_class:
                    found.extend([each for each in self.lineage(base.sketch) if each not in found])
        return self._lineages[kind]


def levels(helpers: list[Visit], calls: int) -> Iterator[list[Visit]]:
    """These helpers, then those that they call, and so on down to so many calls. Each comes once."""
    level = list(dict.fromkeys(helpers))
    seen = set(level)
    while level:
        yield level
        calls -= 1
        below = [each for visit in level for each in visit.leads.helpers if each not in seen] if calls else []
        level = list(dict.fromkeys(below))
        seen.update(level)


def onward(leads: Leads, calls: int) -> int:
    """The prospects of some code and of its helpers, down to so many calls."""
    found = leads.prospects
    for level in levels(leads.helpers, calls) if leads.helpers else ():
        for visit in level:
            found |= visit.leads.prospects
    return found
