"""Walking and quoting LibCST nodes, without the cost of its visitors.

`isinstance` and a `case` that fails are slow for its classes, so busy code asks `type(node)`.
"""

import dataclasses
from collections.abc import Collection, Iterator, Sequence

import libcst as cst

from looplint.source.plain import plain_code

COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
Comprehension = cst.ListComp | cst.SetComp | cst.DictComp | cst.GeneratorExp

# Fields that can hold code. Leaving out `attr` and `keyword` makes each Name in a walk a variable.
_CODE_FIELDS = frozenset(
    """annotation args asname bases body cases cause comparator comparisons decorator decorators default
    elements elt exc expression finalbody for_in format_spec func guard handlers ifs inner_for_in item items
    iter key keywords kwonly_params left lower msg name orelse params parts pattern patterns posonly_params
    right slice star_arg star_kwarg step subject target targets test type upper value kwds""".split()
)
_NOT_NODES = frozenset({type(None), str, cst.MaybeSentinel})
_LEAVES = frozenset({cst.Name, cst.BaseNumber, cst.SimpleString, cst.FormattedStringText})
_TEXTS = frozenset({cst.SimpleString, cst.FormattedString, cst.TemplatedString, cst.ConcatenatedString})
_FIXED_PARTS = (cst.FormattedStringText, cst.TemplatedStringText)
_OPERATIONS = frozenset({cst.BinaryOperation, cst.BooleanOperation, cst.IfExp, cst.NamedExpr})
_LONGEST_QUOTE = 48
_PRINTER = cst.Module(body=[])


class _CodeFields(dict[type[cst.CSTNode], tuple[str, ...]]):
    def __init__(self, wanted: Collection[str]) -> None:
        self._wanted = wanted

    def __missing__(self, kind: type[cst.CSTNode]) -> tuple[str, ...]:
        is_leaf = not _LEAVES.isdisjoint(kind.__mro__)
        names = (field.name for field in dataclasses.fields(kind) if field.name in self._wanted)
        self[kind] = () if is_leaf else tuple(names)
        return self[kind]


_FIELDS = _CodeFields(_CODE_FIELDS)
_BLOCK_FIELDS = _CodeFields(("body", "handlers", "orelse", "finalbody", "items"))


def children(node: cst.CSTNode, fields: _CodeFields = _FIELDS) -> list[cst.CSTNode]:
    found: list[cst.CSTNode] = []
    for name in fields[type(node)]:
        value = getattr(node, name)
        kind = type(value)
        if kind is tuple or kind is list:
            found += value
        elif kind not in _NOT_NODES:
            found.append(value)
    return found


def walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if type(node) is not cst.Name:
            pending += reversed(children(node))


def statements_in(node: cst.CSTNode) -> list[cst.CSTNode]:
    """Like `children`, but only blocks, clauses and statements. The cases of a `match` are left out."""
    return children(node, _BLOCK_FIELDS)


def clauses(node: Comprehension) -> list[cst.CompFor]:
    found = [node.for_in]
    while found[-1].inner_for_in:
        found.append(found[-1].inner_for_in)
    return found


def products(node: Comprehension) -> list[cst.BaseExpression]:
    return [node.key, node.value] if isinstance(node, cst.DictComp) else [node.elt]


def header_ends(node: cst.CSTNode) -> tuple[cst.CSTNode, cst.CSTNode]:
    """The nodes that open and close what a report underlines: never a body."""
    match node:
        case cst.While() | cst.If():
            return node, node.test
        case cst.For():
            return node, node.iter
        case cst.CompFor():
            return node.target, node.iter
        case cst.ExceptHandler() | cst.ExceptStarHandler():
            return node, node.type or node
        case cst.MatchCase():
            return node, node.pattern
        case cst.FunctionDef():
            return node.name, node.name
    return node, node


def unpack(node: cst.CSTNode) -> list[cst.BaseExpression] | None:
    """The elements of a tuple, list or set display that has no `*`."""
    if (type(node) is cst.Tuple or type(node) is cst.List or type(node) is cst.Set) and all(
        type(element) is cst.Element for element in node.elements
    ):
        return [element.value for element in node.elements]
    return None


def last_name(node: cst.CSTNode | None) -> str:
    """`c` for `a.b.c` and for `a.b.c(...)`."""
    if type(node) is cst.Call:
        node = node.func
    if type(node) is cst.Attribute:
        return node.attr.value
    return node.value if type(node) is cst.Name else ""


def dotted_name(node: cst.CSTNode | None) -> str:
    if type(node) is cst.Attribute:
        owner = dotted_name(node.value)
        return owner and f"{owner}.{node.attr.value}"
    return node.value if type(node) is cst.Name else ""


def argument(call: cst.Call, keyword: str | None, position: int | None = None) -> cst.BaseExpression | None:
    for index, each in enumerate(call.args):
        if each.keyword.value == keyword if each.keyword else index == position and not each.star:
            return each.value
    return None


def positional(call: cst.Call) -> Sequence[cst.BaseExpression]:
    return [each.value for each in call.args if not each.keyword and not each.star]


def keywords(call: cst.Call) -> list[str]:
    return [each.keyword.value for each in call.args if each.keyword]


def is_spread(call: cst.Call) -> bool:
    return any(each.star for each in call.args)


def literal_text(node: cst.CSTNode) -> str | None:
    """The fixed parts of a string literal, with `{}` for each part that is filled in."""
    if type(node) not in _TEXTS:
        return None
    match node:
        case cst.SimpleString():
            return node.raw_value
        case cst.FormattedString() | cst.TemplatedString():
            return "".join(part.value if isinstance(part, _FIXED_PARTS) else "{}" for part in node.parts)
        case cst.ConcatenatedString():
            return f"{literal_text(node.left)}{literal_text(node.right)}"
    return None


def texts_in(node: cst.CSTNode | None) -> list[str]:
    return [text for each in (walk(node) if node else ()) if (text := literal_text(each))]


def quote(node: cst.CSTNode) -> str:
    """The user's own code, short enough for a message."""
    text = code_of(node)
    if len(text) > _LONGEST_QUOTE:
        text = _without_arguments(node)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def quote_call(node: cst.CSTNode) -> str:
    """Like `quote`, but a call never shows its arguments."""
    text = _without_arguments(node)
    return text if len(text) <= _LONGEST_QUOTE else "..." + text[3 - _LONGEST_QUOTE :].lstrip(".")


def _without_arguments(node: cst.CSTNode) -> str:
    match node:
        case cst.Call():
            return _without_arguments(node.func) + ("(...)" if node.args else "()")
        case cst.Attribute():
            owner = _without_arguments(node.value)
            return (
                f"({owner}).{node.attr.value}"
                if type(node.value) in _OPERATIONS
                else f"{owner}.{node.attr.value}"
            )
        case cst.Await():
            return _without_arguments(node.expression)
    return code_of(node)


def is_same_code(one: cst.CSTNode, other: cst.CSTNode) -> bool:
    """In any layout, which `deep_equals` tells apart."""
    return type(one) is type(other) and code_of(one) == code_of(other)


def code_of(node: cst.CSTNode) -> str:
    """A node's code on one line, without brackets round it."""
    if type(node) is cst.Name:
        return node.value
    if isinstance(node, cst.BaseExpression) and node.lpar:
        node = node.with_changes(lpar=(), rpar=()) if type(node) is not cst.Tuple else node
    return plain_code(_PRINTER.code_for_node(node))
