"""A loop waits by going round at full speed, so it takes a whole core to do nothing.

While there is nothing to do, some way round the loop has only steps that return at once: a look at
a flag, a clock or a queue. The thread also holds the GIL for most of that time, which slows down
the very thread that it waits for. An item that is put back and taken again has the same effect.

## Bad

```python
import queue


def serve(jobs: queue.Queue, stop):
    while not stop.is_set():
        try:
            job = jobs.get_nowait()
        except queue.Empty:
            continue
        job.run()
```

## Good

```python
import queue


def serve(jobs: queue.Queue, stop):
    while not stop.is_set():
        try:
            job = jobs.get(timeout=0.5)
        except queue.Empty:
            continue
        job.run()
```

## Silent on

- Drains, parsers and computations, which get further on every pass.
- Timed gets, `select`, and any call, descriptor or inner loop that is not known to return at once.
- A wait for the clock's next tick, a read that is made again if a writer cut in, and a function that
  is named for burning processor time.
- The last moment of a wait that a sleep has mostly covered.
- A branch that skips a wait because its object is not set up, or that leaves a helper once its object has
  stopped.
- A loop round an inner one that waits for a fresh slice of time.
- A pause that a setting switches off, or that is dropped because its time is already up.

## Fix

Idle passes sleep for the `spin-interval` [setting](../fixes.md#settings), or the call that looks is told to
wait that long. A loop that only watches the clock sleeps for the time that is left, and one that only
watches a thread or a process becomes `join()`. The fix is unsafe.
There is none where the pause would also fall on every item of work, or while a lock is held.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_repeat
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    spin = loop.pacing.spin
    if spin is None:
        return
    marks = [Mark(loop.node, "goes round with no pause")]
    message = "this loop does nothing at full speed, which takes a whole core"
    if spin.look:
        marks.append(Mark(spin.look, "this does not wait"))
        message = f"the loop repeats `{spin}` at full speed while it waits, which takes a whole core"
    if spin.put_back:
        marks.append(Mark(spin.put_back.node, "puts the item back"))
        message = f"`{spin}` takes the item that was just put back, so the loop spins on it at full speed"
    if spin.skipped_pause and spin.skipped_pause.node:
        marks.append(Mark(spin.skipped_pause.node, "an idle pass does not get here"))
    yield Fault(
        message,
        marks,
        spin.cure
        or "block on an event or a queue, pause on every idle pass, "
        "or use `looplint.runner.poll(timeout=..., interval=...)`",
        [] if spin.look else [loop.node],
        facts=[loop, spin],
    )


RULE = Rule("LL303", "busy-spin", Tier.BUG, __doc__, check, may_repeat)
