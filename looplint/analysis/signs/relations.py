"""The attributes that may load lazily, read from the text of a project's models."""

import re

from looplint.source.disk import Survey
from looplint.source.index import TextIndex
from looplint.source.roots import Folders

_SIGNS = ("Key(", "ToOneField(", "ToManyField(", "elationship(", "Relation(", "related_name", "backref")
_DECLARED = re.compile(
    r"^[ \t]+(\w+)\b.*=[ \w.]*(?:Key|ToOneField|ToManyField|[rR]elationship|Relation)\(", re.MULTILINE
)
_REVERSE = re.compile(r"(?:related_name|backref)[=(]+[\"'](\w+)")


def names_in(index: TextIndex) -> set[str]:
    found = [index.lines[number - 1] for number in index.lines_with(*_SIGNS)]
    return {name for line in found for pattern in (_DECLARED, _REVERSE) for name in pattern.findall(line)}


RELATION_NAMES = Survey("relation names", Folders.model_files, lambda _, text: names_in(TextIndex(text)))
