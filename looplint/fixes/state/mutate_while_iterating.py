"""Iterates over a copy."""

import libcst as cst

from looplint.analysis.facts.state import counters, iterated, resizes, sweeps, variables
from looplint.analysis.facts.state.kinds import Collection
from looplint.analysis.facts.state.resizes import Resize
from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.places import place_of
from looplint.analysis.loop import Loop
from looplint.findings import Fix
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor
from looplint.libraries import iteration
from looplint.source.syntax import code_of, last_name, positional, walk

CODE = "LL601"


def fix(editor: Editor, loop: Loop) -> Fix:
    assert not isinstance(loop.node, cst.While)
    found = resizes.find_all(loop)
    if not all(_suits_a_copy(loop, each) for each in found):
        raise UnfixableError
    writes = [write for each in found for write in _changes(loop, each)]
    if any(_feeds_the_loop(loop, each, write) for each in found for write in _changes(loop, each)):
        raise UnfixableError
    maker = editor.builtin("tuple" if editor.frame.owner("list") else "list")
    for node in dict.fromkeys(_live_part(editor, loop.node.iter, each) for each in found):
        start = editor.outer_span(node)
        gap = " " if editor.lines[start.line - 1][: start.column - 1].endswith("in") else ""
        editor.wrap(node, *((gap + maker, "") if node.lpar else (f"{maker}(", ")")))
    message = f"iterate over a copy of `{found[0].source}`"
    # A copy would not show a value that the loop stores for a later item.
    only_shrinks = all(write.change is Change.SHRINK for write in writes)
    return editor.safe(message) if only_shrinks else editor.unsafe(message)


def _changes(loop: Loop, resize: Resize) -> list[Write]:
    place = resize.source.place
    return [
        write
        for write in loop.dataflow.writes_to(place)
        if write.change is not Change.TOUCH
        and (write.place == place or (write.place[:-1] == place and write.place[-1].startswith("[")))
    ]


def _suits_a_copy(loop: Loop, resize: Resize) -> bool:
    """A copy keeps the old positions, and still holds the items that were taken out."""
    if resize.source.is_by_index or _is_addressed_by_position(loop, resize):
        return False
    node, write = resize.node, resize.write
    if write is None and resize.chain:
        return True  # the item withdraws itself
    if write and write.change is not Change.SHRINK and type(node) is not cst.AugAssign:
        return True
    key = _removed_key(node)
    key = sweeps.in_loops_words(write, key) if write and key else key
    return key is not None and _is_current(loop, resize, key)


def _is_addressed_by_position(loop: Loop, resize: Resize) -> bool:
    counter = counters.counter_of(loop)
    return counter is not None and any(
        counter.name in variables.names_in(node)
        for step in loop.steps
        for node in variables.nodes_in(step)
        if (type(node) is cst.Subscript and place_of(node.value) == resize.source.place)
        or node is (resize.chain[0].node if resize.chain else resize.node)
    )


def _removed_key(node: cst.CSTNode) -> cst.CSTNode | None:
    match node:
        case cst.Del(target=target):
            return _removed_key(target)
        case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))]):
            return key
        case cst.Call() if given := positional(node):
            return given[-1] if last_name(node) == "delattr" else given[0]
    return None


def _is_current(loop: Loop, resize: Resize, key: cst.CSTNode) -> bool:
    assert not isinstance(loop.node, cst.While)
    items = (
        variables.names_in(loop.node.target)
        - variables.bound_in(step for step in loop.steps if step is not loop.next_item).keys()
    )
    view, target = resize.source.view, loop.node.target
    match key:
        case cst.Name():
            is_pair = view == "items" and type(target) is cst.Tuple and not counters.counter_of(loop)
            if is_pair and isinstance(target, cst.Tuple):
                return key.value in items and code_of(target.elements[0].value) == key.value
            return key.value in items
        case cst.Tuple():
            return code_of(key).strip("()") == code_of(target).strip("()")
        case cst.Call(args=[cst.Arg(value=sought)]) if last_name(key) == "index":
            return code_of(sought) in items
    # A value is filed under one of its own fields.
    place = place_of(key)
    return view == "values" and place is not None and len(place) == 2 and place[0] in items


def _feeds_the_loop(loop: Loop, resize: Resize, write: Write) -> bool:
    """What is added may be meant for a later pass, which a copy would leave out in silence."""
    if write.change is Change.SHRINK or write.place != resize.source.place:
        return False
    if write is resize.write and resize.outcome in (sweeps.Outcome.REPEATS, sweeps.Outcome.NEVER_ENDS):
        return False
    return iterated.kind(loop, resize.source) is not Collection.DICT


def _live_part(editor: Editor, whole: cst.BaseExpression, resize: Resize) -> cst.BaseExpression:
    """The collection or its view, so that `enumerate`, `filter` and progress bars stay lazy."""
    source = resize.source
    if any(each is source.node for each in walk(whole)):
        parent = editor.parent(source.node)
        if type(parent) is cst.Attribute and parent.attr.value in iteration.VIEWS:
            return cst.ensure_type(editor.parent(parent), cst.Call)
        if type(parent) is cst.BooleanOperation and not source.view:
            return parent
        # `six.iteritems` needs the mapping itself.
        is_viewed = type(parent) is cst.Arg and last_name(editor.parent(parent))[4:] in iteration.VIEWS
        if not source.view and not is_viewed:
            return source.node
    match whole:
        case cst.Call(args=[cst.Arg(value=inner, keyword=None, star=""), *_]) if (
            last_name(whole) == "enumerate"
        ):
            whole = inner
    if type(whole) is cst.GeneratorExp or last_name(whole) in ("filter", "map", "zip"):
        raise UnfixableError
    return whole
