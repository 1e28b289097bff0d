"""Migrations, tests and error messages, where what each item costs never reaches a user."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.signs.common import is_run_once
from looplint.libraries import databases, workloads
from looplint.source.syntax import literal_text, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame


def is_one_off(frame: Frame) -> bool:
    return is_run_once(frame.module.source) or _is_migration(frame)


def words_an_error(loop: Loop) -> bool:
    """It is a comprehension in a `raise` statement."""
    function = loop.frame.scope.function
    nodes = walk(function.body) if function and type(loop.node) is cst.CompFor else ()
    return any(type(each) is cst.Raise and loop.node in walk(each) for each in nodes)


def _is_migration(frame: Frame) -> bool:
    scope = frame.scope
    is_step = scope.name in databases.MIGRATION_STEPS and not scope.receiver
    # Django hands a data migration its own registry of models.
    is_handed_models = [each.name.value for each in scope.parameters[:1]] == [databases.MIGRATION_REGISTRY]
    return (
        (is_step and any(map(workloads.is_version, (each.name.value for each in scope.parameters))))
        or (
            is_handed_models
            and frame.module.source.index.has_code(f"{databases.MIGRATION_REGISTRY}.get_model(")
        )
        or frame.module.imports(*databases.MIGRATION_MODULES)
        or _alters_a_table(frame)
    )


def _alters_a_table(frame: Frame) -> bool:
    """The rows that such a function moves are those of the old schema."""
    if not frame.scope.function or not databases.ALTERS_TABLE.search(frame.module.source.text):
        return False
    texts = (literal_text(each.value) for each in walk(frame.scope.function.body) if type(each) is cst.Arg)
    return any(text and databases.ALTERS_TABLE.search(text) for text in texts)
