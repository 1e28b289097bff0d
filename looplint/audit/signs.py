"""Which definitions may hold a loop that the audit lists. The others are not parsed."""

import re

from looplint.analysis.scout.idioms import Prospect
from looplint.analysis.signs.common import may_repeat
from looplint.analysis.signs.cost import may_load_lazily
from looplint.analysis.signs.excerpt import Excerpt
from looplint.libraries import files, retrying

_IO = Prospect.REQUESTS | Prospect.QUERIES | Prospect.SLEEPS | Prospect.WRITES
_NAMES = {name.rpartition(".")[2] for name in files.FILE_CALLS} - {"copy", "replace", "remove"}
_CALLS = re.compile(
    rf"\b(?:{'|'.join(sorted(_NAMES))}|_*wait\w*|recv\w*|accept|input|select|shutil\.\w+|os\.re\w+)\("
)
_WAITING_MODULES = ("queue", "threading", "multiprocessing", "asyncio", "concurrent")
_WAITS = re.compile(r"\.(?:get|join)\((?:\)|timeout|block|\d)")


def may_be_listed(code: Excerpt) -> bool:
    if not code.entry.loops:
        return False
    imports = code.source.imports
    texts = [text for loop in code.loops for text in (loop.header, loop.body)]
    return (
        may_repeat(code)
        or any(map(_CALLS.search, texts))
        or (any(map(_WAITS.search, texts)) and imports(*_WAITING_MODULES))
        or bool(code.prospects & _IO)
        or may_load_lazily(code)
        or imports("looplint", *retrying.PACKAGES)
    )
