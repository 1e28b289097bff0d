"""A quicker `Enum`, for the few whose members the analysis names millions of times.

Python 3.11 takes four times as long to fetch a member of a real one as any other attribute. These members
have a name and an identity, and nothing more.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from enum import Enum, auto
else:

    class auto:
        pass

    class Enum:
        def __init_subclass__(cls) -> None:
            cls.__members__ = {name: cls(name) for name, value in vars(cls).items() if type(value) is auto}
            for name, member in cls.__members__.items():
                setattr(cls, name, member)

        def __init__(self, name: str) -> None:
            self.name = name

        def __repr__(self) -> str:
            return f"{type(self).__name__}.{self.name}"


__all__ = ["Enum", "auto"]
