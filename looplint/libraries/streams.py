"""What a read gives once its input has ended. It gives that at once, and for ever after."""

import re
from enum import Enum, auto

from looplint.libraries.api import Api, Library, Role, below, spelled
from looplint.libraries.vocabulary import Words


class End(Enum):
    BYTES = auto()
    TEXT = auto()
    EITHER = auto()  # empty, of a type that is out of sight
    ZERO = auto()  # the count of a read into a buffer
    BY_MODE = auto()  # text, unless the mode has a `b`
    BY_BINARY_MODE = auto()  # bytes, unless the mode has a `t`
    BY_PIPE = auto()  # bytes, unless the child was started with one of `TEXT_OPTIONS`


def _rows(owners: str, methods: str, end: End) -> dict[str, End]:
    return {f"{owner}.{method}": end for owner in owners.split() for method in methods.split()}


def _files(owners: str, end: End) -> dict[str, End]:
    return _rows(owners, "read read1 readline", end) | _rows(owners, "readinto", End.ZERO)


_SOCKETS = """socket.socket() ssl.SSLSocket() ssl.create_default_context().wrap_socket()
    ssl.SSLContext().wrap_socket()"""
_CHANNELS = """paramiko.Channel() paramiko.channel.Channel() paramiko.SSHClient().invoke_shell()
    paramiko.SSHClient().get_transport().open_session() paramiko.Transport().open_session()"""

# A read that raises at the end (`readexactly`, `pickle.load`) or that has none (pyserial) has no row.
ENDS = {
    **_rows(f"{_SOCKETS} {_CHANNELS}", "recv recv_stderr", End.BYTES),
    **_rows(_SOCKETS, "recv_into", End.ZERO),
    **_rows("os", "read", End.BYTES),
    **_rows("asyncio.get_running_loop()", "sock_recv", End.BYTES),
    **_rows("asyncio.get_running_loop()", "sock_recv_into", End.ZERO),
    **_rows("asyncio.StreamReader() aiohttp.StreamReader()", "read readline readany", End.BYTES),
    **_files("open() os.fdopen() aiofiles.open()", End.BY_MODE),
    **_files("gzip.open() bz2.open() lzma.open()", End.BY_BINARY_MODE),
    **_files("sys.stdin io.StringIO() io.TextIOWrapper() os.popen()", End.TEXT),
    **_files("sys.stdin.buffer io.BytesIO() io.BufferedReader() http.Response()", End.BYTES),
    **_files("socket.socket().makefile() pathlib.Path().open()", End.EITHER),
    **_files("subprocess.Popen().stdout subprocess.Popen().stderr", End.BY_PIPE),
}
TEXT_OPTIONS = ("text", "universal_newlines", "encoding", "errors")
# What is read from the first of the things that these return.
FIRST_OF_PAIR = {
    **dict.fromkeys(["asyncio.open_connection", "asyncio.open_unix_connection"], "asyncio.StreamReader()"),
    **dict.fromkeys(["socket.socket().accept", "socket.socketpair"], "socket.socket()"),
}

# On a receiver of unknown type: the method, whether it must be given a size, and its end.
BY_SHAPE = {
    "recv": (True, End.BYTES),
    "recv_into": (True, End.ZERO),
    "read": (True, End.EITHER),
    "readinto": (True, End.ZERO),
    "readline": (False, End.EITHER),
}
SOCKET_READS = frozenset({"recv", "recv_into"})
# What the standard library and its users call a pipe, and an `asyncio.StreamReader`.
PIPES = frozenset({"stdin", "stdout", "stderr", "rfile"})
ASYNC_READER = "reader"
# These have reads of the same names, for which nothing means "not yet", or which raise at the end.
LOOKALIKES = tuple("serial usb hid zmq can pwn pexpect websocket websockets scapy OpenSSL".split())
is_lookalike = Words(
    "serial ser port uart tty com usb hid device dev bus ws websocket udp instrument inst sensor modem spi"
)
# A datagram socket has no end, and an empty datagram is a message.
DATAGRAMS = re.compile(r"SOCK_(?:DGRAM|RAW)")
HANG_UP = ("POLLHUP", "POLLRDHUP", "KQ_EV_EOF")
WOULD_BLOCK = "BlockingIOError"
RAISED_AT_END = re.compile(r"EOF|Eof|EndOf|Incomplete|Closed|StopIteration")

# They report an ended stream as readable, so they do not wait.
READS_STORED_DATA = ("read", "fetch", "next")  # the start of the name, as opposed to `recv` or `accept`
SELECTORS = frozenset({"select.select", "select.poll().poll", "selectors.DefaultSelector().select"})
TRANSPARENT = frozenset({"asyncio.wait_for", "asyncio.shield"})
# Methods that take empty data without complaint, and leave the stream that is read alone.
SINKS = frozenset("write send sendall put put_nowait flush drain update settimeout fileno".split())
# What each parser raises for empty data, with the bases by which that is usually caught.
REJECTS_EMPTY = {
    "json.loads": ("JSONDecodeError", "ValueError"),
    **dict.fromkeys(["struct.unpack", "struct.unpack_from"], ("error",)),
}
SEARCHES = frozenset(
    f"{owner}.{name}" for owner in ("re", "re.compile()") for name in ("match", "search", "fullmatch")
)
# An attribute of this name may change when the stream ends, and a constant may be the end value.
is_about_the_end = Words("eof closed returncode connected empty sentinel ended finished")

LIBRARY = Library(
    calls={
        **below("asyncio.StreamReader()", "read readline", Api(Role.TAKE, blocks=True, needs_await=True)),
        **below(
            "asyncio.StreamReader()",
            "readexactly readuntil",
            Api(Role.TAKE, blocks=True, needs_await=True, raises_at_end=True),
        ),
    },
    aliases={
        **spelled("asyncio.streams.StreamReader", "asyncio.StreamReader"),
        **spelled("asyncio.create_subprocess_shell", "asyncio.create_subprocess_exec"),
    },
    attributes=spelled(
        "asyncio.create_subprocess_exec().stdout asyncio.create_subprocess_exec().stderr",
        "asyncio.StreamReader()",
    ),
)
