"""looplint as users get it, away from the checkout. These tests install packages, so they are few."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest
from frontend_samples import CHECKOUT, CLEAN, NO_TIMEOUT, notebook


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def commit_everything(folder):
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "-q", "--no-verify", "-m", "Add everything", cwd=folder)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy, so that what is committed or staged in the checkout does not matter."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(CHECKOUT / "looplint", folder / "looplint", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, folder)
    commit_everything(folder)
    return folder


@pytest.fixture
def check_once_installed(project, tmp_path):
    def install_and_check(requirement):
        venv.create(tmp_path / "environment", symlinks=os.name == "posix")
        scripts = tmp_path / "environment" / ("Scripts" if os.name == "nt" else "bin")
        python = shutil.which("python", path=scripts)
        run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement)
        project.write({"shop/ping.py": NO_TIMEOUT})
        result = subprocess.run(
            [shutil.which("looplint", path=scripts), "check"], capture_output=True, text=True
        )
        return result.returncode, result.stdout

    return install_and_check


def test_a_wheel_checks_a_project(project, repository, tmp_path, check_once_installed):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", repository)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {f"looplint/audit/reports/page.{kind}" for kind in ("html", "css", "js")} <= set(
            archive.namelist()
        )
    assert check_once_installed(wheel) == (1, project.check().stdout)


def test_an_install_from_a_git_url_checks_a_project(project, repository, check_once_installed):
    assert check_once_installed(f"git+{repository.as_uri()}") == (1, project.check().stdout)


def test_the_pre_commit_hook(project, repository, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    project.configure('extend-exclude = ["vendor"]\noutput-format = "concise"')
    project.write(
        {"-d.py": NO_TIMEOUT, "vendor/lib.py": NO_TIMEOUT, "tool": f"#!/usr/bin/env python\n{NO_TIMEOUT}"}
    )
    project.write({f"clean{number}.py": CLEAN for number in range(10)})
    project.write({"a.ipynb": notebook(NO_TIMEOUT)})
    (project.root / "tool").chmod(0o755)
    commit_everything(project.root)
    result = project.python("-m", "pre_commit", "try-repo", repository, "looplint", "--all-files")
    assert result.returncode == 1, result.stdout + result.stderr
    places = [line.partition(": LL301 ")[0] for line in result.stdout.splitlines() if ": LL301 " in line]
    assert places == ["-d.py:6:9", "a.ipynb:cell 1:6:9", "tool:7:9"], result.stdout
    assert "3 findings in 13 files." in result.stdout
