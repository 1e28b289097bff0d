"""Signs of retries, of their pauses and of what they send."""

import re

from looplint.analysis.signs.common import helpers_speak_of, may_repeat, may_sleep
from looplint.analysis.signs.excerpt import Excerpt, LoopText, once
from looplint.analysis.signs.loop_text import any_of
from looplint.libraries import network

_FAILS = re.compile(
    r"\b(?:try|suppress|status|status_code|code|getcode|ok|is_success)\b"
    rf"|[\"'](?:error|success|retry_after|Unprocessed|Failed|{any_of(network.STATUS_KEYS)})"
)
_COUNTS_TRIES = re.compile(r"tr(?<!entr)(?:y|ies)|attempt|reconnects")
_GIVES_TURNS = re.compile(
    r"for _\w* in\b|in [(\[]|range\(|count\(|cycle\(|repeat\(|iter\(|bounded\(|poll\(|every\("
)
_MAKES_TURNS = re.compile(r"= (?:\w+\.)?(?:range|count|cycle|repeat)\(")
_LEAVES = re.compile(r"\b(?:break|return|raise)\b")
_CATCHES_A_STOP = re.compile(r"except ?:|BaseException|Cancelled|KeyboardInterrupt|SystemExit")


def _waits(text: str) -> bool:
    lowered = text.lower()  # far quicker than a pattern that ignores case
    return "sleep" in lowered or "wait" in lowered


@once
def _repeaters(code: Excerpt) -> list[LoopText]:
    """The loops that may do the same thing again, as opposed to one thing for each item."""
    return [
        loop
        for loop in code.loops
        if loop.kind == "while" or (loop.kind == "for" and _may_give_turns(code, loop))
    ]


def _may_give_turns(code: Excerpt, loop: LoopText) -> bool:
    if _GIVES_TURNS.search(loop.header) or _COUNTS_TRIES.search(loop.header.lower()) or _waits(loop.body):
        return True
    # An item that the body never names is only a turn, whatever gives it.
    item = loop.header.partition("for ")[2].partition(" in ")[0]
    return (item.isidentifier() and item not in loop.body) or _keeps_turns(code)


@once
def _keeps_turns(code: Excerpt) -> bool:
    return bool(_MAKES_TURNS.search(code.text))


@once
def may_retry(code: Excerpt) -> bool:
    return any(
        _FAILS.search(loop.header + loop.body)
        or (_COUNTS_TRIES.search(loop.header.lower()) and (_waits(loop.body) or may_sleep(code)))
        for loop in _repeaters(code)
    )


def may_resend(code: Excerpt) -> bool:
    return may_retry(code) or "Retrying" in code.text or "retry_context" in code.text


def may_pause(code: Excerpt) -> bool:
    loops = _repeaters(code)
    return any(_waits(loop.header + loop.body) for loop in loops) or (
        bool(loops) and (may_sleep(code) or (may_repeat(code) and helpers_speak_of(code, ".wait")))
    )


def may_pause_between_tries(code: Excerpt) -> bool:
    return may_retry(code) and may_pause(code)


def may_catch_a_stop(code: Excerpt) -> bool:
    return any(_CATCHES_A_STOP.search(loop.body) for loop in _repeaters(code))


def may_leave_at_once(code: Excerpt) -> bool:
    return any(_LEAVES.search(loop.body) for loop in _repeaters(code)) and may_repeat(code)
