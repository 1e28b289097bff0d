"""What running some code does: the calls it makes and the places it writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.places import Place
from looplint.analysis.names.targets import passed
from looplint.analysis.names.values import Constant, External, name_of
from looplint.caching import cached_property
from looplint.enums import Enum, auto
from looplint.libraries import standard, vocabulary
from looplint.libraries.api import INERT, MUTATORS, Role
from looplint.source.syntax import last_name, quote_call

if TYPE_CHECKING:
    from looplint.analysis.flow.graph import Step
    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.targets import Target


class Call:
    """A call, or something that acts as one, such as reading a property or iterating a query."""

    # For a call inside a helper, seen from the helper's caller: the call to the helper, and this call there.
    outer: Call | None = None
    inner: Call | None = None

    def __init__(self, node: cst.CSTNode, step: Step, frame: Frame, target: Target) -> None:
        self.node = node
        self.step = step
        self.frame = frame
        self.target = target
        self.api = target.api
        self.role = target.api.role
        self.is_awaited = False
        self.is_repeated = False  # it stands in a comprehension, or in a loop of a helper
        self.receiver: cst.BaseExpression | None = None
        self.receiver_inputs: Inputs = NOTHING
        self.argument_inputs: dict[int, Inputs] = {}

    @cached_property
    def inputs(self) -> Inputs:
        return self.receiver_inputs | self.sent

    @cached_property
    def sent(self) -> Inputs:
        """What its arguments are made from."""
        return NOTHING.union(*self.argument_inputs.values())

    @cached_property
    def given(self) -> dict[str, cst.BaseExpression]:
        """The arguments of a call to a helper, by the name of their parameter."""
        function = self.target.function
        return passed(function, self.node) if function and type(self.node) is cst.Call else {}

    @cached_property
    def lifted_names(self) -> dict[str, Place | None]:
        """The helper's variables as the caller names them, as far as they have been asked for."""
        return {}

    @property
    def name(self) -> str:
        return last_name(self.node)

    @property
    def library_name(self) -> str:
        return name_of(self.target.callee)

    @property
    def is_arithmetic(self) -> bool:
        return self.library_name.partition(".")[0] in standard.NUMERIC_PACKAGES

    @property
    def traits(self) -> frozenset[str]:
        return self.target.callee.traits if type(self.target.callee) is External else frozenset()

    @property
    def chain(self) -> list[Call]:
        """From the call that the loop makes down to this one."""
        return [self.outer, *self.inner.chain] if self.outer and self.inner else [self]

    @cached_property
    def order(self) -> list[tuple[int, int]]:
        if self.outer and self.inner:
            return self.outer.order + self.inner.order
        return [(self.step.index, self.step.reading.calls.index(self))]

    @property
    def site(self) -> Call:
        return self.outer or self

    @property
    def may_be_constructor(self) -> bool:
        """gRPC's methods have capitals too, but are named for what they ask."""
        name = self.name
        return name[:1].isupper() and not (vocabulary.is_status(name) or vocabulary.is_fetch(name))

    @property
    def takes_from_a_queue(self) -> bool:
        """`get()` with no key, on a queue whose type is out of sight."""
        is_keyless = type(self.node) is cst.Call and all(each.keyword for each in self.node.args)
        return self.name == "get" and is_keyless and vocabulary.is_queue(last_name(self.receiver))

    @property
    def is_in_helpers_loop(self) -> bool:
        """A helper makes it in a loop of its own, and it is judged there."""
        return self.inner is not None and (self.inner.is_repeated or self.inner.step.region is not None)

    @property
    def is_opaque(self) -> bool:
        """Its result, or what it does, does not follow from the code in sight."""
        return self.role not in INERT and self.role is not Role.HELPER and self.role not in MUTATORS

    @property
    def pauses(self) -> bool:
        if self.api.needs_await and not self.is_awaited:
            return False
        return self.role in (Role.SLEEP, Role.WAIT, Role.PROMPT) or self.api.blocks

    def __str__(self) -> str:
        return quote_call(self.node)


# What a value is made from: places that are read, and the results of opaque calls.
Inputs = frozenset[Place | Call]
NOTHING: Inputs = frozenset()


def places_in(inputs: Inputs) -> list[Place]:
    return sorted(each for each in inputs if isinstance(each, tuple))


def calls_in(inputs: Inputs) -> list[Call]:
    return sorted((each for each in inputs if isinstance(each, Call)), key=lambda call: call.order)


class Change(Enum):
    SET = auto()
    STEP = auto()  # made from its own last value, as `n += 1` or `rest = rest[1:]`
    GROW = auto()
    SHRINK = auto()
    EDIT = auto()
    TOUCH = auto()  # an opaque call got hold of it, and may have changed it


MOVES = frozenset({Change.STEP, Change.GROW, Change.SHRINK})


@dataclass(eq=False, slots=True)
class Write:
    place: Place
    change: Change
    inputs: Inputs
    node: cst.CSTNode
    step: Step
    value: cst.BaseExpression | None = None
    constant: Constant | None = None
    # The call to the helper in which the write stands.
    through: Call | None = None

    @property
    def shown(self) -> cst.CSTNode:
        """The code in the loop that makes the write."""
        return self.through.node if self.through else self.node


class Reading:
    """What one statement or test does by itself, helpers aside."""

    value: Inputs = NOTHING
    yields = suspends = subscripts = False

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.writes: list[Write] = []
        self.reads: set[Place] = set()
        # Places whose object is handed on, stored or captured, so that other code can reach it.
        self.released: set[Place] = set()
