"""Binds a closure's variables as default arguments."""

import libcst as cst

from looplint.analysis.facts.state import closures, variables
from looplint.analysis.facts.state.closures import LateRead
from looplint.analysis.loop import Loop
from looplint.findings import Fix, Span
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor
from looplint.libraries import iteration
from looplint.source.syntax import children, last_name, walk

CODE = "LL603"


def fix(editor: Editor, loop: Loop, late: LateRead) -> Fix:
    closure = late.closure
    if (
        isinstance(closure, cst.GeneratorExp)
        or _is_inspected(editor, late)
        or _needs_later_values(loop, late)
    ):
        raise UnfixableError
    names = [read.value for read in late.reads]
    parameters = closure.params
    defaults = [f"{name}={name}" for name in names]
    has_star = not isinstance(parameters.star_arg, cst.MaybeSentinel)
    if not has_star and _is_given_what_it_takes(editor, late):
        defaults.insert(0, "*")
    _add_parameters(editor, closure, defaults)
    message = f"bind {', '.join(f'`{name}`' for name in names)} when the function is made"
    # Another variable may be shared on purpose, and `**kwargs` may be given a keyword of the same name.
    items = set() if isinstance(loop.node, cst.While) else variables.names_in(loop.node.target)
    is_harmless = items.issuperset(names) and parameters.star_kwarg is None
    return editor.safe(message) if is_harmless else editor.unsafe(message)


def _is_inspected(editor: Editor, late: LateRead) -> bool:
    """A framework that reads the signature would offer the new parameter to its users."""
    closure = late.closure
    if type(closure) is cst.FunctionDef:
        if any(last_name(each.decorator) not in iteration.HOLDERS for each in closure.decorators):
            return True
        return editor.frame.module.imports(*iteration.SIGNATURE_READERS)
    return last_name(late.keeper) in iteration.SIGNATURE_READING_CALLS


def _is_given_what_it_takes(editor: Editor, late: LateRead) -> bool:
    """Qt hands a slot as many of the signal's values as it has positional parameters."""
    is_connected = last_name(late.keeper) == "connect"
    return is_connected or editor.frame.module.imports(*iteration.ARGUMENT_COUNTERS)


def _needs_later_values(loop: Loop, late: LateRead) -> bool:
    """It reads what its pass assigns after making it, or calls a function that is as late as itself."""
    bound = variables.bound_in(loop.steps)
    later = {late.step, *loop.reached_from(late.step, lambda _: False)}
    later = {each for each in later if each.index >= late.step.index}
    for name in {each.value for each in variables.free_names(late.closure)}:
        for step in bound.get(name, ()):
            if isinstance(step.node, cst.FunctionDef | cst.ClassDef):
                if not bound.keys().isdisjoint(each.value for each in variables.free_names(step.node)):
                    return True
            elif step in later and not closures.is_loop_index(loop, name, bound[name]):
                return True
    return False


def _add_parameters(editor: Editor, closure: cst.Lambda | cst.FunctionDef, added: list[str]) -> None:
    parameters = closure.params
    last = parameters.star_kwarg or next(reversed(children(parameters)), None)
    is_after_slash = parameters.posonly_params and last is parameters.posonly_params[-1]
    if is_after_slash:
        raise UnfixableError
    if last is None:
        if isinstance(closure, cst.Lambda):
            start = editor.span(closure)
            line, column, lead = start.line, start.column + len("lambda"), " "
        else:
            name = editor.span_of_part(closure, closure.type_parameters or closure.name)
            line, lead = name.end_line, ""
            column = editor.lines[line - 1].index("(", name.end_column - 1) + 2
        editor.replace(Span(line, column, line, column), lead + ", ".join(added))
        return
    assert isinstance(last, cst.Param)
    start = editor.span(last)
    before = editor.lines[start.line - 1][: start.column - 1]
    separator = f",\n{before}" if before.isspace() and len(_lines(editor, parameters)) > 1 else ", "
    if parameters.star_kwarg:
        place = Span(start.line, start.column, start.line, start.column)
        editor.replace(place, separator.join([*added, ""]))
    else:
        end = last.default or (last.annotation.annotation if last.annotation else last.name)
        editor.wrap(end, "", separator.join(["", *added]))


def _lines(editor: Editor, parameters: cst.Parameters) -> set[int]:
    return {editor.span(each.name).line for each in walk(parameters) if type(each) is cst.Param}
