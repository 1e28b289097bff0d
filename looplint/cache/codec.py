"""From JSON back to dataclasses and tuples, led by their annotations. The data never names a type."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_Decoder = Callable[[Any], Any]


@cache
def decoder(kind: Any) -> _Decoder:
    """The inverse of `json.dumps` with `digests.plain`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (str, int, bool):
        return lambda value: value
    if origin is UnionType:
        (present,) = (decoder(each) for each in arguments if each is not NoneType)
        return lambda value: None if value is None else present(value)
    if origin is list or (origin is tuple and arguments[-1] is Ellipsis):
        item = decoder(arguments[0])
        return lambda values: origin(map(item, values))
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        parts = [decoder(each) for each in get_type_hints(kind).values()]
        return lambda values: kind(*(part(value) for part, value in zip(parts, values, strict=True)))
    raise TypeError(f"the cache cannot hold a {kind}")
