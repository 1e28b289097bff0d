import json
import subprocess
from pathlib import Path

import pytest
from frontend_samples import BROKEN, CLEAN, ENDLESS_RETRY, NO_TIMEOUT, ping_with

FILE = "looplint-baseline.jsonl"
COPY = NO_TIMEOUT.partition("\n")[2].replace("ping", "pong")


def record(project, *args):
    result = project.run("baseline", "--jobs=1", *args)
    assert result.exit_code == 0, result.stderr
    return result.stderr


def entries(name=FILE):
    rows = map(json.loads, Path(name).read_text("utf-8").splitlines()[1:])
    return [(row["path"], row["code"]) for row in rows]


def new_lines(project):
    return [finding["line"] for finding in project.findings("--baseline", FILE)]


def test_only_new_findings_are_reported(project):
    project.write({"a.py": NO_TIMEOUT})
    assert "has 1 entry: 1 added, 0 removed" in record(project)
    result = project.check("--baseline", FILE)
    assert (result.exit_code, result.stderr) == (0, "No new findings in 1 file; 1 in the baseline.\n")
    project.write({"b.py": NO_TIMEOUT})
    assert project.paths("--baseline", FILE) == ["b.py"]


def test_the_first_format_is_read_and_written(project):
    stored = (
        '{"looplint-baseline": 1}\n{"path": "a.py", "definition": "ping", "code": "LL301", '
        '"source": "requests.get(url)", "evidence": "e3b0c442"}\n'
    )
    project.write({"a.py": NO_TIMEOUT, FILE: stored})
    assert new_lines(project) == []
    record(project, "--baseline", "again")
    assert Path("again").read_text("utf-8") == stored


def test_an_entry_survives_moved_lines_and_a_formatter(project):
    project.write({"a.py": ping_with("requests.get((url+u'#a' 'b'),params={'q':.5,'r':0XFF},verify=1.)")})
    record(project)
    restyled = 'requests.get(\n  url + "#ab",  # why\n  params={"q": 0.5, "r": 0xff},\n  verify=1.0,\n)'
    project.write({"a.py": ("import os\n" + ping_with(restyled)).replace("    ", "\t").replace("\n", "\r\n")})
    assert new_lines(project) == []
    project.write({"a.py": ping_with(restyled.replace("#ab", "#ac"))})
    assert new_lines(project) == [6]


@pytest.mark.parametrize(
    ("source", "line"),
    [(NO_TIMEOUT + COPY, 11), (ping_with("requests.get(url)\n        requests.get(url)"), 7)],
)
def test_a_copy_of_an_old_fault_is_new(project, source, line):
    project.write({"a.py": NO_TIMEOUT})
    record(project)
    project.write({"a.py": source})
    assert new_lines(project) == [line]


def test_of_two_alike_the_one_with_other_evidence_is_new(project):
    project.write({"a.py": ENDLESS_RETRY})
    record(project)
    head, loop = ENDLESS_RETRY.split("order):\n")
    other = loop.replace("return requests.post(url, json=order,", "requests.put(url,")
    other = other.replace("        except", "            break\n        except")
    project.write({"a.py": f"{head}order):\n{other}{loop}"})
    assert new_lines(project) == [7]


def test_the_setting_holds_from_any_folder_and_in_flake8(project, monkeypatch):
    project.configure('baseline = "ci/old.jsonl"')
    project.write({"shop/a.py": NO_TIMEOUT})
    record(project)
    assert entries("ci/old.jsonl") == [("../shop/a.py", "LL301")]
    project.write({"shop/b.py": NO_TIMEOUT})
    monkeypatch.chdir("shop")
    assert project.paths() == ["b.py"]
    assert project.paths("--no-baseline") == ["a.py", "b.py"]
    assert [line[:6] for line in project.python("-m", "flake8", "--select=LL").stdout.splitlines()] == [
        "./b.py"
    ]


def test_each_project_of_a_monorepo_gets_its_own(project):
    for folder in ("one", "two"):
        project.configure('baseline = "old.jsonl"', folder)
        project.write({f"{folder}/{folder}.py": NO_TIMEOUT})
    record(project)
    assert entries("one/old.jsonl") + entries("two/old.jsonl") == [("one.py", "LL301"), ("two.py", "LL301")]
    assert project.paths() == []


def test_a_partial_run_keeps_other_files_and_rules(project):
    project.write({"b.py": NO_TIMEOUT, "a.py": ENDLESS_RETRY, "gone.py": NO_TIMEOUT})
    record(project)
    project.write({"a.py": CLEAN, "b.py": CLEAN})
    Path("gone.py").unlink()
    record(project, "--select=LL301", "a.py", "b.py")
    assert entries() == [("a.py", "LL201"), ("gone.py", "LL301")]
    record(project, "gone.py")
    assert entries() == [("a.py", "LL201")]


def test_pruning_removes_stale_entries_and_adds_none(project):
    project.write(dict.fromkeys(["mended.py", "gone.py", "broken.py", "same.py"], NO_TIMEOUT))
    record(project)
    project.write({"mended.py": CLEAN, "broken.py": BROKEN, "new.py": NO_TIMEOUT})
    Path("gone.py").unlink()
    assert "1 baseline entry is stale" in project.check("--baseline", FILE).stderr
    assert "0 added, 2 removed" in record(project, "--prune")
    assert entries() == [("broken.py", "LL301"), ("same.py", "LL301")]


def test_a_file_that_is_out_of_reach_keeps_its_entries(project):
    project.write({"shop/a.py": NO_TIMEOUT, "b.py": ""})
    record(project)
    recorded = Path(FILE).read_bytes()
    Path("shop").rename("../elsewhere")
    Path("shop").symlink_to("shop")  # permissions do not hold for root
    record(project, "--prune")
    assert Path(FILE).read_bytes() == recorded


def test_two_branches_merge(project):
    project.write(dict.fromkeys(["a.py", "m.py", "n.py", "z.py"], NO_TIMEOUT))
    record(project, "--baseline", "base")
    for branch, mended in (("ours", "a.py"), ("theirs", "z.py")):
        project.write({branch: Path("base").read_bytes(), mended: CLEAN})
        record(project, "--baseline", branch, mended)
    subprocess.run(["git", "merge-file", "ours", "base", "theirs"], check=True, cwd=project.root)
    assert entries("ours") == [("m.py", "LL301"), ("n.py", "LL301")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("shop/a.py", r"shop\\a.py"),
        ("shop/a.py", "./shop/a.py"),
        ("LL301", "ll301"),
        ("\n", "\r"),
        ("}\n", '}\n{"looplint-baseline": 1}\n'),
    ],
)
def test_a_baseline_as_people_edit_it_is_the_same(project, old, new):
    project.write({"shop/a.py": NO_TIMEOUT})
    record(project)
    recorded = Path(FILE).read_text("utf-8")
    project.write({FILE: recorded.replace(old, new)})
    assert new_lines(project) == []
    record(project)
    assert Path(FILE).read_text("utf-8") == recorded


def test_a_baseline_as_an_editor_saves_it_is_the_same(project):
    project.write({"数据 a.py": NO_TIMEOUT})
    record(project)
    project.write({FILE: Path(FILE).read_text("utf-8").replace("\n", " \r\n\r\n").encode("utf-8-sig")})
    assert new_lines(project) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "does not begin with"),
        ("[]", "line 1 is not a JSON object"),
        ('{"looplint-baseline": 2}', "format 2 is newer"),
        ('{"looplint-baseline": 1}\n{"path": "a', "line 2 is not a JSON object"),
        ('{"looplint-baseline": 1}\n{"path": 1}', "line 2 has no text for `path`"),
        ('{"looplint-baseline": 1}\n<<<<<<< HEAD', "merge conflict"),
        ('{"looplint-baseline": 1},', "line 1 is not a JSON object: Extra data (column 25)"),
        (b"\xff\xfe{\0", "not UTF-8: it is UTF-16"),
        (b'{"looplint-baseline": 1}\n\xe9 ', "line 2 is not UTF-8: byte 0xe9"),
    ],
)
def test_a_corrupt_baseline_is_refused_and_kept(project, content, cause):
    project.write({"a.py": NO_TIMEOUT, FILE: content})
    before = Path(FILE).read_bytes()
    assert cause in project.refusal("--baseline", FILE)
    result = project.run("baseline")
    assert (result.exit_code, Path(FILE).read_bytes()) == (2, before)
    assert cause in result.stderr


def test_a_missing_baseline_or_path_is_refused(project):
    project.write({"a.py": NO_TIMEOUT})
    assert "`looplint baseline` records one" in project.refusal("--baseline", FILE)
    assert project.run("baseline", "typo.py").exit_code == 2
    assert not Path(FILE).exists()


@pytest.mark.parametrize("command", ["check", "baseline"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("requests.get(url)", "requests.get(url)  # noqa: LL301"),
        ("requests.get(url)  # why", "requests.get(url)  # why  # noqa: LL301"),
        ("requests.get(url)  # noqa: E501 why", "requests.get(url)  # noqa: E501, LL301 why"),
        ('requests.get("""\n""")', 'requests.get("""\n""")  # noqa: LL301'),
        ("requests.get \\\n(url)", "requests.get \\\n(url)  # noqa: LL301"),
    ],
)
def test_add_noqa_writes_a_comment_that_hides_the_finding(project, command, before, after):
    project.write({"a.py": ping_with(before).replace("\n", "\r\n")})
    assert project.run(command, "--add-noqa").exit_code == 0
    assert Path("a.py").read_bytes() == ping_with(after).replace("\n", "\r\n").encode()
    assert project.codes() == []
    assert not Path(FILE).exists()
