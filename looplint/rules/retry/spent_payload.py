"""A retry sends a file or an iterator that the first try has used up.

Sending a file reads it to its end. The next try starts from there, sends an empty or a partial
body, and may well succeed: the upload is then lost with no error. The same holds for a generator,
and for a stream that is passed to a function under a retry decorator.

## Bad

```python
import time

import requests


def upload(url, path):
    with open(path, "rb") as report:
        for attempt in range(3):
            try:
                return requests.put(url, data=report, timeout=60)
            except requests.ConnectionError:
                time.sleep(2**attempt)
    raise ConnectionError(url)
```

## Good

```python
import time

import requests


def upload(url, path):
    with open(path, "rb") as report:
        for attempt in range(3):
            report.seek(0)
            try:
                return requests.put(url, data=report, timeout=60)
            except requests.ConnectionError:
                time.sleep(2**attempt)
    raise ConnectionError(url)
```

## Fix

A file that the function has just opened gets `seek(0)` before each try. That is safe only for a buffer or
a temporary file, since a path may name a pipe. The rest are
unsafe: any other file goes back to where the first try began, or to its start under a decorator, and
the assignment of a form or a generator moves into the loop. There is no fix for aiohttp, which closes
the file, for an asynchronous file, or for an iterator that cannot be made again.

## Silent on

- `seek(0)` before the next try, in the loop or in a helper, and a file that each try opens afresh.
- Bytes or a list that were read once, before the loop.
- A failure to connect, before anything is read, and a call that only locks the file.
- A file that is open for writing, and a value that is not known to be a stream.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.retry import may_resend
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.payloads import SpentPayload
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.facts.retry.streams import Stream
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if found := loop.retry.spent_payload:
        yield _fault(loop, found)


def check_policy(policy: RetryPolicy) -> Iterator[Fault]:
    if found := policy.spent_payload:
        yield _fault(policy, found)


def _fault(retry: Loop | RetryPolicy, found: SpentPayload) -> Fault:
    stream = found.stream
    return Fault(
        f"a second try of `{found.call.site}` sends `{stream}`, which the first has already used up",
        [
            *call_marks(found.call, f"reads `{stream}` to its end"),
            Mark(stream.origin, "made once, for all the tries"),
            Mark(found.again, "leads to another try"),
        ],
        _cure(stream),
        facts=[retry, found],
    )


def _cure(stream: Stream) -> str:
    if stream.can_be_rewound:
        return f"call `{stream}.seek(0)` before each try, or open the file afresh for each"
    if stream.is_file:
        return f"rewind each file in `{stream}` with `seek(0)` before each try, or open them afresh for each"
    return f"make `{stream}` afresh for each try, or turn it into a list first"


RULE = Rule(
    "LL210",
    "spent-payload",
    Tier.BUG,
    __doc__,
    check,
    may_resend,
    check_policy=check_policy,
    sees_single_passes=True,
)
