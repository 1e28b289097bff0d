"""The analysis's one way to the file system. Each question is written in the journal, and can be asked again.

A question is no wider than its use, so that a new file in a folder does not outdate all who looked there.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from looplint.digests import digest, digest_of_data
from looplint.errors import UnreadableError
from looplint.source.journal import Journal, Node, file_node
from looplint.source.limits import read_bytes
from looplint.source.roots import Folders
from looplint.source.text import decoded

Extract = TypeVar("Extract")
_ABSENT = "absent"
_LOOKUPS: dict[str, Callable[..., object]] = {
    "roots": Folders.roots,
    "has module": Folders.has_module,
    "file of": Folders.file_of,
    "model files": Folders.model_files,
}


def _text(content: bytes | None) -> str | None:
    try:
        return None if content is None else decoded(content)
    except (SyntaxError, LookupError, UnicodeError):
        return None


@dataclass(frozen=True, slots=True)
class Survey(Generic[Extract]):
    """A little from each of many files. Who asks depends on that little, and not on the rest of them."""

    name: str
    files: Callable[[Folders, str], Iterable[str]]  # from a root
    extract: Callable[[str, str], Extract]  # from a path and its text; false if there is nothing
    ends_at_first: bool = False  # the first file that has something is all that is wanted
    decode: Callable[[bytes], str | None] = _text  # for files that are not Python


class Disk:
    def __init__(self) -> None:
        self.journal = Journal()
        # From a survey's file and content to the digest of its extract, which spares making that again.
        self.extract_digests: dict[str, str] = {}
        self._folders = Folders()
        self._just_read: dict[str, bytes | None] = {}
        self._answers: dict[Node, Any] = {}
        self._extracts: dict[str, Any] = {}
        self._present: dict[str, str] = {}  # the digests of the files that were read for `present_answer`

    def roots(self, asker: Node, folder: str) -> tuple[str, ...]:
        roots: tuple[str, ...] = self._look_up(asker, ("roots", folder))
        return roots

    def has_module(self, asker: Node, folder: str, name: str) -> bool:
        return bool(self._look_up(asker, ("has module", folder, name)))

    def file_of(self, asker: Node, stem: str) -> str | None:
        path: str | None = self._look_up(asker, ("file of", stem))
        return path

    def model_files(self, asker: Node, root: str) -> list[str]:
        paths: list[str] = self._look_up(asker, ("model files", root))
        return paths

    def content(self, path: str) -> tuple[bytes | None, str]:
        """With its digest. The caller links its asker to the file's node."""
        content = _content(path)
        found = _digest_of_content(content)
        self.journal.answer(file_node(path), found)
        self._just_read = {path: content}
        return content, found

    def text(self, path: str) -> str | None:
        """A check asks for the file that has just been read for it, which need not be read again."""
        if path not in self._just_read:
            self.content(path)
        return _text(self._just_read.pop(path))

    def survey(self, asker: Node, survey: Survey[Extract], root: str) -> dict[str, Extract]:
        """By path, the extracts that have something."""
        question = (survey.name, root)
        self.journal.link(asker, question)
        if question not in self._answers:
            keys = self._go_through(survey, root, known=self._extracts)
            self.journal.answer(question, self._digest_of_survey(keys))
            self.journal.page.extracts |= {key: self.extract_digests[key] for key in keys.values()}
            self._answers[question] = {path: found for path in keys if (found := self._extracts[keys[path]])}
        extracts: dict[str, Extract] = self._answers[question]
        return extracts

    def present_answer(self, question: Node, surveys: Iterable[Survey[Any]]) -> str | None:
        """The digest that the journal would get now. None for an unknown question."""
        kind, *arguments = question
        if kind == "file":
            (path,) = arguments
            if path not in self._present:
                self._present[path] = _digest_of_content(_content(path))
            return self._present[path]
        if kind in _LOOKUPS:
            return _digest_of_lookup(_LOOKUPS[kind](self._folders, *arguments))
        for survey in surveys:
            if survey.name == kind:
                return self._digest_of_survey(self._go_through(survey, arguments[0], self.extract_digests))
        return None

    def _look_up(self, asker: Node, question: Node) -> Any:
        self.journal.link(asker, question)
        if question not in self._answers:
            self._answers[question] = _LOOKUPS[question[0]](self._folders, *question[1:])
            self.journal.answer(question, _digest_of_lookup(self._answers[question]))
        return self._answers[question]

    def _go_through(self, survey: Survey[Any], root: str, known: dict[str, Any]) -> dict[str, str]:
        """Makes the extracts that are not known, and gives the key of each file's."""
        keys = {}
        for path in survey.files(self._folders, root):
            key = _key(survey, path, self._present[path]) if path in self._present else None
            if key is None or key not in known:
                content = _content(path)
                key = _key(survey, path, _digest_of_content(content))
            keys[path] = key
            if key not in known:
                found = self._extracts[key] = (
                    survey.extract(path, survey.decode(content or b"") or "") or None
                )
                self.extract_digests[key] = digest_of_data(found) if found else ""
            if survey.ends_at_first and self.extract_digests[key]:
                break
        return keys

    def _digest_of_survey(self, keys: dict[str, str]) -> str:
        return digest_of_data([(path, found) for path in keys if (found := self.extract_digests[keys[path]])])


def _key(survey: Survey[Any], path: str, content_digest: str) -> str:
    return digest(os.fsencode(f"{survey.name}\0{path}\0{content_digest}"))


def _digest_of_content(content: bytes | None) -> str:
    return _ABSENT if content is None else digest(content)


def _digest_of_lookup(answer: object) -> str:
    return str(answer) if answer is None or type(answer) is bool else digest(ascii(answer).encode())


def _content(path: str) -> bytes | None:
    try:
        return read_bytes(path)
    except (OSError, ValueError, UnreadableError):
        return None
