"""Which branch of a test on a call's result is the failure, where no HTTP status tells."""

from __future__ import annotations

import libcst as cst

from looplint.analysis.flow.graph import Label, Step
from looplint.libraries import retrying
from looplint.source.syntax import last_name, literal_text


def error_branch(test: Step) -> Label | None:
    """The branch that a reply takes when its body reports an error."""
    match test.node:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(operator=how, comparator=right)]):
            is_positive = isinstance(how, cst.In | cst.Equal | cst.Is)
            if isinstance(how, cst.In | cst.NotIn) and literal_text(left) in retrying.ERROR_KEYS:
                return Label.TRUE if is_positive else Label.FALSE
            if key_of(left) in retrying.ERROR_KEYS and (literal_text(right) or last_name(right) == "None"):
                return Label.TRUE if is_positive == bool(literal_text(right)) else Label.FALSE
        case node if key_of(node) in retrying.ERROR_KEYS:
            return Label.TRUE
        case node if key_of(node) in retrying.SUCCESS_KEYS:
            return Label.FALSE
    return None


def empty_branch(test: Step) -> Label | None:
    """The branch that `False` or `None` takes, in a test of a whole result."""
    match test.node:
        case cst.Name() | cst.Call() | cst.Await():
            return Label.FALSE
        case cst.Comparison(left=cst.Name(), comparisons=[right]) if last_name(right.comparator) == "None":
            return Label.TRUE if isinstance(right.operator, cst.Is | cst.Equal) else Label.FALSE
    return None


def key_of(node: cst.CSTNode | None) -> str | None:
    match node:
        case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))]):
            return literal_text(key)
        case cst.Call(func=cst.Attribute(attr=cst.Name(value="get")), args=[cst.Arg(value=key), *_]):
            return literal_text(key)
    return None
