import json
import textwrap

import pytest

IMPORTS = """\
import asyncio, itertools, logging, os, random, time
import backoff, httpx, requests, tenacity
from looplint import runner
log = logging.getLogger(__name__)
"""


class Folder:
    """The scratch project, as the audit's tests use it."""

    def __init__(self, project):
        self._project = project
        self.root = project.root

    def write(self, files):
        self._project.write(
            {name: textwrap.dedent(each) if isinstance(each, str) else each for name, each in files.items()}
        )

    def run(self, *args, **options):
        return self._project.run("audit", "--jobs=1", *args, **options)

    def document(self, *args):
        result = self.run("--output-format=json", *args)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def loops(self, source):
        self.write({"job.py": IMPORTS + textwrap.dedent(source)})
        return self.document("job.py")["loops"]

    def marked(self, source):
        """The loop whose line says `# this`."""
        loops = self.loops(source)
        lines = (self.root / "job.py").read_text().splitlines()
        (loop,) = (each for each in loops if "# this" in lines[each["line"] - 1])
        return loop


@pytest.fixture
def folder(project):
    return Folder(project)
