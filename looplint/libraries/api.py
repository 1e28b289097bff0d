"""The terms in which the tables describe a library.

A name is dotted, and `()` marks the result of a call: `requests.Session().get` is the method of a
session. A last part of `*` stands for every name that has no entry of its own.
"""

from dataclasses import dataclass, field

from looplint.enums import Enum, auto

DATA = "<data>"  # a string, a number or parsed JSON: nothing can change it behind the code's back
ITEMS = "<items>"  # a container or iterator with the items of the first argument
SAME = "<same>"  # the receiver's own type, as in a chain of filters

Parameter = tuple[str | None, int | None]  # its keyword and its position


class Role(Enum):
    PURE = auto()
    PEEK = auto()  # named like a read of a dict or a string, on a receiver of unknown type
    LOG = auto()
    CLOCK = auto()
    RANDOM = auto()
    SLEEP = auto()
    WAIT = auto()  # blocks until something happens
    SIGNAL = auto()  # reads a stop signal
    DEADLINE = auto()  # limits the time of what it encloses
    EXIT = auto()
    TAKE = auto()  # consumes the next piece of a stream, queue or iterator
    PROMPT = auto()
    GROW = auto()
    SHRINK = auto()
    EDIT = auto()
    LOCAL = auto()  # the file system and the like
    PROCESS = auto()
    REQUEST = auto()
    QUERY = auto()
    STORE = auto()
    HELPER = auto()  # the checked code's own function
    UNKNOWN = auto()


REMOTE = frozenset({Role.REQUEST, Role.QUERY, Role.STORE})
MUTATORS = frozenset({Role.GROW, Role.SHRINK, Role.EDIT})
# The result follows from the arguments, and nothing else happens that a loop could notice.
INERT = frozenset({Role.PURE, Role.PEEK, Role.LOG})


@dataclass(frozen=True, slots=True)
class Timeout:
    """How a call gets its time limit."""

    keywords: tuple[str, ...] = ("timeout",)
    position: int | None = None
    has_default: bool = False  # only an explicit None removes the limit
    default_since: tuple[str, str] | None = None  # a distribution, and its first version with a default
    none_removes: bool = True  # otherwise None is the same as leaving the argument out
    zero_removes: bool = False
    is_for_later: bool = False  # it limits the client's calls; making the client has a limit of its own
    held_by: tuple[Parameter, ...] = ()  # an argument, such as a pool, whose limit counts instead
    copied_by: str = ""  # a method that gives a copy of the client, with another limit
    from_client: bool = False  # where the call gives none, the constructor's counts
    obeys_global: bool = False  # socket.setdefaulttimeout
    remedies: tuple[str, ...] = ()  # attributes through which a client can get a limit later
    hints: tuple[str, ...] = ()  # names that a file uses only if its client has been told not to wait
    in_address: bool = False  # the constructor's URL can hold it
    needs_address: bool = False  # given none, the constructor does not connect
    only_if_captured: bool = False
    in_milliseconds: bool = False
    held_in: str = ""  # the class of the limit, if a bare number will not do
    set_by: str = ""  # the method that gives a client its limit, if the constructor takes none
    is_for_a_job: bool = False  # the answer comes only when some long work is done
    expires_quietly: bool = False  # the call then returns as if it were done
    leaves_child: bool = False  # the child runs on after it
    cuts_streams: bool = False  # it counts until the last piece of a streamed answer
    also_cuts: tuple[str, ...] = ()  # methods of the client that are meant to wait, and would obey it too
    cure: str = "pass `timeout=`, in seconds"


@dataclass(frozen=True, slots=True)
class LimitObject:
    """An object that holds several limits. These are the ones that end the wait for an answer."""

    parameters: tuple[Parameter, ...]
    of_reads: Parameter  # the one that limits a silence, and not the whole answer
    first_decides: bool = False  # otherwise any one of them is enough


@dataclass(frozen=True, slots=True)
class Api:
    role: Role
    returns: str | None = None
    timeout: Timeout | None = None
    batch: str = ""  # how to do it once for all items
    adds: str = ""  # a trait that the result gains
    needs_await: bool = False
    raises_at_end: bool = False
    may_reject: bool = False  # pure, but raises on bad data
    consumes: bool = False  # runs through its arguments, so a lazy query is sent
    runs_sql: bool = False  # a query or a write, as its first argument says
    is_endless: bool = False
    counts_passes: bool = False  # like `range`, it gives turns and no data
    blocks: bool = False


@dataclass(frozen=True)
class Library:
    calls: dict[str, Api] = field(default_factory=dict)
    # Other spellings of a name, and of every name below it.
    aliases: dict[str, str] = field(default_factory=dict)
    # The same for generated names, by regular expression.
    patterns: dict[str, str] = field(default_factory=dict)
    # The type of an attribute, of an item (`[]`), of what iteration gives (`<next>`),
    # or of what `getattr` gives for a name that is not a constant (`<computed>`).
    attributes: dict[str, str] = field(default_factory=dict)


def below(owner: str, names: str, api: Api) -> dict[str, Api]:
    prefix = f"{owner}." if owner else ""
    return {prefix + name: api for name in names.split()}


def spelled(names: str, canonical: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), canonical)
