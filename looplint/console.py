"""Where text leaves the program: reports on standard output or in a file, the rest on standard error."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, TypeVar

from looplint.errors import SettingsError
from looplint.reports.escaping import visible

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text

_Item = TypeVar("_Item")
_SECONDS_BEFORE_PROGRESS = 0.5
_SECONDS_BETWEEN_REDRAWS = 0.1
_WIDEST_PROSE = 100


def write(report: Text | str, file: str | None = None, *, stream: TextIO | None = None) -> None:
    if file is None:
        _send(report, stream or sys.stdout)
        return
    try:
        if not Path(file).parent.exists():
            Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_text(str(report), encoding="utf-8", newline="\n")
    except OSError as error:
        raise SettingsError(f"cannot write to {file}: {error.strerror}") from error


def write_markdown(markdown: str) -> None:
    """Typeset for a terminal; as it is for a pipe."""
    if sys.stdout.isatty():
        from rich.markdown import Markdown

        markdown = _typeset(Markdown(markdown, code_theme="ansi_dark"), sys.stdout, wrap=True)
    write(markdown)


def tell(level: str, message: str) -> None:
    from rich.text import Text

    from looplint.reports.styles import LEVEL_STYLES

    _send(Text.assemble((level, LEVEL_STYLES[level]), f": {visible(message)}\n"), sys.stderr)


def say(sentence: str) -> None:
    _send(f"{visible(sentence)}\n", sys.stderr)


def write_bytes(content: bytes) -> None:
    """Source code for another program, in the source's own encoding."""
    with _closed_pipe_ignored(sys.stdout):
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def with_progress(items: Iterable[_Item], total: int) -> Iterator[_Item]:
    """Shows a bar on a terminal, once the run has lasted long enough for someone to wonder."""
    if total == 1 or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # It redraws here and not from a thread, because workers may be forked meanwhile.
    columns = ("Checking", BarColumn(), MofNCompleteColumn(), "files")
    progress = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    task = progress.add_task("", total=total)
    next_redraw = time.monotonic() + _SECONDS_BEFORE_PROGRESS
    with ExitStack() as on_screen:
        for done, item in enumerate(items, 1):
            if done < total and time.monotonic() >= next_redraw:
                progress.update(task, completed=done, refresh=True)
                if not progress.live.is_started:
                    on_screen.enter_context(progress)
                next_redraw = time.monotonic() + _SECONDS_BETWEEN_REDRAWS
            yield item


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def _typeset(content: RenderableType, stream: TextIO, *, wrap: bool = False) -> str:
    from rich.console import Console

    console = Console(file=stream, highlight=False, markup=False, emoji=False)
    with console.capture() as captured:
        console.print(content, end="", soft_wrap=not wrap, width=_WIDEST_PROSE if wrap else None)
    return captured.get()


def _send(content: Text | str, stream: TextIO) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")  # the terminal may not speak UTF-8
    with _closed_pipe_ignored(stream):
        stream.write(content if isinstance(content, str) else _typeset(content, stream))
        stream.flush()


@contextmanager
def _closed_pipe_ignored(stream: TextIO) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Python flushes once more as it exits, and would complain of the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # `| head` has seen enough, which is no failure. Of standard error's, there is nowhere to tell.
        if not isinstance(error, BrokenPipeError) and stream is not sys.stderr:
            raise SettingsError(f"cannot write to standard output: {error.strerror}") from error
