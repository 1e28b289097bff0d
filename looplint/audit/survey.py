"""Audits one file: finds what repeats in it, and makes a record of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import libcst as cst

from looplint import engine
from looplint.analysis.facts.retry import policies
from looplint.analysis.loop import Loop
from looplint.analysis.names import usage
from looplint.analysis.names.scopes import Scope
from looplint.analysis.names.values import name_of
from looplint.analysis.program import Program
from looplint.analysis.workspace import Workspace
from looplint.audit import questions, runner, signs
from looplint.audit.faults import Examiner, Found
from looplint.audit.questions import keywordless
from looplint.audit.questions.case import Case, Reply
from looplint.audit.records import Answer, Audit, AuditedLoop, Line, Question, Remark
from looplint.audit.runner import RunnerCall
from looplint.audit.worst_case import layers
from looplint.audit.worst_case.costs import FREE, Act, Cost, single
from looplint.audit.worst_case.layers import Layer
from looplint.audit.worst_case.passes import End, cause_of, is_retry
from looplint.audit.worst_case.reckoner import Reckoner, header_of
from looplint.audit.worst_case.wording import Wording
from looplint.engine import Target
from looplint.errors import UnreadableError
from looplint.findings import Evidence, Span
from looplint.libraries import retrying
from looplint.paths import absolute, relative
from looplint.rules import RULES
from looplint.script import Script
from looplint.source.file import SourceFile
from looplint.source.limits import FRAMES_TO_ANALYSE, room_to_recurse
from looplint.source.parsing import trusting_nodes
from looplint.source.syntax import quote_call

_RECURSION = RULES["LL106"]
_MOST_LINES = 60
_MOST_CHARACTERS = 240  # of a line; generated code can have megabytes on one
_ACTIVITIES = {
    "waits": (Act.PAUSE, Act.WAIT),
    "network": (Act.REQUEST,),
    "database": (Act.QUERY, Act.WRITE),
    "processes": (Act.PROCESS,),
    "files": (Act.FILE,),
    "streams": (Act.READ,),
}


def audit(target: Target, workspace: Workspace, *, obey_signs: bool = True) -> Audit:
    """Bad input is named in the result; anything else that fails is an `InternalError`."""
    loops: list[AuditedLoop] = []
    script = Script("")
    with engine.internal_errors():
        try:
            script = engine.script_of(engine.content_of(target), target.path)
            source = workspace.checked_source(str(absolute(target.path)), script.text)
            project = workspace.project_of(source.path, target.settings.declarations)
            with (
                room_to_recurse(FRAMES_TO_ANALYSE),
                trusting_nodes(),
                closing(Program(project, source)) as program,
            ):
                loops = list(_Survey(program, script, target.path, obey_signs).records())
                refusals = [*script.refusals, *source.rejected]
        except UnreadableError as refusal:
            refusals = [refusal]
        except RecursionError:
            refusals = [UnreadableError("cannot analyse the file: it is nested too deeply")]
    return Audit(
        loops, [script.placed(engine.unreadable(target.path, each, script.lines)) for each in refusals]
    )


class _Survey:
    def __init__(self, program: Program, script: Script, path: str, obey_signs: bool) -> None:
        self._program = program
        self._module = program.checked
        self._script = script
        self._path = path
        self._obey_signs = obey_signs
        self._examiner = Examiner()
        self._in_headers: set[cst.CSTNode] = set()  # the retry policies that a listed loop iterates

    def records(self) -> Iterator[AuditedLoop]:
        module = self._module
        for code in module.excerpts():
            loops = module.loops(code) if not self._obey_signs or signs.may_be_listed(code) else ()
            for loop in [self._examiner.adopt(each) for each in loops]:
                yield from self._of_loop(loop)
            if _RECURSION.check_definition and self._examiner.is_possible(_RECURSION.definition_sign, code):
                for definition in module.definitions(code):
                    for fault in _RECURSION.check_definition(definition):
                        yield self._of_recursion(Found(_RECURSION, fault), definition.frame.scope)
        found = list(policies.find(module))
        applied = self._in_headers | {each.node for each in found if each.function}
        for policy in (each for each in found if each.function or each.node not in applied):
            layer = layers.of_policy(policy)
            is_plain_task = policy.retrier is retrying.CELERY_TASK and not (policy.wait or policy.choice)
            if layer.faults.reported or (policy.function and not is_plain_task):
                yield self._of_layer(layer, policy.function, policy.frame.scope)
        if module.imports("looplint"):
            yield from self._of_runner()

    # Each kind of repetition

    def _of_loop(self, loop: Loop) -> Iterator[AuditedLoop]:
        reckoner = Reckoner(self._examiner)
        reckoned = reckoner.with_header(loop)
        if reckoned is None:
            return
        own, cost = reckoned
        if not own.loop.cycling and not own.faults.reported:
            return
        if policy := loop.retry.policy:
            self._in_headers.add(policy.node)
        case = Case(own, cost, reckoner)
        is_paging = case.unit == "page" or any(each.loop.pages.unlimited_pager for each in case.inner)
        is_retrying = reckoner.layers or any(
            each.loop.retry.retries or is_retry(each.loop) for each in reckoner.loops
        )
        yield self._record(
            loop.node,
            loop.frame.scope,
            header_of(loop),
            questions.of_loop(case),
            cost,
            own.one_pass if own.passes.end is End.STOP else None,
            found=own.faults.reported,
            activities=["retries"] * bool(is_retrying) + ["pages"] * is_paging,
            unseen=[str(each) for each in case.unseen if not reckoner.counts(each)],
        )

    def _of_layer(self, layer: Layer, function: Scope | None, scope: Scope) -> AuditedLoop:
        reckoner = Reckoner(self._examiner)
        cost = reckoner.function(self._module.frame(function), layer.node) if function else FREE
        if not any(each.node is layer.node for each in reckoner.layers):
            reckoner.layers.append(layer)
            cost = layer.around(
                cost or single(layer.node, f"{function.name}(...)" if function else "what it runs", Act.CALL)
            )
        header, node = quote_call(layer.node), layer.node
        if function and function.function:
            # A policy that is applied under another name is listed with each function that it serves.
            written = [each.decorator for each in function.function.decorators]
            node = node if node in written else written[0]
            header = f"@{quote_call(node)}"
        replies = keywordless.of_layer(layer, cost, reckoner)
        return self._record(
            node,
            function or scope,
            header,
            replies,
            cost,
            found=layer.faults.reported,
            activities=["retries"],
            last=function.node if function else None,
        )

    def _of_recursion(self, found: Found, scope: Scope) -> AuditedLoop:
        node = scope.node or found.node
        cost = single(found.node, f"{scope.name}(...)", Act.CALL, endless=cause_of(found))
        replies = keywordless.of_recursion(found)
        return self._record(
            node, scope, f"def {scope.name}(...)", replies, cost, found=[found], activities=["recursion"]
        )

    def _of_runner(self) -> Iterator[AuditedLoop]:
        for name in (*runner.SYSTEMS, "retry"):
            for use in usage.uses(self._module, name.rpartition(".")[2]):
                if not use.call or name_of(use.frame.value(use.node)) != runner.PREFIX + name:
                    continue
                call = RunnerCall(name, use.frame, use.call)
                match use.around:
                    case (_, cst.Decorator(), cst.FunctionDef() as decorated, *_):
                        yield self._of_layer(
                            layers.of_runner(call), use.frame.scope.child(decorated), use.frame.scope
                        )
                    case _ if name != "retry":
                        yield self._of_system(call)

    def _of_system(self, system: RunnerCall) -> AuditedLoop:
        reckoner = Reckoner(self._examiner)
        one_pass, cost = reckoner.of_system(system)
        is_job = system.name == "BatchJob"
        return self._record(
            system.node,
            system.frame.scope,
            quote_call(system.node),
            keywordless.of_system(system, keywordless.owner_of(system), cost, reckoner),
            cost,
            None if is_job else one_pass,
            activities=["retries"] * bool(reckoner.layers) + ["pages" if is_job else "waits"],
        )

    # The record

    def _record(
        self,
        node: cst.CSTNode,
        scope: Scope,
        header: str,
        replies: dict[Question, Reply],
        cost: Cost,
        one_pass: Cost | None = None,
        *,
        found: Iterable[Found] = (),
        activities: Sequence[str] = (),
        unseen: Sequence[str] = (),
        last: cst.CSTNode | None = None,
    ) -> AuditedLoop:
        source, span = self._program.locate(node)
        home, whole = self._line(node), last or node
        fragment = source.fragment_of(whole)
        last_line = max(fragment.span(whole, whole).end_line if fragment else 0, span.end_line)
        first_line = span.line
        if fragment and type(node) is cst.CompFor:  # what it makes stands before it
            while type(whole) is cst.CompFor:
                whole = fragment.parents[id(whole)]
            first_line = fragment.span(whole, whole).line
        shown = range(first_line, min(last_line, first_line + _MOST_LINES - 1) + 1)
        done = [name for name, acts in _ACTIVITIES.items() if any(each in cost.counts for each in acts)]
        return AuditedLoop(
            home,
            self._place(source, span).span.column,
            last_line - span.line + home.number,
            scope.qualified_name,
            header,
            tuple(dict.fromkeys([*activities, *done])),
            tuple(
                Answer(question, each.verdict, each.reason, self._line(each.node), each.code)
                for question, each in replies.items()
            ),
            Wording(self._line, home).worst_case(header, cost, one_pass, list(dict.fromkeys(unseen))),
            tuple(
                Remark(
                    each.rule.code,
                    each.fault.message,
                    each.fault.help,
                    self._line(each.node),
                    each.rule.tier.is_default,
                )
                for each in found
            ),
            tuple(self._line_at(source, Span(number, 1, number, 1)) for number in shown),
        )

    def _line(self, node: cst.CSTNode) -> Line:
        return self._line_at(*self._program.locate(node))

    def _line_at(self, source: SourceFile, span: Span) -> Line:
        place = self._place(source, span)
        return Line(place.path, place.span.line, _clipped(place.source_line), place.cell)

    def _place(self, source: SourceFile, span: Span) -> Evidence:
        text = source.lines[span.line - 1]
        if source is self._module.source:
            return self._script.place(Evidence(self._path, span, "", text))
        return Evidence(relative(source.path), span, "", text)


def _clipped(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}..."
