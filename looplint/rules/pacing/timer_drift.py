"""A timer sleeps for a whole period on top of its work, so it runs slower than its period says.

Each pass lasts the period plus the work. A sampler that takes 2 s and then sleeps for 60 s skips
one minute in 31, and a heartbeat comes latest when the system is slowest. If only the gap between
two runs matters, the loop is right as it is, which is why this rule is off by default.

## Bad

```python
def sample(meter, stop, period=60):
    while not stop.is_set():
        meter.record()
        stop.wait(period)
```

## Good

```python
import time


def sample(meter, stop, period=60):
    due = time.monotonic()
    while not stop.is_set():
        meter.record()
        due += period
        stop.wait(due - time.monotonic())
```

## Silent on

- Polls and retries, which end on what they find, and loops that block for their work or only
  look for a change.
- A pause that is worked out afresh, or that only an idle pass takes.
- A pause that is named as a delay or a polling interval, and unnamed ticks of under a second.

## Fix

The loop steps a due time and pauses only until then. Where fixes may use the runner, a `while True` with a
constant period takes its passes from `every`. Both are unsafe. A pause in a helper gets no fix.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pacing import may_keep_time
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if drift := loop.pacing.timer_drift:
        work = drift.work.site
        yield Fault(
            f"each pass lasts `{drift.pause}` plus the time of `{work}`, so the timer falls behind",
            [*call_marks(drift.pause, "pauses for the whole period"), Mark(work.node, "its time is added")],
            "step a due time by the period and wait only until then, "
            'or use `looplint.runner.every(interval, mode="rate")`',
            facts=[loop, drift],
        )


RULE = Rule("LL305", "timer-drift", Tier.STRICT, __doc__, check, may_keep_time)
