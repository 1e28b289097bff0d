"""Clients that talk to another machine, and how each gets a time limit."""

from dataclasses import replace

from looplint.libraries.api import DATA, SAME, Api, Library, LimitObject, Role, Timeout, below, spelled

_VERBS = "get post put patch delete head options request"
_PURE = Api(Role.PURE)
_REQUEST = Api(Role.REQUEST)
_ON_CONSTRUCTOR = "pass `timeout=`, in seconds, where the connection is made"


def _response(owner: str) -> dict[str, Api]:
    return {
        **below(owner, "json text read getcode", Api(Role.PURE, DATA, may_reject=True)),
        **below(owner, "iter_content iter_lines iter_bytes close release", _PURE),
        f"{owner}.raise_for_status": Api(Role.PURE, SAME, may_reject=True),
    }


# Assigning `session.timeout` does nothing, so it is not among the remedies.
_SESSION = Timeout(remedies=("mount", "request", "send"), cure="pass `timeout=`, in seconds, on each call")
_REQUESTS = {
    **below("requests", _VERBS, Api(Role.REQUEST, "http.Response()", Timeout())),
    **below("requests.Session()", f"{_VERBS} send", Api(Role.REQUEST, "http.Response()", _SESSION)),
    "requests.Session().request": Api(Role.REQUEST, "http.Response()", replace(_SESSION, position=8)),
    **below("requests", "Session Session().mount Session().close adapters.HTTPAdapter", _PURE),
    **_response("http.Response()"),
}

_REMOVED = Timeout(has_default=True, cure="give a number of seconds in place of `None`")
_HTTPX_CALL = replace(_REMOVED, from_client=True, remedies=("timeout",))
_AIOHTTP_CALL = replace(
    _HTTPX_CALL,
    zero_removes=True,
    remedies=(),
    held_in="aiohttp.ClientTimeout",
    cure="pass `timeout=aiohttp.ClientTimeout(total=...)`, or give it a `sock_read=`",
)
_AIOHTTP = replace(_REMOVED, none_removes=False, held_in="aiohttp.ClientTimeout")
_HTTPX = {
    **below("httpx", f"{_VERBS} stream", Api(Role.REQUEST, "http.Response()", _REMOVED)),
    "httpx.Client": Api(Role.PURE, timeout=_REMOVED),
    **below("httpx.Client()", f"{_VERBS} stream send", Api(Role.REQUEST, "http.Response()", _HTTPX_CALL)),
    "aiohttp.ClientSession": Api(Role.PURE, timeout=_AIOHTTP),
    **below("aiohttp.ClientSession()", _VERBS, Api(Role.REQUEST, "http.Response()", _AIOHTTP_CALL)),
    "aiohttp.request": Api(Role.REQUEST, "http.Response()", _AIOHTTP),
    **below("", "httpx.Timeout aiohttp.ClientTimeout urllib3.Timeout", _PURE),
}

_GLOBAL = Timeout(obeys_global=True)
_CONNECTION = replace(_GLOBAL, cure=_ON_CONSTRUCTOR, needs_address=True)
_INHERITED = replace(
    _CONNECTION, keywords=(), from_client=True, needs_address=False, remedies=("settimeout", "timeout")
)
_SOCKET = replace(
    _INHERITED,
    # A socket that listens, or that is watched by `select`, is meant to wait.
    remedies=("settimeout", "setblocking", "setsockopt", "bind", "select"),
    hints=("EWOULDBLOCK", "EAGAIN", "BlockingIOError"),
    cure="call `settimeout(...)` on the socket before it connects",
)
_STANDARD = {
    "urllib.request.urlopen": Api(Role.REQUEST, "http.Response()", replace(_GLOBAL, position=2)),
    "urllib.request.urlretrieve": Api(
        Role.REQUEST,
        timeout=replace(_GLOBAL, keywords=(), cure="use `urlopen(url, timeout=...)`, which can be limited"),
    ),
    **below("urllib.request", "Request build_opener", _PURE),
    "urllib.request.build_opener().open": Api(Role.REQUEST, "http.Response()", replace(_GLOBAL, position=2)),
    "urllib3.request": Api(Role.REQUEST, "http.Response()", _REMOVED),
    "urllib3.PoolManager": Api(Role.PURE, timeout=_GLOBAL),
    **below(
        "urllib3.PoolManager()",
        "request urlopen",
        Api(Role.REQUEST, "http.Response()", replace(_GLOBAL, from_client=True)),
    ),
    "http.client.HTTPConnection": Api(Role.PURE, timeout=replace(_CONNECTION, position=2)),
    "http.client.HTTPSConnection": Api(Role.PURE, "http.client.HTTPConnection()", _CONNECTION),
    **below(
        "http.client.HTTPConnection()",
        "connect request getresponse",
        Api(Role.REQUEST, "http.Response()", _INHERITED),
    ),
    "socket.socket": Api(Role.PURE, timeout=replace(_SOCKET, from_client=False, set_by="settimeout")),
    "socket.create_connection": Api(Role.REQUEST, "socket.socket()", replace(_CONNECTION, position=1)),
    **below("socket.socket()", "connect connect_ex", Api(Role.REQUEST, timeout=_SOCKET)),
    **below("socket.socket()", "recv recv_into recvfrom", Api(Role.TAKE, DATA, _SOCKET, blocks=True)),
    "socket.socket().accept": Api(Role.TAKE, blocks=True),
    **below("socket.socket()", "settimeout setblocking setsockopt close", Api(Role.LOCAL)),
    **below("socket", "getaddrinfo gethostbyname", _REQUEST),
    "asyncio.open_connection": Api(
        Role.REQUEST,
        timeout=Timeout((), cure="put the call under `async with asyncio.timeout(...)`"),
        needs_await=True,
    ),
    "smtplib.SMTP": Api(Role.REQUEST, timeout=replace(_CONNECTION, position=3)),
    "imaplib.IMAP4": Api(Role.REQUEST, timeout=replace(_CONNECTION, position=2)),
    "ftplib.FTP": Api(Role.REQUEST, timeout=replace(_CONNECTION, position=4)),
    "poplib.POP3": Api(Role.REQUEST, timeout=replace(_CONNECTION, position=2)),
    "poplib.POP3_SSL": Api(Role.REQUEST, "poplib.POP3()", _CONNECTION),
    **below("poplib.POP3()", "user pass_ stat list retr top dele", Api(Role.REQUEST, timeout=_INHERITED)),
    "smtplib.SMTP_SSL": Api(Role.REQUEST, "smtplib.SMTP()", _CONNECTION),
    "imaplib.IMAP4_SSL": Api(Role.REQUEST, "imaplib.IMAP4()", _CONNECTION),
    "ftplib.FTP_TLS": Api(Role.REQUEST, "ftplib.FTP()", _CONNECTION),
    **below("smtplib.SMTP()", "connect login sendmail send_message", Api(Role.REQUEST, timeout=_INHERITED)),
    "ftplib.FTP().connect": Api(Role.REQUEST, timeout=replace(_INHERITED, keywords=("timeout",), position=2)),
    **below("imaplib.IMAP4()", "login select search fetch store uid", Api(Role.REQUEST, timeout=_INHERITED)),
    **below(
        "ftplib.FTP()",
        "login cwd nlst size delete retrbinary retrlines storbinary storlines",
        Api(Role.REQUEST, timeout=replace(_INHERITED, remedies=("settimeout", "timeout", "connect"))),
    ),
}

_CONFIGURED = Timeout((), has_default=True, held_by=(("config", None),))
_BOTO_CALL = Api(Role.REQUEST, DATA, replace(_REMOVED, keywords=(), from_client=True))
_WEBSOCKET = Timeout(remedies=("setdefaulttimeout", "settimeout"), also_cuts=("recv",))
_SERVICES = {
    **below("boto3", "client resource", Api(Role.PURE, timeout=_CONFIGURED)),
    "botocore.config.Config": Api(Role.PURE, timeout=replace(_REMOVED, keywords=("read_timeout",))),
    **below("", "boto3.Session boto3.client().get_paginator", _PURE),
    **below("boto3.client()", "generate_presigned_url generate_presigned_post get_waiter", _PURE),
    "boto3.client().*": _BOTO_CALL,
    "boto3.client().get_waiter().wait": Api(Role.WAIT),
    "boto3.resource().Table": _PURE,
    **below(
        "boto3.resource().Table()",
        "scan query get_item put_item update_item delete_item",
        _BOTO_CALL,
    ),
    "paramiko.SSHClient": _PURE,
    "paramiko.SSHClient().connect": _REQUEST,
    "paramiko.SSHClient().exec_command": Api(
        Role.REQUEST, timeout=Timeout(position=2, remedies=("settimeout",), is_for_a_job=True)
    ),
    "websocket.create_connection": Api(
        Role.REQUEST, timeout=Timeout(position=1, remedies=("setdefaulttimeout",), also_cuts=("recv",))
    ),
    "websocket.WebSocket": _PURE,
    "websocket.WebSocket().connect": Api(Role.REQUEST, timeout=_WEBSOCKET),
    **below("websockets", "connect sync.client.connect", _REQUEST),
    "celery.result.AsyncResult": _PURE,
    **below("celery.result.AsyncResult()", "get wait", Api(Role.WAIT, timeout=Timeout(position=0))),
    "grpc.Stub": _PURE,
    "grpc.Stub().*": Api(
        Role.REQUEST, timeout=Timeout(position=1, remedies=("intercept_channel",), cuts_streams=True)
    ),
    **below("", "confluent_kafka.Producer confluent_kafka.Consumer kafka.KafkaProducer", _PURE),
    **below(
        "",
        "confluent_kafka.Producer().flush kafka.KafkaProducer().flush",
        Api(Role.WAIT, timeout=Timeout(position=0, expires_quietly=True)),
    ),
    **below("confluent_kafka.Consumer()", "poll consume", Api(Role.TAKE, blocks=True)),
    "kafka.KafkaProducer().send().get": Api(Role.WAIT, timeout=Timeout(position=0)),
    **below("", "kafka.KafkaConsumer().poll aiokafka.AIOKafkaConsumer().getmany", Api(Role.TAKE)),
    "aiokafka.AIOKafkaConsumer().getone": Api(Role.TAKE, needs_await=True, blocks=True),
}

LIBRARY = Library(
    calls=_REQUESTS | _HTTPX | _STANDARD | _SERVICES,
    aliases={
        **spelled("requests.session requests.sessions.Session", "requests.Session"),
        **spelled("requests.Response httpx.Response aiohttp.ClientResponse", "http.Response"),
        **spelled(
            "urllib3.ProxyManager urllib3.HTTPConnectionPool urllib3.HTTPSConnectionPool",
            "urllib3.PoolManager",
        ),
        **spelled("urllib3.util.Timeout urllib3.util.timeout.Timeout", "urllib3.Timeout"),
        **spelled("openai.Timeout anthropic.Timeout", "httpx.Timeout"),
        **spelled("botocore.client.Config boto3.session.Config", "botocore.config.Config"),
        "aiohttp.client": "aiohttp",
        **spelled("boto3.session.Session botocore.session.get_session", "boto3.Session"),
        **spelled("boto3.Session().client boto3.Session().create_client", "boto3.client"),
        "boto3.Session().resource": "boto3.resource",
        "requests.api": "requests",
        "httpx2": "httpx",
        "httpx.AsyncClient": "httpx.Client",
        "paramiko.client.SSHClient": "paramiko.SSHClient",
        "six.moves.urllib.request": "urllib.request",
    },
    patterns={r".*_pb2_grpc\.\w+Stub": "grpc.Stub"},
    attributes={
        **{
            f"http.Response().{name}": DATA
            for name in "status status_code ok text links headers reason".split()
        },
        # `getattr(session, verb)` is one of the verbs.
        **{f"{owner}.<computed>": f"{owner}.request" for owner in ("requests", "requests.Session()")},
    },
)

LIMIT_OBJECTS = {
    "httpx.Timeout()": LimitObject((("read", None), ("timeout", 0)), ("read", None), first_decides=True),
    "aiohttp.ClientTimeout()": LimitObject((("total", 0), ("sock_read", 2)), ("sock_read", 2)),
    "urllib3.Timeout()": LimitObject((("total", 0), ("read", 2)), ("read", 2)),
}
ADDRESS_KEYWORDS = ("url", "host")
PLAIN_ADAPTER = "requests.adapters.HTTPAdapter()"
STREAM_METHODS = frozenset("iter_content iter_bytes iter_lines iter_chunked aiter_bytes aiter_lines".split())
RAISES_FOR_STATUS = "raise_for_status"
PATCHES = ("unittest.mock.patch", "mock.patch")
PIPE = "subprocess.PIPE"
# With no timeout, these fail once the system has used up its own tries.
ENDED_BY_THE_SYSTEM = frozenset({"socket.socket().connect", "socket.socket().connect_ex"})
CHILDREN = ("subprocess.", "asyncio.subprocess.", "os.")
CHILD_CONTROLS = frozenset({"kill", "terminate", "send_signal", "poll", "pid"})
STATUS_ATTRIBUTES = frozenset({"status", "status_code", "code", "getcode"})
# Where a reply's body repeats the HTTP status. A bare "code" or "status" is mostly the service's own.
STATUS_KEYS = frozenset(
    "status_code statusCode StatusCode HTTPStatusCode httpCode http_code http_status".split()
)
SUCCESS_ATTRIBUTES = frozenset({"ok", "is_success"})
CONFLICTS = frozenset({409, 412})
# The cure for these is a new login or a fresh read, and a pause would add nothing.
STATUSES_THAT_NEED_NO_PAUSE = CONFLICTS | {401, 407}
STATUS_CONSTANTS = ("http.HTTPStatus.", "requests.codes.", "httpx.codes.")
# These remedies are assigned to; the others are called.
ASSIGNED_REMEDIES = frozenset({"timeout", "request", "send"})
