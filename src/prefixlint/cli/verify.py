"""`prefixlint verify`."""

import sys
from pathlib import Path

import click

from prefixlint.errors import UserError
lazy from prefixlint.check import model_table
lazy from prefixlint.cli.targets import Target
lazy from prefixlint.project.settings import load_settings
lazy from prefixlint.report.excerpt import escape
lazy from prefixlint.report.summary import count
lazy from prefixlint.report.text import money
lazy from prefixlint.traffic.logs.usage import Usage
lazy from prefixlint.traffic.verify.probe import Cost, Probe, cost_of, saved_probe
lazy from prefixlint.traffic.verify.sdks import sender_for
lazy from prefixlint.traffic.verify.site import site_probe
lazy from prefixlint.traffic.verify.verdict import judge

_SECONDS = click.FloatRange(0, 3600, min_open=True)


@click.command(short_help="Send a request twice to test the cache. This costs money.")
@click.argument("target", metavar="FILE[:LINE]")
@click.option("-y", "--yes", is_flag=True, help="Send without asking.")
@click.option("--timeout", type=_SECONDS, default=60, metavar="SECONDS", help="For each call. Default: 60.")
def verify(*, target: str, yes: bool, timeout: float) -> None:
    """Send a request twice to test the cache. This costs money.

    FILE is a saved request, a log, or Python code that sends a request whose prefix is fully known.
    """
    path, line = Target.parse(target)
    probe = site_probe(path, line) if path.suffix in (".py", ".ipynb") else saved_probe(path, line)
    cost = cost_of(probe, model_table(load_settings(Path.cwd())))
    sender = sender_for(probe, timeout)
    click.echo(escape(_plan(probe, cost, sender.host)))
    if not (yes or _is_confirmed()):
        raise UserError("nothing was sent; pass --yes to send without being asked")
    first = _report("first", sender.send())
    second = _report("second", sender.send())
    works, words = judge(first, second, probe.request, cost.model)
    click.echo(escape(words))
    sys.exit(0 if works else 1)


def _plan(probe: Probe, cost: Cost, host: str) -> str:
    size = f"about {cost.tokens:,} tokens of input and at most {count(probe.output_tokens, 'token')} of output each"
    plan = f"This sends 2 requests for {probe.model} to {host}, with {size}."
    if cost.dollars is None:
        return f"{plan} The model's price is unknown."
    hit, miss = map(money, cost.dollars)
    return f"{plan} The input costs about {hit}" + (f", or {miss} if the second misses." if hit != miss else ".")


def _is_confirmed() -> bool:
    try:
        return click.confirm("Send them?", err=True)
    except click.Abort:
        return False


def _report(name: str, usage: Usage) -> Usage:
    click.echo(f"{name + ':':8}wrote {usage.written:,}, read {usage.read:,}, plain {usage.plain:,}")
    return usage
