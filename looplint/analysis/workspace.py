"""What the checks of one run share: listings, outlines and trees. None of it can change a finding."""

import gc

from looplint.analysis.project import Project
from looplint.analysis.scout.sketches import Sketch
from looplint.analysis.signs.common import is_named_for_tests
from looplint.declarations import Declarations
from looplint.errors import UnreadableError
from looplint.source.disk import Disk
from looplint.source.file import SourceFile
from looplint.source.journal import Node, file_node
from looplint.source.roots import parent

# Past these, what was kept is dropped and read again when it is needed.
_MAX_CHARACTERS = 30_000_000
_MAX_CHARACTERS_WITH_SYNTAX = 1_500_000
_MAX_PARSED_LINES = 12_000
_MAX_SKETCHED_LINES = 40_000


class Workspace:
    def __init__(self) -> None:
        self.disk = Disk()
        self._sketches: dict[SourceFile, Sketch] = {}
        self._sketched_now: set[SourceFile] = set()
        self._sketch_sizes: dict[SourceFile, int] = {}
        self._sketched_lines = 0
        self._sources: dict[str, SourceFile | None] = {}
        self._consulted: set[SourceFile | None] = set()
        self._characters = 0
        self._with_syntax: dict[SourceFile, int] = {}  # read for others, and likely to be checked later
        self._characters_with_syntax = 0
        self._with_trees: dict[SourceFile, int] = {}
        self._projects: dict[tuple[tuple[str, ...], Declarations], Project] = {}

    def project_of(self, path: str, declarations: Declarations) -> Project:
        roots = (*self.disk.roots(file_node(path), parent(path)), *declarations.source_roots)
        key = (tuple(dict.fromkeys(roots)), declarations)
        if key not in self._projects:
            self._projects[key] = Project(self, *key)
        return self._projects[key]

    def source(self, asker: Node, path: str) -> SourceFile | None:
        """None for a file that cannot be read. Its own check reports that."""
        self.disk.journal.link(asker, file_node(path))
        if path not in self._sources:
            text = self.disk.text(path)
            try:
                self._keep(path, None if text is None else SourceFile(text, path))
            except UnreadableError:
                self._keep(path, None)
        self._consulted.add(self._sources[path])
        return self._sources[path]

    def checked_source(self, path: str, text: str) -> SourceFile:
        """The text to check need not be what is on disk, as in an editor."""
        self.disk.journal.begin_check(path)
        source = self._sources.get(path)
        if source and source.text == text:
            source.forget_trees()
            return source
        source = SourceFile(text, path)
        if path not in self._sources and self.disk.text(path) == text:
            self._sources[path] = source
            self._characters += len(text)
        return source

    def is_consulted(self, source: SourceFile) -> bool:
        """Whether the check of some other file has looked into it."""
        return source in self._consulted

    def sketch(self, source: SourceFile) -> Sketch:
        if source not in self._sketches:
            self._sketches[source] = Sketch(source)
        self._sketched_now.add(source)
        return self._sketches[source]

    def _drop_sketches(self, lines: int) -> None:
        """Those that have gone unused for longest."""
        sizes = self._sketch_sizes
        for source in self._sketched_now:
            self._sketched_lines -= sizes.pop(source, 0)
            sizes[source] = self._sketches[source].lines_read + 1
            self._sketched_lines += sizes[source]
        self._sketched_now.clear()
        while self._sketched_lines > lines:
            oldest = next(iter(sizes))
            self._sketched_lines -= sizes.pop(oldest)
            self._sketches.pop(oldest).close()
            if oldest not in self._with_syntax:
                oldest.shrink()

    def _forget(self, source: SourceFile) -> None:
        """Of a checked file that no other has looked into."""
        if is_named_for_tests(source) and self._sources.get(source.path) is source:
            # Hardly any file imports a test.
            del self._sources[source.path]
            self._characters -= len(source.text)
        if source in self._sketches:
            self._sketched_now.discard(source)
            self._sketched_lines -= self._sketch_sizes.pop(source, 0)
            self._sketches.pop(source).close()

    def _keep(self, path: str, source: SourceFile | None) -> None:
        self._sources[path] = source
        if source:
            self._characters += len(source.text)
            self._with_syntax[source] = len(source.text)
            self._characters_with_syntax += len(source.text)
        while self._characters_with_syntax > _MAX_CHARACTERS_WITH_SYNTAX:
            self._shrink(next(iter(self._with_syntax)))

    def _shrink(self, source: SourceFile) -> None:
        self._characters_with_syntax -= self._with_syntax.pop(source, 0)
        source.shrink()

    @property
    def _characters_of_models(self) -> int:
        """Every check may need all of these, so dropping them would only mean reading them again."""
        if self._characters <= _MAX_CHARACTERS:
            return 0
        sources = {
            each for project in self._projects.values() for each in vars(project).get("_model_sources", ())
        }
        return sum(len(each.text) for each in sources)

    def release(self, checked: SourceFile, consulted: list[SourceFile]) -> None:
        """End one file's check."""
        checked.forget_trees()
        self._shrink(checked)  # freed at once, a tree is still in the processor's cache
        if checked not in self._consulted:
            self._forget(checked)
        self._with_trees.update((each, each.parsed_lines) for each in consulted)
        is_full = self._characters > _MAX_CHARACTERS + self._characters_of_models
        if is_full or sum(self._with_trees.values()) > _MAX_PARSED_LINES:
            for source in self._with_trees:
                source.forget_trees()
            self._with_trees.clear()
        self._drop_sketches(0 if is_full else _MAX_SKETCHED_LINES)
        if is_full:
            self._sources, self._projects, self._characters = {}, {}, 0
            self._with_syntax, self._characters_with_syntax, self._consulted = {}, 0, set()
            gc.unfreeze()  # a run keeps what is long-lived out of the collector's sight
            gc.collect()
