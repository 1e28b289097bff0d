"""Which rows a listing holds, and whether a new value takes a row out of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto

import libcst as cst

from looplint.analysis.facts.pages import windows
from looplint.analysis.facts.pages.views import Code
from looplint.analysis.facts.pages.windows import Source, Window
from looplint.analysis.names.values import Constant
from looplint.deferred import dataclass
from looplint.libraries import paging
from looplint.libraries.api import Role
from looplint.source.syntax import code_of, last_name, positional, unpack, walk

_WHERE = re.compile(r"(?is)\bwhere\b(.*?)(?:\border\s+by\b|\blimit\b|\boffset\b|$)")
_SQL_CONDITION = re.compile(
    r"(?is)[\s(]*(not\s+)?(?:\w+\.)?\"?(\w+)\"?\s*(?:(=|!=|<>|is\s+not|is)\s*(\S+?))?[\s)]*"
)
_SQL_PARAMETER = re.compile(r"[?%:${]")
_NOW = "<now>"


class Holds(Enum):
    ONE_OF = auto()
    NONE_OF = auto()
    BEFORE = auto()


@dataclass(frozen=True)
class Condition:
    column: str
    holds: Holds
    values: tuple[str, ...]  # as `spelled` gives them
    code: Code

    def is_broken_by(self, value: str) -> bool:
        if self.holds is Holds.ONE_OF:
            return value not in self.values
        return value in self.values or (self.holds is Holds.BEFORE and value == _NOW)

    def negated(self) -> list[Condition]:
        opposite = {Holds.ONE_OF: Holds.NONE_OF, Holds.NONE_OF: Holds.ONE_OF}.get(self.holds)
        return [Condition(self.column, opposite, self.values, self.code)] if opposite else []


def spelled(code: Code) -> str:
    """A value in a form that can be compared: a constant as it is, anything else by its last name."""
    frame = code.view.frame
    if type(value := frame.value(code.node)) is Constant:
        return str(value.value).lower()
    origins = code.origins()
    calls = ((each, node) for each in origins for node in walk(each.node) if type(node) is cst.Call)
    if any(each.view.frame.target(node).api.role is Role.CLOCK for each, node in calls):
        return _NOW
    return (last_name(origins[0].node) if origins else "").lower() or code_of(code.node)


def spelled_in_sql(text: str) -> str:
    value = text.strip("'\"").lower()
    return {"null": "none", "0": "false", "1": "true"}.get(value, value)


def of(window: Window) -> list[Condition]:
    """Conditions that every row of the listing meets."""
    listing = window.listing
    if window.source is Source.SQL:
        return list(_in_sql(listing))
    if window.source is Source.REQUEST:
        return [
            Condition(label, Holds.ONE_OF, (spelled(value),), value) for label, value in listing.labelled()
        ]
    return [
        condition
        for link in windows.links(listing)
        if type(link.node) is cst.Call and last_name(link.node) in paging.FILTER_METHODS
        for condition in _in_call(link, link.node)
    ]


def _in_sql(statement: Code) -> Iterator[Condition]:
    where = _WHERE.search(windows.sql_in(statement))
    if where is None or re.search(r"(?i)\b(?:or|select)\b", where[1]):
        return
    for part in re.split(r"(?i)\band\b", where[1]):
        if found := _SQL_CONDITION.fullmatch(part):
            negation, column, operator, value = found.groups()
            is_excluded = bool(negation) != bool(re.search(r"(?i)!|<|not", operator or ""))
            known = "?" if _SQL_PARAMETER.match(value or "") else spelled_in_sql(value or "true")
            # Two parameters may or may not be equal, but no one sets a column to what it is.
            values = () if known == "?" else (known,)
            yield Condition(column, Holds.NONE_OF if is_excluded else Holds.ONE_OF, values, statement)


def _in_call(code: Code, call: cst.Call) -> list[Condition]:
    if last_name(call) == "find":
        documents = [each for first in positional(call)[:1] for each in code.at(first).origins()]
        return [condition for document in documents for condition in _in_document(document)]
    found = [
        each for arg in call.args if arg.keyword for each in _lookup(arg.keyword.value, code.at(arg.value))
    ]
    found += [each for given in positional(call) for each in _in_expression(code.at(given))]
    if last_name(call) != "exclude":
        return found
    return found[0].negated() if len(found) == len(call.args) == 1 else []


def _lookup(keyword: str, value: Code) -> list[Condition]:
    """Django's `column__lookup=value`."""
    column, _, lookup = keyword.partition("__")
    if lookup == "isnull":
        holds = {"true": Holds.ONE_OF, "false": Holds.NONE_OF}.get(spelled(value))
        return [Condition(column, holds, ("none",), value)] if holds else []
    if lookup == "in":
        return _one_of(column, value)
    holds = {"": Holds.ONE_OF, "exact": Holds.ONE_OF, "lt": Holds.BEFORE, "lte": Holds.BEFORE}.get(lookup)
    return [Condition(column, holds, (spelled(value),), value)] if holds else []


def _one_of(column: str, listed: Code) -> list[Condition]:
    values = [spelled(each.at(node)) for each in listed.origins() for node in unpack(each.node) or ()]
    return [Condition(column, Holds.ONE_OF, tuple(values), listed)] if values else []


def _in_expression(code: Code) -> list[Condition]:
    """`Q(...)`, and SQLAlchemy's or peewee's comparisons of a column."""
    match code.node:
        case cst.Comparison(left=cst.Attribute(attr=column), comparisons=[compared]):
            holds = {
                cst.Equal: Holds.ONE_OF,
                cst.NotEqual: Holds.NONE_OF,
                cst.LessThan: Holds.BEFORE,
                cst.LessThanEqual: Holds.BEFORE,
            }.get(type(compared.operator))
            value = spelled(code.at(compared.comparator))
            return [Condition(column.value, holds, (value,), code)] if holds else []
        case cst.Call(func=cst.Attribute(value=cst.Attribute(attr=column), attr=method), args=[given]):
            if method.value == "in_":
                return _one_of(column.value, code.at(given.value))
            holds = {"is_": Holds.ONE_OF, "is_not": Holds.NONE_OF, "isnot": Holds.NONE_OF}.get(method.value)
            return [Condition(column.value, holds, (spelled(code.at(given.value)),), code)] if holds else []
        case cst.Call() as call if last_name(call) in ("Q", "and_"):
            return _in_call(code, call)
        case cst.BinaryOperation(left=left, operator=cst.BitAnd(), right=right):
            return _in_expression(code.at(left)) + _in_expression(code.at(right))
        case cst.UnaryOperation(operator=cst.BitInvert(), expression=inner):
            found = _in_expression(code.at(inner))
            return found[0].negated() if len(found) == 1 else []
        case cst.Attribute(attr=column):
            return [Condition(column.value, Holds.ONE_OF, ("true",), code)]
    return []


def _in_document(document: Code) -> Iterator[Condition]:
    """MongoDB's `{"column": value}` and `{"column": {"$operator": value}}`."""
    for element in document.node.elements if type(document.node) is cst.Dict else ():
        if type(element) is not cst.DictElement or type(element.key) is not cst.SimpleString:
            continue
        column, value = element.key.raw_value, document.at(element.value)
        if type(value.node) is not cst.Dict:
            yield Condition(column, Holds.ONE_OF, (spelled(value),), value)
            continue
        for operator, operand in value.labelled():
            if operator == "$ne":
                yield Condition(column, Holds.NONE_OF, (spelled(operand),), value)
            elif operator == "$exists" and spelled(operand) == "false":
                yield Condition(column, Holds.ONE_OF, (), value)
