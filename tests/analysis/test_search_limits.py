"""The limits that keep the work for one loop in line with its size."""

from cProfile import Profile
from textwrap import indent

import pytest

from looplint.analysis.facts.retry.failures import MAX_HANDLERS
from looplint.analysis.signs.prospects import MAX_HELPERS
from looplint.inspection import inspect_source
from looplint.rules import RULES


def codes_in(text, tmp_path, *selected):
    findings, _ = inspect_source(text, str(tmp_path / "app.py"), selected)
    return [each.code for each in findings]


@pytest.mark.parametrize(("before", "expected"), [(MAX_HANDLERS - 1, ["LL202"]), (MAX_HANDLERS, [])])
def test_the_first_handlers_of_a_loop_are_judged(tmp_path, before, expected):
    paused = (
        "        try:\n            requests.head(url, timeout=5)\n"
        "        except requests.ConnectionError:\n            time.sleep(1)\n            continue\n"
    )
    hot = (
        "        try:\n            return requests.get(url, timeout=5)\n"
        "        except requests.ConnectionError:\n            pass\n"
    )
    text = (
        f"import time\nimport requests\ndef fetch(url):\n    for attempt in range(5):\n{paused * before}{hot}"
    )
    assert codes_in(text, tmp_path, "LL202") == expected


@pytest.mark.parametrize(
    ("others", "is_direct", "expected"),
    [(MAX_HELPERS - 2, False, ["LL301"]), (MAX_HELPERS - 1, False, []), (2 * MAX_HELPERS, True, ["LL301"])],
)
def test_a_level_of_calls_is_followed_while_it_has_room(tmp_path, others, is_direct, expected):
    calls = [f"note_{number}(url)" for number in range(others)] + ["send(url)" if is_direct else "sync(url)"]
    text = "import requests\n" + "".join(
        f"def note_{number}(url):\n    print(url)\n" for number in range(others)
    )
    text += "def send(url):\n    requests.get(url)\ndef sync(url):\n    send(url)\n"
    text += "def run(urls):\n    for url in urls:\n" + "".join(f"        {each}\n" for each in calls)
    assert codes_in(text, tmp_path, "LL301") == expected


@pytest.mark.parametrize("link", [".filter(1)", ".query", ".rows.filter(1)", ".query(rows).get(rows)"])
def test_a_long_chain_that_leads_back_to_its_variable_is_checked(tmp_path, link):
    """If each link doubled the work, this would never end."""
    loop = "    for url in urls:\n        rows.note(url)\n        requests.get(url)\n"
    text = f"import requests\nimport tortoise\ndef run(rows, urls):\n    rows = rows{link * 60}\n{loop}"
    assert codes_in(text, tmp_path, "LL301") == ["LL301"]


def calls_to_check(branch, count, tmp_path):
    body = "".join(indent(branch.replace("N", str(number)), " " * 8) for number in range(count))
    opening = "        reply = requests.get(url).json()\n        if reply['done']:\n            break\n"
    text = f"import time\nimport requests\ndef run(url):\n    while True:\n{opening}{body}"
    with Profile() as profile:
        assert codes_in(text, tmp_path, *RULES)
    return sum(each.callcount for each in profile.getstats())


@pytest.mark.parametrize(
    "branch",
    [
        "if reply['kind'] == N:\n    return N\n",
        "try:\n    seen_N = url.fetch(N)\nexcept OSError:\n    time.sleep(1)\n    continue\n",
    ],
)
def test_the_calls_made_grow_in_line_with_the_branches(tmp_path, branch):
    calls_to_check(branch, 1, tmp_path)  # imports are no part of it
    few, many = (calls_to_check(branch, count, tmp_path) for count in (MAX_HANDLERS, 4 * MAX_HANDLERS))
    assert many < 4.2 * few
