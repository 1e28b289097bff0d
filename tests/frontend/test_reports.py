import json
import re
from dataclasses import replace

import pytest
from frontend_samples import ENDLESS_RETRY

from looplint import reports
from looplint.findings import Evidence, Finding, Span

HEADER = Evidence("shop/sync.py", Span(9, 5, 9, 17), "no page limit", "    while cursor:")
STEP = Evidence("shop/sync.py", Span(11, 9, 11, 15), "the server decides", '        cursor = reply["next"]')
FINDING = Finding("LL501", "it may never end", "count the pages", HEADER, (STEP,), "sync", "f1")


def render(output_format, finding=FINDING):
    return str(reports.render([finding], output_format))


def frame(source_line, span):
    finding = replace(FINDING, primary=Evidence("a.py", span, "", source_line), related=())
    return [
        line.removeprefix("1 | ").removeprefix("  | ") for line in render("full", finding).split("\n")[3:5]
    ]


def test_full():
    assert render("full").split("\n") == [
        "warning[LL501]: it may never end",
        "  --> shop/sync.py:9:5",
        "   |",
        " 9 |     while cursor:",
        "   |     ^^^^^^^^^^^^ no page limit",
        '11 |         cursor = reply["next"]',
        "   |         ------ the server decides",
        "help: count the pages",
        "",
        "",
    ]


def test_full_shows_lines_in_order_once_and_other_files_apart():
    related = (
        Evidence("shop/api.py", Span(2, 1, 2, 4), "called", "get()"),
        replace(HEADER, span=Span(9, 11, 9, 17), label="tested"),
        Evidence("shop/sync.py", Span(1, 1, 1, 7), "set", "cursor = 1"),
    )
    assert render("full", replace(FINDING, related=related)).splitlines()[1:-2] == [
        " --> shop/sync.py:9:5",
        "  |",
        "1 | cursor = 1",
        "  | ------ set",
        "9 |     while cursor:",
        "  |     ^^^^^^^^^^^^ no page limit",
        "  |           ------ tested",
        " ::: shop/api.py:2:1",
        "  |",
        "2 | get()",
        "  | --- called",
    ]


@pytest.mark.parametrize(
    ("line", "span", "shown", "carets"),
    [
        ("\tx =\tget()", Span(1, 6, 1, 11), "    x =    get()", "           ^^^^^"),
        ("数据 = get('名')", Span(1, 6, 1, 14), "数据 = get('名')", "       ^^^^^^^^^"),
        ("e\u0301 = get()", Span(1, 6, 1, 11), "e\u0301 = get()", "    ^^^^^"),
        ("'\x1b', get()", Span(1, 6, 1, 11), r"'\x1b', get()", "        ^^^^^"),
        ("x = get(  ", Span(1, 5, 3, 2), "x = get(", "    ^^^^"),
        ("x =", Span(1, 4, 1, 5), "x =", "   ^"),
    ],
    ids=["tabs", "wide", "combining", "control", "several-lines", "past-the-end"],
)
def test_carets_stand_under_what_they_mark(line, span, shown, carets):
    assert frame(line, span) == [shown, carets]


def test_an_enormous_line_is_cut_around_the_span():
    shown, carets = frame("a, " * 5000 + "get()" + ", z" * 5000, Span(1, 15001, 1, 15006))
    assert len(shown) < 500
    assert (shown[:3], shown[carets.index("^") : len(carets)], shown[-3:]) == ("...", "get()", "...")


def test_colour_adds_nothing_but_colour_and_lines_are_not_wrapped(project):
    project.write({"app.py": ENDLESS_RETRY.replace("True:", "True:  # [bold]:smile:[/x]" + " on and" * 30)})
    plain = project.check().stdout
    coloured = project.check(env={"FORCE_COLOR": "1", "COLUMNS": "40"}).stdout
    assert "# [bold]:smile:[/x]" + " on and" * 30 in plain
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


def test_concise():
    assert render("concise") == "shop/sync.py:9:5: LL501 it may never end\n"


def test_json():
    place = {"path": "shop/sync.py", "line": 9, "column": 5, "end_line": 9, "end_column": 17}
    step = {"path": "shop/sync.py", "line": 11, "column": 9, "end_line": 11, "end_column": 15}
    (finding,) = json.loads(render("json"))
    assert finding == {
        "fix": None,
        "code": "LL501",
        "name": "no-page-limit",
        "tier": "guard",
        "message": "it may never end",
        "help": "count the pages",
        **place,
        "cell": None,
        "label": "no page limit",
        "related": [{**step, "cell": None, "label": "the server decides"}],
        "fingerprint": "f1",
    }


def test_github():
    finding = replace(FINDING, message="100%", primary=replace(HEADER, path="a,b:c.py"))
    assert render("github", finding) == (
        "::warning title=looplint LL501 (no-page-limit),"
        "file=a%2Cb%3Ac.py,line=9,endLine=9,col=5,endColumn=17"
        "::a,b:c.py:9:5: LL501 100%25%0Ashop/sync.py:11:9: the server decides%0Ahelp: count the pages\n"
    )


def test_github_takes_no_columns_for_several_lines(strict_rule):
    annotation = render(
        "github", replace(FINDING, code="LL199", primary=replace(HEADER, span=Span(9, 5, 10, 2)))
    )
    assert annotation.startswith("::notice ")
    assert ",line=9,endLine=10::" in annotation


def test_gitlab():
    (issue,) = json.loads(render("gitlab"))
    assert issue == {
        "check_name": "LL501",
        "description": "LL501: it may never end",
        "severity": "minor",
        "fingerprint": "f1",
        "location": {"path": "shop/sync.py", "lines": {"begin": 9, "end": 9}},
    }


COMMANDS = "::error::x\n::stop-commands::y\r##[error]z ##vso[task.complete] \x1b]0;t\x07 \x9b2J \u202e \udcff"
LOOKS_LIKE_COMMANDS = Evidence(COMMANDS, Span(1, 1, 1, 2), COMMANDS, COMMANDS)
FULL_OF_COMMANDS = Finding("LL001", COMMANDS, COMMANDS, LOOKS_LIKE_COMMANDS, (LOOKS_LIKE_COMMANDS,))


@pytest.mark.parametrize("output_format", reports.FORMATS)
def test_text_that_looks_like_a_command_stays_text(output_format):
    lines = render(output_format, FULL_OF_COMMANDS).split("\n")
    assert all(line.isprintable() and "##[" not in line and "##vso[" not in line for line in lines)
    assert sum(line.lstrip().startswith("::") for line in lines) == (output_format == "github")


def test_json_keeps_such_text_exactly():
    (finding,) = json.loads(render("json", FULL_OF_COMMANDS))
    assert finding["message"] == finding["path"] == COMMANDS
