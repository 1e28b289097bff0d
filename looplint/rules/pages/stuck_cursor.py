"""A pager reads the next token or counts pages, but sends the same request every time.

With one page of data the loop works, so tests pass. With two, it fetches the first page again
and again: for ever, or until a cap is reached with the same rows many times over. A page number that is
sent and never stepped, or written out as `page=1`, has the same effect.

## Bad

```python
import requests


def invoices(url):
    found = []
    for page in range(1, 201):
        rows = requests.get(url, params={"size": 100}, timeout=10).json()
        if not rows:
            return found
        found += rows
    raise RuntimeError("more than 200 pages of invoices")
```

## Good

```python
import requests


def invoices(url):
    found = []
    for page in range(1, 201):
        rows = requests.get(url, params={"size": 100, "page": page}, timeout=10).json()
        if not rows:
            return found
        found += rows
    raise RuntimeError("more than 200 pages of invoices")
```

## Silent on

- A cursor that a callee or the client may move, or that the server keeps, as with a `scroll_id`.
- Reading the first page again while deleting its rows, and a request that itself deletes them.

## Fix

If the request sends a cursor that is never assigned, it gets the reply's token at the end of the pass, and a
page number gets `+= 1`. It is unsafe. There is no fix where it would take a guess: the name of a missing
parameter, the size of a step, or whether a bare `next` is a token or a link.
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
    if (stuck := loop.pages.stuck_cursor) and stuck.evidence.node:
        position = f"`{stuck.counted}`" if stuck.counted else "the next page's token or link"
        label = f"`{stuck.counted}` is counted" if stuck.counted else "the reply says that there is more"
        label += ", but the request never learns of it"
        cure = f"send {position} with the request"
        if stuck.is_left_at_start:
            label, cure = f"{position} never gets another value", f"move {position} on after each page"
        if stuck.literal:
            label, cure = "the page is a constant", "count the pages and send the number"
        yield Fault(
            f"`{stuck.request.site}` asks for the same page on every pass",
            [
                *call_marks(stuck.request, "no argument can differ between passes"),
                Mark(stuck.literal or stuck.evidence.node, label),
            ],
            f"{cure}, or use `looplint.runner.paginate(fetch, cursor=...)`",
            causes=[loop.node, (loop.node, stuck.request.node)],
            facts=[loop, stuck],
        )


RULE = Rule("LL502", "stuck-cursor", Tier.BUG, __doc__, check, may_repeat)
