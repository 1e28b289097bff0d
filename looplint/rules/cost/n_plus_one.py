"""A database or cache is read once for each item, where one query could serve them all.

Each query costs a round trip, so a page that is quick with ten rows of test data sends a thousand
queries in production. The read is found in helpers and custom managers, and in a row's methods,
properties and `__str__`, in whichever file they stand. It knows Django and its cache, SQLAlchemy (with
Flask-SQLAlchemy and SQLModel), peewee, Tortoise, DB-API drivers, asyncpg, pymongo and redis.
SQLAlchemy's `merge` of a new object counts, since it selects the row first.

## Bad

```python
from shop.models import Product


def prices(cart):
    return [Product.objects.get(pk=line.product_id).price for line in cart]
```

## Good

```python
from shop.models import Product


def prices(cart):
    products = Product.objects.in_bulk([line.product_id for line in cart])
    return [products[line.product_id].price for line in cart]
```

## Silent on

- One query for each chunk or page, and commands queued on a pipeline that is executed later.
- A walk down a path, where each query starts from the answer before it.
- Building a lazy query without sending it, and SQLAlchemy's `get` of rows that were loaded before the loop.
- The search for a free name, and loops over a few constants, settings, models, tables or content types.
- Slices of up to three items, and the lookup of an argument's default where the caller gives the argument.
- Migrations, tests, error paths, and reads behind a caching decorator.
- A helper that can answer without its query, as from a cache or by a setting.
- In helpers, a query under two `if`s, or under one that is below the first helper.
- A query that earlier passes decide on, as for the first item or a duplicate.
- A second lookup where the first has found nothing, and a search that returns the first row that will do.
- A query that locks its row, and a branch that logs a warning or notes an error.
- Reloading a row that was just written, and items that each have a database of their own.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.cost import may_read_per_item
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.cost.evidence import load_marks
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_RUNNER = "or use `looplint.runner.lookup(items, fetch, key=...)`"


def check(loop: Loop) -> Iterator[Fault]:
    for query in loop.cost.per_item_queries:
        yield Fault(
            f"`{query.call.site}` sends a query for each item of `{loop.items.source}`",
            [
                *call_marks(query.call, f"one query for each `{query.key}`"),
                Mark(loop.node, "once for each item"),
            ],
            f"{query.call.api.batch}, {_RUNNER}",
            causes=[query.call.site.node],
        )
    for load in loop.cost.queries_of_rows:
        yield Fault(
            f"`{load.site_text}` sends a query for each row of `{loop.items.source}`",
            [*load_marks(load, "one query for each row"), Mark(loop.node, "once for each row")],
            f"{load.batch}, {_RUNNER}",
            causes=[load.chain[0]],
        )


RULE = Rule("LL401", "n-plus-one", Tier.GUARD, __doc__, check, may_read_per_item)
