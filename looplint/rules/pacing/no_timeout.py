"""A network call in a loop has no timeout, so one silent peer stops the whole loop.

requests, urllib, sockets and the mail clients wait for ever by default. A loop makes the call
many times, so sooner or later it meets a connection that was accepted and is never answered.
The call is found through sessions and helpers, and so is a `timeout=None` that a helper passes
on by default. A child process whose output is captured counts too.

redis-py has a default timeout only since 8.0, so its clients count if the project's lock file,
requirements or `pyproject.toml` allow only earlier versions.

## Bad

```python
import requests


def versions(hosts):
    with requests.Session() as http:
        return [http.get(f"https://{host}/version").text for host in hosts]
```

## Good

```python
import requests


def versions(hosts):
    with requests.Session() as http:
        return [http.get(f"https://{host}/version", timeout=10).text for host in hosts]
```

## Silent on

- Clients that have a default timeout, such as httpx and aiohttp, unless it is turned off.
- Clients that are built out of sight, session subclasses, and calls with `**options`.
- A library whose default depends on its version, if the project pins none.
- A test under `@patch`.
- An awaited call under a timeout scope such as `asyncio.timeout`.
- A helper whose result is cached, or kept in an attribute that the loop never resets.
- A child process that keeps the terminal, and a `wait` that only reaps one whose output has been read.
- A call that is several helpers down, and that they make only under conditions.

## Fix

The call or its client gets the `timeout` [setting](../fixes.md#settings) in the form that the library
takes, or a `None` gives way to it. A helper keeps its default, and the loop passes the limit in. A wait
for a child process, a task or a language model gets `poll-timeout`, and a child is killed when it runs out.
The fix is unsafe. There is none for a call that is meant to wait, such as a read of an open socket or a
long poll of unknown length, for a client that also makes such calls, or for a `None` from a setting.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_request
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for untimed in loop.pacing.untimed_calls:
        marks = call_marks(untimed.call, "no timeout")
        why = untimed.why
        if why.switch:
            marks.append(Mark(why.switch, "this leaves the wait for an answer with no limit"))
        elif why.client:
            pinned = f", and the project pins {why.versions}, which has no default" if why.versions else ""
            marks.append(Mark(why.client, f"made with no timeout{pinned}"))
        if untimed.decoy:
            marks.append(Mark(untimed.decoy, "the library never reads this attribute"))
        yield Fault(
            f"`{untimed.waiting}` can wait {untimed.length}, so one stalled {untimed.peer} stops the loop",
            marks,
            untimed.cure,
            facts=[loop, untimed],
        )


RULE = Rule("LL301", "no-timeout", Tier.GUARD, __doc__, check, may_request)
