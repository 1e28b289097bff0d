"""A failure repeats the same call, with no cap on tries and no deadline.

Some failures never pass: a revoked key, a deleted resource, a bad payload. The caller then hangs
with no error, and the other side gets the same request for ever. The same holds for a retry
library that is given no stop: tenacity, backoff and retrying never give up by default, and nor
does a Celery task with `max_retries=None`.

## Bad

```python
import time

import requests


def exchange_rate(url):
    while True:
        try:
            return requests.get(url, timeout=5).json()
        except requests.RequestException:
            time.sleep(2)
```

## Good

```python
import time

import requests


def exchange_rate(url, tries=5):
    for attempt in range(1, tries + 1):
        try:
            return requests.get(url, timeout=5).json()
        except requests.RequestException:
            if attempt == tries:
                raise
            time.sleep(2**attempt)
```

## Silent on

- Going round as part of a protocol: `WATCH` and compare-and-swap, `EINTR`, a name that is taken.
- A handler that puts right what the error names.
- Asking a person again, and a call whose input shrinks or changes.
- A service, which has no success to end on, and a retry that a stop signal can end.
- A retry that lasts only while a thread lives, or that counts only failures with no progress.
- A retry policy whose arguments are out of sight, as with `**options`.

## Fix

Unsafe. A loop re-raises the last error after `max-attempts` failures, or raises `RuntimeError` with the
last status. If it also goes round after a success, only failures in a row count. A function named for
waiting gets `poll-timeout` seconds instead. With the runner, `attempts` or `bounded` raises `Exhausted`
from the last error. There is no fix in a service that the error would end, or where another handler of
the loop would catch it.

A decorator or a task gets its library's limit, from `max-attempts`. That is unsafe. There is no fix
where the library would then give up quietly, or for a function that runs as a service.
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


def check(loop: Loop) -> Iterator[Fault]:
    for retry in loop.retry.retries:
        if retry.unbounded_cycle and retry.failure.step.node:
            marks = [
                Mark(loop.node, "no limit on tries or time"),
                *call_marks(retry.call, "made again and again"),
                Mark(retry.failure.step.node, "this failure goes round again"),
            ]
            if (cap := retry.missed_counter) and cap.decision.step.node:
                marks[0] = Mark(loop.node, "no limit on tries or time for one kind of failure")
                marks.append(Mark(cap.decision.step.node, "this limit covers other failures only"))
            yield Fault(
                f"{retry.subject} is retried for ever while it {retry.failure}",
                marks,
                "count every failure, as with `for attempt in range(5):`, and raise after the last, "
                "or use `looplint.runner.retry(on=..., attempts=5)`",
                causes=[loop.node],
                facts=[loop],
            )
            return


def check_policy(policy: RetryPolicy) -> Iterator[Fault]:
    if policy.is_endless:
        yield Fault(
            f"{policy.retrier.library} retries {policy.subject} for ever while it fails",
            [Mark(policy.node, "no limit on tries or time")],
            policy.retrier.cure,
            facts=[policy],
        )


RULE = Rule("LL201", "unbounded-retry", Tier.GUARD, __doc__, check, may_retry, check_policy=check_policy)
