import pytest

from looplint.analysis.workspace import Workspace
from looplint.declarations import Declarations
from looplint.inspection import inspect_source

LOCKED = '[[package]]\nname = "redis"\nversion = "{}"\n'


def write(folder, files):
    for name, text in {"pyproject.toml": "", **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def is_before_8(folder, files):
    write(folder, files)
    project = Workspace().project_of(str(folder / "shop" / "app.py"), Declarations())
    return project.pins.is_below("redis", "8.0.0")


@pytest.mark.parametrize(
    "line",
    [
        "redis==7.4.0",
        "Redis[hiredis] == 5.3  # the cache",
        "redis==6.4.0 \\\n    --hash=sha256:00",
        "redis>=5,<8",
        "redis<=7.9",
        "redis~=7.1",
        "redis==7.*",
        "redis==7.4; python_version < '3.13'",
    ],
)
def test_a_range_that_ends_before_the_version(tmp_path, line):
    assert is_before_8(tmp_path, {"requirements.txt": f"-r other.txt\n{line}\n"})


@pytest.mark.parametrize(
    "line",
    [
        "",
        "redis",
        "redis>=5",
        "redis<9",
        "redis<=8",
        "redis==8.0.0rc1",
        "redis~=8.1",
        "redis!=8.0.0",
        "redis===nightly",
        "# redis==7.4",
        "redis-om==0.3",
    ],
)
def test_no_pin_or_one_that_allows_the_version(tmp_path, line):
    assert not is_before_8(tmp_path, {"requirements.txt": line})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", LOCKED.format("7.4.0")),
        ("poetry.lock", LOCKED.format("7.4.0")),
        ("pylock.toml", '[[packages]]\nname = "redis"\nversion = "7.4.0"'),
        ("Pipfile.lock", '{"default": {"redis": {"version": "==7.4.0"}}}'),
        ("Pipfile", '[packages]\nredis = "<8"'),
        ("pyproject.toml", '[project]\ndependencies = ["redis>=5,<7"]'),
        ("pyproject.toml", '[project.optional-dependencies]\ncache = ["redis==6.4"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nredis = "^5.3"'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nredis = { version = "7.4.0" }'),
        ("setup.cfg", "[options]\ninstall_requires =\n    click\n    redis<8"),
        ("setup.py", 'setup(install_requires=[\n    "celery[redis]",\n    "redis<8",\n])'),
        ("requirements/base.txt", "redis==7.4"),
        ("prod-requirements.txt", "redis==7.4"),
    ],
)
def test_each_kind_of_file(tmp_path, name, text):
    assert is_before_8(tmp_path, {name: text})


def test_a_lock_comes_first(tmp_path):
    assert not is_before_8(tmp_path, {"uv.lock": LOCKED.format("8.2.1"), "requirements.txt": "redis==7.4"})


def test_a_pin_narrows_an_open_range(tmp_path):
    assert is_before_8(tmp_path, {"requirements.in": "redis>=5", "requirements.txt": "redis==7.4"})


def test_pins_that_disagree_say_nothing(tmp_path):
    assert not is_before_8(tmp_path, {"requirements.txt": "redis==7.4", "requirements-new.txt": "redis>=8"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", "[[package"),
        ("uv.lock", "package = 3"),
        ("Pipfile.lock", "[]"),
        ("pyproject.toml", "project = 1"),
        ("setup.cfg", "no section"),
    ],
)
def test_a_broken_file_leaves_the_others_to_be_read(tmp_path, name, text):
    assert is_before_8(tmp_path, {name: text, "requirements.txt": "redis==7.4"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize(
    ("name", "text"), [("requirements.txt", "redis==7.4\n# café\n"), ("uv.lock", LOCKED.format("7.4.0"))]
)
def test_a_file_with_a_byte_order_mark(tmp_path, name, text, encoding):
    assert is_before_8(tmp_path, {name: f"\ufeff{text}".replace("\n", "\r\n").encode(encoding)})


def test_a_comment_in_a_legacy_encoding(tmp_path):
    assert is_before_8(tmp_path, {"requirements.txt": "# café\nredis==7.4\n".encode("cp1252")})


def refusals(folder, files, arguments=""):
    write(folder, files)
    code = f"import redis\ncache = redis.Redis({arguments})\nwhile True:\n    cache.get('a')\n"
    _, refused = inspect_source(code, str(folder / "app.py"), {"LL301"})
    return [(each.line, str(each)) for each in refused]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("uv.lock", "<<<<<<< HEAD\n", "Invalid statement (at line 1, column 1)"),
        ("uv.lock", "", "it is empty or cannot be opened"),
        ("Pipfile.lock", "[]", "it is not laid out as such a file is"),
        ("setup.cfg", "no section", "File contains no section headers"),
    ],
)
def test_a_broken_file_is_reported_once_at_the_client(tmp_path, name, text, cause):
    expected = f"cannot read the version of redis from `{name}`: {cause}"
    assert refusals(tmp_path, {name: text}) == [(2, expected)]


def test_a_broken_file_that_has_no_say_is_not_reported(tmp_path):
    assert not refusals(tmp_path, {"uv.lock": LOCKED.format("8.2.1"), "setup.cfg": "no section"})
    assert not refusals(tmp_path, {"uv.lock": "[[package"}, "socket_timeout=5")
