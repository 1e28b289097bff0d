"""Each row of a query fetches a relation or a column with a query of its own.

An ORM loads a related row when the attribute is first read, so `order.customer` in a loop over a
thousand orders sends a thousand queries, and nothing in the code looks like one. The access is found
in helpers, and in the row's methods, properties and `__str__`, in whichever file they stand. The help
names the exact `select_related`, `prefetch_related` or `selectinload`.

The same cost comes from a column that `only`, `defer` or `load_only` left out, from a `.filter()` that
passes over what was prefetched, and from a SQLAlchemy `commit()`, which expires every row. A serializer
of the Django REST framework that is given a list is a loop too, as are `map`, the `key=` of `sorted`, and a
function of another file that is handed the rows.

## Bad

```python
from django.db import models


class Order(models.Model):
    customer = models.ForeignKey("Customer", on_delete=models.PROTECT)


def addresses():
    return [order.customer.email for order in Order.objects.all()]
```

## Good

```python
from django.db import models


class Order(models.Model):
    customer = models.ForeignKey("Customer", on_delete=models.PROTECT)


def addresses():
    return [order.customer.email for order in Order.objects.select_related("customer")]
```

## Silent on

- Key columns such as `customer_id`, plain columns, and the rows of `values()`.
- Rows whose query cannot be seen, or that other code was handed first.
- What the query, its manager or the relation's own `lazy=` loads, and the parent of related rows.
- In SQLAlchemy, a relation that a filter fixes to one row, or to the keys of rows that are at hand.
- Code that looks for an annotation or a prefetch before it queries, or in a cache of its own.
- A branch for the one row that has a given key, and one that logs a warning or notes an error.
- In helpers, an access under two `if`s that ask about other things, or under a flag that the call leaves off.
- Error paths, slices of up to three rows, migrations and tests.

## Fix

The `select_related`, `prefetch_related` or `selectinload` is added to the query, if that is in the checked
file. Where only the key is read, `order.customer.id` becomes `order.customer_id`. It is unsafe, since the
related rows are now read before the loop. There is no fix if the loop writes to them or may do so
through a method of the row, for a query that
locks rows or leaves columns out, for a narrowed relation, or for peewee and Tortoise.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.cost import has_queries_or_serializers, may_list_rows, may_load_lazily
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.cost.evidence import load_marks
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.definition import Definition
    from looplint.analysis.facts.cost.lazy import Expiry, LazyAccess
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for access in loop.cost.lazy_accesses:
        yield _lazy(access, f"each row of `{loop.items.source}`", Mark(loop.node, "once for each row"))
    if expiry := loop.cost.expiry:
        yield _expired(expiry, loop)


def check_listings(definition: Definition) -> Iterator[Fault]:
    for listing in definition.cost.listings:
        repetition = Mark(listing.access.site, "once for each row")
        yield _lazy(listing.access, "each row of the list", repetition, listing.serializer)
    for method in definition.cost.row_methods:
        rows, repetition = "each row of a list", Mark(method.name, "the serializer calls this for each row")
        yield from (_lazy(access, rows, repetition) for access in method.accesses)
        for call in method.reads:
            yield Fault(
                f"`{call.site}` sends a query for {rows}",
                [*call_marks(call, "one query for each row"), repetition],
                "work it out in the view's query, with `annotate(...)` or a `Prefetch(..., to_attr=...)`",
                causes=[call.site.node],
            )


def _lazy(access: LazyAccess, rows: str, repetition: Mark, subject: str = "") -> Fault:
    names = _listed(access.names)
    if defeated := access.defeated:
        what = f"passes over the prefetched `{defeated.name}` with `{defeated.method}`, and queries again"
    elif access.is_deferred:
        what = f"fetches the deferred {names} with a query"
    elif all(load.query for load in access.loads):
        what = f"sends a query in {names}"
    else:
        what = f"loads {names} with a query"
    marks = [mark for load in access.loads for mark in load_marks(load, f"one query for `{load.name}`")]
    queries = [Mark(each, "the rows come from here") for each in access.queries[:1]]
    return Fault(
        f"`{subject or access.subject}` {what} for {rows}",
        [*marks, *queries, repetition],
        access.advice,
        causes=access.nodes,
        facts=[access],
    )


def _expired(expiry: Expiry, loop: Loop) -> Fault:
    cure = "commit once, after the loop" if expiry.is_in_loop else "read the rows before the commit"
    commit = [Mark(expiry.commit, "this expires every row of the session")]
    read = load_marks(expiry.read, "one query to refresh the row")
    return Fault(
        f"`{expiry.commit_text}` expires the rows of `{loop.items.source}`, so each is fetched again",
        [*(commit + read if expiry.is_in_loop else read + commit), Mark(loop.node, "once for each row")],
        f"{cure}, or make the session with `expire_on_commit=False`",
        causes=[expiry.commit],
    )


def _listed(names: list[str]) -> str:
    *others, last = [f"`{name}`" for name in names[:3]] + ([f"{len(names) - 3} more"] if names[3:] else [])
    return f"{', '.join(others)} and {last}" if others else last


RULE = Rule(
    "LL402",
    "lazy-relation",
    Tier.GUARD,
    __doc__,
    check,
    may_load_lazily,
    check_definition=check_listings,
    definition_sign=may_list_rows,
    file_sign=has_queries_or_serializers,
)
