"""Paging by position over rows that the loop takes out of the listing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint.analysis.facts.pages import filters, resources, windows
from looplint.analysis.facts.pages.filters import Condition
from looplint.analysis.facts.pages.views import Code, Site, View
from looplint.analysis.facts.pages.windows import Source, Window
from looplint.analysis.flow.effects import Change
from looplint.analysis.flow.graph import Kind
from looplint.analysis.names import members
from looplint.analysis.names.values import Class, Function, Instance
from looplint.deferred import dataclass
from looplint.libraries import paging, vocabulary
from looplint.source.syntax import last_name, literal_text, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.loop import Loop

_SQL_TABLE = re.compile(r"(?i)\bfrom\s+([\w.\"{}]+)")
_SQL_DELETE = re.compile(r"(?is)[\s\\n]*delete\s+from\s+([\w.\"{}]+)")
_SQL_UPDATE = re.compile(r"(?is)[\s\\n]*update\s+([\w.\"{}]+)\s+set\b(.*?)(?:\bwhere\b|$)")
_SQL_ASSIGNMENT = re.compile(r"(\w+)\"?\s*=\s*([^\s,]+)")


@dataclass(frozen=True)
class Shift:
    window: Window
    change: Code
    broken: Condition | None = None  # if None, the rows are deleted


def find(loop: Loop) -> Shift | None:
    for window in _windows(loop):
        sites = list(loop.pages.view.sites(loop.steps))
        conditions = filters.of(window)
        is_own = window.region is loop.region
        for site in (each for each in sites if not is_own or window.moves_on_after(each.own)):
            if change := _deletion(site, window):
                return Shift(window, change)
            for column, value, change in _updates(site, window, sites) if conditions else ():
                for condition in conditions:
                    if _is_same_column(condition.column, column) and condition.is_broken_by(value):
                        return Shift(window, change, condition)
    return None


def _is_same_column(one: str, other: str) -> bool:
    return one.removesuffix("_id") == other.removesuffix("_id")


def _windows(loop: Loop) -> Iterator[Window]:
    """The loop's own, and those of a generator that feeds it."""
    view = loop.pages.view
    yield from windows.in_loop(view, loop.region)
    pending = [Code(view, loop.node.iter)] if type(loop.node) is cst.For else []
    for _ in range(3):  # `enumerate(tqdm(pages(...)))`
        origins, pending = [each for code in pending for each in code.origins()], []
        for origin in (each for each in origins if type(each.node) is cst.Call):
            if helper := origin.view.enter(origin.node):
                for region in helper.graph.regions:
                    yields = [step for step in region.members if step.reading.yields]
                    found = windows.in_loop(helper, region) if yields else ()
                    yield from (each for each in found if any(map(each.moves_on_after, yields)))
            elif last_name(origin.node) in ("enumerate", "tqdm", "iter"):
                pending += map(origin.at, positional(cst.ensure_type(origin.node, cst.Call))[:1])


def _deletion(site: Site, window: Window) -> Code | None:
    for call, code in site.calls():
        if window.source is Source.SQL:
            found = _SQL_DELETE.match(_statement(code, call))
            if found and _is_its_table(found[1], window):
                return code
        elif vocabulary.is_deletion(_verb(call)) and _deletes_rows(code, call, window):
            return code
    return None


def _verb(call: cst.Call) -> str:
    """`delete` also for `request("DELETE", url)`."""
    method = literal_text(call.args[0].value) if call.args and last_name(call) == "request" else None
    return method.lower() if method else last_name(call)


def _deletes_rows(code: Code, call: cst.Call, window: Window) -> bool:
    if code.view.enter(call):
        return False
    receiver = code.at(call.func.value if type(call.func) is cst.Attribute else call.func)
    if windows.is_row(receiver, window):
        return last_name(call) in ("delete", "adelete", "delete_instance", "destroy")
    is_session = window.source is Source.QUERY and last_name(call) == "delete"
    if is_session and any(windows.is_row(code.at(each), window) for each in positional(call)):
        return vocabulary.is_session(last_name(receiver.node)) or _is_sqlalchemy(receiver)
    return _is_aimed_at_rows(code, call, window)


def _is_sqlalchemy(code: Code) -> bool:
    return code.view.frame.module.imports("sqlalchemy", "sqlmodel")


def _updates(site: Site, window: Window, sites: list[Site]) -> Iterator[tuple[str, str, Code]]:
    """Each column of the listing's rows that a step sets, with the new value."""
    for call, code in site.calls():
        if window.source is Source.SQL:
            found = _SQL_UPDATE.match(_statement(code, call))
            for column, value in _SQL_ASSIGNMENT.findall(found[2]) if found else ():
                if found and _is_its_table(found[1], window):
                    yield column, filters.spelled_in_sql(value), code
        elif vocabulary.is_update(_verb(call)) and _is_aimed_at_rows(code, call, window):
            # MongoDB's first argument says which rows, and its second what they become.
            is_two_part = last_name(call) in ("update_one", "update_many") and len(call.args) > 1
            given = code.at(call.args[1].value) if is_two_part else code
            yield from ((label, filters.spelled(value), code) for label, value in given.labelled())
    for call, code in site.calls() if window.source is Source.QUERY else ():
        if method := _method_of_row(code, call, window):
            yield from ((column, value, code) for column, value in _set_on_self(method, window, sites))
    for write in site.step.reading.writes if window.source is Source.QUERY else ():
        if write.change is Change.SET and write.value and len(write.place) == 2:
            names = (node for node in walk(write.node) if last_name(node) == write.place[0])
            row = Code(site.view, next(names))
            if windows.is_row(row, window) and _is_saved(window, sites):
                yield write.place[1], filters.spelled(row.at(write.value)), row.at(write.node)


def _method_of_row(code: Code, call: cst.Call, window: Window) -> View | None:
    """A method of the listed model, called on a row whose type was lost on the way, as in a `Paginator`."""
    if type(call.func) is not cst.Attribute or not windows.is_row(code.at(call.func.value), window):
        return None
    for view, node in windows.links(window.listing):
        model = view.frame.value(node.value) if type(node) is cst.Attribute else None
        if type(model) is Class:
            method = members.member(view.frame.module, Instance(model.scope), last_name(call))
            return View(view.frame.module.frame(method.scope)) if type(method) is Function else None
    return None


def _set_on_self(method: View, window: Window, sites: list[Site]) -> Iterator[tuple[str, str]]:
    own = list(method.sites(method.graph.reachable))
    for site in own if _is_saved(window, [*sites, *own]) else ():
        for place, write in site.writes():
            if write.change is Change.SET and write.value and place[:-1] == (method.frame.scope.receiver,):
                yield place[-1], filters.spelled(Code(site.view, write.value))


def _is_saved(window: Window, sites: list[Site]) -> bool:
    """SQLAlchemy flushes a changed row before the next query. Other libraries must be told to."""
    is_session_query = any(
        last_name(link.node) == "query" for link in windows.links(window.listing)
    ) or _is_sqlalchemy(window.read)
    return is_session_query or any(
        last_name(call) in paging.SAVES for site in sites for call, _ in site.calls()
    )


def _statement(code: Code, call: cst.Call) -> str:
    is_run = bool(call.args) and vocabulary.is_fetch(last_name(call).removesuffix("many"))
    return windows.sql_in(code.at(call.args[0].value)) if is_run else ""


def _is_its_table(table: str, window: Window) -> bool:
    read = _SQL_TABLE.search(windows.sql_in(window.listing))
    return read is not None and read[1].lower() == table.lower() and "{" not in table


def _is_aimed_at_rows(code: Code, call: cst.Call, window: Window) -> bool:
    """Whether a call goes to the collection that is listed, with something taken from the page."""
    if window.source is Source.QUERY:
        is_same = not resources.collections(code).isdisjoint(resources.collections(window.listing))
    else:
        is_same = resources.is_same(code, call, window.listing)
    # In `delete(Order).where(...)`, the rows are named further along the statement.
    steps = (step for step in code.view.graph.reachable if step.kind is Kind.ACTION and step.node)
    whole = next((step.node for step in steps if step.node and call in walk(step.node)), call)
    return is_same and any(_is_read(each, window) for each in code.at(whole).behind())


def _is_read(code: Code, window: Window) -> bool:
    read = window.read.node
    return code.node is (read.iter if type(read) is cst.For else read)
