"""The ways in which a call in a loop can fail and leave the loop running."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.retry import statuses, verdicts, wording
from looplint.analysis.flow.effects import Call, calls_in
from looplint.analysis.flow.graph import Edge, Kind, Label, Step
from looplint.analysis.names.values import name_of
from looplint.caching import cached_property
from looplint.deferred import dataclass
from looplint.libraries import exceptions, network, retrying, vocabulary
from looplint.libraries.api import REMOTE, Role
from looplint.source.syntax import last_name, literal_text, unpack, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

MAX_HANDLERS = 32  # in one loop, tests of a status among them
CAN_FAIL = REMOTE | {Role.UNKNOWN, Role.PROCESS, Role.LOCAL}


@dataclass(eq=False)
class Failure:
    loop: Loop
    call: Call
    edge: Edge  # taken when the call has failed
    step: Step  # the handler, or the test of the status
    statuses: frozenset[int] = frozenset()

    def __str__(self) -> str:
        """What the call does, to follow "when it"."""
        if self.statuses:
            return f"answers {min(self.statuses)}" if len(self.statuses) == 1 else "answers with an error"
        if self.step.is_test:
            return "reports a failure"
        is_named = exceptions.CATCH_ALL.isdisjoint(self.step.catches) and self.step.catches[0][:1].isupper()
        return f"raises `{self.step.catches[0]}`" if is_named else "fails"

    @cached_property
    def error_names(self) -> set[str]:
        """The name that `except ... as` binds."""
        return {write.place[0] for write in self.step.reading.writes}

    def is_followed_by(self, step: Step) -> bool:
        return step.handler is self.step or self.step in step.conditions

    @cached_property
    def leading_up(self) -> set[Step]:
        """The steps of a pass from which the failure can still come."""
        found, head = {self.edge.source}, self.loop.head
        for step in reversed(self.loop.steps * 2):  # twice, for the way back in an inner loop
            if any(edge.target in found and edge.target is not head for edge in step.edges):
                found.add(step)
        return found

    def is_escaped_by(self, edge: Edge) -> bool:
        """The edges that a pass does not take if this failure, and no other, happens in it."""
        if edge is self.edge:
            return False
        if edge.label is Label.RAISED or edge.source is self.edge.source:
            return True
        if edge.source not in self.leading_up or (
            edge.target in self.leading_up and edge.target is not self.loop.head
        ):
            return False
        return edge.target in self.loop.cycling or edge.source.index >= self.call.step.index

    def catches_only(self, names: exceptions.Names) -> bool:
        return bool(self.step.catches) and all(map(names.search, self.step.catches))

    @cached_property
    def is_remote(self) -> bool:
        if self.call.role in REMOTE or self.statuses:
            return True
        tests = (step for step in self.loop.steps if step.is_test and step.handler is self.step)
        if any(exceptions.FAILURE_ERRNOS.match(word) for test in tests for word in _words(test)):
            return True
        if self._is_unknown_transfer:
            return True
        caught = self.step.node.type if isinstance(self.step.node, cst.ExceptHandler) else None
        kinds = (unpack(caught) or [caught]) if caught and self.call.role is Role.UNKNOWN else []
        return any(
            exceptions.NETWORK.search(last_name(kind))
            or name_of(self.loop.frame.value(kind)).startswith(exceptions.NETWORK_MODULES)
            for kind in kinds
        )

    @property
    def _is_unknown_transfer(self) -> bool:
        """Any error of an unknown client's `upload` or `request`, in a loop that says that it retries."""
        call = self.call
        is_transfer = call.role is Role.UNKNOWN and call.receiver and retrying.is_transfer(call.name)
        takes_all = not exceptions.CATCH_ALL.isdisjoint(self.step.catches)
        return bool(is_transfer) and takes_all and wording.counts_retries(self.loop)

    def is_picked_out_by(self, test: Step) -> bool:
        """Whether a test in the handler looks for an error that is part of the protocol."""
        words = _words(test) if test.is_test and test.handler is self.step else []
        is_by_number = any("errno" in word.lower() for word in words)
        is_real = any(map(exceptions.FAILURE_ERRNOS.match, words))
        is_named = any(
            exceptions.EXPECTED.search(word) or exceptions.NOT_READY.search(word) for word in words
        )
        return is_named or (is_by_number and not is_real)


def _words(test: Step) -> list[str]:
    return [last_name(node) or literal_text(node) or "" for node in (walk(test.node) if test.node else ())]


def are_possible(loop: Loop) -> bool:
    """A quick look: a retry needs a handler, a test of a status, or a test that can end the loop."""
    return len(loop.exits.edges) > 1 or any(
        step.kind is Kind.HANDLER
        or (step.is_test and (statuses.failing_branch(step) or verdicts.error_branch(step)))
        for step in loop.own_steps
    )


def find(loop: Loop) -> Iterator[Failure]:
    """Each is followed round the whole loop, so past `MAX_HANDLERS` the work would grow with the square."""
    handlers: set[Step] = set()
    for failure in _all_in(loop):
        handlers.add(failure.step)
        if len(handlers) > MAX_HANDLERS:
            return
        yield failure


def _all_in(loop: Loop) -> Iterator[Failure]:
    for step in loop.steps:
        for edge in step.edges:
            handler = edge.target
            if (
                handler.kind is Kind.HANDLER
                and handler in loop.cycling
                and handler.region is step.region is loop.region
            ):
                tried = _tried(loop, edge)
                yield from (
                    Failure(loop, call, edge, handler)
                    for call in tried
                    if _can_fail_into(loop, call, handler)
                )
        if step.is_test and step.region is loop.region:
            yield from _by_status(loop, step)


def _tried(loop: Loop, edge: Edge) -> list[Call]:
    step = edge.source
    if edge.label is not Label.RAISED:  # `if not reply.ok: raise ...`, caught just below
        return [call for call in _asked_by(loop, step.conditions) if not call.takes_from_a_queue]
    if any(call.name == network.RAISES_FOR_STATUS for call in step.calls):
        return _asked_by(loop, (step,))
    is_for_the_log = any(call.role is Role.LOG for call in step.reading.calls)
    return [call for call in step.calls if call.role in REMOTE or not is_for_the_log]


def _asked_by(loop: Loop, steps: tuple[Step, ...]) -> list[Call]:
    sources = (loop.dataflow.direct(step.inputs) for step in steps)
    return [call for each in sources for call in calls_in(each) if call.step in loop.cycling]


def _can_fail_into(loop: Loop, call: Call, handler: Step) -> bool:
    is_in_a_property = type(call.site.node) is cst.Attribute
    if call.role not in CAN_FAIL or (call.is_repeated and call.role is not Role.REQUEST) or is_in_a_property:
        return False
    if any(map(exceptions.EXPECTED.search, handler.catches)) and not any(
        map(exceptions.NETWORK.search, handler.catches)
    ):
        return False  # a lost race, which drivers report under several names
    if call.role is Role.REQUEST and not exceptions.GARBLED.isdisjoint(handler.catches):
        return True
    if not exceptions.BAD_DATA.isdisjoint(handler.catches) and _is_for_retrying(loop):
        return True
    may_idle = call.role not in REMOTE and (
        vocabulary.is_idle_tick(call.name) or vocabulary.is_consuming(call.name)
    )
    return any(
        exceptions.is_failure(name) and not (may_idle and exceptions.TIMEOUTS.search(name))
        for name in handler.catches
    )


def _by_status(loop: Loop, test: Step) -> Iterator[Failure]:
    if branch := statuses.failing_branch(test):
        edge = next(each for each in test.edges if each.label is branch.label)
        for call in _asked_by(loop, (test,)):
            if call.role is Role.REQUEST or (call.role is Role.UNKNOWN and branch.names_a_code):
                yield Failure(loop, call, edge, test, branch.codes)
    elif label := verdicts.error_branch(test):
        yield from _by_verdict(loop, test, label, {Role.REQUEST})
    elif (label := verdicts.empty_branch(test)) and _is_for_retrying(loop):
        found = _by_verdict(loop, test, label, {Role.UNKNOWN})
        yield from (each for each in found if retrying.is_action(each.call.site.name))


def _by_verdict(loop: Loop, test: Step, label: Label, roles: set[Role]) -> Iterator[Failure]:
    calls = (call for call in _asked_by(loop, (test,)) if call.role in roles)
    return (Failure(loop, call, edge, test) for call in calls for edge in test.edges if edge.label is label)


def _is_for_retrying(loop: Loop) -> bool:
    """The header counts tries, and a pause parts them."""
    return wording.counts_retries(loop) and any(step.pauses for step in loop.own_steps)
