"""`check`: the one way from a file to its findings, for the command line, flake8 and pre-commit alike."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from looplint.baseline.entries import Entry, entry_of, pair_up
from looplint.config import Settings
from looplint.document import Document
from looplint.errors import InternalError, UnreadableError
from looplint.findings import Evidence, Finding, Span
from looplint.fingerprints import fingerprinted
from looplint.notebooks import is_notebook
from looplint.script import Script
from looplint.selection import UNREADABLE_FILE, UNUSED_SUPPRESSION
from looplint.source.limits import read_bytes
from looplint.source.text import decoded, why_undecodable
from looplint.suppressions import read_suppressions, unused

if TYPE_CHECKING:
    from looplint.analysis.workspace import Workspace

_PACKAGE = Path(__file__).parent
_CURE_FOR_READING = "check the path and its permissions"
_CURE_FOR_DECODING = (
    "save the file as UTF-8, or name its encoding on the first line, as in `# coding: cp1252`"
)
_CURE_FOR_PARSING = "change the code so that its loops can be checked, or add the file to `extend-exclude`"


@dataclass(frozen=True, slots=True)
class Target:
    """A file to check. With no `content`, it is read from `path`."""

    path: str
    settings: Settings
    content: bytes | str | None = None
    baseline: tuple[Entry, ...] = ()  # its entries for this file


@dataclass(frozen=True, slots=True)
class Checked:
    """What came of one file. Suppressed findings have no part in it."""

    findings: list[Finding] = field(default_factory=list)  # those to report, in order
    new: list[Entry] = field(default_factory=list)  # how a baseline would record them
    known: list[Entry] = field(default_factory=list)  # the baseline's entries that hid a finding
    stale: list[Entry] = field(default_factory=list)  # those whose rule ran, and that hid none


def check(target: Target, workspace: Workspace | None = None, *, obey_noqa: bool = True) -> Checked:
    """Bad input gives LL001; anything else that fails, an `InternalError`."""
    with internal_errors():
        return _check(target, workspace, obey_noqa)


@contextmanager
def internal_errors() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, InternalError):
        raise
    except BaseException as error:  # a panic in LibCST's native parser is not an `Exception`
        raise InternalError(_describe(error)) from error


def new_workspace() -> Workspace:
    """For the checks of one run to share what they read."""
    from looplint.analysis.workspace import Workspace

    return Workspace()


def _check(target: Target, workspace: Workspace | None, obey_noqa: bool) -> Checked:
    content: bytes | str = ""
    script = Script("")
    try:
        content = content_of(target)
        script = script_of(content, target.path)
        findings, rejected = _inspect(script.text, target, workspace)
        refusals = [*script.refusals, *rejected]
    except UnreadableError as refusal:
        findings, refusals = [], [refusal]
    audits_comments = UNUSED_SUPPRESSION in target.settings.codes and not refusals
    if not (findings or refusals or audits_comments or target.baseline):
        return Checked()

    lines = script.lines
    suppressions = read_suppressions(lines)
    if audits_comments:
        findings += [
            Finding(UNUSED_SUPPRESSION, message, cure, Evidence(target.path, span, "", lines[span.line - 1]))
            for span, message, cure in unused(suppressions, findings, target.settings.codes)
        ]
    findings += [unreadable(target.path, refusal, lines) for refusal in refusals]
    findings.sort(key=lambda finding: (finding.span, finding.code, finding.message))
    # Hiding comes last, so that it neither reveals a rule that lost nor shifts a twin's fingerprint.
    reported = target.settings.codes - target.settings.ignored_in(target.path)
    shown, left_to_flake8 = [], []
    for finding in fingerprinted(findings, lines):
        hiding = [each for each in suppressions if each.hides(finding)]
        if finding.code in reported and not hiding:
            shown.append(finding)
        elif finding.code in reported and not obey_noqa and all(each.is_noqa for each in hiding):
            left_to_flake8.append(finding)
    checked = _against_baseline(target, shown, lines, is_readable=not refusals)
    placed = [script.placed(each) for each in checked.findings + left_to_flake8]
    return replace(checked, findings=list(_with_line_ends_of(content, placed)))


def _against_baseline(
    target: Target, findings: list[Finding], lines: list[str], *, is_readable: bool
) -> Checked:
    entries = [entry_of(finding, lines) for finding in findings]
    pairs = pair_up(entries, target.baseline)
    used = set(pairs.values())
    judged = target.settings.codes if is_readable else ()
    return Checked(
        [finding for index, finding in enumerate(findings) if index not in pairs],
        [entry for index, entry in enumerate(entries) if index not in pairs],
        [target.baseline[index] for index in pairs.values()],
        [entry for index, entry in enumerate(target.baseline) if index not in used and entry.code in judged],
    )


def _with_line_ends_of(content: bytes | str, findings: list[Finding]) -> Iterator[Finding]:
    has_fixes = any(each.fix for each in findings)
    document = Document(content) if has_fixes and isinstance(content, bytes) and b"\r" in content else None
    for finding in findings:
        if document and (fix := finding.fix):
            edits = tuple(map(document.with_own_line_ends, fix.edits))
            finding = replace(finding, fix=replace(fix, edits=edits))
        yield finding


def content_of(target: Target) -> bytes | str:
    try:
        return read_bytes(target.path) if target.content is None else target.content
    except OSError as error:
        raise UnreadableError(f"cannot read the file: {error.strerror}", cure=_CURE_FOR_READING) from error


def script_of(content: bytes | str, path: str) -> Script:
    if not is_notebook(path):
        return Script(text_of(content))
    from looplint.notebooks.notebook import Notebook

    return Notebook(text_of(content, cure="save the notebook as UTF-8"), path)


def text_of(content: bytes | str, *, cure: str = _CURE_FOR_DECODING) -> str:
    if isinstance(content, str):
        return content
    try:
        return decoded(content)
    except (SyntaxError, LookupError, UnicodeError) as error:
        line, cause = why_undecodable(content, error)
        raise UnreadableError(f"cannot decode the file: {cause}", line, cure=cure) from error


def _inspect(
    text: str, target: Target, workspace: Workspace | None
) -> tuple[list[Finding], list[UnreadableError]]:
    from looplint.inspection import inspect_source  # LibCST is slow to import

    settings = target.settings
    try:
        return inspect_source(
            text, target.path, settings.codes, settings.declarations, workspace, settings.choices
        )
    except RecursionError as error:
        raise UnreadableError("cannot analyse the file: it is nested too deeply") from error


def unreadable(path: str, refusal: UnreadableError, lines: list[str]) -> Finding:
    source_line = lines[refusal.line - 1] if refusal.line <= len(lines) else ""
    span = Span(refusal.line, refusal.column, refusal.line, refusal.column + 1)
    cure = refusal.cure or _CURE_FOR_PARSING
    return Finding(UNREADABLE_FILE, str(refusal), cure, Evidence(path, span, "", source_line))


def _describe(error: BaseException) -> str:
    """One line that is enough for a bug report."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)] or frames
    module = Path(own[-1].filename)
    return f"{type(error).__name__}: {error} (at {module.parent.name}/{module.name}:{own[-1].lineno})"
