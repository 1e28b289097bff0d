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
