import dataclasses
import subprocess
import sys
from pathlib import Path

import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

import looplint
from looplint.source.parsing import SHARED_KINDS, parse_sharing_blanks
from looplint.source.positions import Positions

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
    assert sys.modules["libcst"] is cst


def test_ctrl_c_at_any_call_of_a_first_parse_is_no_panic():
    program = """
import sys
from looplint.source.parsing import parse_sharing_blanks

def interrupt(frame, event, _):
    if event == "call" and frame.f_code not in seen:
        seen.add(frame.f_code)
        raise KeyboardInterrupt

seen, tree = set(), None
while tree is None:
    sys.setprofile(interrupt)
    try:
        tree = parse_sharing_blanks("a.b\\n")
    except KeyboardInterrupt:
        pass
    sys.setprofile(None)
print(len(seen) > 3, tree.code, end="")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("True a.b\n", "")


def test_only_the_quicker_parse_shares_blanks():
    for parse, is_shared in ((parse_sharing_blanks, True), (cst.parse_module, False)):
        target = parse("a = 1\n").body[0].body[0].targets[0]
        assert (target.whitespace_before_equal is target.whitespace_after_equal) == is_shared


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
@pytest.mark.parametrize("ending", ["\n", ""], ids=["last newline", "none"])
def test_the_quicker_positions_are_those_that_libcst_gives(path, ending):
    tree = cst.parse_module(path.read_text("utf-8").rstrip() + ending)
    expected = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
    positions = Positions(tree)
    assert {node: (positions.start(node), positions.end(node)) for node in expected} == {
        node: ((each.start.line, each.start.column), (each.end.line, each.end.column))
        for node, each in expected.items()
    }


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_sharing_moves_no_other_node(path):
    text = path.read_text("utf-8")
    assert _places(parse_sharing_blanks(text)) == _places(cst.parse_module(text))


def _places(tree):
    positions, nodes = Positions(tree), [tree]
    for node in nodes:
        nodes += [each for each in node.children if type(each).__name__ not in SHARED_KINDS]
    return [(positions.start(node), positions.end(node)) for node in nodes]


def test_nodes_still_know_their_kinds_and_go_by_identity():
    one, other = (parse_sharing_blanks("a.b\n").body[0].body[0].value for _ in range(2))
    assert type(one) is cst.Attribute
    assert isinstance(one, cst.BaseExpression)
    assert not isinstance(one, cst.BaseStatement)
    assert one != other
    assert len({one, other, one}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        one.attr = other.attr
