"""A retry stands round another, so their tries multiply.

Three tries round five tries are fifteen requests, and the pauses add up likewise. Each layer looks
modest by itself, and the inner one is often out of sight: in a helper, a decorator or the client.
The OpenAI, Anthropic and boto3 clients retry unless they are told not to.

## Bad

```python
import requests
import stamina


@stamina.retry(on=requests.ConnectionError, attempts=5)
def fetch(url):
    return requests.get(url, timeout=5).json()


@stamina.retry(on=requests.ConnectionError, attempts=3)
def stock(url, item):
    return fetch(url)[item]
```

## Good

```python
import requests
import stamina


@stamina.retry(on=requests.ConnectionError, attempts=5)
def fetch(url):
    return requests.get(url, timeout=5).json()


def stock(url, item):
    return fetch(url)[item]
```

## Silent on

- Layers that try again on different errors.
- An inner layer whose last error never reaches the outer one.
- A client with `max_retries=0`, and one whose settings are out of sight.
- A helper whose cap is left at one try, and a retry on a local file or lock.
- A service that goes on after a retry has given up.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint.analysis.signs.retry import may_resend
from looplint.rules.base import Fault, Mark, Rule, Tier

if TYPE_CHECKING:
    from looplint.analysis.facts.retry.layers import Layer, Nesting
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.loop import Loop


def check(loop: Loop) -> Iterator[Fault]:
    if found := loop.retry.nesting:
        yield _fault(found, "the same call")


def check_policy(policy: RetryPolicy) -> Iterator[Fault]:
    if found := policy.nesting:
        yield _fault(found, f"the work of {policy.subject}")


def _fault(found: Nesting, work: str) -> Fault:
    factors = " x ".join(each.factor for each in found.layers)
    count = f"{factors} = {found.product:,}" if found.product else factors
    client = found.layers[-1].library
    marks = [Mark(each.node, _label(each)) for each in found.layers]
    if found.call:
        work = f"`{found.call}`"
        marks.insert(0, Mark(found.call.node, "retries by itself, and is retried"))
    return Fault(
        f"{len(found.layers)} layers retry {work}, so their tries multiply: {count}",
        marks,
        f"retry in one layer only: drop the outer one, or switch off the retries of the {client} client"
        if client
        else "retry in one layer only, or have each layer retry different errors",
    )


def _label(layer: Layer) -> str:
    who = f"the {layer.library} client tries" if layer.library else "tries"
    return f"{who} up to {layer.tries:g} times" if layer.tries else f"{who} again"


RULE = Rule(
    "LL207",
    "nested-retry",
    Tier.STRICT,
    __doc__,
    check,
    may_resend,
    check_policy=check_policy,
    sees_single_passes=True,
)
