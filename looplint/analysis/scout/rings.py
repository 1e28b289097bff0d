"""Whether a function may come back to itself, through a few others of its file."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.scout.shapes import Defined

if TYPE_CHECKING:
    from looplint.analysis.scout.sketches import Sketch
    from looplint.analysis.scout.visits import Visit

MAX_PARTNERS = 2


def comes_back(start: Visit) -> bool:
    level = {start.sketch}
    for _ in range(MAX_PARTNERS + 1):
        level = {callee for each in level for callee in _callees(start.scout.visit(each))}
        if start.sketch in level:
            return True
    return False


def _callees(visit: Visit) -> Iterator[Sketch]:
    for call in visit.sketch.body.sites.calls:
        start = call.func.value if type(call.func) is ast.Attribute else call.func
        callee = visit.shape(call.func) if type(start) is ast.Name else None
        if (
            type(callee) is Defined
            and callee.sketch.is_function
            and callee.sketch.module is visit.sketch.module
        ):
            yield callee.sketch
