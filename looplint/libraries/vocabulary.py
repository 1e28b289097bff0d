"""What programmers' names suggest where types are unknown.

A name is never the evidence for a finding. It either keeps a rule silent, or tells which kind of
loop a shape is once the shape has been found.
"""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@lru_cache(maxsize=8192)
def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


class Words:
    def __init__(self, words: str) -> None:
        self._known = frozenset(words.split())

    def __call__(self, name: str) -> bool:
        return not self._known.isdisjoint(_words(name))

    def make_up(self, name: str) -> bool:
        """Whether the name has no other words."""
        return _words(name) <= self._known


is_stop = Words(
    """stop stopped stopping shutdown shutting cancel cancelled canceled cancellation abort aborted quit
    terminate terminated terminating halt halted kill killed exiting exit interrupted closing
    finalizing"""
)
is_halted = Words("stopped terminated halted")
# What a program asks whether it is itself to stop.
is_stop_source = Words("event flag token signal context ctx app application thread parent owner controller")
is_permission = Words("should keep continue")
is_closed = Words("closed disposed destroyed")
is_liveness = Words("running alive active enabled connected open run keep continue started serving")
is_timer = Words(
    """timer deadline timeout timeouts timed expired expires elapsed remaining stopwatch countdown budget
    exhausted exceeded giveup"""
)
is_policy = Words("retry retries retrying retrier attempt attempts tries policy backoff breaker limiter")
is_check = Words("check raise reraise increment ensure assert enforce tick")
is_clock = Words("now utcnow monotonic clock millis")
is_sleep = Words("sleep usleep msleep nap snooze")
is_wait = Words("wait pause backoff delay throttle select idle")
is_long_job = Words("wait join communicate run process work handle step train")
is_watchdog = Words("watchdog supervise supervisor keepalive heartbeat forever")
is_cancellation = Words("cancel cancelled canceled cancellation abort shutdown")
is_prompt = Words("input prompt ask confirm getpass askstring getkey getch")
is_exit = Words("exit die abort fatal fail quit terminate shutdown reraise raise raises throw kill")
is_refusal = Words("usage unexpected unsupported invalid illegal bail panic")
is_farewell = Words("exit quit die")
is_logger = Words("log logger logging stdout stderr")
is_log_level = Words("debug info warn warning error exception critical log write flush msg")
is_report = Words("print echo log debug info warn warning progress report emit tqdm spinner")
_FAILURE_COUNTS = """try tries attempt attempts retry retries failures fails failed errors misses strikes
    polls waited elapsed timeouts reconnects remaining left"""
is_failure_count = Words(_FAILURE_COUNTS)
is_attempt_count = Words(f"{_FAILURE_COUNTS} count counter")
is_limit = Words("max maximum limit min minimum total allowed threshold")
is_status = Words(
    """status state done ready complete completed finished pending poll running alive exists available
    healthy progress"""
)
is_page = Words("page pages paging pagination marker continuation cursor truncated evaluated")
# Weaker than `is_page`: parsers have tokens and offsets too.
is_position = Words("token after next offset start starting skip since scroll")
is_scalar_position = Words("token marker offset")
is_page_number = Words("page offset")
is_more = Words("next more truncated continuation evaluated cursor marker")
is_extent = Words("total last pages")
is_request_state = Words("request req params query options opts body payload data state args kwargs context")
is_paginator = Words("paginator")
is_fetch = Words("request fetch list get search query scan describe api call execute download")
# Stronger than `is_fetch`: parsers get and search too.
is_download = Words("request fetch download api")
is_transport = Words("send invoke perform dispatch do open urlopen post rpc transport")
is_record_size = Words("width columns cols ncols dim dims ndim channels arity stride frame packet window seq")
is_batch = Words("batch chunk page")
# A receiver of the first kind adds what it is given to what it has. One of the second may replace it.
is_sending = Words(
    """send flush insert bulk batch post put publish submit enqueue emit push executemany writerows writelines
    produce dispatch deliver delay ship ingest"""
)
is_storing = Words(
    "save store write process handle upload index upsert create add load persist execute commit"
)
is_record = Words("history transcript conversation trail")  # it is handed over whole each time
is_snapshot = Words("checkpoint snapshot truncate")
is_standing = Words("progress status summary stats statistics")  # each report replaces the last
is_emptying = Words("clear drain reset swap empty")
is_adding = Words("add append extend feed write put push update enqueue emit log record collect received on")
is_batches = Words("batches batched chunks chunked chunkify pages paginate paginator grouper partition")
is_redirect = Words("location redirect")
is_consuming = Words(
    "next pop take read recv receive consume claim dequeue pull reserve lease drain delete remove purge"
)
is_removal = Words("delete remove purge archive move ack update mark destroy drop")
is_altering = Words(
    "fix repair mend merge split expand replace remove delete update normalize resolve refresh reload"
)
is_deletion = Words("delete adelete remove destroy purge")
is_update = Words("update aupdate patch put edit modify values")
is_address = Words("url uri endpoint path api")
is_question = Words("is has should can matches contains valid skip")
is_existence = Words("exists isfile")
is_thread = Words("thread threaded greenlet")
is_queue = Words("queue")
is_pipeline = Words("pipe pipeline p tx transaction")
is_session = Words("session db sess")
is_client = Words("conn connection client session sock socket headers")
is_renewal = Words("login auth authenticate token refresh renew sign credentials reauth")
is_idle_tick = Words("get poll acquire result join lock communicate")
is_schema = Words("model models field fields table tables column columns meta database databases")
is_error = Words("error exception timeout failure failed")
is_timeout = Words("timeout deadline limit")
is_bound = Words(f"{_FAILURE_COUNTS} counter max maximum limit timeout deadline budget depth checks")
is_numeric = Words("tol tolerance eps epsilon converged convergence residual loss abs norm isclose")
is_setback = Words("retry retrying again expired unauthorized throttled ratelimited limited busy unavailable")
is_alive = Words("alive running")
is_owner = Words("main parent")
is_life_sign = Words("pid ppid getppid alive running")
is_keeper = Words("owner parent ppid getppid")
is_refresh = Words("refresh reload load update poll fetch get sync check describe query status state")
is_duration = Words("duration timedelta seconds milliseconds")
is_header = Words("header headers getheader")
is_deadline = Words("deadline")
is_byte_count = Words("bytes nbytes")
is_running = Words("running active enabled")
is_restart = Words("reset restart reopen disconnect session client connection")
is_connecting = Words("connect reconnect login relogin upload publish")
KEYED = frozenset({"get", "pop", "setdefault"})  # methods of a mapping that take one key
is_expiry = Words("expired exhausted exceeded timed")


def names_a_page(word: str) -> bool:
    return is_about_pages(word) or is_page_number(word) or word.strip('["]') == "next"


def is_about_pages(name: str) -> bool:
    """`marker`, `NextToken`, `next_url`, `has_more`."""
    words = _words(name)
    is_next = "next" in words and not words.isdisjoint({"token", "url", "uri", "link", "offset"})
    return is_next or words == {"has", "more"} or is_page(name)


_VERBS = frozenset(
    "get list fetch search query find all page by id delete remove destroy purge update edit".split()
)


def nouns(name: str) -> frozenset[str]:
    """What a method acts on: `user` for both `list_users` and `deleteUser`."""
    return frozenset(re.sub(r"(?:ie|e)?s$|[ey]$", "", word) for word in _words(name) - _VERBS)
