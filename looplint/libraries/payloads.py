"""Values that can be read only once, and the calls that read, wrap and rewind them."""

from looplint.libraries.vocabulary import Words

OPENERS = frozenset("open gzip.open bz2.open lzma.open codecs.open os.fdopen aiofiles.open".split())
OPENS_A_DESCRIPTOR = "os.fdopen"  # which keeps the position that it had
READ_MODES = frozenset({"r", "rb", "rt", "br", "r+", "rb+", "r+b"})
BUFFERS = frozenset(
    """io.BytesIO io.StringIO tempfile.TemporaryFile tempfile.NamedTemporaryFile
    tempfile.SpooledTemporaryFile""".split()
)
ITERATORS = frozenset(
    """iter map filter zip enumerate reversed csv.reader csv.DictReader itertools.chain itertools.islice
    itertools.chain.from_iterable""".split()
)
# By the last part of the name, whatever the client.
STREAMING = frozenset("iter_content iter_bytes iter_lines aiter_bytes iter_chunked MultipartEncoder".split())
FILE_TYPES = frozenset("IO BinaryIO TextIO BytesIO StringIO BufferedReader BufferedIOBase RawIOBase".split())
MAPPING_TYPES = frozenset({"dict", "Dict", "Mapping"})
ITERATOR_TYPES = frozenset("Iterator Generator AsyncIterator AsyncGenerator".split())

# Methods that take nothing but an open file, with its keyword and position.
FILE_TAKERS = {
    "upload_fileobj": ("Fileobj", 0),
    "upload_from_file": ("file_obj", 0),
    "putfo": ("fl", 0),
    "storbinary": ("fp", 1),
    "storlines": ("fp", 1),
}
FORM_FILES = "files"  # the keyword for the files of a multipart request

# Sending what these give sends their arguments.
WRAPPERS = frozenset({"dict", "list", "tuple", "urllib.request.Request", "requests.Request"})
ENCODERS = frozenset({"MultipartEncoder", "FormData"})
ADDS_FIELD = "add_field"
COPIES = frozenset({"list", "tuple"})
READS_ALL = frozenset({"read", "readlines"})
REWINDS = frozenset({"seek", "rewind_body"})
CLOSES_WHAT_IT_SENDS = "aiohttp."

is_file = Words("file files fileobj fp fh stream handle")
is_path = Words("name path id bytes content contents data text type")
is_rewind = Words("rewind reset reopen seek")
# These want the descriptor, and not what the file holds.
leaves_it_unread = Words("flock lockf lock locking unlock acquire fcntl ioctl fstat fsync register")
is_upload = Words("upload put post send store publish bulk insert create request")
