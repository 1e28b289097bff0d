"""The files that share a set of import roots, and what their text says.

Whatever is read is read for someone: an importing file, the models, or `EVERY_CHECK`. See `source.journal`.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.models.habits import Habits
from looplint.analysis.models.index import ModelIndex
from looplint.analysis.scout.idioms import prospects_by_name
from looplint.analysis.signs import relations
from looplint.analysis.signs.catalogue import Catalogue
from looplint.declarations import Declarations
from looplint.source.disk import Extract, Survey
from looplint.source.file import SourceFile
from looplint.source.journal import EVERY_CHECK, Node, file_node
from looplint.source.roots import child, parent

if TYPE_CHECKING:
    from looplint.analysis.workspace import Workspace
    from looplint.source.pins import Pins

_MAX_NAMES = 16_384


class Project:
    def __init__(self, workspace: Workspace, roots: tuple[str, ...], declarations: Declarations) -> None:
        self.workspace = workspace
        self._disk = workspace.disk
        self._for_models = ("models", *roots)
        self._for_relations = ("relations", *roots)
        self.roots = roots
        self.declarations = declarations
        self.wrappers = declarations.wrappers
        self.prospects_by_name = lru_cache(_MAX_NAMES)(partial(prospects_by_name, self.wrappers))
        self._relations_near: dict[SourceFile, frozenset[str]] = {}
        self._catalogues: dict[SourceFile, Catalogue] = {}

    def catalogue(self, source: SourceFile) -> Catalogue:
        if source not in self._catalogues:
            self._catalogues[source] = Catalogue(source, self)
        return self._catalogues[source]

    def release(self, checked: SourceFile) -> None:
        """Most files are never looked into again, and what their names stand for takes much room."""
        if self.workspace.is_consulted(checked):
            self.catalogue(checked).shrink()
        else:
            self._catalogues.pop(checked, None)

    def start_of(self, importer: SourceFile, imported: str) -> tuple[str, list[str]] | None:
        """The module in which a dotted name begins, and the rest of the name. None for a library's."""
        names = [name for name in imported.split(".") if name]
        if level := len(imported) - len(imported.lstrip(".")):
            folder = importer.path
            for _ in range(level):
                folder = parent(folder)
            return folder, names
        if not names or names[0] in libraries.known_packages() or libraries.canonical(imported) != imported:
            return None
        found = [child(root, names[0]) for root in self.roots if self.has_module(importer, root, names[0])]
        # As in Python, a plain folder counts only if there is no module of that name.
        modules = (each for each in found if self._disk.file_of(file_node(importer.path), each))
        stem = next(modules, found[0] if found else None)
        return (stem, names[1:]) if stem else None

    def has_module(self, importer: SourceFile, folder: str, name: str) -> bool:
        return self._disk.has_module(file_node(importer.path), folder, name)

    def source_at(self, importer: SourceFile, stem: str) -> SourceFile | None:
        asker = file_node(importer.path)
        path = self._disk.file_of(asker, stem)
        return self.workspace.source(asker, path) if path else None

    def sources_of(
        self, importer: SourceFile, imported: str, *, whole_package: bool
    ) -> Iterator[tuple[SourceFile, str]]:
        """Where an imported name may be defined: a file, with the name in it, or "" for the module itself."""
        start = self.start_of(importer, imported)
        if start is None:
            return
        stem, names = start
        while names and self.has_module(importer, stem, names[0]):
            if len(names) == 1 and (package := self.source_at(importer, stem)):
                yield package, names[0]  # `from .job import job` hides the module of that name
            stem = child(stem, names.pop(0))
        if source := self.source_at(importer, stem):
            yield source, names[0] if names else ""
        for dotted in importer.index.dotted_imports(imported) if whole_package else ():
            yield from self.sources_of(importer, dotted, whole_package=False)

    def names_of(self, source: SourceFile) -> list[str]:
        """The dotted names under which a file can be imported."""
        stem = source.path.removesuffix(".py").removesuffix(f"{os.sep}__init__")
        folders = (child(root, "") for root in self.roots)
        return [stem.removeprefix(each).replace(os.sep, ".") for each in folders if stem.startswith(each)]

    def _survey(self, asker: Node, survey: Survey[Extract]) -> list[Extract]:
        found = (self._disk.survey(asker, survey, root) for root in self.roots)
        return list({path: extract for each in found for path, extract in each.items()}.values())

    @cached_property
    def pins(self) -> Pins:
        from looplint.source.dependencies import LISTED, LOCKED
        from looplint.source.pins import Pins  # few runs need it, and `packaging` is slow to import

        # A lock says what is installed, so it comes before what is merely allowed.
        found = (
            self._disk.survey(EVERY_CHECK, each, root) for root in self.roots for each in (LOCKED, LISTED)
        )
        return Pins(each.values() for each in found)

    @cached_property
    def depends_on_looplint(self) -> bool:
        from looplint.source.dependencies import NEEDED_TO_RUN
        from looplint.source.pins import names_in

        return "looplint" in names_in(chain.from_iterable(self._survey(EVERY_CHECK, NEEDED_TO_RUN)))

    @property
    def models(self) -> ModelIndex:
        """Asking makes the check depend on the models, so keep no answer of theirs beyond the check."""
        self._disk.journal.link_to_check(self._for_models)
        return self._models

    @cached_property
    def _models(self) -> ModelIndex:
        return ModelIndex(self, Habits(partial(self._survey, self._for_models)))

    @property
    def model_sources(self) -> list[SourceFile]:
        """A reverse relation is often declared in a file that the loop never imports."""
        self._disk.journal.link_to_check(self._for_models)
        return self._model_sources

    @cached_property
    def _model_sources(self) -> list[SourceFile]:
        asker = self._for_models
        paths = dict.fromkeys(path for root in self.roots for path in self._disk.model_files(asker, root))
        return [source for path in paths if (source := self.workspace.source(asker, path))]

    @cached_property
    def _relation_names(self) -> frozenset[str]:
        return frozenset().union(*self._survey(self._for_relations, relations.RELATION_NAMES))

    def relation_names(self, source: SourceFile) -> frozenset[str]:
        self._disk.journal.link(file_node(source.path), self._for_relations)
        if source not in self._relations_near:
            own = relations.names_in(source.index)
            self._relations_near[source] = self._relation_names | own if own else self._relation_names
        return self._relations_near[source]
