"""What the arguments of a call, or of its client's constructor, say about a time limit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pacing import origins
from looplint.analysis.names import iterables, usage
from looplint.analysis.names.values import NONE, Constant, External, Origin, Value
from looplint.deferred import dataclass
from looplint.libraries import network
from looplint.libraries.api import Timeout
from looplint.source.syntax import argument, is_spread, last_name, unpack

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame


@dataclass(frozen=True)
class Unlimited:
    # The argument that turns the limit off, if one does.
    switch: cst.CSTNode | None = None
    # Where the client was made, if the limit belongs there.
    client: cst.Call | None = None
    # The versions in which there is no default, if others have one.
    versions: str = ""


def given(frame: Frame, node: cst.Call, timeout: Timeout) -> list[cst.BaseExpression]:
    found = [argument(node, keyword) for keyword in timeout.keywords]
    if timeout.position is not None:
        found.append(argument(node, None, timeout.position))
    if timeout.copied_by and (copy := _call_in_chain(node.func, timeout.copied_by)) and not any(found):
        found = [argument(copy, keyword) for keyword in timeout.keywords]
    return [each for each in found if each and (timeout.none_removes or frame.value(each) != NONE)]


def _call_in_chain(node: cst.CSTNode, name: str) -> cst.Call | None:
    while type(node) is cst.Attribute:
        node = node.value
    return node if type(node) is cst.Call and last_name(node) == name else None


def are_off(frame: Frame, limits: list[cst.BaseExpression], timeout: Timeout) -> bool:
    return all(
        _is_off(frame, each) or (timeout.zero_removes and frame.value(each) == Constant(0)) for each in limits
    )


def _is_off(frame: Frame, limit: cst.BaseExpression) -> bool:
    """`(5, None)` limits the connection and still waits for ever for the answer."""
    for where, node in iterables.unwrapped(frame, limit):
        if pair := unpack(node):
            return where.value(pair[-1]) == NONE
    value = frame.value(limit)
    return value == NONE or _leaves_reads_open(value) or _is_none_by_default(frame, limit)


def _is_none_by_default(frame: Frame, limit: cst.BaseExpression) -> bool:
    """`self.timeout`, which only ever gets a constructor's `timeout=None`."""
    values = origins.assigned(frame, limit) if type(limit) is cst.Attribute else []
    if len(values) != 1:
        return False
    where, given = values[0]
    name = last_name(given)
    if where.scope.name != "__init__" or not where.is_none_by_default(given):
        return False
    is_set_again = sum(use.is_assigned for use in usage.uses(where.module, last_name(limit))) > 1
    if is_set_again or len(where.scope.bindings(name)) > 1:
        return False
    # With no construction in sight, the limit is the caller's to set.
    return any(usage.keeps_default(where, name))


def _leaves_reads_open(value: Value | None) -> bool:
    if type(value) is not External or value.origin is None or is_spread(value.origin.node):
        return False
    if (kind := network.LIMIT_OBJECTS.get(value.name)) is None:
        return False
    frame, node = value.origin.frame, value.origin.node
    limits = [each for parameter in kind.parameters if (each := argument(node, *parameter))]
    if kind.first_decides:
        return bool(limits) and frame.value(limits[0]) == NONE
    return all(frame.value(each) == NONE for each in limits)


def of_client(origin: Origin, imported_from: str) -> Unlimited | None:
    """None if the client has a limit, or may have one."""
    frame, node, setting = origin.frame, origin.node, origin.api.timeout
    if setting is None or is_spread(node):
        return None
    if held_by := next(filter(None, (argument(node, *each) for each in setting.held_by)), None):
        holder = frame.value(held_by)
        made = holder.origin if type(holder) is External else None
        return of_client(made, imported_from) if made and made != origin else None
    if limits := given(frame, node, setting):
        return Unlimited(limits[0], node) if are_off(frame, limits, setting) else None
    if setting.has_default or (setting.in_address and _may_be_in_address(frame, node)):
        return None
    if setting.default_since is None:
        return Unlimited(client=node)
    distribution, version = setting.default_since
    # A fork that the tables know under the same name has versions of its own.
    if imported_from == distribution and frame.module.program.pins_below(distribution, version, node):
        return Unlimited(client=node, versions=f"{distribution} before {version}")
    return None


def _may_be_in_address(frame: Frame, node: cst.Call) -> bool:
    addresses = (argument(node, keyword, 0) for keyword in network.ADDRESS_KEYWORDS)
    return any(
        type(address) is not Constant or any(word in str(address.value).lower() for word in ("timeout", "{}"))
        for address in map(frame.value, filter(None, addresses))
    )
