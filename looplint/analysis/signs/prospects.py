"""What the definitions of one file could lead to at all, as the scout sees it.

Most loops run over data, far from any query, request or sleep. Knowing that spares the parsing of
their definition and of every helper that it calls. A "yes" proves nothing; the trees then decide.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from looplint.analysis.scout import calls, one_shots, rings
from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.scout.rows import RowSearch
from looplint.analysis.scout.scout import MAX_CALL_DEPTH, Scout, levels, onward
from looplint.analysis.scout.sites import Sites, spelled, starts_of
from looplint.analysis.scout.sketches import Block, Sketch
from looplint.analysis.scout.visits import Visit
from looplint.analysis.signs import name_rings
from looplint.analysis.signs.common import is_run_once
from looplint.caching import cached_property
from looplint.source.file import SourceFile
from looplint.source.outline import Entry

MAX_HELPERS = 120  # below the loops of one definition
_MAX_CALLERS = 6


class InLoops(NamedTuple):
    """The loops of one block."""

    visit: Visit
    sites: Sites
    leads: calls.Leads


class Prospects:
    def __init__(self, source: SourceFile, scout: Scout) -> None:
        self.source = source
        self.project = scout.project
        self.catalogue = scout.project.catalogue(source)
        self._scout = scout
        self._loops: dict[Entry, list[InLoops]] = {}
        self._below: dict[Entry, set[Sketch]] = {}

    @cached_property
    def is_run_once(self) -> bool:
        """What each item costs is not judged there."""
        return is_run_once(self.source)

    @cached_property
    def on_rings_of_names(self) -> set[Entry]:
        return set(name_rings.find(self.source))

    def at(self, source: SourceFile) -> Prospects:
        return Prospects(source, self._scout)

    def _blocks(self, entry: Entry) -> Iterator[tuple[Visit, Block]]:
        sketch = self._scout.sketch_of(self.source)
        for each in self.catalogue.classes.get(entry, ()):
            sketch = sketch.block(each).definitions[0]
        return ((self._scout.visit(each), block) for each, block in sketch.blocks_in(entry))

    def _in_loops(self, entry: Entry) -> list[InLoops]:
        if entry not in self._loops:
            repeated = ((visit, block.repeated()) for visit, block in self._blocks(entry) if block.may_loop)
            self._loops[entry] = [
                InLoops(visit, sites, calls.leads_of(visit, sites)) for visit, sites in repeated
            ]
        return self._loops[entry]

    def _called_in_loops(self, entry: Entry) -> list[Visit]:
        return [helper for each in self._in_loops(entry) for helper in each.leads.helpers]

    def of_loops(self, entry: Entry) -> Prospect:
        found = 0
        for each in self._in_loops(entry):
            found |= onward(each.leads, MAX_CALL_DEPTH)
        return Prospect(found) if found else Prospect.NONE

    def of_whole(self, entry: Entry) -> tuple[Prospect, set[str]]:
        """What all its code may lead to, and the names that it and its own helpers call."""
        found, names = 0, set[str]()
        for visit in (visit for visit, _ in self._blocks(entry) if visit.sketch.is_function):
            found |= onward(visit.leads, MAX_CALL_DEPTH)
            for each in (visit, *visit.leads.helpers):
                names.update(map(spelled, each.sketch.body.sites.calls))
        return Prospect(found), names

    def has_a_ring(self, entry: Entry) -> bool:
        return any(rings.comes_back(visit) for visit, _ in self._blocks(entry) if visit.sketch.is_function)

    def levels_too_many(self, entry: Entry) -> int:
        """The levels of calls below its loops for which there is no room. The first always counts."""
        seen: set[Sketch] = set()
        for depth, level in enumerate(levels(self._called_in_loops(entry), MAX_CALL_DEPTH)):
            seen.update(visit.sketch for visit in level)
            if len(seen) > MAX_HELPERS:
                return MAX_CALL_DEPTH - max(depth, 1)
        return 0

    def iterates_rows(self, entry: Entry) -> bool:
        search = RowSearch()
        return any(
            search.finds(visit, each) for visit, sites, _ in self._in_loops(entry) for each in sites.iterables
        )

    def iterating_parameters(self, entry: Entry) -> Iterator[tuple[str, bool]]:
        """The functions that loop over a parameter, each with whether it is an inner one."""
        for visit, sites, _ in self._in_loops(entry):
            sketch = visit.sketch
            starts = {name for each in sites.iterables for name in starts_of(each)}
            if starts and sketch.is_function and starts.intersection(sketch.parameters) - {sketch.receiver}:
                yield sketch.node.name, bool(sketch.parent and sketch.parent.is_function)

    def may_meet_one_shot(self, entry: Entry) -> bool:
        return any(one_shots.may_be_among(visit, sites) for visit, sites, _ in self._in_loops(entry))

    def names_called(self, entry: Entry) -> set[str]:
        """In its loops."""
        return {spelled(call) for each in self._in_loops(entry) for call in each.sites.calls}

    def helpers_of_loops(self, entry: Entry) -> list[Sketch]:
        """Those that they call themselves."""
        return list(dict.fromkeys(each.sketch for each in self._called_in_loops(entry)))

    def helpers_below_loops(self, entry: Entry) -> set[Sketch]:
        """Those, and all that they lead to."""
        if entry not in self._below:
            helpers = self._called_in_loops(entry)
            self._below[entry] = {each.sketch for level in levels(helpers, MAX_CALL_DEPTH) for each in level}
        return self._below[entry]

    def feeders_of_loops(self, entry: Entry) -> list[Visit]:
        """The functions that make what its loops run over."""
        loops = self._in_loops(entry)
        return [
            each
            for visit, sites, _ in loops
            for node in sites.iterables
            for each in calls.makers(visit, node)
        ]

    def takers_of_rows(self, entry: Entry, name: str = "") -> Iterator[Visit]:
        """For each call that may be handed rows, the function with a loop that it runs.

        With a name, the calls of that name; with none, those that lead to another file.
        """
        for visit, block in self._blocks(entry):
            for call in block.sites.calls:
                given = (*call.args, *(each.value for each in call.keywords))
                helper = visit.target(call).helper if given and name in ("", spelled(call)) else None
                if (
                    helper
                    and helper.sketch.entry.loops
                    and (name or helper.sketch.source is not self.source)
                    and any(RowSearch().finds(visit, each) for each in given)
                ):
                    yield helper

    def querying_calls(self, name: str, own: Entry | None) -> list[int]:
        """The first few lines on which other code of the file calls this name, and may hand it rows."""
        return [
            line
            for line in self.source.index.lines_calling(name)[:_MAX_CALLERS]
            for entry in self.source.entries_at(self.catalogue.leaves, [line])
            if entry is not own and any(self.takers_of_rows(entry, name))
        ]
