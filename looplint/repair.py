"""Applies a file's fixes in memory, pass after pass, and keeps only those that are seen to work."""

from __future__ import annotations

import ast
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from looplint.document import Document
from looplint.engine import Checked, Target, check, content_of, script_of
from looplint.errors import UnreadableError
from looplint.findings import Edit, Finding, Span
from looplint.fixes.orphans import without_orphans
from looplint.notebooks import is_notebook
from looplint.selection import UNREADABLE_FILE
from looplint.source import older
from looplint.suppressions import noqa_edits

if TYPE_CHECKING:
    from looplint.analysis.workspace import Workspace


@dataclass(slots=True)
class Rewrite:
    before: bytes
    after: bytes
    unchanged: Checked  # what `before` gets
    checked: Checked  # what `after` gets
    fixed: list[Finding] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # why, for each fix that was not kept


def with_fixes(target: Target, workspace: Workspace, *, unsafe: bool) -> Rewrite:
    """It ends, since a pass is kept only if it removes its findings and brings none back without end."""
    rewrite = _start(target, workspace)
    refused: set[str] = set()
    while chosen := _compatible(
        [
            each
            for each in rewrite.checked.findings
            if is_fixable(each, unsafe) and each.fingerprint not in refused
        ]
    ):
        cause = _apply(rewrite, chosen, target, workspace)
        if cause and len(chosen) > 1:  # find the one at fault; the others come round again
            cause = _apply(rewrite, chosen[:1], target, workspace)
        if cause:
            refused.add(chosen[0].fingerprint)
            place = chosen[0].definition or "the module"
            rewrite.dropped.append(f"the fix for {chosen[0].code} in {place} was dropped: {cause}")
    return rewrite


def with_noqa(target: Target, workspace: Workspace) -> Rewrite:
    rewrite = _start(target, workspace)
    findings = [each for each in rewrite.checked.findings if not each.code.startswith("LL0")]
    if findings:
        script = script_of(rewrite.before, target.path)
        edits = noqa_edits(script.lines, [(script.line_of(each.primary), each.code) for each in findings])
        stored = filter(None, (script.stored(edit, edit.span.line) for edit in edits))
        after = Document(rewrite.before).edited(stored)
        checked = check(replace(target, content=after), workspace)
        left = {each.fingerprint for each in checked.findings}  # such as one on a magic
        hidden = [each for each in findings if each.fingerprint not in left]
        rewrite = replace(rewrite, after=after, checked=checked, fixed=hidden)
    return rewrite


def is_fixable(finding: Finding, unsafe: bool) -> bool:
    return finding.fix is not None and (finding.fix.is_safe or unsafe)


def _start(target: Target, workspace: Workspace) -> Rewrite:
    try:
        content = content_of(target)
    except UnreadableError:
        checked = check(target, workspace)
        return Rewrite(b"", b"", checked, checked)
    assert isinstance(content, bytes)
    checked = check(replace(target, content=content), workspace)
    return Rewrite(content, content, checked, checked)


def _compatible(findings: Sequence[Finding]) -> list[Finding]:
    """One for each outermost function, since each fix was planned on the code without the others."""
    chosen: list[Finding] = []
    taken: set[str] = set()  # the definitions of those
    holders: set[str] = set()  # the same, and all that they stand in
    edits: defaultdict[int, set[Edit]] = defaultdict(set)  # by each line that they touch
    for finding in sorted(findings, key=lambda each: not (each.fix and each.fix.is_safe)):
        outer = set(accumulate(finding.definition.split("."), "{}.{}".format))
        own = [
            (line, each) for each in _edits(finding) for line in range(each.span.line, each.span.end_line + 1)
        ]
        if finding.definition in holders or not taken.isdisjoint(outer):
            continue
        if any(
            edit != other and _touch(edit.span, other.span) for line, edit in own for other in edits[line]
        ):
            continue
        chosen.append(finding)
        taken.add(finding.definition)
        holders |= outer
        for line, edit in own:
            edits[line].add(edit)
    return chosen


def _touch(one: Span, other: Span) -> bool:
    first, second = sorted((one, other))
    return (second.line, second.column) <= (first.end_line, first.end_column)


def _edits(finding: Finding) -> tuple[Edit, ...]:
    return finding.fix.edits if finding.fix else ()


def _apply(rewrite: Rewrite, chosen: Sequence[Finding], target: Target, workspace: Workspace) -> str | None:
    """Takes the fixes of these findings into the rewrite, or says why not."""
    document = Document(rewrite.after)
    try:
        after = document.edited(dict.fromkeys(edit for each in chosen for edit in _edits(each)))
    except UnicodeEncodeError:
        return f"it cannot be written in {document.encoding}"
    if _compiles(rewrite.after, target.path):  # code that parses may not, as with a stray `await`
        if not _compiles(after, target.path):
            return "its result does not parse"
        # A package's imports are there for others, and a notebook's for its magics and its user.
        if Path(target.path).name != "__init__.py" and not is_notebook(target.path):
            after = without_orphans(rewrite.after, after)
    checked = check(replace(target, content=after), workspace)
    had, has = _tally(rewrite.checked.findings), _tally(checked.findings)
    gained = has - had
    if (UNREADABLE_FILE, "") in gained:
        return "its result does not parse"
    if _tally(chosen) - (had - has):
        return "it does not remove the finding"
    # A fix may reveal in one loop what was fixed in another. Each finding may lead to one of each code.
    at_first, fixed = Counter(each.definition for each in rewrite.unchanged.findings), _tally(rewrite.fixed)
    if any(fixed[key] + has[key] > at_first[key[1]] for key in gained & fixed):
        return "it brings back a finding that was fixed"
    rewrite.after, rewrite.checked = after, checked
    rewrite.fixed += chosen
    return None


def _tally(findings: Sequence[Finding]) -> Counter[tuple[str, str]]:
    return Counter((each.code, each.definition) for each in findings)


def _compiles(content: bytes, path: str) -> bool:
    """Compiling runs nothing, and also refuses what a parser lets by, such as a `break` outside a loop."""
    try:
        with warnings.catch_warnings(action="ignore"):
            text = older.parsed(script_of(content, path).text)[1]
            compile(text, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT * is_notebook(path), dont_inherit=True)
    except (UnreadableError, SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
