"""Syntax that is newer than the running Python changes no finding."""

import ast
import re
from dataclasses import replace

import pytest
from markdown_suites import all_examples, findings_in

from looplint.errors import UnreadableError
from looplint.inspection import inspect_source
from looplint.source import older

FORMS = {
    "alias": "type Id = int",
    "generic alias": "type Pair[\n    T: (int, str) = int,  # ]\n] = tuple[T, T]",
    "alias after a colon": "if a: type Id = int; type \\\n Other = str",
    "function": "async def first[T, *Ts, **P](rows: list[T]) -> T: ...",
    "function on lines": 'def first[\n    T: "]",\n\n    U = int,\n](rows): ...',
    "class": "class Box[T]: ...\nclass Crate[T](Box[T]): ...",
    "same quotes": 'a = f"{row["id"]} {f"{f"{1}"}"}"',
    "backslash": "a = f'{'\\n'.join(rows)}\\N{DIGIT ONE}{{}}' rf'\\{a['b']}'",
    "comment in a field": 'a = f"{\n    row["id"]  # } " it\n    = !r:>{width["a"]}}"',
    "adjacent": 'a = ("one"  # "\n     f"{b["c"]}"\n     r"\\"" """\n""")\n"alone"',
    "colons": 'a = f"{b["c"]:%H:%M} {(lambda: 1)()} {b[1:2]} {a != b} {a == b=} {*a,}"',
    "template": 'a = t"{a!r:{b}}" T"""\n{c}""" rt"\\d"',
    "handlers": "try: pass\nexcept A, b.C[1:2]: pass\ntry: pass\nexcept* A, B: pass",
    "lazy import": "lazy import json\nlazy from os import path\nfrom lazy import lazy",
    "unpacking": "a = [*b for b in c], {**b for b in c}, f(*a, [b for b in c])",
    "look-alikes": "type = 1\nprint(type in [1], 'def f[T](', type or [1])  # it's\ntype Id = int",
}


def places(findings):
    return sorted((each.span.line, each.code, each.message, bool(each.fix)) for each in findings)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_keeps_its_lines_and_is_checked(form):
    inside = "".join(f"    {line}\n" for line in form.split("\n"))
    source = f"{form}\ndef run():\n{inside}    while True:\n        pass\n"
    assert [(each.code, each.span.line) for each in findings_in(source)] == [
        ("LL303", source.count("\n") - 1)
    ]


def test_the_names_in_a_template_stay_on_their_lines():
    tree, _ = older.parsed('t"""\n{a["k"]:{b}}\n{t"{c}"\n+ d}"""\ne\n')
    names = {each.id: each.lineno for each in ast.walk(tree) if isinstance(each, ast.Name)}
    assert names == {"a": 2, "b": 2, "c": 3, "d": 4, "e": 5}


@pytest.mark.parametrize(
    "broken",
    [
        "def f[](): pass",
        "a = t'{}'",
        "a = t'{a!z}'",
        "a = t'{a",
        "a = t'}'",
        "a = t'{a b}'",
        "type A",
        "a = (",
    ],
)
def test_an_error_below_newer_syntax_is_found_at_its_own_line(broken):
    with pytest.raises(UnreadableError, match="syntax error") as refusal:
        findings_in(f"type Id = int\na = t'{{a}}'\n{broken}\n")
    assert refusal.value.line == 3


def newer(source):
    """With type parameters on each definition, and no brackets round a handler's types."""
    source = re.sub(r"^( *(?:async def|def|class) \w+)(?=[(:])", r"\1[T_]", source, flags=re.MULTILINE)
    return re.sub(r"except \(([\w., ]+,[\w., ]+)\):", r"except \1:", source) + "\n_ = t''\n"


def differs_in_newer_syntax(example):
    files = {name: newer(text) if name.endswith(".py") else text for name, text in example.files.items()}
    respelled = replace(example, source=newer(example.source), files=files)
    return places(respelled.findings()) != places(example.findings())


def test_examples_and_their_imports_keep_their_findings():
    faulty = [each for each in all_examples() if each.expected]
    assert [each.name for each in faulty if differs_in_newer_syntax(each)] == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('f"SELECT a FROM b WHERE c = {row}"', 't"SELECT a FROM b WHERE c = {row}"', "LL401"),
        ("f'{requests.get(row[\"url\"])}'", 'f"{requests.get(row["url"])}"', "LL301"),
    ],
)
def test_what_stands_in_a_string_counts(old, new, code):
    source = "import requests\ndef run(cursor, rows):\n    return [cursor.execute(%s) for row in rows]\n"
    assert [[each.code for each in findings_in(source % text)] for text in (old, new)] == [[code], [code]]


def test_models_in_newer_syntax_are_read():
    models = (
        "from django.db import models\nclass Buyer(models.Model): pass\nclass Order[T](models.Model):\n"
        '    buyer = models.ForeignKey(Buyer, help_text=f"{HELP["buyer"]}")\n'
    )
    source = (
        "from models import Order\ndef run():\n    return [each.buyer.name for each in Order.objects.all()]\n"
    )
    assert [each.code for each in findings_in(source, files={"models.py": models})] == ["LL402"]


@pytest.mark.parametrize("odd", ["(a): int = 1", "a = (" + "'a' " * 4000 + ")"], ids=["target", "strings"])
@pytest.mark.parametrize("opening", ["a = 1", "a = t''"])
def test_what_libcst_rejects_costs_one_method(opening, odd):
    loop = "        while True:\n            pass\n"
    source = f"{opening}\nclass A:\n    def odd(self):\n        {odd}\n{loop}    def even(self):\n{loop}"
    findings, (rejected,) = inspect_source(source, "app.py", ["LL303"])
    assert [each.definition for each in findings] == ["A.even"]
    assert rejected.line == 3
    assert str(rejected).startswith("cannot check the 4 lines from here: LibCST rejects")


@pytest.mark.parametrize("keyword", ["", "type "])
def test_an_alias_stands_for_its_type(keyword):
    source = (
        f"from sqlalchemy.orm import Session\n{keyword}Store = Session\n"
        "def run(store: Store, kind, keys):\n    return [store.get(kind, key) for key in keys]\n"
    )
    assert [each.code for each in findings_in(source)] == ["LL401"]
