"""A retry goes round again when the call has worked.

With no `break` or `return` on the success path, the call is made once for each try that is left:
three charges, three emails. If only failures are counted, it is made for ever.

## Bad

```python
import time

import requests


def charge(url, order):
    for attempt in range(3):
        try:
            requests.post(url, json=order, timeout=5).raise_for_status()
        except requests.ConnectionError:
            if attempt == 2:
                raise
            time.sleep(2**attempt)
```

## Good

```python
import time

import requests


def charge(url, order):
    for attempt in range(3):
        try:
            requests.post(url, json=order, timeout=5).raise_for_status()
            return
        except requests.ConnectionError:
            if attempt == 2:
                raise
            time.sleep(2**attempt)
```

## Fix

A `break` goes at the end of the success path. That is unsafe. There is no fix if it would skip work
that success and failure share, or an `else` of the loop that does not raise.

## Silent on

- A call under a test that its success changes, and a datagram, which may be lost though it was sent.
- `for attempt in Retrying()`, which ends by itself on success.
- Sampling and load: a loop that gathers each result, or sends something new on each pass.
- A success flag in the guard, and any other test that may end a pass that has worked.
- A service, whose count of failures is reset by success or progress.
- A worker with a budget of errors, unless its words, its backoff or a remote call show a retry.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.retry import may_retry
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    found = loop.retry.repeated_success
    if found and found.last.node:
        call = found.retry.call
        how_often = "for as long as it works" if found.is_endless else "once for each try that is left"
        yield Fault(
            f"`{call.site}` is made again after it has worked, {how_often}",
            [
                Mark(loop.node, "a success does not end this loop"),
                *call_marks(call, "made again"),
                Mark(found.last.node, "no `break` or `return` follows"),
            ],
            "`break` or `return` once the call has worked, "
            "or use `looplint.runner.retry(on=..., attempts=5)`",
            causes=[loop.node],
            facts=[loop, found],
        )


RULE = Rule("LL204", "retry-after-success", Tier.BUG, __doc__, check, may_retry)
