"""Whether a function shows signs of running outside the main thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.names import usage
from looplint.analysis.names.values import External
from looplint.libraries import exceptions, vocabulary
from looplint.source.syntax import last_name

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_MAX_CALLERS = 2  # how far up the calls of a file are followed


def runs_in_a_thread(frame: Frame, callers: int = _MAX_CALLERS) -> bool:
    scope = frame.scope
    if not scope.function:
        return False
    if _is_named_for_one(frame):
        return True
    uses = usage.uses(frame.module, scope.name)
    if any(map(_starts_a_thread, uses)):
        return True
    calling = [use.frame for use in uses if use.call and use.frame.scope is not scope]
    return bool(callers and calling) and all(runs_in_a_thread(each, callers - 1) for each in calling)


def _is_named_for_one(frame: Frame) -> bool:
    """The function, its class or a base of that, such as `QThread`."""
    scope = frame.scope
    names = [scope.name]
    if scope.receiver and scope.parent:
        bases = frame.module.lineage(scope.parent)
        names += [
            scope.parent.name,
            *(each.name.rpartition(".")[2] for each in bases if type(each) is External),
        ]
    return any(map(vocabulary.is_thread, names))


def _starts_a_thread(use: usage.Use) -> bool:
    names = (last_name(node) for node in (() if use.call else use.around[:2]) if type(node) is cst.Call)
    return any(name in exceptions.THREAD_STARTERS or vocabulary.is_thread(name) for name in names)
