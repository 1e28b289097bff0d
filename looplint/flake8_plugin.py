"""The flake8 plugin `LL`."""

from argparse import Namespace
from collections.abc import Iterator

from looplint import collector
from looplint.config import Options, SettingsFinder
from looplint.discovery import Discovery
from looplint.engine import check, internal_errors, new_workspace
from looplint.errors import InternalError, SettingsError
from looplint.findings import Finding
from looplint.paths import absolute
from looplint.reports.escaping import visible
from looplint.rules import RULES
from looplint.selection import UNREADABLE_FILE, Selection, parse_selectors
from looplint.source.roots import upwards

# flake8's tree of a file is garbage once the file is done. Those of so many characters take some 50 MB.
_COLLECTOR = collector.Guest(weight_between_sweeps=1_500_000)


class _Run:
    """What the files of one flake8 run share, in each of its processes."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        # flake8's own off-by-default list leaks under `--select=LL`, so only a full code opts in.
        named = [*(options.select or ()), *(options.extend_select or ())]
        strict = [code for code in named if code in RULES and not RULES[code].tier.is_default]
        self._discovery = Discovery(SettingsFinder(Options(Selection(extend_select=parse_selectors(strict)))))
        self._walked = {str(absolute(each)) for each in options.filenames or ["."]}
        with collector.paused(), internal_errors():
            self._workspace = new_workspace()

    def findings(self, filename: str, text: str) -> list[Finding]:
        walked = [each for each in upwards(str(absolute(filename))) if each in self._walked]
        target = self._discovery.target_in_memory(filename, text, walked=walked)
        with _COLLECTOR.making_what_lasts(len(text)):
            # flake8 obeys `noqa` itself, unless told not to.
            return check(target, self._workspace, obey_noqa=False).findings if target else []


class Plugin:
    _run: _Run | None = None

    def __init__(self, tree: object, lines: list[str], filename: str, options: Namespace) -> None:
        # Asking for `tree` is what makes flake8 call a plugin once a file.
        self._lines = lines
        self._filename = filename
        self._options = options

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        """Never raises, as that would end flake8's whole run."""
        try:
            if Plugin._run is None or Plugin._run.options is not self._options:
                Plugin._run = _Run(self._options)
            findings = Plugin._run.findings(self._filename, "".join(self._lines))
        except (SettingsError, OSError) as error:
            yield self._report(1, 1, UNREADABLE_FILE, f"cannot load looplint's settings: {error}")
        except InternalError as error:
            yield self._report(1, 1, UNREADABLE_FILE, f"internal error in looplint: {error}")
        else:
            for finding in findings:
                span = finding.primary.file_span
                yield self._report(span.line, span.column, finding.code, finding.message)

    def _report(self, line: int, column: int, code: str, message: str) -> tuple[int, int, str, type]:
        return line, column - 1, f"{code} {visible(message)}", type(self)
