"""Checks many files, on several cores, so that no one file can end the run."""

import importlib
import math
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Generic, TypeVar

from looplint import collector
from looplint.engine import Target, internal_errors, new_workspace
from looplint.errors import InternalError

if TYPE_CHECKING:
    from looplint.analysis.workspace import Workspace

_FILES_FOR_A_WORKER = 8  # enough to outweigh starting it
_MOST_WORKERS = 61  # all that Windows can wait on

Result = TypeVar("Result")
Task = Callable[[Target, "Workspace"], Result]
_workspace = cache(new_workspace)  # one for each process of a run


@dataclass(frozen=True, slots=True)
class Outcome(Generic[Result]):
    path: str
    result: Result | None = None
    internal_error: str = ""


def check_all(
    task: Task[Result], targets: Sequence[Target], jobs: int | None
) -> Generator[Outcome[Result], None, None]:
    """One outcome for each target, in no set order. Closing the generator stops the workers."""
    if not targets:
        return
    _workspace.cache_clear()
    collector.keep_freed_memory()
    with collector.making_what_lasts():
        importlib.import_module("looplint.inspection")  # before any fork, so that the workers share it
    check = partial(_check_one, task, targets)
    processes = min(jobs or _usable_cores(), math.ceil(len(targets) / _FILES_FOR_A_WORKER), _MOST_WORKERS)
    if processes == 1:
        yield from map(check, range(len(targets)))
        return
    from looplint.workers import run_in_workers  # a hook's few files need not import `multiprocessing`

    with closing(run_in_workers(check, len(targets), processes)) as outcomes:
        for number, outcome in outcomes:
            yield outcome or Outcome(targets[number].path, None, "the process that was checking it died")


def _check_one(task: Task[Result], targets: Sequence[Target], number: int) -> Outcome[Result]:
    target = targets[number]
    try:
        with collector.making_what_lasts(), internal_errors():
            result = task(target, _workspace())
    except InternalError as error:
        return Outcome(target.path, internal_error=str(error))
    return Outcome(target.path, result)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
