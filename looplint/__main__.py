"""The process round the `looplint` command: its standard streams, and Ctrl-C at any moment."""

import os
import signal
import sys

_FAILED, _INTERRUPTED = 2, 130  # as in `cli`, which is not loaded until Ctrl-C is safe


def run() -> None:
    # Outside a command there is nothing to tidy, and an exception would only leave a traceback.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by `>&-`
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    from looplint import collector, console
    from looplint.cli import main

    try:
        collector.with_room_for_calls(lambda: main(prog_name="looplint"))
    except OSError as error:  # click's own output, such as the help
        console.tell("error", f"cannot write to standard output: {error.strerror}")
        os._exit(_FAILED)  # or Python would try that write again


if __name__ == "__main__":
    run()
