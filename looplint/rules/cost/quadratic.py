"""Each pass searches, shifts or copies a collection that grows with the data.

Ten times the items then take a hundred times as long. The loop is instant in a test with fifty rows,
and makes five billion comparisons on a hundred thousand. The forms are:

- `in`, `index`, `count` and `remove` on a list;
- `pop(0)`, `del items[0]` and `insert(0, item)`;
- an inner loop that looks for the item with an equal key;
- gathering by copying: `rows = rows + [row]`, `data += piece` on bytes, `pandas.concat([frame, more])`.

## Bad

```python
def unique(orders):
    seen = []
    for order in orders:
        if order.email not in seen:
            seen.append(order.email)
    return seen
```

## Good

```python
def unique(orders):
    return list(dict.fromkeys(order.email for order in orders))
```

## Silent on

- Sets, dicts, deques, and membership in a collection of unknown type.
- Collections whose size the program sets: constants, fields, options, the parts of a path, a test's fixtures.
- Collections that nothing shows to be data. A query, a file, a listing or a reply does, and so does a search
  by `id`, or a plain name such as `rows` or `orders`. `stop_orders` and `trade.orders` may be few.
- A list that belongs to one item, a list of kinds or states, and a buffer that the loop empties.
- A loop that stops at a count or runs over `rows[:100]` or fewer, or that only trims the front of a list.
- `text += piece`, which CPython can often do in place, unless the pieces are lines or rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.work import may_slow_down
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for slowdown in loop.work.slowdowns:
        yield Fault(
            f"`{slowdown.code}` {slowdown.effect} in every pass, so the loop takes quadratic time",
            [Mark(slowdown.node, "its cost grows with the data"), Mark(loop.node, "so do the passes")],
            slowdown.cure,
        )


RULE = Rule("LL406", "quadratic", Tier.STRICT, __doc__, check, may_slow_down)
