"""Signs for the faults of blocking and pacing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.common import helpers_speak_of, may_repeat, may_sleep
from looplint.analysis.signs.excerpt import Excerpt
from looplint.libraries import waiting

if TYPE_CHECKING:
    from looplint.analysis.signs.prospects import Prospects

_A_NUMBER = r"\s*[\d._]+\s*\)"
_BLOCKING_MODULES = ("queue", "threading", "multiprocessing", "select", "concurrent")
_STARTER = re.compile(r"[Tt]hread|Process|spawn|_task|ensure_future|gather|submit|executor|Queue|task_done")
_EXIT = re.compile(r"\b(?:break|return|raise)\b")
_CLOCK = re.compile(r"(?:time|time_ns|now|today)\(")


def may_block_a_task(code: Excerpt) -> bool:
    if "async def " not in code.text:
        return False
    return (
        may_repeat(code) or bool(code.prospects & ~Prospect.FILES) or code.source.imports(*_BLOCKING_MODULES)
    )


def may_keep_time(code: Excerpt) -> bool:
    return may_repeat(code) and (".wait(" in code.text or may_sleep(code) or helpers_speak_of(code, "wait"))


def may_be_a_worker(code: Excerpt) -> bool:
    is_fed = any(loop.kind == "for" and waiting.is_endless_source(loop.header) for loop in code.loops)
    return (is_fed or may_repeat(code)) and code.source.index.shows(_STARTER)


def speaks_of_sleep(file: Prospects) -> bool:
    return file.source.index.has("sleep")


def may_sleep_a_computed_time(code: Excerpt) -> bool:
    if not ("sleep" in code.written or code.file.catalogue.aliases_of("sleep")):
        return False
    names = {"sleep", *(name for name, imported in code.file.catalogue.imports if imported == "time.sleep")}
    present = "|".join(name for name in names if f"{name}(" in code.text)
    return bool(present and re.search(rf"(?<!asyncio\.)\b(?:{present})\((?!{_A_NUMBER})", code.text))


def may_time_itself(code: Excerpt) -> bool:
    return may_repeat(code) or (bool(_EXIT.search(code.text)) and bool(_CLOCK.search(code.text)))
