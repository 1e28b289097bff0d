"""A loop waits for outside state, and no clock, counter or stop signal ends the wait.

If the job dies, is deleted or ends in a state that the loop does not expect, the loop asks for
ever, and whatever called it hangs too. A timeout on each request does not help: it limits one
question, not how often it is asked.

## Bad

```python
import time


def wait_for_backup(storage, name):
    while storage.state_of(name) != "complete":
        time.sleep(10)
```

## Good

```python
import time


def wait_for_backup(storage, name, patience=1800):
    deadline = time.monotonic() + patience
    while storage.state_of(name) != "complete":
        if time.monotonic() > deadline:
            raise TimeoutError(f"backup {name} took more than {patience} s")
        time.sleep(10)
```

## Silent on

- Blocking waits: conditions, `select`, `queue.get`.
- Drains and readers, which consume something on each pass, and the search for a free name.
- A supervisor, whose only way out is an error, and a function that is named as a watchdog or a heartbeat.
- A watch for a cancellation, or for the end of the parent process.
- A service that runs while its own status says so, and the wait for a process that got `SIGKILL`.
- A wait that a timer object or a stop signal can end, even an optional one.
- A loop under a timeout scope such as `asyncio.timeout`, here or in every caller in the file,
  or in a test whose decorator has a `timeout`.

## Fix

Unsafe. The loop raises `TimeoutError` after `poll-timeout` seconds. With the runner, `poll` takes
the place of a fixed sleep at the end of the body. There is no fix for a service, for a wait that
lasts as long as a thread or a process lives, in a generator, for a loop that also works, or for one
that tests a count which it never steps.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_repeat
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if poll := loop.termination.unbounded_poll:
        marks = [Mark(loop.node, "no deadline, count or stop signal")]
        if poll.question:
            marks += call_marks(poll.question, "asked again on every pass")
        if poll.test.node:
            marks.append(Mark(poll.test.node, "only this ends the wait"))
        yield Fault(
            f"the loop polls `{poll.subject}` for ever if the awaited state never comes",
            marks,
            "set `deadline = time.monotonic() + limit` before the loop and raise once it has passed, "
            "or use `looplint.runner.poll(timeout=..., interval=...)`",
            causes=[loop.node],
            facts=[loop, poll],
        )


RULE = Rule("LL102", "unbounded-poll", Tier.GUARD, __doc__, check, may_repeat)
