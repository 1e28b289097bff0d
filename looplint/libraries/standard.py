"""Builtins and the standard library, apart from its network clients."""

from dataclasses import replace

from looplint.libraries.api import DATA, ITEMS, Api, Library, Role, Timeout, below, spelled

_PURE = Api(Role.PURE)
_DATA = Api(Role.PURE, DATA)
_PARSES = Api(Role.PURE, DATA, may_reject=True)
_ITEMS = Api(Role.PURE, ITEMS, consumes=True)
_LOG = Api(Role.LOG)
_CLOCK = Api(Role.CLOCK, DATA)
_WAIT = Api(Role.WAIT)
_LOCAL = Api(Role.LOCAL)
_TAKE = Api(Role.TAKE)
_LAST_TAKE = Api(Role.TAKE, raises_at_end=True)
_CAPTURED = Timeout(only_if_captured=True)
_KILL = "pass `timeout=`, and kill the child when it expires"
_AWAITED_CHILD = replace(
    _CAPTURED,
    keywords=(),
    cure="put the call under `asyncio.timeout(...)`, and kill the child when it expires",
)
_NO_TIMEOUT_ARGUMENT = Timeout((), cure="use `subprocess.run(..., capture_output=True, timeout=...)`")

# Methods of builtin containers and strings. The name alone is a guess where the type is unknown.
BUILTIN_METHODS = {
    **below("", "append appendleft add insert", Api(Role.GROW)),
    **below("", "extend extendleft", Api(Role.GROW, consumes=True)),
    **below("", "pop popleft popitem", Api(Role.SHRINK, raises_at_end=True)),
    **below("", "remove discard clear difference_update intersection_update", Api(Role.SHRINK)),
    **below("", "update setdefault sort reverse rotate move_to_end", Api(Role.EDIT, consumes=True)),
    **below("", "symmetric_difference_update subtract __setitem__ __delitem__", Api(Role.EDIT)),
    **below("", "get items keys values copy index count json group groups groupdict", Api(Role.PEEK)),
    **below("", "union difference intersection issubset issuperset isdisjoint", Api(Role.PEEK)),
    **below(
        "",
        """startswith endswith strip lstrip rstrip lower upper title casefold split rsplit splitlines
        partition rpartition replace format encode decode removeprefix removesuffix isdigit isalpha
        isalnum isspace rfind zfill total_seconds isoformat strftime""",
        Api(Role.PEEK, DATA),
    ),
    "join": Api(Role.PEEK, DATA, consumes=True),
}

# Methods whose name says enough about an unknown receiver to keep a rule silent.
TELLING_METHODS = {
    **below("", "is_set isSet", Api(Role.SIGNAL)),
    **below("", "read read1 readline readinto recv recv_into recvfrom recv_bytes fetchone fetchmany", _TAKE),
    **below("", "receive receive_json receive_text accept getch getone getmany consume", _TAKE),
    **below("", "get_nowait readexactly readuntil __next__ __anext__", _LAST_TAKE),
}

_BUILTINS = {
    **below("", "str repr bytes abs round ord chr hex divmod pow hash id format callable", _DATA),
    **below("", "isinstance issubclass hasattr", _DATA),
    **below("", "int float", _PARSES),
    **below("", "len bool sum any all", replace(_DATA, consumes=True)),
    **below("", "min max", Api(Role.PURE, consumes=True)),
    **below("", "list tuple set frozenset sorted reversed", _ITEMS),
    **below("", "dict zip map filter enumerate", Api(Role.PURE, consumes=True)),
    **below("", "iter getattr type super vars slice object memoryview bytearray", _PURE),
    **below("", "next anext", _LAST_TAKE),
    **below("", "exit quit", Api(Role.EXIT)),
    "range": Api(Role.PURE, counts_passes=True),
    "print": _LOG,
    "input": Api(Role.PROMPT, DATA),
    "open": _LOCAL,
    "open().*": _LOCAL,
    **below("open()", "read readline readinto", Api(Role.TAKE, DATA)),
}

_TIME = {
    **below("time", "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns process_time", _CLOCK),
    **below("datetime.datetime", "now utcnow today", _CLOCK),
    **below("", "datetime.date.today timeit.default_timer asyncio.get_running_loop().time", _CLOCK),
    **below("", "trio.current_time anyio.current_time django.utils.timezone.now", _CLOCK),
    **below("", "arrow.now arrow.utcnow pendulum.now", _CLOCK),
    **below("", "datetime.* datetime.datetime.* time.strftime time.ctime", _DATA),
    **below("", "time.sleep gevent.sleep eventlet.sleep", Api(Role.SLEEP)),
    **below("", "asyncio.sleep trio.sleep anyio.sleep", Api(Role.SLEEP, needs_await=True)),
    **below("asyncio", "timeout timeout_at wait_for", Api(Role.DEADLINE)),
    **below("anyio", "fail_after move_on_after", Api(Role.DEADLINE)),
    **below("trio", "fail_after fail_at move_on_after move_on_at", Api(Role.DEADLINE)),
    **below("", "async_timeout.timeout gevent.Timeout signal.alarm signal.setitimer", Api(Role.DEADLINE)),
}

_CONCURRENCY = {
    **below("threading", "Event Condition Lock Thread", _PURE),
    **below("", "queue.Queue asyncio.get_running_loop asyncio.shield", _PURE),
    "threading.Event().is_set": Api(Role.SIGNAL),
    "threading.Event().wait": Api(Role.SIGNAL, blocks=True),
    **below("threading.Event()", "set clear", _LOCAL),
    **below("threading.Condition()", "wait wait_for", _WAIT),
    "threading.Thread().join": _WAIT,
    **below("", "select.select select.poll().poll selectors.DefaultSelector().select", _WAIT),
    **below("", "asyncio.wait concurrent.futures.wait signal.pause os.wait os.waitpid", _WAIT),
    "queue.Queue().get": Api(Role.TAKE, blocks=True),
    "queue.Queue().get_nowait": _LAST_TAKE,
    **below("queue.Queue()", "put put_nowait task_done empty full qsize", _LOCAL),
}

_PROCESSES = {
    **below("", "sys.exit os._exit os.abort os.execv os.execve os.execl os.execvp", Api(Role.EXIT)),
    **below("subprocess", "run call check_call", Api(Role.PROCESS, timeout=_CAPTURED)),
    "subprocess.check_output": Api(Role.PROCESS, DATA, Timeout()),
    **below("subprocess", "getoutput getstatusoutput", Api(Role.PROCESS, DATA, _NO_TIMEOUT_ARGUMENT)),
    "os.popen": Api(Role.PROCESS, timeout=_NO_TIMEOUT_ARGUMENT),
    **below("", "subprocess.Popen os.system", Api(Role.PROCESS)),
    "subprocess.Popen().poll": Api(Role.LOCAL, DATA),
    "subprocess.Popen().wait": replace(
        _WAIT, timeout=replace(_CAPTURED, position=0, leaves_child=True, cure=_KILL)
    ),
    "subprocess.Popen().communicate": Api(
        Role.PROCESS,
        timeout=replace(_CAPTURED, position=1, leaves_child=True, cure=_KILL),
    ),
    **below(
        "asyncio",
        "create_subprocess_exec create_subprocess_shell",
        Api(Role.PROCESS, "asyncio.subprocess.Process()", needs_await=True),
    ),
    "asyncio.subprocess.Process().communicate": Api(Role.PROCESS, timeout=_AWAITED_CHILD, needs_await=True),
}

_TOOLS = {
    **below("", "logging.* logging.getLogger().* warnings.warn traceback.* pprint.pprint", _LOG),
    **below("logging.getLogger()", "addHandler removeHandler addFilter removeFilter", Api(Role.LOCAL)),
    **below("", "sys.stdout.* sys.stderr.* click.echo click.secho rich.print", _LOG),
    **below("", "loguru.logger.* structlog.get_logger().*", _LOG),
    **below("", "getpass.getpass click.prompt click.confirm rich.prompt.Prompt.ask", Api(Role.PROMPT, DATA)),
    **below("", "random.* random.Random().* secrets.* uuid.uuid1 uuid.uuid4 os.urandom", Api(Role.RANDOM)),
    "django.utils.crypto.get_random_string": Api(Role.RANDOM),
    **below("", "math.* json.dumps base64.* textwrap.* urllib.parse.* struct.pack struct.calcsize", _DATA),
    **below("", "json.loads decimal.Decimal struct.unpack struct.unpack_from", _PARSES),
    **below("", "re.* re.compile().* re.match().* operator.* copy.* hashlib.* typing.* bisect.bisect", _PURE),
    **below("", "itertools.* itertools.chain.from_iterable functools.partial collections.*", _PURE),
    **below("", "contextlib.suppress sys.exc_info django.utils.text.slugify", _PURE),
    **below("itertools", "count cycle repeat", Api(Role.PURE, is_endless=True)),
    **below("", "collections.deque tqdm.tqdm rich.progress.track", _ITEMS),
    **below("", "os.* os.path.* shutil.* glob.* tempfile.* pathlib.Path().*", _LOCAL),
    **below("os.path", "join dirname basename split splitext normpath abspath relpath", _DATA),
    **below("", "pathlib.Path os.getenv os.environ.get", _PURE),
    **below("", "os.read sys.stdin.read sys.stdin.readline", Api(Role.TAKE, DATA)),
    **below("", "pickle.load marshal.load heapq.heappop", _LAST_TAKE),
}

LIBRARY = Library(
    calls=_BUILTINS | _TIME | _CONCURRENCY | _PROCESSES | _TOOLS,
    aliases={
        **spelled("asyncio.Event multiprocessing.Event trio.Event anyio.Event", "threading.Event"),
        **spelled("asyncio.Condition multiprocessing.Condition", "threading.Condition"),
        **spelled("threading.RLock asyncio.Lock multiprocessing.Lock", "threading.Lock"),
        **spelled("queue.SimpleQueue queue.LifoQueue queue.PriorityQueue asyncio.Queue", "queue.Queue"),
        **spelled("multiprocessing.Queue multiprocessing.JoinableQueue asyncio.PriorityQueue", "queue.Queue"),
        **spelled("re.search re.fullmatch", "re.match"),
        **spelled("re.compile().match() re.compile().search() re.compile().fullmatch()", "re.match()"),
        "multiprocessing.Process": "threading.Thread",
        "asyncio.get_event_loop": "asyncio.get_running_loop",
        "logging.Logger()": "logging.getLogger()",
        "celery.utils.log.get_logger": "logging.getLogger",
        "celery.utils.log.get_task_logger": "logging.getLogger",
        "tqdm.auto.tqdm": "tqdm.tqdm",
        "tqdm.trange": "range",
        "io.open": "open",
        "asyncio.subprocess.PIPE": "subprocess.PIPE",
    },
    attributes=spelled("subprocess.run().returncode subprocess.run().stdout subprocess.run().stderr", DATA),
)

# Calls that make a builtin container.
CONTAINERS = frozenset(
    """list tuple set frozenset sorted dict bytearray collections.deque collections.defaultdict
    collections.OrderedDict collections.Counter""".split()
)
# Calls that give the items of their first argument, numbered or not, in some order.
ITEM_WRAPPERS = frozenset(
    """enumerate list tuple set frozenset sorted reversed tqdm.tqdm rich.progress.track
    looplint.runner.paced""".split()
)
# Calls that take only so many items of an iterator.
ITEM_LIMITERS = frozenset("itertools.islice zip next anext itertools.takewhile".split())
CONSTANT_FACTORIES = frozenset({"int", "bool", "str", "object"})  # as in `iter(int, 1)`
NUMERIC_PACKAGES = frozenset("numpy scipy torch jax tensorflow sklearn sympy mpmath".split())
UNREACHABLE_COUNTS = frozenset({"sys.maxsize"})
SIGNS_OF_ENDLESS_ITERABLES = ("itertools", "maxsize", "iter(")
CACHING_DECORATORS = frozenset("cache lru_cache cached_property cached memoize memoized cachedmethod".split())
PROPERTY_DECORATORS = frozenset({"property", "cached_property", "hybrid_property"})
# In an annotation `X[T]`, the value is a `T` for the first, and its items are for the second.
TRANSPARENT_TYPES = frozenset({"Optional", "Annotated", "Final"})
SEQUENCE_TYPES = frozenset({"list", "List", "set", "Set", "Sequence", "Iterable", "Collection"})
NEVER_RETURNS = frozenset({"NoReturn", "Never"})

# At the top level of a module, these let code that is out of sight assign its variables.
NAMESPACE_CALLS = frozenset({"exec", "globals", "locals"})
