"""Lints the pinned corpus, and shows which findings were added or removed since they were recorded.

`verdicts.tsv` has a row for each finding. Its verdicts are model-labelled, and `unread` outside the sample.
It exits 1 if the findings differ from the record.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from download import corpus

from looplint.rules import RULES

RECORD = Path(__file__).with_name("verdicts.tsv")
VERDICTS = ("true", "false", "unread")


class Place(NamedTuple):
    rule: str
    package: str
    path: str
    line: int

    def __str__(self):
        return f"{self.package}/{self.path}:{self.line} {self.rule}"


def check(folder, *paths):
    """The findings under `--select ALL`, as the JSON report gives them."""
    flags = "check --isolated --no-cache --exit-zero --select ALL --output-format json".split()
    command = [sys.executable, "-P", "-m", "looplint", *flags, *paths]
    return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def lint(folder):
    """The message of each finding."""
    packages = sorted(each.name for each in folder.iterdir() if (each / "__init__.py").exists())
    return {
        Place(each["code"], *each["path"].split("/", 1), each["line"]): each["message"]
        for each in check(folder, *packages)
    }


def read_record():
    with RECORD.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, dialect="excel-tab")
    return {Place(rule, package, path, int(line)): rest for rule, package, path, line, *rest in rows}


def write_record(verdicts):
    with RECORD.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, dialect="excel-tab", lineterminator="\n")
        writer.writerow([*Place._fields, "verdict", "note"])
        writer.writerows([*place, *verdicts[place]] for place in sorted(verdicts))


def print_precision(verdicts):
    counts = defaultdict(Counter)
    for place, (verdict, _) in sorted(verdicts.items()):
        counts[place.rule][verdict] += 1
    print("rule   tier    " + "".join(f"{verdict:>8}" for verdict in VERDICTS))
    for code, count in counts.items():
        print(f"{code}  {RULES[code].tier:8}" + "".join(f"{count[verdict]:8}" for verdict in VERDICTS))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="accept the changes; new findings are unread")
    arguments = parser.parse_args()
    found, recorded = lint(corpus()), read_record()
    for place in sorted(recorded.keys() - found.keys()):
        print(f"- {place} (was {recorded[place][0]})")
    for place in sorted(found.keys() - recorded.keys()):
        print(f"+ {place} {found[place]}")
    verdicts = {place: recorded.get(place, ["unread", ""]) for place in found}
    print_precision(verdicts)
    if arguments.record:
        write_record(verdicts)
    return int(found.keys() != recorded.keys() and not arguments.record)


if __name__ == "__main__":
    sys.exit(main())
