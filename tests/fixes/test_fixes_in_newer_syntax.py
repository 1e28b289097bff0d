"""Fixes are the same where `ast` cannot read the file, or LibCST a part of it."""

import pytest
from fix_kit import WITH_RUNNER, fixed, rewritten

RETRY = """\
import time
import requests
def load():
    while True:
        try:
            return requests.post("url", timeout=5)
        except (OSError, ValueError):
            time.sleep(1)
"""
SPIN = "def wait(job):\n    while not job.done:\n        pass\n"
REJECTED = "def odd(job):\n    (a): int = 1\n    while not job.done:\n        pass\n"


def test_a_handler_gets_brackets_with_its_name():
    after = fixed(
        RETRY.replace("(OSError, ValueError)", "OSError, ValueError"), "LL201", settings=WITH_RUNNER
    )
    assert "except (OSError, ValueError) as " in after
    assert after == fixed(RETRY, "LL201", settings=WITH_RUNNER)


@pytest.mark.parametrize("rest", ["type Id = int\n", REJECTED, f"a = t'{{b}}' t''\n{REJECTED}"])
def test_an_import_is_added(rest):
    after = rewritten(SPIN + rest, "LL303", "", {}, unsafe=True).after.decode()
    assert after.startswith("import time\n")
    assert after == fixed(SPIN, "LL303") + rest


def test_a_default_goes_after_type_parameters():
    source = "def bind(names, found):\n    for name in names:\n"
    source += "        def get[T: (int, str)]():\n            return name\n        found.append(get)\n"
    assert "def get[T: (int, str)](name=name):" in fixed(source, "LL603", safe=True)
