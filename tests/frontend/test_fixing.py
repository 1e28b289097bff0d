"""How fixes reach files. What each fix does is tested in `tests/fixes`."""

import json
import stat
import subprocess
from pathlib import Path

import pytest
from frontend_samples import CLEAN

from looplint import fixes, repair

BEFORE = """\
# coding: {encoding}
def connect(dial):
    while True:
        refusals = 0  # 数据
        try:
            return dial()
        except ConnectionError:
            refusals += 1
            if refusals == 5:
                raise
            dial.rest()"""
AFTER = BEFORE.replace(
    "    while True:\n        refusals = 0  # 数据", "    refusals = 0  # 数据\n    while True:"
)
SAFE, SAFE_FIXED = (each.format(encoding="utf-8") + "\n" for each in (BEFORE, AFTER))
UNSAFE, UNSAFE_FIXED = (each.replace("= 0", "= dial.start") for each in (SAFE, SAFE_FIXED))


def text(name="a.py"):
    return Path(name).read_text("utf-8")


def test_unsafe_fixes_wait_to_be_asked_for(project):
    project.write({"a.py": SAFE, "b.py": UNSAFE})
    assert "`--fix` can mend 1, and 1 more with `--unsafe-fixes`." in project.check().stderr
    result = project.check("--fix")
    assert (result.exit_code, text(), text("b.py")) == (1, SAFE_FIXED, UNSAFE)
    assert result.stderr.splitlines()[:2] == ["Fixed 1 finding in 1 file.", "1 finding in 2 files."]
    assert (project.check("--fix", "--unsafe-fixes").exit_code, text("b.py")) == (0, UNSAFE_FIXED)


def test_it_repeats_until_nothing_applies(project):
    def twice(source):
        return source + source.partition("(dial):\n")[2].replace("refusals", "others")

    leaving = (each.replace("return dial()", "dial()\n            break") for each in (SAFE, SAFE_FIXED))
    before, after = map(twice, leaving)
    project.write({"a.py": before})
    assert (project.check("--fix").exit_code, text()) == (0, after)


@pytest.mark.parametrize(
    ("encoding", "line_end", "indentation"),
    [("utf-8", "\r\n", "\t"), ("utf-8", "\r", "  "), ("gbk", "\n", "    "), ("utf-8-sig", "\r\n", "    ")],
)
def test_a_file_keeps_its_bytes(project, encoding, line_end, indentation):
    def saved(source):
        source = source.format(encoding=encoding.removesuffix("-sig"))
        return source.replace("    ", indentation).replace("\n", line_end).encode(encoding)

    project.write({"a.py": saved(BEFORE)})
    project.check("--fix")
    assert Path("a.py").read_bytes() == saved(AFTER)


def test_a_link_stays_a_link_and_permissions_stay(project):
    project.write({"real.py": SAFE})
    Path("real.py").chmod(0o751)
    Path("a.py").symlink_to("real.py")
    assert project.check("--fix").exit_code == 0
    assert (Path("a.py").is_symlink(), text("real.py")) == (True, SAFE_FIXED)
    assert stat.S_IMODE(Path("real.py").stat().st_mode) == 0o751
    assert sorted(each.name for each in project.root.iterdir()) == [
        ".git",
        ".looplint_cache",
        "a.py",
        "real.py",
    ]


def test_a_diff_writes_nothing_and_applies_as_a_patch(project):
    before, after = (
        each.format(encoding="gbk").replace("\n", "\r\n").encode("gbk") for each in (BEFORE, AFTER)
    )
    project.write({"my app/a.py": before})
    result = project.check("--diff")
    assert (result.exit_code, Path("my app/a.py").read_bytes()) == (1, before)
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert Path("my app/a.py").read_bytes() == after
    assert project.check("--diff").exit_code == 0


@pytest.mark.parametrize(("before", "after"), [(SAFE, SAFE_FIXED), (CLEAN, CLEAN), ("def (", "def (")])
def test_standard_input_is_fixed_onto_standard_output(project, before, after):
    project.write({"a.py": UNSAFE})
    assert project.check("--fix", "--stdin-filename=a.py", input=before).stdout == after
    assert text() == UNSAFE


def test_excluded_standard_input_comes_back_whole(project):
    flags = ("--fix", "--stdin-filename=a.py", "--exclude=a.py", "--force-exclude")
    assert project.check(*flags, input=SAFE).stdout == SAFE


def test_a_file_that_changed_meanwhile_is_left_alone_and_named(project, monkeypatch):
    def edited_meanwhile(target, workspace, unsafe):
        rewrite = with_fixes(target, workspace, unsafe=unsafe)
        project.write({"a.py": CLEAN})
        return rewrite

    with_fixes = repair.with_fixes
    monkeypatch.setattr(repair, "with_fixes", edited_meanwhile)
    project.write({"a.py": SAFE})
    result = project.check("--fix")
    assert (result.exit_code, text()) == (2, CLEAN)
    assert "a.py changed during the run" in result.stderr


@pytest.mark.parametrize(
    ("line", "cause"), [("x = (", "does not parse"), ("break", "does not parse"), ("pass", "does not remove")]
)
def test_a_bad_edit_is_dropped_and_the_others_are_kept(project, monkeypatch, line, cause):
    def faulty(editor, loop, found):
        if loop.frame.scope.name != "connect":
            return sound(editor, loop, found)
        editor.insert_before(loop.node, line)
        return editor.safe("a mistake")

    sound = fixes.fixers()["LL103"]
    monkeypatch.setitem(fixes.fixers(), "LL103", faulty)
    project.write({"a.py": SAFE + SAFE.replace("connect", "other")})
    result = project.check("--fix")
    assert (result.exit_code, text()) == (1, SAFE + SAFE_FIXED.replace("connect", "other"))
    assert result.stderr.count("a.py: the fix for LL103 in connect was dropped") == 1
    assert cause in result.stderr


def test_suppressed_and_old_findings_are_not_fixed(project):
    hidden = SAFE.replace("# 数据", "# noqa: LL103")
    project.write({"a.py": SAFE, "b.py": hidden})
    project.run("baseline", "--baseline=old")
    project.check("--fix", "--baseline=old")
    assert (text(), text("b.py")) == (SAFE, hidden)


def test_json_and_sarif_carry_the_edits_and_their_safety(project):
    project.write({"a.py": SAFE.replace("\n", "\r\n"), "b.py": UNSAFE})
    safe, unsafe = (finding["fix"] for finding in project.findings())
    assert (safe["applicability"], unsafe["applicability"]) == ("safe", "unsafe")
    assert safe["edits"] == [
        {"line": 3, "column": 1, "end_line": 3, "end_column": 1, "content": "    refusals = 0  # 数据\r\n"},
        {"line": 3, "column": 16, "end_line": 4, "end_column": 27, "content": ""},
    ]
    (fix,) = json.loads(project.check("--output-format=sarif", "a.py").stdout)["runs"][0]["results"][0][
        "fixes"
    ]
    assert fix["properties"] == {"applicability": "safe"}
    assert fix["artifactChanges"][0]["replacements"][1] == {
        "deletedRegion": {"startLine": 3, "startColumn": 16, "endLine": 4, "endColumn": 27},
        "insertedContent": {"text": ""},
    }


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("timeout = 0", "timeout: expected a number above 0"),
        ("timeout = nan", "expected a number"),
        ("max-pages = 1.5", "expected a whole number"),
        ("max-pages = true", "expected a whole number"),
        ('use-runner = "yes"', "expected true or false"),
        ("max_pages = 3", "the nearest is `max-pages`"),
    ],
)
def test_a_bad_choice_is_named(project, setting, cause):
    project.configure(f"fixes = {{ {setting} }}")
    assert cause in project.refusal()


def test_a_fix_may_reveal_in_one_loop_what_was_fixed_in_another(project):
    loops = "    while not job.done():\n        time.sleep(1)\n"
    loops += "    while not os.path.exists(path):\n        pass\n"
    project.write({"a.py": f"import os\nimport time\ndef finish(job, path):\n{loops}"})
    assert project.codes("--select=LL102,LL303") == ["LL102", "LL303"]
    assert project.codes("--select=LL102,LL303", "--fix", "--unsafe-fixes") == []


def test_fixes_that_undo_each_other_come_to_an_end(project, monkeypatch):
    def undoing(editor, loop, *_):
        editor.replace_statement(editor.body_of(loop.node)[0], "pass")
        return editor.unsafe("a mistake")

    monkeypatch.setitem(fixes.fixers(), "LL102", undoing)
    project.write({"a.py": "import time\ndef finish(job):\n    while not job.done():\n        pass\n"})
    assert "brings back a finding" in project.check("--select=LL102,LL303", "--fix", "--unsafe-fixes").stderr
