import itertools
import logging
import random
import sys
import threading
from contextlib import suppress

import pytest
from runner_kit import cancel_during, failing

from looplint.runner import (
    BatchJob,
    Checkpoint,
    Exhausted,
    Lease,
    LeaseLost,
    Stop,
    StoreError,
    paginate,
    retry,
)


class Copy:
    """A source of numbers, a sink that can fail, and jobs between the two."""

    def __init__(self, form, store, count, page_size=10):
        self.rows = list(range(count))
        self.batches = []
        self.before_write = lambda batch: None
        self._form, self._store, self._page_size = form, store, page_size

    @property
    def written(self):
        return [row for batch in self.batches for row in batch]

    def by_token(self, **options):
        def fetch(start):
            end = start + self._page_size
            return {"rows": self.rows[start:end], "next": end if end < len(self.rows) else None}

        fetch = self._form.function(fetch)
        return paginate(
            fetch, start=0, cursor=lambda page: page["next"], items=lambda page: page["rows"], **options
        )

    def by_offset(self):
        return paginate(
            self._form.function(lambda start: self.rows[start : start + self._page_size]), offset=0
        )

    def write(self, batch):
        assert list(batch) == [str(row) for row in batch.values()]
        self.before_write(list(batch.values()))
        self.batches.append(list(batch.values()))

    def run(self, **options):
        """A new job each time, so that only the store carries anything over."""
        usual = {
            "pages": self.by_token(),
            "write": self._form.function(self.write),
            "key": str,
            "batch_size": 4,
        }
        return self._form.run(BatchJob("copy", store=self._store, **{**usual, **options}))

    def fail_on(self, *rows):
        self.before_write = lambda batch: set(rows) & set(batch) and failing(OSError("sink is down"))()


def test_batches_are_independent_of_pages_and_the_tail_is_flushed(form, store, caplog):
    caplog.set_level(logging.INFO)
    copy = Copy(form, store, 23)
    report = copy.run(batch_size=7)
    assert copy.batches == [list(range(start, min(start + 7, 23))) for start in (0, 7, 14, 21)]
    assert (report.outcome, report.done) == ("done", 23)
    assert len(caplog.messages) == 5 and caplog.messages[-1] == str(report)


def test_a_quota_that_falls_mid_page_skips_nothing_and_restarts_with_each_run(form, store):
    copy = Copy(form, store, 30)
    reports = [copy.run(quota=13) for _ in range(3)]
    assert [(report.outcome, report.done) for report in reports] == [
        ("quota", 13),
        ("quota", 13),
        ("done", 4),
    ]
    assert copy.written == copy.rows


def test_a_page_that_shifted_between_runs_loses_nothing(form, sqlite):
    copy = Copy(form, sqlite, 10)
    copy.run(quota=4)
    del copy.rows[:2]
    copy.run()
    assert copy.written == list(range(10))


class Crash(BaseException):
    pass


@pytest.mark.parametrize("seed", range(25))
def test_the_checkpoint_never_gets_ahead_whatever_the_sizes_and_crashes(form, sqlite, seed):
    dice = random.Random(seed)
    copy = Copy(form, sqlite, dice.randrange(40), page_size=dice.randint(1, 12))
    copy.before_write = lambda batch: dice.random() < 0.3 and failing(dice.choice([Crash, OSError])())()
    pages = dice.choice([copy.by_token(), copy.by_offset()])
    checkpoint = Checkpoint("copy", store=sqlite)
    for _ in range(500):
        quota, before = dice.randint(1, 15), len(copy.written)
        with suppress(Crash, Exhausted):
            report = copy.run(pages=pages, batch_size=dice.randint(1, 12), quota=quota, max_failures=1)
            assert report.done == len(copy.written) - before <= max(quota, 12)
            if report.outcome in ("done", "partial"):
                break
    set_aside = [row for batch in checkpoint.load()["set_aside"] for row in batch.values()]
    assert sorted(copy.written + set_aside) == copy.rows


def test_by_default_a_failed_batch_ends_the_run_and_is_repeated(form, store):
    copy = Copy(form, store, 12)
    copy.fail_on(5)
    with pytest.raises(Exhausted, match=r"batch 2 failed.*max_failures=0.*sink is down") as caught:
        copy.run()
    assert isinstance(caught.value.__cause__, OSError)
    copy.fail_on()
    assert copy.run().done == 8
    assert copy.written == copy.rows


def test_failed_batches_within_the_budget_are_set_aside_for_the_next_run(form, store):
    copy = Copy(form, store, 20)
    copy.fail_on(0, 9)
    options = {"max_failures": 2, "snapshot": lambda previous: previous is None}
    options["pages"] = lambda is_first: copy.by_token() if is_first else paginate(lambda _: [], offset=0)
    report = copy.run(**options)
    assert (report.outcome, report.done, report.failed, report.gauges) == ("partial", 12, 8, {"set_aside": 8})
    copy.fail_on(9)
    assert copy.run(**options).outcome == "partial"
    copy.fail_on()
    assert copy.run(**options).outcome == "done"
    assert sorted(copy.written) == copy.rows


def test_a_bad_batch_cannot_use_up_every_runs_quota(form, sqlite):
    copy = Copy(form, sqlite, 12)
    copy.fail_on(0)
    for _ in range(3):
        copy.run(quota=4, max_failures=1)
    assert copy.written == copy.rows[4:]


def test_a_failed_batch_that_cannot_be_set_aside_is_not_passed_over(form, sqlite):
    copy = Copy(form, sqlite, 0)
    copy.rows = [b"bytes"]
    copy.fail_on(b"bytes")
    with pytest.raises(TypeError, match="cannot be stored as JSON"):
        copy.run(max_failures=1)
    copy.fail_on()
    assert (copy.run().outcome, copy.written) == ("done", [b"bytes"])


def test_a_page_cap_raises_but_each_run_gets_further(form, sqlite):
    copy = Copy(form, sqlite, 30)
    with pytest.raises(Exhausted, match="max_pages=2"):
        copy.run(pages=copy.by_token(max_pages=2), batch_size=100)
    assert copy.run(pages=copy.by_token(max_pages=2), batch_size=100).outcome == "done"
    assert copy.written == copy.rows


def test_a_pass_ends_on_its_snapshot_while_the_source_grows(form, store):
    copy = Copy(form, store, 10)
    copy.before_write = lambda batch: copy.rows.extend(range(len(copy.rows), len(copy.rows) + 5))
    options = {
        "snapshot": form.function(lambda previous: [previous[1] if previous else 0, len(copy.rows)]),
        "pages": lambda span: paginate(lambda at: copy.rows[at : min(at + 3, span[1])], offset=span[0]),
    }
    assert [copy.run(quota=8, **options).outcome for _ in range(2)] == ["quota", "done"]
    assert copy.written == list(range(10))
    copy.run(**options)
    assert copy.written == list(range(25))


def test_the_set_of_shards_is_fixed_when_a_pass_begins(form, sqlite):
    copy, shards = Copy(form, sqlite, 0), ["a", "b"]
    options = {
        "shards": lambda: shards,
        "pages": lambda shard: paginate(lambda at: [f"{shard}{n}" for n in range(3)][at:], offset=0),
    }
    copy.run(quota=4, **options)
    shards[:] = ["c"]
    assert copy.run(**options).outcome == "done"
    assert copy.written == ["a0", "a1", "a2", "b0", "b1", "b2"]


def test_a_repeated_key_is_written_once_and_counted(form, sqlite):
    copy = Copy(form, sqlite, 0, page_size=3)
    copy.rows = [1, 1, 2, 2, 3]
    assert (copy.run().skipped, copy.written) == (2, [1, 2, 3])


def test_a_key_that_is_missing_is_refused(form, sqlite):
    with pytest.raises(TypeError, match="key must return"):
        Copy(form, sqlite, 3).run(key=lambda row: None)


def test_a_stop_ends_the_run_after_the_current_batch(form, sqlite):
    copy, stop = Copy(form, sqlite, 20), Stop()
    copy.before_write = lambda batch: stop.set()
    report = copy.run(stop=stop)
    assert (report.outcome, report.done) == ("stopped", 4)
    copy.run()
    assert copy.written == copy.rows


def test_a_stop_during_a_retry_is_no_failure(form, sqlite):
    copy = Copy(form, sqlite, 4)
    write = retry(on=OSError, backoff=3600)(form.function(failing(OSError())))
    report = copy.run(write=write, stop=Stop(kill_switch=lambda: form.clock.elapsed >= 2))
    assert (report.outcome, report.failed, report.retried) == ("stopped", 0, 1)
    assert copy.run().done == 4


def test_a_slow_batch_is_warned_about(form, sqlite, caplog):
    copy = Copy(form, sqlite, 8)
    copy.before_write = lambda batch: form.clock.advance(batch[0] + 2)
    assert copy.run(slow_batch=5).seconds_per_item == 1
    assert caplog.messages == ["copy: batch 2 was slow: 4 items in 6.00 s (slow_batch=5)"]


def test_with_a_lease_only_one_instance_runs(form, store):
    copy, rival, stolen = Copy(form, store, 4), Lease("copy", store=store), []

    def write(batch):
        yield 20
        stolen.append(rival.acquire())

    assert copy.run(write=form.function(write), lease=Lease("copy", ttl=3, store=store)).done == 4
    assert (stolen, rival.acquire()) == ([False], True)
    assert copy.run(lease=Lease("copy", store=store)).outcome == "standby"


def test_a_job_that_lost_its_lease_cannot_move_the_checkpoint(form, store):
    copy, lease = Copy(form, store, 12), Lease("copy", store=store)
    copy.before_write = lambda batch: store._backend.release(lease._fence)
    with pytest.raises(LeaseLost):
        copy.run(lease=lease, max_failures=5)
    assert len(copy.batches) == 1
    assert Checkpoint("copy", store=store).load()["page"] is None


def test_a_lease_that_the_caller_holds_is_left_held(form, sqlite):
    lease = Lease("copy", store=sqlite)
    lease.acquire()
    Copy(form, sqlite, 4).run(lease=lease)
    assert not Lease("copy", store=sqlite).acquire()


def test_a_checkpoint_of_something_else_is_refused(form, sqlite):
    Checkpoint("copy", store=sqlite).save({"next_page": 3})
    with pytest.raises(StoreError, match="not written by a batch job"):
        Copy(form, sqlite, 4).run()


@pytest.mark.parametrize(
    "damage", [{"shards": 3}, {"shard": "x"}, {"shard": -1}, {"page": {}}, {"set_aside": [1]}]
)
def test_a_damaged_checkpoint_is_named(form, sqlite, damage):
    sound = {"shards": [None], "shard": 0, "page": None, "set_aside": []}
    Checkpoint("copy", store=sqlite).save(sound | damage)
    with pytest.raises(StoreError, match="'copy' is corrupt"):
        Copy(form, sqlite, 4).run()


def test_a_bad_batch_is_not_set_aside_again_by_every_pass(form, store):
    copy = Copy(form, store, 12)
    copy.fail_on(5)
    reports = [copy.run(max_failures=1) for _ in range(3)]
    assert [(each.outcome, each.done, each.gauges["set_aside"]) for each in reports] == [
        ("partial", 8, 4)
    ] * 3


def test_an_item_that_was_mended_at_its_source_replaces_the_one_set_aside(form, sqlite):
    rows, written = [("a", "bad"), ("b", "good")], []

    def write(batch):
        if any(row[1] == "bad" for row in batch.values()):
            raise ValueError
        written.extend(map(tuple, batch.values()))

    pages = paginate(lambda at: rows[at:], offset=0)
    job = BatchJob("copy", pages=pages, write=write, key=lambda row: row[0], max_failures=1, store=sqlite)
    assert [form.run(job).outcome for _ in range(2)] == ["partial"] * 2
    rows[0] = ("a", "mended")
    assert [form.run(job).outcome for _ in range(2)] == ["partial", "done"]
    assert set(written) == set(rows)


def test_changing_a_snapshot_does_not_reach_the_checkpoint(form, sqlite):
    copy = Copy(form, sqlite, 8)
    options = {
        "snapshot": lambda previous: {"upto": 8},
        "pages": lambda span: span.pop("upto") and copy.by_token(),
    }
    assert [copy.run(quota=4, **options).outcome for _ in range(2)] == ["quota", "done"]


def test_a_write_that_hides_a_generator_has_not_written(form, sqlite):
    with pytest.raises(Exhausted, match="generator"):
        Copy(form, sqlite, 4).run(write=lambda batch: (print(key) for key in batch))


def test_a_job_that_is_cancelled_as_it_takes_its_lease_releases_it(store, monkeypatch):
    lease = Lease("copy", store=store)
    job = BatchJob("copy", pages=paginate(lambda at: [], offset=0), write=print, key=str, lease=lease)
    cancel_during(monkeypatch, store._backend, "acquire", job)
    assert Lease("copy", store=store).acquire()


def interrupt_at(moment):
    """Raise Ctrl-C in this thread at one of the points where Python looks for signals."""
    moments = itertools.count()

    def profile(frame, event, arg):
        module = frame.f_globals.get("__name__", "")
        # A monitor's own opening and closing of a run has nothing around it to tidy up.
        is_ours = module.startswith(("contextlib", "looplint.")) and not module.endswith(
            ("_monitor", "_clock")
        )
        if is_ours and event in ("call", "c_return") and next(moments) == moment:
            raise KeyboardInterrupt

    sys.setprofile(profile)


def test_ctrl_c_at_any_moment_ends_the_run_and_leaves_the_store_usable(sqlite):
    others = set(threading.enumerate())
    for moment in itertools.count():
        name, written = f"copy-{moment}", set()
        pages = paginate(lambda at: [1, 2][at:], offset=0)
        lease = Lease(name, store=sqlite)
        job = BatchJob(name, pages=pages, write=written.update, key=str, batch_size=1, lease=lease)
        try:
            interrupt_at(moment)
            job.run()
        except KeyboardInterrupt:
            assert job.monitor.report().outcome != "running"
            job.run()
            assert written == {"1", "2"}
        else:
            break
        finally:
            sys.setprofile(None)
    assert moment > 100
    for thread in set(threading.enumerate()) - others:
        thread.join(30)
        assert not thread.is_alive()
