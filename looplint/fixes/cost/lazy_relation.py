"""Loads a relation with the query, or reads the key that the row holds already."""

from collections.abc import Iterator

import libcst as cst

from looplint.analysis.facts.cost import cures
from looplint.analysis.facts.cost.lazy import LazyAccess
from looplint.analysis.facts.cost.loads import Lapse, Load
from looplint.analysis.models.relations import Relation
from looplint.analysis.models.rows import ORDERED
from looplint.analysis.names.scopes import Block, Bound
from looplint.findings import Fix, Span
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor
from looplint.libraries import orms
from looplint.libraries.orms import Orm
from looplint.source.syntax import code_of, dotted_name, last_name, literal_text, walk

CODE = "LL402"


def fix(editor: Editor, access: LazyAccess) -> Fix:
    first = access.loads[0]
    orm = first.row.orm
    if orm not in orms.UPSET_BY_LOADING or any(load.lapse is not Lapse.LAZY for load in access.loads):
        raise UnfixableError
    if len(access.loads) == 1 and not access.repeats and _is_only_for_key(editor, first):
        key = cst.ensure_type(editor.parent(first.chain[-1]), cst.Attribute)
        editor.replace(key, f"{editor.text(key.value)}_id")
        return editor.unsafe(f"read `{first.name}_id`")
    if not access.queries or any(_would_be_upset(editor, each, orm) for each in access.queries):
        raise UnfixableError
    if _is_written_to(editor, access) or _has_other_users(editor, access):
        raise UnfixableError
    for query in access.queries:
        if orm is Orm.DJANGO:
            for index, (method, lookups) in enumerate(cures.lookups(access.loads).items()):
                _check_lookups(editor, access, query, method)
                _add(
                    editor,
                    query,
                    method,
                    [_quoted(editor, query, each) for each in lookups],
                    replaces_all=not index,
                )
        else:
            _add(editor, query, "options", _options(editor, access, query))
    return editor.unsafe(f"load {', '.join(f'`{name}`' for name in access.names)} with the query")


def _is_only_for_key(editor: Editor, load: Load) -> bool:
    owner, node = load.relation and load.relation.owner, load.chain[-1]
    field = owner.fields.get(load.name) if owner else None
    if not load.is_for_key or field is None or field.option("to_field") or load.row.plan.only is not None:
        return False
    return type(node) is cst.Attribute and not node.lpar and editor.source.fragment_of(node) is not None


def _code_round(editor: Editor, node: cst.CSTNode) -> cst.CSTNode:
    """Its function, or else its statement."""
    statements = (each for each in editor.ancestors(node) if isinstance(each, cst.BaseStatement))
    return editor.enclosing(node, cst.FunctionDef) or next(statements, node)


def _would_be_upset(editor: Editor, query: cst.BaseExpression, orm: Orm) -> bool:
    """The expression is no query, or something is done with the query that does not go with loading."""
    name = last_name(query)
    is_in_text = editor.enclosing(query, cst.FormattedString) or editor.enclosing(query, cst.TemplatedString)
    if name in orms.GIVES_ROW or name.endswith("_or_404") or is_in_text:
        return True
    statement = editor.enclosing(query, cst.SimpleStatementLine)
    outermost = query
    while isinstance(parent := editor.parent(outermost), cst.Attribute | cst.Call):
        outermost = parent
    variables = Block([statement]).bindings.keys() if statement else set()
    chains = (each for each in walk(_code_round(editor, query)) if type(each) is cst.Call)
    chains = (
        each for each in chains if not {dotted_name(link) for link in _links(each)}.isdisjoint(variables)
    )
    return any(
        last_name(link) in orms.UPSET_BY_LOADING[orm]
        for each in (outermost, *chains)
        for link in _links(each)
    )


def _has_other_users(editor: Editor, access: LazyAccess) -> bool:
    """A query that one function makes for another may be locked or narrowed by a third."""
    is_shared = any(
        _code_round(editor, each) is not _code_round(editor, access.site) for each in access.queries
    )
    upset = orms.UPSET_BY_LOADING[access.loads[0].row.orm]
    return is_shared and any(f".{name}(" in editor.source.text for name in upset)


def _links(node: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    """`a.b().c()`, then `a.b().c`, `a.b()`, `a.b` and `a`."""
    yield node
    while isinstance(node, cst.Attribute | cst.Call):
        node = node.func if isinstance(node, cst.Call) else node.value
        yield node


def _is_written_to(editor: Editor, access: LazyAccess) -> bool:
    """Rows that are loaded ahead go stale: two orders would each save their own copy of one customer."""
    if access.loads[0].row.orm is not Orm.DJANGO:
        return False
    if any(_is_told_to_act(editor, load) for load in access.loads):
        return True
    relations = [each for path in cures.paths(access.loads) for each in path]
    names = {each.name for each in relations} | {each.target.name for each in relations if each.target}
    sites = (node for load in access.loads for node in load.chain if editor.source.fragment_of(node))
    for code in dict.fromkeys(editor.enclosing(each, cst.For) or _code_round(editor, each) for each in sites):
        body = code.body if isinstance(code, cst.For | cst.FunctionDef) else code
        aliases = {
            name
            for name, found in Block([body]).bindings.items()
            if any(each.how is Bound.TO_VALUE and last_name(each.node) in names for each in found)
        }
        calls = (
            each for each in walk(body) if type(each) is cst.Call and last_name(each) in orms.WRITES_ROWS
        )
        if any(last_name(link) in names | aliases for each in calls for link in _links(each)):
            return True
    return False


def _is_told_to_act(editor: Editor, load: Load) -> bool:
    """`revision.publish()` is called for what it does, which may well be to save the row that it loads."""
    for node in (each for each in load.chain[:-1] if editor.source.fragment_of(each)):
        match node, editor.parent(node), editor.enclosing(node, cst.For):
            case cst.Call(func=cst.Attribute(value=row)), cst.Expr(), cst.For(target=item):
                if code_of(row) == code_of(item):
                    return True
    return False


def _check_lookups(editor: Editor, access: LazyAccess, query: cst.BaseExpression, method: str) -> None:
    rows = [load.row for load in access.loads]
    if method == "select_related":
        # A join needs its key column, and would take the place of a `Prefetch` with a queryset.
        is_fit = not any(row.plan.only is not None or row.plan.deferred for row in rows)
        is_fit &= not any(row.plan.names(ORDERED) for row in rows)
    else:
        # Django wants a `Prefetch` before any lookup that goes through it.
        is_elsewhere = "Prefetch(" in editor.text(_code_round(editor, query)) and any(
            row.loaded for row in rows
        )
        is_elsewhere |= any(row.plan.names(ORDERED) for row in rows)
        is_fit = not any(row.is_streamed for row in rows) and (
            not is_elsewhere or "Prefetch(" in code_of(query)
        )
    if not is_fit:
        raise UnfixableError


def _quoted(editor: Editor, query: cst.BaseExpression, text: str) -> str:
    nodes = (*walk(query), *walk(_code_round(editor, query)))
    strings = (each for each in nodes if type(each) is cst.SimpleString)
    quote = next((each.quote for each in strings if len(each.quote) == 1), '"')
    return f"{quote}{text}{quote}"


def _options(editor: Editor, access: LazyAccess, query: cst.BaseExpression) -> list[str]:
    loaded = frozenset().union(*(load.row.loaded for load in access.loads))
    found = []
    for path in cures.paths(access.loads):
        calls = [(cures.strategy(each in loaded), _attribute(editor, query, each)) for each in path]
        calls[0] = (editor.imported(f"sqlalchemy.orm.{calls[0][0]}"), calls[0][1])
        found.append(".".join(f"{name}({attribute})" for name, attribute in calls))
    return found


def _attribute(editor: Editor, query: cst.BaseExpression, relation: Relation) -> str:
    """Its class is spelled as the query's function spells it, or else is one that the module has."""
    model, module = relation.owner, editor.frame.module.scope
    if model is None:
        raise UnfixableError
    function = _code_round(editor, query)
    nodes = (each for code in (query, getattr(function, "body", query)) for each in walk(code))
    spellings = (dotted_name(each) for each in nodes if last_name(each) == model.name)
    spelling = next(filter(None, spellings), None)
    if spelling is None:
        if not module.bindings(model.name) or "TYPE_CHECKING" in editor.source.text:
            raise UnfixableError
        spelling = model.name
    return f"{spelling}.{relation.name}"


def _add(
    editor: Editor,
    query: cst.BaseExpression,
    method: str,
    arguments: list[str],
    *,
    replaces_all: bool = False,
) -> None:
    calls = (each for each in _links(query) if type(each) is cst.Call and last_name(each) == method)
    call, listed, end = next(calls, None), ", ".join(arguments), editor.span(query)
    if call and call.args and last_name(call.args[0].value) != "None":
        # Beside a `Prefetch`, the order of the lookups matters.
        is_plain = len(arguments) == 1 and all(type(each.value) is cst.SimpleString for each in call.args)
        if old := next(
            (each.value for each in call.args if is_plain and _leads_to(each.value, listed)), None
        ):
            editor.replace(old, listed)
        else:
            editor.add_argument(call, listed)
    elif replaces_all and end.text_in(editor.lines).endswith(".all()"):
        start = end.end_column - len("all()")
        editor.replace(Span(end.end_line, start, end.end_line, end.end_column), f"{method}({listed})")
    else:
        place = Span(end.end_line, end.end_column, end.end_line, end.end_column)
        editor.replace(place, f"{_line_break(editor, query)}.{method}({listed})")


def _leads_to(old: cst.BaseExpression, lookup: str) -> bool:
    return type(old) is cst.SimpleString and lookup[1:].startswith(f"{literal_text(old)}__")


def _line_break(editor: Editor, query: cst.BaseExpression) -> str:
    """A chain that has a line for each call gets one more."""
    if type(query) is not cst.Call or type(query.func) is not cst.Attribute:
        return ""
    name, end = editor.span_of_part(query.func, query.func.attr), editor.span(query)
    before = editor.lines[name.line - 1][: name.column - 1]
    is_plain = not editor.lines[name.line - 2].endswith("\\") and "#" not in editor.lines[end.end_line - 1]
    return f"\n{before[:-1]}" if before.strip() == "." and is_plain else ""
