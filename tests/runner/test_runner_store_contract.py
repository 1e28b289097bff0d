"""One contract, run against SQLite and Redis."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest
from runner_kit import PATIENCE, wait_until

from looplint.runner import Checkpoint, Job, Lease, LeaseLost, Queue, Store, StoreError, concurrently
from looplint.runner._backend import Claim

AWKWARD = {"text": 'é\n"\0\ud800😀', "big": 2**70, "real": 0.1, "empty": [[], {}, "", None], "flag": False}


def test_a_checkpoint_outlives_its_connection(store, location):
    checkpoint = Checkpoint("a b:é", store=store)
    assert checkpoint.load() is None
    checkpoint.save(AWKWARD)
    with Store(location) as other:
        assert Checkpoint("a b:é", store=other).load() == AWKWARD
        assert Checkpoint("another", store=other).load() is None
    checkpoint.clear()
    assert checkpoint.load() is None


def test_a_closed_store_stays_closed(location):
    with Store(location) as store:
        checkpoint = Checkpoint("place", store=store)
    with pytest.raises(StoreError, match="closed") as refusal:
        checkpoint.save(1)
    assert not refusal.value.transient
    store.close()


@pytest.fixture
def rivals(store, clock):
    return [Lease("leader", ttl=10, store=store) for _ in range(2)]


def test_a_lease_has_one_holder_until_it_runs_out(rivals, clock):
    first, second = rivals
    assert (first.acquire(), second.acquire(), first.acquire()) == (True, False, True)
    clock.advance(9)
    first.renew()
    clock.advance(9)
    assert not second.acquire()
    clock.advance(1)
    assert second.acquire()
    assert (first.token, second.token) == (1, 2)
    with pytest.raises(LeaseLost, match="another holder"):
        first.renew()


def test_the_token_rises_across_releases(rivals):
    tokens = []
    for lease in rivals * 2:
        assert lease.acquire()
        tokens.append(lease.token)
        lease.release()
    assert tokens == [1, 2, 3, 4]


def test_an_old_holder_cannot_release_its_successors_lease(rivals, clock):
    first, second = rivals
    first.acquire()
    clock.advance(10)
    second.acquire()
    first.release()
    assert not first.acquire()


@pytest.mark.parametrize("write", [lambda checkpoint: checkpoint.save("stale"), Checkpoint.clear])
def test_only_the_holder_can_write(rivals, clock, write):
    first, second = rivals
    ours, theirs = (Checkpoint("state", lease=lease) for lease in rivals)
    with pytest.raises(LeaseLost, match="not held"):
        write(ours)
    first.acquire()
    clock.advance(10)
    second.acquire()
    theirs.save("successor")
    with pytest.raises(LeaseLost, match="another holder"):
        write(ours)
    assert ours.load() == "successor"


def test_a_holder_frozen_by_sigstop_cannot_write_after_its_successor(spawn, store, location):
    script = """
        import os, signal, sys
        from looplint.runner import Checkpoint, Lease, LeaseLost, Store

        lease = Lease("leader", ttl=0.3, store=Store(sys.argv[1]))
        checkpoint = Checkpoint("state", lease=lease)
        assert lease.acquire()
        checkpoint.save("first")
        lease.renew()  # it has just checked, as a careful holder would
        os.kill(os.getpid(), signal.SIGSTOP)
        try:
            checkpoint.save("stale")
        except LeaseLost:
            print("refused")
    """
    holder = spawn(script, location)
    assert os.WIFSTOPPED(os.waitpid(holder.pid, os.WUNTRACED)[1])
    successor = Lease("leader", store=store)
    checkpoint = Checkpoint("state", lease=successor)
    wait_until(successor.acquire, "the frozen holder's lease has run out")
    assert checkpoint.load() == "first"
    checkpoint.save("successor")
    holder.send_signal(signal.SIGCONT)
    assert holder.communicate(timeout=PATIENCE) == ("refused\n", "")
    assert checkpoint.load() == "successor"


def claim(store, receipt="mine"):
    job = store._backend.claim("jobs", receipt, 30)
    return job and (job.id, job.attempts)


@pytest.fixture
def queue(store, clock):
    return Queue("jobs", store=store)


def test_jobs_come_in_the_order_they_fall_due(queue, store, clock):
    for job_id, delay in [("late", 60), ("z", 0), ("soon", 5), ("a", 0)]:
        queue.put(None, id=job_id, delay=delay)
    Queue("others", store=store).put(None)
    assert queue.counts() == {"due": 2, "waiting": 2, "dead": 0}
    assert [claim(store) for _ in range(3)] == [("z", 1), ("a", 1), None]
    clock.advance(5)
    assert [claim(store) for _ in range(2)] == [("soon", 1), None]


def test_an_id_is_taken_until_its_job_is_acknowledged(queue, store):
    assert queue.put("first", id="7") == queue.put("second", id="7") == "7"
    assert store._backend.claim("jobs", "mine", 30).payload == '"first"'
    assert store._backend.acknowledge(Claim("jobs", "7", "mine"))
    assert queue.counts() == {"due": 0, "waiting": 0, "dead": 0}
    queue.put("third", id="7")
    assert claim(store) == ("7", 1)


def test_an_unacknowledged_job_comes_back_and_the_old_claim_is_void(queue, store, clock):
    backend, old = store._backend, Claim("jobs", "a", "old")
    queue.put(None, id="a")
    claim(store, "old")
    clock.advance(29)
    assert backend.extend(old, 30)
    clock.advance(29)
    assert claim(store, "new") is None
    clock.advance(1)
    assert claim(store, "new") == ("a", 2)
    assert not backend.acknowledge(old)
    assert not backend.extend(old, 0.001)
    assert not backend.postpone(old, 0, 1, "late")
    assert not backend.bury(old, 1, "late")
    assert queue.counts() == {"due": 0, "waiting": 1, "dead": 0}


def test_dead_letters_stay_until_revived_or_discarded(queue, store, clock):
    for job_id in "ba":
        queue.put(AWKWARD, id=job_id)
        claim(store)
        store._backend.bury(Claim("jobs", job_id, "mine"), 3, "é/\\ broke")
    clock.advance(10**6)
    queue.put("again", id="a")
    assert claim(store) is None
    assert queue.dead_letters(limit=1) == [Job(id="b", payload=AWKWARD, attempt=3, error="é/\\ broke")]
    assert (queue.revive("a"), queue.revive("a"), queue.discard("a")) == (True, False, False)
    assert (queue.discard("b"), queue.revive("b")) == (True, False)
    assert (claim(store), queue.dead_letters()) == (("a", 1), [])


def test_racing_connections_never_share_a_job_or_a_lease(location):
    def race(racer):
        with Store(location) as store:  # they race to create the store, too
            for number in range(20):
                Queue("jobs", store=store).put(None, id=f"{racer}-{number}")
            won = Lease("leader", ttl=3600, store=store).acquire()
            return won, [store._backend.claim("jobs", "mine", 3600).id for _ in range(20)]

    wins, claims = zip(*concurrently(range(6), race, limit=6), strict=True)
    assert sum(wins) == 1
    assert len({job_id for ids in claims for job_id in ids}) == 120


def test_a_newer_format_is_refused_on_opening_and_in_use(store, location, request):
    def set_format(version):
        if location.startswith("redis"):
            assert request.getfixturevalue("shared_redis").command("GETSET", "looplint:format", version)
        else:
            with closing(sqlite3.connect(location)) as db, db:
                assert db.execute("UPDATE looplint_format SET version = ?", [version]).rowcount

    checkpoint = Checkpoint("state", store=store)
    checkpoint.save("kept")
    set_format(2)
    for use in (lambda: Store(location), checkpoint.clear):
        with pytest.raises(StoreError, match=r"format version 2.*only version 1.*upgrade looplint") as caught:
            use()
        assert not caught.value.transient
    set_format(1)
    assert checkpoint.load() == "kept"
