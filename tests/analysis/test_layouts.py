"""A finding must not depend on spaces, line breaks or brackets, which much of the analysis finds by text."""

import ast
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest
from layouts import LAYOUTS, formatted_narrowly
from markdown_suites import all_examples


def python_texts(example):
    return [example.source, *(text for name, text in example.files.items() if name.endswith(".py"))]


def parses(text):
    try:
        return bool(ast.parse(text))
    except SyntaxError:  # it shows syntax that is newer than this Python
        return False


@cache
def examples():
    return [each for each in all_examples() if all(map(parses, python_texts(each)))]


@cache
def texts():
    return sorted({text for each in examples() for text in python_texts(each)})


@cache
def verdicts():
    return list(map(verdict, examples()))


def verdict(example):
    return Counter((each.code, each.definition) for each in example.findings())


def changed_by(laid_out):
    """The examples that get other findings with these texts in place of theirs."""
    new = dict(zip(texts(), laid_out, strict=True))
    assert sum(before != after for before, after in new.items()) > len(new) / 2
    variants = (
        replace(
            each,
            source=new[each.source],
            files={name: new.get(text, text) for name, text in each.files.items()},
        )
        for each in examples()
    )
    return [
        each.name for each, expected in zip(variants, verdicts(), strict=True) if verdict(each) != expected
    ]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_examples_and_their_imports_keep_their_findings(layout):
    assert changed_by(map(layout, texts())) == []


def test_a_formatter_that_breaks_most_lines_changes_no_finding():
    assert changed_by(formatted_narrowly(texts())) == []
