"""What the rules find in a loop. Every rule is asked, so that the answers do not depend on the selection."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

import libcst as cst

from looplint.analysis.loop import Loop
from looplint.analysis.names.scopes import Scope
from looplint.analysis.signs.excerpt import Excerpt
from looplint.inspection import winning
from looplint.rules import RULES
from looplint.rules.base import Fault, Rule, Sign

NO_LIMIT = ("LL101", "LL102", "LL106", "LL108", "LL201", "LL501")
NO_PROGRESS = ("LL104", "LL105")
# These make a loop endless unless something else limits it.
LOST_PROGRESS = ("LL103", "LL502")
NO_TIMEOUT = "LL301"


class Found(NamedTuple):
    rule: Rule
    fault: Fault

    @property
    def node(self) -> cst.CSTNode:
        return self.fault.marks[0].node


class Faults:
    def __init__(self, found: Iterable[Found], scope: Scope) -> None:
        self._all = list(found)
        self.reported = [
            Found(rule, fault) for rule, _, fault in winning([(r, scope, f) for r, f in self._all])
        ]

    def first(self, codes: Collection[str]) -> Found | None:
        """A fault of one of these rules, as `check` reports it: under another, if that has the same cause."""
        own = [each for each in self.reported if each.rule.code in codes]
        causes = [cause for each in self._all if each.rule.code in codes for cause in each.fault.causes]
        explaining = (each for each in self.reported if any(cause in causes for cause in each.fault.causes))
        return own[0] if own else next(explaining, None)


class Examiner:
    """Makes each loop of a program once, and asks the rules about it once."""

    def __init__(self) -> None:
        self._loops: dict[object, Loop] = {}
        self._faults: dict[Loop, Faults] = {}
        self._signs: dict[tuple[Sign, object], bool] = {}

    def adopt(self, loop: Loop) -> Loop:
        return self._loops.setdefault((loop.frame, loop.node), loop)

    def is_possible(self, sign: Sign | None, code: Excerpt) -> bool:
        if sign is None:
            return True
        if (sign, code.entry) not in self._signs:
            self._signs[sign, code.entry] = sign(code)
        return self._signs[sign, code.entry]

    def faults(self, loop: Loop) -> Faults:
        if loop not in self._faults:
            found = (
                Found(rule, fault)
                for rule in RULES.values()
                if rule.check_loop
                and (loop.cycling or rule.sees_single_passes)
                and self.is_possible(rule.loop_sign, loop.code)
                for fault in rule.check_loop(loop)
            )
            self._faults[loop] = Faults(found, loop.frame.scope)
        return self._faults[loop]
