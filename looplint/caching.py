"""A quicker `cached_property`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        """Python 3.11's takes a lock on each first read, and most facts are read only once or twice."""

        def __init__(self, function: Callable[[Any], object]) -> None:
            self._function = function
            self._name = function.__name__

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            value = self._function(instance)
            try:  # asking for `__dict__` would slow all its attributes
                setattr(instance, self._name, value)
            except AttributeError:  # a frozen dataclass
                object.__setattr__(instance, self._name, value)
            return value


__all__ = ["cached_property"]
