"""Reads that choose their rows by position, at an offset or a page number that a loop moves on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto

import libcst as cst

from looplint.analysis.facts.pages.views import Code, Site, View
from looplint.analysis.flow.cycles import is_failure
from looplint.analysis.flow.effects import Change, Write, places_in
from looplint.analysis.flow.graph import Edge, Kind, Region, Step, reach
from looplint.analysis.flow.places import Place, place_of, spell
from looplint.analysis.names.scopes import Bound
from looplint.analysis.names.values import Constant, name_of
from looplint.deferred import dataclass
from looplint.libraries import databases, paging, vocabulary
from looplint.libraries.api import Role
from looplint.source.syntax import COMPREHENSIONS, argument, last_name, literal_text, texts_in, walk

_SQL_WINDOW = re.compile(r"(?is)\bselect\b.*\bfrom\b.*(?:\boffset\b|\blimit\s+\S+\s*,)")
_IN_ADDRESS = re.compile(r"[?&](\w+)=(?:\{|%|$)")
_MAX_LINKS = 200


class Source(Enum):
    QUERY = auto()  # of an ORM, or of MongoDB
    SQL = auto()
    REQUEST = auto()


@dataclass(frozen=True)
class Window:
    read: Code  # gives the rows of one page; for `for page in paginator`, that loop
    source: Source
    listing: Code  # the query, the statement or the request
    advance: Write
    region: Region

    @property
    def position(self) -> str:
        return spell(self.advance.place)

    def moves_on_after(self, step: Step) -> bool:
        """Whether every pass through a step also moves the position."""
        head, advance, members = self.region.head, self.advance.step, self.region.members

        def stays(edge: Edge) -> bool:
            return edge.target in members and edge.source is not advance and not is_failure(edge)

        onward = reach(step, lambda edge: edge.target in members)
        return head in onward and not (head in reach(step, stays) and step in reach(head, stays))


def in_loop(view: View, region: Region) -> Iterator[Window]:
    steps = sorted(region.members, key=lambda step: step.index)
    counters = _counters(view, region, steps)
    if not counters:
        return
    if type(region.node) is cst.For and (query := _paginated(Code(view, region.node.iter))):
        yield Window(Code(view, region.node), Source.QUERY, query, next(iter(counters.values())), region)
        return
    writes = (write for step in steps for write in step.reading.writes)
    moved = {view.outward(write.place) for write in writes if write.change is Change.STEP}
    for site in view.sites(steps):
        for read, source, listing, positions in _reads(site):
            places = _places_behind(positions)
            advance = next(
                (write for place, write in counters.items() if view.outward(place) in places), None
            )
            # `offset - deleted` makes up for the rows that have gone.
            if advance and (places & moved) <= {view.outward(advance.place)}:
                yield Window(read, source, listing, advance, region)


def _places_behind(positions: list[Code]) -> set[Place | None]:
    found, seen, pending = set(), set(positions), list(positions)
    while pending:
        code = pending.pop()
        for part in map(code.at, walk(code.node)):
            found.add(part.place)
            values = [each for each in part.assigned() if each not in seen and type(part.node) is cst.Name]
            seen.update(values)
            pending += [each for each in values if not _is_fetched(each)]
    return found


def _is_fetched(code: Code) -> bool:
    return any(
        type(node) is cst.Call and code.view.frame.target(node).api.role is not Role.PURE
        for node in walk(code.node)
    )


def _counters(view: View, region: Region, steps: list[Step]) -> dict[Place, Write]:
    """The places that go up on each pass by an amount that takes no account of what the body did."""
    writes = [write for step in steps for write in step.reading.writes if write.change is not Change.TOUCH]
    tallied = {write.place for write in writes if write.change in (Change.STEP, Change.GROW)}
    found = {}
    for write in (each for each in writes if each.step.region is region):
        if write.step.kind is Kind.NEXT_ITEM:
            is_counter = type(region.node) is cst.For and _counts_up(Code(view, region.node.iter))
        else:
            is_alone = sum(each.place == write.place for each in writes) == 1
            is_counter = is_alone and (_steps_up(view, write, tallied) or _takes_the_end(view, write))
        if is_counter:
            found[write.place] = write
    return found


def _counts_up(iterable: Code) -> bool:
    for each in iterable.origins():
        if type(each.node) is cst.Call and last_name(each.node) in ("range", "trange", "count"):
            return not any(type(arg.value) is cst.UnaryOperation for arg in each.node.args)
        if type(each.node) is cst.Call and last_name(each.node) == "tqdm" and each.node.args:
            return type(inner := each.node.args[0].value) is cst.Call and _counts_up(each.at(inner))
        if last_name(each.node) == "page_range" or _paginated(each):
            return True
    return False


def _takes_the_end(view: View, write: Write) -> bool:
    """`start = end`, after `end = start + size` or `end = min(start + size, total)`."""
    ends = Code(view, write.value).origins() if write.value and place_of(write.value) else []
    if len(ends) != 1:
        return False
    end = ends[0].node
    sums = [each.value for each in end.args] if type(end) is cst.Call and last_name(end) == "min" else [end]
    return any(
        type(each) is cst.BinaryOperation
        and type(each.operator) is cst.Add
        and ends[0].at(each.left).place == view.outward(write.place)
        for each in sums
    )


def _steps_up(view: View, write: Write, tallied: set[Place]) -> bool:
    node, value = write.node, write.value
    if value is None or last_name(value) in ("next_page_number", "next_num"):
        return value is not None
    operator = node.operator if type(node) is cst.AugAssign else getattr(value, "operator", None)
    if write.change is not Change.STEP or not isinstance(operator, cst.AddAssign | cst.Add):
        return False
    if not tallied.isdisjoint(set(places_in(write.inputs)) - {write.place}):
        return False
    names = [Code(view, each) for each in walk(value) if type(each) is cst.Name]
    amounts = [
        value,
        *(each.node for name in names if place_of(name.node) != write.place for each in name.assigned()),
    ]
    return not any(
        type(each) in COMPREHENSIONS
        or (type(each) is cst.BinaryOperation and type(each.operator) is cst.Subtract)
        for amount in amounts
        for each in walk(amount)
    )


def _reads(site: Site) -> Iterator[tuple[Code, Source, Code, list[Code]]]:
    """Each read by position in a step: its source, what it reads from, and what gives the position."""
    for code in (site.code.at(node) for node in walk(site.code.node)) if site.code else ():
        match code.node:
            case cst.Subscript(value=rows, slice=[cst.SubscriptElement(slice=cst.Slice(lower=lower))]) if (
                lower
            ):
                if is_lazy(code.at(rows)):
                    yield code, Source.QUERY, code.at(rows), [code.at(lower)]
            case cst.Call() as call if not site.view.enter(call):
                yield from _call_reads(code, call)


def _call_reads(code: Code, call: cst.Call) -> Iterator[tuple[Code, Source, Code, list[Code]]]:
    name, given = last_name(call), [code.at(each.value) for each in call.args]
    receiver = code.at(call.func.value) if type(call.func) is cst.Attribute else None
    role = code.view.frame.target(call).api.role
    if receiver and name in paging.PAGINATOR_METHODS and (query := _paginated(receiver)):
        yield code, Source.QUERY, query, given
    elif receiver and name in paging.WINDOW_METHODS:
        if position := argument(call, paging.WINDOW_METHODS[name], 0):
            is_given_query = name == "paginate" and given and given[0].node is not position
            yield code, Source.QUERY, given[0] if is_given_query else code, [code.at(position)]
    elif given and role is not Role.LOG and _SQL_WINDOW.search(sql_in(given[0])):
        yield code, Source.SQL, given[0], [*given, *(value for _, value in code.labelled())]
    elif role in (Role.REQUEST, Role.QUERY) or (role is Role.UNKNOWN and _may_list(name)):
        positions = [value for label, value in code.labelled() if _is_window_label(label)]
        positions += [each for each in given if _is_window_label(last_name(each.node))]
        for address in (each for first in given[:2] for each in first.origins()):
            labels = (label for text in texts_in(address.node) for label in _IN_ADDRESS.findall(text))
            positions += [address] if any(map(_is_window_label, labels)) else []
        if positions:
            yield code, Source.QUERY if name == "find" else Source.REQUEST, code, positions


def _may_list(name: str) -> bool:
    return vocabulary.is_fetch(name) or vocabulary.is_page(name) or name == "find"


def _is_window_label(label: str) -> bool:
    return label.lower().strip("$").replace("_", "") in paging.WINDOW_LABELS


def sql_in(code: Code) -> str:
    """The text of a statement, also inside `text(...)` or before `.format(...)` and `%`."""
    value = code.view.frame.value(code.node)
    if type(value) is Constant and isinstance(value.value, str) and not value.value.endswith("{}"):
        return value.value
    parts = (node for each in code.origins() for node in walk(each.node))
    pieces = [
        node for node in parts if type(node) in (cst.SimpleString, cst.FormattedString, cst.TemplatedString)
    ]
    return " ".join(literal_text(node) or "" for node in pieces)


def _paginated(code: Code) -> Code | None:
    """The query that a Django `Paginator` was given."""
    for each in code.origins():
        if type(each.node) is cst.Call and each.view.frame.original_name(each.node).endswith("Paginator"):
            query = argument(each.node, "object_list", 0)
            return each.at(query) if query and is_lazy(each.at(query)) else None
    return None


def is_lazy(code: Code) -> bool:
    """Whether it is a query that each slice sends afresh."""
    origins = code.origins()
    names = [name_of(each.view.frame.value(each.node)) for each in origins]
    is_query = any(name in (databases.QUERYSET, databases.QUERY) for name in names) or any(
        last_name(link.node) == "objects" or _is_query_idiom(link) for link in links(code)
    )
    return is_query and not any(last_name(link.node) in paging.SNAPSHOTS for link in links(code))


def _is_query_idiom(link: Code) -> bool:
    node, name = link.node, last_name(link.node)
    if type(node) is not cst.Call:
        return name in paging.QUERY_NAMES and not link.assigned()
    is_lookup = name == "filter" and bool(node.args) and all(each.keyword for each in node.args)
    return type(node.func) is cst.Attribute and (is_lookup or name in paging.QUERY_METHODS)


def links(code: Code) -> list[Code]:
    """A chain of calls and attributes from its end to its start, through names and helpers."""
    found: list[Code] = []
    pending = [code]
    while pending and len(found) < _MAX_LINKS:
        link = pending.pop()
        if link in found:
            continue
        found.append(link)
        node = link.node
        if values := link.assigned():
            pending += values
        elif type(node) is cst.Attribute or type(node) is cst.Subscript:
            pending.append(link.at(node.value))
        elif type(node) is cst.Call and type(node.func) is cst.Attribute:
            pending.append(link.at(node.func.value))
    return found


def gives_rows(code: Code, window: Window, seen: frozenset[Code] = frozenset()) -> bool:
    """Whether iterating an expression gives the rows of the window."""
    if code == window.read:
        return True
    if code in seen:
        return False
    seen |= {code}
    view, node = code
    if (helper := view.enter(node)) and helper.yielded:
        return any(
            gives_rows(Code(helper, each.item), window, seen)
            if type(each) is cst.From
            else is_row(Code(helper, each), window, seen)
            for each in helper.yielded
        )
    return any(gives_rows(each, window, seen) for each in _wrapped(code)) or any(
        _gives_pages(each, window, seen) for each in _iterated(code)
    )


def _wrapped(code: Code) -> list[Code]:
    node = code.node
    if values := code.assigned():
        return values
    if type(node) is cst.Attribute or type(node) is cst.Subscript:
        return [code.at(node.value)]
    if type(node) is cst.ListComp and type(node.elt) is cst.Name:
        return [code.at(node.for_in.iter)]
    if type(node) is cst.Call:
        receiver = [node.func.value] if type(node.func) is cst.Attribute else []
        return [code.at(each) for each in (*receiver, *(arg.value for arg in node.args[:1]))]
    return []


def _iterated(code: Code) -> list[Code]:
    return [Code(view, each.node) for view, each in code.bindings() if each.how is Bound.TO_ITEM]


def _gives_pages(code: Code, window: Window, seen: frozenset[Code]) -> bool:
    if type(window.read.node) is cst.For and code.node is window.read.node.iter:
        return True
    helper = code.view.enter(code.node)
    return helper is not None and any(gives_rows(Code(helper, each), window, seen) for each in helper.yielded)


def is_row(code: Code, window: Window, seen: frozenset[Code] = frozenset()) -> bool:
    """Whether a name holds a row of the window itself, and not something that hangs on it."""
    names = [each for each in (code, *code.origins()) if type(each.node) is cst.Name]
    return any(gives_rows(each, window, seen) for name in names for each in _iterated(name))
