"""Whatever the disk, the streams or the user do, a run ends with a status and no traceback."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from frontend_samples import NO_TIMEOUT

from looplint import reports

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a shell, named pipes and signals")
FIX = ("--fix", "--unsafe-fixes")


def in_shell(line):
    script = f'looplint() {{ "$0" -m looplint "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("line", "status", "told"),
    [
        ("looplint rule LL101 >&-", 0, ""),
        ("looplint check --exit-zero 2>&-", 0, ""),
        ("looplint check - <&-", 2, "error: standard input is closed\n"),
        ("mkdir a; cd a; rmdir ../a; looplint check", 2, "error: the working folder no longer exists\n"),
    ],
)
def test_a_missing_stream_or_folder(project, line, status, told):
    result = in_shell(line)
    assert (result.returncode, result.stderr) == (status, told)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("args", ["--help", "check", "check --diff --unsafe-fixes"])
def test_a_full_disk_behind_standard_output(project, args):
    project.write({"a.py": NO_TIMEOUT})
    result = in_shell(f"looplint {args} >/dev/full")
    assert result.returncode == 2
    assert result.stderr == f"error: cannot write to standard output: {os.strerror(errno.ENOSPC)}\n"


def test_a_fix_that_does_not_fit_on_the_disk_leaves_the_file_whole(project):
    project.write({"a.py": NO_TIMEOUT})
    result = in_shell("ulimit -f 0; looplint check --fix --unsafe-fixes")
    assert result.returncode == 2
    assert result.stderr.startswith(f"error: cannot write a.py: {os.strerror(errno.EFBIG)}\n")
    assert Path("a.py").read_text() == NO_TIMEOUT
    assert not list(project.root.glob(".looplint-*"))


@pytest.mark.parametrize("command", ["check", "audit"])
@pytest.mark.parametrize(
    ("path", "cause"),
    [("a.py/report", "Not a directory"), (".", "Is a directory"), ("", "is empty"), ("a.py", "source code")],
)
def test_a_bad_place_for_the_report(project, command, path, cause):
    project.write({"a.py": NO_TIMEOUT})
    result = project.run(command, "-o", path)
    assert (result.exit_code, Path("a.py").read_text()) == (2, NO_TIMEOUT)
    assert cause in result.stderr


def test_no_named_pipe_is_opened(project):
    project.write({"a.py": f"{NO_TIMEOUT}        helper.ping()\nimport helper\n"})
    for name in ("pyproject.toml", ".gitignore", "helper.py", "models.py", "requirements.txt", "b.ipynb"):
        os.mkfifo(name)
    result = project.python("-m", "looplint", "check", "--output-format=concise", ".", "helper.py")
    first, second = result.stdout.splitlines()
    assert first.startswith("a.py:6:9: LL301")
    assert second == "helper.py:1:1: LL001 cannot read the file: it is a pipe, a socket or a device"


def test_links_that_lead_in_a_circle(project):
    project.write({"a.py": f"from ring import ping\n{NO_TIMEOUT}        ping()\n"})
    for name in ("ring", "ring.py", "pyproject.toml"):
        Path(name).symlink_to(name)
    ordinary, circular = project.findings(".", "ring.py")
    assert (ordinary["code"], circular["code"]) == ("LL301", "LL001")
    assert os.strerror(errno.ELOOP) in circular["message"]


def test_unreadable_settings_are_not_passed_over(project, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied")

    project.configure("")
    monkeypatch.setattr(Path, "read_bytes", refuse)  # permissions do not hold for root
    assert project.refusal() == "error: pyproject.toml: cannot read the file: Permission denied\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(project):
    name = os.fsdecode(b"caf\xe9 1.py")
    project.write({name: NO_TIMEOUT})
    for output_format in reports.FORMATS:
        assert project.check("--output-format", output_format, "-o", "report").exit_code == 1
        assert "LL301" in Path("report").read_text("utf-8")
    assert project.paths() == [name]
    assert project.run("audit", "-o", "audit.html").exit_code == 0
    assert project.run("baseline").exit_code == 0
    assert project.paths("--baseline=looplint-baseline.jsonl") == []
    assert project.check(*FIX).exit_code == 0


# Each presses Ctrl-C at one moment of a run.
INTERRUPTIONS = {
    "at start-up": "sys.addaudithook(lambda event, it: event == 'import' and it[0] == 'click' and press())",
    "while a worker starts": "os.register_at_fork(after_in_child=press)",
    "in a finalizer": "os.fsync = lambda _: type('Doomed', (), {'__del__': press})(); flags = ['baseline']",
    "while a fix is saved": "os.fsync = press",
    "at exit": "atexit.register(press); flags = ['check', '--exit-zero', '--output-format=json']",
}
INTERRUPTED_LOOPLINT = """\
import atexit, os, signal, sys
from looplint.__main__ import run

def press(*_):
    os.killpg(0, signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
flags = ["check", "--fix", "--unsafe-fixes"]
{}
sys.argv[1:] = [*flags, "--jobs=2"]
run()
"""


@pytest.mark.parametrize("moment", INTERRUPTIONS)
def test_ctrl_c(project, moment):
    """Workers share the pipes, so the run returns only once they have all gone."""
    names = [f"m{number}.py" for number in range(9)]
    project.write(dict.fromkeys(names, NO_TIMEOUT))
    script = INTERRUPTED_LOOPLINT.format(INTERRUPTIONS[moment])
    result = project.python("-c", script, start_new_session=True)
    assert (result.returncode, result.stderr) == (128 + signal.SIGINT, "")
    assert {Path(name).read_text() for name in names} == {NO_TIMEOUT}
    assert moment == "in a finalizer" or not list(project.root.glob(".looplint-*"))
