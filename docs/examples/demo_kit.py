"""What the four examples share: their flags, their store, their HTTP client and their live figures."""

import argparse
import json
import logging
import math
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from looplint.runner import Metrics, Monitor, RunnerError, Stop, Store, Watchdog

# The services are on loopback, where a proxy from the environment could not reach them.
_http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def flags(description: str | None, *, speed: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--speed",
        type=_speed,
        default=speed,
        help=f"divide every time by this; 1 is real (default {speed:g})",
    )
    parser.add_argument("--store", help="a SQLite file or a Redis URL (default: a temporary file)")
    parser.add_argument("--metrics-port", type=int, help="serve Prometheus metrics on this loopback port")
    parser.add_argument("--verbose", action="store_true", help="also log every batch and retry")
    return parser


def _speed(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number above 0, not {text}")
    return float(text)


def say(text: object) -> None:
    sys.stdout.write(f"{text}\n")  # one write, so that threads and processes do not mix their lines
    sys.stdout.flush()


class _OneLine(logging.Formatter):
    """The failures here are staged, so their tracebacks would only bury the figures."""

    def format(self, record: logging.LogRecord) -> str:
        return f"  {record.levelname.lower()}: {record.getMessage()}"


@contextmanager
def demo(options: argparse.Namespace) -> Iterator[tuple[Store, Path]]:
    """Set up logging, and give the store and a scratch folder. `options.store` then names the store."""
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(_OneLine())
    logging.basicConfig(level=logging.INFO if options.verbose else logging.WARNING, handlers=[handler])
    with tempfile.TemporaryDirectory() as scratch:
        options.store = options.store or str(Path(scratch, "runner.sqlite3"))
        try:
            with _open_store(options.store) as store:
                yield store, Path(scratch)
        except RunnerError as error:
            raise SystemExit(f"error: {error}") from error


def _open_store(location: str) -> Store:
    try:
        return Store(location)
    except (ValueError, ImportError) as error:
        raise SystemExit(f"error: --store: {error}") from error


@contextmanager
def live_figures(options: argparse.Namespace, *monitors: Monitor, seconds: float = 1.0) -> Iterator[None]:
    """Print the monitors every so often, watch them for trouble, and export them if asked to."""
    finished = Stop()

    def show() -> None:
        while not finished.wait(seconds):
            say("\n".join(f"  {monitor.report()}" for monitor in monitors))

    with ExitStack() as stack:
        for monitor in monitors:
            stack.enter_context(Watchdog(monitor, heartbeat=180))
        if options.metrics_port is not None:
            metrics = stack.enter_context(Metrics(*monitors, port=options.metrics_port))
            say(f"metrics: http://127.0.0.1:{metrics.port}/metrics")
        printer = threading.Thread(target=show)
        printer.start()
        stack.callback(printer.join)
        stack.callback(finished.set)
        yield


def call_json(url: str, body: object = None) -> Any:
    """GET, or POST if there is a body."""
    data = None if body is None else json.dumps(body).encode()
    with _http.open(url, data, timeout=5) as reply:
        return json.load(reply)


def is_temporary(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code == 429 or error.code >= 500
    return isinstance(error, OSError)
