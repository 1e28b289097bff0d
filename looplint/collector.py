"""Keeps the garbage collector, and the allocator, from doing the same work over and over."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SHARE_FROZEN = 1 / 20
_KEPT_BYTES = 30_000_000
_STACK_SLOTS = 2**16


def keep_freed_memory() -> None:
    """glibc hands the room for one file's parse back to the system, until it has freed a larger block."""
    bytes(_KEPT_BYTES)


def with_room_for_calls(work: Callable[[], object]) -> None:
    """Python keeps frames in small blocks, and asks the system for one each time a call passes a block's end.

    A frame that claims a large stack gets a block of twice that size, whose rest serves all calls below it.
    """

    def call() -> None:
        work()

    call.__code__ = call.__code__.replace(co_stacksize=_STACK_SLOTS)
    call()


@contextmanager
def paused() -> Iterator[None]:
    """A file's trees stay in use until its check ends, and it then breaks its own reference cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def making_what_lasts() -> Iterator[None]:
    """What survives, such as modules and the workspace, is long-lived: no later collection need visit it."""
    with paused():
        try:
            yield
        finally:
            gc.freeze()


class Guest:
    """For work inside another program. What that has in use is frozen with ours, garbage or not.

    Only a sweep of all that is frozen frees it, which is slow. So we freeze when the host has little in use.
    """

    def __init__(self, weight_between_sweeps: int) -> None:
        self._limit = weight_between_sweeps
        self._frozen = 0  # the host's weight since the last sweep
        self._passed = math.inf  # and since the last freeze; the first takes in the imports

    @contextmanager
    def making_what_lasts(self, weight: int) -> Iterator[None]:
        """`weight` stands for how much of the host's is in use now."""
        self._passed += weight
        # A host that has stopped the collector has its own plans.
        if not gc.isenabled() or weight > self._passed * _SHARE_FROZEN:
            with paused():
                yield
            return
        if self._frozen > self._limit:
            gc.unfreeze()
            self._frozen = 0
        self._frozen += weight
        self._passed = 0
        gc.collect()  # which is quick, unless all has just been unfrozen
        with making_what_lasts():
            yield
