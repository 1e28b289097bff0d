"""What the fixes of this family need to read and to write a pause."""

import libcst as cst

from looplint.analysis.flow.effects import Call
from looplint.analysis.flow.graph import Step
from looplint.analysis.loop import Loop
from looplint.findings import Span
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor
from looplint.fixes.layout import statement_of
from looplint.libraries import waiting
from looplint.source.syntax import last_name, walk

_TIGHT = (cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.BaseNumber)


def editor_for(editor: Editor, call: Call) -> Editor:
    """Names are looked up where the call stands, which may be in a helper."""
    if call.frame.module is not editor.frame.module:
        raise UnfixableError
    return Editor(call.frame, call.node, editor.choices)


def own_length(pause: Call) -> cst.BaseExpression:
    """The only argument of a pause that the loop makes itself, and not through a helper."""
    match pause.node:
        case cst.Call(args=[cst.Arg(star="", value=length)]) if not pause.outer:
            return length
    raise UnfixableError


def term(editor: Editor, node: cst.BaseExpression) -> str:
    """An expression, fit to stand beside a plus or a minus."""
    is_product = type(node) is cst.BinaryOperation and isinstance(node.operator, cst.Multiply | cst.Divide)
    return factor(editor, node) if not is_product else one_line(editor, node)


def factor(editor: Editor, node: cst.BaseExpression) -> str:
    text = one_line(editor, node)
    return text if node.lpar or isinstance(node, _TIGHT) else f"({text})"


def one_line(editor: Editor, node: cst.CSTNode) -> str:
    text = editor.text(node)
    if "\n" in text:
        raise UnfixableError
    return text


def put_before(editor: Editor, node: cst.CSTNode, text: str) -> None:
    start = editor.span(node)
    editor.replace(Span(start.line, start.column, start.line, start.column), text)


def now(editor: Editor) -> str:
    return f"{editor.imported('time.monotonic')}()"


def sleep(editor: Editor, step: Step) -> str:
    """What goes before the brackets of a sleep at some step."""
    function = step.frame.scope.function
    if not (function.asynchronous if function else editor.awaits_at_top_level):
        return editor.imported("time.sleep")
    return f"await {editor.imported(f'{event_loop(editor)}.sleep')}"


def event_loop(editor: Editor) -> str:
    """The library that runs the file's coroutines."""
    module = editor.frame.module
    if module.imports("asyncio"):
        return "asyncio"
    if any(map(module.imports, waiting.OTHER_EVENT_LOOPS)):
        raise UnfixableError
    return next(filter(module.imports, waiting.EVENT_LOOPS), "asyncio")


def holds_a_lock(editor: Editor, step: Step) -> bool:
    """A task that suspends with a thread's lock makes the next one that wants it block the event loop."""
    blocks = (each for each in editor.ancestors(step.node) if type(each) is cst.With) if step.node else ()
    held = (item.item for block in blocks if not block.asynchronous for item in block.items)
    return any(waiting.is_lock(last_name(node)) for item in held for node in walk(item)) or any(
        call.name == "acquire" and not call.is_awaited
        for each in step.frame.graph.steps
        for call in each.reading.calls
    )


def can_move_to_header(editor: Editor, loop: Loop, pause: Call) -> bool:
    """Whether every pass has the pause, as a line of its own that can go with no comment lost."""
    statement = editor.statement(pause.node)
    lines = editor.lines[editor.first_line(statement) - 1 : editor.last_line(statement)]
    return (
        type(pause.step.node) is cst.Expr
        and statement in editor.body_of(statement_of(loop))
        and not any("#" in line for line in lines)
        and not any(type(step.node) is cst.Continue for step in loop.own_steps)
    )
