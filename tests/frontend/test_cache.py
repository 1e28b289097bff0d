"""Whatever happens to the files or to the cache, a run gives what it would give without one."""

import json
import os
import random
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from cache_samples import JOB, START, TIMED, UNTIMED, VERSIONS
from frontend_samples import CLEAN, NO_TIMEOUT

from looplint import inspection
from looplint.cache import folder, keys
from looplint.reports import FORMATS

CACHE = Path(".looplint_cache")
SMALL = {
    name: START[name] for name in START if name.startswith(("shop/c", "shop/t", "shop/_", "jobs/a", "jobs/b"))
}
ABOUT_MODELS = [name for name in sorted(START) if name.startswith(("shop/buyers", "shop/lines"))]


@pytest.fixture
def analysed(monkeypatch):
    """The paths that were analysed, and so not answered from the cache."""
    paths, inspect = [], inspection.inspect_source

    def recording(text, path, *others, **options):
        paths.append(path)
        return inspect(text, path, *others, **options)

    monkeypatch.setattr(inspection, "inspect_source", recording)
    return paths


def packs():
    return sorted(CACHE.glob("*.looplint"))


def outcome(result):
    return result.exit_code, result.stdout, result.stderr


def same_without_cache(project, *args):
    cached = project.findings(*args)
    assert cached == project.findings("--no-cache", *args)
    return cached


def put(project, name, text):
    if text is None:
        Path(name).unlink(missing_ok=True)
    else:
        project.write({name: text})


@pytest.mark.parametrize("seed", range(2))
def test_random_changes_give_what_a_run_without_the_cache_gives(project, analysed, seed):
    chance, reports, spared = random.Random(seed), set(), 0
    project.write(START)
    for _ in range(20):
        for name in chance.sample(sorted(VERSIONS), 3):
            if chance.random() < 0.15 and name.endswith(".py") and Path(name).exists():
                new = Path(chance.choice([each for each in VERSIONS if each.endswith(".py")]))
                new.parent.mkdir(exist_ok=True)
                Path(name).replace(new)
            else:
                put(project, name, chance.choice(VERSIONS[name]))
        files = sorted(map(str, Path().rglob("*.py")))
        paths = chance.choice([[], [], chance.sample(files, 4)])
        analysed.clear()
        cached = project.check("--output-format=json", *paths)
        spared += len(paths or files) - len(analysed)
        assert outcome(cached) == outcome(project.check("--output-format=json", "--no-cache", *paths))
        reports.add(cached.stdout)
    assert len(reports) > 10
    assert spared > 40


@pytest.mark.parametrize(
    ("name", "version", "affected"),
    [
        ("shop/transport.py", 1, {"jobs/a.py", "jobs/b.py"}),
        ("shop/transport/__init__.py", 1, {"jobs/a.py", "jobs/b.py"}),
        ("shop/client.py", 2, {"jobs/a.py", "jobs/b.py"}),
        ("shop/base.py", 1, {"shop/buyers1.py", "shop/buyers2.py"}),
        ("billing/models.py", 1, {"shop/lines1.py", "shop/lines2.py"}),
        ("sessions.py", 1, {"jobs/commit1.py", "jobs/commit2.py"}),
        ("requirements.txt", 1, {"jobs/redis1.py", "jobs/redis2.py"}),
        ("requirements/base.txt", 1, {"jobs/redis1.py", "jobs/redis2.py"}),
        ("uv.lock", 1, {"jobs/redis1.py", "jobs/redis2.py"}),
        ("pyproject.toml", 1, {"jobs/d.py"}),
    ],
)
def test_a_change_reaches_every_file_that_used_it(project, name, version, affected):
    project.write(START)
    before = project.findings(*affected)
    put(project, name, VERSIONS[name][version])
    after = same_without_cache(project, *affected)
    changed = [each for each in before + after if (each in before) != (each in after)]
    assert {each["path"] for each in changed} == affected


@pytest.mark.parametrize(
    ("change", "again"),
    [
        ({}, []),
        ({"plain.py": f"{CLEAN}# edited\n"}, ["plain.py"]),
        ({"shop/new.py": CLEAN, "notes.txt": "new"}, ["shop/new.py"]),
        ({"billing/models.py": VERSIONS["billing/models.py"][1]}, ["billing/models.py", *ABOUT_MODELS]),
        ({"shop/transport.py": TIMED}, ["jobs/a.py", "jobs/b.py", "shop/client.py", "shop/transport.py"]),
    ],
)
def test_a_change_leaves_the_other_entries_valid(project, analysed, change, again):
    project.write(START)
    project.check()
    project.write(change)
    analysed.clear()
    project.check()
    assert analysed == again


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(project):
    project.write(SMALL | {"shop/transport.py": UNTIMED.ljust(len(TIMED), "#")})
    status = Path("shop/transport.py").stat()
    assert project.codes() == ["LL301", "LL301"]
    project.write({"shop/transport.py": TIMED})
    os.utime("shop/transport.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert project.codes() == []


@pytest.mark.parametrize("edited", ["shop/transport.py", "jobs/a.py"])
@pytest.mark.parametrize("is_undone", [False, True])
def test_a_file_that_changes_during_the_run(project, monkeypatch, edited, is_undone):
    project.write(SMALL)
    inspect = inspection.inspect_source

    def editing(*arguments):
        found = inspect(*arguments)
        project.write({edited: TIMED})
        return found

    with monkeypatch.context() as patch:
        patch.setattr(inspection, "inspect_source", editing)
        project.check()
    project.write(SMALL if is_undone else {})
    same_without_cache(project)


def test_a_copied_project_is_not_answered_for_the_original(project, monkeypatch):
    project.write(SMALL)
    assert project.codes() == ["LL301", "LL301"]
    monkeypatch.chdir(shutil.copytree(project.root, project.root.with_name("copy")))
    Path("shop/transport.py").write_text(TIMED)
    assert project.codes() == []


def test_paths_are_spelled_from_the_working_folder_and_the_cache_stays_in_the_root(project, monkeypatch):
    project.write(SMALL)
    project.check()
    monkeypatch.chdir("jobs")
    assert [each["path"] for each in same_without_cache(project)] == ["a.py", "b.py"]
    assert not CACHE.exists()


def test_an_edited_looplint_does_not_serve_old_results(project, analysed, monkeypatch, tmp_path):
    project.write({"a.py": CLEAN, "../package/rule.py": "1"})
    monkeypatch.setattr(keys, "_PACKAGE", tmp_path / "package")
    project.check(), project.check()
    assert analysed == ["a.py"]
    project.write({"../package/rule.py": "2"})
    project.check()
    monkeypatch.setattr(sys, "version", "another Python")
    project.check()
    assert analysed == ["a.py"] * 3


def test_every_report_is_the_same_from_the_cache(project, analysed):
    project.write(START)
    project.check()
    for flags in [*(f"--output-format={each}" for each in FORMATS), "--statistics"]:
        analysed.clear()
        cached = outcome(project.check(flags))
        assert not analysed
        assert cached == outcome(project.check(flags, "--no-cache"))


def test_flags_a_baseline_and_standard_input_count(project):
    project.write(SMALL)
    assert project.codes() == ["LL301", "LL301"]
    assert project.codes("--ignore=LL301") == []
    assert project.codes("--stdin-filename=jobs/a.py", input=CLEAN) == []
    project.run("baseline", "jobs/a.py")
    assert project.paths("--baseline=looplint-baseline.jsonl") == ["jobs/b.py"]
    flags = ["--baseline=looplint-baseline.jsonl", "--output-format=concise"]
    assert outcome(project.check(*flags)) == outcome(project.check(*flags, "--no-cache"))
    assert project.paths() == ["jobs/a.py", "jobs/b.py"]


@pytest.mark.parametrize("flags", [["--fix", "--unsafe-fixes"], ["--diff", "--unsafe-fixes"], ["--add-noqa"]])
def test_rewriting_is_the_same_with_the_cache(project, flags):
    def rewritten(*more):
        project.write(files)
        return outcome(project.check(*flags, *more)), {name: Path(name).read_text() for name in files}

    files = SMALL | {"jobs/c.py": NO_TIMEOUT, "shop/buyers.py": START["shop/buyers1.py"]}
    files |= {name: START[name] for name in ("shop/models.py", "shop/base.py")}
    expected = rewritten("--no-cache")
    assert rewritten() == expected
    assert rewritten() == expected
    same_without_cache(project)


@pytest.mark.parametrize("flags", [[], ["--fix"]])
def test_a_run_from_the_cache_does_not_import_libcst(project, flags):
    project.write(START)
    first = project.check(*flags)
    second = project.python("-X", "importtime", "-m", "looplint", "check", *flags)
    assert second.stdout == first.stdout != ""
    assert "looplint.cache.results" in second.stderr
    assert "libcst" not in second.stderr


def test_damage_to_any_part_of_a_pack_changes_nothing(project, analysed):
    project.write(SMALL)
    expected, chance = project.findings(), random.Random(0)

    def with_a_bit_flipped(content):
        place = chance.randrange(len(content))
        return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]

    damages = [
        lambda content: b"",
        lambda content: b"[1]\n[]",
        lambda content: b"[" * 100_000,
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"LL301", b"LL101"),
        *[with_a_bit_flipped] * 10,
    ]
    for damage in damages:
        for pack in packs():
            pack.write_bytes(damage(pack.read_bytes()))
        assert project.findings() == expected
        analysed.clear()
        assert project.findings() == expected
        assert not analysed


def test_a_cache_that_cannot_be_written_is_still_read(project, analysed, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError  # permissions would not stop a test that runs as root

    project.write(SMALL)
    project.check()
    project.write({"c.py": NO_TIMEOUT})
    for name in ("write_bytes", "unlink", "mkdir"):
        monkeypatch.setattr(Path, name, refuse)
    monkeypatch.setattr(os, "utime", refuse)
    analysed.clear()
    assert project.paths() == ["c.py", "jobs/a.py", "jobs/b.py"]
    assert analysed == ["c.py"]


def test_a_file_in_the_place_of_the_cache_is_left_alone(project):
    project.write({"a.py": NO_TIMEOUT, str(CACHE): "mine"})
    assert project.codes() == ["LL301"]
    assert project.run("clean").exit_code == 0
    assert CACHE.read_text() == "mine"


def test_processes_that_write_at_once_all_leave_their_results(project, analysed):
    jobs = {f"jobs/job{number:02}.py": JOB for number in range(60)}
    project.write(SMALL | jobs)
    command = [sys.executable, "-m", "looplint", "check", "--jobs=2"]
    parts = [list(jobs)[start::3] for start in range(3)]
    running = [subprocess.Popen([*command, *part], stdout=subprocess.DEVNULL) for part in parts]
    assert [each.wait(timeout=300) for each in running] == [1, 1, 1]
    assert project.paths(*jobs) == list(jobs)
    assert not analysed
    project.write({"shop/transport.py": TIMED})
    assert project.paths(*jobs) == []


def test_a_check_that_fails_is_not_kept_and_what_it_read_still_counts(project, monkeypatch):
    project.write(SMALL)
    inspect = inspection.inspect_source

    def failing(text, path, *others):
        found = inspect(text, path, *others)
        return found if path != "jobs/a.py" else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(inspection, "inspect_source", failing)
        assert project.check().exit_code == 2
    assert project.paths("jobs/a.py") == ["jobs/a.py"]
    project.write({"shop/transport.py": TIMED})
    assert project.paths() == []


def test_replaced_packs_are_dropped(project):
    for number in range(4):
        project.write({"a.py": f"x = {number}\n", "b.py": CLEAN})
        project.check()
    assert len(packs()) == 2


def test_the_number_of_packs_is_limited_and_the_largest_stays(project, analysed, monkeypatch):
    monkeypatch.setattr(folder, "_MAX_PACKS", 3)
    project.write(SMALL)
    project.check()
    for number in range(5):
        project.write({f"new{number}.py": CLEAN})
        project.check(f"new{number}.py")
    assert len(packs()) == 3
    analysed.clear()
    project.check(*SMALL, "new4.py")
    assert not analysed


def test_size_and_age_are_limited(project, monkeypatch):
    project.write(dict.fromkeys(["a.py", "b.py", "c.py"], CLEAN))
    project.check("a.py")
    (old,) = packs()
    draft = shutil.copy(old, f"{old}.123")
    for each in (old, draft):
        os.utime(each, (0, 0))
    project.check("b.py")
    assert len(list(CACHE.glob("*.looplint*"))) == 1
    monkeypatch.setattr(folder, "_MAX_BYTES", 1)
    project.check("c.py")
    assert len(packs()) == 1


def test_no_cache_neither_reads_nor_writes(project, analysed):
    project.write({"a.py": CLEAN})
    project.check("--no-cache")
    assert not CACHE.exists()
    project.check(), project.check("--no-cache")
    assert analysed == ["a.py"] * 3


@pytest.mark.parametrize("flags", [[], ["--cache-dir=out/cache"], ["--cache-dir=."], ["--cache-dir=jobs"]])
def test_git_sees_no_cache_and_clean_leaves_the_project_as_it_was(project, analysed, flags):
    def untracked():
        return subprocess.check_output(["git", "status", "--porcelain", "--untracked-files=all"])

    project.write(SMALL | {"out/.gitignore": "*.log\n"})
    subprocess.run(["git", "init", "-q"], check=True)
    files, status = sorted(Path().rglob("*")), untracked()
    project.check(*flags), project.check(*flags)
    assert len(analysed) == len(SMALL)
    assert untracked() == status
    assert project.run("clean", *flags).stderr.startswith("Removed the cache in ")
    assert sorted(Path().rglob("*")) == files
    assert project.run("clean", *flags).stderr.startswith("There is no cache in ")


def test_clean_spares_what_others_put_in_the_cache(project):
    project.write({"a.py": CLEAN})
    project.check()
    theirs = {f"{CACHE}/{name}": "mine" for name in ("notes.txt", "notes.looplint", "deep/a.txt")}
    project.write(theirs)
    project.run("clean")
    assert {each.as_posix() for each in CACHE.rglob("*") if each.is_file()} == set(theirs)


def test_a_cache_that_is_a_link_to_another_folder_takes_nothing_from_it(project):
    project.write({"a.py": CLEAN, "docs/.gitignore": "mine", "docs/index.md": "mine"})
    CACHE.symlink_to("docs")
    project.check(), project.run("clean")
    assert {each.name: each.read_text() for each in CACHE.iterdir()} == {
        ".gitignore": "mine",
        "index.md": "mine",
    }


def test_a_damaged_gitignore_is_mended_and_cleaned(project):
    project.write({"a.py": CLEAN, f"{CACHE}/.gitignore": b"\xff"})
    project.check()
    assert "/*.looplint*" in (CACHE / ".gitignore").read_text()
    project.write({f"{CACHE}/.gitignore": ""})
    project.run("clean")
    assert not CACHE.exists()


@pytest.mark.parametrize("library", keys._VERSION_FILES)
def test_the_file_that_stands_for_a_library_states_its_version(library):
    assert version(library) in Path(keys._file_of_library(library, keys._VERSION_FILES[library])).read_text()


def test_an_edit_to_looplint_during_a_run_is_noticed(project, monkeypatch, tmp_path):
    project.write({"../package/rule.py": "1"})
    monkeypatch.setattr(keys, "_PACKAGE", tmp_path / "package")
    program = keys.Program()
    assert program.is_untouched()
    project.write({"../package/rule.py": "22"})
    assert not program.is_untouched()


def test_nothing_is_kept_if_a_library_has_no_known_version(project, monkeypatch):
    monkeypatch.setattr(keys, "_VERSION_FILES", {"no_such_library": "_version.py"})
    project.write({"a.py": NO_TIMEOUT})
    assert project.codes() == ["LL301"]
    assert not CACHE.exists()


def test_a_notebook_is_kept_with_its_cells(project, analysed):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": JOB}
    project.write(SMALL | {"a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4})})
    first = project.findings("a.ipynb")
    assert [(each["code"], each["cell"]) for each in first] == [("LL301", 1)]
    assert (project.findings("a.ipynb"), analysed) == (first, ["a.ipynb"])
    project.write({"shop/transport.py": TIMED})
    assert project.findings("a.ipynb") == []


def test_an_empty_cache_dir_is_refused(project):
    assert "the path is empty" in project.refusal("--cache-dir=")
