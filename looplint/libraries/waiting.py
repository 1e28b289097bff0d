"""Which calls come back at once when there is nothing to report, and which hold up their thread."""

import re
from dataclasses import dataclass

from looplint.libraries.api import Parameter
from looplint.libraries.vocabulary import Words


@dataclass(frozen=True, slots=True)
class Glance:
    """A call that can look without waiting."""

    # It waits unless one of these is 0 or False. With none listed, it does not wait by default.
    needs_zero: tuple[Parameter, ...] = ()
    waits_with: tuple[Parameter, ...] = ()
    zero_is_for_ever: bool = False
    takes: bool = False  # it removes what it finds, so only a call that finds nothing is idle
    raises: tuple[str, ...] = ()  # on finding nothing; otherwise the result is empty
    is_remote: bool = False
    cure: str = ""


@dataclass(frozen=True, slots=True)
class WaitArgument:
    """The unit and range of the argument with which a glance waits."""

    per_second: int = 1
    is_whole: bool = True
    longest: float = float("inf")  # in seconds


def _each(owner: str, names: str, glance: Glance) -> dict[str, Glance]:
    return {f"{owner}.{name}".lstrip("."): glance for name in names.split()}


def _zero_timeout(position: int, cure: str, *, takes: bool = True) -> Glance:
    return Glance((("timeout", position),), takes=takes, cure=cure)


_EMPTY = ("Empty", "QueueEmpty", "WouldBlock")
_GET = "let the queue do the waiting, with `get(timeout=...)`"
_TIMEOUT = "give the call a timeout above zero"
_LOOK = Glance()
_NOWAIT = Glance(takes=True, raises=_EMPTY, cure=_GET)
_QUEUE_GET = Glance((("block", 0), ("timeout", 1)), takes=True, raises=_EMPTY, cure=_GET)
_ACQUIRE = Glance((("blocking", 0), ("timeout", 1)), takes=True, cure="use `acquire(timeout=...)`")
_JOIN = Glance(cure="wait with `join(timeout)`")
_KAFKA = Glance(waits_with=(("timeout_ms", 0),), takes=True, cure="pass `timeout_ms=`, which is 0 by default")
_MESSAGE = Glance(waits_with=(("timeout", 1),), takes=True, cure="pass `timeout=`, which is 0 by default")
SIGNALS_ITSELF = frozenset({"os.kill", "os.getpid"})  # together in one statement
CHILD_POLL = Glance(cure="wait for the child with `wait(timeout=...)`")
# ZeroMQ also raises this once a socket's own timeout is up, so only a flag shows that a call did not wait.
ALSO_ON_TIMEOUT = frozenset({"Again"})
NO_WAIT_FLAGS = frozenset({"NOBLOCK", "DONTWAIT", "MSG_DONTWAIT", "WNOHANG", "AI_NUMERICHOST"})
# Only a call that did not wait raises these, whatever it is.
WOULD_BLOCK = Glance(
    takes=True,
    raises=("BlockingIOError", "SSLWantReadError", "SSLWantWriteError", "Again"),
    cure="wait until it is ready, with `select` or a timeout",
)

# A lock that is a file or a folder: making it fails at once while another process holds it.
CLAIMS = frozenset({"os.open", "os.mkdir", "os.link", "os.symlink"})
TAKEN = Glance(takes=True, raises=("FileExistsError", "OSError"), cure="sleep between the tries")

GLANCES = {
    **_each("", "time.sleep asyncio.sleep", Glance((("delay", 0),), cure="sleep for longer than zero")),
    **_each("os.path", "exists isfile isdir lexists getsize getmtime", _LOOK),
    **_each("os", "listdir scandir stat access", _LOOK),
    **_each("pathlib.Path()", "exists is_file is_dir stat glob iterdir", _LOOK),
    **_each(
        "", "glob.glob threading.active_count threading.enumerate multiprocessing.active_children", _LOOK
    ),
    **_each(
        "",
        "schedule.run_pending schedule.Scheduler().run_pending",
        Glance(cure="sleep between the calls, for a second or for `idle_seconds`"),
    ),
    "queue.Queue().get": _QUEUE_GET,
    "threading.Lock().acquire": _ACQUIRE,
    "threading.Event().wait": _zero_timeout(0, _TIMEOUT, takes=False),
    "threading.Thread().join": _zero_timeout(0, _TIMEOUT, takes=False),
    "subprocess.Popen().poll": CHILD_POLL,
    "select.select": _zero_timeout(3, _TIMEOUT),
    **_each("", "select.poll().poll selectors.DefaultSelector().select", _zero_timeout(0, _TIMEOUT)),
    "confluent_kafka.Consumer().poll": _zero_timeout(0, _TIMEOUT),
    "confluent_kafka.Consumer().consume": _zero_timeout(1, _TIMEOUT),
    "kafka.KafkaConsumer().poll": _KAFKA,
    "aiokafka.AIOKafkaConsumer().getmany": Glance(
        waits_with=(("timeout_ms", None),), takes=True, cure=_KAFKA.cure
    ),
    "redis.Redis().pubsub().get_message": _MESSAGE,
    **_each(
        "redis.Redis()",
        "lpop rpop spop zpopmin zpopmax rpoplpush lmove",
        Glance(takes=True, is_remote=True, cure="use the blocking form, such as `blpop(key, timeout=...)`"),
    ),
    **{
        f"redis.Redis().{name}": Glance(
            waits_with=(("block", position),),
            zero_is_for_ever=True,
            takes=True,
            is_remote=True,
            cure="pass `block=`, in milliseconds",
        )
        for name, position in (("xread", 2), ("xreadgroup", 4))
    },
    "boto3.client().receive_message": Glance(
        waits_with=(("WaitTimeSeconds", None),), takes=True, is_remote=True, cure="pass `WaitTimeSeconds=20`"
    ),
}

WAIT_ARGUMENTS = {
    **dict.fromkeys(
        """kafka.KafkaConsumer().poll aiokafka.AIOKafkaConsumer().getmany redis.Redis().xread
        redis.Redis().xreadgroup""".split(),
        WaitArgument(1000),
    ),
    "redis.Redis().pubsub().get_message": WaitArgument(is_whole=False),
    "boto3.client().receive_message": WaitArgument(longest=20),
}

# These mean the same in every library that has them, if they are given no arguments.
GLANCING_METHODS = {
    **_each("", "empty qsize", Glance(cure=_GET)),
    **_each("", "is_alive isAlive", _JOIN),
    **_each("", "is_set isSet", Glance(cure="wait on the event, with `wait(timeout)`")),
    **_each("", "full locked done cancelled ready inWaiting", _LOOK),
    **_each("", "recv_ready recv_stderr_ready send_ready exit_status_ready", _LOOK),
    **_each("", "get_nowait receive_nowait", _NOWAIT),
}
# And these, if a keyword says so.
GLANCING_BY_KEYWORD = {
    "get": Glance((("block", None),), takes=True, raises=_EMPTY, cure=_GET),
    "acquire": Glance((("blocking", None),), takes=True, cure=_ACQUIRE.cure),
}
CONTAINER_TAKES = {
    **_each("", "pop popleft popitem", Glance(takes=True, raises=("IndexError", "KeyError", "LookupError"))),
}
# What a queue says of itself while there is nothing to take.
WHILE_EMPTY = {"empty": True, "qsize": 0, "recv_ready": False, "recv_stderr_ready": False}
# The same of a queue, a thread, a child or an event, while one of the waits below would block.
WHILE_NOT_READY = {"empty": True, "qsize": 0, "is_alive": True, "poll": None, "is_set": False}
may_wait = Words("poll select wait recv receive read readline accept listen serve")
WAITS_UNTIL_READY = frozenset({"get", "join", "wait", "communicate"})
TAKES = frozenset("get get_nowait pop popleft lpop rpop".split())
QUEUE_TAKES = frozenset({"get", "get_nowait"})
PIECE_READS = frozenset({"read", "readline", "fetchone"})
PUTS = frozenset("put put_nowait append appendleft insert".split())
QUEUE_BOOKKEEPING = frozenset({"task_done"})

# Reads of one row that raise if it is not there.
RAISES_IF_MISSING = {
    **dict.fromkeys(
        (
            f"django.db.models.{kind}().{name}"
            for kind in ("Manager", "QuerySet")
            for name in "get aget latest earliest".split()
        ),
        ("DoesNotExist", "ObjectDoesNotExist"),
    ),
    "sqlalchemy.orm.Query().one": ("NoResultFound",),
}
# What goes with a query, and neither waits nor changes its answer.
QUERY_CHORES = frozenset(
    """commit rollback close begin atomic cursor connect expire expire_all close_old_connections
    fetchone fetchmany fetchall""".split()
)
RANDOM_ORDERS = frozenset({"?", "random", "rand"})  # in the arguments of `order_by`
ROW_LISTS = frozenset({"fetchall", "fetchmany"})
DATABASE_PACKAGES = ("django.db.", "sqlalchemy.", "dbapi.", "sqlite3.")
is_read = Words("get head describe list query scan search fetch find status urlopen retrieve")
is_long_poll = Words("wait block blocking long longpoll watch stream timeout updates subscribe listen poll")
asks_to_hold = Words("wait hold longpoll watch timeout subscribe listen follow")

# Calls that hold up an event loop, by how their names start.
SYNCHRONOUS = tuple(
    """time.sleep requests. urllib. urllib3. http.client. smtplib. imaplib. ftplib. subprocess. os.system
    os.wait boto3. paramiko. websocket. psycopg2. pymysql. MySQLdb. mysql.connector. confluent_kafka. kafka.
    socket.create_connection socket.getaddrinfo socket.gethostbyname select.select concurrent.futures.wait
    threading.Thread().join httpx.get httpx.post httpx.put httpx.patch httpx.delete httpx.head httpx.options
    httpx.request httpx.stream""".split()
)
# The tables give these one name with their asynchronous twins, so the spelling in the source decides.
SYNCHRONOUS_SPELLINGS = tuple(
    """socket.create_connection
    queue. threading. multiprocessing. httpx.Client httpx2.Client redis. valkey. pymongo.MongoClient
    openai. anthropic. psycopg2. psycopg.connect pymysql. MySQLdb. sqlalchemy.orm. sqlmodel.Session""".split()
)
is_asynchronous = Words("async asyncio aio")
ASYNCHRONOUS_FORMS = {
    "time.sleep": "use `await asyncio.sleep(...)`",
    "requests.": "use an asynchronous client such as `httpx.AsyncClient`, or `await asyncio.to_thread(...)`",
    "httpx.": "use `httpx.AsyncClient`, and await the call",
    "subprocess.": "use `asyncio.create_subprocess_exec`, or `await asyncio.to_thread(...)`",
    "queue.": "use an `asyncio.Queue`, or `await asyncio.to_thread(...)`",
    "redis.": "use `redis.asyncio`, and await the call",
}

# They do all their waiting within the call, and mind no particular thread.
FIT_FOR_A_THREAD = tuple(
    """requests. httpx.get httpx.post httpx.put httpx.patch httpx.delete httpx.head httpx.options
    httpx.request subprocess.run subprocess.call subprocess.check_ os.system boto3.client().
    socket.getaddrinfo socket.gethostbyname""".split()
)
EVENT_LOOPS = ("anyio", "trio")  # beside asyncio, those that have a `sleep` like its own
OTHER_EVENT_LOOPS = ("twisted", "curio")
is_lock = Words("lock rlock mutex semaphore sem cond condition cv atomic transaction")

PLAIN_SLEEPS = frozenset({"time.sleep", "asyncio.sleep"})
# They count seconds. A spin on a finer clock is after a precision that no sleep has.
COARSE_CLOCKS = frozenset({"time.time", "time.monotonic"})
EVENT_CHECKS = frozenset({"is_set", "isSet"})
# Whose `wait` an event has.
EVENT_KINDS = {
    **dict.fromkeys(("threading.Event", "multiprocessing.Event", "looplint.runner.Stop"), "threading"),
    "asyncio.Event": "asyncio",
}
REJECTS_NEGATIVE = frozenset({"time.sleep"})
WALL_CLOCKS = frozenset(
    """time.time time.time_ns datetime.datetime.now datetime.datetime.utcnow datetime.datetime.today
    django.utils.timezone.now arrow.now arrow.utcnow pendulum.now""".split()
)
# Calls whose result is their argument, or their receiver, in another unit or type.
CONVERSIONS = frozenset("int float round math.ceil math.floor".split())
CONVERTING_METHODS = frozenset({"total_seconds", "timestamp"})

QUEUE_GET = "queue.Queue().get"
THREAD = "threading.Thread"
THREAD_STARTERS = frozenset({THREAD, "_thread.start_new_thread", "gevent.spawn", "eventlet.spawn"})
# The position of the function that these have a thread call.
OFFLOADERS = {"to_thread": 0, "run_in_executor": 1}
POOL_STARTERS = frozenset({"submit", *OFFLOADERS})
is_endless_source = Words("consumer ws websocket subscription subscriber pubsub listen inbox")
TASK_STARTERS = frozenset({"create_task", "ensure_future", "run_coroutine_threadsafe", "gather"})
# They leave a function to run at once, in its caller's thread.
TRANSPARENT_DECORATORS = frozenset("staticmethod classmethod property override retry on_exception".split())
# `is_running` and `keep_going` are flags; `active_workers` and `run_id` are not.
is_run_flag = re.compile(
    r"(?i)keep|continue|(?:run|running|alive|serving|active|closed)_?(?:flag|event|forever|loop|thread)?$"
).search
is_catcher = Words("exception exceptions error errors suppress catch swallow")
is_earlier_reading = Words("last prev previous")
is_made_to_burn = Words("burn burner hog stress cpu")
is_queue = Words("q queue inbox outbox")
is_event = Words("event evt")
is_period = Words("interval period frequency freq rate every fps hz tick heartbeat cadence dt")
# A pause so named is meant to come on top of the work.
is_breather = Words("poll polling poke wait retry reconnect backoff idle delay cooldown throttle")
is_brief = Words("poll polling tick spin idle timeout ms")
is_milliseconds = Words("ms millis milliseconds msec us usec microseconds ns nanoseconds")
is_frame_rate = Words("fps framerate")
SPACED_VALUES = frozenset({"linspace", "logspace", "geomspace"})
is_session_start = Words("connect reconnect listen serve consume watch subscribe")
BOOKKEEPING = frozenset(
    {*GLANCING_METHODS, *TAKES, *PUTS, *QUEUE_BOOKKEEPING}
    | set("acquire release notify notify_all set join start cancel close".split())
    | set("create_task call_soon_threadsafe call_later set_result set_exception observe inc dec".split())
)
