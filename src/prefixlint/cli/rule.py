"""`prefixlint rule`."""

import click

from prefixlint.cli.check import complete_rules
from prefixlint.errors import UserError, unknown
from prefixlint.rules.pages import page, rule_names, summary


@click.command()
@click.argument("name", required=False, shell_complete=complete_rules)
def rule(name: str | None) -> None:
    """Explain the rule NAME, or list every rule."""
    if name is None:
        column = max(map(len, rule_names())) + 2
        for each in sorted(rule_names()):
            click.echo(click.style(each.ljust(column), bold=True) + summary(each))
    elif name in rule_names():
        click.echo(page(name), nl=False)
    else:
        raise UserError(unknown("rule", name, rule_names()))
