"""Measures the CPU time and the peak memory of `looplint check` at a usual size and at ten times that.

Every rule is selected, and the code has faults throughout. Growth in line with the input is a ratio of 10.
It exits 1 if a ratio passes its limit.
"""

import argparse
import json
import re
import sys
import tempfile
import time
import tracemalloc
from contextlib import chdir
from pathlib import Path
from textwrap import indent
from unittest.mock import patch

from click.testing import CliRunner

from looplint.cli import main as looplint

MAX_RATIO = 20
IMPORTS = "import time\nimport requests\n"
LOOPS = [
    "while True:\n    try:\n        sent_N = requests.post(url, timeout=5)\n        break\n"
    "    except OSError:\n        time.sleep(1)\n",
    "for row_N in rows:\n    requests.get(row_N.url)\n",
    "cursor_N = None\nwhile True:\n    page_N = requests.get(url, params={'c': cursor_N}, timeout=5).json()\n"
    "    rows.extend(page_N['items'])\n    cursor_N = page_N['next']\n    if not cursor_N:\n        break\n",
    "left_N = 3\nwhile left_N > 0:\n    if not rows:\n        continue\n    left_N -= 1\n",
    "while not url.is_ready(N):\n    time.sleep(1)\n",
]
BRANCHES = {
    "ifs": "if reply['kind'] == N:\n    seen_N = url.handle(reply, N)\n",
    "elifs": "elif reply['kind'] == N:\n    seen = url.handle(reply, N)\n",
    "exits": "if reply['kind'] == N:\n    return N\n",
    "continues": "if reply['kind'] == N:\n    time.sleep(1)\n    continue\n",
    "trys": "try:\n    seen_N = url.handle(reply, N)\nexcept OSError:\n    print(N)\n",
    "retries": "try:\n    seen_N = url.fetch(N)\nexcept OSError:\n    time.sleep(1)\n    continue\n",
}


def numbered(templates, size):
    return [re.sub(r"N\b", str(each), templates[each % len(templates)]) for each in range(size)]


def function(name, body):
    return f"def {name}(url, rows):\n{indent(body, '    ')}"


def functions(size):
    return "".join(function(f"job_{number}", loop) for number, loop in enumerate(numbered(LOOPS, size)))


def files_in_a_project(size):
    """Each calls into the one before it."""
    calls = "from shop.part_{} import job_1 as earlier\n" + function(
        "run", "for row in rows:\n    earlier(row, rows)\n"
    )
    parts = {
        f"shop/part_{each}.py": IMPORTS + calls.format((each - 1) % size) + functions(5)
        for each in range(size)
    }
    return {"shop/__init__.py": "", **parts}


def loops_in_a_file(size):
    return {"app.py": IMPORTS + functions(size)}


def loops_in_a_class(size):
    return {
        "app.py": f"{IMPORTS}class Jobs:\n"
        + indent(functions(size).replace("(url, rows)", "(self, url, rows)"), "    ")
    }


def loops_in_a_function(size):
    return {"app.py": IMPORTS + function("run", "".join(numbered(LOOPS, size)))}


def branches_in_a_loop(branch):
    def project(size):
        opening = "reply = requests.get(url).json()\nif reply['done']:\n    break\n"
        body = indent(opening + "".join(numbered([branch], size)), "    ")
        return {"app.py": IMPORTS + function("run", f"while True:\n{body}")}

    return project


def depth_of_calls(size):
    """Each function has a loop that sends a request and calls the next one."""
    loop = "for row in rows:\n    requests.get(url)\n    level_{}(url, row)\n"
    return {
        "app.py": IMPORTS + "".join(function(f"level_{each}", loop.format(each + 1)) for each in range(size))
    }


SHAPES = {
    "files in a project": (files_in_a_project, 30),
    "loops in a file": (loops_in_a_file, 50),
    "loops in a class": (loops_in_a_class, 50),
    "loops in a function": (loops_in_a_function, 10),
    **{f"{name} in a loop": (branches_in_a_loop(branch), 30) for name, branch in BRANCHES.items()},
    "depth of calls": (depth_of_calls, 10),
}
CHECK = "check --isolated --no-cache --jobs 1 --select ALL --exit-zero --output-format json"


def check():
    """The CPU seconds of one run, and its findings."""
    start = time.process_time()
    result = CliRunner().invoke(looplint, CHECK.split(), catch_exceptions=False)
    seconds = time.process_time() - start
    codes = [each["code"] for each in json.loads(result.stdout)]
    if result.exit_code or not codes or "LL001" in codes:
        sys.exit(f"the code was not checked: {result.output}")
    return seconds, len(codes)


def measure(files, rounds):
    """The least CPU time, the peak of what Python allocates in MB, and the number of findings."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, text in {"pyproject.toml": "", **files}.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        seconds, findings = min(check() for _ in range(rounds))
        tracemalloc.start()
        with patch("looplint.collector.keep_freed_memory"):  # its one large block would hide all else
            check()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    return seconds, peak / 1e6, findings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="measure only the shapes that have one of these in their name"
    )
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    measure(loops_in_a_file(5), 1)  # imports are no part of it
    missed = []
    for name, (project, size) in SHAPES.items():
        if not any(word in name for word in given.words or [""]):
            continue
        small, large = (measure(project(each), given.rounds) for each in (size, 10 * size))
        slower, larger = large[0] / small[0], large[1] / small[1]
        print(
            f"{name}, {size} to {10 * size}: {small[0]:.2f} to {large[0]:.2f} s, {slower:.1f} times; "
            f"{small[1]:.1f} to {large[1]:.1f} MB, {larger:.1f} times; {small[2]} to {large[2]} findings",
            flush=True,
        )
        missed += [name] if max(slower, larger) > MAX_RATIO else []
    print(f"past the limit of {MAX_RATIO}: {', '.join(missed) or 'none'}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
