"""An index can reach the length of the sequence that it is used on.

The last item is at `len(x) - 1`. A bound that lets the index go one further, a look-ahead from the last
item, or a step between the check and the lookup raises `IndexError` whenever the loop gets to the end.

## Bad

```python
def gaps(times):
    return [times[i + 1] - times[i] for i in range(len(times))]
```

## Good

```python
def gaps(times):
    return [times[i + 1] - times[i] for i in range(len(times) - 1)]
```

## Silent on

- Slices, and a look-ahead that a test of the position or an `except IndexError` guards.
- A look-ahead that only some items lead to, such as a keyword: the format may provide the next one. It
  is reported in a command line that the loop only reads. So it is if the item is only compared with a
  character, a number or `None`, and is no field of text that the function has split.
- A search for the two neighbours that a value lies between, which ends in time if the value is in range.
- Dicts, and sequences that change size in the loop.
- Loops that take two or more items at a time.

## Fix

`<=` becomes `<`, and `range(len(rows) + 1)` loses its `+ 1`, where the index starts at 0 and the loop reads
only the item at it. It is unsafe, since the last pass no longer runs. Other shapes get no fix.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.state import may_overrun
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    for overrun in loop.state.overruns:
        limit = overrun.limit
        lookups = [Mark(node, "past the last item", depth) for depth, node in enumerate(overrun.chain)]
        marks = [
            *(lookups or [Mark(overrun.access, "past the last item")]),
            Mark(limit.node, f"lets `{limit.index}` reach `{limit.highest}`"),
        ]
        if overrun.step:
            marks.append(Mark(overrun.step, "moves it on after the check"))
        yield Fault(
            f"`{overrun}` can be reached with an index of `{limit.length}`, which raises `IndexError`",
            marks,
            f"check `{limit.index}` against `{limit.length}` after the step, before the lookup"
            if overrun.step
            else f"keep the index below `{limit.length}`; for neighbouring items use `itertools.pairwise`",
            facts=[loop, overrun],
        )


RULE = Rule("LL604", "off-by-one", Tier.BUG, __doc__, check, may_overrun)
