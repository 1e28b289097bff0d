"""What a project's lock files, requirement files and manifests ask for, as pip spells it."""

import io
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from configparser import ConfigParser
from configparser import Error as ConfigError
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from looplint.source.disk import Survey
from looplint.source.roots import Folders, child

_Reader = Callable[[str], Iterator[str]]
_LIST = re.compile(r"(?:.*[-_.])?(?:requirements|constraints)(?:[-_.].*)?\.(?:txt|in)")
_AFTER_A_REQUIREMENT = re.compile(r"\s(?:#|--).*|\\$")
_SETUP_LIST = re.compile(r"install_requires\s*=\s*\[(.*?)\]\s*[,)\n]", re.DOTALL)
_QUOTED = re.compile(r"""(["'])(.+?)\1""")
_POETRY_RANGE = re.compile(r"([~^]?)\s*(\d[\w.*]*)")


@dataclass(frozen=True)
class Broken:
    """A file whose requirements cannot be made out."""

    name: str
    cause: str


def _lock_files(folders: Folders, root: str) -> Iterator[str]:
    return (child(root, name) for name in _LOCKS if name in folders.listing(root))


def _list_files(folders: Folders, root: str) -> Iterator[str]:
    for name, is_folder in sorted(folders.listing(root).items()):
        path = child(root, name)
        if name == "requirements" and is_folder:
            yield from (
                child(path, each) for each in sorted(folders.listing(path)) if each.endswith((".txt", ".in"))
            )
        elif name in _MANIFESTS or _LIST.fullmatch(name):
            yield path


def _text(content: bytes) -> str:
    """Requirements are ASCII, so a comment in some other encoding need not cost the file."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), errors="replace").read()


def _requirements(path: str, text: str) -> list[str] | Broken:
    name = PurePath(path).name
    if name in _LOCKS and not text:
        return Broken(name, "it is empty or cannot be opened")
    return _read(name, _LOCKS.get(name) or _MANIFESTS.get(name, _of_lines), text)


def _read(name: str, reader: _Reader, text: str) -> list[str] | Broken:
    try:
        return list(filter(None, reader(text)))
    except (ValueError, ConfigError) as error:
        return Broken(name, str(error).partition("\n")[0].rstrip("."))
    except (TypeError, AttributeError, RecursionError):
        return Broken(name, "it is not laid out as such a file is")


def _needed_to_run(path: str, text: str) -> list[str]:
    """Only the form of a fix hangs on these, and its plain form is right for any project."""
    found = _read(path, _of_pyproject_without_extras, text)
    return [] if isinstance(found, Broken) else found


LOCKED = Survey("locked", _lock_files, _requirements, decode=_text)
LISTED = Survey("listed", _list_files, _requirements, decode=_text)
# What a project needs in order to run, as opposed to its tools and extras.
NEEDED_TO_RUN = Survey(
    "needed to run", lambda _, root: [child(root, "pyproject.toml")], _needed_to_run, decode=_text
)


def _of_lines(text: str) -> Iterator[str]:
    return (_AFTER_A_REQUIREMENT.sub("", line).strip() for line in text.splitlines())


def _of_toml_lock(text: str) -> Iterator[str]:
    lock = tomllib.loads(text)
    for package in lock.get("package") or lock.get("packages") or ():
        yield f"{package.get('name')}=={package.get('version')}"


def _of_pipfile_lock(text: str) -> Iterator[str]:
    for name, package in json.loads(text).get("default", {}).items():
        yield f"{name}{package.get('version', '')}"


def _of_pyproject_without_extras(text: str) -> Iterator[str]:
    settings = tomllib.loads(text)
    yield from map(str, settings.get("project", {}).get("dependencies", ()))
    yield from _of_table(settings.get("tool", {}).get("poetry", {}).get("dependencies", {}))


def _of_pyproject(text: str) -> Iterator[str]:
    yield from _of_pyproject_without_extras(text)
    for group in tomllib.loads(text).get("project", {}).get("optional-dependencies", {}).values():
        yield from map(str, group)


def _of_pipfile(text: str) -> Iterator[str]:
    return _of_table(tomllib.loads(text).get("packages", {}))


def _of_table(table: dict[str, Any]) -> Iterator[str]:
    for name, wanted in table.items():
        allowed = str(wanted.get("version", "") if isinstance(wanted, dict) else wanted)
        if found := _POETRY_RANGE.fullmatch(allowed):
            parts = found[2].split(".")
            kept = {"^": 2 if parts[0] == "0" else 1, "~": 2}.get(found[1])
            allowed = f"=={'.'.join(parts[:kept])}.*" if kept else f"=={found[2]}"
        yield f"{name} {allowed}"


def _of_setup_cfg(text: str) -> Iterator[str]:
    settings = ConfigParser(interpolation=None)
    settings.read_string(text)
    return _of_lines(settings.get("options", "install_requires", fallback=""))


def _of_setup_py(text: str) -> Iterator[str]:
    """Only a literal list can be read, since the file is never run."""
    for listed in _SETUP_LIST.findall(text):
        for line in _of_lines(listed):
            yield from (found[2] for found in _QUOTED.finditer(line) if not line.startswith("#"))


_LOCKS: dict[str, _Reader] = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), _of_toml_lock),
    "Pipfile.lock": _of_pipfile_lock,
}
_MANIFESTS: dict[str, _Reader] = {
    "pyproject.toml": _of_pyproject,
    "Pipfile": _of_pipfile,
    "setup.cfg": _of_setup_cfg,
    "setup.py": _of_setup_py,
}
