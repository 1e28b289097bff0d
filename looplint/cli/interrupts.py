"""Ctrl-C while a command runs."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130


@contextmanager
def tidy_interrupts() -> Iterator[None]:
    """The first raises `KeyboardInterrupt`, so that workers and drafts are removed. A second ends all."""
    handler, hook, parent = signal.getsignal(signal.SIGINT), sys.unraisablehook, os.getpid()
    if handler is signal.SIG_IGN or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        if os.getpid() == parent:  # a worker has this handler until it has started
            signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
            raise KeyboardInterrupt

    # In a finalizer, Python would print the exception and carry on.
    sys.unraisablehook = lambda it: os._exit(INTERRUPTED) if it.exc_type is KeyboardInterrupt else hook(it)
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        sys.unraisablehook = hook
