import os
import signal
import subprocess
import sys
from itertools import pairwise

import pytest
from frontend_samples import BROKEN, CLEAN, ENDLESS_RETRY, NO_TIMEOUT

from looplint.workers import run_in_workers

FILES = {f"m{number:02}.py": BROKEN for number in range(40)}

# looplint with an analysis that fails as the file asks it to.
FRAGILE_LOOPLINT = """\
import os
import threading

from looplint import cli, inspection

sound_analysis = inspection.inspect_source


class Panic(BaseException):
    pass


def fragile_analysis(text, *others):
    if text == "raise":
        raise KeyError("lost")
    if text == "panic":
        raise Panic("native")
    if text == "die":
        os._exit(70)
    if text == "hang":
        print("hanging", flush=True)
        threading.Event().wait()
    return sound_analysis(text, *others)


inspection.inspect_source = fragile_analysis
if __name__ == "__main__":
    cli.main()
"""


@pytest.fixture
def fragile(project):
    project.write({"../fragile.py": FRAGILE_LOOPLINT, **FILES})
    return ["../fragile.py", "check", "--output-format=concise", "--exit-zero"]


def reported(result):
    return [line.partition(":")[0] for line in result.stdout.splitlines()]


def test_the_number_of_jobs_does_not_change_the_report(project):
    sources = [NO_TIMEOUT, CLEAN, ENDLESS_RETRY, BROKEN]
    project.write({name: sources[number % 4] for number, name in enumerate(FILES)})
    pooled = project.python("-m", "looplint", "check", "--jobs=3")
    assert (pooled.returncode, pooled.stderr) == (
        1,
        "30 findings in 40 files.\n`--fix --unsafe-fixes` can mend 20.\n",
    )
    assert pooled.stdout == project.check().stdout


@pytest.mark.parametrize("jobs", ["--jobs=1", "--jobs=2"])
def test_an_internal_error_names_the_file_and_spares_the_others(project, fragile, jobs):
    project.write({"m03.py": "raise", "m20.py": "panic"})
    result = project.python(*fragile, jobs)
    assert result.returncode == 2
    assert reported(result) == sorted(set(FILES) - {"m03.py", "m20.py"})
    raised, panicked, summary = result.stderr.splitlines()
    assert raised.startswith("error: internal error while checking m03.py: KeyError: 'lost' (at looplint/")
    assert panicked.startswith("error: internal error while checking m20.py: Panic: native")
    assert summary == "38 findings in 38 files; 2 could not be checked."


def test_a_file_that_kills_its_worker_is_named(project, fragile):
    culprits = ["m00.py", "m01.py", "m39.py"]
    project.write(dict.fromkeys(culprits, "die"))
    result = project.python(*fragile, "--jobs=2")
    assert result.returncode == 2
    assert reported(result) == sorted(set(FILES) - set(culprits))
    assert result.stderr.splitlines()[:-1] == [
        f"error: internal error while checking {name}: the process that was checking it died"
        for name in culprits
    ]


@pytest.fixture
def start_hanging(project, fragile):
    started = []

    def start(jobs):
        project.write({"m20.py": "hang"})
        process = subprocess.Popen(
            [sys.executable, *fragile, jobs],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell's background job, which a test run may be, is born deaf to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert process.stdout.readline() == "hanging\n"
        return process

    if os.name != "posix":
        pytest.skip("needs process groups")
    yield start
    for process in started:
        if not process.stdout.closed:
            os.killpg(process.pid, signal.SIGKILL)


# Workers share the pipes, so `communicate` returns only once they have all gone.


@pytest.mark.parametrize("jobs", ["--jobs=1", "--jobs=2"])
def test_ctrl_c_ends_the_run_and_its_workers_quietly(start_hanging, jobs):
    process = start_hanging(jobs)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=120) == ("", "")
    assert process.returncode == 130


def test_workers_do_not_outlive_a_killed_run(start_hanging):
    process = start_hanging("--jobs=2")
    process.kill()
    assert process.communicate(timeout=120)[0] == ""


def pid_unless_fatal(number):
    if number in (4, 5):
        os._exit(70)
    return os.getpid()


def test_every_item_is_answered_once_and_mostly_beside_its_neighbours():
    results = list(run_in_workers(pid_unless_fatal, 200, 3))
    assert sorted(number for number, _ in results) == list(range(200))
    pids = [pid for _, pid in sorted(results, key=lambda each: each[0])]
    assert [number for number, pid in enumerate(pids) if pid is None] == [4, 5]
    # Each change of hands halves a stretch, so there are few.
    assert sum(one != other for one, other in pairwise(pids)) < 50
