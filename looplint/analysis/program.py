"""One file's check: its module, and the modules that it draws in.

Nothing that was worked out here outlives the check, so a file's findings do not depend on the rest of a run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.graph import Graph
from looplint.analysis.module import Module
from looplint.analysis.project import Project
from looplint.analysis.scout.scout import Scout
from looplint.errors import UnreadableError
from looplint.findings import Span
from looplint.source.file import SourceFile

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Program:
    def __init__(self, project: Project, checked: SourceFile) -> None:
        self.project = project
        self.scout = Scout(project, checked)
        self.made: list[Graph | Loop] = []
        self._modules: dict[str, Module] = {}
        self.checked = self.module_of(checked)

    def module_of(self, source: SourceFile) -> Module:
        if source.path not in self._modules:
            self._modules[source.path] = Module(self, source)
        return self._modules[source.path]

    def locate(self, node: cst.CSTNode) -> tuple[SourceFile, Span]:
        sources = (module.source for module in self._modules.values())
        return next((source, span) for source in sources if (span := source.locate(node)))

    def pins_below(self, distribution: str, version: str, client: cst.CSTNode) -> bool:
        """A broken lock is told only to a check that hangs on it: at the client, if that is in the file."""
        pins, checked = self.project.pins, self.checked.source
        for broken in pins.broken_files(distribution):
            message = f"cannot read the version of {distribution} from `{broken.name}`: {broken.cause}"
            if message not in map(str, checked.rejected):
                span = checked.locate(client) or Span(1, 1, 1, 1)
                cure = f"mend `{broken.name}`, since the client's default timeout depends on that version"
                checked.rejected.append(UnreadableError(message, span.line, span.column, cure=cure))
        return pins.is_below(distribution, version)

    def close(self) -> None:
        """Break the reference cycles, so that the trees are freed at once and not by the collector."""
        modules = list(self._modules.values())
        self.scout.close()
        self.project.release(self.checked.source)
        self.project.workspace.release(self.checked.source, [module.source for module in modules[1:]])
        steps = [step for each in self.made if type(each) is Graph for step in each.steps]
        parts = [part for module in modules for part in module.parts()]
        for each in (*steps, *self.made, *parts, *modules, self):
            vars(each).clear()
