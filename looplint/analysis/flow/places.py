"""A place is something that code reads and writes: `n`, `self.pos`, `params["page"]`."""

import libcst as cst

Place = tuple[str, ...]
ANY_ITEM = "[]"


def place_of(node: cst.CSTNode | None) -> Place | None:
    if type(node) is cst.Name:
        return (node.value,)
    parts: list[str] = []
    while type(node) is not cst.Name:
        if type(node) is cst.Attribute:
            parts.append(node.attr.value)
        elif type(node) is cst.Subscript:
            parts.append(item_of(node))
        else:
            return None
        node = node.value
    return (node.value, *reversed(parts))


def item_of(node: cst.Subscript) -> str:
    index = node.slice[0].slice
    return item_named(index.value) if type(index) is cst.Index else ANY_ITEM


def item_named(key: cst.CSTNode) -> str:
    return f'["{key.raw_value}"]' if type(key) is cst.SimpleString else ANY_ITEM


def overlaps(one: Place, other: Place) -> bool:
    """Whether a write to one can show in the other."""
    for a, b in zip(one, other, strict=False):
        if a != b and not (a[0] == b[0] == "[" and ANY_ITEM in (a, b)):
            return False
    return True


def contains(outer: Place, inner: Place) -> bool:
    return len(outer) <= len(inner) and overlaps(outer, inner)


def has_attribute(place: Place) -> bool:
    return any(part[0] != "[" for part in place[1:])


def keys_of(parts: Place) -> list[str]:
    return [part for part in parts if part.startswith('["')]


def spell(place: Place) -> str:
    parts = ("[...]" if part == ANY_ITEM else part if part[0] == "[" else f".{part}" for part in place[1:])
    return place[0] + "".join(parts)
