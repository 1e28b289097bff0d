"""Sources with known findings, and other things that the tests of the front end share."""

import json
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

CLEAN = "def total(rows):\n    return sum(row.price for row in rows)\n"
BROKEN = "def total(rows:\n    return sum(rows)\n"

# LL301 at 6:9
NO_TIMEOUT = """\
import requests


def ping(urls):
    for url in urls:
        requests.get(url)
"""

# LL201 at 7:5
ENDLESS_RETRY = """\
import time

import requests


def send(url, order):
    while True:
        try:
            return requests.post(url, json=order, timeout=5)
        except requests.RequestException:
            time.sleep(3)
"""


def ping_with(statement):
    """NO_TIMEOUT with another statement in the loop."""
    return NO_TIMEOUT.replace("requests.get(url)", statement)


def notebook(*cells, metadata=None, **style):
    """As Jupyter saves it. A string is a code cell."""
    whole = [code_cell(each.splitlines(keepends=True)) if isinstance(each, str) else each for each in cells]
    document = {"cells": whole, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **style}) + "\n"


def code_cell(source, **metadata):
    output = {"name": "stdout", "output_type": "stream", "text": ['"source": ["while True: pass"] é\n']}
    return {
        "cell_type": "code",
        "execution_count": 1,
        "metadata": metadata,
        "outputs": [output],
        "source": source,
    }
