"""Short names for contents, the same in every process."""

import hashlib
import json
from dataclasses import fields, is_dataclass


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def digest_of_data(data: object) -> str:
    """Of what JSON can hold, with sets and dataclasses as well."""
    return digest(json.dumps(data, default=plain).encode())


def plain(value: object) -> object:
    """For `json.dumps`: a dataclass is the list of its fields."""
    if is_dataclass(value):
        return [getattr(value, each.name) for each in fields(value)]
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"a {type(value).__name__} is not plain data")
