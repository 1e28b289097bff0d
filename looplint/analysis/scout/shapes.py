"""What an expression may be. `None` stands for anything that leads to no code and no library."""

from __future__ import annotations

from typing import NamedTuple

from looplint.analysis.scout.sketches import Sketch


class Library(NamedTuple):
    """Something of a library, by its name in the tables."""

    name: str
    model: Sketch | None = None


class Defined(NamedTuple):
    """A function or a class. A method comes with what it was taken from."""

    sketch: Sketch
    receiver: Defined | Object | None = None


class Object(NamedTuple):
    kind: Sketch


class Package(NamedTuple):
    """A module or a package of the checked project."""

    stem: str
    name: str


class Items(NamedTuple):
    item: Shape


Shape = Library | Defined | Object | Package | Items
