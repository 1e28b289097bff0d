"""Puts a capped, growing and jittered pause between a failure and the next try."""

from typing import NamedTuple

import libcst as cst

from looplint.analysis.facts.bounds import Limit
from looplint.analysis.facts.retry import pauses, starts, turns
from looplint.analysis.facts.retry.failures import Failure
from looplint.analysis.facts.retry.policies import RetryPolicy
from looplint.analysis.facts.retry.rejections import Rejection
from looplint.analysis.facts.retry.retries import Retry
from looplint.analysis.flow.effects import Call, Change, places_in
from looplint.analysis.flow.graph import Edge, Label, Step
from looplint.analysis.flow.places import place_of
from looplint.analysis.loop import Loop
from looplint.analysis.names.values import name_of
from looplint.findings import Fix
from looplint.fixes import UnfixableError
from looplint.fixes.editor import Editor, number
from looplint.fixes.layout import statement_of
from looplint.fixes.retry import counts, passes, policies
from looplint.fixes.retry.passes import Block
from looplint.libraries import iteration
from looplint.source.syntax import last_name, walk

CODE = "LL202"
_MESSAGE = "pause for longer after each failure"


class _Site(NamedTuple):
    """Where a failure's path takes a pause: before a `continue`, or at the end of a block."""

    node: cst.Continue | Block
    behind: set[Edge]  # the way there from the failure
    ahead: set[Edge]  # the rest of the pass


def fix(editor: Editor, subject: Loop | RetryPolicy, found: Retry | Rejection | None = None) -> Fix:
    if isinstance(subject, RetryPolicy):
        return policies.add_wait(editor, subject)
    if isinstance(found, Rejection):
        return _pace_rejections(editor, subject, found)
    assert found
    if sleep := found.idle_sleep:
        return _start_above_zero(editor, subject, found, sleep) if sleep.pauses else _await(editor, sleep)
    return _add_backoff(editor, subject)


def _await(editor: Editor, sleep: Call) -> Fix:
    node = sleep.site.node
    if sleep.outer or not _is_async(editor) or type(node) is not cst.Call:
        raise UnfixableError
    if type(editor.parent(node)) is not cst.Expr:
        raise UnfixableError  # it is kept, perhaps to be awaited elsewhere
    editor.wrap(node, "await ")
    return editor.safe("await the sleep")


def _start_above_zero(editor: Editor, loop: Loop, retry: Retry, sleep: Call) -> Fix:
    place = place_of(pauses.duration(sleep))
    first = starts.assignment(loop, place) if place else None
    if not first or not first.value or len(first.step.reading.writes) > 1:
        raise UnfixableError
    if sleep.step.index < retry.call.step.index:
        raise UnfixableError  # the first try would wait too
    editor.replace(first.value, number(editor.choices.first_pause))
    return editor.unsafe("start the delay above zero")


def _add_backoff(editor: Editor, loop: Loop) -> Fix:
    retries = loop.retry.retries
    failures = [each.failure for each in retries if each.hot_cycle]
    sites = list({site.node: site for each in failures for site in _sites(editor, each)}.values())
    is_one_job = not any(loop.cycle([each.call.step], passes.failing(loop)) for each in failures)
    counted = counts.range_of(editor, loop) if is_one_job else None
    # A pause inside a `with` would hold on to the reply or the lock.
    is_holding = any(_is_in_a_with(editor, loop, site.node) for site in sites)
    is_all_hot = len(failures) == len(retries) and not any(step.pauses for step in loop.steps)
    if counted and is_all_hot and (len(sites) != 1 or is_holding) and _first_pause_is_whole(editor):
        name = counted.name(editor)
        pause = _sleep(editor, loop, _doubling(editor, name, counted.first + 1))
        test = f"{name} > {counted.first}" if counted.first else name
        editor.prepend_to(statement_of(loop), f"if {test}:", f"    {pause}")
    elif not sites or is_holding:
        raise UnfixableError
    else:
        delay = _write_pauses(editor, loop, sites, counted)
        if not is_one_job:
            _reset_on_success(editor, loop, failures, delay)
    return editor.unsafe(_MESSAGE)


def _sites(editor: Editor, failure: Failure) -> list[_Site]:
    loop = failure.loop
    handlers = {
        each.failure.step for each in loop.retry.retries if each.hot_cycle and not each.failure.step.is_test
    }

    def is_paused(edge: Edge) -> bool:
        return edge.source.pauses or edge.target in handlers  # such a handler gets a pause of its own

    hot = passes.onward(loop, failure.edge, is_paused)
    worked = passes.after_success(loop, failure)
    if not passes.goes_round(loop, hot):
        return []
    sites = [
        _Site(edge.source.node, hot, {edge})
        for edge in sorted(hot, key=lambda each: each.source.index)
        if type(edge.source.node) is cst.Continue and edge.source.region is loop.region and edge not in worked
    ]
    rest = passes.onward(
        loop, failure.edge, lambda edge: is_paused(edge) or any(edge in site.ahead for site in sites)
    )
    if not passes.goes_round(loop, rest):
        return sites
    paused = (edge for step in loop.steps if step.pauses for edge in step.edges)
    others = worked.union(*(passes.onward(loop, edge) for edge in paused if edge.label is not Label.RAISED))
    site = None
    for block in _blocks_around(editor, failure):
        if passes.reaches_end(loop, block, rest) and not passes.reaches_end(loop, block, others):
            inside = passes.steps_in(loop, block.body)
            ahead = {
                edge for edge in rest if edge.source not in inside and edge.source.index > failure.step.index
            }
            site = _Site(block, rest - ahead, ahead)
            # The count and the test of it may come later, and the pause belongs after them if it can.
            if not any(edge.writes or edge.source.is_test for edge in ahead):
                break
    return [*sites, *([site] if site else _branches(failure, rest, others))]


def _branches(failure: Failure, hot: set[Edge], others: set[Edge]) -> list[_Site]:
    """The branches that take no pause, where their neighbours do."""
    loop, sites = failure.loop, []
    covered: set[Step] = set()
    for block in (each for each in walk(loop.node) if isinstance(each, cst.If | cst.Else)):
        inside = passes.steps_in(loop, block.body)
        is_own = passes.reaches_end(loop, block, hot) and not passes.reaches_end(loop, block, others)
        if is_own and covered.isdisjoint(inside):
            covered |= inside
            last = max(step.index for step in inside)
            ahead = {edge for edge in hot if edge.source.index > last}
            sites.append(_Site(block, hot - ahead, ahead))
    left = passes.onward(loop, failure.edge, lambda edge: edge not in hot or edge.source in covered)
    if passes.goes_round(loop, left):
        raise UnfixableError  # a success would wait too, or another failure twice
    return sites


def _blocks_around(editor: Editor, failure: Failure) -> list[Block]:
    """From the handler, or the branch that a bad status takes, out to the loop's body."""
    node, loop = failure.step.node, failure.loop
    assert node
    around = [node, *editor.ancestors(node)]
    blocks: list[Block] = []
    for each in around[: around.index(loop.node) + 1]:
        if type(each) is cst.If and not blocks and type(each.orelse) is cst.Else:
            blocks.append(each.orelse)
        if isinstance(each, Block):
            blocks.append(each)
    return blocks


def _is_in_a_with(editor: Editor, loop: Loop, node: cst.CSTNode) -> bool:
    around = list(editor.ancestors(node))
    return loop.node in around and any(type(each) is cst.With for each in around[: around.index(loop.node)])


def _write_pauses(editor: Editor, loop: Loop, sites: list[_Site], counted: counts.Range | None) -> str:
    """Returns the name that holds the delay, if one is needed."""
    choices, delay = editor.choices, ""
    name = counted.name(editor) if counted else ""
    if counted and _first_pause_is_whole(editor):
        lines = [_sleep(editor, loop, _doubling(editor, name, counted.first))]
    else:
        delay = editor.free_name("delay", "pause", "retry_delay")
        editor.insert_before(loop.node, f"{delay} = {number(choices.first_pause)}")
        doubled = f"{delay} = {editor.builtin('min')}({delay} * 2, {number(choices.max_pause)})"
        lines = [_sleep(editor, loop, delay), doubled]
    for site in sites:
        last_try = counted.last_try(name) if counted else _by_guard(editor, loop, site)
        guarded = lines
        if last_try and not _has_given_up(loop, site):
            guarded = [f"if {last_try.is_later}:", *(f"    {line}" for line in lines)]
        if isinstance(site.node, cst.Continue):
            editor.insert_before(site.node, *guarded)
        else:
            passes.end_with(editor, site.node, *guarded)
    return delay


def _by_guard(editor: Editor, loop: Loop, site: _Site) -> counts.LastTry | None:
    read = {place for step in loop.region.guard for place in step.reading.reads}
    is_limit = any(
        write.place in read for step in loop.steps for write in step.writes if write.change is Change.STEP
    )
    return counts.by_guard(editor, loop, site.ahead) if is_limit or not site.behind else None


def _has_given_up(loop: Loop, site: _Site) -> bool:
    """The last try has left the loop before it gets to the pause."""
    counters, passed = turns.counters(loop, loop.steps), {edge.source for edge in site.behind}
    return any(
        each.step in passed and each.step.is_test and not counters.isdisjoint(each.sources)
        for each in loop.exits.decisions
    )


def _reset_on_success(editor: Editor, loop: Loop, failures: list[Failure], delay: str) -> None:
    """The loop outlives an outage, and the next one starts with a short pause again."""
    failed = passes.after_failure(loop)
    worked = passes.after_success(loop, failures[0])
    tried = editor.enclosing(failures[0].edge.source.node or loop.node, cst.Try)
    blocks: list[Block] = [statement_of(loop)]
    if tried and loop.node in editor.ancestors(tried):
        blocks.insert(0, tried.orelse or tried)
    for block in blocks:
        if passes.reaches_end(loop, block, worked) and not passes.reaches_end(loop, block, failed):
            editor.append_to(block, f"{delay} = {number(editor.choices.first_pause)}")
            return
    raise UnfixableError


def _pace_rejections(editor: Editor, loop: Loop, found: Rejection) -> Fix:
    """Only where each pass sends just what the last one left, so that a further pass means throttling."""
    body = statement_of(loop)
    changes = (
        write
        for place in places_in(loop.dataflow.deep(found.call.sent))
        for write in loop.dataflow.writes_to(place)
        if write.change is not Change.TOUCH
    )
    is_chunked = any(type(each) is cst.Slice for each in walk(body.body))
    if is_chunked or any(write.change is not Change.SET for write in changes):
        raise UnfixableError
    if any(type(step.node) is cst.Continue for step in loop.steps):
        raise UnfixableError
    if not any(found.call in loop.dataflow.deep(each.sources) for each in loop.exits.decisions):
        raise UnfixableError
    is_tested = any(found.call in loop.dataflow.deep(step.reading.value) for step in loop.region.guard)
    if is_tested and not counts.by_guard(editor, loop, ()):
        raise UnfixableError  # a good day would end on a pause
    _write_pauses(editor, loop, [_Site(body, set(), set())], counts.range_of(editor, loop))
    return editor.unsafe(_MESSAGE)


def _first_pause_is_whole(editor: Editor) -> bool:
    """A float times a large power would overflow."""
    return editor.choices.first_pause == int(editor.choices.first_pause)


def _doubling(editor: Editor, name: str, first: int) -> str:
    """The pause for a count that stands at `first` when the first one is due."""
    choices = editor.choices
    power = f"2 ** ({name} - {first})" if first else f"2**{name}"
    factor = "" if choices.first_pause == 1 else f"{number(choices.first_pause)} * "
    return f"{editor.builtin('min')}({factor}{power}, {number(choices.max_pause)})"


def _is_async(editor: Editor) -> bool:
    function = editor.frame.scope.function
    return bool(function and function.asynchronous) or editor.awaits_at_top_level


def _sleep(editor: Editor, loop: Loop, longest: str) -> str:
    if any(iteration.LOCK.search(last_name(each.item)) for each in loop.region.contexts):
        raise UnfixableError  # everyone else would wait too
    seconds = f"{longest} * {editor.imported('random.uniform')}(0.5, 1)"
    if left := _time_left(editor, loop):
        seconds = f"{editor.builtin('max')}(0, {editor.builtin('min')}({seconds}, {left}))"
    if any(each.limit is Limit.STOP for each in loop.bounds.all):
        return f"{_stop_event(editor, loop)}.wait({seconds})"
    if not _is_async(editor):
        return f"{editor.imported('time.sleep')}({seconds})"
    library = next(filter(editor.frame.module.imports, ("asyncio", "anyio", "trio")), "asyncio")
    return f"await {editor.imported(f'{library}.sleep')}({seconds})"


def _time_left(editor: Editor, loop: Loop) -> str:
    """Under `while time.monotonic() < deadline:`, a long pause must not run past the deadline."""
    match loop.region.guard:
        case [Step(node=cst.Comparison(left=now, comparisons=[end]), calls=[clock])]:
            is_before = isinstance(end.operator, cst.LessThan | cst.LessThanEqual)
            if is_before and clock.library_name.startswith("time.") and place_of(end.comparator):
                spent = editor.text(now) if now is clock.node or now.lpar else f"({editor.text(now)})"
                return f"{editor.text(end.comparator)} - {spent}"
    return ""


def _stop_event(editor: Editor, loop: Loop) -> str:
    """A plain sleep would make the loop deaf to its stop signal."""
    for step in () if _is_async(editor) else loop.region.guard:
        match step.node:
            case cst.Call(func=cst.Attribute(value=event, attr=cst.Name("is_set")), args=[]) if place_of(
                event
            ):
                if not name_of(loop.frame.value(event)).startswith("asyncio"):
                    return editor.text(event)
    raise UnfixableError
