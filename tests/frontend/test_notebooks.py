import ast
import json
from pathlib import Path

import pytest
from fixture_cases import sides
from frontend_samples import code_cell, notebook

from looplint.document import Document
from looplint.findings import Edit, Span
from looplint.notebooks.notebook import Notebook
from looplint.source import limits

MARKDOWN = {"cell_type": "markdown", "metadata": {}, "source": ["while True:\n", "    pass"]}
SET_UP = "import requests\nsession = requests.Session()"
PING = "for url in urls:\n    session.get(url)"
PINGED = PING.replace("(url)", "(url, timeout=30)")
RETRY = """\
for attempt in range(3):
    try:
        session.get(url, timeout=5)
        break
    except requests.RequestException:
        if attempt == 2:
            raise"""


def places(project, *args, **options):
    found = project.findings("--no-cache", *args, **options)
    return [(each["code"], each["cell"], each["line"], each["column"]) for each in found]


def sources(project):
    cells = json.loads((project.root / "a.ipynb").read_bytes())["cells"]
    return ["".join(each["source"]) for each in cells]


def fixed(project, *cells):
    project.write({"a.ipynb": notebook(*cells)})
    assert "dropped" not in project.check("--fix", "--unsafe-fixes").stderr
    return sources(project)


def test_a_walk_finds_notebooks_whose_cells_share_names(project):
    content = notebook(MARKDOWN, SET_UP, "", PING)
    project.write({"a.ipynb": content, ".ipynb_checkpoints/a-checkpoint.ipynb": content})
    assert places(project) == [("LL301", 4, 2, 5)]
    assert places(project, "--stdin-filename=b.ipynb", input=content) == [("LL301", 4, 2, 5)]


def test_a_cell_reaches_a_helper_in_a_module(project):
    helper = "import requests\n\ndef ping(url):\n    requests.get(url)\n"
    project.write(
        {"net.py": helper, "a.ipynb": notebook("from net import ping", "for u in urls:\n    ping(u)")}
    )
    (finding,) = project.findings()
    assert [(each["path"], each["cell"], each["line"]) for each in (finding, *finding["related"])] == [
        ("a.ipynb", 2, 2),
        ("net.py", None, 4),
    ]


@pytest.mark.parametrize(
    "above",
    [
        "%matplotlib inline",
        "!pip install 'a \\\n    (b",
        "files = !ls",
        "a, b['c=d'] = %sx ls",
        "session?",
        "??session.get",
        "np.*load*?",
        "%%time",
        "\n%%capture out\n%%timeit -n 1",
        "if files:\n    !rm {files[0]} $other\nelse:\n    %cd ..",
        "text = '''\n%not a magic\n!(\n'''",
        "rest = (7\n        % 2\n        != 1)",
        "print('a=%s' % 1)  # why?",
        "time -= 1",
        "await start()\nasync with lock:\n    pass",
        "type Alias = int",
    ],
)
def test_magics_are_passed_over_and_the_rest_of_the_cell_is_checked(project, above):
    project.write({"a.ipynb": notebook(SET_UP, f"{above}\n{PING}")})
    assert places(project) == [("LL301", 2, above.count("\n") + 3, 5)]


@pytest.mark.parametrize(
    ("cell", "column"),
    [
        ("for url in urls:\n    %time session.get(url)", 11),
        ("  for url in urls:\n      session.get(url)", 7),
        (">>> for url in urls:\n...     session.get(url)", 9),
    ],
)
def test_code_behind_a_prefix_is_found_and_fixed_at_its_own_column(project, cell, column):
    project.write({"a.ipynb": notebook(SET_UP, cell)})
    assert places(project) == [("LL301", 2, 2, column)]
    assert fixed(project, SET_UP, cell)[1] == cell.replace("(url)", "(url, timeout=30)")


@pytest.mark.parametrize(
    "cell",
    [
        "%%bash\nwhile true; do date; done",
        f"%%writefile job.py\n{PING}",
        "%sql\nSELECT * FROM orders",
        "pip install requests",
        "cd ../data",
        code_cell(["SELECT * FROM orders"], vscode={"languageId": "sql"}),
        {"cell_type": "raw", "metadata": {}, "source": PING},
        "import os\nwhile not os.path.exists('done'):\n    !sleep 1",
        "todo = [1]\nwhile todo:\n    %prun work(todo)",
        "done = False\nwhile not done:\n    %run -i step.py",
        "done = False\nwhile True:\n    %store -r\n    if done:\n        break",
        "tries = 0\nwhile tries < 5:\n    %run -i step.py",
        "tries = 0\nwhile tries < 5:\n    %run -i step.py\n    tries += 1",
    ],
)
def test_cells_that_give_nothing(project, cell):
    project.write({"a.ipynb": notebook(SET_UP, cell, PING)})
    assert places(project) == [("LL301", 3, 2, 5)]


@pytest.mark.parametrize("magic", ["!python step.py", "%cd ..", "out = !ls"])
def test_the_shell_sets_no_variable_of_the_loop(project, magic):
    project.write({"a.ipynb": notebook(f"done = False\nwhile not done:\n    {magic}")})
    assert [each[:3] for each in places(project)] == [("LL104", 1, 2)]


@pytest.mark.parametrize(
    ("metadata", "codes"),
    [
        ({"kernelspec": {"language": "R", "name": "ir"}}, []),
        ({"language_info": {"name": "julia"}}, []),
        ({"kernelspec": {"language": "python"}, "language_info": {"name": "python"}}, ["LL301"]),
        ({"kernelspec": {"name": "python3"}, "language_info": None}, ["LL301"]),
    ],
)
def test_only_a_python_kernel_is_checked(project, metadata, codes):
    project.write({"a.ipynb": notebook(SET_UP, PING, metadata=metadata), "new.ipynb": ""})
    assert project.codes() == codes


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("x = 1\ndef total(rows:", 2),
        ("text = '''", 1),
        ("if x:", 1),
        ("x = 1 + \\", 1),
        ("x = '\ud800\0'", 1),
    ],
)
def test_a_syntax_error_costs_only_its_cell(project, broken, line):
    project.write({"a.ipynb": notebook(SET_UP, broken, PING, ensure_ascii=True)})
    assert [each[:3] for each in places(project)] == [("LL001", 2, line), ("LL301", 3, 2)]
    project.check("--fix", "--unsafe-fixes")
    assert sources(project) == [SET_UP, broken, PINGED]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('{\n "cells": [\n  {,', 3, "invalid JSON"),
        ('{\n<<<<<<< HEAD\n "cells": []\n=======\n>>>>>>> other\n}', 2, "merge conflict"),
        ("version https://git-lfs.github.com/spec/v1\n", 1, "Git LFS"),
        ("[]", 1, "no list of `cells`"),
        ('{"nbformat": 3, "worksheets": []}', 1, "before version 4"),
        ('{"cells": [{"cell_type": "Code", "source": ""}]}', 1, "cell 1 has no `cell_type` of `code`"),
        ('{"cells": [\n3]}', 2, "cell 1 has no `cell_type`"),
        (
            '{"cells": [{"cell_type": "raw"},\n{"cell_type": "code", "source": [1]}]}',
            2,
            "cell 2 has no `source`",
        ),
        pytest.param("[" * 100_000, 1, "nested too deeply", id="deep"),
        pytest.param(notebook(PING).encode("cp1252"), 1, "cannot decode", id="cp1252"),
    ],
)
def test_a_malformed_notebook_is_named_with_its_cause_and_left_alone(project, content, line, cause):
    project.write({"a.ipynb": content})
    before = Path("a.ipynb").read_bytes()
    (finding,) = project.findings("--fix")
    assert (finding["code"], finding["cell"]) == ("LL001", None)
    assert cause in finding["message"]
    assert finding["line"] == line or isinstance(content, bytes)
    assert Path("a.ipynb").read_bytes() == before


def test_outputs_do_not_count_towards_the_size_of_the_code(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_SIZE", 200)
    project.write({"a.ipynb": notebook(SET_UP, PING)})
    assert project.codes("--no-cache") == ["LL301"]
    monkeypatch.setattr(limits, "MAX_NOTEBOOK_SIZE", 200)
    assert project.codes("--no-cache") == ["LL001"]


def test_every_format_places_a_finding(project):
    content = notebook(MARKDOWN, SET_UP, 'for url in urls:\n    print("\t😀"); session.get(url)')
    project.write({"a.ipynb": content})
    ((line, text),) = (each for each in enumerate(content.split("\n"), 1) if "session.get" in each[1])
    column, end = text.index("session.get") + 1, len(text)

    def report(output_format):
        return project.check(f"--output-format={output_format}").stdout

    assert report("concise").startswith("a.ipynb:cell 3:2:18: LL301")
    assert " --> a.ipynb:cell 3:2:18\n  |\n2 |     print(" in report("full")
    assert f"line={line},endLine={line},col={column},endColumn={end}::a.ipynb:cell 3:2:18:" in report(
        "github"
    )
    (issue,) = json.loads(report("gitlab"))
    assert issue["location"]["lines"] == {"begin": line, "end": line}
    assert issue["description"].endswith("(cell 3, line 2)")
    (result,) = json.loads(report("sarif"))["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": line, "startColumn": column, "endLine": line, "endColumn": end}
    assert "In cell 3, line 2." in result["message"]["text"]
    (edit,) = project.findings()[0]["fix"]["edits"]
    assert (edit["line"], edit["column"], edit["content"]) == (line, end - 1, ", timeout=30")


def test_evidence_in_another_cell_gets_a_frame_of_its_own(project):
    helper = "import requests\ndef ping(url):\n    requests.get(url)"
    project.write({"a.ipynb": notebook(helper, "for url in urls:\n    ping(url)")})
    report = project.check().stdout
    assert "a.ipynb:cell 2:2:5\n  |\n2 |     ping(url)\n" in report
    assert "a.ipynb:cell 1:3:5\n  |\n3 |     requests.get(url)\n" in report


def test_suppressions_hold_within_a_cell(project):
    one_line = "for url in urls: session.get(url)"
    ignore = "# looplint: ignore[LL301]"
    project.write(
        {"a.ipynb": notebook(SET_UP, f"{PING}  # noqa: LL301", f"{ignore}\n{one_line}", ignore, one_line)}
    )
    assert places(project, "--extend-select=LL002") == [("LL002", 4, 1, 20), ("LL301", 5, 1, 18)]
    project.configure('per-file-ignores = { "*.ipynb" = ["LL301", "LL002"] }')
    assert places(project) == []


def test_a_baseline_survives_new_cells(project):
    project.write({"a.ipynb": notebook(SET_UP, PING)})
    project.run("baseline", "--jobs=1")
    project.write({"a.ipynb": notebook(MARKDOWN, SET_UP, "%pwd", PING, PING.replace("get", "post"))})
    assert places(project, "--baseline=looplint-baseline.jsonl") == [("LL301", 5, 2, 5)]


def test_the_audit_places_loops_by_cell(project):
    project.write({"a.ipynb": notebook(SET_UP, "def f(:", f"%%time\n{PING}\n    !echo $url")})
    audit = json.loads(project.run("audit", "--jobs=1", "--output-format=json").stdout)
    (loop,) = audit["loops"]
    assert (loop["cell"], loop["line"], loop["end_line"]) == (3, 2, 4)
    assert loop["code"] == {"first_line": 2, "lines": [*PING.split("\n"), "    !echo $url"]}
    assert loop["worst_case"]["text"] == "unbounded, because of cell 3, line 3"
    assert [(each["cell"], each["line"]) for each in audit["unreadable"]] == [(2, 1)]
    assert "1. a.ipynb:cell 3:2:1" in project.run("audit", "--jobs=1").stdout


SAVINGS = {
    "jupyter": lambda *cells: notebook(*cells).encode(),
    "ascii": lambda *cells: notebook(*cells, ensure_ascii=True, indent=2).encode(),
    "one line": lambda *cells: notebook(*cells, indent=None).encode(),
    "windows": lambda *cells: notebook(*cells).replace("\n", "\r\n").encode("utf-8-sig"),
    "strings": lambda *cells: notebook(*map(code_cell, cells)).encode(),
    "crlf in cells": lambda *cells: notebook(*(each.replace("\n", "\r\n") for each in cells)).encode(),
}


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
@pytest.mark.parametrize("ending", ["", "\n"])
def test_fixes_and_noqa_change_no_other_byte(project, saved, ending):
    ping = 'for url in urls:\n    print("é😀\\n"); session.get(url)' + ending
    count = "n = 0\nwhile n < 3:\n    !echo hi" + ending
    before = saved(SET_UP, ping, count)
    project.write({"a.ipynb": before})
    assert project.check("--fix", "--unsafe-fixes").exit_code == 0
    after = saved(
        SET_UP, ping.replace("(url)", "(url, timeout=30)"), count.replace("o hi", "o hi\n    n += 1")
    )
    assert Path("a.ipynb").read_bytes() == after
    project.write({"a.ipynb": before})
    assert project.check("--add-noqa").exit_code == 0
    after = saved(
        SET_UP, ping.replace("(url)", "(url)  # noqa: LL301"), count.replace("3:", "3:  # noqa: LL104")
    )
    assert Path("a.ipynb").read_bytes() == after


def test_a_new_import_goes_below_a_cell_magic(project):
    first, _ = fixed(project, f"%%time\n{SET_UP}", RETRY)
    assert first == f"%%time\nimport random\nimport time\n\n{SET_UP}"


def test_a_new_import_avoids_a_cell_whose_names_are_lost(project):
    first, second = fixed(project, "%%timeit\nsum(range(9))", f"{SET_UP}\n{RETRY}")
    assert first == "%%timeit\nsum(range(9))"
    assert {"import random", "import time"} <= set(second.split("\n"))


def test_any_other_edit_stays_in_a_cell_whose_names_are_lost(project):
    helper = "%%timeit\nfrom time import sleep"
    paced = "import requests\nfor url in urls:\n    requests.put(url, timeout=5)\n    sleep(1)"
    first, second = fixed(project, helper, paced)
    assert first == helper.replace("sleep", "monotonic, sleep")
    assert second.startswith("import requests\n")


def test_standard_input_is_fixed_onto_standard_output(project):
    result = project.check(
        "--fix", "--unsafe-fixes", "--stdin-filename=a.ipynb", input=notebook(SET_UP, PING)
    )
    assert result.stdout == notebook(SET_UP, PINGED)


def test_a_pause_under_a_top_level_await_is_awaited(project):
    retry = RETRY.replace("session", "await client").replace("requests.RequestException", "httpx.HTTPError")
    assert "await asyncio.sleep(" in fixed(project, "import httpx\nclient = httpx.AsyncClient()", retry)[1]


def test_a_line_goes_before_a_timed_statement_whole():
    stored = notebook("while True:\n    %time work()")
    edit = Notebook(stored, "a.ipynb").stored(Edit(Span(2, 1, 2, 1), "    rest()\n"), 1)
    expected = notebook("while True:\n    rest()\n    %time work()")
    assert Document(stored.encode()).edited([edit]).decode() == expected


def test_no_fix_writes_a_line_into_an_indented_cell(project):
    cell = "  n = 0\n  while n < 3:\n      print(n)"
    assert fixed(project, cell) == [cell]
    assert [(each["code"], each["fix"]) for each in project.findings()] == [("LL104", None)]


def cells_of(source):
    """A cell for each run of statements that follows a blank line."""
    lines = source.split("\n")
    starts = [each.lineno - 1 for each in ast.parse(source).body if not lines[each.lineno - 2]]
    starts = sorted({0, *starts})
    return starts, ["\n".join(lines[a:b]).rstrip() for a, b in zip(starts, [*starts[1:], None], strict=True)]


@pytest.mark.parametrize("side", sides("bad")[::12], ids=str)
def test_a_case_cut_into_cells_has_the_same_findings_and_fixes(project, side):
    starts, cells = cells_of(side.source)
    project.write({each.name: each.read_bytes() for each in side.path.parent.glob("*.py")})
    project.write({"a.ipynb": notebook(*cells)})
    plain = [(code, line, column) for code, _, line, column in places(project, "bad.py")]
    by_cell = places(project, "a.ipynb")
    assert [(code, starts[cell - 1] + line, column) for code, cell, line, column in by_cell] == plain
    project.check("--fix", "--unsafe-fixes", "a.ipynb", "bad.py")

    def without_imports(source):  # a notebook keeps those that are no longer used
        body = ast.parse(source).body
        return [ast.dump(each) for each in body if not isinstance(each, ast.Import | ast.ImportFrom)]

    assert without_imports("\n".join(sources(project))) == without_imports(Path("bad.py").read_bytes())
