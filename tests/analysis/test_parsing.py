from pathlib import Path

import libcst as cst
import pytest

import looplint
from looplint.source.parsing import parse_sharing_blanks

SOURCES = sorted(Path(looplint.__file__).with_name("source").glob("*.py"))


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_the_quicker_parse_gives_the_tree_that_libcst_does(path):
    text = path.read_text("utf-8")
    assert parse_sharing_blanks(text).deep_equals(cst.parse_module(text))


def test_libcst_is_left_as_it_was_after_a_failed_parse():
    before = dict(vars(cst))
    with pytest.raises(cst.ParserSyntaxError):
        parse_sharing_blanks("def")
    assert vars(cst) == before
