import pytest
from frontend_samples import BROKEN, ENDLESS_RETRY, NO_TIMEOUT

IGNORING = '[tool.looplint]\nignore = ["LL301"]\n'


def test_each_file_takes_the_nearest_settings_unmerged(project):
    project.configure('ignore = ["LL301"]')
    project.configure('ignore = ["LL201"]', "own")
    project.write({"other/pyproject.toml": '[project]\ndependencies = ["looplint"]\n'})
    project.write({f"{folder}/app.py": NO_TIMEOUT for folder in (".", "own", "own/deep", "other")})
    assert project.paths() == ["own/app.py", "own/deep/app.py"]


def test_settings_are_found_above_the_working_directory(project, monkeypatch):
    project.configure('per-file-ignores = { "src/a.py" = ["LL301"] }')
    project.write({"src/a.py": NO_TIMEOUT, "src/b.py": NO_TIMEOUT})
    monkeypatch.chdir("src")
    assert project.paths() == ["b.py"]


def test_another_tools_broken_pyproject_does_not_matter(project):
    project.write({"pyproject.toml": IGNORING, "old/pyproject.toml": b"[tool\xff", "old/app.py": NO_TIMEOUT})
    assert project.codes() == []


def test_settings_as_windows_saves_them(project):
    project.write(
        {"pyproject.toml": IGNORING.replace("\n", "\r\n").encode("utf-8-sig"), "app.py": NO_TIMEOUT}
    )
    assert project.codes() == []


def test_settings_with_lone_carriage_returns(project):
    project.write({"pyproject.toml": IGNORING.replace("\n", "\r"), "app.py": NO_TIMEOUT})
    assert project.codes() == []


def test_a_backslash_still_escapes_a_bracket(project):
    project.configure(r"extend-exclude = ['\[id\].py']")
    project.write({"[id].py": BROKEN, "i.py": BROKEN})
    assert project.paths() == ["i.py"]


def test_isolated_reads_no_settings(project):
    project.write({"pyproject.toml": "[tool.looplint", "app.py": NO_TIMEOUT})
    assert project.codes("--isolated") == ["LL301"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("ci/pyproject.toml", IGNORING), ("ci/lint.toml", IGNORING), ("ci/lint.toml", 'ignore = ["LL301"]')],
)
def test_the_config_flag_replaces_all_other_settings(project, name, content):
    project.configure('ignore = ["LL201"]')
    project.write({name: content, "ping.py": NO_TIMEOUT, "send.py": ENDLESS_RETRY})
    assert project.codes("--config", name) == ["LL201"]


def test_a_config_flag_that_cannot_be_obeyed(project):
    project.write({"pyproject.toml": "[project]\n"})
    assert "gone.toml: cannot read the file: No such file" in project.refusal("--config", "gone.toml")
    assert "no `[tool.looplint]` table" in project.refusal("--config", "pyproject.toml")
    assert "drop one" in project.refusal("--config", "pyproject.toml", "--isolated")


@pytest.mark.parametrize(
    "pattern", ["tests", "tests/", "tests/*", "tests/**", "./tests", "test_*.py", "**/unit/*"]
)
def test_per_file_ignores(project, pattern):
    project.configure(f'[tool.looplint.per-file-ignores]\n"{pattern}" = ["no-timeout"]')
    project.write(
        {"app.py": NO_TIMEOUT, "tests/unit/test_a.py": NO_TIMEOUT, "tests/unit/test_b.py": ENDLESS_RETRY}
    )
    assert project.paths() == ["app.py", "tests/unit/test_b.py"]


def test_a_per_file_ignore_does_not_reveal_a_lesser_finding(project):
    project.configure('per-file-ignores = { "app.py" = ["LL201"] }')
    project.write({"app.py": ENDLESS_RETRY})
    assert project.codes() == []


def test_the_output_format_is_a_setting_that_the_flag_overrides(project):
    project.configure('output-format = "github"')
    project.write({"app.py": BROKEN})
    assert project.check().stdout.startswith("::error ")
    assert project.check("--output-format=concise").stdout.startswith("app.py:1:")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("extend_select = []", "unknown setting `extend_select`; the nearest is `extend-select`"),
        ('select = ["LL0011"]', "select: unknown rule selector `LL0011`; the nearest is `LL001`"),
        ('select = "LL001"', "select: expected a list of strings, not 'LL001'"),
        ("exclude = [1]", "exclude: expected a list of strings, not [1]"),
        ('exclude = ["[z-a]"]', "exclude: `[z-a]` is not a valid path pattern"),
        ('force-exclude = "yes"', "force-exclude: expected true or false, not 'yes'"),
        ('output-format = "jsn"', "output-format: unknown format `jsn`; the nearest is `json`"),
        ('per-file-ignores = ["a.py:LL001"]', "per-file-ignores: expected a table"),
        ('per-file-ignores = { "a.py" = ["bugs"] }', "per-file-ignores: a.py: unknown rule selector `bugs`"),
        ('per-file-ignores = { "!src" = ["bug"] }', "per-file-ignores: !src: a `!` pattern"),
        ("select = [LL001]", "invalid TOML: Invalid value (at line 2, column 11): `select = [LL001]`"),
        ('select = ["ll301"]', "select: unknown rule selector `ll301`; the nearest is `LL301`"),
        ('select = ["LL301, LL201"]', "select: unknown rule selector `LL301, LL201`"),
        (
            "force-exclude = True",
            "invalid TOML: Invalid value (at line 2, column 17): `force-exclude = True`",
        ),
        (r"exclude = ['src\gen']", r"exclude: `src\gen` has a backslash"),
        (r'exclude = ["src\tests"]', r"exclude: `src\tests` has a backslash"),
        (r"per-file-ignores = { 'a\*.py' = [] }", r"per-file-ignores: `a\*.py` has a backslash"),
        ("<<<<<<< HEAD\n=======\n>>>>>>> other", "line 2 is a merge conflict's marker"),
    ],
)
def test_bad_settings_are_refused_with_the_file_and_the_cause(project, settings, cause):
    project.configure(settings, "shop")
    assert f"error: shop/pyproject.toml: {cause}" in project.refusal("shop")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (IGNORING.encode("utf-16"), "line 1 is not UTF-8, which TOML requires: it is UTF-16"),
        (f"{IGNORING}# café".encode("cp1252"), "line 3 is not UTF-8"),
        ("[tool.LoopLint]", "unknown table `tool.LoopLint`; the nearest is `tool.looplint`"),
        ("[tools.looplint]", "unknown table `tools.looplint`"),
        ("[tool.loop-lint]", "unknown table `tool.loop-lint`"),
        ("[tool.looplint]\nignore =\xa0[]", r"`ignore =\N{NO-BREAK SPACE}[]`"),
        ("[tool.looplint]\nignore = [\u201cbug\u201d]", "LEFT DOUBLE QUOTATION MARK"),
        pytest.param("[tool.looplint]\nignore = " + "[" * 20_000, "nested too deeply", id="deep"),
        ("[looplint]", "unknown table `looplint`"),
        ("[[tool.looplint]]", "must be a table"),
    ],
)
def test_settings_are_never_passed_over_in_silence(project, content, cause):
    project.write({"pyproject.toml": content})
    assert cause in project.refusal()
