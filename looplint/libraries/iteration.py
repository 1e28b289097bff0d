"""What iterates lazily, what changes a collection's size, and what keeps a function for later."""

import re
from collections import Counter, OrderedDict, defaultdict, deque


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def last_parts(names: frozenset[str]) -> frozenset[str]:
    return frozenset(name.rpartition(".")[2] for name in names)


# Collections

VIEWS = _names("items keys values")
# Calls that draw on their arguments item by item, with the positions of those arguments.
LAZY_WRAPPERS = {
    **dict.fromkeys(_names("enumerate iter tqdm.tqdm rich.progress.track"), slice(1)),
    **dict.fromkeys(_names("six.iteritems six.iterkeys six.itervalues csv.reader csv.DictReader"), slice(1)),
    **dict.fromkeys(_names("map filter itertools.filterfalse itertools.starmap"), slice(1, None)),
    **dict.fromkeys(_names("itertools.chain itertools.zip_longest zip"), slice(None)),
}
SHRINKING_METHODS = _names("remove discard pop popitem popleft clear difference_update intersection_update")
GROWING_METHODS = _names("append appendleft extend insert add setdefault")
# Methods that take an item out of a list that their receiver exposes.
SHRUNK_ATTRIBUTES = {"removeHandler": "handlers", "removeFilter": "filters", "removeChild": "childNodes"}
# The kind of collection that a constructor or an annotation names.
COLLECTION_KINDS = {
    **dict.fromkeys(_names("list List sorted split splitlines readlines Sequence MutableSequence"), "list"),
    **dict.fromkeys(_names("dict Dict defaultdict DefaultDict OrderedDict Counter Mapping"), "dict"),
    **dict.fromkeys(_names("MutableMapping WeakKeyDictionary WeakValueDictionary"), "dict"),
    **dict.fromkeys(_names("set Set MutableSet WeakSet"), "set"),
    **dict.fromkeys(_names("deque Deque"), "deque"),
}
# Mappings whose iteration runs over a copy of their keys.
SNAPSHOT_MAPPINGS = _names("environ")
# What code calls an email message or a data frame. Their keys, too, are a copy.
SNAPSHOT_NAMES = _names("msg message mail email df frame dataframe")
COPIERS = _names("copy deepcopy")
BUILTIN_MEMBERS = frozenset(
    {"iteritems", "iterkeys", "itervalues", "has_key"}.union(
        *map(dir, (list, set, deque, Counter, OrderedDict, defaultdict))
    )
)
SNAPSHOT_CLASSES = _names("ConfigObj")
# An `email.message.Message`, where a handler inherits it from `http.server`. Deleting makes a new list.
INHERITED_SNAPSHOTS = _names("headers")
# The attribute or the key by which one item is told from all others.
IDENTITY = re.compile(r"(?i)(?:get)?_?(?:id|pk|uuid|uid|guid|arn|key|slug|label|(?:user|file|host)?_?name)")
# Decorators that only do something before and after the call.
WRAPS_IN_PLACE = re.compile(r"(?i)lock|synchroni|atomic|transaction|log|trace|timed|^callback$")
COMMAND_LINES = _names("argv args arguments")
SPLITTING_METHODS = _names("split rsplit splitlines readlines")
# String methods that make a new key from an old one.
RESPELLING_METHODS = _names(
    "lower upper title casefold strip lstrip rstrip replace format removeprefix removesuffix encode decode"
)

# Iterators

ONE_SHOT_CALLS = _names(
    """map filter zip enumerate iter reversed csv.reader csv.DictReader re.finditer glob.iglob os.walk
    os.scandir heapq.merge concurrent.futures.as_completed itertools.chain itertools.chain.from_iterable
    itertools.product itertools.permutations itertools.combinations itertools.combinations_with_replacement
    itertools.islice itertools.groupby itertools.starmap itertools.zip_longest itertools.accumulate
    itertools.filterfalse itertools.takewhile itertools.dropwhile itertools.compress itertools.pairwise
    itertools.batched"""
)
# Methods that give an iterator whatever their receiver is.
ONE_SHOT_METHODS = _names("finditer iterdir rglob iterrows itertuples iterator scan_iter iter_lines")
# Queries whose result is a cursor.
CURSOR_METHODS = _names("execute scalars find")
ONE_SHOT_PATH_METHODS = _names("glob")
ONE_SHOT_TYPES = _names("Iterator Generator AsyncIterator AsyncGenerator")
FILE_OPENERS = _names("open gzip.open bz2.open lzma.open codecs.open")
READS_TO_END = _names("read readlines")
# Calls that run through their first argument before they return.
EXHAUSTING_CALLS = _names("list tuple set frozenset dict sorted sum min max collections.Counter json.load")
EXHAUSTING_METHODS = _names("join extend update writelines writerows executemany")
COLLECTING_CALLS = _names("list tuple set dict extend update")
SEARCHING_CALLS = _names("any all")

# Closures

STORING_METHOD = re.compile(
    r"append|appendleft|insert|extend|setdefault|update|put|put_nowait|(?:add|register)(?:[_A-Z]\w*)?"
)
# Those of them that keep an iterator as one item. The others may run through it.
ITEM_STORES = _names("append appendleft insert setdefault put put_nowait add")
# Calls whose result holds on to a function or a generator, and has not run it.
HOLDERS = _names(
    """partial partialmethod property staticmethod classmethod wraps update_wrapper dict map filter
    filterfalse takewhile dropwhile starmap chain MethodType defaultdict to_thread"""
)
# Iterators that call their function as they are read, and give out only its results or their input.
APPLYING_ITERATORS = _names("map filter filterfalse takewhile dropwhile starmap")
# Calls that run a function alongside the loop, or after it.
DEFERRING_CALLS = _names(
    """Thread Timer submit apply_async start_new_thread spawn spawn_later run_in_executor create_task
    ensure_future start_soon run_coroutine_threadsafe call_soon call_soon_threadsafe call_later call_at
    callLater callInThread callFromThread deferToThread add_callback add_timeout add_done_callback addCallback
    addCallbacks addErrback addBoth on_commit add_job add_task after after_idle singleShot addCleanup
    addfinalizer callback finalize register connect subscribe bind add_listener add_event_handler
    add_signal_handler add_reader add_writer add_url_rule add_route add_api_route add_command on_click on once
    signal"""
)
# Keywords that hand a function to a widget or a request, to be called on an event.
CALLBACK_KEYWORD = re.compile(r"command|callback|errback|python_callable|on_[a-z_]+")
# `schedule.every(...).minutes.do(job)`: the first and the last call of the chain.
SCHEDULING_CHAIN = ("every", "do")
# Calls that set a widget's options, as its constructor does.
CONFIGURING_CALLS = _names("config configure entryconfigure add_checkbutton add_radiobutton")
# A crawler's engine queues each request that is yielded to it, and calls back when the reply is in.
QUEUED_KEYWORDS = _names("callback errback")
LOCK = re.compile(r"(?i)lock|mutex")
REGISTERING_DECORATORS = _names(
    """route get post put patch delete websocket command task register connect callback on event listener
    listens_for receiver errorhandler on_commit"""
)
# Frameworks that make options or request fields of a function's parameters.
SIGNATURE_READERS = _names("fastapi typer discord ninja litestar fire gradio mcp langchain_core airflow")
SIGNATURE_READING_CALLS = _names("add_api_route add_api_websocket_route add_tool PythonOperator")
# Qt's bindings pass a slot as many values as it takes by position.
ARGUMENT_COUNTERS = _names("PyQt5 PyQt6 PySide2 PySide6 qtpy")
# Calls that wait for deferred work, set it off or withdraw it.
SETTLING_CALL = re.compile(
    r"(?i)_*(?:join|result|wait|gather|as_completed|shutdown|acquire|run|exec|mainloop|emit|send|fire|trigger"
    r"|dispatch|invoke|disconnect|unregister|unsubscribe|cancel|close|assert)(?-i:[A-Z_]\w*)?"
)
