"""Checks, fixes and audits seeded mutants of the fixtures and of the suites' examples, with every rule.

It exits 1 on an internal error, a hang, a finding that points outside its file, or a broken fix.
"""

import argparse
import gc
import json
import random
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import chdir, contextmanager
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from click.testing import CliRunner
from fixture_cases import FIXTURES
from markdown_suites import all_examples
from mutations import mutated

from looplint import repair
from looplint.cli import main as looplint
from looplint.config import Options, SettingsFinder
from looplint.engine import Target, new_workspace
from looplint.selection import Selection, parse_selectors
from looplint.source import older

HANG = 60  # seconds of CPU time, for a mutant that takes some hundredths

AUDIT_FORMATS = ["text", "json", "html"]
CHECK_FORMATS = ["full", "json", "sarif", "github", "gitlab"]


@cache
def originals():
    """The fixtures, and the examples that have a finding: each as its path and the files of its project."""
    fixtures = []
    for folder in [FIXTURES / "shop", *sorted(FIXTURES.glob("cases/*/*/"))]:
        paths = sorted(folder.rglob("*.py"))
        files = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
        # A fault gives the fixes something to do.
        fixtures += [
            (name, files) for name in files if files[name] for _ in range(3 if name == "bad.py" else 1)
        ]
    examples = [("app.py", {**each.files, "app.py": each.source}) for each in all_examples() if each.expected]
    return [[each for each in group if compiles(each[1][each[0]])] for group in (fixtures, examples)]


def mutant(seed):
    """Its path, and the files of its project. It differs from its original."""
    chance = random.Random(seed)
    while True:
        (path, files), (other, others) = chance.choices(chance.choice(originals()), k=2)
        source = mutated(files[path], others[other], chance)
        if source != files[path]:
            settings = f"[tool.looplint.fixes]\nuse-runner = {chance.choice(['true', 'false'])}\n"
            return path, {**files, path: source, "pyproject.toml": settings}


def compiles(source):
    """On any Python, also with newer syntax than its own."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(older.parsed(source)[1], "<mutant>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


@contextmanager
def scratch_project():
    """In a folder of its own, since the folder above a package is searched for imports and models."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch) / "project").mkdir()
        with chdir(folder):
            yield


@contextmanager
def watched():
    def give_up(*_):
        raise TimeoutError("it hangs")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def report(command, path, style, *options):
    arguments = [command, path, "--no-cache", "--jobs=1", f"--output-format={style}", *options]
    result = CliRunner().invoke(looplint, arguments, catch_exceptions=False)
    gc.unfreeze()  # a run takes its process to end with it
    assert result.exit_code in (0, 1), result.stderr
    if style in ("json", "sarif", "gitlab"):
        json.loads(result.stdout, parse_constant=refuse)


def refuse(constant):
    raise ValueError(f"`{constant}` is not JSON")


def examine(seed):
    """Raises if anything is wrong. Otherwise says what kind of mutant it was."""
    path, files = mutant(seed)
    with scratch_project(), watched():
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())
        flags = Options(Selection(select=parse_selectors(["ALL"])))
        target = Target(path, SettingsFinder(flags).for_folder(Path.cwd()))
        first = repair.with_fixes(target, new_workspace(), unsafe=True)
        report("audit", path, AUDIT_FORMATS[seed % len(AUDIT_FORMATS)])
        if seed % 2:
            report("check", path, CHECK_FORMATS[seed % len(CHECK_FORMATS)], "--select=ALL")
        if first.fixed:
            Path(path).write_bytes(first.after)
            second = repair.with_fixes(target, new_workspace(), unsafe=True)
            assert second.after == first.after, "a second run changes the file again"
    before = decode_source(first.before)
    findings = [each for each in first.unchanged.findings if not each.code.startswith("LL0")]
    for evidence in (each for finding in findings for each in (finding.primary, *finding.related)):
        line = before.split("\n")[evidence.span.line - 1] if evidence.path == path else evidence.source_line
        assert line[evidence.span.column - 1 :].strip(), "a finding points at nothing"
    is_valid = compiles(before)
    assert not is_valid or compiles(decode_source(first.after)), "the fixed file does not compile"
    # It never reaches the file, but an editor would be offered it.
    assert not [each for each in first.dropped if "does not parse" in each], first.dropped
    kinds = {
        "compile": is_valid,
        "have findings": findings,
        "are fixed": first.fixed,
        "drop a fix": first.dropped,
    }
    return [kind for kind, holds in kinds.items() if holds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--show", action="store_true", help="print each mutant that fails")
    given = parser.parse_args()
    tally = Counter(fail=0)
    for seed in range(given.first, given.first + given.count):
        try:
            tally.update(examine(seed))
            if seed % 200 == 0:
                gc.collect()  # the runs pause the collector, so that it seldom gets to old garbage
        except Exception as error:
            tally["fail"] += 1
            print(f"seed {seed}: {type(error).__name__}: {error}", flush=True)
            if given.show:
                path, files = mutant(seed)
                print(files[path], traceback.format_exc(), sep="\n")
    print(
        f"{given.count:,} mutants:", ", ".join(f"{number:,} {kind}" for kind, number in tally.most_common())
    )
    return int(tally["fail"] > 0)


if __name__ == "__main__":
    sys.exit(main())
