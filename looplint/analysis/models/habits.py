"""What a project does anywhere in its text, for the questions that no chain of calls can answer.

All its files are read once, and only when a finding hangs on the answer.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import field
from typing import Any

from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.source.disk import Survey
from looplint.source.loose import GAP, is_written
from looplint.source.roots import Folders, child

_SKIPPED = frozenset("site-packages node_modules __pycache__ venv build dist migrations tests locale".split())
_BRACKETS = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)"
_PREFETCH = re.compile(rf"refetch\w*(?:{GAP}{_BRACKETS}|\s*[:+]?=\s*[\[(][^\])]*)")
_LOADER = re.compile(rf"(?:(?:joined|selectin|subquery)load|contains_eager){GAP}{_BRACKETS}")
_WORD = re.compile(r"[^\W_]+(?:_[^\W_]+)*")
_USER_MODEL = re.compile(rf"AUTH_USER_MODEL{GAP}={GAP}\(?{GAP}[\"']([\w.]+)")
_SERIALIZER_CALL = re.compile(rf"(?<!class )\b(\w*Serializer\w*) *({_BRACKETS})")
_SERIALIZER_OF_VIEW = re.compile(
    rf"(?:serializer_class{GAP}=|return){GAP}\(?{GAP}(?:\w+\.)*(\w*Serializer\w*)[ )]*(?:#|$)", re.MULTILINE
)
_CLASS = re.compile(r"^\f*class ", re.MULTILINE)
_LISTS = re.compile(r"List|ModelViewSet")


@dataclass
class _Found:
    loaded_ahead: set[str] = field(default_factory=set)
    keeps_rows_on_commit: bool = False
    # For each serializer that is used, whether any use is for a list.
    serializers: dict[str, bool] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Habits:
    def __init__(self, survey: Callable[[Survey[Any]], list[Any]]) -> None:
        self._survey = survey

    def may_load_ahead(self, relation: str, text: str) -> bool:
        """Whether any query, in the project or in this text, names a relation as one to load."""
        return relation in _loaded_ahead(text) or relation in self._found.loaded_ahead

    def keeps_rows_on_commit(self, text: str) -> bool:
        return "expire_on_commit" in text or self._found.keeps_rows_on_commit

    def may_be_for_lists(self, serializer: str, text: str) -> bool:
        """False for a serializer that is used, and never for a list."""
        uses = [is_list for name, is_list in _serializer_uses(text) if name == serializer]
        uses += [self._found.serializers[serializer]] if serializer in self._found.serializers else []
        return not uses or any(uses)

    @cached_property
    def user_model(self) -> str:
        return "".join(self._survey(USER_MODEL)[:1])

    @cached_property
    def _found(self) -> _Found:
        found = _Found()
        for each in self._survey(HABITS):
            found.loaded_ahead |= each.loaded_ahead
            found.keeps_rows_on_commit |= each.keeps_rows_on_commit
            for name, is_list in each.serializers.items():
                found.serializers[name] = is_list or found.serializers.get(name, False)
        return found


def _files(folders: Folders, folder: str, depth: int = 0) -> Iterator[str]:
    listing = folders.listing(folder)
    if "pyvenv.cfg" in listing or "conda-meta" in listing or depth > 12:  # links may lead in a circle
        return
    for name, is_folder in sorted(listing.items()):
        if is_folder and name.isidentifier() and name not in _SKIPPED:
            yield from _files(folders, child(folder, name), depth + 1)
        elif name.endswith(".py") and not is_folder:
            yield child(folder, name)


def _found_in(path: str, text: str) -> _Found:
    found = _Found(_loaded_ahead(text), "expire_on_commit" in text)
    for name, is_list in _serializer_uses(text):
        found.serializers[name] = is_list or found.serializers.get(name, False)
    return found


HABITS = Survey("habits", _files, _found_in)
USER_MODEL = Survey(
    "user model", _files, lambda _, text: "".join(_USER_MODEL.findall(text)[:1]), ends_at_first=True
)


def _loaded_ahead(text: str) -> set[str]:
    calls = _PREFETCH.findall(text) + (_LOADER.findall(text) if "sqlalchemy" in text else [])
    return set(_WORD.findall(" ".join(calls)))


def _serializer_uses(text: str) -> Iterator[tuple[str, bool]]:
    if "Serializer" in text:
        yield from ((name, is_written("many=True", given)) for name, given in _SERIALIZER_CALL.findall(text))
        for view in _CLASS.split(text):
            is_list = bool(_LISTS.search(view.partition(":")[0]))
            yield from ((name, is_list) for name in _SERIALIZER_OF_VIEW.findall(view))
