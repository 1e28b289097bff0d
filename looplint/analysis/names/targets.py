"""What a call calls, and what it returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import libcst as cst

from looplint import libraries
from looplint.analysis.names import members, orm, wrappers
from looplint.analysis.names.values import (
    DATA,
    PENDING,
    Class,
    Container,
    Data,
    External,
    Function,
    Instance,
    Origin,
    Value,
    is_plain,
)
from looplint.libraries import api, databases, standard, vocabulary
from looplint.libraries.api import Api, Role
from looplint.source.syntax import keywords, last_name, literal_text, positional

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame

_UNKNOWN = Api(Role.UNKNOWN)
_HELPER = Api(Role.HELPER)
_LOG = Api(Role.LOG)
_PURE = Api(Role.PURE)
_CERTAIN = {
    name: replace(known, role=Role.PURE) if known.role is Role.PEEK else known
    for name, known in standard.BUILTIN_METHODS.items()
}
_QUERY_BUILDERS = (
    "django.db.",
    "django.Related",
    "sqlalchemy.",
    "pymongo.",
    "peewee.",
    "tortoise.",
    "dbapi.",
    "asyncpg.",
)


@dataclass(slots=True)
class Target:
    api: Api
    callee: Value | None = None
    receiver: Value | None = None
    helper: Frame | None = None
    function: Function | None = None
    is_guess: bool = False  # the role comes from the name alone

    @property
    def is_pending(self) -> bool:
        return self.callee is PENDING


def resolve(frame: Frame, node: cst.Call) -> Target:
    method = node.func if type(node.func) is cst.Attribute else None
    receiver, callee = _method(frame, method) if method else (None, frame.value(node.func))
    if callee is PENDING:
        return Target(_UNKNOWN, PENDING)
    if declared := wrappers.declared(frame, node, callee):
        return Target(declared, callee, receiver, is_guess=declared.role is Role.SLEEP)
    if type(callee) is External:
        known = libraries.call(callee.name)
        if known and not orm.is_misread(callee.name, node):
            return _library_call(frame, node, Target(known, callee, receiver))
    elif own := _own_code(frame, node, callee, receiver):
        return own
    if method and (kind := orm.receiver_type(frame, receiver, node, method)):
        name = f"{kind}.{method.attr.value}"
        if known := libraries.call(name):
            traits = callee.traits - {orm.IN_SIGHT} if type(callee) is External else frozenset()
            return _library_call(frame, node, Target(known, External(name, traits=traits), receiver))
    return _by_name(node, callee, receiver)


def _method(frame: Frame, node: cst.Attribute) -> tuple[Value | None, Value | None]:
    if type(node.value) is cst.Call and last_name(node.value) == "super" and frame.scope.receiver:
        owner = frame.name(frame.scope.receiver)
        if isinstance(owner, Instance | Class) and frame.scope.parent:
            here = replace(owner, scope=frame.scope.parent)
            return owner, members.member(frame.module, here, node.attr.value, inherited=True)
    receiver = frame.value(node.value)
    return receiver, members.attribute(frame, receiver, node)


def _library_call(frame: Frame, node: cst.Call, target: Target) -> Target:
    known, callee = target.api, target.callee
    assert type(callee) is External
    if known.runs_sql and not orm.reads_rows(frame, node):
        known = replace(known, role=Role.STORE)
    if callee.name.startswith(_QUERY_BUILDERS) and node.args:
        given = frame.value(node.args[0].value) if known.runs_sql else None
        if orm.takes_many_keys(frame, node) or (type(given) is External and databases.BULK in given.traits):
            callee = replace(callee, traits=callee.traits | {databases.BULK})
    if known.adds:
        callee = replace(callee, traits=callee.traits | {known.adds})
    return Target(known, callee, target.receiver)


def _own_code(frame: Frame, node: cst.Call, callee: Value | None, receiver: Value | None) -> Target | None:
    function = callee
    if type(callee) is Class:
        function = members.member(frame.module, Instance(callee.scope), "__init__")
        if function is None:
            return Target(_PURE, callee)
    if type(function) is Function and (helper := frame.module.enter(frame, function, node)):
        return Target(_HELPER, callee, receiver, helper, function)
    return None


def _by_name(node: cst.Call, callee: Value | None, receiver: Value | None) -> Target:
    name = last_name(node.func)
    is_builtin = is_plain(receiver) or type(receiver) is Container
    if type(node.func) is cst.Attribute:
        known = standard.BUILTIN_METHODS.get(name)
        if is_builtin and (known or type(receiver) is not Data):
            return Target(_CERTAIN.get(name, _PURE), callee, receiver)
        if vocabulary.is_log_level(name) and vocabulary.is_logger(last_name(node.func.value)):
            return Target(_LOG, callee, receiver)
        if known and _fits_builtin(name, node) and type(callee) is not Function:
            return Target(known, callee, receiver, is_guess=True)
        if name in standard.TELLING_METHODS:
            return Target(standard.TELLING_METHODS[name], callee, receiver, is_guess=True)
    if name in ("_", "gettext") or (callee and name.endswith(("Error", "Exception"))):
        return Target(_PURE, callee)
    guess = _guess(name)
    return Target(guess or _UNKNOWN, callee, receiver, is_guess=guess is not None)


@lru_cache(maxsize=4096)
def _guess(name: str) -> Api | None:
    return next((Api(role) for fits, role in _TELLING_NAMES if fits(name)), None)


_TELLING_NAMES = (
    (vocabulary.is_sleep, Role.SLEEP),
    (vocabulary.is_wait, Role.WAIT),
    (vocabulary.is_prompt, Role.PROMPT),
    (vocabulary.is_clock, Role.CLOCK),
    (frozenset({"time", "timestamp"}).__contains__, Role.CLOCK),
)


def _fits_builtin(name: str, node: cst.Call) -> bool:
    """`reply.get("next")` reads a dict, while `session.get(url)` and `thread.join()` may do anything."""
    given = positional(node)
    if name == "get":
        key = literal_text(given[0]) if given else None
        return not keywords(node) and (len(given) == 2 if key is None else "/" not in key)
    if name == "join":
        return len(given) == 1 and type(given[0]) not in (cst.Integer, cst.Float)
    if name in ("count", "index"):  # a queryset's `count()` takes nothing
        return bool(given)
    if name in ("keys", "values", "items", "copy", "json"):
        return not node.args
    if name in ("encode", "decode"):
        return all(
            literal_text(each) or "cod" in last_name(each) or "charset" in last_name(each) for each in given
        )
    return name in ("format", "update", "sort", "split", "popitem") or not keywords(node)


def passed(function: Function, call: cst.Call) -> dict[str, cst.BaseExpression]:
    """A call's arguments, by the name of their parameter."""
    scope = function.scope
    is_bound = bool(scope.receiver) and (
        type(function.receiver) is Instance or "classmethod" in scope.decorators
    )
    by_position = iter(scope.positional[is_bound:])
    found = {}
    for argument in call.args:
        if argument.star == "*":
            by_position = iter(())
        elif argument.keyword:
            found[argument.keyword.value] = argument.value
        elif not argument.star and (name := next(by_position, None)):
            found[name] = argument.value
    return found


def result(frame: Frame, node: cst.Call, target: Target) -> Value | None:
    callee, known = target.callee, target.api
    if target.is_pending:
        return PENDING
    if type(callee) is Class:
        return Instance(callee.scope)
    if target.helper:
        return target.helper.returned()
    if known.returns == api.DATA:
        return DATA
    if type(callee) is not External:
        return DATA if is_plain(target.receiver) and known.role is not Role.UNKNOWN else None
    if callee.name in standard.CONTAINERS:
        source = frame.value(node.args[0].value) if node.args and known.returns == api.ITEMS else None
        item = members.item(source)
        return Container(None if item is PENDING else item)
    if known.returns == api.ITEMS:
        return frame.value(node.args[0].value) if node.args else None
    if callee.name == "getattr" and len(node.args) == 2 and literal_text(node.args[1].value) is None:
        owner = frame.value(node.args[0].value)
        if type(owner) is External and (kind := libraries.attribute(owner.name, "<computed>")):
            return members.typed(kind, owner)
    if callee.name == "typing.cast" and len(node.args) == 2:
        return frame.value(node.args[1].value)
    if known.returns == api.SAME:
        return replace(callee, name=callee.name.rpartition(".")[0])
    if known.returns is None and libraries.call(callee.name) is not known and known.role is not Role.UNKNOWN:
        return None
    origin = callee.origin if "()" in callee.name else Origin(node, frame, known)
    return members.typed(known.returns or f"{callee.name}()", replace(callee, origin=origin))
