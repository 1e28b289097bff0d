"""The pause between tries does not grow, or has no jitter.

A pause that stays the same keeps up the load on a server that is already failing. One with no
random part brings all the clients that failed together back together, in waves. This matters
where many clients share a server, and little for a lone script.

## Bad

```python
import time

import requests


def stock(url):
    for attempt in range(5):
        try:
            return requests.get(url, timeout=5).json()
        except requests.RequestException:
            time.sleep(2)
    raise ConnectionError(url)
```

## Good

```python
import random
import time

import requests


def stock(url):
    for attempt in range(5):
        try:
            return requests.get(url, timeout=5).json()
        except requests.RequestException:
            time.sleep(random.uniform(0, 2**attempt))
    raise ConnectionError(url)
```

## Silent on

- A pause that the server chooses, as with `Retry-After`.
- A pause that comes from a call or a schedule that is out of sight.
- The interval of a poll: a pause in a function that is named for waiting, one before the first try,
  or one of a policy that also tries again on a result.
- A tick that follows success too, and a retry on a local file or lock, which loads no server.
- `sleep(0)`, which only lets other tasks run.
- backoff's `expo`, stamina and tenacity's `wait_random_exponential`, which grow and have jitter.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.retry import may_pause_between_tries
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if found := loop.retry.plain_pause:
        lack, effect = _lack(found.grows, found.is_random)
        marks = [*call_marks(found.pause, lack), *call_marks(found.retry.call, "tried again")]
        if found.stray:
            marks.append(Mark(found.stray.node, "grows, but never reaches the pause"))
        yield Fault(
            f"the pause between tries of {found.retry.subject} {lack}, so {effect}",
            marks,
            "pause for `random.uniform(0, min(60, 2**attempt))` seconds, "
            "or use `looplint.runner.attempts(limit)`",
        )


def check_policy(policy: RetryPolicy) -> Iterator[Fault]:
    wait = policy.wait
    if wait and not (wait.grows and wait.is_random) and not policy.awaits_a_state:
        lack, effect = _lack(wait.grows, wait.is_random)
        yield Fault(
            f"{policy.retrier.library}'s pause for {policy.subject} {lack}, so {effect}",
            [Mark(wait.node, lack), Mark(policy.node, "tries again")],
            policy.retrier.spread_cure,
        )


def _lack(grows: bool, is_random: bool) -> tuple[str, str]:
    if grows:
        return "has no jitter", "clients that fail together come back together"
    lack = "never grows" if is_random else "never grows and has no jitter"
    return lack, "the load does not ease in an outage"


RULE = Rule(
    "LL203", "fixed-backoff", Tier.STRICT, __doc__, check, may_pause_between_tries, check_policy=check_policy
)
