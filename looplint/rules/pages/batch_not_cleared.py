"""A batch is sent when it is full, but is never emptied.

Each later flush sends all earlier items again, so the receiver gets duplicates and the work grows
with the square of the input. If the test is `==`, it never passes again, and nothing more is sent.
The same goes for a second list that is sent with the batch and forgotten when the batch is emptied,
and for a list that every pass adds to and gives to a bulk write such as `insert_many`.

## Bad

```python
def index_all(search, documents):
    batch = []
    for document in documents:
        batch.append(document)
        if len(batch) >= 500:
            search.send(batch)
    if batch:
        search.send(batch)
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

- Sliding windows, and a `deque` with a `maxlen`.
- A helper that clears or swaps the buffer.
- Checkpoints, statistics and histories, which take all items so far on purpose.
- A file or a table that each pass starts afresh.

## Fix

A new buffer is assigned after the flush, in the method that sends it if there is one. If nothing would
then send the last batch, that is added too. It is unsafe. A buffer that is also searched, returned or
counted in the end gets no fix.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.pages import may_batch, may_batch_on_self, measures_or_counts
from looplint.rules.base import Fault, Rule, Tier
from looplint.rules.pages.evidence import code_marks

if TYPE_CHECKING:
    from looplint.analysis.definition import Definition
    from looplint.analysis.facts.pages.batches import Batch
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if batch := loop.pages.uncleared_batch:
        yield _fault(loop, batch)
    elif rows := loop.pages.resent_rows:
        yield Fault(
            f"`{rows.name}` is not emptied after it is stored, so each pass stores the earlier rows again",
            [
                *code_marks(rows.flush.code, f"stores all of `{rows.name}`"),
                *code_marks(rows.fill.code, "adds to the rows already stored"),
            ],
            f"start a new `{rows.name}` on each pass, or store it once after the loop",
            facts=[loop, rows],
        )


def check_definition(definition: Definition) -> Iterator[Fault]:
    # Imported late, so that listing the rules loads no parser.
    from looplint.analysis.facts.pages.questions import uncleared_in_method

    if batch := uncleared_in_method(definition.frame):
        yield _fault(None, batch)


def _fault(loop: Loop | None, batch: Batch) -> Fault:
    outcome = "it is never found full again" if batch.is_full_only_once else "its items are sent again"
    return Fault(
        f"`{batch.name}` is not emptied after it is sent, so {outcome}",
        [
            *code_marks(batch.flush.code, f"sends `{batch.name}`, which keeps its items"),
            *code_marks(batch.test.site.code, "asks whether the batch is full"),
            *code_marks(batch.fill.code, "adds to the items already sent"),
        ],
        f"start a new `{batch.name}` after each flush, or use `looplint.runner.batches(items, size=...)`",
        facts=[loop, batch],
    )


RULE = Rule(
    "LL505",
    "batch-not-cleared",
    Tier.BUG,
    __doc__,
    check,
    may_batch,
    check_definition=check_definition,
    definition_sign=may_batch_on_self,
    file_sign=measures_or_counts,
)
