"""A batch is sent only when it is full, so some items are never sent.

Unless the number of items divides evenly, the last few stay in the buffer when the loop ends. A
variant flushes *instead of* adding, and so drops one item with each batch. Nothing fails: the
output is just a little short, and with less than one batch of input it is empty.

## Bad

```python
def index_all(search, documents):
    batch = []
    for document in documents:
        batch.append(document)
        if len(batch) >= 500:
            search.send(batch)
            batch = []
```

## Good

```python
def index_all(search, documents):
    batch = []
    for document in documents:
        batch.append(document)
        if len(batch) >= 500:
            search.send(batch)
            batch = []
    if batch:
        search.send(batch)
```

## Silent on

- A flush after the loop, in `finally` or in `__exit__`, and a test for the last item.
- A buffer that is returned, belongs to the caller, or is within reach of another method.
- Records of a few fields, such as `len(fields) == 4`, the rows of a grid, frames of a fixed size,
  and counts that divide evenly.
- A rest that raises an error after the loop.
- Figures made of a buffer, such as a running mean.

## Fix

The statements that send a full batch are written again after the loop, under `if batch:`, and a dropped
item is added to the next batch. That is unsafe, since a short batch now goes out. There is no fix if the
flush needs a variable of the pass, stands under another condition, or has a buffer for each key.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pages import may_batch
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.pages.evidence import code_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_RUNNER = "or use `looplint.runner.batches(items, size=...)`"


def check(loop: Loop) -> Iterator[Fault]:
    losses = loop.pages.lost_items
    if not losses:
        return
    lost = losses[0]
    batch, name = lost.batch, lost.batch.name
    if lost.dropped:
        yield Fault(
            f"the `{lost.dropped}` that finds `{name}` full is never added to it",
            [
                Mark(loop.node, "one item is dropped with each batch"),
                *code_marks(batch.fill.code, "runs only while there is room"),
                *code_marks(lost.reset.code, f"the next batch starts without `{lost.dropped}`"),
            ],
            f"add the item first, and then test whether `{name}` is full, {_RUNNER}",
            facts=[loop, losses],
        )
    else:
        yield Fault(
            f"the items left in `{name}` when the loop ends are never sent",
            [
                Mark(loop.node, f"nothing after this loop reads `{name}`"),
                *code_marks(batch.test.site.code, "only a full batch passes"),
                *code_marks(batch.flush.code, "the batch is sent"),
            ],
            f"send what is left in `{name}` after the loop, {_RUNNER}",
            facts=[loop, losses],
        )


RULE = Rule("LL504", "lost-items", Tier.BUG, __doc__, check, may_batch)
