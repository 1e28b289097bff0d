"""The same query, request or file read is made for every item, with nothing of the item in it.

The answer is the same each time, so a thousand items pay for a thousand round trips where one would
do. The read often hides in a helper or a property that looks cheap, such as `load_settings()`.

## Bad

```python
from shop.models import TaxRate


def gross_prices(products):
    prices = []
    for product in products:
        rate = TaxRate.objects.get(code="standard")
        prices.append(product.price * rate.factor)
    return prices
```

## Good

```python
from shop.models import TaxRate


def gross_prices(products):
    rate = TaxRate.objects.get(code="standard")
    return [product.price * rate.factor for product in products]
```

## Silent on

- Polls, retries and sampling: a loop that pauses or only counts, and a read whose answer can end the loop.
- Reads that consume, lock or draw something, and requests other than `GET` and `HEAD`.
- A read of something that the loop may have written, or whose result each item edits.
- A file of credentials, which another program may renew, and a flag that it may set, such as a rate limit.
- A read that is made once and kept: under a test, behind a caching decorator, or in a queryset variable.
- A branch that logs a warning or notes an error.
- Loops over a few constants, batches or a stream of messages, migrations and tests.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.work import may_read_again
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for read in loop.work.repeated_reads:
        call, verb = read.call, "reads" if read.medium == "file" else "sends"
        yield Fault(
            f"`{call.site}` {verb} the same {read.medium} again for each item of `{loop.items.source}`",
            [*call_marks(call, "nothing in it depends on the item"), Mark(loop.node, "once for each item")],
            "read it once before the loop, and "
            + ("pass the result in, or cache it in the helper" if call.outer else "keep the result"),
            causes=[call.site.node],
        )


RULE = Rule("LL404", "invariant-io", Tier.GUARD, __doc__, check, may_read_again)
