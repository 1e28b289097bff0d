"""Moves on the cursor or the page number that the request sends already."""

import libcst as cst

from looplint.analysis.facts.pages.cursors import StuckCursor
from looplint.analysis.facts.pages.views import Code
from looplint.analysis.facts.state import variables
from looplint.analysis.loop import Loop
from looplint.analysis.names.scopes import Bound
from looplint.findings import Fix
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor
from looplint.libraries.paging import TOKEN_NAME
from looplint.source.syntax import code_of, last_name, literal_text, walk

CODE = "LL502"


def fix(editor: Editor, loop: Loop, stuck: StuckCursor) -> Fix:
    if isinstance(loop.node, cst.CompFor) or any(type(each) is cst.Continue for each in walk(loop.node)):
        raise UnfixableError
    if stuck.literal:
        raise UnfixableError
    if stuck.counted:
        # How far an offset moves is the service's to say.
        if not stuck.is_left_at_start or "page" not in stuck.counted.lower():
            raise UnfixableError
        name, line = stuck.counted, f"{stuck.counted} += 1"
    else:
        name = _idle_cursor(loop, stuck)
        line = f"{name} = {_token(editor, loop, stuck)}"
    if name not in variables.names_in(stuck.request.site.node):
        raise UnfixableError  # it was built into the query before the loop
    editor.append_to(loop.node, line)
    return editor.unsafe(f"move `{name}` on after each page")


def _idle_cursor(loop: Loop, stuck: StuckCursor) -> str:
    """The one variable of the request that is named as a cursor, starts empty and stays so."""
    bindings = loop.frame.scope.body.bindings
    found = [
        name
        for name in variables.names_in(stuck.request.site.node)
        if TOKEN_NAME.search(name) and len(bindings.get(name, ())) == 1
        if bindings[name][0].how is Bound.TO_VALUE and code_of(bindings[name][0].node) in ("None", '""', "''")
    ]
    if len(found) != 1 or found[0] in variables.bound_in(loop.steps):
        raise UnfixableError
    return found[0]


def _token(editor: Editor, loop: Loop, stuck: StuckCursor) -> str:
    """A bare `next` may be a link or a flag, so the reply's field must be named as a cursor too."""
    step = stuck.evidence
    node = step.node
    is_in_order = step.region is loop.region and step.index > stuck.request.step.index
    if node is None or not is_in_order or loop.is_conditional(step):
        raise UnfixableError
    match node:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(comparator=cst.Name(value="None"))]):
            node = left
    origins = Code(loop.pages.view, node.value if type(node) is cst.Assign else node).origins()
    if len(origins) != 1 or not TOKEN_NAME.search(_field(origins[0].node)):
        raise UnfixableError
    text = editor.text(node.targets[0].target if type(node) is cst.Assign else node)
    if "\n" in text:
        raise UnfixableError
    return text


def _field(node: cst.CSTNode) -> str:
    match node:
        case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))]):
            return literal_text(key) or ""
        case cst.Call(args=[cst.Arg(value=key), *_]) if last_name(node) == "get":
            return literal_text(key) or ""
    return node.attr.value if type(node) is cst.Attribute else ""
