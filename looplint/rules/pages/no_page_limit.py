"""Only the server can end this pagination: there is no cap on pages, items or time.

A server that repeats a token, ignores the page number or simply has far more data than expected
keeps the loop calling for hours, while the results fill memory. The cap should raise: one that
stops quietly loses data.

## Bad

```python
def members(directory):
    found, token = [], None
    while True:
        reply = directory.list_members(page_token=token)
        found += reply["members"]
        token = reply.get("next_page_token")
        if not token:
            return found
```

## Good

```python
MAX_PAGES = 500


def members(directory):
    found, token = [], None
    for _ in range(MAX_PAGES):
        reply = directory.list_members(page_token=token)
        found += reply["members"]
        token = reply.get("next_page_token")
        if not token:
            return found
    raise RuntimeError(f"more than {MAX_PAGES} pages of members")
```

## Silent on

- An SDK's own paginator, database cursors, and a file that is read so many bytes at a time.
- A page count that is fixed before the loop.
- A generator whose consumers in the file all take only so many items.

## Fix

Unsafe. The loop raises `RuntimeError` if there is more after `max-pages` pages; with the runner,
`bounded` raises. There is no fix for a service, for a feed that waits for more, or for Redis's
`SCAN`, whose steps are too small for the cap.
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
    if pager := loop.pages.unlimited_pager:
        marks = [
            Mark(loop.node, "no page, item or time limit"),
            *call_marks(pager.fetch, "one request for each page"),
            Mark(pager.advance.shown, "moves to the next page"),
        ]
        if pager.end.node:
            marks.append(Mark(pager.end.node, "the server decides whether there is another pass"))
        yield Fault(
            f"paging through `{pager.fetch.site}` ends only when the server says so",
            marks,
            "count the pages and raise past a limit, "
            "or use `looplint.runner.paginate(fetch, cursor=..., max_pages=500)`",
            causes=[loop.node],
            facts=[loop, pager],
        )


RULE = Rule("LL501", "no-page-limit", Tier.GUARD, __doc__, check, may_repeat)
