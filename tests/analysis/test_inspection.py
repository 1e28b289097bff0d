"""Positions, precedence, and source that is hard to parse."""

import pytest
from markdown_suites import findings_in

from looplint.errors import UnreadableError
from looplint.findings import Span
from looplint.inspection import inspect_source

ENDLESS = "while True:\n    pass\n"
RESET_IN_A_RETRY = """\
import time
def connect(broker):
    while True:
        tries = 0
        try:
            return broker.open()
        except OSError:
            tries += 1
            if tries > 3:
                raise
            time.sleep(1)
"""


def codes(source, selected=None):
    return [finding.code for finding in findings_in(source, selected)]


def test_the_most_exact_rule_wins_among_those_selected():
    assert codes(RESET_IN_A_RETRY) == ["LL103"]
    assert codes(RESET_IN_A_RETRY, ["LL201", "LL101"]) == ["LL201"]


def test_a_header_is_underlined_without_its_body_in_code_points():
    source = 'class Ünit:\n    """Text\nover lines."""\n\n    @staticmethod\n    def é(): \n'
    (finding,) = findings_in(source + '        x = "é"\n        while  1 :\n            pass\n')
    assert finding.span == Span(8, 9, 8, 17)
    assert finding.definition == "Ünit.é"


def test_the_chain_down_to_the_call_is_shown():
    source = (
        "import requests\n"
        "def inner(url):\n    return requests.get(url)\n"
        "def outer(url):\n    return inner(url)\n"
        "def run(urls):\n    return [outer(url) for url in urls]\n"
    )
    (finding,) = findings_in(source)
    assert [evidence.span.line for evidence in (finding.primary, *finding.related)] == [7, 5, 3]


def test_syntax_newer_than_the_running_python_is_linted():
    source = 'type Id = int\ndef run[T](x: T):\n    print(t"{x}")\n    while True:\n        pass\n'
    assert [(finding.code, finding.span.line) for finding in findings_in(source)] == [("LL303", 4)]


def test_a_definition_that_libcst_rejects_costs_only_itself():
    source = "def odd(rows):\n    (a): int = 1\n    while rows:\n        pass\n" + ENDLESS
    findings, (rejected,) = inspect_source(source, "app.py", ["LL101"])
    assert [finding.code for finding in findings] == ["LL101"]
    assert rejected.line == 1


@pytest.mark.parametrize("opening", ["", "print(t'')\n"], ids=["old syntax", "newer syntax"])
def test_an_expression_that_would_overflow_the_parser_is_refused(opening):
    with pytest.raises(UnreadableError, match="nested too deeply"):
        findings_in(opening + "x = " + "+".join(["a"] * 30_000))


def test_a_long_elif_chain_in_a_loop():
    branches = "".join(f"    elif key == {number}:\n        act({number})\n" for number in range(300))
    assert codes(f"while True:\n    key = read()\n    if key is None:\n        pass\n{branches}") == ["LL101"]


def test_migrations_are_known_by_their_folder():
    source = "def forwards(rows, Buyer):\n    return [Buyer.objects.get(pk=row.id) for row in rows]\n"
    assert [finding.code for finding in findings_in(source, path="shop/views.py")] == ["LL401"]
    assert findings_in(source, path="shop/migrations/0002_buyers.py") == []


def test_a_hot_poll_of_a_status_is_not_said_to_get_empty_answers():
    source = (
        "import requests\ndef wait(url):\n    while requests.post(url).status_code != 200:\n        pass\n"
    )
    (finding,) = findings_in(source, ["LL310"])
    assert finding.message.startswith("after a reply without the awaited status")


def test_of_two_ways_down_to_a_call_the_first_is_shown():
    """The second is the one whose result is returned, so it is the first to be looked at."""
    source = (
        "import requests\n"
        "def inner(url):\n    return requests.get(url)\n"
        "def outer(url):\n    inner(url)\n    return inner(url)\n"
        "def run(urls):\n    return [outer(url) for url in urls]\n"
    )
    (finding,) = findings_in(source)
    assert [evidence.span.line for evidence in (finding.primary, *finding.related)] == [8, 5, 3]
