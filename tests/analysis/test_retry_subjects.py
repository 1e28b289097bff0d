import pytest
from markdown_suites import findings_in

_RETRY = """
import time

import requests


def run(job):
    while True:
        try:
            {}
            {}
            break
        except Exception:
            time.sleep(1)
"""


@pytest.mark.parametrize(
    ("first", "second", "subject"),
    [
        ("job.prepare()", "requests.get(job.url, timeout=5)", "`requests.get(...)`"),
        ("job.prepare()", "job.upload()", "`job.upload()`"),
        ("print(job)", "job.render()", "`job.render()`"),
        ("job.prepare()", "job.render()", "the `try` block"),
    ],
)
def test_a_call_is_named_only_if_it_stands_out(first, second, subject):
    [finding] = findings_in(_RETRY.format(first, second), {"LL201"})
    assert finding.message == f"{subject} is retried for ever while it fails"
