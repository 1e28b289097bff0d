"""One object, for scripts and for the page. Fields may be added, but never renamed or removed."""

from looplint.audit.records import WORDING, Answer, Audit, AuditedLoop, Line, Remark, Share, WorstCase
from looplint.reports.escaping import to_json

_FORMAT_VERSION = 1


def render(audit: Audit) -> str:
    return to_json(document(audit))


def document(audit: Audit) -> dict[str, object]:
    return {
        "version": _FORMAT_VERSION,
        "files": audit.files,
        "questions": dict(WORDING),
        "loops": [_loop(each) for each in audit.loops],
        "unreadable": [
            {"path": each.path, "cell": each.primary.cell, "line": each.span.line, "message": each.message}
            for each in audit.unreadable
        ],
    }


def _loop(loop: AuditedLoop) -> dict[str, object]:
    return {
        "path": loop.line.path,
        "cell": loop.line.cell,
        "line": loop.line.number,
        "column": loop.column,
        "end_line": loop.last_line,
        "definition": loop.definition,
        "header": loop.header,
        "activities": loop.activities,
        "worst_case": _worst_case(loop.worst_case),
        "answers": [_answer(each) for each in loop.answers],
        "findings": [_remark(each) for each in loop.findings],
        "code": {"first_line": loop.code[0].number, "lines": [each.text for each in loop.code]},
    }


def _place(line: Line) -> dict[str, object]:
    return {"path": line.path, "cell": line.cell, "line": line.number, "source": line.text}


def _answer(answer: Answer) -> dict[str, object]:
    return {
        "question": answer.question,
        "answer": answer.verdict,
        "reason": answer.reason,
        "code": answer.code or None,
        **_place(answer.line),
    }


def _remark(remark: Remark) -> dict[str, object]:
    return {
        "code": remark.code,
        "message": remark.message,
        "help": remark.help,
        "default": remark.is_default,
        **_place(remark.line),
    }


def _worst_case(worst: WorstCase) -> dict[str, object]:
    return {
        "extent": worst.extent,
        "text": worst.text,
        "cause": _place(worst.cause) if worst.cause else None,
        "seconds": _number(worst.seconds),
        "counts": {
            name: {"formula": total.formula, "number": _number(total.number)}
            for name, total in worst.counts.items()
        },
        "notes": worst.notes,
        "breakdown": _share(worst.breakdown),
    }


def _share(share: Share) -> dict[str, object]:
    return {
        "kind": share.kind,
        "label": share.label,
        "path": share.line.path,
        "cell": share.line.cell,
        "line": share.line.number,
        "times": share.times,
        "time": share.time,
        "fraction": _number(share.fraction),
        "unbounded": share.is_unbounded,
        "parts": [_share(each) for each in share.parts],
    }


def _number(number: float | None) -> float | None:
    if number is None:
        return None
    return int(number) if number == int(number) else round(number, 6)
