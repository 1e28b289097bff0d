"""What a rule is. Nothing here imports a parser, so listing and explaining rules is quick."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from libcst import CSTNode

    from looplint.analysis.definition import Definition
    from looplint.analysis.facts.retry.policies import RetryPolicy
    from looplint.analysis.loop import Loop
    from looplint.analysis.signs.excerpt import Excerpt
    from looplint.analysis.signs.prospects import Prospects


class Tier(StrEnum):
    BUG = "bug"
    GUARD = "guard"
    STRICT = "strict"

    @property
    def level(self) -> str:
        return {Tier.BUG: "error", Tier.GUARD: "warning", Tier.STRICT: "note"}[self]

    @property
    def is_default(self) -> bool:
        return self is not Tier.STRICT


@dataclass(frozen=True, slots=True)
class Mark:
    """A node to underline, and what it shows."""

    node: CSTNode
    label: str
    depth: int | None = None  # its place in a chain from the loop down to a call


@dataclass(frozen=True, slots=True)
class Fault:
    """A rule's answer. The first mark is where the finding is reported."""

    message: str
    marks: list[Mark]
    help: str
    # Of the faults that share a cause, only the gravest and most exact is reported. A loop's own node
    # stands for "it may never end".
    causes: Sequence[Hashable] = ()
    facts: Sequence[object] = ()  # what the rule's fix is given


LoopCheck = Callable[["Loop"], Iterable[Fault]]
PolicyCheck = Callable[["RetryPolicy"], Iterable[Fault]]
DefinitionCheck = Callable[["Definition"], Iterable[Fault]]
# False only if the text of a definition rules the fault out, which spares parsing it.
Sign = Callable[["Excerpt"], bool]
FileSign = Callable[["Prospects"], bool]


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    name: str
    tier: Tier
    docstring: str | None
    check_loop: LoopCheck | None = None
    loop_sign: Sign | None = None
    check_policy: PolicyCheck | None = None
    check_definition: DefinitionCheck | None = None
    definition_sign: Sign | None = None
    file_sign: FileSign | None = None  # where it is false, no definition's sign is asked for
    sees_single_passes: bool = False  # it is also asked about loops that never go round

    @property
    def summary(self) -> str:
        """The docstring's first line."""
        return inspect.cleandoc(self.docstring or self.name).partition("\n")[0]

    @property
    def explanation(self) -> str:
        """The rest of the docstring: Markdown, with the sections `## Bad`, `## Good` and `## Silent on`."""
        return inspect.cleandoc(self.docstring or "").partition("\n")[2].strip()
