"""Requests that do not depend on each other are made one at a time.

The loop takes the sum of all the waits: 200 requests of 300 ms need a minute, and six seconds with
ten under way at once. `await` in a loop lets other tasks run, but the loop itself is no faster for it.

Always limit how many run at once. Where the server needs the calls in order, suppress the note.

## Bad

```python
import httpx


async def fetch_all(client: httpx.AsyncClient, urls):
    return [await client.get(url) for url in urls]
```

## Good

```python
import asyncio

import httpx


async def fetch_all(client: httpx.AsyncClient, urls):
    slots = asyncio.Semaphore(10)

    async def fetch(url):
        async with slots:
            return await client.get(url)

    return await asyncio.gather(*map(fetch, urls))
```

## Silent on

- A call that is given the answer to an earlier one, or whose answer can end the loop.
- Loops that pause or use `paced` or a rate limiter, and generators, whose consumer sets the pace.
- Calls that share one stream or connection, such as a socket, a mail session or a database,
  or the one thread of `sync_to_async`.
- Awaiting tasks that are already running, and running hooks, steps or deltas in their order.
- A coroutine out of sight, unless it is named for work on a server, as `fetch_price` and `client.charge` are.
- A call for the one item that matches, and messages to one reader, whose order matters.
- Loops over a few constants, settings, batches or a stream of messages, migrations and tests.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.work import may_wait
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if call := loop.work.serial_wait:
        is_async = call.site.is_awaited
        cure = "with `asyncio.gather` under a semaphore" if is_async else "in a `ThreadPoolExecutor`"
        yield Fault(
            f"`{call.site}` waits for one item of `{loop.items.source}` at a time",
            [*call_marks(call, "the next starts only when this ends"), Mark(loop.node, "once for each item")],
            f"run several at once {cure}, or use `looplint.runner.concurrently(items, call, limit=10)`",
            causes=[call.site.node],
        )


RULE = Rule("LL405", "serial-io", Tier.STRICT, __doc__, check, may_wait)
