"""Some way round the loop changes nothing that its exit reads.

The step is missing, or a `continue` or a handler skips it, or the state was fetched once before
the loop and never again. From then on each pass is the same as the last.

## Bad

```python
def amounts(lines):
    found, at = [], 0
    while at < len(lines):
        if lines[at].startswith("#"):
            continue
        found.append(lines[at])
        at += 1
    return found
```

## Good

```python
def amounts(lines):
    found, at = [], 0
    while at < len(lines):
        line = lines[at]
        at += 1
        if line.startswith("#"):
            continue
        found.append(line)
    return found
```

## Silent on

- An iterator that each pass draws on, as with `islice`, and a container that changes under another name.
- A condition that a call, an alias or another thread may change.
- A call that is made again after `EINTR`, and an item that is repaired and then looked at again.
- A `bool` parameter that chooses whether to repeat at all.
- An `if` and `elif` chain with no `else`, whose cases may be all there are.

## Fix

Unsafe. A skipped step is repeated before each `continue` or in each handler that misses it, unless that
path pauses or retries a remote call: moving on would lose the item. A missing step is written for a
count of tries, an index, the time slept, and a status or clock that was read once before a wait.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_repeat
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    found = loop.termination.standstill
    if found is None or found.test.node is None:
        return
    name, test = found.name, Mark(found.test.node, f"reads `{found.name}`")
    if found.skipped is None:
        outcome = "never ends it" if found.has_other_exits else "gives the same answer for ever"
        yield Fault(
            f"nothing in the loop changes `{name}`, so `{found.test}` {outcome}",
            [test],
            f"step `{name}`, or fetch it again, on every pass",
            causes=[loop.node],
            facts=[loop, found],
        )
        return
    skipped = Mark(found.skipped.shown, "this is skipped")
    detour = (
        [Mark(found.detour.node, f"goes round with `{name}` unchanged")]
        if found.detour and found.detour.node
        else []
    )
    yield Fault(
        f"one path goes round without changing `{name}`, so the loop can repeat that pass for ever",
        [*detour, test, skipped],
        f"change `{name}` on this path too, or before the paths part",
        causes=[loop.node],
        facts=[loop, found],
    )


RULE = Rule("LL104", "stuck-condition", Tier.BUG, __doc__, check, may_repeat)
