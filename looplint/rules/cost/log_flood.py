"""A line is logged at the info level for every item.

Info is the level that production keeps. A million items write a million lines, which cost time and
storage, and bury the few lines that someone will look for.

## Bad

```python
import logging

log = logging.getLogger(__name__)


def import_rows(rows, store):
    for row in rows:
        store(row)
        log.info("imported %s", row.id)
```

## Good

```python
import logging

log = logging.getLogger(__name__)


def import_rows(rows, store):
    for row in rows:
        store(row)
        log.debug("imported %s", row.id)
    log.info("imported %d rows", len(rows))
```

## Silent on

- Other levels, and a line under a test, such as one for every thousandth item.
- A line for each batch or job: the pass has an inner loop, pauses or runs a child process.
- A loop that only logs, such as a summary or a dry run: the lines are its purpose.
- A line for each worker or pool, and the lines of a child process.
- Items that nothing shows to be data. A query, a file, a listing or a reply does, and so does a plain name
  such as `rows` or `orders`. `stop_orders` and `trade.orders` may be few.
- A slice of at most 100 items, and a search that stops at the first match.
- A stream of messages, migrations and tests.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.work import may_log
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if call := loop.work.item_log:
        yield Fault(
            f"`{call}` writes a line for every item of `{loop.items.source}`",
            [Mark(call.node, "no item skips it"), Mark(loop.node, "once for each item")],
            "log items at the debug level, and one summary after the loop or once in so many items",
        )


RULE = Rule("LL407", "log-flood", Tier.STRICT, __doc__, check, may_log)
