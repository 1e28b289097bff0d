"""The attributes that may load lazily, read from the text of a project's models."""

import re

from looplint.source.disk import Survey
from looplint.source.index import TextIndex
from looplint.source.loose import GAP
from looplint.source.roots import Folders

_KINDS = ("Key", "ToOneField", "ToManyField", "elationship", "Relation")
_DECLARED = re.compile(rf"^[ \t]+(\w+)\b.*={GAP}\(?(?:{GAP}[\w.])*?(?:{'|'.join(_KINDS)}) *\(", re.MULTILINE)
_REVERSE = re.compile(rf"(?:related_name|backref)(?:{GAP}[=(])+{GAP}[\"'](\w+)")


def names_in(index: TextIndex) -> set[str]:
    """A declaration may start two lines above its call, and a name may stand one below its keyword."""
    lines = index.lines
    above = ("\n".join(lines[max(number - 3, 0) : number]) for number in index.lines_calling(*_KINDS))
    below = (
        "\n".join(lines[number - 1 : number + 1]) for number in index.lines_with("related_name", "backref")
    )
    return set().union(*map(_DECLARED.findall, above), *map(_REVERSE.findall, below))


RELATION_NAMES = Survey("relation names", Folders.model_files, lambda _, text: names_in(TextIndex(text)))
