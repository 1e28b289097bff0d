"""What a `for` runs over: endless, a few things fixed in the source, batches, or data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.effects import Change
from looplint.analysis.names import members
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import Class, Instance, name_of, number_of
from looplint.libraries import network, standard, vocabulary
from looplint.source.syntax import dotted_name, is_spread, last_name, positional, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

FEW = 12
_MAX_ALIASES = 5
_SETTINGS = frozenset({"connections", "choices"})


def is_endless(frame: Frame, node: cst.BaseExpression) -> bool:
    if not frame.module.may_count_for_ever or not _may_be_of_a_library(frame, node):
        return False
    if type(node) is not cst.Call:
        return name_of(frame.value(node)) in ("itertools.count()", "itertools.cycle()")
    target, given = frame.target(node), positional(node)
    name = name_of(target.callee)
    if name == "iter":
        return len(given) == 2 and name_of(frame.value(given[0])) in standard.CONSTANT_FACTORIES
    if name == "itertools.repeat":
        return len(node.args) == 1
    if name == "range":
        return any(name_of(frame.value(each)) in standard.UNREACHABLE_COUNTS for each in given)
    if name in ("enumerate", "tqdm.tqdm") and given:
        return is_endless(frame, given[0])
    return target.api.is_endless


def _may_be_of_a_library(frame: Frame, node: cst.BaseExpression) -> bool:
    """The scout tells without parsing the helpers that make a value."""
    names = dotted_name(node.func if type(node) is cst.Call else node)
    return not names or not frame.visit or frame.visit.may_be_of_a_library(names.split("."))


def asked_until_sentinel(frame: Frame, node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The `f` of `iter(f, sentinel)`, which the loop calls before each pass."""
    match node:
        case cst.Call(args=[cst.Arg(value=asked), _]) if (
            last_name(node) == "iter" == name_of(frame.target(node).callee)
        ):
            is_partial = (
                type(asked) is cst.Call and name_of(frame.target(asked).callee) == "functools.partial"
            )
            return asked.args[0].value if is_partial and type(asked) is cst.Call and asked.args else asked
    return None


def unwrapped(frame: Frame, node: cst.BaseExpression) -> Iterator[tuple[Frame, cst.BaseExpression]]:
    """An iterable, and then what it stands for: through `sorted(...)`, `.items()` and single assignments."""
    for _ in range(_MAX_ALIASES):
        yield frame, node
        if type(node) is cst.Call:
            if name_of(frame.target(node).callee) in standard.ITEM_WRAPPERS and positional(node):
                node = positional(node)[0]
            elif type(node.func) is cst.Attribute and last_name(node) in ("items", "keys", "values"):
                node = node.func.value
            else:
                return
        elif found := only_value(frame, node):
            frame, node = found
        else:
            return


def only_value(frame: Frame, node: cst.BaseExpression) -> tuple[Frame, cst.BaseExpression] | None:
    owner, name = None, last_name(node)
    if type(node) is cst.Name:
        owner = frame.owner(name)
    elif type(node) is cst.Attribute:
        holder = frame.value(node.value)
        if (
            isinstance(holder, Instance | Class)
            and holder.scope
            and not holder.scope.attribute_bindings(name)
        ):
            owner = frame.module.frame(holder.scope)
    bindings = [each for each in owner.scope.bindings(name) if each.how is not Bound.TO_TYPE] if owner else []
    match bindings:
        case [only] if only.how is Bound.TO_VALUE and only.position is None and owner:
            return (owner, only.node) if isinstance(only.node, cst.BaseExpression) else None
    return None


def is_few(frame: Frame, iterable: cst.BaseExpression) -> bool:
    """The number of items is set by the program, not by its data."""
    *_, (where, node) = unwrapped(frame, iterable)
    if unpack(node) or type(node) is cst.Dict:
        assert isinstance(node, cst.Tuple | cst.List | cst.Set | cst.Dict)
        return 0 < len(node.elements) <= FEW and not _is_filled_later(frame, iterable)
    if dotted_name(node):
        return last_name(node).isupper() or type(where.value(node)) is Class or last_name(node) in _SETTINGS
    count = range_length(where, node)
    return type(node) is cst.SimpleString or (count is not None and count <= FEW)


def _is_filled_later(frame: Frame, iterable: cst.BaseExpression) -> bool:
    name = last_name(iterable)
    is_local = type(iterable) is cst.Name and frame.scope.function and frame.scope.bindings(name)
    return bool(is_local) and any(
        write.place == (name,) and write.change is Change.GROW and step.region is not None
        for step in frame.graph.naming(name)
        for write in step.reading.writes
    )


def is_schema(frame: Frame, loop: cst.For | cst.CompFor) -> bool:
    """The items are models, tables or fields: the program sets their number, and no query spans them."""
    names = [dotted_name(node) or last_name(node) for _, node in unwrapped(frame, loop.iter)]
    names = [name if "_meta" in name else name.rpartition(".")[2] for name in names]
    names += [each.value for each in walk(loop.target) if type(each) is cst.Name]
    return any(vocabulary.is_schema(name) and not name.endswith(("_id", "_ids")) for name in names)


def counts_passes(frame: Frame, iterable: cst.BaseExpression) -> bool:
    return any(
        type(node) is cst.Call and where.target(node).api.counts_passes
        for where, node in unwrapped(frame, iterable)
    )


def range_arguments(frame: Frame, iterable: cst.BaseExpression) -> list[cst.BaseExpression] | None:
    for where, node in unwrapped(frame, iterable):
        if type(node) is cst.Call and name_of(where.target(node).callee) == "range" and not is_spread(node):
            return list(positional(node))
    return None


def range_length(frame: Frame, iterable: cst.BaseExpression) -> float | None:
    given = [number_of(frame.value(each)) for each in range_arguments(frame, iterable) or ()]
    known = [number for number in given if number is not None]
    if len(known) != len(given) or len(known) not in (1, 2):
        return None
    return known[-1] - sum(known[:-1])


def is_batches(frame: Frame, loop: cst.For | cst.CompFor) -> bool:
    """Each item is itself many: a chunk of keys or a page of rows."""
    if len(range_arguments(frame, loop.iter) or ()) == 3:
        return True
    sources = [node for _, node in unwrapped(frame, loop.iter)]
    if any(last_name(node) in network.STREAM_METHODS for node in sources):
        return False  # the pieces of one download are items, however they are named
    if isinstance(members.item(frame.value(loop.iter)), Instance):
        return False  # rows, even if their model is called `Page`
    splits = any(
        type(node) is cst.Call and len(node.args) == 2 and vocabulary.is_batch(last_name(node))
        for node in sources
    )
    targets = [each.value for each in walk(loop.target) if type(each) is cst.Name]
    return (
        splits
        or any(vocabulary.is_batches(last_name(node)) for node in sources)
        or any(vocabulary.is_batch(name) and not name.endswith(("_id", "_pk")) for name in targets)
    )
