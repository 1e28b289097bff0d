"""Keeps the garbage collector from going over and over what is still in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
    """For work inside another program, whose objects are frozen with ours and may then become garbage."""

    def __init__(self, weight_between_sweeps: int) -> None:
        self._limit = weight_between_sweeps
        self._weight = 0

    @contextmanager
    def making_what_lasts(self, weight: int) -> Iterator[None]:
        """`weight` stands for how much of the host's is in use now."""
        if not gc.isenabled():  # the host has its own plans
            yield
            return
        if self._weight > self._limit:
            gc.unfreeze()
            self._weight = 0
        self._weight += weight
        gc.collect()  # which is quick, unless all has just been unfrozen
        with making_what_lasts():
            yield
