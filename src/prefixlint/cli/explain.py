"""`prefixlint explain`."""

import sys
lazy import json

import click

from prefixlint.cli.group import FAILED_TO_RUN
lazy from prefixlint.check import Options, check_projects, model_table, open_project
lazy from prefixlint.cli.explain_output import Drawing, explanation_json, place_json
lazy from prefixlint.cli.targets import Target
lazy from prefixlint.explanation import explain_requests
lazy from prefixlint.report.excerpt import escape
lazy from prefixlint.report.places import shown_path
lazy from prefixlint.scope import find_scopes


@click.command()
@click.argument("place", default=".", metavar="[PATH[:LINE]]")
@click.option("--show-text", is_flag=True, help="Print the text of each block too.")
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def explain(*, place: str, show_text: bool, output_format: str) -> None:
    """Show each request as the cache sees it.

    Draws the requests that are sent from, called from or given text by PATH (default: the working directory).
    """
    target = Target.parse(place)
    scope, *_ = find_scopes([target.path], Options())
    project = open_project(scope)
    result = check_projects([(scope, project)])
    traces = [trace for analysis in result.analyses for trace in analysis.traces]
    followed = {request.span for trace in traces for request in trace.requests}
    unfollowed = [site.span for site in result.requests if site.span not in followed and target.holds(site.span)]
    picked = [trace for trace in traces if any(map(target.picks, trace.requests))]
    explained = [each for each in explain_requests(picked, model_table(scope.settings)) if target.picks(each.request)]

    drawing = Drawing(project.lines, show_text=show_text)
    if output_format == "json":
        requests = [explanation_json(each, show_text=show_text) for each in explained]
        document = {"version": 1, "requests": requests, "not_followed": list(map(place_json, unfollowed))}
        click.echo(json.dumps(document, indent=2))
    else:
        click.echo("\n".join(drawing.report(explained, unfollowed, place)))
    for path, reason in result.skipped:
        click.echo(escape(f"skipped {shown_path(path)}: {reason}"), err=True)
    for span, message in result.errors:
        click.echo(f"internal error at {drawing.place(span)}: {escape(message)}", err=True)
    if result.errors:
        sys.exit(FAILED_TO_RUN)
