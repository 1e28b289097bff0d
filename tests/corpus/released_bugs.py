"""Lints releases that had a known loop bug, and those that fixed it, and prints how many bugs are found.

A bug is found if a finding with one of its codes lies in its function in the faulty release, and cleared if
the fixed release then has none there. The rows of `released_bugs.tsv` are model-labelled.
"""

import argparse
import ast
import csv
from pathlib import Path
from typing import NamedTuple

from download import release
from findings import check

RECORD = Path(__file__).with_name("released_bugs.tsv")


class Bug(NamedTuple):
    package: str
    faulty: str
    fixed: str
    path: str
    function: str
    codes: str
    group: str
    report: str
    first_result: str


def read_record():
    with RECORD.open(encoding="utf-8", newline="") as file:
        return [Bug(**row) for row in csv.DictReader(file, dialect="excel-tab")]


def lines_of(function, file):
    """The lines of a function or `Class.method`, with its decorators."""
    node = ast.parse(file.read_bytes())
    for name in function.split("."):
        matches = [each for each in node.body if getattr(each, "name", None) == name]
        if not matches:
            raise SystemExit(f"{file} does not define {function}")
        node = matches[-1]
    return range(min(each.lineno for each in [node, *node.decorator_list]), node.end_lineno + 1)


def is_flagged(bug, version):
    folder = release(bug.package, version)
    # Where the fix moved the code, a path or a function is written as `before>after`.
    side = 0 if version == bug.faulty else -1
    path, function = bug.path.split(">")[side], bug.function.split(">")[side]
    lines = lines_of(function, folder / path)
    return any(each["code"] in bug.codes.split(",") and each["line"] in lines for each in check(folder, path))


def result_of(bug):
    if not is_flagged(bug, bug.faulty):
        return "missed"
    return "not cleared" if is_flagged(bug, bug.fixed) else "cleared"


def score(results):
    found = len(results) - results.count("missed")
    return f"{found} of {len(results)} found, {results.count('cleared')} of them cleared"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="groups or packages to lint; by default, all")
    only = set(parser.parse_args().only)
    results = {}
    for bug in read_record():
        if only and not only & {bug.group, bug.package}:
            continue
        results[bug] = result_of(bug)
        print(f"{results[bug]:12} {bug.codes:12} {bug.package} {bug.faulty} {bug.function}", flush=True)
    for group in sorted({bug.group for bug in results}):
        bugs = [bug for bug in results if bug.group == group]
        print(f"{group}, at first: {score([bug.first_result for bug in bugs])}")
        print(f"{group}, today: {score([results[bug] for bug in bugs])}")


if __name__ == "__main__":
    main()
