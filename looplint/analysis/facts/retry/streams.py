"""The files and one-shot iterators inside an argument."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Graph, Step
from looplint.analysis.flow.places import Place, place_of, spell
from looplint.analysis.names import usage
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Function, name_of
from looplint.deferred import dataclass
from looplint.libraries import payloads
from looplint.source.syntax import argument, children, last_name, literal_text, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_MAX_WRAPPINGS = 4
_DISPLAYS = (cst.Dict, cst.List, cst.Tuple, cst.Element, cst.DictElement, cst.StarredDictElement, cst.Await)


@dataclass(frozen=True)
class Stream:
    place: Place
    origin: cst.CSTNode  # where it is opened or made
    is_file: bool
    holders: tuple[Place, ...]  # itself, and the containers that it is sent in
    is_wrapped: bool = False

    @property
    def can_be_rewound(self) -> bool:
        """Its place is the file itself, and not a form or a dict that holds one."""
        return self.is_file and not self.is_wrapped

    def __str__(self) -> str:
        return spell(self.place)


def inside(frame: Frame, node: cst.CSTNode, repeated: Collection[Step], depth: int = 0) -> Iterator[Stream]:
    """The streams that sending a value reads to their end, and that the `repeated` steps do not make."""
    if depth > _MAX_WRAPPINGS:
        return
    if place := place_of(node):
        yield from _held_by(frame, place, repeated, depth)
    else:
        for part in _parts(frame, node):
            yield from inside(frame, part, repeated, depth)


def _parts(frame: Frame, node: cst.CSTNode) -> list[cst.CSTNode]:
    """What goes into a value whole."""
    if isinstance(node, _DISPLAYS):
        return children(node)
    if isinstance(node, cst.ListComp | cst.DictComp):
        return [node.for_in.iter, node.value if isinstance(node, cst.DictComp) else node.elt]
    if type(node) is not cst.Call:
        return []
    if type(node.func) is cst.Attribute and last_name(node) in payloads.READS_ALL and not node.args:
        return [node.func.value]
    is_wrapper = (
        name_of(frame.target(node).callee) in payloads.WRAPPERS or last_name(node) in payloads.ENCODERS
    )
    return [each.value for each in node.args] if is_wrapper else []


def _held_by(frame: Frame, place: Place, repeated: Collection[Step], depth: int) -> Iterator[Stream]:
    writes = [
        write
        for write in frame.graph.writes_to(place[0])
        if write.place[: len(place)] == place and write.change is Change.SET
    ]
    whole = [write for write in writes if write.place == place]
    if len(whole) > 1 and not all(write.step in repeated for write in whole):
        return  # such as `body = body.read()`
    if not whole and len(place) == 1:
        yield from _given(frame, place, depth)
    if whole and whole[0].step not in repeated and last_name(whole[0].value) in payloads.ENCODERS:
        yield from _added_to(frame, place, repeated, depth)
    for write in writes:
        value = _value(write)
        if value is None:
            continue
        if write.step in repeated:
            found = inside(frame, value, repeated, depth + 1)
        else:
            found = _made(frame, write.place, value, repeated, depth)
        yield from (replace(each, holders=(*each.holders, place)) for each in found)


def _added_to(frame: Frame, form: Place, repeated: Collection[Step], depth: int) -> Iterator[Stream]:
    """The streams that are put into a form after it is made."""
    for call in (call for step in frame.graph.steps for call in step.reading.calls):
        if (
            call.name == payloads.ADDS_FIELD
            and place_of(call.receiver) == form
            and type(call.node) is cst.Call
        ):
            for each in call.node.args:
                found = _wrapped(form, _made(frame, form, each.value, repeated, depth))
                yield from (replace(stream, holders=(*stream.holders, form)) for stream in found)


def _value(write: Write) -> cst.BaseExpression | None:
    return write.node.item if type(write.node) is cst.WithItem else write.value


def _made(
    frame: Frame, place: Place, node: cst.CSTNode, repeated: Collection[Step], depth: int
) -> Iterator[Stream]:
    """The streams in a value that is made once, before the tries."""
    is_file = _kind(frame, node, place)
    if is_file is not None:
        yield Stream(place, node, is_file, (place,))
    elif place_of(node):
        yield from inside(frame, node, repeated, depth + 1)
    elif last_name(node) not in payloads.READS_ALL | payloads.COPIES:
        for part in _parts(frame, node)[isinstance(node, cst.ListComp | cst.DictComp) :]:
            yield from _wrapped(place, _made(frame, place, part, repeated, depth))


def _wrapped(holder: Place, found: Iterator[Stream]) -> Iterator[Stream]:
    return (replace(each, is_wrapped=each.place == holder) for each in found)


def _kind(frame: Frame, node: cst.CSTNode, place: Place) -> bool | None:
    """True for a file that is open for reading, and False for an iterator."""
    if type(node) is cst.GeneratorExp:
        return False
    if type(node) is not cst.Call:
        return None
    target = frame.target(node)
    name = name_of(target.callee)
    if name in payloads.OPENERS or (last_name(node) == "open" and type(node.func) is cst.Attribute):
        mode = argument(node, "mode", 1) or (
            argument(node, None, 0) if name not in payloads.OPENERS else None
        )
        text = literal_text(mode) if mode else "r" if name in payloads.OPENERS else None
        return True if text in payloads.READ_MODES else None
    if name in payloads.BUFFERS:
        return True if (node.args and name.startswith("io.")) or _is_rewound(frame, place) else None
    is_generator = (
        type(target.callee) is Function
        and target.callee.scope.body.is_generator
        and not target.callee.scope.decorators
    )
    return (
        False if is_generator or name in payloads.ITERATORS or last_name(node) in payloads.STREAMING else None
    )


def _is_rewound(frame: Frame, place: Place) -> bool:
    """A buffer that was filled and then rewound is there to be read."""
    calls = (call for step in frame.graph.steps for call in step.reading.calls)
    return any(call.name == "seek" and place_of(call.receiver) == place for call in calls)


def _is_used_as_a_file(graph: Graph, place: Place) -> bool:
    calls = (call for step in graph.steps for call in step.reading.calls)
    return any(type(call.node) is cst.Call and _needs_a_file(call.node, place) for call in calls)


def _needs_a_file(call: cst.Call, place: Place) -> bool:
    name = last_name(call)
    if name in payloads.FILE_TAKERS:
        is_rewound = argument(call, "rewind") is not None
        return place_of(argument(call, *payloads.FILE_TAKERS[name])) == place and not is_rewound
    if name in payloads.READS_ALL and type(call.func) is cst.Attribute:
        return place_of(call.func.value) == place and not call.args
    # A form takes bytes as well, so the name has to tell which it is.
    form = argument(call, payloads.FORM_FILES)
    is_named = payloads.is_file(place[0]) and not payloads.is_path(place[0])
    return is_named and form is not None and any(place_of(each) == place for each in walk(form))


def _is_dict_of_files(annotation: cst.BaseExpression | None) -> bool:
    """It may be optional. A single optional stream says too little: it is often one to write to."""
    match annotation:
        case cst.BinaryOperation(left=kind, operator=cst.BitOr(), right=cst.Name(value="None")):
            return _is_dict_of_files(kind)
        case cst.Subscript(value=outer, slice=[*_, cst.SubscriptElement(slice=cst.Index(value=inner))]):
            if last_name(outer) == "Optional":
                return _is_dict_of_files(inner)
            return last_name(outer) in payloads.MAPPING_TYPES and _type_name(inner) in payloads.FILE_TYPES
    return False


def _type_name(annotation: cst.BaseExpression | None) -> str:
    return last_name(annotation.value if type(annotation) is cst.Subscript else annotation)


def _given(frame: Frame, place: Place, depth: int) -> Iterator[Stream]:
    """A parameter that is declared to be a stream, or that a caller in the file gives one."""
    owner = frame.owner(place[0])
    parameter = (
        next((each for each in owner.scope.parameters if each.name.value == place[0]), None)
        if owner
        else None
    )
    if owner and owner is not frame and owner.scope.function and not parameter:
        yield from _held_by(owner, place, (), 1)
    if not owner or not parameter:
        return
    declared = parameter.annotation.annotation if parameter.annotation else None
    kind = _type_name(declared)
    if kind in payloads.FILE_TYPES | payloads.ITERATOR_TYPES:
        yield Stream(place, parameter, kind in payloads.FILE_TYPES, (place,))
    elif _is_dict_of_files(declared):
        yield Stream(place, parameter, True, (place,), is_wrapped=True)
    elif declared is None and not parameter.star:
        if frame.graph.remember(_is_used_as_a_file, place):
            yield Stream(place, parameter, True, (place,), is_wrapped=place[0] == payloads.FORM_FILES)
        for use in usage.callers(frame.module, owner.scope):
            function = use.frame.value(use.node)
            given = (
                passed(function, use.call).get(place[0]) if type(function) is Function and use.call else None
            )
            if given and use.frame.scope.function and use.frame.scope is not owner.scope:
                for stream in _made(use.frame, place, given, (), max(depth + 1, _MAX_WRAPPINGS - 2)):
                    yield replace(stream, place=place, holders=(place,))
