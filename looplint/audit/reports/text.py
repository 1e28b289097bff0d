"""The audit for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from looplint.audit.records import Audit, AuditedLoop, Extent, Question, Verdict
from looplint.reports.escaping import visible, visible_path
from looplint.reports.styles import FRAME_STYLE

_TOPICS = {
    Question.ENDS: "ends, visibly",
    Question.LIMITS: "named limits",
    Question.RESUMES: "can resume",
    Question.LEAN: "no waste",
    Question.RETRIES: "sound retries",
    Question.WATCHED: "can be watched",
    Question.BRAKE: "has a brake",
}
_VERDICTS = {
    Verdict.YES: ("yes", "green"),
    Verdict.NO: ("no", "bold red"),
    Verdict.UNKNOWN: ("unknown", "yellow"),
    Verdict.NOT_APPLICABLE: ("n/a", "dim"),
}
_EXTENTS = {Extent.UNBOUNDED: "bold red", Extent.UNKNOWN: "bold yellow"}


def full(audit: Audit) -> Text:
    lines = (line for number, loop in enumerate(audit.loops, 1) for line in _lines(number, loop))
    return Text().join(line.append("\n") for line in lines)


def concise(audit: Audit) -> str:
    return "".join(
        f"{_location(loop)}: {visible(loop.header)}: {visible(loop.worst_case.text)}\n"
        for loop in audit.loops
    )


def _location(loop: AuditedLoop) -> str:
    cell = f"cell {loop.line.cell}:" if loop.line.cell else ""
    return f"{visible_path(loop.line.path)}:{cell}{loop.line.number}:{loop.column}"


def _lines(number: int, loop: AuditedLoop) -> Iterator[Text]:
    path, worst = loop.line.path, loop.worst_case
    home = f" in {visible(loop.definition)}" if loop.definition else ""
    doing = f" ({', '.join(loop.activities)})" if loop.activities else ""
    yield Text.assemble((f"{number}. {_location(loop)}", FRAME_STYLE), home, (doing, "dim"))
    yield Text(f"   {visible(loop.header)}", "bold")
    yield Text.assemble("   worst case: ", (visible(worst.text), _EXTENTS.get(worst.extent, "bold")))
    for note in worst.notes if worst.extent is not Extent.UNBOUNDED else ():
        letter = note.partition(" ")[0]
        if not letter.isupper() or letter in worst.text.replace(",", "").split():
            yield Text(f"               {visible(note)}", "dim")
    told = set()
    for answer in loop.answers:
        word, style = _VERDICTS[answer.verdict]
        reason = "as above" if (answer.code, answer.line) in told else answer.reason
        told.update([(answer.code, answer.line)] if answer.code else [])
        yield Text.assemble(
            f"   {_TOPICS[answer.question]:<15}",
            (f"{word:<8}", style),
            (f"{visible(answer.line.as_seen_from(path))}: ", "dim"),
            (visible(reason), "dim" if answer.verdict is Verdict.NOT_APPLICABLE else ""),
            f" [{answer.code}]" if answer.code else "",
        )
    codes = [each.code for each in loop.findings]
    sole = {code for code, _ in told if codes.count(code) == 1}
    for each in (
        each for each in loop.findings if (each.code, each.line) not in told and each.code not in sole
    ):
        place = (f"{visible(each.line.as_seen_from(path))}: ", "dim")
        yield Text.assemble(f"   {'also':<23}", place, f"{visible(each.message)} [{each.code}]")
    yield Text()
