"""Calls that read a database, a server or a file, and that change nothing there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum

import libcst as cst

from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Kind
from looplint.analysis.flow.places import place_of
from looplint.analysis.names.values import Constant, name_of
from looplint.libraries import storage
from looplint.libraries.api import Role
from looplint.source.syntax import argument, code_of, is_spread, keywords, last_name, texts_in, walk

_LOCKS = re.compile(r"(?i)for[ _]update")
_LOCKS_OR_SHUFFLES = re.compile(_LOCKS.pattern + r"|order_by\(['\"]\?")


class Medium(StrEnum):
    DATABASE = "query"
    SERVER = "request"
    FILE = "file"


def medium_read_by(call: Call) -> Medium | None:
    if call.role is Role.QUERY:
        return None if call.library_name in storage.REMEMBERED_READS else Medium.DATABASE
    if call.role is Role.REQUEST:
        return Medium.SERVER if is_reading_request(call) else None
    if call.library_name in storage.FILE_LOADERS or (call.name in storage.PATH_READERS and call.receiver):
        return None if call.target.helper else Medium.FILE
    mode = mode_of(call)
    return Medium.FILE if mode is not None and set(mode) <= set("rbt") and _is_taken_in(call) else None


def is_reading_request(call: Call) -> bool:
    node = call.node
    if type(node) is not cst.Call:
        return False
    if call.library_name.startswith(storage.CLOUD_CLIENT):
        return call.name.startswith(storage.CLOUD_READS)
    if call.library_name == storage.URL_OPENER:
        address = call.frame.value(argument(node, "url", 0))
        return argument(node, "data", 1) is None and not name_of(address).startswith("urllib.request.")
    verb = call.library_name.rpartition(".")[2]
    if verb == "request":
        given = call.frame.value(argument(node, "method", 0))
        verb = str(given.value).lower() if type(given) is Constant else ""
    return call.api.returns == storage.HTTP_REPLY and verb in storage.READING_VERBS


def mode_of(call: Call) -> str | None:
    """The mode in which a call opens a file: `?` if it cannot be told, and None for any other call."""
    name, node = call.library_name, call.node
    if type(node) is not cst.Call or not (name in storage.OPENERS or name == storage.PATH_OPENER):
        return None
    given = argument(node, "mode", 0 if name == storage.PATH_OPENER else 1)
    if given is None:
        return "?" if is_spread(node) else "r"
    mode = call.frame.value(given)
    return mode.value if type(mode) is Constant and isinstance(mode.value, str) else "?"


def address_of(call: Call) -> cst.BaseExpression | None:
    """The expression that names the file or the URL."""
    if call.name in storage.PATH_READERS | storage.PATH_WRITERS or call.library_name == storage.PATH_OPENER:
        return call.receiver
    if type(call.node) is not cst.Call:
        return None
    named = next((each for each in keywords(call.node) if each in ("url", "file")), None)
    return argument(call.node, named, None if named else int(call.name == "request"))


def _is_taken_in(opening: Call) -> bool:
    """The contents are read here. A handle that is passed on, or that seeks, must be a fresh one."""
    call = opening.chain[-1]
    users = [each for step in call.step.frame.graph.steps for each in step.reading.calls]
    users = [each for each in (*users, *call.step.reading.calls) if _is_given(each, call)]
    if users:
        return all(each.name in storage.CONTENT_READERS or each.name == "close" for each in users)
    return any(_is_handle(source, call) for source in _iterated(call))


def _iterated(opening: Call) -> Iterator[cst.CSTNode]:
    frame = opening.step.frame
    yield from (step.node for step in frame.graph.steps if step.kind is Kind.ITERABLE and step.node)
    yield from (each.for_in.iter for each in frame.scope.body.comprehensions)


def _is_given(user: Call, opening: Call) -> bool:
    given = [each.value for each in user.node.args] if type(user.node) is cst.Call else []
    return any(_is_handle(each, opening) for each in (user.receiver, *given) if each)


def _is_handle(node: cst.CSTNode, opening: Call) -> bool:
    place = place_of(node)
    return node is opening.node or any(
        write.place == place and write.inputs == {opening} and write.node is opening.step.node
        for write in opening.step.reading.writes
    )


def is_live(call: Call) -> bool:
    """It locks, draws or measures something, so each answer is a new one."""
    text = " ".join(text for link in call.chain for text in _texts_of(link))
    return (
        bool(_LOCKS_OR_SHUFFLES.search(f"{code_of(call.node)} {text}"))
        or storage.is_volatile(text)
        or any(folder in text for folder in storage.LIVE_FOLDERS)
    )


def locks_rows(call: Call) -> bool:
    return bool(_LOCKS.search(code_of(call.node)))


def _texts_of(call: Call) -> list[str]:
    """The strings in a call, and those that its names stand for."""
    values = (call.frame.value(each) for each in walk(call.node) if type(each) is cst.Name)
    named = (each.value for each in values if type(each) is Constant and isinstance(each.value, str))
    return [*texts_in(call.node), *named]


def is_reload(call: Call) -> bool:
    return last_name(call.node) in storage.RELOADS


def is_of_credentials(call: Call) -> bool:
    """Another program renews these while the loop runs."""
    return any(storage.is_credential(each.name) for each in call.chain) or storage.is_credential(
        code_of(call.node)
    )
