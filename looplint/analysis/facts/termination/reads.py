"""Which calls read a stream, and what each gives at its end."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.names.values import Constant, External, Origin, name_of
from looplint.deferred import dataclass
from looplint.libraries import streams
from looplint.libraries.streams import End
from looplint.source.syntax import argument, is_spread, last_name, positional

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_VALUES: dict[End, bytes | str | int] = {End.BYTES: b"", End.TEXT: "", End.EITHER: "", End.ZERO: 0}


@dataclass(frozen=True)
class Read:
    end: End
    # Only its name says that it reads a file, so an empty result may mean "not yet".
    is_doubtful: bool = False

    @property
    def value(self) -> bytes | str | int:
        return _VALUES[self.end]

    def __str__(self) -> str:
        return "an empty string" if self.end is End.EITHER else f"`{self.value!r}`".replace("'", '"')


def read_of(frame: Frame, function: cst.BaseExpression, *, has_size: bool) -> Read | None:
    """What calling a function does, if that is a read which does not raise at the end."""
    callee = frame.value(function)
    if type(callee) is External:
        end = streams.ENDS.get(callee.name)
        is_datagram = callee.name.startswith("socket.") and _may_be_datagram(frame, callee.origin)
        return Read(_settled(end, callee.origin)) if end and not is_datagram else None
    if callee or type(function) is not cst.Attribute or frame.value(function.value):
        return None
    method = function.attr.value
    if end := streams.ENDS.get(f"{_unpacked_type(frame, function.value)}.{method}"):
        return Read(end)
    needs_size, end = streams.BY_SHAPE.get(method, (False, None))
    if end is None or (needs_size and not has_size) or _may_be_lookalike(frame, function.value):
        return None
    holder = last_name(function.value).strip("_")
    is_reader = holder.endswith(streams.ASYNC_READER) and frame.module.imports("asyncio")
    is_sure = method in streams.SOCKET_READS or holder in streams.PIPES or is_reader
    return Read(end, is_doubtful=not is_sure)


def read_by(frame: Frame, node: cst.CSTNode) -> Read | None:
    """The node is a call, or the `f` of `iter(f, sentinel)`."""
    if type(node) is cst.Call:
        return read_of(frame, node.func, has_size=bool(positional(node)))
    return read_of(frame, node, has_size=True) if type(node) is cst.Attribute else None


def _unpacked_type(frame: Frame, stream: cst.BaseExpression) -> str:
    """Of `reader` in `reader, writer = await asyncio.open_connection(...)`."""
    match frame.scope.bindings(stream.value) if type(stream) is cst.Name else []:
        case [only] if only.position == 0:
            made = only.node.expression if type(only.node) is cst.Await else only.node
            if type(made) is cst.Call:
                return streams.FIRST_OF_PAIR.get(name_of(frame.value(made.func)), "")
    return ""


def _may_be_datagram(frame: Frame, origin: Origin | None) -> bool:
    if origin is None:
        return frame.module.source.index.shows(streams.DATAGRAMS)
    kind = argument(origin.node, "type", 1) if last_name(origin.node) == "socket" else None
    return kind is not None and last_name(kind) != "SOCK_STREAM"


def _may_be_lookalike(frame: Frame, stream: cst.BaseExpression) -> bool:
    return (
        streams.is_lookalike(last_name(stream))
        or frame.module.imports(*streams.LOOKALIKES)
        or _may_be_datagram(frame, None)
    )


def _settled(end: End, origin: Origin | None) -> End:
    """Bytes or text, by how the stream was opened."""
    if end in _VALUES:
        return end
    if origin is None or is_spread(origin.node):
        return End.EITHER
    if end is End.BY_PIPE:
        given = [
            origin.frame.value(each) for name in streams.TEXT_OPTIONS if (each := argument(origin.node, name))
        ]
        known = [each.value for each in given if type(each) is Constant]
        return End.TEXT if any(known) else End.BYTES if len(known) == len(given) else End.EITHER
    node = argument(origin.node, "mode", 1)
    mode = origin.frame.value(node) if node else Constant("r")
    if type(mode) is not Constant or not isinstance(mode.value, str) or "{" in mode.value:
        return End.EITHER
    is_binary = "b" in mode.value if end is End.BY_MODE else "t" not in mode.value
    return End.BYTES if is_binary else End.TEXT
