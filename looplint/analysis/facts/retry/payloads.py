"""Files and iterators that a retry sends a second time, when the first try has used them up."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import failures, retries, streams
from looplint.analysis.facts.retry.streams import Stream
from looplint.analysis.flow.effects import Call, Change, places_in
from looplint.analysis.flow.graph import Edge, Step
from looplint.analysis.flow.places import Place, overlaps
from looplint.deferred import dataclass
from looplint.libraries import exceptions, payloads, vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import keywords

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop
    from looplint.analysis.names.frames import Frame


@dataclass(frozen=True)
class SpentPayload:
    call: Call
    stream: Stream
    again: cst.CSTNode  # what brings the next try


def find(loop: Loop) -> SpentPayload | None:
    if isinstance(loop.node, cst.For) and (guarded := _under_library(loop)):
        return sent_again(loop.frame, guarded, list(loop.region.members), loop.node)
    if not loop.cycling or not retries.are_possible(loop) or not failures.are_possible(loop):
        return None
    for failure in failures.find(loop):
        if failure.catches_only(exceptions.BEFORE_SENDING):
            continue
        for stream in _streams(loop.frame, failure.call, loop.region.members):
            retry = retries.Retry(failure)

            def renews(edge: Edge, stream: Stream = stream, call: Call = failure.call) -> bool:
                return _may_renew(edge.source, stream, call)

            cycle = retry.cycle_without(renews)
            is_meant = failure.is_remote or any(edge.source.pauses for edge in cycle or ())
            # `if attempt: body.seek(0)` skips the rewind only where it is not needed.
            is_rewound = any(
                _may_renew(step, stream, failure.call) and (not step.handler or failure.is_followed_by(step))
                for step in loop.steps
                if not any(
                    other.failure.step in step.conditions
                    for other in loop.retry.retries
                    if other.failure.step is not failure.step
                )
            )
            if cycle and is_meant and not is_rewound and failure.step.node:
                return SpentPayload(failure.call, stream, failure.step.node)
    return None


def _under_library(loop: Loop) -> list[Step]:
    """The steps under `with attempt:`, in a loop over a retry library's attempts."""
    steps = sorted(loop.region.members, key=lambda step: step.index)
    guarded = [step for step in steps if len(step.contexts) > len(loop.region.contexts)]
    return guarded if guarded and loop.retry.policy else []


def sent_again(
    frame: Frame, tried: list[Step], repeated: list[Step], again: cst.CSTNode
) -> SpentPayload | None:
    """For a retry that a library runs: the `repeated` steps are run again when one of `tried` fails."""
    for call in (call for step in tried for call in step.calls):
        is_upload = call.role in REMOTE or (call.role is Role.UNKNOWN and payloads.is_upload(call.name))
        for stream in _streams(frame, call, repeated) if is_upload and not call.is_repeated else ():
            if not any(_may_renew(step, stream, call) for step in repeated):
                return SpentPayload(call, stream, again)
    return None


def _streams(frame: Frame, call: Call, repeated: Collection[Step]) -> Iterator[Stream]:
    site = call.site.node
    if (
        type(site) is not cst.Call
        or call.role not in REMOTE | {Role.UNKNOWN}
        or vocabulary.is_consuming(call.name)
        or payloads.leaves_it_unread(call.name)
        or any(map(payloads.is_rewind, keywords(site)))
    ):
        return
    for argument in site.args:
        for stream in streams.inside(frame, argument.value, repeated):
            if call.site is call or _reaches(call, stream):
                yield stream


def _reaches(call: Call, stream: Stream) -> bool:
    """Whether the helper hands on what it is given."""
    inputs = call.sent.union(*(each.inputs for each in call.sent if isinstance(each, Call)))
    return any(_holds(stream, place) for place in places_in(inputs))


def _holds(stream: Stream, place: Place) -> bool:
    return any(overlaps(place, each) for each in stream.holders)


def _may_renew(step: Step, stream: Stream, sending: Call) -> bool:
    if any(call.name in payloads.REWINDS for call in step.calls):
        return True
    if any(write.change is Change.SET and write.place == stream.place for write in step.writes):
        return True
    return (
        step is not sending.step
        and step.handler is not None
        and any(
            call.role is Role.UNKNOWN and any(_holds(stream, place) for place in places_in(call.inputs))
            for call in step.calls
        )
    ) or any(call.role is Role.UNKNOWN and payloads.is_rewind(call.name) for call in step.calls)
