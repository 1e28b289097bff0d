import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from looplint.cli import main
from looplint.rules import RULES
from looplint.rules.base import Rule, Tier


class Project:
    """A scratch folder that is the working directory."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def configure(self, settings, folder="."):
        self.write({f"{folder}/pyproject.toml": f"[tool.looplint]\n{settings}\n"})

    def run(self, *args, **options):
        return CliRunner().invoke(main, args, catch_exceptions=False, **options)

    def check(self, *args, **options):
        return self.run("check", "--jobs=1", *args, **options)

    def findings(self, *args, **options):
        result = self.check("--output-format=json", *args, **options)
        assert result.exit_code in (0, 1), result.stderr
        return json.loads(result.stdout)

    def codes(self, *args, **options):
        return [finding["code"] for finding in self.findings(*args, **options)]

    def paths(self, *args, **options):
        return [finding["path"] for finding in self.findings(*args, **options)]

    def refusal(self, *args):
        result = self.check(*args)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    def python(self, *args, **options):
        command = [sys.executable, *args]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for variable in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    return Project(root)


@pytest.fixture
def strict_rule(monkeypatch):
    rule = Rule("LL199", "sample-practice", Tier.STRICT, "A rule that is off by default.")
    monkeypatch.setitem(RULES, rule.code, rule)
    return rule
