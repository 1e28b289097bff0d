"""Running plans side by side: in threads for sync code, in tasks for asyncio."""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from . import _clock, _plans
from ._alarm import Bell
from ._plans import Plan
from ._steps import Pause
from ._stop import Stop

T = TypeVar("T")


class Crew:
    """The strands that one plan starts and waits for. The first error in any of them sets `halt`."""

    def __init__(self, halt: Stop) -> None:
        self.bell = Bell()  # rung when a strand ends
        self._halt = halt
        self._clock = _clock.active
        self._strands: set[_Strand] = set()
        self._errors: list[BaseException] = []

    def is_idle(self) -> bool:
        return not self._strands

    def start(self, plan: Plan[None]) -> "_Strand":
        """The step that starts `plan`."""
        return _Strand(self, plan)

    def lead(self, plan: Plan[T], wait: Callable[[], Plan[None]] | None = None) -> Plan[T]:
        """Carry out `plan`, then halt the strands it started, wait for them, and raise their first error.

        `wait` is for a leader that has duties until the crew is idle.
        """
        if not self._clock.is_enlisted(_clock.current_strand.get()):
            self._clock.enlist(self)
            _clock.current_strand.set(self)
        try:
            result = yield from plan
        except GeneratorExit:  # the user's loop was left early, and no more steps will be run
            self._abandon()
            raise
        except BaseException as error:
            if isinstance(error, asyncio.CancelledError):
                self._cancel()
            yield from self._wind_down(wait or self._wait)
            raise
        else:
            yield from self._wind_down(wait or self._wait)
        finally:
            self._halt.set("its loop has ended")  # Ctrl-C may have cut the winding down short
            self._clock.dismiss(self)
        if self._errors:
            raise self._errors[0]
        return result

    def _wait(self) -> Plan[None]:
        yield Pause(bell=self.bell, until=self.is_idle)

    def _wind_down(self, wait: Callable[[], Plan[None]]) -> Plan[None]:
        self._halt.set("its loop has ended")
        try:
            yield from wait()
        except asyncio.CancelledError:
            self._cancel()
            yield from wait()
            raise

    def _abandon(self) -> None:
        self._halt.set("its loop was left")
        self._cancel()

    def _cancel(self) -> None:
        for strand in self._strands.copy():
            if strand.task and not strand.task.get_loop().is_closed():
                strand.task.cancel()

    def _began(self, strand: "_Strand") -> contextvars.Context:
        self._strands.add(strand)
        self._clock.enlist(strand)
        context = contextvars.copy_context()
        context.run(_clock.current_strand.set, strand)
        return context

    def _ended(self, strand: "_Strand", error: BaseException | None) -> None:
        if error is not None:
            self._errors.append(error)
            self._halt.set("another part of its loop failed")
        self._strands.discard(strand)
        self.bell.ring()
        self._clock.dismiss(strand)  # last, or virtual time could move before the leader has heard


class _Strand:
    def __init__(self, crew: Crew, plan: Plan[None]) -> None:
        self.task: asyncio.Task[None] | None = None
        self._crew = crew
        self._plan = plan
        self._decided = threading.Lock()  # taken by its thread, or first by a start that was cut short

    def run(self) -> None:
        try:
            context = self._crew._began(self)
            # A daemon, so that a second Ctrl-C can end a process whose work hangs.
            threading.Thread(
                target=context.run, args=[self._work], name="looplint-runner", daemon=True
            ).start()
        except BaseException:  # Ctrl-C, or the system has no more threads
            if self._decided.acquire(blocking=False):
                self._crew._ended(self, None)
            raise

    async def run_async(self) -> None:
        self.task = asyncio.create_task(
            _plans.run_async(self._plan), name="looplint-runner", context=self._crew._began(self)
        )
        self.task.add_done_callback(self._task_ended)

    def _work(self) -> None:
        if not self._decided.acquire(blocking=False):
            return
        try:
            _plans.run(self._plan)
        except BaseException as error:
            self._crew._ended(self, error)
        else:
            self._crew._ended(self, None)

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._crew._ended(self, asyncio.CancelledError() if task.cancelled() else task.exception())


class Pool:
    """At most `size` strands of a crew, started as needed, that carry out plans in the order given.

    Plans that have not begun when `halt` is set are dropped.
    """

    def __init__(self, crew: Crew, size: int, halt: Stop) -> None:
        self._crew = crew
        self._size = size
        self._halt = halt
        self._lock = threading.Lock()
        self._bell = Bell()
        self._waiting: deque[Plan[None]] = deque()
        self._started = 0
        self.in_hand = 0  # waiting or running

    def submit(self, plan: Plan[None]) -> None:
        with self._lock:
            self._waiting.append(plan)
            self.in_hand += 1
        self._bell.ring_one()

    def staff(self) -> Plan[None]:
        """Start strands for what has been submitted. Only the crew's leader may do this."""
        while self._started < min(self._size, self.in_hand):
            self._started += 1
            yield self._crew.start(self._serve())

    def _serve(self) -> Plan[None]:
        while not self._halt.is_set():
            with self._lock:
                plan = self._waiting.popleft() if self._waiting else None
            if plan is None:
                yield Pause(stop=self._halt, bell=self._bell, until=self._waiting.__len__)
                continue
            yield from plan
            with self._lock:
                self.in_hand -= 1
