"""The four systems in docs/examples, run as a user would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from runner_kit import EXAMPLES, PATIENCE, FlakyShop

import looplint.runner


def output_of(process):
    output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, errors) == (0, ""), output
    return output


def test_order_sync(spawn):
    output = output_of(spawn(EXAMPLES / "order_sync.py"))
    assert re.findall(r"run \d: order-sync \[(\w+).*?done=(\d+)", output) == [
        ("quota", "1950"),
        ("quota", "2000"),
        ("done", "550"),
    ]
    assert "is set aside" in output and "order-sync [running" in output
    assert "4500 orders reached the warehouse, 0 of them twice" in output


def test_notification_queue(spawn):
    output = output_of(spawn(EXAMPLES / "notification_queue.py", "--users", 150, "--speed", 30))
    assert "breaker 'notify-endpoint' opened" in output and "notifications [running" in output
    assert re.search(r"dead letter welcome-13 after try \d: HTTPError: HTTP Error 400", output)
    # A job may meet the staged failures on all six tries, and is then a dead letter too.
    dead = len(re.findall(r"^dead letter", output, re.MULTILINE))
    notified = int(re.search(r"(\d+) users were notified, 0 of them twice", output)[1])
    assert dead < 5 and 150 - dead <= notified <= 149


@pytest.mark.parametrize(
    ("script", "first_flags", "later_flags", "total"),
    [("order_sync.py", [], [], 1500), ("notification_queue.py", ["--users", 13], ["--users", 0], 13)],
)
def test_sigterm_stops_an_example_and_the_next_start_goes_on(spawn, script, first_flags, later_flags, total):
    with FlakyShop(orders=1500, fail_every=10**6, latency=0) as shop:
        command = [EXAMPLES / script, "--shop", shop.url, "--store", "kept.sqlite3"]
        with shop._lock:  # the shop answers nothing until the signal is on its way
            process = spawn(*command, *first_flags)
            assert "[running" in process.stdout.readline()
            process.terminate()
        assert "[stopped" in output_of(process)
        assert len(shop.effects) < total
        output_of(spawn(*command, *later_flags))
    assert (len(shop.effects), shop.repeats) == (total, 0)


def test_unpaid_orders(spawn):
    output = output_of(spawn(EXAMPLES / "unpaid_orders.py"))
    by_queue, by_sweep = map(
        int, re.search(r"(\d+) closed by the queue, (\d+) by the sweep", output).groups()
    )
    assert by_queue + by_sweep == 200 and by_sweep >= 20
    assert "100 paid, 0 still unpaid" in output and "stock is 900, and should be 900" in output
    assert "stopped by: kill switch" in output and "sweep_size=" in output and "backlog=" in output


@pytest.mark.parametrize("script", ["order_sync", "notification_queue", "unpaid_orders", "timer_service"])
def test_an_unsupported_store_is_named_in_one_line(spawn, script):
    process = spawn(EXAMPLES / f"{script}.py", "--store", "postgres://shop")
    _, errors = process.communicate(timeout=PATIENCE)
    cause = "location must be a file's path or a Redis URL, not a postgres:// URL"
    assert (process.returncode, errors) == (1, f"error: --store: {cause}\n")


def test_timer_service(spawn):
    output = output_of(spawn(EXAMPLES / "timer_service.py"))
    holders = set(re.findall(r"instance (\d+) sent invoices under token (\d+)", output))
    assert len(holders) == len({token for _, token in holders}) >= 2, "one holder a token, and a takeover"
    assert re.search(r"health-check \[stopped.* done=[1-9]\d* failed=0", output)
    assert re.search(r"refresh-prices \[stopped.* failed=[1-9]", output)
    assert re.search(r"slow-report \[stopped.* skipped=[1-9]", output)


@pytest.mark.parametrize(
    "folder", [EXAMPLES, Path(looplint.runner.__file__).parent], ids=["examples", "runner"]
)
def test_looplint_finds_nothing(folder):
    result = subprocess.run(
        [sys.executable, "-m", "looplint", "check", folder], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{len(list(folder.glob('*.py')))} files" in result.stdout + result.stderr
