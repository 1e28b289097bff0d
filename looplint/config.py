"""Settings: found per folder, read from TOML, and overridden by flags."""

import math
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

from looplint.choices import Choices
from looplint.declarations import Declarations, Wrappers
from looplint.errors import SettingsError, unknown
from looplint.paths import Patterns, absolute, relative
from looplint.reports import FORMATS
from looplint.selection import Selection, Selector, default_codes, parse_selectors
from looplint.source.text import CONFLICT_MARKERS, why_undecodable

_HEADING = "tool.looplint"
_OWN_NAME = re.compile(r"loop[-_]?lint", re.IGNORECASE)
_PLACE_IN_TOML = re.compile(r"\(at line (\d+), column \d+\)$")
_LONGEST_QUOTE = 100
# In the order of the fields of `Wrappers`.
_WRAPPER_KEYS = ("query-functions", "request-functions", "pause-functions", "stop-functions")
_DEFAULT_EXCLUDE = (
    *(".bzr", ".git", ".hg", ".svn"),
    *(".direnv", ".eggs", ".nox", ".tox", ".venv", "__pypackages__", "site-packages", "venv"),
    *(".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__"),
    *("_build", "dist", "node_modules"),
)


@dataclass(frozen=True, slots=True)
class Options:
    """What one source, a settings file or the flags, has said. None is silence."""

    selection: Selection = field(default_factory=Selection)
    exclude: Patterns | None = None
    extend_exclude: Patterns | None = None
    force_exclude: bool | None = None
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...] = ()
    output_format: str | None = None
    baseline: Path | Literal[False] | None = None
    declarations: Declarations = field(default_factory=Declarations)
    fixes: Choices = field(default_factory=Choices)


@dataclass(frozen=True, slots=True)
class Settings:
    """What holds for a file, once defaults, its settings file and the flags are put together."""

    codes: frozenset[str]
    excludes: tuple[Patterns, ...]
    force_exclude: bool
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...]
    output_format: str
    baseline: Path | None
    declarations: Declarations
    choices: Choices

    def ignored_in(self, path: str) -> set[str]:
        return {code for files, codes in self.per_file_ignores if files.covers(Path(path)) for code in codes}


class SettingsFinder:
    """Gives each folder the settings of the nearest pyproject.toml that has any."""

    def __init__(self, flags: Options, *, config: str | None = None, isolated: bool = False) -> None:
        self._flags = flags
        self._searches = config is None and not isolated
        self._fallback = _combine(Options() if config is None else _read_config(config), flags, Path.cwd())
        self._by_folder: dict[Path, Settings] = {}

    def for_folder(self, folder: Path) -> Settings:
        """`folder` is absolute."""
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder) if self._searches else self._fallback
        return self._by_folder[folder]

    def _find(self, folder: Path) -> Settings:
        if options := _read_pyproject(folder / "pyproject.toml"):
            return _combine(options, self._flags, folder)
        return self._fallback if folder == folder.parent else self.for_folder(folder.parent)


def _combine(file: Options, flags: Options, folder: Path) -> Settings:
    exclude = flags.exclude or file.exclude or Patterns.from_setting(folder, _DEFAULT_EXCLUDE)
    return Settings(
        codes=flags.selection.applied_to(file.selection.applied_to(default_codes())),
        excludes=tuple(filter(None, (exclude, file.extend_exclude, flags.extend_exclude))),
        force_exclude=bool(file.force_exclude if flags.force_exclude is None else flags.force_exclude),
        per_file_ignores=file.per_file_ignores + flags.per_file_ignores,
        output_format=flags.output_format or file.output_format or FORMATS[0],
        baseline=(file.baseline if flags.baseline is None else flags.baseline) or None,
        declarations=file.declarations,
        choices=file.fixes,
    )


def _read_pyproject(file: Path) -> Options | None:
    if not os.path.isfile(file):  # noqa: PTH113
        return None
    with _blaming(relative(file)):
        content = _content_of(file)
    # Another tool's broken file is not ours to refuse. Dropping NULs finds our name in UTF-16 too.
    if not _OWN_NAME.search(content.replace(b"\0", b"").decode("latin-1")):
        return None
    with _blaming(relative(file)):
        table = _looplint_table(_parse_toml(content))
        return None if table is None else parse_options(table, file.parent)


def _read_config(name: str) -> Options:
    with _blaming(name):
        document = _parse_toml(_content_of(Path(name)))
        table = _looplint_table(document)
        if table is None and absolute(name).name == "pyproject.toml":
            raise SettingsError(f"there is no `[{_HEADING}]` table")
        return parse_options(document if table is None else table, Path.cwd())


def _content_of(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise SettingsError(f"cannot read the file: {error.strerror}") from error


def _parse_toml(content: bytes) -> dict[str, Any]:
    lines = content.splitlines()
    try:
        return tomllib.loads(b"\n".join([*lines, b""]).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line, cause = why_undecodable(content, error)
        raise SettingsError(f"line {line} is not UTF-8, which TOML requires: {cause}") from error
    except tomllib.TOMLDecodeError as error:
        place = _PLACE_IN_TOML.search(str(error))
        faulty = lines[int(place[1]) - 1].decode().strip(" \t") if place else ""
        if place and faulty.startswith(CONFLICT_MARKERS):
            raise SettingsError(f"line {place[1]} is a merge conflict's marker") from error
        # Spelled in ASCII, a curly quote or a no-break space shows for what it is.
        shown = faulty[:_LONGEST_QUOTE].encode("ascii", "namereplace").decode()
        raise SettingsError(f"invalid TOML: {error}" + f": `{shown}`" * bool(shown)) from error
    except (RecursionError, ValueError) as error:
        raise SettingsError("invalid TOML: a value is too long or nested too deeply") from error


def _looplint_table(document: Mapping[str, Any]) -> Mapping[str, object] | None:
    tables = dict(document)
    for parent in ("tool", "tools"):
        if isinstance(document.get(parent), dict):
            tables |= {f"{parent}.{name}": table for name, table in document[parent].items()}
    for heading in tables:  # settings under a mistyped heading would be lost in silence
        if heading != _HEADING and _OWN_NAME.fullmatch(heading.rpartition(".")[2]):
            raise unknown("table", heading, [_HEADING])
    table = tables.get(_HEADING)
    if table is not None and not isinstance(table, dict):
        raise SettingsError(f"`{_HEADING}` must be a table, headed `[{_HEADING}]`")
    return table


def parse_options(table: Mapping[str, object], folder: Path, *, key_prefix: str = "") -> Options:
    """Check the keys and values of a table. Flags come this way too, with the `key_prefix` `--`."""
    parsers: dict[str, Callable[[object], Any]] = {
        "select": _selectors,
        "extend-select": _selectors,
        "ignore": _selectors,
        "exclude": lambda value: Patterns.from_setting(folder, _strings(value)),
        "extend-exclude": lambda value: Patterns.from_setting(folder, _strings(value)),
        "force-exclude": _boolean,
        "per-file-ignores": lambda value: _per_file_ignores(value, folder),
        "output-format": _output_format,
        "baseline": lambda value: _baseline(value, folder),
        "fixes": _choices,
        "source-roots": lambda value: _source_roots(value, folder),
        **dict.fromkeys(_WRAPPER_KEYS, _function_names),
    }
    values = {}
    for key, value in table.items():
        if key not in parsers:
            raise unknown("setting", key, parsers)
        with _blaming(key_prefix + key):
            values[key.replace("-", "_")] = parsers[key](value)
    selection = Selection(
        values.pop("select", None), values.pop("extend_select", ()), values.pop("ignore", ())
    )
    wrappers = [values.pop(key.replace("-", "_"), frozenset()) for key in _WRAPPER_KEYS]
    for (key, names), (other_key, others) in combinations(zip(_WRAPPER_KEYS, wrappers, strict=True), 2):
        if twice := names & others:
            raise SettingsError(f"`{min(twice)}` is in both {key} and {other_key}")
    declarations = Declarations(values.pop("source_roots", ()), Wrappers(*wrappers))
    return Options(selection, declarations=declarations, **values)


def _baseline(value: object, folder: Path) -> Path | Literal[False]:
    if value is False:
        return False
    if not (isinstance(value, str) and value) or "\0" in value:
        raise SettingsError(f"expected the path of a file, not {value!r}")
    return absolute(folder / value)


def _choices(value: object) -> Choices:
    if not isinstance(value, dict):
        raise SettingsError(f"expected a table such as {{ timeout = 10 }}, not {value!r}")
    kinds = {each.name.replace("_", "-"): each.type for each in fields(Choices)}
    for key, given in value.items():
        if key not in kinds:
            raise unknown("setting", key, kinds)
        with _blaming(key):
            if kinds[key] not in (int, float):
                _boolean(given)
            elif type(given) not in (int, kinds[key]) or not 0 < given < math.inf:
                raise SettingsError(
                    f"expected a {'whole ' * (kinds[key] is int)}number above 0, not {given!r}"
                )
    return Choices(**{key.replace("-", "_"): given for key, given in value.items()})


def _source_roots(value: object, folder: Path) -> tuple[str, ...]:
    roots = {name: absolute(folder / name) for name in _strings(value)}
    for name, root in roots.items():
        if not root.is_dir():
            raise SettingsError(f"`{name}` is not a folder")
    return tuple(map(str, roots.values()))


def _function_names(value: object) -> frozenset[str]:
    for name in _strings(value):
        first, *rest = name.split(".")
        is_any_receiver = first == "*" and len(rest) == 1
        if not (rest and all(map(str.isidentifier, rest)) and (is_any_receiver or first.isidentifier())):
            raise SettingsError(
                f"`{name}` is not a dotted name such as `shop.db.fetch`, `shop.db.Client.fetch` or `*.fetch`"
            )
    return frozenset(_strings(value))


def _strings(value: object) -> list[str]:
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise SettingsError(f"expected a list of strings, not {value!r}")
    return value


def _selectors(value: object) -> tuple[Selector, ...]:
    return parse_selectors(_strings(value))


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise SettingsError(f"expected true or false, not {value!r}")
    return value


def _output_format(value: object) -> str:
    if value not in FORMATS:
        raise unknown("format", str(value), FORMATS)
    return str(value)


def _per_file_ignores(value: object, folder: Path) -> tuple[tuple[Patterns, frozenset[str]], ...]:
    if not isinstance(value, dict):
        raise SettingsError(f'expected a table such as {{ "tests/*" = ["LL301"] }}, not {value!r}')
    ignores = []
    for glob, words in value.items():
        with _blaming(glob):
            if glob.startswith("!"):
                raise SettingsError("a `!` pattern has nothing to take back here; name the files to ignore")
            codes = frozenset(code for selector in _selectors(words) for code in selector.ignored_codes)
        ignores.append((Patterns.from_setting(folder, [glob]), codes))
    return tuple(ignores)


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}") from error
