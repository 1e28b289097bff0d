"""From a file's bytes to its text."""

import codecs
import re
from functools import lru_cache
from importlib.util import decode_source

CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_CR = re.compile(rb"\r\n?")


@lru_cache(maxsize=1)  # the engine and the workspace ask for the same file
def decoded(content: bytes) -> str:
    """As Python does. Line ends come first, as `decode_source` sees no coding comment's end in a lone CR."""
    return decode_source(_CR.sub(b"\n", content) if b"\r" in content else content)


def why_undecodable(content: bytes, error: Exception) -> tuple[int, str]:
    """The line, and the cause."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return 1, "it is UTF-16, as Windows PowerShell's `>` writes"
    if isinstance(error, UnicodeDecodeError):
        line = len(error.object[: error.start + 1].splitlines())
        return line, f"byte {error.object[error.start]:#04x} is not valid {error.encoding}"
    return 1, str(error)
