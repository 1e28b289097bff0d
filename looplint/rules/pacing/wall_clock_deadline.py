"""A loop times itself by the wall clock, so a change of the clock moves its deadline.

`time.time()` and `datetime.now()` jump when the clock is corrected, as after a boot with no
battery or the resume of a virtual machine. A naive `datetime.now()` also jumps by an hour twice
a year. The loop then gives up at once, or waits much too long. `time.monotonic()` never jumps.

## Bad

```python
import time


def wait_until_up(server, timeout):
    deadline = time.time() + timeout
    while not server.is_up():
        if time.time() > deadline:
            raise TimeoutError(server)
        time.sleep(1)
```

## Good

```python
import time


def wait_until_up(server, timeout):
    deadline = time.monotonic() + timeout
    while not server.is_up():
        if time.monotonic() > deadline:
            raise TimeoutError(server)
        time.sleep(1)
```

## Silent on

- A deadline that is a date, such as a token's expiry, or that is set out of sight.
- Readings that are only logged or stored, or that schedule periodic work.
- A wait for the wall clock's own next tick.
- The timing of one pass, or of a helper's own run. A deadline in a helper's loop is reported there.

## Fix

Each `time.time()` that the deadline involves becomes `time.monotonic()`. That is unsafe, since a test may
patch the old clock. There is no fix if a reading leaves the function, is shown, or meets a date from outside.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pacing import may_time_itself
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if deadline := loop.pacing.wall_clock_deadline:
        yield Fault(
            f"the deadline is measured with `{deadline.now}`, "
            "so a change of the clock ends the loop early or late",
            [
                *call_marks(deadline.now, "reads the wall clock"),
                Mark(deadline.start, "the time is counted from here"),
                Mark(deadline.test, "this ends the loop"),
            ],
            "take both readings from `time.monotonic()`, "
            "or use `looplint.runner.poll(timeout=..., interval=...)`",
            facts=[deadline],
        )


RULE = Rule("LL307", "wall-clock-deadline", Tier.STRICT, __doc__, check, may_time_itself)
