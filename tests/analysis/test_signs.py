"""Signs only save time: a respelled example gets the same findings without them."""

import ast
import random
from dataclasses import replace
from textwrap import indent

import pytest
from markdown_suites import all_examples
from respellings import RESPELLINGS, respelled

from looplint.source import older

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def define_under_an_if(tree, chance):
    tree.body = [
        ast.If(ast.Name("READY"), [each], []) if isinstance(each, DEFINITIONS) else each for each in tree.body
    ]


def define_in_a_function(tree, chance):
    if "import *" not in (source := ast.unparse(tree)):
        tree.body = ast.parse("def outer():\n" + indent(source, "    ")).body


def places(example, **options):
    return sorted((each.span.line, each.code) for each in example.findings(**options))


@pytest.mark.parametrize("respelling", [*RESPELLINGS, define_under_an_if, define_in_a_function])
def test_signs_hide_no_finding(respelling):
    faulty = (
        each for each in all_examples() if each.expected and older.parsed(each.source)[1] is each.source
    )
    variants = (
        replace(each, source=respelled(each.source, respelling, random.Random(each.name))) for each in faulty
    )
    assert [each.name for each in variants if places(each) != places(each, obey_signs=False)] == []
