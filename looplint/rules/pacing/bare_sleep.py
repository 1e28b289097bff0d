"""A loop over data sleeps for a fixed time on every item.

The sleep comes on top of the work, so the loop runs below the rate that it is allowed, and it
idles just as long when calls are slow or failing: 2,000 items at 1 s are 33 minutes of sleep.
To keep to a rate, sleep only for what is left of each period.

## Bad

```python
import time


def invite(mailer, guests):
    for guest in guests:
        mailer.send(guest)
        time.sleep(1)
```

## Good

```python
import time


def invite(mailer, guests):
    for guest in guests:
        started = time.monotonic()
        mailer.send(guest)
        time.sleep(max(0, 1 - (time.monotonic() - started)))
```

## Silent on

- Sampling and animation, where the pause is the purpose and the item feeds no work.
- A sweep over `linspace` or the like, in which each value must settle.
- Tests, and a generator that does nothing but hand its items on slowly.
- A pause on failure only, one that the server dictates, or the remainder of a period.
- An awaited sleep of up to 10 ms, or one with no length.
- A poll that goes over the same items until none is left.
- One pause for each batch or page, and loops over a few constants.

## Fix

The sleep shrinks to what is left of the period, or the items go through `paced` where fixes may use the
runner. That is unsafe, since the loop then runs at the full rate. A sleep in a helper gets no fix, and nor
does one between two pieces of work, where it may give the first one time to take effect.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_sleep
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


_EXAMPLE_ITEMS = 2000


def check(loop: Loop) -> Iterator[Fault]:
    if sleep := loop.pacing.per_item_sleep:
        cost = "the same sleep"
        if sleep.seconds:
            total = _duration(sleep.seconds * _EXAMPLE_ITEMS)
            cost = f"a sleep of {sleep.seconds:g} s, or {total} for {_EXAMPLE_ITEMS:,} items"
        yield Fault(
            f"every item of `{sleep.source}` adds {cost}",
            [
                *call_marks(sleep.call, "sleeps however long the work took"),
                Mark(loop.node, "once for each item"),
            ],
            "sleep only for the rest of the period, as in `max(0, period - elapsed)`, "
            "or use `looplint.runner.paced(items, per_second=...)`",
            facts=[loop, sleep],
        )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"


RULE = Rule("LL302", "bare-sleep", Tier.GUARD, __doc__, check, may_sleep)
