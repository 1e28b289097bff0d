"""The first exception ends the main loop of a thread or a task, and the process goes on without it.

Nothing starts a thread again, and a task's exception is not even printed while something holds
the task. After one bad job or one dropped connection the queue fills up or the data goes stale,
while the process still looks healthy. Where a supervisor watches the worker, it may be right to
let it die, which is why this rule is off by default.

## Bad

```python
import threading


def start(jobs, stop):
    def work():
        while not stop.is_set():
            jobs.get().run()

    threading.Thread(target=work).start()
```

## Good

```python
import logging
import threading


def start(jobs, stop):
    def work():
        while not stop.is_set():
            try:
                jobs.get().run()
            except Exception:
                logging.exception("a job failed")

    threading.Thread(target=work).start()
```

## Silent on

- Work under `except Exception`, in the loop or in a helper.
- A handler round the loop that passes the failure on, and a caller that starts the loop again.
- Functions that serve no queue and that the file does not start as a thread or a task.
- Bookkeeping, and a function whose future someone keeps.
- Loops that end with their data, or with their first success.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pacing import may_be_a_worker
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if worker := loop.pacing.unguarded_worker:
        kind = worker.start.kind
        yield Fault(
            f"the first exception that escapes `{worker.work.site}` ends this {kind} for good",
            [
                Mark(loop.node, f"the {kind}'s main loop"),
                *call_marks(worker.work, "no handler catches all that this can raise"),
                Mark(worker.start.node, worker.start.sign or f"it runs as a {kind}"),
            ],
            "catch `Exception` round the work of one pass, log it and go on, "
            "or use `looplint.runner.Worker(queue, handle)`",
        )


RULE = Rule("LL308", "unguarded-worker", Tier.STRICT, __doc__, check, may_be_a_worker)
