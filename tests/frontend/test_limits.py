"""No file takes down a run. Each run is a child process, under a cap on memory and CPU time."""

import json
import sys
from textwrap import indent

import pytest
from frontend_samples import NO_TIMEOUT

from looplint.source.limits import MAX_DEFINITION_SIZE, MAX_FILE_SIZE, MAX_NESTING

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs limits on a process's resources")

CHAINS = {
    "sum": lambda size: "x = a" + "+a" * size,
    "power": lambda size: "x = a" + "**a" * size,
    "conjunction": lambda size: "x = a" + " and a" * size,
    "comparison": lambda size: "x = a" + "<a" * size,
    "attribute": lambda size: "x = a" + ".b" * size,
    "call": lambda size: "x = a" + "()" * size,
    "subscript": lambda size: "x = a" + "[0]" * size,
    "minus": lambda size: "x = " + "-" * size + "a",
    "negation": lambda size: "x = " + "not " * size + "a",
    "lambda": lambda size: "x = " + "lambda: " * size + "a",
    "ternary": lambda size: "x = " + "a if b else " * size + "a",
    "elif": lambda size: "if a: pass\n" + "elif a: pass\n" * size,
    "targets": lambda size: "a = " * size + "1",
    "filters": lambda size: "x = [a for a in b" + " if a" * size + "]",
    "contexts": lambda size: "with a" + ", a" * size + ": pass",
    "import": lambda size: "import a" + ".a" * size,
    "field": lambda size: "x = f'{a" + "+a" * size + "}'",
    "newer_field": lambda size: "x = t'{a" + ".b" * size + "}'",
    "default": lambda size: "def f(a=a" + ".b" * size + "): pass",
    "decorator": lambda size: "@a" + ".b" * size + "\nclass A: pass",
}
TOO_DEEP = {
    **{name: chain(MAX_NESTING + 1) for name, chain in CHAINS.items()},
    **{f"long_{name}": chain(30_000) for name, chain in CHAINS.items()},
    "clauses": "x = [a" + " for a in b" * 102 + "]",
    "bound": "def f[T: a" + "+a" * 30_000 + "](): pass",
    "finally": "".join(indent("try: a()\nfinally:\n", " " * depth) for depth in range(18)) + " " * 18 + "b()",
}
PAST_PYTHON = {
    "brackets": "x = " + "(" * 30_000 + ")" * 30_000,
    "open_brackets": "x = " + "[" * 30_000,
    "strings_in_strings": "x = " + "f'{" * 30_000 + "a" + "}'" * 30_000,
    "blocks": "".join(" " * depth + "if a:\n" for depth in range(300)) + " " * 300 + "pass",
}
TOO_DEEP_FOR_LIBCST = {
    "strings": "x = " + "'a' " * 30_000,
    "strings_after_strings": "x = " + ("'' " * 2900 + "t'{") * 10 + "a" + "}'" * 10,
}
# One for each way in which a parser or the analysis descends.
RECURSIVE = ("sum", "power", "conjunction", "attribute", "negation", "ternary", "elif", "contexts", "import")
DEEP = {
    **{name: CHAINS[name](MAX_NESTING - 10) for name in RECURSIVE},
    "strings": "x = " + "'a' " * 2990,
    "brackets": "x = " + "[" * 100 + "-" * 800 + "a" + "]" * 100,
    "formats": "x = t'" + "{a:" * 300 + "}" * 300 + "'",
}


def beside_a_fault(code):
    """In the function of a loop that gets LL301, so that LibCST would be given it."""
    return f"{NO_TIMEOUT}{indent(code, '    ')}\n"


def capped(project, *args):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

    result = project.python("-m", *args, preexec_fn=cap)
    assert result.returncode in (0, 1), result.stderr
    assert "Traceback" not in result.stderr
    return result


def reported(project, *args):
    """The code and the message of each file's findings."""
    found = {}
    result = capped(project, "looplint", "check", "--jobs=1", "--output-format=json", *args)
    for each in json.loads(result.stdout):
        found.setdefault(each["path"].removesuffix(".py"), []).append((each["code"], each["message"]))
    return found


def write(project, codes):
    project.write({f"{name}.py": beside_a_fault(code) for name, code in codes.items()})


def test_a_file_past_a_limit_is_refused_and_the_others_are_fixed(project):
    refused = TOO_DEEP | PAST_PYTHON | TOO_DEEP_FOR_LIBCST
    write(project, refused | {"sound": "pass"})
    found = reported(project, "--fix", "--unsafe-fixes")
    assert {name: [code for code, _ in each] for name, each in found.items()} == {
        name: ["LL001"] for name in refused
    }
    assert [name for name in TOO_DEEP if "nested too deeply" not in found[name][0][1]] == []
    assert "timeout=" in (project.root / "sound.py").read_text()


def test_the_audit_names_a_file_past_a_limit(project):
    refused = {name: TOO_DEEP[name] for name in ("long_sum", "elif", "long_conjunction", "bound")}
    write(project, refused | TOO_DEEP_FOR_LIBCST | {"sound": DEEP["sum"]})
    result = capped(project, "looplint", "audit", "--jobs=1", "--output-format=json")
    assert [each["path"] for each in json.loads(result.stdout)["loops"]] == ["sound.py"]
    assert all(f"{name}.py" in result.stdout + result.stderr for name in refused | TOO_DEEP_FOR_LIBCST)


def test_a_file_just_within_the_limits_is_fixed(project):
    write(project, DEEP)
    assert reported(project, "--fix", "--unsafe-fixes") == {}
    assert [name for name in DEEP if "timeout=" not in (project.root / f"{name}.py").read_text()] == []


def test_a_large_file_is_not_read(project):
    project.write({"app.py": f"import large\n{NO_TIMEOUT}        large.send(url)\n"})
    with (project.root / "large.py").open("wb") as sparse:
        sparse.truncate(200 * MAX_FILE_SIZE)
    found = reported(project)
    assert found["large"] == [("LL001", "cannot check the file: it is larger than 16 MB")]
    assert [code for code, _ in found["app"]] == ["LL301"]


def test_a_large_definition_costs_only_itself(project):
    table = f"x = '{'a' * MAX_DEFINITION_SIZE}'"
    project.write({"app.py": beside_a_fault(table) + NO_TIMEOUT.replace("ping", "probe")})
    (first, message), (second, _) = reported(project)["app"]
    assert (first, second) == ("LL001", "LL301")
    assert message == "cannot check the 4 lines from here: one statement has over 1,000,000 characters"


@pytest.mark.parametrize(("size", "codes"), [(10, ["LL301"]), (MAX_NESTING + 1, [])])
def test_an_imported_file_past_a_limit_is_unknown(project, size, codes):
    helper = f"import requests\ndef send(url):\n    requests.get(url)\n{CHAINS['sum'](size)}\n"
    source = "from helper import send\ndef ping(urls):\n    for url in urls:\n        send(url)\n"
    project.write({"helper.py": helper, "app.py": source})
    assert project.codes("app.py") == codes


def test_the_plugin_survives_what_flake8_does(project):
    """Chains that `ast` keeps flat pass flake8's own checks, and overflow LibCST's stack."""
    flat = {"conjunction": "x = (a" + "\n and a" * 15_000 + ")", "strings": "x = (" + "'a'\n" * 4000 + ")"}
    write(project, flat | {"sound": "pass"})
    lines = capped(project, "flake8", "--jobs=1", "--select=LL").stdout.splitlines()
    assert sorted((line.partition(":")[0], line.split()[1]) for line in lines) == [
        ("./conjunction.py", "LL001"),
        ("./sound.py", "LL301"),
        ("./strings.py", "LL001"),
    ]
