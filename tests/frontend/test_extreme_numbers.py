"""A number that no sum can hold is unknown. It is never an internal error, in a check, a fix or the audit."""

import json

import pytest

LOOPS = """\
import asyncio, time, requests
def pause(rows):
    for row in rows:
        requests.get(row, timeout=N)
        time.sleep(N)
def serve(stop):
    while not stop.is_set():
        work()
        time.sleep(N)
def send(url, tries=N):
    for attempt in range(N):
        try:
            return requests.post(url, timeout=N)
        except OSError:
            time.sleep(N)
def resend(url):
    for attempt in range(1, N, N):
        try:
            return send(url)
        except OSError:
            time.sleep(1)
def count(url, limit=N):
    used = N
    while used < 3 or used < limit:
        used += N
        requests.get(url, timeout=1)
async def wait(job):
    async with asyncio.timeout(1):
        while not job.done():
            await asyncio.sleep(N)
"""
EXTREMES = {
    "infinite": "1e999",
    "largest": "1e308",
    "tiny": "1e-320",
    "long": "9" * 400,
    "unprintable": "0x" + "f" * 5000,
}


@pytest.mark.parametrize("number", EXTREMES.values(), ids=EXTREMES)
def test_loops_are_checked_audited_and_fixed(project, number):
    project.write({"app.py": LOOPS.replace("N", number)})
    audit = project.run("audit", "--jobs=1", "--output-format=json")
    assert (audit.exit_code, len(json.loads(audit.stdout)["loops"])) == (0, 6)
    assert "LL001" not in project.codes("--select=ALL", "--fix", "--unsafe-fixes")


COUNTING = """\
import time, requests
def walk(rows):
    at = N
    while at < len(rows):
        if rows[at] == N or at > N:
            continue
        at += N
        use(rows[at], rows[at + N])
def neighbours(rows):
    for at in range(N, len(rows) + N):
        use(rows[at + N])
def give_up(job):
    while True:
        failures = N
        if not job.step():
            failures += N
        if failures == N:
            return
def gather(rows):
    batch = []
    for row in rows:
        batch.append(row)
        if len(batch) == N:
            send(batch)
            batch = []
def close(base):
    for page in range(9):
        for issue in requests.get(base, params={"page": page, "state": N}, timeout=1).json():
            requests.patch(f"{base}/{issue['id']}", json={"state": N}, timeout=1)
def listen(broker):
    drops, delay = 0, 0.5
    while True:
        try:
            broker.connect()
        except OSError:
            drops += N
            time.sleep(delay)
            if drops > 10:
                delay *= 2
def back_off(url):
    tries = 0
    while tries < N:
        try:
            return requests.get(url, timeout=1)
        except OSError:
            tries += 1
            time.sleep(N ** tries)
"""


@pytest.mark.parametrize("number", EXTREMES.values(), ids=EXTREMES)
def test_indexes_counters_and_sizes_are_checked_and_fixed(project, number):
    project.write({"app.py": COUNTING.replace("N", number)})
    assert project.run("audit", "--jobs=1").exit_code == 0
    assert "LL001" not in project.codes("--select=ALL", "--fix", "--unsafe-fixes")


@pytest.mark.parametrize("number", ["9" * 400, "10**400"], ids=["literal", "power"])
def test_a_vast_range_is_still_endless(project, number):
    loop = f"for _ in range({number}):\n    if job.step():\n        break\n"
    project.write({"app.py": loop})
    assert any("an endless range" in each["message"] for each in project.findings("--select=ALL"))
