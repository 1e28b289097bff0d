"""A notebook's JSON: its Python cells, and where each of their characters is stored."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import Any

from looplint.errors import UnreadableError

_CURE = "mend the notebook so that Jupyter opens it, or add it to `extend-exclude`"
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_STORED_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.")
_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)
_AFTER_LINE_END = re.compile(r"(?<=\n)")
_DECODER = json.JSONDecoder()


@dataclass
class StoredCell:
    number: int  # among all cells, Markdown included
    source: str | list[str]
    notebook: str
    start: int  # of the cell's object in `notebook`

    @cached_property
    def text(self) -> str:
        return "".join(self.source)

    @cached_property
    def _source_start(self) -> int:
        return _members(self.notebook, self.start)["source"]

    @cached_property
    def _strings(self) -> list[tuple[int, int]]:
        """For each string of the source, where it begins in `text` and in `notebook`."""
        if isinstance(self.source, str):
            return [(0, self._source_start + 1)]
        starts = (start + 1 for _, start in _values(self.notebook, self._source_start))
        return list(zip(accumulate(map(len, self.source), initial=0), starts, strict=False))

    def offset(self, index: int) -> int:
        """Where `text[index]` is stored. It is inside a string, even for the end of the text."""
        first, start = self._strings[bisect_right(self._strings, index, key=lambda each: each[0]) - 1]
        skipped = islice(_STORED_CHARACTER.finditer(self.notebook, start), index - first)
        return max((each.end() for each in skipped), default=start)

    def spelled(self, content: str, start: int, end: int) -> str:
        """What to store in place of `text[start:end]`. A list keeps its string for each line."""
        if "\r\n" in self.text:
            content = content.replace("\n", "\r\n")
        if isinstance(self.source, str):
            return self._escaped(content)
        lines = _AFTER_LINE_END.split(content)
        if end == len(self.text) and content.endswith("\n"):
            lines.pop()
        if start == len(self.text) and self.source[-1].endswith("\n"):
            lines.insert(0, "")
        indentation = self.notebook[self._source_start + 1 : self._strings[0][1] - 1]
        return f'",{indentation or " "}"'.join(map(self._escaped, lines))

    def _escaped(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=self.notebook.isascii())[1:-1]


def python_cells(notebook: str) -> list[StoredCell]:
    """Those that hold something. An empty file has none: editors make a new notebook so."""
    if not notebook.strip():
        return []
    document = _load(notebook)
    cells = document.get("cells") if isinstance(document, dict) else None
    if not isinstance(cells, list):
        if isinstance(document, dict) and "worksheets" in document:
            raise _refusal("it has a format before version 4", cure="open it in Jupyter, and save it again")
        raise _refusal("it has no list of `cells`")
    kernel = _setting(document, "kernelspec", "language") or _setting(document, "language_info", "name")
    if not _is_python(kernel):
        return []
    found = []
    stored = _values(notebook, _members(notebook, notebook.index("{"))["cells"])
    for number, (cell, start) in enumerate(stored, 1):
        fault = _fault_of(cell)
        if fault:
            raise _refusal(f"cell {number} {fault}", notebook.count("\n", 0, start) + 1)
        if cell["cell_type"] == "code" and _is_python(_setting(cell, "vscode", "languageId")):
            found.append(StoredCell(number, cell["source"], notebook, start))
    return [each for each in found if each.text]


def _load(notebook: str) -> Any:
    try:
        return json.loads(notebook)
    except json.JSONDecodeError as error:
        if marker := _CONFLICT_MARKER.search(notebook):
            line = notebook.count("\n", 0, marker.start()) + 1
            raise _refusal("it holds a merge conflict", line, cure="resolve the conflict") from error
        if notebook.startswith("version https://git-lfs"):
            raise _refusal("it is a pointer of Git LFS", cure="fetch it with `git lfs pull`") from error
        raise _refusal(f"invalid JSON: {error.msg}", error.lineno, error.colno) from error
    except RecursionError as error:
        raise _refusal("its JSON is nested too deeply") from error
    except ValueError as error:
        raise _refusal("it holds a number with too many digits") from error


def _fault_of(cell: object) -> str:
    if not (isinstance(cell, dict) and cell.get("cell_type") in ("code", "markdown", "raw")):
        return "has no `cell_type` of `code`, `markdown` or `raw`"
    source = cell.get("source")
    is_text = all(isinstance(each, str) for each in (source if isinstance(source, list) else [source]))
    return "" if is_text or cell["cell_type"] != "code" else "has no `source` that is text or a list of lines"


def _refusal(cause: str, line: int = 1, column: int = 1, *, cure: str = _CURE) -> UnreadableError:
    return UnreadableError(f"cannot read the notebook: {cause}", line, column, cure=cure)


def _setting(owner: Any, *keys: str) -> str:
    for key in ("metadata", *keys):
        owner = owner.get(key) if isinstance(owner, dict) else None
    return owner if isinstance(owner, str) else ""


def _is_python(language: str) -> bool:
    return not language or language.lower().startswith(("python", "ipython"))


def _values(text: str, start: int) -> Iterator[tuple[Any, int]]:
    """The items of the valid array that opens at `start`, or an object's keys and values, with offsets."""
    position = start + 1
    while (gap := _BETWEEN_VALUES.match(text, position)) and text[gap.end()] not in "]}":
        value, position = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end()


def _members(text: str, start: int) -> dict[str, int]:
    values = _values(text, start)
    return {key: offset for (key, _), (_, offset) in zip(values, values, strict=True)}
