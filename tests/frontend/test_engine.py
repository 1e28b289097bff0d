import pytest
from frontend_samples import BROKEN, NO_TIMEOUT, ping_with

from looplint import inspection
from looplint.errors import UnreadableError

ACCENTED = "# a comment\n" + ping_with('print("é", requests.get(url))')


@pytest.mark.parametrize(
    "content",
    [
        ACCENTED.encode(),
        ACCENTED.encode("utf-8-sig"),
        ACCENTED.replace("\n", "\r\n").encode(),
        ACCENTED.replace("\n", "\r").encode(),
        ACCENTED.rstrip().encode(),
        ACCENTED.replace("a comment", "coding: cp1252").encode("cp1252"),
        ACCENTED.replace("a comment", "coding: gbk").encode("gbk"),
        ACCENTED.replace("a comment", "a\fb\u2028c").encode(),
    ],
    ids=["plain", "bom", "crlf", "cr", "no-last-newline", "cp1252", "gbk", "not-line-ends"],
)
def test_how_a_file_is_saved_does_not_move_its_findings(project, content):
    project.write({"app.py": content})
    assert [(each["code"], each["line"], each["column"]) for each in project.findings()] == [("LL301", 7, 20)]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"a = 1\nb = 2\nc = 'caf\xe9'\n", 3, "cannot decode the file: byte 0xe9 is not valid utf-8"),
        (b"# coding: klingon\n", 1, "cannot decode the file: unknown encoding: klingon"),
        (b"# coding: hex\n", 1, "'hex' is not a text encoding"),
        ("a = 1\n".encode("utf-16"), 1, "cannot decode the file: it is UTF-16"),
        (b"a = 1\0\n", 1, "null bytes"),
        (f"a = 1\n{BROKEN}".encode(), 2, "syntax error"),
    ],
)
def test_an_unreadable_file_gets_its_cause_and_the_run_goes_on(project, content, line, cause):
    project.write({"a.py": content, "b.py": NO_TIMEOUT})
    unreadable, other = project.findings()
    assert (unreadable["code"], unreadable["line"], other["code"]) == ("LL001", line, "LL301")
    assert cause in unreadable["message"]


def test_a_missing_file_is_a_finding_unless_ignored(project):
    (finding,) = project.findings("gone.py")
    assert (finding["code"], finding["message"]) == (
        "LL001",
        "cannot read the file: No such file or directory",
    )
    assert project.codes("gone.py", "--ignore=LL001") == []


def test_a_rejected_definition_is_reported_at_its_line(project, monkeypatch):
    monkeypatch.setattr(inspection, "inspect_source", lambda *_: ([], [UnreadableError("rejected", 4)]))
    project.write({"app.py": NO_TIMEOUT})
    assert project.check("--output-format=concise").stdout == "app.py:4:1: LL001 rejected\n"


def test_running_out_of_stack_is_a_finding(project, monkeypatch):
    def descend(*args):
        return descend(*args)

    monkeypatch.setattr(inspection, "inspect_source", descend)
    project.write({"app.py": NO_TIMEOUT})
    assert [each["message"] for each in project.findings()] == [
        "cannot analyse the file: it is nested too deeply"
    ]


def fingerprints(project, source):
    project.write({"app.py": source})
    return [finding["fingerprint"] for finding in project.findings("app.py")]


def test_a_fingerprint_survives_moves_spacing_and_comments(project):
    (before,) = fingerprints(project, NO_TIMEOUT)
    assert fingerprints(project, "import os\n\n" + NO_TIMEOUT.replace("    ", "\t")) == [before]
    assert fingerprints(project, ping_with("requests.get(\n            url\n        )  # slow")) == [before]


def test_a_fingerprint_tells_findings_apart(project):
    twins = fingerprints(project, ping_with("requests.get(url)\n        requests.get(url)"))
    renamed = fingerprints(project, NO_TIMEOUT.replace("ping", "probe"))
    changed = fingerprints(project, ping_with("requests.head(url)"))
    project.write({"copy.py": NO_TIMEOUT})
    copied = [finding["fingerprint"] for finding in project.findings("copy.py")]
    assert len({*twins, *renamed, *changed, *copied}) == 5


def test_suppressing_a_twin_leaves_the_others_fingerprint(project):
    _, second = fingerprints(project, ping_with("requests.get(url)\n        requests.get(url)"))
    assert fingerprints(project, ping_with("requests.get(url)  # noqa\n        requests.get(url)")) == [
        second
    ]
