"""Functions that the settings declare to be a query, a request, a pause or a stop check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.names.values import Class, External, Function, Instance, Value
from looplint.libraries.api import Api, Role
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_QUERY = Api(Role.QUERY, batch="load the rows for all the items in one query before the loop")


def declared(frame: Frame, node: cst.Call, callee: Value | None) -> Api | None:
    wrappers = frame.module.program.project.wrappers
    if not (wrappers.queries or wrappers.requests or wrappers.pauses or wrappers.stop_checks):
        return None
    names = set(_names(frame, node, callee))
    roles = (
        (wrappers.queries, _QUERY),
        (wrappers.requests, Api(Role.REQUEST)),
        (wrappers.pauses, Api(Role.SLEEP)),
        (wrappers.stop_checks, Api(Role.SIGNAL)),
    )
    return next((api for listed, api in roles if not names.isdisjoint(listed)), None)


def _names(frame: Frame, node: cst.Call, callee: Value | None) -> Iterator[str]:
    if type(node.func) is cst.Attribute:
        yield f"*.{last_name(node)}"
    if type(callee) is External:
        yield callee.name.replace("()", "")
    elif type(callee) is Function:
        scope, project = callee.scope, frame.module.program.project
        yield from (f"{module}.{scope.qualified_name}" for module in project.names_of(scope.source))
        # An inherited method may be declared under the subclass's name.
        if isinstance(callee.receiver, Instance | Class) and (owner := callee.receiver.scope):
            for module in project.names_of(owner.source):
                yield f"{module}.{owner.qualified_name}.{scope.name}"
