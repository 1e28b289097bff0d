"""Where a file's imports lead. It is decided by the file system, never by the files of a run."""

import os
from collections.abc import Iterator
from pathlib import Path

_PROJECT_MARKS = ("pyproject.toml", "setup.py", "manage.py", ".git")
_NOT_THE_PROJECT = frozenset("site-packages node_modules __pycache__ venv build dist LC_MESSAGES".split())


class Folders:
    """Listings, each read once in a run."""

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, bool]] = {}
        self._links: set[str] = set()
        self._model_files: dict[str, list[str]] = {}

    def listing(self, folder: str) -> dict[str, bool]:
        """Each name, and whether it is a folder. What cannot be listed is empty."""
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    self._listings[folder] = {
                        entry.name: self._leads_to_folder(entry) if entry.is_symlink() else entry.is_dir()
                        for entry in entries
                    }
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]

    def _leads_to_folder(self, link: os.DirEntry[str]) -> bool:
        self._links.add(link.path)
        try:
            return link.is_dir()
        except OSError:  # a link that leads in a circle
            return False

    def roots(self, folder: str) -> tuple[str, ...]:
        """The folders in which an absolute import is looked up, for the files of one folder."""
        package_root = next(
            (each for each in upwards(folder) if "__init__.py" not in self.listing(each)), None
        )
        package_root = package_root or Path(folder).anchor
        project = self.project_root(folder) or package_root
        src = [child(project, "src")] if self.listing(project).get("src") else []
        return tuple(dict.fromkeys([package_root, project, *src]))

    def project_root(self, folder: str) -> str | None:
        marked = (
            each for each in upwards(folder) if not self.listing(each).keys().isdisjoint(_PROJECT_MARKS)
        )
        return next(marked, None)

    def has_module(self, folder: str, name: str) -> bool:
        listing = self.listing(folder)
        return f"{name}.py" in listing or listing.get(name, False)

    def file_of(self, stem: str) -> str | None:
        """A module's file. A folder with no `__init__.py` has none."""
        folder, _, name = stem.rpartition(os.sep)
        if self.listing(folder or os.sep).get(name) and "__init__.py" in self.listing(stem):
            return child(stem, "__init__.py")
        return f"{stem}.py" if f"{name}.py" in self.listing(folder or os.sep) else None

    def model_files(self, root: str) -> list[str]:
        """Each `models.py`, and each file in a `models/`, in a fixed order."""
        if root not in self._model_files:
            self._model_files[root] = list(self._models_below(root, is_of_models=False))
        return self._model_files[root]

    def _models_below(self, folder: str, *, is_of_models: bool) -> Iterator[str]:
        listing = self.listing(folder)
        if "pyvenv.cfg" in listing or "conda-meta" in listing:
            return
        for name, is_folder in sorted(listing.items()):
            if not is_folder:
                if name == "models.py" or (is_of_models and name.endswith(".py")):
                    yield child(folder, name)
            elif (
                name.isidentifier()
                and name not in _NOT_THE_PROJECT
                and child(folder, name) not in self._links
            ):
                yield from self._models_below(
                    child(folder, name), is_of_models=is_of_models or name == "models"
                )


def child(folder: str, name: str) -> str:
    return f"{folder.rstrip(os.sep)}{os.sep}{name}"


def parent(path: str) -> str:
    return os.path.dirname(path)  # noqa: PTH120


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := parent(folder)):
        yield folder
