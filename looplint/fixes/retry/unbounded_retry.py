"""Counts the failures, and hands the last one on."""

import libcst as cst

from looplint.analysis.facts.retry.policies import RetryPolicy
from looplint.analysis.flow.graph import Edge
from looplint.analysis.loop import Loop
from looplint.findings import Fix
from looplint.fixes import UnfixableError, bounding, services
from looplint.fixes.editor import Editor, number
from looplint.fixes.jumps import ends_in_jump, has_jump
from looplint.fixes.retry import policies
from looplint.fixes.retry.last_tries import Aftermath

CODE = "LL201"


def fix(editor: Editor, subject: Loop | RetryPolicy) -> Fix:
    if isinstance(subject, RetryPolicy):
        return policies.add_stop(editor, subject)
    loop, node = subject, bounding.boundable(subject)
    if _streams(loop):
        raise UnfixableError
    counted = _uncounted_failures(editor, loop)

    def is_counted(edge: Edge) -> bool:
        return any(
            edge.target is each.failure.step if each.handler else edge is each.failure.edge
            for each in counted
        ) or any(each.holds(edge.target.node) for each in counted)

    only_retries = loop.head not in loop.reached_from(loop.head, is_counted)
    only_retries &= not any(each.is_partly_bounded for each in counted)
    goes_on = loop.cycle(avoid=lambda edge: is_counted(edge) or _is_other_failure(loop, edge)) is not None
    if services.is_waiting(loop.frame.scope.name) and not goes_on:
        # `wait_for_database` expects many failures.
        _with_deadline(editor, node, counted)
        return editor.unsafe(f"give up after {number(editor.choices.poll_timeout)} seconds")
    if only_retries and editor.uses_runner and bounding.is_forever(node):
        _with_runner(editor, loop, node, counted)
    elif only_retries and bounding.is_forever(node) and not _must_be_seen_to_return(loop, node):
        _with_range(editor, node, counted)
    else:
        _with_counter(editor, node, counted, goes_on=goes_on)
    return editor.unsafe(f"give up after {number(editor.choices.max_attempts)} tries")


def _streams(loop: Loop) -> bool:
    """One try may run for days, and the failures of all those days would add up."""
    return any(
        step.reading.yields or (step.region and isinstance(step.region.node, cst.While))
        for step in loop.steps
        if step.is_guarded and step.region is not loop.region
    )


def _uncounted_failures(editor: Editor, loop: Loop) -> list[Aftermath]:
    found: list[Aftermath] = []
    failures = [each.failure for each in loop.retry.retries if each.unbounded_cycle]
    for failure in sorted(failures, key=lambda each: each.step.index):
        is_operand = any(failure.step in each.failure.step.operands for each in found)
        if not is_operand and not any(each.holds(failure.step.node) for each in found):
            found.append(Aftermath(editor, failure))
    handlers = [each.handler for each in found]
    for each in found:
        if not each.spots or any(other not in handlers for other in each.catchers()):
            raise UnfixableError
    return found


def _is_other_failure(loop: Loop, edge: Edge) -> bool:
    return bool(edge.target.catches) or any(edge is each.failure.edge for each in loop.retry.retries)


def _must_be_seen_to_return(loop: Loop, node: cst.While | cst.For) -> bool:
    """A type checker takes it that a `for` can run out."""
    function = loop.frame.scope.function
    return bool(function and function.returns) and not has_jump(node.body, cst.Break)


def _giving_up(editor: Editor, aftermath: Aftermath, count: str, unit: str = "tries") -> str:
    if aftermath.handler:
        return "raise"
    answer = f": {{{aftermath.answer}}}" if aftermath.answer else ""
    return f'raise {editor.builtin("RuntimeError")}(f"gave up after {{{count}}} {unit}{answer}")'


def _limit(editor: Editor, node: cst.While | cst.For) -> str:
    name = editor.free_name("max_attempts", "max_tries")
    editor.insert_before(node, f"{name} = {number(editor.choices.max_attempts)}")
    return name


def _with_deadline(editor: Editor, node: cst.While | cst.For, counted: list[Aftermath]) -> None:
    limit, is_late = bounding.set_deadline(editor, node, editor.choices.poll_timeout)
    for each in counted:
        _guard(editor, each, f"if {is_late}:", f"    {_giving_up(editor, each, limit, 'seconds')}")


def _with_range(editor: Editor, node: cst.While | cst.For, counted: list[Aftermath]) -> None:
    limit, attempt = _limit(editor, node), editor.free_name("attempt", "try_number")
    editor.replace_header(node, f"for {attempt} in {editor.builtin('range')}(1, {limit} + 1)")
    for each in counted:
        _guard(editor, each, f"if {attempt} == {limit}:", f"    {_giving_up(editor, each, attempt)}")


def _with_counter(
    editor: Editor, node: cst.While | cst.For, counted: list[Aftermath], *, goes_on: bool
) -> None:
    limit, count = _limit(editor, node), editor.free_name("failures", "failed_tries")
    editor.insert_before(node, f"{count} = 0")
    if goes_on:
        # Failures must not add up over passes that went well.
        tries = {editor.parent(each.handler) if each.handler else None for each in counted}
        attempt = tries.pop()
        if tries or not isinstance(attempt, cst.Try):
            raise UnfixableError
        if has_jump(attempt.body, cst.Continue) or ends_in_jump(attempt.body.body):
            raise UnfixableError
        editor.append_to(attempt, f"{count} = 0")
    for each in counted:
        _guard(
            editor, each, f"{count} += 1", f"if {count} >= {limit}:", f"    {_giving_up(editor, each, count)}"
        )


def _guard(editor: Editor, aftermath: Aftermath, *lines: str) -> None:
    for spot in aftermath.spots:
        if editor.text(spot.statement) == "pass":
            editor.replace_statement(spot.statement, *lines)
        else:
            spot.write(editor, *lines)


def _with_runner(editor: Editor, loop: Loop, node: cst.While | cst.For, counted: list[Aftermath]) -> None:
    """`attempts` takes over a lone sleep. Other pauses stay as they are, under `bounded`."""
    handlers = [each.handler for each in counted if each.handler]
    if len(handlers) < len(counted):
        _with_range(editor, node, counted)  # `Exhausted` would not say what the answer was
        return
    turn, limit = editor.free_name("turn", "attempt"), number(editor.choices.max_attempts)
    last = counted[0].block[-1]
    is_lone = len(counted) == 1 == sum(call.pauses for call in loop.calls)
    is_lone = is_lone and not has_jump(handlers[0], cst.Continue)
    sleep = bounding.fixed_sleep(editor, loop, last) if is_lone else None
    if sleep:
        header = (
            f"{sleep[0]} {turn} in {editor.imported('looplint.runner.attempts')}({limit}, backoff={sleep[1]})"
        )
    else:
        header = f"for {turn} in {editor.imported('looplint.runner.bounded')}({limit})"
    editor.replace_header(node, header)
    fresh = editor.free_name("error", "failure")
    for handler, each in zip(handlers, counted, strict=True):
        if handler.type is None:
            raise UnfixableError
        if not handler.name:
            editor.name_caught(handler.type, fresh)
        noting = f"{turn}.failed({editor.text(handler.name.name) if handler.name else fresh})"
        if sleep or editor.text(each.block[0]) == "pass":
            editor.replace_statement(last if sleep else each.block[0], noting)
        else:
            editor.prepend_to(handler, noting)
