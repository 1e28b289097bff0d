"""A failure repeats the same remote call at once, with no pause.

A refused connection fails in about a millisecond, so all the tries are spent before the other
side can recover, and every client adds to its load at the worst moment. An `asyncio.sleep` that
is not awaited is no pause. The same holds for the part of a batch that AWS hands back unprocessed.

## Bad

```python
import requests


def notify(url, event):
    for _ in range(5):
        try:
            return requests.post(url, json=event, timeout=5)
        except requests.ConnectionError:
            continue
    raise ConnectionError(url)
```

## Good

```python
import random
import time

import requests


def notify(url, event):
    for attempt in range(5):
        try:
            return requests.post(url, json=event, timeout=5)
        except requests.ConnectionError:
            time.sleep(random.uniform(0, 2**attempt))
    raise ConnectionError(url)
```

## Fix

The failure's path gets a jittered pause that doubles from `first-pause` up to `max-pause`. It is left
out after the last try, where the loop's header tells which that is, and a success sets it back. A
decorator gets its library's wait. These are unsafe; adding a missing `await` is safe. There is no fix
under a lock, under a stop signal that cannot be waited on, or where some path would pause twice.

## Silent on

- Trying another host, or trying again after renewing a login.
- Conflicts, where the cure is to read again.
- A path with a call that cannot be resolved, or an iterator, since either may pause.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.retry import may_retry
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.loop import Loop

_CURE = (
    "pause for longer after each failure, as with `time.sleep(random.uniform(0, 2**attempt))`, "
    "or use `looplint.runner.attempts(limit)`"
)


def check(loop: Loop) -> Iterator[Fault]:
    for retry in loop.retry.retries:
        if retry.hot_cycle and retry.failure.step.node:
            marks = [
                Mark(retry.failure.step.node, "goes round with no pause"),
                *call_marks(retry.call, "made again at once"),
            ]
            cure = _CURE
            if (sleep := retry.idle_sleep) and sleep.pauses:
                marks += call_marks(sleep, "starts at zero, and multiplying leaves it there")
                cure = "start the delay above zero"
            elif sleep:
                marks += call_marks(sleep, "never awaited, so it does not pause")
                cure = f"write `await {sleep.site}`"
            yield Fault(
                f"{retry.subject} is tried again at once when it {retry.failure}",
                marks,
                cure,
                facts=[loop, retry],
            )
            return
    if found := loop.retry.hot_rejection:
        yield Fault(
            f"what `{found.call}` turns away is sent again at once, while it is still throttled",
            [Mark(found.call.node, "made again at once"), Mark(found.key, "the part that was turned away")],
            _CURE,
            facts=[loop, found],
        )


def check_policy(policy: RetryPolicy) -> Iterator[Fault]:
    if call := policy.unpaused_call:
        yield Fault(
            f"{policy.retrier.library} tries {policy.subject} again at once when it fails",
            [Mark(policy.node, "no wait between tries"), *call_marks(call, "made again at once")],
            policy.retrier.wait_cure,
            facts=[policy],
        )


RULE = Rule("LL202", "hot-retry", Tier.GUARD, __doc__, check, may_retry, check_policy=check_policy)
