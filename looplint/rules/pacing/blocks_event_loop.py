"""A loop in a coroutine blocks or never suspends, so no other task can run.

An event loop runs one task at a time and changes over only at an `await`. A `time.sleep`, a
synchronous request or a wait on a thread's queue stops every task, timeout and heartbeat, once on
each pass. A way round with no `await` is worse: what the loop waits for can never happen if
another task has to do it.

## Bad

```python
import time


async def reach(device):
    for _ in range(5):
        if await device.ping():
            return
        time.sleep(2)
    raise TimeoutError(device)
```

## Good

```python
import asyncio


async def reach(device):
    for _ in range(5):
        if await device.ping():
            return
        await asyncio.sleep(2)
    raise TimeoutError(device)
```

## Silent on

- Work that is handed to `asyncio.to_thread` or an executor.
- Passes that go through `async with` or `async for`.
- Clients that are not known to be synchronous, local files, and loops that compute and then end.
- A call that is three or more synchronous helpers down, and that they make only under a condition.
- A `get`, `join` or `wait` that a test or a `kill` makes return at once, and a call with a flag such as
  `WNOHANG`.
- The last sleep of a process that is ending, and one that a switch picks in place of its awaited twin.

## Fix

`time.sleep` becomes `await asyncio.sleep`, a request or a child process goes to `asyncio.to_thread`, and a
way round that never suspends gets an awaited sleep. All are unsafe, since other tasks now run in between.
There is no fix under a thread's lock, in a synchronous helper, or for a client that is tied to its thread.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pacing import may_block_a_task
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for blocking in loop.pacing.blocking_calls:
        yield Fault(
            f"`{blocking.call}` blocks the event loop, so every other task stands still meanwhile",
            [*call_marks(blocking.call, "blocks"), Mark(loop.node, "this loop runs in a coroutine")],
            blocking.cure,
            [blocking.call.node],
            facts=[loop, blocking],
        )
    if spin := loop.pacing.starvation:
        marks = [Mark(loop.node, "can go round for ever without suspending")]
        if spin.look:
            marks.append(Mark(spin.look, "this does not suspend"))
        if spin.skipped_pause and spin.skipped_pause.node:
            marks.append(Mark(spin.skipped_pause.node, "an idle pass does not suspend here"))
        what = f"repeats `{spin}`" if spin.look else "goes round"
        yield Fault(
            f"the loop {what} without ever suspending, so no other task gets to run",
            marks,
            "await an `asyncio.Event` or a queue, or `asyncio.sleep(...)` on every way round",
            [loop.node],
            facts=[loop, spin],
        )


RULE = Rule("LL304", "blocks-event-loop", Tier.BUG, __doc__, check, may_block_a_task)
