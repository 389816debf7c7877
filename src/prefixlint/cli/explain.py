"""`prefixlint explain`."""

from functools import cache
lazy import json

import click

lazy from prefixlint.check import check_whole, model_table
lazy from prefixlint.cli.explain_output import Drawing, explanation_json
lazy from prefixlint.cli.gaps import report_gaps
lazy from prefixlint.cli.targets import Target
lazy from prefixlint.explanation import explain_requests


@click.command()
@click.argument("place", default=".", metavar="[PATH[:LINE]]")
@click.option("--show-text", is_flag=True, help="Print the text of each block too.")
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def explain(*, place: str, show_text: bool, output_format: str) -> None:
    """Show each request as the cache sees it.

    Draws the requests that are sent from, called from or given text by PATH (default: the working directory).
    """
    target = Target.parse(place)
    checked = check_whole([target.path])
    traces, sites = checked.analysis.traces, sorted(checked.analysis.sites)
    followed = {request.span for trace in traces for request in trace.requests}
    unfollowed = [site.span for site in sites if site.span not in followed and target.holds(site.span)]
    picked = [trace for trace in traces if any(map(target.picks, trace.requests))]
    table = model_table(checked.scope.settings)
    explained = [each for each in explain_requests(picked, table) if target.picks(each.request)]

    drawing = Drawing(cache(checked.project.lines), show_text=show_text)
    if output_format == "json":
        requests = [explanation_json(each, drawing, show_text=show_text) for each in explained]
        document = {"version": 1, "requests": requests, "not_followed": list(map(drawing.place_json, unfollowed))}
        click.echo(json.dumps(document, indent=2))
    else:
        click.echo("\n".join(drawing.report(explained, unfollowed, place)))
    report_gaps(checked)
