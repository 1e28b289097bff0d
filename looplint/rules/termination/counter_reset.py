"""A counter, delay or deadline is set afresh on every pass, so its steps never add up.

The limit is written down and is never reached: each pass counts from the start again. A backoff
with this fault stays at its first pause, and a deadline moves along with the clock.

## Bad

```python
import time


def connect(broker):
    while True:
        refusals = 0
        try:
            return broker.open()
        except ConnectionError:
            refusals += 1
            if refusals == 5:
                raise
            time.sleep(refusals)
```

## Good

```python
import time


def connect(broker):
    refusals = 0
    while True:
        try:
            return broker.open()
        except ConnectionError:
            refusals += 1
            if refusals == 5:
                raise
            time.sleep(refusals)
```

## Silent on

- A budget for each item, set in an outer loop and spent in an inner one.
- A reset after success or progress.
- A tally that adds up within one pass, and a figure that is worked out for each item.
- A pause that every pass takes, and that is longer after a failure.
- A timer round a wait, a read or a job, which can outlast the limit within one pass.
- A benchmark that scales its work up until one pass takes long enough.

## Fix

The assignment moves above the loop. That is safe for a constant count or a capped delay, if a success
ends the loop. A loop that goes on after a success also gets a reset there, which is unsafe, as is
moving a deadline. There is no fix for an assignment in a helper, or where no one place marks a success.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_repeat
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


_ATTEMPTS = "`looplint.runner.attempts(limit)`"
_POLL = "`looplint.runner.poll(timeout=...)`"
_CONSEQUENCES = {
    "counter": ("it never reaches its limit", "so this limit is never reached", _ATTEMPTS),
    "delay": ("the pause never grows", "so this pause stays the same", _ATTEMPTS),
    "deadline": ("the time never runs out", "so this measures one pass only", _POLL),
}


def check(loop: Loop) -> Iterator[Fault]:
    for found in loop.termination.resets:
        consequence, label, header = _CONSEQUENCES[found.measure.value]
        marks = [Mark(found.reset.shown, "set again on every pass")]
        if found.step:
            marks.append(Mark(found.step.shown, "this step is lost"))
        if found.use.node:
            marks.append(Mark(found.use.node, label))
        yield Fault(
            f"`{found.name}` starts afresh on every pass, so {consequence}",
            marks,
            f"set `{found.name}` once before the loop and reset it only after a success, or use {header}",
            causes=[loop.node],
            facts=[loop, found],
        )


RULE = Rule("LL103", "counter-reset", Tier.BUG, __doc__, check, may_repeat)
