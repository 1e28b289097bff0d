"""A handler in a service or a retry takes a request to stop for one more failure.

A bare `except:` and `except BaseException:` also catch `KeyboardInterrupt`, `SystemExit` and
`CancelledError`. If the loop then goes on, Ctrl-C does nothing, `sys.exit()` does not exit, and
whoever cancels the task waits for ever. tenacity's `retry_if_not_exception_type` does the same.

## Bad

```python
import asyncio


async def heartbeat(link):
    while True:
        try:
            await link.ping()
            await asyncio.sleep(5)
        except BaseException:
            await asyncio.sleep(1)
```

## Good

```python
import asyncio


async def heartbeat(link):
    while True:
        try:
            await link.ping()
            await asyncio.sleep(5)
        except Exception:
            await asyncio.sleep(1)
```

## Fix

The handler is narrowed to `Exception`, or to its other errors. One that catches only signals ends in
`raise`. That is unsafe. There is no fix if another handler in the loop would swallow the signal next.

## Silent on

- A signal that is raised again, handed on, or noted for later, and one that an earlier handler takes.
- A prompt or a wait for a child process, where Ctrl-C is meant for the line or the child.
- Awaiting another task, which raises `CancelledError` when that task is cancelled.
- `KeyboardInterrupt` in a thread, which never gets one. A name such as `QThread` or `reader_thread`
  counts, as does being called only from a thread.
- A loop over data, and a signal that is caught by name until a deadline.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.retry import may_catch_a_stop
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.loop import Loop

_EFFECTS = {
    "CancelledError": "cancelling the task does not end it",
    "KeyboardInterrupt": "Ctrl-C does not end it",
    "SystemExit": "the program does not exit",
}


def check(loop: Loop) -> Iterator[Fault]:
    for found in loop.retry.swallowed_stops:
        if found.handler.node and found.source.node:
            yield Fault(
                f"the loop catches `{found.signal}` and goes on, so {_EFFECTS[found.signal]}",
                [
                    Mark(found.handler.node, "goes round again"),
                    Mark(found.source.node, f"`{found.signal}` can be raised here"),
                ],
                f"let `{found.signal}` out, or `raise` it again after cleaning up"
                if found.is_named
                else "catch `Exception`, or the errors that are worth another try",
                causes=[found.handler.node],
                facts=[loop, found],
            )


def check_policy(policy: RetryPolicy) -> Iterator[Fault]:
    if choice := policy.choice_that_takes_stops:
        signal = "CancelledError" if policy.is_async else "KeyboardInterrupt"
        yield Fault(
            f"{policy.retrier.library} tries {policy.subject} again on `{signal}`, so {_EFFECTS[signal]}",
            [Mark(choice, f"also matches `{signal}`")],
            policy.retrier.choice_cure,
            facts=[policy],
        )


RULE = Rule("LL208", "swallowed-stop", Tier.BUG, __doc__, check, may_catch_a_stop, check_policy=check_policy)
