"""A collection changes size while a loop is iterating it.

A dict, set or deque raises `RuntimeError` at the next item. A list gives no warning: its iterator keeps a
position, so each removal makes the loop skip an item. The change is found under another name for the
collection, and in helpers and methods of the same file, an item's own `close()` among them.

## Bad

```python
def drop_expired(sessions, now):
    for token, session in sessions.items():
        if session.ends < now:
            del sessions[token]
```

## Good

```python
def drop_expired(sessions, now):
    for token, session in list(sessions.items()):
        if session.ends < now:
            del sessions[token]
```

## Silent on

- A change after which every path leaves the loop.
- A loop over a copy, and removals from a list that is walked backwards.
- A new value for a key that may be there already.
- A list that grows as a work queue, and an item that is added and taken out again in one pass.
- Taking the item after the current one out of a list, or cutting off its tail.
- A skip that loses nothing: in a search for the one item with some id or name, or in a list that an
  outer loop goes over until it is empty.
- A helper under an unknown decorator, which may put the call off.
- A change by key to an object of unknown type that is used as no dict can be, or is named like an email
  message or a data frame.
- Classes with their own way of iterating, unless it is seen to hand out the changed collection.

## Fix

The loop iterates over `list(...)` of the collection. That is safe if it only takes out its current item.
There is no fix where a copy would mislead: for a change by position, a removal of other items, or a
set or queue that is fed for later passes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.resizing import may_resize
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_CONSEQUENCES = {
    "SKIPS": "skips the item after each one removed",
    "RAISES": "raises `RuntimeError`",
    "SKIPS_OR_RAISES": "skips items or raises `RuntimeError`",
    "REPEATS": "meets the same item again",
    "NEVER_ENDS": "never reaches the end",
    "OVERRUNS": "skips items and then raises `IndexError`",
}


def check(loop: Loop) -> Iterator[Fault]:
    for resize in loop.state.resizes:
        name, outcome = resize.source, resize.outcome.name
        links = [*(call.node for call in resize.chain), resize.node]
        labels = [
            f"changes the size of `{name}`",
            *["by way of this call"] * (len(links) - 2),
            "it happens here",
        ]
        marks = [
            Mark(node, label, depth if resize.chain else None)
            for depth, (node, label) in enumerate(zip(links, labels, strict=False))
        ]
        yield Fault(
            f"`{name}` changes size while it is iterated, so the loop {_CONSEQUENCES[outcome]}",
            [*marks, Mark(loop.node, "still iterating it")],
            "build a new list of the items to keep, or count down from the end"
            if resize.source.is_by_index
            else "iterate over a copy made with `list(...)`, or make the changes after the loop",
            facts=[loop],
        )


RULE = Rule("LL601", "mutate-while-iterating", Tier.BUG, __doc__, check, may_resize)
