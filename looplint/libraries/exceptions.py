"""What catching an exception says about a loop, by the last part of the exception's name."""

import re

Names = re.Pattern[str]

CATCH_ALL = frozenset({"Exception", "BaseException"})
INTERRUPTS = frozenset({"KeyboardInterrupt", "SystemExit", "CancelledError", "GeneratorExit", "Cancelled"})
OVERFLOWS = frozenset({"OverflowError", "ArithmeticError"})
LOOKUPS = frozenset({"KeyError", "IndexError", "LookupError"})
BAD_DATA = LOOKUPS | frozenset(
    """ValueError TypeError AttributeError UnicodeError UnicodeDecodeError UnicodeEncodeError JSONDecodeError
    ZeroDivisionError ArithmeticError OverflowError InvalidOperation SyntaxError ValidationError""".split()
)
# A reply that cannot be parsed, such as a proxy's error page.
GARBLED = frozenset({"ValueError", "JSONDecodeError"})
# The thing waited for is not there yet. With a pause this is a poll, and no failure.
NOT_READY = re.compile(r"NotFound|DoesNotExist|NoSuch|NotReady|Pending|^AssertionError$|^BlockingIOError$")
# Going round again is the protocol: a signal, a lost race, a taken name, an idle tick.
EXPECTED = re.compile(
    r"^(InterruptedError|BlockingIOError|FileExistsError|StopIteration|StopAsyncIteration|Empty|Full)$"
    r"|^Queue(Empty|Full)$|WantRead|WantWrite|WatchError|Conflict|Concurren|Stale|IntegrityError|Duplicate"
    r"|AlreadyExists|Serialization|OptimisticLock|PreconditionFailed|ConditionalCheck|Redirect|^(Moved|Ask)Error$"
)
# A handler that picks errors by number is waiting out `EINTR` or `EAGAIN`, unless it names one of these.
FAILURE_ERRNOS = re.compile(r"^E(CONN|NET|HOST|TIMEDOUT|PIPE)")
# Caught around a wait or a read, it marks an idle tick.
TIMEOUTS = re.compile(r"(?i)timeout")
# No connection was made, so none of the body has been read.
BEFORE_SENDING = re.compile(r"^(ConnectTimeout(Error)?|ConnectError|ConnectionRefusedError|gaierror)$")
LOGIN = re.compile(r"Auth|Token|Credential|Login|Expired")
NETWORK = re.compile(
    r"Connect|Network|HTTP(Status)?Error|URLError|RequestException|RequestError|ClientError|TransportError"
    r"|RateLimit|Throttl|TooManyRequests|Unavailable|RpcError|APIError|ApiError|ServerError|ReadTimeout"
)
NETWORK_MODULES = ("requests.", "httpx.", "aiohttp.", "urllib3.", "botocore.", "urllib.error.")
_TRANSPORT = frozenset({"ConnectionError", "Timeout", "ConnectTimeout", "ReadTimeout", "HTTPError"})
_HTTPX = frozenset({"ConnectError", "TimeoutException", "ConnectTimeout", "ReadTimeout", "NetworkError"})
_MODEL_API = frozenset({"APIConnectionError", "APITimeoutError", "RateLimitError", "InternalServerError"})
# The failures that are most often retried, under each of their base classes.
KINDS = {
    "RequestException": _TRANSPORT,
    **dict.fromkeys(("OSError", "IOError"), _TRANSPORT | {"RequestException", "TimeoutError", "URLError"}),
    **dict.fromkeys(("TransportError", "RequestError"), _HTTPX),
    "HTTPError": _HTTPX | {"TransportError", "RequestError", "HTTPStatusError"},
    **dict.fromkeys(("APIError", "OpenAIError", "AnthropicError"), _MODEL_API),
    "APIStatusError": frozenset({"RateLimitError", "InternalServerError"}),
    "BotoCoreError": frozenset({"EndpointConnectionError", "ConnectTimeoutError", "ReadTimeoutError"}),
}
# The class that covers all of a library's failures.
LIBRARY_BASES = {"requests": "RequestException", "httpx": "HTTPError", "redis": "RedisError"}
# Calls that give the exception being handled.
CURRENT_ERROR = frozenset({"sys.exc_info", "sys.exception"})
# Awaiting these raises `CancelledError` when the task that they are given is cancelled.
AWAITS_A_TASK = frozenset({"shield", "wait_for", "gather", "wrap_future"})
# These run a function in another thread, which `KeyboardInterrupt` never reaches.
THREAD_STARTERS = frozenset({"Thread", "Timer", "submit", "start_new_thread", "to_thread", "run_in_executor"})
# Too brief for a signal to be likely to arrive in them.
CLEANUPS = frozenset({"close", "release", "shutdown", "rollback", "cancel", "kill", "terminate"})


def is_failure(name: str) -> bool:
    """Whether catching this is handling a fault of the other side."""
    return not (name in INTERRUPTS or name in BAD_DATA or EXPECTED.search(name) or NOT_READY.search(name))


def is_about_a_peer(name: str) -> bool:
    return any(names.search(name) for names in (NETWORK, LOGIN, TIMEOUTS))
