"""What costs more as data grows, what gives its items lazily, and which calls can overlap."""

import re

from looplint.libraries.api import spelled
from looplint.libraries.vocabulary import Words

# Lists

_KEEP_POSITIONS = "build a dict from each value to its position before the loop, or use `enumerate`"
# Methods that search their list from the start, each with its cure.
SEARCHING_METHODS = {
    "index": _KEEP_POSITIONS,
    "count": "count all the values once, with `collections.Counter`",
    "remove": "keep the values in a set or a dict, or filter the list once after the loop",
}
# Calls that return a copy of their first argument with more added, and the form that joins many at once.
JOINERS = {
    **spelled("pandas.concat", "pandas.concat"),
    **spelled("polars.concat", "polars.concat"),
    **spelled("numpy.append numpy.concatenate numpy.vstack numpy.hstack", "numpy.concatenate"),
    **spelled("torch.cat", "torch.cat"),
}

# Sources

WHOLE_FILE = "readlines"
MEMORY_FILES = ("io.StringIO", "io.BytesIO")
WHOLE_RESULT = "fetchall"
# Their items are records, lines or pieces of a download: as many as the outside world has.
RECORD_SOURCES = frozenset(
    """open readlines fetchall reader DictReader iter_content iter_lines iter_bytes iterrows itertuples
    iterator""".split()
)
LISTINGS = frozenset(
    "listdir scandir walk glob iglob rglob iterdir splitlines namelist infolist scan_iter".split()
)
COPIERS = frozenset({"dict", "iter", "copy.copy", "copy.deepcopy", "collections.deque"})
# These list the parts of a program, or what is installed with it.
REFLECTION = frozenset(
    """dir vars locals globals getmembers signature mro __subclasses__ entry_points iter_entry_points
    iter_modules get_fields""".split()
)

# The answers to these describe the schema, which is small.
CATALOGUE_SQL = re.compile(
    r"(?i)^\s*(?:pragma|describe|show|explain)\s|information_schema|\bpg_[a-z]|_constraints\b"
)
FILLED_IN_TABLE = re.compile(r"(?i)\b(?:into|update|from)\s+\W?(?:\{\}|%s)")

TEST_CASE = "subTest"  # each pass is a test of its own, with its own rows
TEST_MODULE = re.compile(r"test_.*|.*_tests?|.*Tests?|tests?|conftest")
TEST_FOLDERS = frozenset({"test", "tests", "testing"})
TEST_AIDS = re.compile(r"(?:\w+_)?test(?:ing)?_?(?:data|utils?|helpers?|cases?|fixtures?)")
TEST_CODE = re.compile(r"def test|import (?:pytest|unittest)\b|TestCase\b|self\.assert[A-Z]")

# Calls that can overlap

SHARED_LINES = ("http.client.", "socket.")  # one connection carries one exchange at a time
CONCURRENT_CLIENTS = ("boto3.", "grpc.", "openai.", "anthropic.", "urllib.request.urlretrieve")
EVENT_LOOPS = ("asyncio.", "trio.", "anyio.", "threading.", "queue.")
THREAD_CALLS = {"to_thread": 0, "run_in_executor": 1, "run_sync": 0}  # with the position of the function
# Awaiting these only collects work that is under way.
COLLECTING_CALLS = frozenset(
    "result finished done wait maybe_awaitable maybe_future ensure_async maybe_deferred_to_future".split()
)
# Unless told `thread_sensitive=False`, it runs every call on the same thread.
ONE_THREAD_ADAPTER = "sync_to_async"
# Each call adds to one stream, so the order is the point.
STREAM_WRITES = frozenset(
    """send asend send_json send_text send_str send_bytes send_all sendall write writelines write_message put
    send_multipart send_string send_pyobj drain flush emit feed deliver""".split()
)
SESSION_WORK = frozenset({"delete", "refresh", "merge"})  # an ORM's session does one thing at a time

# Logs

INFO_METHODS = frozenset({"info", "ainfo"})
ALARM_METHODS = frozenset({"warn", "warning", "error", "exception", "critical"})
INFO_LEVEL = "logging.INFO"

# Names. As in the vocabulary, these only keep a rule silent.

is_ordered = Words(
    """hook hooks middleware middlewares step steps stage stages callback callbacks handler handlers
    listener listeners plugin plugins migration migrations statement statements command commands reversed
    backends unpacker decoder"""
)
is_history = Words("delta deltas patches changesets")  # each builds on the one before
is_worth_a_line = Words("processes procs pools workers stdout stderr")
is_housekeeping = Words(
    "enter close aclose stop start cancel shutdown join acquire release lock setup cleanup rollback publish"
)
# Lists whose length is set by a command line, a path or the program.
is_short = Words(
    """arg args kwargs argv argument arguments opts options flags params parameters parts bits
    segments components path paths dirs bases mro classes types names keys attrs attributes choices extensions
    formats plugins headers tags scopes languages locales exts actions permissions methods modules apps
    backends handlers aliases relationships config configs threads roles"""
)
# The program or its operator declares these, so they do not grow with the data.
is_declared = Words("backends remotes filters formats languages locales extensions ancestors tabs forms")
is_complaints = Words("errors warnings problems failures")
is_configuration = Words(
    "config configs configuration conf cfg settings options opts preferences environ registry"
)
is_brake = Words("limited throttled locked paused busy cancelled canceled aborted stopped")
is_fetching = Words("request fetch list query search describe")
is_identifier = Words("id ids pk uid uuid")
is_line = Words("comm channel socket sock stream websocket ws reader writer page ftp sftp smtp imap pipe")
is_version = Words("ver version revision")
# LL405 is silent on a coroutine out of sight, unless it or its owner is called one of these.
_REMOTE_VERBS = """get fetch load download upload request query lookup find search list read ask call invoke
    post put patch delete store save insert upsert update create exists send notify ping probe scrape crawl
    embed complete generate translate refresh sync"""
is_remote_work = Words(_REMOTE_VERBS + "".join(f" a{word}" for word in _REMOTE_VERBS.split()))
is_remote_party = Words("client api http service store storage bucket cache gateway remote llm")
is_telling = Words("send reply say")
is_addressee = Words(
    "user recipient subscriber customer member contact address email url peer client chat id"
)
is_limiter = Words("limiter ratelimiter ratelimit throttle throttler")
# However many records there are, these take a few values.
is_category = Words(
    """type kind status state category level zone region host domain language lang locale currency format
    extension ext role mode"""
)
# LL406 and LL407 are silent on a collection that cannot be traced, unless it is called one of these.
_RECORDS = """row record entry line document doc message event result file url link id pk uid uuid job run
    user customer account member subscriber visitor contact email order payment invoice transaction product
    post article comment ticket issue commit image sample word ip package pkg"""
is_record = Words(_RECORDS)
is_records = Words(
    " ".join(f"{word}s" for word in _RECORDS.split()) + " entries items objects queryset dataset"
)
# Any other word picks out some of the records, as in `refund_orders`, and these may be few.
is_all_records = Words(
    " ".join(f"{word} {word}s" for word in _RECORDS.split())
    + " entries items objects queryset dataset all new old existing known raw input pending seen list"
).make_up
