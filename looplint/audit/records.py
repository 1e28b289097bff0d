"""What an audit produces. Plain data, so that it crosses processes and needs no parser to report."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from looplint.findings import Finding
from looplint.rules import RULES


class Question(StrEnum):
    ENDS = "ends"
    LIMITS = "limits"
    RESUMES = "resumes"
    LEAN = "lean"
    RETRIES = "retries"
    WATCHED = "watched"
    BRAKE = "brake"


WORDING = {
    Question.ENDS: "Does it end, and can the exits be seen at the top?",
    Question.LIMITS: "Are its limits (total, batch size, failures) stated and named?",
    Question.RESUMES: "Does its state live outside the body, and could it resume after a crash?",
    Question.LEAN: "Is it free of work that could be done once, or in bulk?",
    Question.RETRIES: "Are its retries capped, backed off and jittered, with a plan for giving up?",
    Question.WATCHED: "Can it be watched: a summary per batch, figures, a final report?",
    Question.BRAKE: "Has it an emergency brake: a stop signal or a breaker?",
}


class Verdict(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"
    NOT_APPLICABLE = "not applicable"


class Extent(StrEnum):
    """How far a worst case goes."""

    UNBOUNDED = "unbounded"
    UNKNOWN = "unknown"  # no limit on the passes is in sight, and no rule shows that there is none
    SCALES = "scales"  # with the data, or with a setting
    SERVICE = "service"  # it runs until it is stopped, and the figures are those of one pass
    BOUNDED = "bounded"


@dataclass(frozen=True, slots=True)
class Line:
    path: str
    number: int
    text: str
    cell: int | None = None  # of a notebook; `number` then counts within it

    def as_seen_from(self, path: str) -> str:
        if self.path != path:
            return f"{self.path}:{self.number}"
        return f"cell {self.cell}, line {self.number}" if self.cell else f"line {self.number}"


@dataclass(frozen=True, slots=True)
class Answer:
    question: Question
    verdict: Verdict
    reason: str
    line: Line
    code: str = ""  # the rule whose finding it rests on


@dataclass(frozen=True, slots=True)
class Share:
    """A call, a pause or a repetition, with what it adds to the whole worst case."""

    kind: str
    label: str
    line: Line
    times: str  # how often it runs, in all
    time: str  # how long that takes; empty if the code does not say
    fraction: float | None  # of the loop's known time, or else of its calls; None if that is open
    is_unbounded: bool
    parts: tuple[Share, ...] = ()


@dataclass(frozen=True, slots=True)
class Total:
    formula: str
    number: float | None  # None if the formula holds an unknown


@dataclass(frozen=True, slots=True)
class WorstCase:
    extent: Extent
    text: str
    cause: Line | None  # why it is unbounded
    seconds: float | None  # only if every request, query and pause that it makes has a known limit
    counts: dict[str, Total]  # by kind of call
    notes: tuple[str, ...]  # what its letters stand for, which defaults it takes, and what it leaves out
    breakdown: Share
    weight: float  # for the order alone


@dataclass(frozen=True, slots=True)
class Remark:
    """A finding of one of the rules."""

    code: str
    message: str
    help: str
    line: Line
    is_default: bool


@dataclass(frozen=True, slots=True)
class AuditedLoop:
    line: Line
    column: int
    last_line: int
    definition: str
    header: str
    activities: tuple[str, ...]
    answers: tuple[Answer, ...]
    worst_case: WorstCase
    findings: tuple[Remark, ...]
    code: tuple[Line, ...]

    @property
    def rank(self) -> tuple[bool, bool, float, int, str, int, int, int]:
        """The worst loop sorts first. A finding in a helper counts, by the answer that rests on it."""
        codes = [each.code for each in self.answers if each.code] + [each.code for each in self.findings]
        return (
            self.worst_case.extent is not Extent.UNBOUNDED,
            not any(RULES[code].tier.is_default for code in codes),
            -self.worst_case.weight,
            -sum(each.verdict is Verdict.NO for each in self.answers),
            self.line.path,
            self.line.cell or 0,
            self.line.number,
            self.column,
        )


@dataclass(frozen=True, slots=True)
class Audit:
    loops: list[AuditedLoop] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)
    files: int = 1
