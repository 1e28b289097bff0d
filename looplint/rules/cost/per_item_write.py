"""A row is saved, a transaction is committed or one file is opened for each item.

Each write pays for a round trip, and each commit waits for the disk. Ten thousand rows that one
statement stores in a second can take minutes one by one.

Bulk forms skip per-row hooks, such as Django's `save()` and its signals, and one large transaction
fails as a whole. Where either matters, keep the loop and suppress the note.

## Bad

```python
from shop.models import Product


def add_products(names):
    for name in names:
        Product.objects.create(name=name)
```

## Good

```python
from shop.models import Product


def add_products(names):
    Product.objects.bulk_create([Product(name=name) for name in names])
```

## Silent on

- One write or commit for each batch, or once in so many items.
- `session.add(row)` and commands queued on a pipeline, which send nothing yet.
- A file of its own for each item, and a scratch file that the same pass reads.
- A write for the one item that equals a variable.
- Writes that record a failure or follow one, and changes to the schema.
- Loops over a few constants, settings, tables or a stream of messages, migrations and tests.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.work import may_write
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for write in loop.work.item_writes:
        call = write.call
        batches = "" if write.is_to_file else "; `looplint.runner.batches(items, size=500)` makes the batches"
        yield Fault(
            f"`{call.site}` {write.act} for each item of `{loop.items.source}`",
            [*call_marks(call, "paid for by every item"), Mark(loop.node, "once for each item")],
            write.cure + batches,
            causes=[call.site.node],
        )


RULE = Rule("LL403", "per-item-write", Tier.STRICT, __doc__, check, may_write)
