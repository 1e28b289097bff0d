"""When every try has failed, the code goes on as if one had worked.

The error is lost, and what shows instead is a `None`, an unbound name, a short listing or a write
that never happened. Often the `raise` is there, under a test that the count never meets:
`range(3)` ends at 2.

## Bad

```python
import time

import requests


def stock(url):
    for attempt in range(3):
        try:
            return requests.get(url, timeout=5).json()
        except requests.RequestException:
            if attempt == 3:
                raise
            time.sleep(2**attempt)
```

## Good

```python
import time

import requests


def stock(url):
    for attempt in range(3):
        try:
            return requests.get(url, timeout=5).json()
        except requests.RequestException:
            if attempt == 2:
                raise
            time.sleep(2**attempt)
```

## Fix

A test that the count never meets is mended. Otherwise the last error is raised again, or a
`RuntimeError` that has it as its cause. That is unsafe. There is no fix inside a service's loop, where
the `raise` would skip a `close()` or the like, or where successes use up the tries too.

## Silent on

- An `else` on the loop, a `raise` under a test that the count can meet, and a last try after the loop.
- A fallback, a flag or a kept error that later code reads, and a result that is tested.
- A function that says that it may return `None`, or whose callers in the file test its result.
- A service that runs until it is told to stop, and a short wait for some state.
- A helper or an object that is told the count, since it may raise at the last.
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
    end = loop.retry.quiet_end
    if not end:
        return
    call, sequel = end.retry.call, end.sequel
    marks = [Mark(loop.node, "ends quietly when the tries run out"), *call_marks(call, "may fail every time")]
    cure = "raise the error after the last try, or use `looplint.runner.attempts(limit)`, which raises"
    if end.dead_test and end.dead_test.node:
        marks.append(Mark(end.dead_test.node, "the loop ends before the count gets here"))
        cure = f"make `{end.dead_test}` meet the count of the last try, or raise in an `else` of the loop"
    elif end.limit.is_test and end.limit.node and end.limit not in loop.region.guard:
        marks.append(Mark(end.limit.node, "gives up with no error"))
    if sequel.use and sequel.use.node:
        marks.append(Mark(sequel.use.node, "reads a result that never came"))
    yield Fault(
        f"when every try of {end.retry.subject} fails, {sequel.outcome}", marks, cure, facts=[loop, end]
    )


RULE = Rule("LL205", "silent-exhaustion", Tier.GUARD, __doc__, check, may_retry)
