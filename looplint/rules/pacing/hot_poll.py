"""A loop asks a server again at once when there is nothing new, so it is busiest when idle.

After an empty or not-ready answer, the same query or request goes out as fast as the server can
reply: hundreds a second from each process, for as long as nothing happens. Often the loop has a
sleep, and a `continue` or an inner loop takes the idle pass round it.

## Bad

```python
def deliver(stop):
    while not stop.is_set():
        for letter in Letter.objects.filter(sent=False):
            letter.send()
```

## Good

```python
def deliver(stop):
    while not stop.is_set():
        for letter in Letter.objects.filter(sent=False):
            letter.send()
        stop.wait(1)
```

## Silent on

- Blocking reads and long polls, and an idle pass with an unknown call that may pause.
- Drains, which end on an empty answer, and paging or a search for a free id, which ask something new.
- Going straight on after an answer that brought work.

## Fix

The loop sleeps for the `poll-interval` [setting](../fixes.md#settings) after an answer that brings nothing,
or after each batch. A call that can wait for its answer is told to. The fix is unsafe. There is none where
the pause would also fall on every item of work, or inside a transaction.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import may_repeat
from looplint.rules.base import Fault, Mark, Rule, Tier
from looplint.rules.evidence import call_marks

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if poll := loop.pacing.hot_poll:
        answer = "an empty answer" if poll.is_empty else "an answer that does not end the wait"
        if poll.goes_by_status:
            answer = "a reply without the awaited status"
        marks = [
            *call_marks(poll.question, "asked again at once"),
            Mark(loop.node, "goes round with no pause"),
        ]
        if poll.skipped_pause and poll.skipped_pause.node:
            marks.append(Mark(poll.skipped_pause.node, "that pass does not get here"))
        header = "every(interval)" if poll.is_empty else "poll(timeout=..., interval=...)"
        yield Fault(
            f"after {answer}, `{poll.question.site}` is repeated as fast as the server can reply",
            marks,
            poll.cure or f"pause before asking again, or use `looplint.runner.{header}`",
            [poll.question.node, (loop.node, poll.question.node)],
            facts=[loop, poll],
        )


RULE = Rule("LL310", "hot-poll", Tier.GUARD, __doc__, check, may_repeat)
