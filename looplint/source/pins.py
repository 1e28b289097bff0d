"""Which versions of its dependencies a project allows, as its lock and requirement files say."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import Specifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from looplint.source.dependencies import Broken

_NAME = re.compile(r"\s*([\w.-]+)")


class Pins:
    def __init__(self, sources: Iterable[Collection[list[str] | Broken]]) -> None:
        """Each source is the requirements of some files. The first that names a distribution decides."""
        self._sources: list[dict[str, list[SpecifierSet]]] = []
        self._broken: list[list[Broken]] = []
        for files in sources:
            self._sources.append(_allowed(line for each in files if isinstance(each, list) for line in each))
            self._broken.append([each for each in files if isinstance(each, Broken)])

    def broken_files(self, distribution: str) -> Iterator[Broken]:
        """Those that might have had a say in its version."""
        for allowed, broken in zip(self._sources, self._broken, strict=True):
            yield from broken
            if canonicalize_name(distribution) in allowed:
                return

    def is_below(self, distribution: str, version: str) -> bool:
        """Whether the project names the distribution, and allows only versions before this one."""
        name, limit = canonicalize_name(distribution), Version(version)
        ranges = next((each[name] for each in self._sources if name in each), [])
        below = [any(_excludes_from(clause, limit) for clause in each) for each in ranges]
        # An open range beside a pin is what the pin was compiled from. Two pins may disagree.
        others = (each for each, is_below in zip(ranges, below, strict=True) if not is_below)
        return any(below) and not any(_starts_at(clause, limit) for each in others for clause in each)


def names_in(requirements: Iterable[str]) -> set[str]:
    """Also of those whose versions are spelled in a way that only Poetry knows."""
    return {canonicalize_name(found[1]) for each in requirements if (found := _NAME.match(each))}


def _allowed(requirements: Iterable[str]) -> dict[str, list[SpecifierSet]]:
    found: dict[str, list[SpecifierSet]] = defaultdict(list)
    for line in requirements:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue  # an option, a path or a comment
        found[canonicalize_name(requirement.name)].append(requirement.specifier)
    return found


def _version_in(clause: Specifier) -> Version | None:
    try:
        return Version(Version(clause.version.removesuffix(".*")).base_version)
    except InvalidVersion:
        return None


def _excludes_from(clause: Specifier, limit: Version) -> bool:
    """Whether the clause rules out the limit and all that follows it."""
    version = _version_in(clause)
    if version is None or clause.operator in (">", ">=", "!="):
        return False
    if clause.operator == "<":
        return version <= limit
    return version < limit and not clause.contains(limit)


def _starts_at(clause: Specifier, limit: Version) -> bool:
    version = _version_in(clause)
    return version is not None and clause.operator not in ("<", "<=", "!=") and version >= limit
