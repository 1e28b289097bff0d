"""Signs of a query for each item, and of rows that may fetch more, one by one."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from looplint.analysis.signs.common import helpers_speak_of, may_query
from looplint.analysis.signs.excerpt import Excerpt, LoopText, once
from looplint.analysis.signs.loop_text import CLAUSE, WORD, any_of, clauses_of, is_followed, mentions
from looplint.libraries import orms
from looplint.source.loose import is_written, loosely

if TYPE_CHECKING:
    from looplint.analysis.signs.prospects import Prospects

_CHANGING_LOADING = ("only", "defer", "load_only", "commit", "prefetch_related")
_BRACKET = re.compile(r"\(")
_ATTRIBUTE = re.compile(r"\s*\.(\w+)")
_ALIAS = re.compile(r"\b(\w++) = (\w+)$", re.MULTILINE)
_HANDED_ON = re.compile(r"[(,={%]\s*(\w++)(?![.(\[=])")
_SHOWS = re.compile(
    r"""\b(?:str|repr|print|format|force_str|[gh]\w\wattr)\(|Serializer\(|\)\.data\b|\bf["']| % """
)
_FEW_ITEMS = re.compile(
    r"(?:range\(\d\)|[\[(](?!.*(?:\bfor\b|[\])]\.))(?:[^,*]++,){0,11}[^,*]*[\])]):\s*", re.DOTALL
)
_BEGINNINGS = (".objects.", ".query", "select(", "get_queryset(")
_ENDS_AT_ONCE = re.compile(
    rf"\.objects\.(?:filter\([^()]*\)\s*\.)?{any_of(orms.GIVES_NUMBER | orms.GIVES_ROW | orms.WRITES_ROWS)}\("
)
_MAPS = re.compile(r"(?<![\w.])(?:map|filter)\((?!int\b|None\b)|\bkey=(?:self\.)?\w+[,)]")
_KEY = re.compile(r"lambda (?:\w+):.*?\.(\w+)")
_ITERATED = re.compile(r"in(?<!\win)\s++(?:\w++\()*(\w+)")
_OF_PLAIN_DATA = frozenset("get keys startswith endswith strip split lower upper encode decode".split())
_SIGNATURE = re.compile(r"def (\w+)(?:\[[^(]*)?\(([^)]*)")


def may_read_per_item(code: Excerpt) -> bool:
    return may_send_a_query(code) or may_load_lazily(code)


@once
def may_send_a_query(code: Excerpt) -> bool:
    return not code.file.is_run_once and may_query(code) and bool(_over_data(code))


@once
def _over_data(code: Excerpt) -> list[LoopText]:
    def is_few(loop: LoopText) -> bool:
        return loop.kind == "for" and all(_FEW_ITEMS.fullmatch(source) for _, source in clauses_of(loop))

    return [loop for loop in code.loops if not is_few(loop)]


@once
def may_load_lazily(code: Excerpt) -> bool:
    if code.file.is_run_once:
        return False
    if code.file.iterates_rows(code.entry):
        return any(_may_touch_more(code, loop) for loop in _over_data(code) if loop.kind != "while")
    loops = [loop for loop in _over_parameters(code) if _uses_its_item(code, loop)]
    return bool(loops) and _may_be_given_rows(code) and any(_may_touch_more(code, loop) for loop in loops)


def _uses_its_item(code: Excerpt, loop: LoopText) -> bool:
    attributes, is_handed_on = _uses_of_item(loop)
    return is_handed_on or not _OF_PLAIN_DATA.issuperset(attributes) or _changes_loading(code)


@once
def _changes_loading(code: Excerpt) -> bool:
    words = (*_CHANGING_LOADING, *code.file.catalogue.aliases_of(*_CHANGING_LOADING))
    return any(word in code.text and is_followed(word, _BRACKET, code.text) for word in words)


def _uses_of_item(loop: LoopText) -> tuple[list[str], bool]:
    """The attributes that a loop reads of its item, and whether it hands the item on."""
    body = loop.body
    clauses = CLAUSE.findall(loop.header if loop.kind == "for" else body)
    items = {word for target in clauses for word in WORD.findall(target)}
    if any(f" = {item}" in body for item in items):
        items.update(alias for alias, value in _ALIAS.findall(body) if value in items)
    read = (_ATTRIBUTE.match(body, end) for item in sorted(items) for _, end in mentions(item, body))
    attributes = [each[1] for each in read if each]
    return attributes, not items.isdisjoint(_HANDED_ON.findall(body))


def _may_touch_more(code: Excerpt, loop: LoopText, caller: Excerpt | None = None) -> bool:
    """The body reads something of its item other than a plain column, or shows it, or hands it on."""
    if _changes_loading(code):
        return True
    attributes, is_handed_on = _uses_of_item(loop)
    if any(name.endswith("_set") or _may_load(caller or code, name) for name in attributes):
        return True
    if is_handed_on and (_SHOWS.search(loop.body) or code.file.helpers_of_loops(code.entry)):
        return True
    return bool(attributes) and helpers_speak_of(code, ".commit")


def _may_load(code: Excerpt, attribute: str) -> bool:
    """Ask this last: the first time, it reads all the project's models."""
    return code.file.project.models.may_load(code.source, attribute)


def has_queries_or_serializers(file: Prospects) -> bool:
    index = file.source.index
    return not file.is_run_once and (index.has("erializer") or index.has_code(*_BEGINNINGS))


def may_list_rows(code: Excerpt) -> bool:
    return (code.source.index.has("erializer") and _may_serialize(code)) or _may_hand_rows_over(code)


def _may_serialize(code: Excerpt) -> bool:
    """A function that serializes a list, a serializer's method, or a view, judged at its first member."""
    text, view = code.source.text, code.classes[-1] if code.classes else None
    if "many" in code.written and "many=True" in code.text:
        return True
    if "erializer" in code.written and code.holds_a_class:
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
    if not (code.source.index.has_code(*_BEGINNINGS) and _may_hand_over(code.written)):
        return False
    if _may_map(code) or (
        "lambda" in code.written and any(_may_load(code, name) for name in _KEY.findall(code.text))
    ):
        return True
    for taker in code.file.takers_of_rows(code.entry):
        helper = Excerpt(code.file.at(taker.sketch.source), taker.sketch.entry, ())
        if any(_may_touch_more(helper, loop, code) for loop in _over_parameters(helper)):
            return True
    return False


def _may_map(code: Excerpt) -> bool:
    """Most that speak of `filter` call only a queryset's."""
    text = code.written
    is_named = "map" in text or "key" in text or text.count("filter") > text.count(".filter")
    return is_named and bool(_MAPS.search(code.text))


def _may_hand_over(text: str) -> bool:
    """Some query gives more than one row or a number."""
    begun = sum(len(loosely(each).findall(text)) for each in _BEGINNINGS if is_written(each, text))
    return begun > 0 and begun > len(_ENDS_AT_ONCE.findall(text))


def _over_parameters(code: Excerpt) -> list[LoopText]:
    names = {word for _, given in _SIGNATURE.findall(code.text) for word in WORD.findall(given)} - {"self"}
    headers = ((loop, loop.header if loop.kind == "for" else loop.body) for loop in code.loops)
    return [loop for loop, header in headers if not names.isdisjoint(_ITERATED.findall(header))]


def _may_be_given_rows(code: Excerpt) -> bool:
    """It loops over a parameter, and a caller in the same file may hand it rows."""
    names = code.file.iterating_parameters(code.entry)
    return any(code.file.querying_calls(name, None if is_nested else code.entry) for name, is_nested in names)
