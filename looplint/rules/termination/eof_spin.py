"""A loop keeps reading after its input has ended, and spins.

At the end of a file, a pipe or a connection, a read does not raise and does not wait: it returns
`b""` or `""` at once, every time. A loop that only looks for a delimiter or a length then burns a
core on a truncated file or a peer that hung up. An asyncio stream does not even yield to the event
loop there, so every other task stops too. A test for the end can also be wrong: `""` never equals
`b""`, the result is never `None`, and a buffer is not empty just because the last chunk was.

## Bad

```python
def receive(sock, size):
    data = b""
    while len(data) < size:
        data += sock.recv(size - len(data))
    return data
```

## Good

```python
def receive(sock, size):
    data = b""
    while len(data) < size:
        chunk = sock.recv(size - len(data))
        if not chunk:
            raise EOFError(f"the peer closed after {len(data)} of {size} bytes")
        data += chunk
    return data
```

## Silent on

- Reads that raise at the end, such as `readexactly`, and parsers that reject empty data.
- Serial ports and datagram sockets, where an empty read is not the end.
- Discarding input until the read raises `BlockingIOError`, and a loop that ends on `POLLHUP`.
- Following a growing file with a pause after each empty read.
- Empty data that is handed to code out of sight, which may raise.

## Fix

Unsafe. A wrong test or sentinel is corrected. Otherwise the read gets a test of its own, which raises
`EOFError` if the loop awaits something, and breaks if it only relays a connection. There is no fix for
a read in a helper or in the loop's condition, or for following a file with no pause.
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
    spin = loop.termination.spin_at_end_of_input
    if spin is None:
        return
    marks = call_marks(spin.call, f"returns {spin.read} at once, every time")
    for test, outcome in spin.tests.items():
        if test.node:
            marks.append(
                Mark(
                    test.node,
                    f"then this stays {str(outcome).lower()}"
                    if test.is_test
                    else "this never meets its sentinel",
                )
            )
    if spin.idle_handler and spin.idle_handler.node:
        marks.append(Mark(spin.idle_handler.node, "the read does not raise this"))
    yield Fault(
        f"once the input ends, `{spin.call}` returns {spin.read} for ever and the loop spins",
        marks,
        "test the read's own result, as in `if not chunk:`, and leave the loop or raise; "
        "to follow a growing file, pause there",
        causes=[loop.node],
        facts=[loop, spin],
    )


RULE = Rule("LL105", "eof-spin", Tier.BUG, __doc__, check, may_repeat)
