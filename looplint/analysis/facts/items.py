"""Whether a loop runs once for each item of some data, and where the item is."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.flow.cycles import making
from looplint.analysis.flow.effects import NOTHING, Change, Inputs, Write, places_in
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import Place, contains, spell
from looplint.analysis.names import iterables
from looplint.caching import cached_property
from looplint.source.syntax import last_name, quote, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop


class Items:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._header = None if isinstance(loop.node, cst.While) else loop.node

    @cached_property
    def is_range(self) -> bool:
        """The header gives numbers or turns, and no data."""
        return bool(self._header and iterables.counts_passes(self._loop.frame, self._header.iter))

    @cached_property
    def is_few(self) -> bool:
        return bool(self._header and iterables.is_few(self._loop.frame, self._header.iter))

    @cached_property
    def is_schema(self) -> bool:
        return bool(self._header and iterables.is_schema(self._loop.frame, self._header))

    @property
    def is_indexed(self) -> bool:
        """`range(len(rows))` stands for the rows."""
        return self._header is not None and _measures(self._header.iter)

    @property
    def source(self) -> str:
        """What the items come from, in the user's words."""
        return quote(self._header.iter) if self._header else spell(next(iter(self._walked.values())))

    @cached_property
    def number(self) -> Inputs:
        """Where `enumerate` puts the item's number."""
        match self._header:
            case cst.For(
                target=cst.Tuple(elements=[cst.Element(value=cst.Name(value=name)), _]), iter=source
            ):
                return frozenset([(name,)] if last_name(source) == "enumerate" else [])
        return NOTHING

    @cached_property
    def _walked(self) -> dict[Place, Place]:
        """For a `while` that indexes or pops a collection: each place of the item, with the collection."""
        loop, found = self._loop, {}
        for test in loop.region.guard:
            places = places_in(test.reading.value)
            for place, write in ((each, write) for each in places for write in loop.bounds.moves_of(each)):
                if len(places) == 2 and _is_next_index(write) and _measures(test.node):
                    found[place] = next(each for each in places if each != place)
                elif places == [place] and self._is_pop_of_every_pass(write):
                    popped_into = [
                        each.place for each in write.step.reading.writes if each.change is Change.SET
                    ]
                    found.update(dict.fromkeys([*popped_into, place], place))
        return found

    def _is_pop_of_every_pass(self, write: Write) -> bool:
        is_pop = write.through is None and last_name(write.node).startswith("pop")
        return is_pop and not self._loop.cycle(avoid=making([write]))

    @cached_property
    def _places(self) -> list[Place]:
        loop = self._loop
        if self._header is None:
            return list(self._walked)
        if (
            not loop.next_item
            or not loop.has_items
            or self.is_few
            or iterables.is_batches(loop.frame, self._header)
        ):
            return []
        return [write.place for write in loop.next_item.reading.writes]

    @property
    def is_data(self) -> bool:
        return bool(self._places)

    def key(self, inputs: Inputs) -> Place | None:
        """The place of the current item, if these inputs are made from it."""
        sent = places_in(self._loop.dataflow.deep(inputs)) if self._places else []
        return next((item for item in self._places if any(contains(item, each) for each in sent)), None)

    def is_periodic(self, step: Step) -> bool:
        """Whether a step runs once in so many items, as the flush of a full buffer does."""
        return any(self._loop.controls(test, step) for test in self._counting_tests)

    @cached_property
    def _counting_tests(self) -> list[Step]:
        return [each for each in self._loop.steps if each.is_test and self._counts_off(each)]

    def _counts_off(self, test: Step) -> bool:
        nodes = walk(test.node) if test.node else ()
        if any(type(node) is cst.BinaryOperation and type(node.operator) is cst.Modulo for node in nodes):
            return True
        moves = (
            write for place in places_in(test.reading.value) for write in self._loop.bounds.moves_of(place)
        )
        return any(
            (write.change is Change.GROW and _measures(test.node)) or self._is_tally(write) for write in moves
        )

    def _is_tally(self, write: Write) -> bool:
        """A count that is set back to zero now and then."""
        resets = (each for each in self._loop.dataflow.writes_to(write.place) if each.constant)
        return write.change is Change.STEP and any(resets)


def _is_next_index(write: Write) -> bool:
    return type(write.value) is cst.Integer and write.value.evaluated_value == 1


def _measures(node: cst.CSTNode | None) -> bool:
    return node is not None and any(
        type(each) is cst.Call and last_name(each) == "len" for each in walk(node)
    )
