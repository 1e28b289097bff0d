"""A function made in a loop outlives its pass, and reads a variable that the loop rebinds.

A closure holds the variable, not its value. Run after the loop has moved on, every callback sees the
same item, mostly the last. The same goes for a generator expression, apart from its first iterable.
It is reported where it is seen to be kept: in a collection, on an object, or by a thread, a task, a
scheduler or a hook such as Django's `on_commit`.

## Bad

```python
def validators(limits):
    checks = {}
    for field, limit in limits.items():
        checks[field] = lambda value: len(value) <= limit
    return checks
```

## Good

```python
def validators(limits):
    checks = {}
    for field, limit in limits.items():
        checks[field] = lambda value, limit=limit: len(value) <= limit
    return checks
```

## Silent on

- A closure that is called in its own pass, given as `key=`, returned or yielded. The `callback=` of a
  yielded request is reported, since a crawler queues it.
- A value that is bound by a default argument or by `functools.partial`.
- Work that the pass waits for, and closures given to a call that is not known to keep them.
- A `map` or `filter` that goes to a call which may run through it, such as a constructor, and a method
  of that name, which may apply the function at once.
- Totals and flags that the passes share on purpose.

## Fix

Each variable becomes a default argument. It is keyword-only after `*args`, and for Qt, which fills a
slot's positional parameters. That is safe for the loop's own variables. There is no fix for a generator,
for a function whose signature a decorator or a framework may read, or for one that needs a value
assigned later in its pass.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.state import may_bind_late
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for late in loop.state.late_reads:
        first, *others = late.reads
        names = ", ".join(f"`{read.value}`" for read in late.reads)
        yield Fault(
            f"{late.subject} outlives its pass, so it sees a later pass's {names}",
            [
                *(Mark(read, "read only when it runs") for read in (first, *others)),
                Mark(late.keeper, "kept beyond the pass"),
                Mark(loop.node, f"rebinds `{first.value}`"),
            ],
            "build a list at once, or make the generator in a function that takes the value"
            if late.is_generator
            else f"bind the value now, with a default (`{first.value}={first.value}`) or `functools.partial`",
            facts=[loop, late],
        )


RULE = Rule("LL603", "late-binding", Tier.BUG, __doc__, check, may_bind_late)
