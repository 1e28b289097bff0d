"""Everything is loaded into a list that is only iterated once.

`readlines()`, `fetchall()` and `list(...)` hold every item in memory before the first is handled. The
file, cursor or iterator can give them one by one, in memory that does not grow with the data.

Some database drivers buffer the whole result even then. With those, also ask for a server-side cursor.

## Bad

```python
def count_errors(path):
    with open(path) as file:
        return sum(1 for line in file.readlines() if "ERROR" in line)
```

## Good

```python
def count_errors(path):
    with open(path) as file:
        return sum(1 for line in file if "ERROR" in line)
```

## Silent on

- A snapshot of something that the loop changes, or that a callback, a task or a thread may change.
- Rows that are fetched so that the loop can use the same connection, and a file that the loop rewrites.
- A list that is also measured, indexed, sorted or iterated again.
- Rows that are all converted into another list, which is as large, and rows about the schema.
- The lines of a `StringIO`, which are in memory already. So are a dict's items and what `filter` picks,
  unless they are shown to be data.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.work import may_load_all
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if load := loop.work.eager_load:
        yield Fault(
            f"`{load.code}` holds every {load.items} in memory, only for one loop to take them in turn",
            [Mark(load.node, "all are loaded here"), Mark(loop.node, "only one is needed at a time")],
            f"iterate over `{load.lazy_code}` itself"
            + ("" if load.items == "item" else ", while it is open"),
        )


RULE = Rule("LL408", "eager-load", Tier.STRICT, __doc__, check, may_load_all)
