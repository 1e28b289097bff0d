"""The store for many hosts: Redis. The operations themselves are in `_redis.lua`."""

import re
from contextlib import suppress
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from . import _clock
from ._backend import FORMAT_VERSION, Claim, Fence, StoredJob, unknown_format
from ._errors import StoreError
from ._log import log

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError as missing:
    raise ImportError("a Redis store needs the package redis: install looplint's `redis` extra") from missing

_FORMAT_REFUSAL = "LOOPLINT_FORMAT "
_QUEUE_KEYS = ("due", "dead", "states", "payloads", "sequence")

# Replies of a server that is up but cannot take the command now. redis-py has no class for them.
_PASSING_REPLIES = ("BUSY ", "MISCONF ", "NOREPLICAS ")


def _client_for(url: str, timeout: float) -> redis.Redis | None:
    """None for a malformed URL. The parsers' own errors quote it, and may show part of a password."""
    with suppress(TypeError, ValueError):
        parts = urlsplit(url)
        parse_qsl(parts.query, strict_parsing=True)
        # redis-py takes any other path for database 0.
        is_sound = parts.port is None if parts.scheme == "unix" else re.fullmatch(r"/?\d*/?", parts.path)
        if is_sound and not parts.fragment:
            # No retries in the client: after a lost reply, only the caller knows whether a repeat is safe.
            client = redis.Redis.from_url(
                url,
                decode_responses=True,
                socket_timeout=timeout,
                socket_connect_timeout=timeout,
                retry=Retry(NoBackoff(), 0),
            )
            pool = client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # checks the options, and connects to nothing
            return client
    return None


class RedisBackend:
    def __init__(self, url: str, timeout: float) -> None:
        if (client := _client_for(url, timeout)) is None:
            raise ValueError(
                "location is no valid Redis URL: check its port, database number and options, "
                "and percent-encode its password"
            )
        self._client = client
        self._is_closed = False
        parts = urlsplit(url)
        # Without the user, the password and the query, which may hold one too.
        self._place = f"the Redis store {parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._script = self._client.register_script(files(__package__).joinpath("_redis.lua").read_text())
        try:
            self._run("open", [])
        except BaseException:
            self.close()
            raise
        self._warn_if_forgetful()

    def close(self) -> None:
        self._is_closed = True  # the client would connect again
        self._client.close()

    def load(self, name: str) -> str | None:
        value: str | None = self._run("load", ["checkpoints"], name)
        return value

    def save(self, name: str, value: str | None, fence: Fence | None) -> bool:
        if fence is None:
            return bool(self._run("save", ["checkpoints"], name, value or ""))
        return bool(self._on_lease("save", fence.lease, name, value or "", fence.owner, fence.token))

    def acquire(self, name: str, owner: str, ttl: float) -> int | None:
        return self._on_lease("acquire", name, owner, ttl) or None

    def renew(self, fence: Fence, ttl: float) -> bool:
        return bool(self._on_lease("renew", *fence, ttl))

    def release(self, fence: Fence) -> None:
        self._on_lease("release", *fence)

    def put(self, queue: str, job_id: str, payload: str, delay: float) -> None:
        self._on_queue("put", queue, job_id, payload, delay)

    def claim(self, queue: str, receipt: str, visibility: float) -> StoredJob | None:
        row = self._on_queue("claim", queue, receipt, visibility)
        return StoredJob(*row) if row else None

    def extend(self, claim: Claim, visibility: float) -> bool:
        return bool(self._on_queue("extend", *claim, visibility))

    def acknowledge(self, claim: Claim) -> bool:
        return bool(self._on_queue("acknowledge", *claim))

    def postpone(self, claim: Claim, delay: float, attempts: int, error: str | None) -> bool:
        return bool(self._on_queue("postpone", *claim, delay, attempts, *([error] if error else [])))

    def bury(self, claim: Claim, attempts: int, error: str) -> bool:
        return bool(self._on_queue("bury", *claim, attempts, error))

    def counts(self, queue: str) -> tuple[int, int, int]:
        due, waiting, dead = self._on_queue("counts", queue)
        return due, waiting, dead

    def dead_letters(self, queue: str, limit: int) -> list[StoredJob]:
        return [StoredJob(*row) for row in self._on_queue("dead_letters", queue, limit - 1)]

    def revive(self, queue: str, job_id: str) -> bool:
        return bool(self._on_queue("revive", queue, job_id))

    def discard(self, queue: str, job_id: str) -> bool:
        return bool(self._on_queue("discard", queue, job_id))

    def _on_lease(self, operation: str, lease: str, *args: str | float) -> Any:
        return self._run(operation, ["checkpoints", f"lease:{lease}"], *args)

    def _on_queue(self, operation: str, queue: str, *args: str | float) -> Any:
        return self._run(operation, [f"queue:{queue}:{part}" for part in _QUEUE_KEYS], *args)

    def _run(self, operation: str, keys: list[str], *args: str | float) -> Any:
        if self._is_closed:
            raise StoreError(f"{self._place} is closed")
        try:
            return self._script(
                keys=[f"looplint:{key}" for key in ("format", *keys)],
                args=[operation, FORMAT_VERSION, _clock.active.pretended_date() or "", *args],
            )
        except redis.RedisError as error:
            raise self._explained(error) from error
        except UnicodeDecodeError as error:
            raise StoreError(f"{self._place} is corrupt ({error})") from error

    def _explained(self, error: redis.RedisError) -> StoreError:
        reply = str(error)
        if reply.startswith(_FORMAT_REFUSAL):
            return unknown_format(self._place, reply.removeprefix(_FORMAT_REFUSAL))
        if isinstance(error, redis.AuthenticationError):  # a kind of ConnectionError
            what, transient = "refused the user or password", False
        elif isinstance(error, redis.ConnectionError | redis.TimeoutError):
            what, transient = "is unreachable", True
        elif isinstance(error, redis.OutOfMemoryError):
            what, transient = "is full", True
        elif isinstance(error, redis.ReadOnlyError) or reply.startswith(_PASSING_REPLIES):
            what, transient = "takes no writes at present", True
        else:
            what, transient = "failed, and its data may be corrupt" if "script" in reply else "failed", False
        return StoreError(f"{self._place} {what} ({reply})", transient)

    def _warn_if_forgetful(self) -> None:
        with suppress(redis.RedisError):  # hosted servers may forbid INFO
            facts: Any = self._client.info()
            if facts.get("aof_enabled") == 0:
                log.warning("%s has its append-only file off, so a restart loses recent writes", self._place)
            if facts.get("maxmemory") and str(facts.get("maxmemory_policy")).startswith("allkeys"):
                log.warning("%s may evict jobs when it is full: set maxmemory-policy noeviction", self._place)
