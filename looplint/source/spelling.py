"""`ast` gives a name in Unicode's normal form NFKC, and LibCST as it is written. They must agree."""

import ast
import re
from unicodedata import is_normalized, normalize

_WORD = re.compile(r"[\w\x80-\U0010ffff]+", re.ASCII)
_NAME_FIELDS = ("id", "name", "attr", "arg", "asname", "module")


def parse_as_written(text: str) -> ast.Module:
    """A micro sign stays one, and does not become a Greek mu."""
    tree = ast.parse(text)
    if text.isascii() or is_normalized("NFKC", text):
        return tree
    odd = (line for line in text.split("\n") if not is_normalized("NFKC", line))
    words = (word for line in odd for word in _WORD.findall(line) if word.isidentifier())
    written = {normalize("NFKC", word): word for word in words if not is_normalized("NFKC", word)}
    if written:
        used = set(_WORD.findall(text))  # a comment may hold a look-alike of a plain name
        written = {normal: word for normal, word in written.items() if normal not in used}
    for node in ast.walk(tree) if written else ():
        for field in _NAME_FIELDS:
            if (name := getattr(node, field, None)) in written:
                setattr(node, field, written[name])
    return tree
