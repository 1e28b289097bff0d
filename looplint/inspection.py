"""Asks the selected rules about one file."""

import os
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import closing

from looplint.analysis.facts.retry import policies
from looplint.analysis.module import Module
from looplint.analysis.names.scopes import Scope
from looplint.analysis.program import Program
from looplint.analysis.signs.excerpt import Excerpt
from looplint.analysis.workspace import Workspace
from looplint.choices import Choices
from looplint.declarations import Declarations
from looplint.errors import UnreadableError
from looplint.findings import Evidence, Finding, Span
from looplint.fixes.planning import fix_for
from looplint.paths import relative
from looplint.rules import RULES, precedence
from looplint.rules.base import Fault, Mark, Rule, Sign
from looplint.source.limits import FRAMES_TO_ANALYSE, room_to_recurse
from looplint.source.parsing import trusting_nodes

_Found = tuple[Rule, Scope, Fault]
_NO_DECLARATIONS = Declarations()
_DEFAULT_CHOICES = Choices()


@room_to_recurse(FRAMES_TO_ANALYSE)
@trusting_nodes()
def inspect_source(
    text: str,
    path: str,
    codes: Collection[str],
    declarations: Declarations = _NO_DECLARATIONS,
    workspace: Workspace | None = None,
    choices: Choices = _DEFAULT_CHOICES,
    *,
    obey_signs: bool = True,
) -> tuple[list[Finding], list[UnreadableError]]:
    """The findings in a file, and the definitions in it that could not be parsed."""
    workspace = workspace or Workspace()
    source = workspace.checked_source(os.path.abspath(path), text)  # noqa: PTH100
    rules = [rule for code, rule in RULES.items() if code in codes]
    with closing(Program(workspace.project_of(source.path, declarations), source)) as program:
        faults = winning(list(_faults(program.checked, rules, obey_signs)))
        findings: dict[tuple[str, Span], Finding] = {}
        for finding in (_finding(program, path, choices, *each) for each in faults):
            # A call in nested loops is at fault in each of them. The innermost comes first.
            findings.setdefault((finding.code, finding.span), finding)
        return list(findings.values()), source.rejected


def _faults(module: Module, rules: list[Rule], obey_signs: bool) -> Iterator[_Found]:
    definition_checks = [
        (rule, rule.check_definition)
        for rule in rules
        if rule.check_definition
        and (not obey_signs or rule.file_sign is None or rule.file_sign(module.prospects))
    ]
    excerpts = list(module.excerpts(only_with_loops=not definition_checks))
    if looping := [code for code in excerpts if code.entry.loops]:
        yield from _in_loops(module, looping, rules, obey_signs)
    defining = [code for code in excerpts if code.may_define] if definition_checks else []
    for rule, check in definition_checks:
        for code in _showing(rule.definition_sign, defining, obey_signs):
            for each in module.definitions(code):
                yield from ((rule, each.frame.scope, fault) for fault in check(each))
    for policy in policies.find(module):
        for rule in rules:
            for fault in rule.check_policy(policy) if rule.check_policy else ():
                yield rule, policy.function or policy.frame.scope, fault


def _in_loops(
    module: Module, excerpts: list[Excerpt], rules: list[Rule], obey_signs: bool
) -> Iterator[_Found]:
    checks = [(rule, rule.check_loop) for rule in rules if rule.check_loop]
    # One sign at a time for the whole file, since its code then stays in the processor's cache.
    signs = dict.fromkeys(rule.loop_sign for rule, _ in checks)
    showing = {sign: set(_showing(sign, excerpts, obey_signs)) for sign in signs}
    suspects = set[Excerpt]().union(*showing.values())
    for code in (each for each in excerpts if each in suspects):
        asked = [(rule, check) for rule, check in checks if code in showing[rule.loop_sign]]
        for loop in module.loops(code):
            for rule, check in asked:
                if loop.cycling or rule.sees_single_passes:
                    yield from ((rule, loop.frame.scope, fault) for fault in check(loop))


def _showing(sign: Sign | None, excerpts: list[Excerpt], obey_signs: bool) -> Iterable[Excerpt]:
    return filter(sign, excerpts) if sign and obey_signs else excerpts


def winning(faults: list[_Found]) -> list[_Found]:
    """One cause, one finding."""
    explained_by: dict[Hashable, Rule] = {}
    winners = []
    for rule, scope, fault in sorted(faults, key=lambda found: precedence(found[0])):
        if all(explained_by.get(cause, rule) is rule for cause in fault.causes):
            explained_by.update(dict.fromkeys(fault.causes, rule))
            winners.append((rule, scope, fault))
    return winners


def _finding(
    program: Program, path: str, choices: Choices, rule: Rule, scope: Scope, fault: Fault
) -> Finding:
    def evidence_of(mark: Mark) -> Evidence:
        source, span = program.locate(mark.node)
        shown = path if source is program.checked.source else relative(source.path)
        return Evidence(shown, span, mark.label, source.lines[span.line - 1])

    places: dict[tuple[str, Span], Evidence] = {}
    chains: list[list[Evidence]] = []
    for mark in fault.marks:
        evidence = evidence_of(mark)
        places.setdefault((evidence.path, evidence.span), evidence)
        if mark.depth == 0:
            chains.append([evidence])
        elif mark.depth and chains:
            chains[-1].append(evidence)
    # A finding is reported in the file that was checked, even if its cause lies in another.
    primary = next(each for each in places.values() if each.path == path)
    related = tuple(each for each in places.values() if each is not primary)
    return Finding(
        rule.code,
        fault.message,
        fault.help,
        primary,
        related,
        scope.qualified_name,
        chains=tuple(map(tuple, chains)),
        fix=fix_for(rule.code, fault, program.checked.frame(scope), choices),
    )
