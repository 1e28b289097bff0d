"""The `looplint` command. Each subcommand imports what it needs, so that `--help` stays quick."""

import click

from looplint import __version__
from looplint.cli import audit, baseline, check, clean, rule


@click.group(
    commands=[check.command, audit.command, baseline.command, rule.command, clean.command],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, "-V", "--version", message="looplint %(version)s")
def main() -> None:
    """Find the faults in Python loops: endless retries, stuck counters, unguarded paging,
    N+1 queries and missing timeouts."""
