import ast
import gc
import weakref

import pytest
from cache_samples import TIMED, UNTIMED, job
from flake8.main.cli import main as flake8_main
from frontend_samples import CLEAN, ENDLESS_RETRY, NO_TIMEOUT, ping_with

from looplint import collector, flake8_plugin, inspection


def flake8(project, *args, **options):
    result = project.python("-m", "flake8", "--select=LL", *args, **options)
    assert result.stderr == ""
    return [line.removeprefix("./") for line in result.stdout.splitlines()]


@pytest.mark.parametrize("paths", [[], ["shop", "vendor/a.py", "out"]], ids=["walked", "named"])
def test_flake8_reports_what_check_does(project, paths):
    project.configure('extend-exclude = ["vendor"]\nper-file-ignores = { "shop/probe.py" = ["LL301"] }')
    project.write(dict.fromkeys(["vendor/a.py", "out/a.py", ".venv/a.py", "shop/probe.py"], NO_TIMEOUT))
    project.write(
        {
            ".gitignore": "out/\n",
            "shop/clean.py": CLEAN,
            "shop/send.py": ENDLESS_RETRY.replace("\n", "\r\n").encode("utf-8-sig"),
            "shop/wide.py": ping_with('print("数据", requests.get(url))').replace("    ", "\t"),
        }
    )
    expected = project.check("--output-format=concise", *paths).stdout.splitlines()
    assert len(expected) == (4 if paths else 2)
    assert flake8(project, "--jobs=2", *paths) == expected


def test_standard_input_is_checked_and_not_the_file_of_that_name(project):
    project.write({"app.py": CLEAN})
    (line,) = flake8(project, "--stdin-display-name=app.py", "-", input=NO_TIMEOUT)
    assert line.startswith("app.py:6:9: LL301 ")


def test_disable_noqa_reveals_noqa_but_not_looplints_own_comment(project):
    project.write({"a.py": ping_with("requests.get(url)  # noqa"), "b.py": f"# flake8: noqa\n{NO_TIMEOUT}"})
    project.write({"c.py": ping_with("requests.get(url)  # looplint: ignore[LL301]")})
    assert [line.partition(":")[0] for line in flake8(project, "--disable-noqa")] == ["a.py", "b.py"]


def test_bad_settings_are_a_finding(project):
    project.configure("selct = []")
    project.write({"app.py": CLEAN})
    assert flake8(project) == [
        "app.py:1:1: LL001 cannot load looplint's settings: "
        "pyproject.toml: unknown setting `selct`; the nearest is `select`"
    ]


def test_an_internal_error_is_a_finding(project, monkeypatch, capsys):
    monkeypatch.setattr(inspection, "inspect_source", lambda *_: 1 / 0)
    project.write({"app.py": CLEAN})
    assert flake8_main(["--select=LL", "app.py"]) == 1
    assert capsys.readouterr().out.startswith(
        "app.py:1:1: LL001 internal error in looplint: ZeroDivisionError"
    )


@pytest.mark.parametrize(
    ("settings", "flag", "is_run"),
    [
        ("", "--select=LL", False),
        ("", "--extend-select=LL1", False),
        ("", "--ignore=E501", False),
        ("", "--extend-select=LL199", True),
        ('extend-select = ["strict"]', "--select=LL", True),
    ],
)
def test_a_strict_rule_runs_only_when_asked_for(project, strict_rule, monkeypatch, settings, flag, is_run):
    asked = set()
    monkeypatch.setattr(
        inspection, "inspect_source", lambda text, path, codes, *_: (asked.update(codes) or [], [])
    )
    project.configure(settings)
    project.write({"app.py": CLEAN})
    assert flake8_main([flag, "app.py"]) == 0
    assert "LL301" in asked
    assert (strict_rule.code in asked) == is_run


def test_a_second_run_in_one_process_reads_the_files_anew(project, capsys):
    project.write({"app.py": job("from transport import send", "send(key)"), "transport.py": UNTIMED})
    assert flake8_main(["--select=LL", "--jobs=1"]) == 1
    project.write({"transport.py": TIMED})
    assert flake8_main(["--select=LL", "--jobs=1"]) == 0


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_left_as_flake8_had_it(project, capsys, is_enabled):
    project.write({"app.py": NO_TIMEOUT})
    (gc.enable if is_enabled else gc.disable)()
    try:
        assert flake8_main(["--select=LL", "app.py"]) == 1
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_flake8s_trees_do_not_pile_up(project, monkeypatch, capsys):
    trees, alive, start = [], [], flake8_plugin.Plugin.__init__

    def watching(self, tree, lines, filename, options):
        gc.collect()  # which leaves what is frozen
        alive.append(sum(each() is not None for each in trees))
        self.tree = ast.parse("")  # not flake8's own, which other plugins may hold on to
        self.tree.parent = self.tree
        trees.append(weakref.ref(self.tree))
        start(self, tree, lines, filename, options)

    monkeypatch.setattr(flake8_plugin.Plugin, "__init__", watching)
    monkeypatch.setattr(flake8_plugin, "_COLLECTOR", collector.Guest(3 * len(CLEAN)))
    monkeypatch.setattr(collector, "_SHARE_FROZEN", 1)
    project.write({f"m{number}.py": CLEAN for number in range(12)})
    assert flake8_main(["--jobs=1"]) == 0
    assert len(alive) == 12
    assert max(alive) <= 5


def test_little_of_flake8s_is_frozen_so_that_sweeps_are_rare(monkeypatch):
    calls, guest = [], collector.Guest(1_000)
    for name in ("collect", "freeze", "unfreeze"):
        monkeypatch.setattr(gc, name, lambda name=name: calls.append(name))
    for _ in range(100):
        with guest.making_what_lasts(100):
            assert not gc.isenabled()
    assert calls == ["collect", "freeze"] * 5
