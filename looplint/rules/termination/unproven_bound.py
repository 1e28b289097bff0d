"""A `while` has no counter, deadline or stop signal.

Most such loops end, but only because their data is well behaved: a chain of links has no cycle, a
stream has an end, a work list stops growing. This rule is for teams that want a hard bound on every
loop, so that bad data gives an error and never a hang. It speaks only where no more exact rule does.

## Bad

```python
def root_of(node):
    while node.parent is not None:
        node = node.parent
    return node
```

## Good

```python
def root_of(node, max_depth=1000):
    for _ in range(max_depth):
        if node.parent is None:
            return node
        node = node.parent
    raise ValueError("the parents form a cycle")
```

## Silent on

- A loop that tests a counter, a clock, a stop signal or a policy object, even an optional one.
- A collection or a string that only shrinks, or only grows towards a size.
- An index that is moved towards an end, also by way of other names or a call.
- A loop under a timeout scope.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.termination import has_while
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if not loop.termination.lacks_a_hard_bound:
        return
    finals = (each for each in loop.exits.decisions if each.is_final and not each.is_assertion)
    ends = [each.step for each in finals if each.step.is_test]
    inner = [
        Mark(each.node, "this may never end it")
        for each in ends
        if each.node and each not in loop.region.guard
    ]
    yield Fault(
        f"nothing limits how long the loop runs if `{ends[0]}` does not end it"
        if ends
        else "nothing limits how long the loop runs",
        [Mark(loop.node, "no counter, deadline or stop signal"), *inner],
        "loop over `range(limit)` and raise at its end, or use `looplint.runner.bounded(limit)`",
        causes=[loop.node],
    )


RULE = Rule("LL109", "unproven-bound", Tier.STRICT, __doc__, check, has_while)
