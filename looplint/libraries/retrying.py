"""Libraries that retry by themselves, and what makes each of them stop."""

import re
from dataclasses import dataclass

from looplint.libraries import exceptions
from looplint.libraries.api import Api, Library, Role, below, spelled
from looplint.libraries.vocabulary import Words


@dataclass(frozen=True, slots=True)
class Retrier:
    library: str
    stops: tuple[str, ...]  # any one of these keywords bounds it
    cure: str
    stops_by_default: bool = False  # then it is endless only if every one of `stops` is None
    other_stops: tuple[str, ...] = ()
    waits: tuple[str, ...] = ()  # without one of these it does not pause; empty if it always does
    wait_cure: str = ""
    fixed_arguments: int = 0  # positional arguments that are known not to be a stop
    tries: str = ""  # the keyword that caps the tries
    default_tries: int | None = None
    first_try: int = 0  # 1 if that keyword counts only the tries after the first
    clocks: tuple[str, ...] = ()  # the keywords that give it a deadline
    choice: tuple[str, int | None] = ("", None)  # the argument that says which errors are retried
    choice_cure: str = ""  # empty if it catches only `Exception`, whatever it is told
    ceiling_cure: str = ""
    spread_cure: str = ""
    misses_generators: bool = False
    misses_coroutines: bool = False


@dataclass(frozen=True, slots=True)
class Strategy:
    """A way to wait. Its settings are named by keyword."""

    parameters: tuple[str, ...] = ()  # in their order
    grows: bool = False
    is_random: bool = False
    first: str = ""  # of an exponential one: the first pause, which is one second by default
    base: str = ""
    ceiling: str = ""


@dataclass(frozen=True, slots=True)
class Client:
    """A client that can try a request again by itself."""

    library: str
    prefix: str  # of the names of its calls
    keyword: str  # gives the number of tries after the first
    errors: frozenset[str]  # what it raises when it gives up
    default_tries: float | None = None  # None where it differs by version
    is_mounted: bool = False  # it retries only through an adapter, which takes the keyword


CLIENTS = (
    Client("OpenAI", "openai.OpenAI().", "max_retries", exceptions.KINDS["APIError"], 3),
    Client("Anthropic", "anthropic.Anthropic().", "max_retries", exceptions.KINDS["APIError"], 3),
    # `config=` is no number, so a client that is given one counts as out of sight.
    Client("boto3", "boto3.", "config", exceptions.KINDS["BotoCoreError"] | {"ClientError"}),
    Client("requests", "requests.Session().", "max_retries", frozenset({"ConnectionError"}), is_mounted=True),
)
BAD_STATUS = "<status>"  # stands for an error where the failure is a reply

_TENACITY = Retrier(
    "tenacity",
    ("stop",),
    "add `stop=stop_after_attempt(5)` or `stop=stop_after_delay(60)`",
    waits=("wait", "sleep", "before_sleep"),
    wait_cure="add `wait=wait_random_exponential(max=30)`",
    tries="stop",
    choice=("retry", None),
    choice_cure="name the errors to retry, or add `& retry_if_exception_type(Exception)`",
    ceiling_cure="add `max=60`",
    spread_cure="use `wait=wait_random_exponential(max=30)`",
    misses_generators=True,
)
_BACKOFF = Retrier(
    "backoff",
    ("max_tries", "max_time"),
    "add `max_tries=` or `max_time=`",
    fixed_arguments=2,
    tries="max_tries",
    clocks=("max_time",),
    choice=("exception", 1),
    choice_cure="name `Exception`, or the errors that are worth another try",
    ceiling_cure="add `max_value=60`",
    spread_cure="use `backoff.expo` with `max_value=`, and leave `jitter=` at its default",
    misses_generators=True,
)
_STAMINA = Retrier(
    "stamina",
    ("attempts", "timeout"),
    "give `attempts=` or `timeout=` a number",
    stops_by_default=True,
    fixed_arguments=1,
    tries="attempts",
    default_tries=10,
    choice=("on", 0),
    choice_cure=_BACKOFF.choice_cure,
    spread_cure="leave `wait_jitter=` and `wait_exp_base=` at their defaults",
)
CELERY_TASK = Retrier(
    "Celery",
    ("max_retries",),
    "give `max_retries=` a number",
    stops_by_default=True,
    tries="max_retries",
    default_tries=4,
    first_try=1,
    choice=("autoretry_for", None),
    ceiling_cure="cap it, as in `countdown=min(2**self.request.retries, 600)`",
    spread_cure="use `autoretry_for=` with `retry_backoff=True`, and leave `retry_jitter=` on",
)

RETRIERS = {
    **dict.fromkeys(("tenacity.retry", "tenacity.Retrying", "tenacity.AsyncRetrying"), _TENACITY),
    **dict.fromkeys(("backoff.on_exception", "backoff.on_predicate"), _BACKOFF),
    **dict.fromkeys(("stamina.retry", "stamina.retry_context"), _STAMINA),
    "retrying.retry": Retrier(
        "retrying",
        ("stop_max_attempt_number", "stop_max_delay", "stop_func", "stop"),
        "add `stop_max_attempt_number=`, or `stop_max_delay=` in milliseconds",
        waits=(
            *("wait", "wait_func", "wait_fixed", "wait_random_min", "wait_random_max", "wait_jitter_max"),
            *("wait_incrementing_start", "wait_incrementing_increment"),
            *("wait_exponential_multiplier", "wait_exponential_max"),
        ),
        wait_cure="add `wait_exponential_multiplier=` and `wait_exponential_max=`, in milliseconds",
        tries="stop_max_attempt_number",
        clocks=("stop_max_delay", "stop_func", "stop"),
        choice=("retry_on_exception", None),
        ceiling_cure="add `wait_exponential_max=`, in milliseconds",
        spread_cure="use `wait_exponential_multiplier=`, `wait_exponential_max=` and `wait_jitter_max=`",
        misses_generators=True,
        misses_coroutines=True,
    ),
    "urllib3.Retry": Retrier(
        "urllib3",
        ("total",),
        "give `total=` a number",
        stops_by_default=True,
        other_stops=("connect", "read", "status", "other"),
        tries="total",
        default_tries=11,
        first_try=1,
    ),
}

_EXPONENTIAL = ("multiplier", "max", "exp_base", "min")
STRATEGIES = {
    "tenacity.wait_fixed": Strategy(),
    "tenacity.wait_random": Strategy(is_random=True),
    "tenacity.wait_incrementing": Strategy(grows=True),
    "tenacity.wait_exponential": Strategy(_EXPONENTIAL, True, False, "multiplier", "exp_base", "max"),
    **dict.fromkeys(
        ("tenacity.wait_random_exponential", "tenacity.wait_full_jitter"),
        Strategy(_EXPONENTIAL, True, True, "multiplier", "exp_base", "max"),
    ),
    "tenacity.wait_exponential_jitter": Strategy(
        ("initial", "max", "exp_base"), True, True, "initial", "exp_base", "max"
    ),
    "backoff.constant": Strategy(),
    "backoff.fibo": Strategy(grows=True),
    "backoff.expo": Strategy((), True, False, "factor", "base", "max_value"),
}
STOPS_BY_COUNT = "tenacity.stop_after_attempt"
# tenacity asks these about every `BaseException`.
CHOOSES_BY_TYPE = "tenacity.retry_if_exception_type"
CHOOSES_ALL_OTHERS = ("tenacity.retry_if_not_exception_type", "tenacity.retry_unless_exception_type")
ASKS_UNTIL_AN_ERROR = "retry_unless_exception_type"
NEVER_STOPS = "tenacity.stop_never"
# With one of these, running out of tries may give a value in place of an error.
QUIET_ENDINGS = frozenset({"raise_on_giveup", "retry_error_callback"})
PACKAGES = ("tenacity", "backoff", "stamina", "retrying")
TASK_DECORATORS = frozenset({"task", "shared_task"})

SENDS_A_DATAGRAM = "sendto"
# Methods of a future.
SETTLERS = frozenset({"set_result", "set_exception", "cancel"})
ASKS_IF_SETTLED = "done"

# Keys of a reply's body.
ERROR_KEYS = frozenset({"error", "errors", "error_code", "errorCode", "retry_after"})
SUCCESS_KEYS = frozenset({"ok", "success"})
# AWS calls that succeed in part when they are throttled, each with the key that says so.
REJECTIONS = {
    "batch_write_item": "UnprocessedItems",
    "batch_get_item": "UnprocessedKeys",
    "put_records": "FailedRecordCount",
    "put_record_batch": "FailedPutCount",
}

is_try_count = Words("try tries attempt attempts retry retries retrying reconnects")
is_work_count = Words(
    "samples rounds runs iterations repeat repeats repetitions trials times workers jobs requests messages"
)
# Calls that do something, as opposed to those that ask whether it is done yet.
is_action = Words(
    "send post put upload download connect reconnect publish submit write push save deliver login"
)
is_transfer = Words("request fetch download upload post publish urlopen http rpc")
is_mending = Words("add replace trust install create repair fix remove unlink delete")
is_local_wait = Words("open fopen lock flock lockf acquire")  # they fail while a file is missing or held
is_loading = Words("load read")
is_command = Words("execute invoke")
is_waiting = Words("wait await poll until verify")
is_service = Words("run serve forever listen consume loop poll process handle watch main start")
runs_for_ever = Words("serve forever listen consume consuming mainloop")
ANNOUNCEMENT = re.compile(r"(?i)\bretry|\bretries|try(?:ing)? again|\battempt\b")

LIBRARY = Library(
    calls=below("", "tenacity.* backoff.* stamina.* urllib3.Retry", Api(Role.PURE)),
    aliases={
        **spelled("urllib3.util.retry.Retry urllib3.util.Retry requests.adapters.Retry", "urllib3.Retry"),
        **spelled("tenacity.stop tenacity.wait tenacity.asyncio", "tenacity"),
        "requests.packages.urllib3": "urllib3",
    },
)


def names_a_poll(function: str) -> bool:
    return is_waiting(function) and not is_try_count(function)
