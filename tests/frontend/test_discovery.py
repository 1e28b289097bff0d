"""Every file here has a syntax error, so the findings tell which files were checked."""

import os
import subprocess
from pathlib import Path

import pytest
from frontend_samples import BROKEN

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symlinks and named pipes")


def plant(project, *names):
    project.write(dict.fromkeys(names, BROKEN))


def test_a_walk_finds_python_files_once_and_in_order(project):
    plant(project, "b.py", "a/é x.py", ".hidden/c.py", "notes.txt", "folder.py/d.py")
    assert project.paths(".", "./b.py", str(project.root / "a")) == [
        ".hidden/c.py",
        "a/é x.py",
        "b.py",
        "folder.py/d.py",
    ]


def test_a_walk_skips_environments_and_tool_folders(project):
    plant(project, "app.py", "py311/lib/a.py", "conda/lib/a.py", "web/node_modules/a.py", ".tox/a.py")
    project.write({"py311/pyvenv.cfg": "", "conda/conda-meta/history": ""})
    assert project.paths() == ["app.py"]


def test_a_walk_leaves_out_what_git_does(project):
    plant(project, "a.py", "a_pb2.py", "top.py", "out/a.py", "gen/a.py", "gen/kept/a.py", "gen/lost/a.py")
    plant(project, "src/top.py", "src/b_pb2.py", "src/own_pb2.py", "src/out/a.py", "src/local.py", "local.py")
    project.write(
        {".gitignore": "# built\r\n*_pb2.py\r\n/top.py\r\nout/\r\n!out/a.py\r\ngen/*\r\n!gen/kept/\r\n"}
    )
    project.write({"src/.gitignore": b"\xef\xbb\xbflocal.py\n!own_pb2.py\n!\n[z-a]\ncaf\xe9\n"})
    subprocess.run(["git", "init", "-q"], check=True)
    seen_by_git = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "*.py"], text=True)
    assert project.paths() == seen_by_git.split()
    assert project.paths("src") == ["src/own_pb2.py", "src/top.py"]


def test_a_gitignore_above_the_repository_does_not_count(project):
    plant(project, "app.py")
    project.write({"../.gitignore": "*.py\n"})
    assert project.paths() == ["app.py"]


def test_named_paths_are_checked_despite_suffix_gitignore_and_exclude(project):
    project.configure('extend-exclude = ["vendor", "*_pb2.py"]')
    project.write({".gitignore": "out/\n"})
    plant(project, "manage", "out/lib/a.py", "vendor/lib/a.py", "vendor/lib/a_pb2.py", "b_pb2.py")
    assert project.paths() == []
    assert project.paths("manage", "out", "vendor/lib", "b_pb2.py") == [
        "b_pb2.py",
        "manage",
        "out/lib/a.py",
        "vendor/lib/a.py",
    ]


def test_force_exclude_holds_for_named_paths(project):
    project.configure('exclude = ["vendor"]')
    plant(project, "app.py", "vendor/lib/a.py")
    named = ("app.py", "vendor/lib/a.py", "vendor/lib")
    assert project.paths("--force-exclude", *named) == ["app.py"]
    project.configure('exclude = ["vendor"]\nforce-exclude = true')
    assert project.paths(*named) == ["app.py"]
    assert project.paths("--stdin-filename=vendor/new.py", input=BROKEN) == []
    assert project.paths("--no-force-exclude", *named) == ["app.py", "vendor/lib/a.py"]


def test_exclude_replaces_and_extend_exclude_adds(project):
    plant(project, "a.py", "b.py", "c.py", "dist/d.py")
    project.configure('exclude = ["a.py"]\nextend-exclude = ["b.py"]')
    assert project.paths() == ["c.py", "dist/d.py"]
    assert project.paths("--exclude=c.py,dist") == ["a.py"]
    assert project.paths("--extend-exclude", str(project.root / "dist")) == ["c.py"]


def test_paths_outside_the_working_directory(project):
    plant(project, "../other/a.py", "../other/b.py", "../other/c.py")
    assert project.paths(str(project.root.parent / "other"), "--exclude=b.py,../other/c.py") == [
        "../other/a.py"
    ]


def test_a_file_that_looks_like_a_flag(project):
    plant(project, "-d.py", "--exit-zero")
    assert project.paths("-d.py") == ["-d.py"]
    assert project.check("--exit-zero", "-d.py").exit_code == 0


def test_no_files_is_a_warning(project):
    result = project.check()
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "warning: no Python files to check\n")
    assert project.findings() == []


@posix_only
def test_a_walk_survives_link_cycles_and_pipes(project):
    plant(project, "pkg/a.py")
    Path("pkg/up").symlink_to("..")
    Path("pkg/self.py").symlink_to("self.py")
    Path("pkg/.#a.py").symlink_to("someone@host.123")
    Path("pkg/link.py").symlink_to("a.py")
    os.mkfifo("pkg/pipe.py")
    assert project.paths() == ["pkg/a.py", "pkg/link.py"]


def test_an_unreadable_folder_is_reported_and_the_walk_goes_on(project, monkeypatch):
    def denying(function):
        def guarded(path, *given, **named):
            if "locked" in Path(path).parts:
                raise PermissionError(13, "Permission denied")
            return function(path, *given, **named)

        return guarded

    plant(project, "locked/a.py", "open/a.py")
    # Permission bits would not stop a test that runs as root.
    monkeypatch.setattr(os, "scandir", denying(os.scandir))
    monkeypatch.setattr("builtins.open", denying(open))
    locked, other = project.findings()
    assert (locked["path"], locked["message"]) == ("locked", "cannot read the file: Permission denied")
    assert other["path"] == "open/a.py"
