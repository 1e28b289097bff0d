"""The faulty cases, saved as people save files, against the same cases saved plainly."""

import ast
import io
import json
import re
import tokenize
from contextlib import chdir
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from fixture_cases import sides

from looplint import repair
from looplint.config import SettingsFinder, parse_options
from looplint.engine import Target, new_workspace

COOKIE = "# coding: utf-8\n# 数据 é\n\n"
FOLDER = "my app/数据"
# The micro sign is one of the letters that Python reads as another.
LETTERS = ("q", "é数µ")


def windows(text):
    return text.rstrip("\n").replace("\n", "\r\n").encode("utf-8-sig")


def gbk_with_cr(text):
    return text.replace("utf-8", "gbk", 1).replace("\n", "\r").encode("gbk")


def tabs(text):
    return re.sub(r"(?m)^(?:    )+", lambda found: "\t" * (len(found[0]) // 4), text).encode()


def mixed_ends(text):
    ends = cycle(["\r\n", "\n", "\r"])
    return re.sub("\n", lambda _: next(ends), text).encode()


def form_feeds(text):
    return re.sub(r"(?m)^(?= *(?:def|async|class|import|from|for|while) | *@|\n)", "\f", text).encode()


def rewritten(side, saved):
    """All of the case's files are saved so, since the checked one imports the others."""
    with TemporaryDirectory() as root, chdir(root):
        Path(FOLDER).mkdir(parents=True)
        for file in side.path.parent.glob("*.py"):
            Path(FOLDER, file.name).write_bytes(saved(COOKIE + file.read_text("utf-8")))
        options = parse_options({"extend-select": side.case["expect"]}, Path.cwd())
        target = Target(f"{FOLDER}/bad.py", SettingsFinder(options, isolated=True).for_folder(Path.cwd()))
        rewrite = repair.with_fixes(target, new_workspace(), unsafe=True)
        assert rewrite.dropped == []
        return rewrite, repair.with_noqa(target, new_workspace())


@cache
def plain(side):
    return rewritten(side, str.encode)


def marks(rewrite):
    """Each place by its line, and by the code that its columns pick out."""
    return [
        (finding.code, each.path, each.span.line, each.span.end_line, *underlined(each))
        for finding in rewrite.unchanged.findings
        for each in (finding.primary, *finding.related)
    ]


def underlined(evidence):
    span, line = evidence.span, evidence.source_line
    end = span.end_column - 1 if span.line == span.end_line else None
    return line[: span.column - 1].strip(), line[span.column - 1 : end]


def sample(offset):
    """Each test takes another share of the cases, and those of several files."""
    every = [each for each in sides("bad") if "missed" not in each.case]
    several = [each for each in every if len(list(each.path.parent.glob("*.py"))) > 2]
    return list(dict.fromkeys([*every[offset::24], *several[offset::12]]))


def cases(*savings):
    return [
        pytest.param(side, saved, id=f"{side}-{saved.__name__}")
        for saved, offset in savings
        for side in sample(offset)
    ]


@pytest.mark.parametrize(("side", "saved"), cases((windows, 0), (gbk_with_cr, 1), (tabs, 2)))
def test_findings_stay_and_what_is_written_follows_the_file(side, saved):
    for rewrite, expected in zip(rewritten(side, saved), plain(side), strict=True):
        assert marks(rewrite) == marks(expected) != []
        assert rewrite.after == saved(expected.after.decode())


@pytest.mark.parametrize(("side", "saved"), cases((mixed_ends, 3), (form_feeds, 4)))
def test_findings_stay_and_other_lines_keep_their_bytes(side, saved):
    for rewrite, expected in zip(rewritten(side, saved), plain(side), strict=True):
        assert marks(rewrite) == marks(expected) != []
        assert ast.dump(ast.parse(rewrite.after)) == ast.dump(ast.parse(expected.after))
        before, after = expected.before.splitlines(), expected.after.splitlines()
        untouched = [
            line
            for line, bare in zip(rewrite.before.splitlines(keepends=True), before, strict=True)
            if before.count(bare) == after.count(bare) == 1
        ]
        assert set(untouched) <= set(rewrite.after.splitlines(keepends=True))


def with_suffix(letters):
    """On every function, parameter and variable whose name is never an attribute, a keyword or imported."""

    def saved(text):
        nodes = list(ast.walk(ast.parse(text)))
        own = {each.id for each in nodes if type(each) is ast.Name and type(each.ctx) is ast.Store}
        own |= {each.arg for each in nodes if type(each) is ast.arg}
        own |= {each.name for each in nodes if type(each) is ast.FunctionDef}
        own -= {"self", "cls", *re.findall(r"(?:\.|import )(\w+)", text), *re.findall(r"(\w+)=", text)}
        own -= set(re.findall(r"\w+", " ".join(re.findall(r"\{.*?\}", text))))
        lines = text.split("\n")
        for token in reversed(list(tokenize.generate_tokens(io.StringIO(text).readline))):
            if token.type == tokenize.NAME and token.string in own:
                row, column = token.end
                lines[row - 1] = f"{lines[row - 1][:column]}_{letters}{lines[row - 1][column:]}"
        return "\n".join(lines).encode()

    return saved


@pytest.mark.parametrize("side", sample(5), ids=str)
def test_names_in_other_alphabets(side):
    (expected, _), (rewrite, _) = (rewritten(side, with_suffix(each)) for each in LETTERS)
    assert str(marks(rewrite)).replace(*reversed(LETTERS)) == str(marks(expected))
    assert rewrite.after.decode().replace(*reversed(LETTERS)) == expected.after.decode()


@pytest.mark.parametrize("indentation", ["\f", "\f\f"])
def test_a_form_feed_before_a_loop_counts_as_a_column(project, indentation):
    source = f"n = 0\n{indentation}while n < 3:\n{indentation}    print(n)\n"
    project.write({"a.py": source})
    (finding,) = project.findings()
    assert (finding["code"], finding["column"]) == ("LL104", source.split("\n")[1].index("n <") + 1)
    assert project.check("--fix", "--unsafe-fixes").exit_code == 0
    assert Path("a.py").read_text() == f"{source}    n += 1\n"


def test_a_coding_comment_ends_at_a_lone_carriage_return(project):
    project.write({"a.py": b"# A script\r\rdef read(name, kind):\r    return open(name, encoding=kind)\r"})
    assert project.codes() == []


def test_each_format_counts_columns_in_code_points(project):
    line = '\tprint("数😀"); requests.get(url)'
    project.write({"a.py": f"import requests\r\nfor url in urls:\r\n{line}".encode("utf-8-sig")})
    column = line.index("requests") + 1
    assert project.check("--output-format=concise").stdout.startswith(f"a.py:3:{column}: ")
    assert f"col={column},endColumn={len(line) + 1}::" in project.check("--output-format=github").stdout
    (run,) = json.loads(project.check("--output-format=sarif").stdout)["runs"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert run["results"][0]["locations"][0]["physicalLocation"]["region"]["startColumn"] == column
