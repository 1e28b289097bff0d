"""Fixes a text, and runs code under a cap and on a clock that only sleeping moves."""

import asyncio
import sys
import tempfile
import textwrap
from contextlib import ExitStack, chdir
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from looplint import repair
from looplint.config import Options, SettingsFinder
from looplint.engine import Target, new_workspace
from looplint.selection import Selection, parse_selectors

WITH_RUNNER = "use-runner = true"
_FILENAME = "<the code under test>"


def rewritten(source, code, settings, files, unsafe):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        given = {"pyproject.toml": f"[tool.looplint.fixes]\n{settings}", "app.py": source, **files}
        for name, text in given.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(textwrap.dedent(text).encode())
        flags = Options(Selection(select=parse_selectors([code])))
        target = Target("app.py", SettingsFinder(flags).for_folder(Path.cwd()))
        rewrite = repair.with_fixes(target, new_workspace(), unsafe=unsafe)
    assert code in {each.code for each in rewrite.unchanged.findings}
    assert not rewrite.dropped
    return rewrite


def fixed(source, code, *, safe=False, settings="", files=()):
    """The source with every finding of one rule fixed. The fixes must be as safe as is said, and no safer."""
    rewrite = rewritten(source, code, settings, dict(files), unsafe=True)
    assert rewrite.checked.findings == []
    assert {each.fix.is_safe for each in rewrite.fixed} == {safe}
    return rewrite.after.decode()


def has_no_fix(source, code, *, settings="", files=()):
    """The rule fires, and offers nothing."""
    return not rewritten(source, code, settings, dict(files), unsafe=True).fixed


class _Endless(BaseException):
    pass


@dataclass
class Run:
    result: object = None
    error: BaseException | None = None
    is_endless: bool = False
    sleeps: list = field(default_factory=list)
    now: float = 1000.0

    def sleep(self, seconds):
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.sleeps.append(seconds)
        self.now += seconds


def run(source, function, *arguments, max_lines=20_000, on=None):
    """Calls a function of the source. It counts as endless once it has run `max_lines` of its lines.

    `on` is a `Run` that the arguments already share, so that they can move its clock.
    """
    outcome, lines = on or Run(), iter(range(max_lines))
    real_sleep = asyncio.sleep

    async def sleep(seconds):
        outcome.sleep(max(seconds, 0))
        await real_sleep(0)

    def wait(_clock, _alarm, deadline):
        outcome.sleep(deadline - outcome.now)

    async def wait_async(_clock, _alarm, deadline):
        await sleep(deadline - outcome.now)

    def trace(frame, event, _):
        if frame.f_code.co_filename != _FILENAME:
            return None
        if event == "line" and next(lines, None) is None:
            raise _Endless
        return trace

    fakes = {"time.sleep": outcome.sleep, "asyncio.sleep": sleep}
    fakes |= dict.fromkeys(["time.time", "time.monotonic"], lambda: outcome.now)
    fakes |= {
        "looplint.runner._clock.Clock.wait": wait,
        "looplint.runner._clock.Clock.wait_async": wait_async,
    }
    with ExitStack() as stack:
        for name, fake in fakes.items():
            stack.enter_context(mock.patch(name, fake))
        namespace = {"__name__": "app"}
        exec(compile(textwrap.dedent(source), _FILENAME, "exec"), namespace)
        stack.callback(sys.settrace, sys.gettrace())
        sys.settrace(trace)
        try:
            result = namespace[function](*arguments)
            outcome.result = asyncio.run(result) if asyncio.iscoroutine(result) else result
        except _Endless:
            outcome.is_endless = True
        except BaseException as error:
            outcome.error = error
    return outcome


def failing(times, then="ok", error=ConnectionError):
    """A function that fails so many times and then succeeds."""
    return (
        mock.Mock(side_effect=[*[error] * times, then]) if times is not None else mock.Mock(side_effect=error)
    )
