"""`looplint rule`."""

import click

from looplint import console
from looplint.cli.common import CLEAN, Command


@click.command("rule", cls=Command, short_help="Explain a rule, or list them all.")
@click.argument("name", required=False, metavar="[CODE|NAME]")
def command(name: str | None) -> int:
    """Explain the rule with this code or name. With neither, list all rules."""
    from looplint.reports import rule_pages
    from looplint.rules import RULES
    from looplint.selection import find_rule

    if name is None:
        console.write(rule_pages.listing(RULES.values()))
    else:
        console.write_markdown(rule_pages.page(find_rule(name)))
    return CLEAN
