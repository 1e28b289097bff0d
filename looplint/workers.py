"""Runs a function on numbered items in several processes, so that no one item can end the run.

Neighbouring files share most of what they read. So each worker has a contiguous stretch of the items, and one
that runs out takes over the far half of the longest stretch that is left.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar

_Result = TypeVar("_Result")
_IN_HAND = 2  # so that a worker need not wait for its next item


def run_in_workers(
    function: Callable[[int], _Result], items: int, processes: int
) -> Generator[tuple[int, _Result | None], None, None]:
    """Each number with its result, or with None if it killed its worker. Closing this stops the workers."""
    workers = [
        _Worker(function, range(items * each // processes, items * (each + 1) // processes))
        for each in range(processes)
    ]
    try:
        while True:
            for worker in workers:
                if not worker.stretch and len(worker.in_hand) < _IN_HAND:
                    worker.take_half_of(max(workers, key=lambda each: len(each.stretch)))
                worker.supply()
            busy = {each.connection: each for each in workers if each.connection and each.in_hand}
            if not busy:
                return
            ready = wait(list(busy))
            yield from [worker.receive() for connection, worker in busy.items() if connection in ready]
    finally:  # also on Ctrl-C, which must not wait for the items in hand
        for worker in workers:
            worker.stop()


class _Worker(Generic[_Result]):
    def __init__(self, function: Callable[[int], _Result], stretch: range) -> None:
        self._function = function
        self._process: multiprocessing.Process | None = None
        self.connection: Connection | None = None
        self.stretch = deque(stretch)
        self.in_hand: deque[int] = deque()

    def take_half_of(self, other: "_Worker[_Result]") -> None:
        self.stretch.extendleft([other.stretch.pop() for _ in range((len(other.stretch) + 1) // 2)])

    def supply(self) -> None:
        while self.stretch and len(self.in_hand) < _IN_HAND:
            connection = self.connection or self._start()
            self.in_hand.append(self.stretch.popleft())
            with suppress(OSError):  # it has died, as `receive` will find
                connection.send(self.in_hand[-1])

    def receive(self) -> tuple[int, _Result | None]:
        assert self.connection
        number = self.in_hand.popleft()
        try:
            return number, self.connection.recv()
        except (EOFError, OSError):
            self.stop()
            self.stretch.extendleft(reversed(self.in_hand))
            self.in_hand.clear()
            return number, None

    def _start(self) -> Connection:
        own, other = multiprocessing.Pipe()
        process = multiprocessing.Process(target=_serve, args=(self._function, other), daemon=True)
        with other, _ctrl_c_held_back():
            process.start()
            self._process, self.connection = process, own
        return own

    def stop(self) -> None:
        if self._process and self.connection:
            self._process.kill()  # it has nothing to save, and freeing its memory piece by piece is slow
            self._process.join()
            self.connection.close()
            self._process = self.connection = None


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Until the new worker ignores it, and is known to the parent."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _serve(function: Callable[[int], object], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers for all
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(function(connection.recv()))


def _end_with_parent() -> None:
    """A parent that is killed cannot dismiss its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
