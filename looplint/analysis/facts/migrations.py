"""Code that changes a schema or its data once, where what each item costs matters little."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING

from looplint.libraries import databases

if TYPE_CHECKING:
    from looplint.analysis.module import Module


def is_migration(module: Module) -> bool:
    path = PurePath(module.source.path)
    is_named = not databases.MIGRATION_NAMES.isdisjoint((*path.parts[-3:-1], path.stem))
    return is_named or module.imports(*databases.MIGRATION_MODULES)
