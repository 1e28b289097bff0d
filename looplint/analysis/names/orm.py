"""Idioms that show an ORM or a database at work, whatever the receiver is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from looplint import libraries
from looplint.analysis.names.values import (
    Class,
    Constant,
    Container,
    External,
    Instance,
    Value,
    is_plain,
    name_of,
)
from looplint.analysis.scout.idioms import is_read_of_redis
from looplint.libraries import databases, vocabulary
from looplint.source.syntax import dotted_name, is_spread, keywords, last_name, positional, walk

if TYPE_CHECKING:
    from looplint.analysis.names.frames import Frame
    from looplint.analysis.names.scopes import Scope

IN_SIGHT = "in sight"  # the whole chain, from the manager on, can be seen

_CLASS_NAME = re.compile(r"[A-Z]\w*[a-z]\w*")
_SQL_READ = re.compile(
    r"(?is)[\s(]*(?:\\n\s*)*(?:select\b.*\bfrom\b|with\b(?!.*\b(?:update|delete|insert)\b).*\bselect\b)"
)
_SQL_WRITE = re.compile(r"(?is)\s*(?:\\n\s*)*(?:insert|update|delete|create|alter|drop|replace|with)\b")
_SQL_MANY_KEYS = re.compile(r"(?i)\bin\s*(?:\(\s*)?(?:\{\}|%s|:\w+\s*$)|\bany\s*\(|\boffset\b|\bbetween\b")
_SCHEMA = re.compile(r"(?i)information_schema|\bsqlite_master\b|\bpg_[a-z]+")
_MANY_KEYS = re.compile(r"__(?:in|range|overlap)$")


def attribute(frame: Frame, owner: Value | None, node: cst.Attribute) -> Value | None:
    name = node.attr.value
    if name in databases.MANAGER_ATTRIBUTES:
        if not _may_be_model(owner):
            return None
        model = owner.scope if isinstance(owner, Class | Instance) else None
        return External(databases.MANAGER, model=model, traits=frozenset({IN_SIGHT}))
    if name.endswith("_set") and name != "is_set" and not _is_own_attribute(frame, owner, name):
        if type(owner) is Instance and owner.is_bare_row:
            return External(databases.MANAGER, traits=frozenset({IN_SIGHT}))
        return External(databases.RELATED)
    if name == "query" and _is_class(owner, node.value) and not frame.module.imports("django"):
        return External(databases.QUERY)
    return None


def _may_be_model(owner: Value | None) -> bool:
    if type(owner) is External:
        return not owner.name.startswith("boto3.")
    # Django refuses access to a manager through an instance.
    return owner is None or type(owner) is Class


def _is_own_attribute(frame: Frame, owner: Value | None, name: str) -> bool:
    if type(owner) is External:
        return "()" not in owner.name
    scope = owner.scope if isinstance(owner, Instance | Class) else None
    return bool(scope and scope.has_member(name))


def _is_class(value: Value | None, node: cst.CSTNode) -> bool:
    if type(value) is Class:
        return True
    name = value.name.rpartition(".")[2] if type(value) is External else last_name(node)
    return type(node) is not cst.Call and bool(_CLASS_NAME.fullmatch(name))


def receiver_type(frame: Frame, receiver: Value | None, node: cst.Call, method: cst.Attribute) -> str | None:
    """The type that a call gives away, for a receiver that no table knows."""
    name, module = method.attr.value, frame.module
    if is_plain(receiver) or type(receiver) is Container:
        return None
    if name in databases.SIGNATURE_METHODS:
        return databases.SIGNATURE_METHODS[name]
    for library, base in databases.MODEL_BASES.items():
        if (
            libraries.implicit_call(base, name)
            and _is_class(receiver, method.value)
            and module.imports(library)
        ):
            return base
    if name in ("filter", "exclude") and _has_lookups(frame, node):
        return databases.QUERYSET
    match method.value:
        case cst.Call(args=[cst.Arg(value=model), *_]) as begun if (
            name == "filter" and last_name(begun) == "query"
        ):
            return databases.QUERY if _is_model(frame, model) else None
    first = next(iter(positional(node)), None)
    if first is None:
        return None
    if name == "add" and last_name(method.value).lstrip("_") in databases.SESSION_NAMES:
        return databases.SESSION  # not a set, so later queries are not made from what is added
    if name in databases.SQL_METHODS:
        return _runner_of(frame, node, first)
    if name in databases.MONGO_METHODS or (name == "find" and module.imports("pymongo", "motor")):
        return databases.COLLECTION if type(first) is cst.Dict else None
    if name in databases.REDIS_METHODS and module.imports("redis"):
        return None if vocabulary.is_pipeline(last_name(method.value)) else databases.REDIS
    if is_read_of_redis(module.source, dotted_name(method.value), name):
        return databases.REDIS
    return databases.SESSION if _is_asked_of_session(frame, node, method, first) else None


def _runner_of(frame: Frame, node: cst.Call, statement: cst.BaseExpression) -> str | None:
    known = frame.value(statement)
    if name_of(known).startswith("sqlalchemy.") or _is_select_of_table(statement):
        return databases.SESSION
    if type(known) is not Constant or not (reads_rows(frame, node) or _SQL_WRITE.match(sql_of(frame, node))):
        return None
    is_asyncpg = last_name(node).startswith("fetch") and "$1" in sql_of(frame, node)
    return databases.ASYNCPG if is_asyncpg else databases.CURSOR if last_name(node) == "execute" else None


def _is_select_of_table(node: cst.CSTNode) -> bool:
    """`table.select().where(...)`."""
    while type(node) is cst.Call and type(node.func) is cst.Attribute:
        match node.func:
            case cst.Attribute(attr=cst.Name(value="where"), value=cst.Call(args=[]) as inner):
                return last_name(inner) == "select"
        node = node.func.value
    return False


def _is_asked_of_session(frame: Frame, node: cst.Call, method: cst.Attribute, first: cst.CSTNode) -> bool:
    name = method.attr.value
    if name not in ("query", "get", "merge"):
        return False
    is_session, uses_library = (
        vocabulary.is_session(last_name(method.value)),
        frame.module.imports("sqlalchemy"),
    )
    if name == "merge":
        return is_session and uses_library and len(node.args) == 1
    if name_of(frame.value(first)).startswith("sqlalchemy.") or _is_mapped(frame.value(first)):
        return is_session or name == "query"
    subject = first.value if name == "query" and type(first) is cst.Attribute else first
    is_model = _is_model(frame, first) or _is_class(frame.value(subject), subject)
    return is_model and (is_session or (name == "query" and uses_library))


def _is_model(frame: Frame, node: cst.CSTNode) -> bool:
    is_own = type(node) is cst.Attribute and node.attr.value in databases.MODEL_ATTRIBUTES
    return is_own or _is_class(frame.value(node), node)


def _is_mapped(value: Value | None) -> bool:
    return type(value) is Class and bool(value.scope.bindings("__tablename__"))


def manager_classes(frame: Frame, owner: External) -> list[Scope]:
    """The project's classes that give a model's manager, and its querysets, methods of their own."""
    if owner.model is None or owner.name not in (databases.MANAGER, databases.QUERYSET):
        return []
    program = frame.module.program
    index = program.project.models
    model = index.classes(owner.model.source).get(owner.model.qualified_name)
    found = []
    for each in (index.manager_classes(model, "objects") if model else None) or ():
        module = program.module_of(each.source) if each.source else None
        if module and type(kind := module.frame(module.scope).name(each.name)) is Class:
            found.append(kind.scope)
    return found


def _has_lookups(frame: Frame, node: cst.Call) -> bool:
    names = keywords(node)
    if any("__" in name for name in names):
        return True
    return bool(names) and all(map(str.islower, names)) and _uses_django(frame)


def _uses_django(frame: Frame) -> bool:
    return frame.module.imports("django", "rest_framework") or frame.module.source.index.has_code(".objects.")


def is_misread(name: str, node: cst.Call) -> bool:
    """`things.objects.get(key)` is a dict: a manager's `get` takes keywords."""
    is_manager_get = name in (f"{databases.MANAGER}.get", f"{databases.RELATED}.get")
    return is_manager_get and bool(node.args) and not keywords(node) and not is_spread(node)


def sql_of(frame: Frame, node: cst.Call) -> str:
    statement = frame.value(next(iter(positional(node)), None))
    if type(statement) is External and statement.name == "sqlalchemy.text()" and statement.origin:
        return sql_of(statement.origin.frame, statement.origin.node)
    return statement.value if type(statement) is Constant and isinstance(statement.value, str) else ""


def reads_rows(frame: Frame, node: cst.Call) -> bool:
    first = next(iter(positional(node)), None)
    if name_of(frame.value(first)) == databases.SELECT or (first and _is_select_of_table(first)):
        return True
    sql = sql_of(frame, node)
    return bool(_SQL_READ.match(sql)) and not _SCHEMA.search(sql)


def takes_many_keys(frame: Frame, node: cst.Call) -> bool:
    """`IN (...)` and its kin, given something other than a list of constants."""
    return bool(_SQL_MANY_KEYS.search(sql_of(frame, node))) or any(key_lists(node))


def key_lists(node: cst.Call) -> Iterator[cst.BaseExpression]:
    for each in (part for argument in node.args for part in walk(argument)):
        match each:
            case cst.Arg(keyword=cst.Name(value=keyword), value=keys) if _MANY_KEYS.search(keyword):
                pass
            case cst.Call(args=[cst.Arg(value=keys)]) if last_name(each) == "in_":
                pass
            case cst.DictElement(key=cst.SimpleString(raw_value="$in"), value=keys):
                pass
            case _:
                continue
        if not isinstance(keys, cst.List | cst.Tuple | cst.Set) and not dotted_name(keys).isupper():
            yield keys


def is_sql(text: str) -> bool:
    return bool(_SQL_READ.match(text) or _SQL_WRITE.match(text))
