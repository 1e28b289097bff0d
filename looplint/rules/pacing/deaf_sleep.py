"""A loop that has a stop signal sleeps without listening to it.

The signal is read once a pass, so a shutdown has to sit out the rest of the sleep. A supervisor
that allows ten seconds then kills the process, and its clean-up never runs. Waiting on the event
takes just as long when nothing happens, and ends at once when it is set.

## Bad

```python
import time


def keep_fresh(cache, stop):
    while not stop.is_set():
        cache.refresh()
        time.sleep(60)
```

## Good

```python
def keep_fresh(cache, stop):
    while not stop.is_set():
        cache.refresh()
        stop.wait(60)
```

## Silent on

- Ticks of under 5 s, by their value, their default or a `min`.
- A sleep of unknown length on a path that also waits in some other way, that is kept in
  milliseconds or less, or that lies more than one helper down.
- A `running` or `stopped` that is asked of something else, such as a remote job, or of another object
  that the loop only waits for.
- `Event.wait`, an awaited sleep in a file that cancels its tasks, and a sleep in a file whose signal
  handler raises or exits.

## Fix

The sleep becomes a wait on the event. With a plain flag, it is cut into ticks that look at the flag. That is
unsafe, since the pause can now end early. There is no fix for a sleep in a helper or an inner loop, for a
loop that can go on after the stop, or for a flag beside a polling interval of unknown length.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_sleep
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for sleep in loop.pacing.deaf_sleeps:
        delay = f"up to {sleep.seconds:g} s" if sleep.seconds else "as long as the sleep lasts"
        if sleep.is_repeated:
            delay = "as long as the inner loop runs"
        wait = (
            f"`{sleep.event}.wait(seconds)`" if sleep.event else "a `threading.Event`, with `wait(seconds)`"
        )
        if sleep.call.is_awaited:
            wait = f"`{sleep.event or 'event'}.wait()` under `asyncio.timeout(seconds)`"
        yield Fault(
            f"`{sleep.call}` does not hear `{sleep.check}`, so a stop is put off for {delay}",
            [
                *call_marks(sleep.call, "sleeps on after a stop"),
                Mark(sleep.check.node or loop.node, "read only between sleeps"),
            ],
            f"pause on {wait}, or use `looplint.runner.every(interval, stop=stop)`",
            [sleep.call.node],
            facts=[loop, sleep],
        )


RULE = Rule("LL309", "deaf-sleep", Tier.GUARD, __doc__, check, may_sleep)
