"""A function retries, polls or pages by calling itself, and nothing counts the calls.

This is a loop with no keyword and no limit. Every call also keeps its frame, so a long outage or a
long listing ends in `RecursionError`, some thousand requests later, with the real error buried. A
counter helps only if it is both tested and handed on: one that the call leaves out starts again from
its default.

## Bad

```python
import time


def send(client, message, tries=5):
    try:
        return client.send(message)
    except ConnectionError:
        if tries == 0:
            raise
        time.sleep(1)
        return send(client, message)
```

## Good

```python
import time


def send(client, message, tries=5):
    try:
        return client.send(message)
    except ConnectionError:
        if tries == 0:
            raise
        time.sleep(1)
        return send(client, message, tries - 1)
```

## Silent on

- A handler that asks for another job, or that removes the file which led to the failure.
- A handler that does other work first, such as creating a missing table, unless it pauses or names a
  network error.
- A flag that is flipped for the second call, and a tested counter that is passed on or kept on `self`.
- A deadline, a stop signal or a retry policy that guards the call, even an optional one.
- A login that is made because there is no token yet.
- A count that is set back after progress.
- Recursion that descends a structure or falls back on other arguments.
- Prompts, `EINTR` and lost races.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.termination import has_a_ring_of_names, may_call_itself_again
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.definition import Definition

# By purpose: how long it goes on, the label of what shows that, and the cure.
_TEXTS = {
    "retries": (
        "for as long as it fails",
        "each failure leads to another call",
        "pass on a count of tries and raise when it runs out, or loop over `looplint.runner.attempts(limit)`",
    ),
    "polls": (
        "for as long as it has to wait",
        "each wait leads to another call",
        "wait in a loop that raises at a deadline, or use `looplint.runner.poll(timeout=..., interval=...)`",
    ),
    "pages": (
        "for as long as the server has more",
        "the server decides whether there is another call",
        "fetch the pages in a loop that raises past a limit, "
        "or use `looplint.runner.paginate(fetch, cursor=..., max_pages=500)`",
    ),
}


def check(definition: Definition) -> Iterator[Fault]:
    for recursion in definition.termination.unbounded_recursions:
        first, *others = recursion.ring
        how_long, label, cure = _TEXTS[recursion.purpose.value]
        marks = [Mark(first.node, "nothing limits these calls", 0 if others else None)]
        marks += [Mark(call.node, "by way of this call", depth) for depth, call in enumerate(others, 1)]
        if recursion.idle_limit and recursion.idle_limit.node:
            marks.append(Mark(recursion.idle_limit.node, "this limit comes no closer from call to call"))
        if recursion.reason.node:
            marks.append(Mark(recursion.reason.node, label))
        through = f" through `{first}`" if others else ""
        yield Fault(
            f"`{definition.frame.scope.name}` {recursion.purpose.value} by calling itself{through} "
            f"{how_long}, until the stack overflows",
            marks,
            cure,
            causes=[call.node for call in recursion.ring],
        )


RULE = Rule(
    "LL106",
    "unbounded-recursion",
    Tier.GUARD,
    __doc__,
    check_definition=check,
    definition_sign=may_call_itself_again,
    file_sign=has_a_ring_of_names,
)
