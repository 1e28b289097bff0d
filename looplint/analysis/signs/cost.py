"""Signs of a query for each item, and of rows that may fetch more, one by one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from looplint import libraries
from looplint.analysis.signs.common import may_query
from looplint.analysis.signs.excerpt import Excerpt, LoopText, Prospect, once
from looplint.analysis.signs.loop_text import CALLED, CLAUSE, WORD, any_of, body_of, clauses_of
from looplint.libraries import databases, orms
from looplint.libraries.api import Role
from looplint.source.index import defines

if TYPE_CHECKING:
    from looplint.analysis.signs.catalogue import Part

_READS = {*libraries.last_names(lambda api: api.role is Role.QUERY), *orms.QUERYSET_METHODS}
# Dicts and strings have these too. They count where they are not used as a dict's or a string's are.
_EVERYDAY = {"get", "count", "keys", "type"}
_MORE = {"values_list", "filter_by", "where", "select", "query", "find", "raw", "merge"}
_READ = re.compile(
    rf"\.{any_of((_READS | _MORE) - _EVERYDAY)}\(|_or_404\(|\.(?:count\(\)|type\(|values\([^)])"
    r"|\.objects\s*\.(?!create|get_or_create)"  # a manager's own method
    r"|\.get\((?!\s*[\"']\w+[\"']\s*[,)])"
)
_QUERY_METHOD = re.compile(
    r"\.(?:all|order_by|iterator|only|defer|annotate|distinct|select|get_queryset)\(|object_list"
)
_STATEMENT = re.compile(r"\bselect\([A-Z]|\.scalars\(")
_CHANGES_LOADING = re.compile(r"\b(?:only|defer|load_only|commit|prefetch_related)\(")
_ATTRIBUTE = re.compile(r"\b(\w++)(?=\s*\.(\w+))")
_ALIAS = re.compile(r"\b(\w++) = (\w+)$", re.MULTILINE)
_HANDED_ON = re.compile(r"[(,={%]\s*(\w++)(?![.(\[=])")
_SHOWS = re.compile(r"""\b(?:str|repr|print|format|force_str|[gh]\w\wattr)\(|Serializer\(|\bf["']| % """)
_FEW_ITEMS = re.compile(r"(?:range\(\d\)|[\[(](?!.*\bfor\b)(?:[^,*]++,){0,11}[^,*]*[\])]):\s*", re.DOTALL)
_NAME = re.compile(r"(\.?)\b([^\W\d]\w*)(\(?)")
_BEGINNINGS = (".objects.", ".query", "select(", "get_queryset(")
_MAPS = re.compile(r"(?<![\w.])(?:map|filter)\((?!int\b|None\b)|\bkey=(?:self\.)?\w+[,)]")
_KEY = re.compile(r"lambda (?:\w+):.*?\.(\w+)")
_ITERATED = re.compile(r"\bin\s+(?:\w+\()*(\w+)")
_SIGNATURE = re.compile(r"def (\w+)(?:\[[^(]*)?\(([^)]*)")


def may_read_per_item(code: Excerpt) -> bool:
    return may_send_a_query(code) or may_load_lazily(code)


@once
def may_send_a_query(code: Excerpt) -> bool:
    loops = _over_data(code)
    return bool(loops) and may_query(code) and any(_may_send(code, loop) for loop in loops)


@once
def _over_data(code: Excerpt) -> list[LoopText]:
    def is_few(loop: LoopText) -> bool:
        return loop.kind == "for" and all(_FEW_ITEMS.fullmatch(source) for _, source in clauses_of(loop))

    return [loop for loop in code.loops if not is_few(loop)]


def _may_send(code: Excerpt, loop: LoopText) -> bool:
    body, file = body_of(loop), code.file
    if _READ.search(body) or file.project.wrappers.queries:
        return True
    if "[" in body and ("range(" in loop.header or code.source.index.imports(*databases.READ_BY_SUBSCRIPT)):
        return True
    for name, parts in _helpers(code, body):
        if not parts or any(Prospect.QUERIES in file.project.prospects(p.source).of(p.entry) for p in parts):
            return True
        # A helper need not say what kind of client it is handed.
        if f"{name}(" in body and any(_READ.search(part.source.text_of(part.entry)) for part in parts):
            return True
    return False


def _helpers(code: Excerpt, body: str) -> Iterator[tuple[str, list[Part]]]:
    """The functions, methods and properties that a body may run. One that is local has no parts."""
    for dot, name, is_called in dict.fromkeys(_NAME.findall(body)):
        if is_called and not dot and (defines(code.text, name) or f" {name} = " in code.text):
            yield name, []
        elif is_called or dot:
            named = code.file.catalogue.parts.get(name, ())
            parts = [part for part in named if part.is_callable and not part.entry.members]
            if parts and (is_called or code.file.may_be_property(name)):
                yield name, parts


@once
def may_load_lazily(code: Excerpt) -> bool:
    loops = [loop for loop in _over_data(code) if loop.kind != "while"]
    if not loops:
        return False
    has_rows = (
        Prospect.QUERIES in code.iterated
        or _runs_a_statement(code)
        or (
            bool(code.file.relation_names)
            and (
                bool(_QUERY_METHOD.search(code.file.text_of_iterables(code.entry)))
                or _walks_a_relation(code)
                or _may_be_given_rows(code)
            )
        )
    )
    return has_rows and any(_may_touch_more(code, loop) for loop in loops)


def _may_touch_more(code: Excerpt, loop: LoopText, caller: Excerpt | None = None) -> bool:
    """The body reads something of its item other than a plain column, or shows it, or hands it on."""
    if _CHANGES_LOADING.search(code.text):
        return True
    body = body_of(loop)
    clauses = CLAUSE.findall(loop.header if loop.kind == "for" else body)
    items = {word for target in clauses for word in WORD.findall(target)}
    items.update(alias for alias, value in _ALIAS.findall(body) if value in items)
    for owner, name in _ATTRIBUTE.findall(body):
        if owner in items and (name.endswith("_set") or _may_load(caller or code, name)):
            return True
    is_handed_on = not items.isdisjoint(_HANDED_ON.findall(body))
    return is_handed_on and bool(_SHOWS.search(body) or any(_helpers(code, body)))


def _may_load(code: Excerpt, attribute: str) -> bool:
    """Ask this last: the first time, it reads all the project's models."""
    return attribute in code.file.project.models.names_near(code.source)


def may_list_rows(code: Excerpt) -> bool:
    return (code.source.index.has("erializer") and _may_serialize(code)) or _may_hand_rows_over(code)


def _may_serialize(code: Excerpt) -> bool:
    """A function that serializes a list, a serializer's method, or a view, judged at its first member."""
    text, view = code.source.text, code.classes[-1] if code.classes else None
    if code.entry.is_definition and "many=True" in code.text:
        return True
    if view is None:
        return False
    if code.entry.is_definition and "Serializer" in code.source.text_of(view):
        name = code.entry.names[0]
        is_named = name.startswith("get_") or f'"{name}"' in text or f"'{name}'" in text
        if name == "to_representation" or (is_named and "SerializerMethodField" in text):
            return True
    is_first = view.members[0] is code.entry
    return is_first and any(
        "serializer_class" in line for line in code.source.lines[view.first - 1 : view.last]
    )


def _may_hand_rows_over(code: Excerpt) -> bool:
    if not code.entry.is_definition or not code.source.index.has(*_BEGINNINGS):
        return False
    if not any(sign in code.text for sign in _BEGINNINGS):
        return False
    if _MAPS.search(code.text) or any(_may_load(code, name) for name in _KEY.findall(code.text)):
        return True
    for name in dict.fromkeys(CALLED.findall(code.text)):
        for part in code.file.catalogue.parts.get(name, ()):
            if part.entry.loops and part.is_callable and part.source is not code.source:
                helper = Excerpt(code.file.project.prospects(part.source), part.entry, ())
                if any(_may_touch_more(helper, loop, code) for loop in _over_parameters(helper)):
                    return True
    return False


def _over_parameters(code: Excerpt) -> list[LoopText]:
    names = {word for _, given in _SIGNATURE.findall(code.text) for word in WORD.findall(given)} - {"self"}
    headers = ((loop, loop.header if loop.kind == "for" else body_of(loop)) for loop in code.loops)
    return [loop for loop, header in headers if not names.isdisjoint(_ITERATED.findall(header))]


def _runs_a_statement(code: Excerpt) -> bool:
    """The rows of `session.scalars(select(...))` do not start from anything that shows a library."""
    return code.source.index.has("sqlalchemy", "sqlmodel", "db.select(") and bool(
        _STATEMENT.search(code.text)
    )


def _walks_a_relation(code: Excerpt) -> bool:
    """SQLAlchemy's collections are plain attributes."""
    return (
        Prospect.RELATIONS in code.iterated and bool(code.classes) and code.source.index.has("elationship(")
    )


def _may_be_given_rows(code: Excerpt) -> bool:
    """It loops over a parameter, and a caller in the same file may query."""
    names = [name for name, _ in _SIGNATURE.findall(code.text)] if _over_parameters(code) else []
    return any(code.file.querying_calls(name, code.entry) for name in names)
