"""Raises when the tries run out: the last error itself where that is in hand, or else one that it causes."""

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.retry import starts
from looplint.analysis.facts.retry.exhaustion import QuietEnd
from looplint.analysis.flow.effects import Change, Write
from looplint.analysis.flow.graph import Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.loop import Loop
from looplint.findings import Fix, Span
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor
from looplint.fixes.layout import statement_of
from looplint.fixes.retry import counts, passes
from looplint.libraries import exceptions, retrying
from looplint.libraries.api import INERT, Role
from looplint.source.syntax import code_of, dotted_name, last_name, texts_in

CODE = "LL205"


def fix(editor: Editor, loop: Loop, end: QuietEnd) -> Fix:
    if end.dead_test and (_mend_tests(editor, loop, end.dead_test) or _make_else(editor, loop, end)):
        return editor.unsafe("let the last try reach the `raise`")
    if _is_in_a_service(loop) or _is_tidied_up_after(editor, loop) or _success_spends_tries(loop, end):
        raise UnfixableError
    if end.limit is not loop.next_item and end.limit not in loop.region.guard:
        _raise_for_break(editor, loop, end)
    elif not _reraise_at_the_last(editor, loop, end):
        _raise_after(editor, loop, end)
    return editor.unsafe("raise when the tries run out")


# A `raise` that is there, under a test that the count never meets


def _mend_tests(editor: Editor, loop: Loop, dead: Step) -> bool:
    if not dead.node or dead not in loop.cycling:
        return False
    twins = [
        step for step in loop.steps if step.is_test and step.node and code_of(step.node) == code_of(dead.node)
    ]
    for retry in loop.retry.retries:
        if passes.goes_round(
            loop, passes.onward(loop, retry.failure.edge, lambda edge: edge.source in twins)
        ):
            return False
    mended = [(test.node, counts.giving_up_at_the_last(editor, loop, test)) for test in twins]
    if not all(code for _, code in mended):
        return False
    for node, code in mended:
        assert node and code
        editor.replace(node, code)
    return True


def _make_else(editor: Editor, loop: Loop, end: QuietEnd) -> bool:
    """`if attempt == limit:`, right after the loop, stands for the loop's `else`."""
    is_header = end.limit is loop.next_item or [end.limit] == loop.region.guard
    match passes.following(editor, loop.node):
        case [cst.If(test=test, orelse=None) as choice, *_] if end.dead_test and test is end.dead_test.node:
            gives_up = type(passes.only(editor.body_of(choice)[-1])) is cst.Raise
            if is_header and gives_up and passes.breaks(loop) and not _success_spends_tries(loop, end):
                start, stop = editor.span(choice), editor.outer_span(test)
                editor.replace(Span(start.line, start.column, stop.end_line, stop.end_column), "else")
                return True
    return False


# Where a new `raise` would do harm


def _is_in_a_service(loop: Loop) -> bool:
    """Giving up on one job would end the loop that runs them all."""
    region = loop.region.parent
    while region:
        outer = Loop(loop.graph, region, loop.code)
        is_stopped = any(each.limit is Limit.STOP for each in outer.bounds.all)
        if not outer.is_counted and (is_stopped or not outer.exits.on_success):
            return True
        region = region.parent
    return False


def _is_tidied_up_after(editor: Editor, loop: Loop) -> bool:
    """The `raise` would skip the release of something that is held whether or not a try works."""
    made = {
        write.place for step in loop.region.members for write in step.writes if write.change is Change.SET
    }
    return any(
        call.name in exceptions.CLEANUPS and place_of(call.receiver) not in made
        for step in passes.steps_in(loop, *passes.following(editor, loop.node))
        for call in step.reading.calls
    )


def _success_spends_tries(loop: Loop, end: QuietEnd) -> bool:
    """Then the limit is also met on a good day."""
    worked = passes.after_success(loop, end.retry.failure)
    if _flag(loop, end) or not any(edge.target in (loop.head, end.limit) for edge in worked):
        return False
    if end.limit is loop.next_item or any(call.role is Role.CLOCK for call in end.limit.calls):
        return all(edge.target in loop.region.members for edge in worked)
    return any(_spends(loop, write, end.limit) for edge in worked for write in edge.writes)


def _spends(loop: Loop, write: Write, limit: Step) -> bool:
    """It changes the count, other than back to where it began."""
    if write.change is Change.TOUCH or write.place not in limit.reading.reads:
        return False
    first = starts.assignment(loop, write.place)
    return not (first and first.constant and write.constant == first.constant)


# A new `raise`


def _reraise_at_the_last(editor: Editor, loop: Loop, end: QuietEnd) -> bool:
    """For a loop that only one handler sends round again."""
    failure = end.retry.failure
    handler = failure.step.node
    if type(handler) is not cst.ExceptHandler or len(loop.region.guard) > 1:
        return False
    if failure.step.catches and exceptions.LOOKUPS.issuperset(failure.step.catches):
        return False  # "list index out of range" would not say what failed
    if loop.head in loop.reached_from(loop.head, lambda edge: edge.target is failure.step):
        return False
    if not passes.breaks(loop) and passes.following(editor, loop.node):
        return False  # those lines are there for this case
    body = editor.body_of(handler)
    counted = counts.range_of(editor, loop)
    waiting = (
        index for index, each in enumerate(body) if _expects_another(loop, each, by_words=bool(counted))
    )
    index = next(waiting, len(body))
    behind = passes.steps_in(loop, *body[:index])
    ahead = {edge for edge in passes.onward(loop, failure.edge) if edge.source not in behind} - {failure.edge}
    if any(_acts(edge.source) and not edge.source.pauses for edge in ahead):
        return False
    if counted and counted.last:
        last = counted.last_try(counted.name(editor))
    else:
        last = counts.by_guard(editor, loop, ahead)
    if not last:
        return False
    lines = f"if {last.is_now}:", "    raise"
    if index == len(body):
        passes.end_with(editor, handler, *lines)
    elif type(guard := body[index]) is cst.If and code_of(guard.test) == last.is_later and not guard.orelse:
        editor.insert_after(guard, "else:", "    raise")
    else:
        editor.insert_before(body[index], *lines)
    return True


def _expects_another(loop: Loop, statement: cst.BaseStatement, *, by_words: bool) -> bool:
    """It pauses, goes round, or says that another try follows."""
    if by_words and any(map(retrying.ANNOUNCEMENT.search, texts_in(statement))):
        return True
    return any(step.pauses or type(step.node) is cst.Continue for step in passes.steps_in(loop, statement))


def _acts(step: Step) -> bool:
    """It may be a rollback or the like, which the last failure needs as much as the others."""
    return any(call.role not in INERT | {Role.RANDOM, Role.CLOCK} for call in step.reading.calls)


def _raise_for_break(editor: Editor, loop: Loop, end: QuietEnd) -> None:
    limit = end.limit
    jumps = [
        step
        for step in loop.region.members
        if step.conditions[-1:] == (limit,)
        and step.region is loop.region
        and (type(step.node) is cst.Break or (type(step.node) is cst.Return and not step.node.value))
    ]
    if len(jumps) != 1 or len(limit.operands) > 1 or not jumps[0].node:
        raise UnfixableError
    is_in_hand = jumps[0].handler in loop.cycling
    editor.replace_statement(jumps[0].node, "raise" if is_in_hand else _new_error(editor, loop, end))


def _raise_after(editor: Editor, loop: Loop, end: QuietEnd) -> None:
    node, rest = statement_of(loop), passes.following(editor, loop.node)
    if len(loop.region.guard) > 1:
        flag = _flag(loop, end)
        if not flag or passes.breaks(loop):
            raise UnfixableError
        editor.insert_after(node, f"if {editor.text(flag)}:", f"    {_new_error(editor, loop, end)}")
    elif passes.breaks(loop):
        error = _new_error(editor, loop, end)
        editor.insert_after(node, "else:", f"    {error}")
    elif all(type(passes.only(each)) is cst.Expr for each in rest):
        error = _new_error(editor, loop, end)
        editor.insert_after([node, *rest][-1], error)
    else:
        raise UnfixableError


def _flag(loop: Loop, end: QuietEnd) -> cst.BaseExpression | None:
    """The `not done` of `while not done and tries < limit:`, if only a success changes it."""
    match loop.node, [step for step in loop.region.guard if step is not end.limit]:
        case cst.While(test=cst.BooleanOperation(operator=cst.And()) as test), [step] if not step.calls:
            worked = passes.after_success(loop, end.retry.failure)
            changes = {
                write.step
                for place in step.reading.reads
                for write in loop.dataflow.writes_to(place)
                if write.change is Change.SET
            }
            if changes and changes <= {edge.source for edge in worked} | {end.retry.call.step}:
                return next(side for side in (test.left, test.right) if step in passes.steps_in(loop, side))
    return None


def _new_error(editor: Editor, loop: Loop, end: QuietEnd) -> str:
    """The `raise`, with the edits that keep the last error for its cause."""
    call = end.retry.call.site.node
    name = last_name(call)
    what = dotted_name(call.func) if type(call) is cst.Call else ""
    subject = what.removeprefix("self.") if what.endswith(name) and what[:1].isidentifier() else name
    statement = f'raise {editor.builtin("RuntimeError")}("{subject or "the call"} failed on every try")'
    steps = (each.failure.step for each in loop.retry.retries)
    handlers = [step.node for step in steps if type(step.node) is cst.ExceptHandler]
    if not handlers:
        return statement
    kept, fresh = editor.free_name("last_error", "last_failure"), editor.free_name("error", "exc", "failure")
    editor.insert_before(loop.node, f"{kept} = None")
    for handler in handlers:
        if not handler.type:
            passes.rename(editor, handler, "except", f"except {editor.builtin('BaseException')} as {fresh}")
        elif not handler.name:
            editor.name_caught(handler.type, fresh)
        keeping = f"{kept} = {editor.text(handler.name.name) if handler.name else fresh}"
        first = editor.body_of(handler)[0]
        if type(passes.only(first)) is cst.Pass:
            editor.replace_statement(first, keeping)
        else:
            editor.insert_before(first, keeping)
    return f"{statement} from {kept}"
