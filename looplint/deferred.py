"""A `dataclass` that gets its methods with its first instance.

Compiling them takes a millisecond for each class, and a run uses few of the classes that it imports. It is
not for a class that is pickled, or given to `fields`, since neither goes through `__init__`.
"""

import dataclasses
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataclasses import dataclass
else:
    _WAITING: dict[type, dict[str, bool]] = {}

    def dataclass(kind: type | None = None, /, **options: bool) -> Any:
        if kind is None:
            return lambda kind: dataclass(kind, **options)
        if options.get("slots") or "__init__" in vars(kind):  # slots make another class, so they cannot wait
            _finish(kind)
            return dataclasses.dataclass(kind, **options)

        def first_init(self: object, /, *arguments: object, **keywords: object) -> None:
            _finish(kind)
            kind.__init__(self, *arguments, **keywords)

        _WAITING[kind] = options
        kind.__init__ = first_init
        return kind

    def _finish(kind: type) -> None:
        for each in reversed(kind.__mro__):
            if each in _WAITING:
                del each.__init__
                dataclasses.dataclass(each, **_WAITING.pop(each))


__all__ = ["dataclass"]
