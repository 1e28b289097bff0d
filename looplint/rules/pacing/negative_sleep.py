"""A sleep for the time that is left raises `ValueError` once none is left.

`time.sleep` rejects a negative length, however small. `period - elapsed` is negative after the first
slow pass, and so is `deadline - now`. A test beforehand helps only if the sleep uses the same
reading of the clock: between two readings the deadline can pass. Throttles are checked wherever
they are defined, since the loop that calls one may be out of sight.

## Bad

```python
import time


def record(sensor, stop):
    while not stop.is_set():
        started = time.monotonic()
        sensor.sample()
        time.sleep(1 - (time.monotonic() - started))
```

## Good

```python
import time


def record(sensor, stop):
    while not stop.is_set():
        started = time.monotonic()
        sensor.sample()
        time.sleep(max(0, 1 - (time.monotonic() - started)))
```

## Silent on

- A length that is clamped with `max`, or tested on the same reading of the clock.
- `period - now % period`, and a next time that is worked out from the same reading.
- `asyncio.sleep` and `Event.wait`, which accept a negative length.

## Fix

The length is clamped with `max(0, ...)`, which is safe.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pacing import may_sleep_a_computed_time, speaks_of_sleep
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.definition import Definition
    from looplint.analysis.facts.pacing.remainders import NegativeSleep
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    return map(_fault, loop.pacing.negative_sleeps)


def check_definition(definition: Definition) -> Iterator[Fault]:
    return map(_fault, definition.pacing.negative_sleeps)


def _fault(sleep: NegativeSleep) -> Fault:
    marks = [Mark(sleep.call.node, "rejects a negative length"), Mark(sleep.difference, "can be negative")]
    if sleep.stale_test and sleep.stale_test.node:
        marks.append(Mark(sleep.stale_test.node, "this tests an earlier reading of the clock"))
    return Fault(
        f"`{sleep.call}` raises `ValueError` once `{sleep}` is negative",
        marks,
        'clamp the length with `max(0, ...)`, or use `looplint.runner.every(interval, mode="rate")`',
        [sleep.call.node],
        facts=[sleep],
    )


RULE = Rule(
    "LL306",
    "negative-sleep",
    Tier.BUG,
    __doc__,
    check,
    may_sleep_a_computed_time,
    check_definition=check_definition,
    definition_sign=may_sleep_a_computed_time,
    file_sign=speaks_of_sleep,
)
