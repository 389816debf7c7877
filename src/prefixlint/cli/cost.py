"""`prefixlint cost`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
lazy import json

import click

from prefixlint.errors import UserError, unknown
lazy from prefixlint.cache.models import Model, ModelTable, family_of
lazy from prefixlint.cache.plans import Traffic, compare
lazy from prefixlint.cache.repeats import Repeat, find_repeats
lazy from prefixlint.cache.tokens import TokenCounter
lazy from prefixlint.check import check_whole, model_table
lazy from prefixlint.cli.cost_output import UNITS, comparison_json, comparison_lines
lazy from prefixlint.cli.gaps import report_gaps
lazy from prefixlint.cli.targets import Target
lazy from prefixlint.project.settings import load_settings
lazy from prefixlint.report.excerpt import escape
lazy from prefixlint.report.places import Sources, line_json, shown_place
lazy from prefixlint.request import Request

LARGEST = 10**12
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]+)?"
_SPAN_OF_TIME = rf"({_NUMBER}) ?(ms|[dhms]) ?"


def _seconds(_context: click.Context, _option: click.Parameter, text: str) -> float:
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if not re.fullmatch(f"(?:{_SPAN_OF_TIME})+", text):
        raise UserError(f"--interval takes a duration such as 90s, 5m or 1h30m, not `{text}`")
    return float(sum(float(number) * UNITS[unit] for number, unit in re.findall(_SPAN_OF_TIME, text)))


def _count(_context: click.Context, option: click.Parameter, number: int | None) -> int | None:
    if number is not None and not 1 <= number <= LARGEST:
        raise UserError(f"--{option.name} must be from 1 to {LARGEST:,}, not {number}")
    return number


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--model", "model_id", metavar="ID", help="With PATHS, for requests whose own model is unknown.")
@click.option("--tokens", type=int, callback=_count, metavar="N", help="The length of the prefix that is repeated.")
@click.option("--calls", type=int, callback=_count, default=100, metavar="N", help="How many calls. Default: 100.")
@click.option("--interval", callback=_seconds, default="60s", metavar="TIME", help="Between calls. Default: 60s.")
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def cost(
    *,
    paths: tuple[str, ...],
    model_id: str | None,
    tokens: int | None,
    calls: int,
    interval: float,
    output_format: str,
) -> None:
    """Compare no cache with each TTL.

    Prices the prefix that --model and --tokens describe, or that of each request found in PATHS.
    """
    traffic = Traffic(calls, interval)
    if paths:
        if tokens is not None:
            raise UserError("--tokens cannot be given with a path, since each request is measured")
        _cost_of_requests(list(map(Target.parse, paths)), model_id, traffic, as_json=output_format == "json")
        return
    if model_id is None or tokens is None:
        raise UserError("give a path, or both --model and --tokens")
    comparison = compare(_priced_model(model_table(load_settings(Path.cwd())), model_id), tokens, traffic)
    if output_format == "json":
        click.echo(json.dumps({"version": 1, **comparison_json(comparison)}, indent=2))
    else:
        click.echo("\n".join(comparison_lines(comparison)))


def _priced_model(table: ModelTable, model_id: str) -> Model:
    if not (model := table.lookup(model_id)):
        raise UserError(unknown("model", model_id, (model.id for model in table.matching())))
    if problem := _missing_price(model):
        raise UserError(problem)
    return model


def _missing_price(model: Model) -> str | None:
    if model.can_cache and model.read_multiplier is None:
        return f"the price of a cache read on `{model.id}` is unknown; set its `read-multiplier` under `models`"
    return None


def _cost_of_requests(targets: Sequence[Target], model_id: str | None, traffic: Traffic, *, as_json: bool) -> None:
    checked = check_whole(target.path for target in targets)
    table = model_table(checked.scope.settings)
    if model_id:
        _priced_model(table, model_id)
    runs = (
        [
            _on_known_model(request, table, model_id)
            for request in trace.requests
            if any(target.picks(request) for target in targets)
        ]
        for trace in checked.analysis.traces
    )
    repeats = find_repeats(runs, table, TokenCounter())
    spans = (span for each in repeats for span in (each.request.span, *(step.span for step in each.request.callers)))
    sources = {path: checked.project.lines(path) for path in {span.path for span in spans}}
    if as_json:
        requests = [_as_json(each, traffic, sources) for each in repeats]
        click.echo(json.dumps({"version": 1, "requests": requests}, indent=2))
    else:
        for repeat in repeats:
            click.echo("\n".join(_as_lines(repeat, traffic, sources)) + "\n")
        priced = sum(not _obstacle(repeat) for repeat in repeats)
        click.echo(f"{len(repeats)} request{'s' * (len(repeats) != 1)} found, {priced} priced.")
    report_gaps(checked)


def _on_known_model(request: Request, table: ModelTable, model_id: str | None) -> Request:
    if not model_id or (request.model and table.lookup(request.model, request.platform)):
        return request
    return replace(request, model=model_id, family=family_of(model_id))


def _obstacle(repeat: Repeat) -> str | None:
    """Why it cannot be priced."""
    if not repeat.model:
        subject = f"`{repeat.request.model}` is not a known model" if repeat.request.model else "its model is unknown"
        return f"{subject}; name one with --model"
    if not repeat.tokens:
        if repeat.is_lower_bound:
            return "the size of its prefix is unknown"
        return "its first text is not the same on each call; `prefixlint check` may say why"
    if repeat.is_lower_bound and repeat.tokens < (repeat.model.minimum or 0):
        return "the size of its prefix is unknown"
    return _missing_price(repeat.model)


def _as_lines(repeat: Repeat, traffic: Traffic, sources: Sources) -> list[str]:
    request = repeat.request
    callers = " > ".join(shown_place(sources, step.span) for step in request.callers)
    origin = escape(f", called from {callers}") if callers else ""
    heading = click.style(escape(shown_place(sources, request.span)), bold=True) + origin
    if (obstacle := _obstacle(repeat)) or not repeat.model:
        return [heading, f"Not priced: {escape(obstacle or '')}."]
    comparison = compare(repeat.model, repeat.tokens, traffic)
    lines = [heading, *comparison_lines(comparison, "at least about " if repeat.is_lower_bound else "about ")]
    if repeat.model.can_cache and not comparison.padding:
        share = f"about {repeat.tokens_read:,} tokens" if repeat.tokens_read else "none"
        lines.append(f"As the code stands, a later call reads {share} of this prefix.")
    return lines


def _as_json(repeat: Repeat, traffic: Traffic, sources: Sources) -> dict[str, object]:
    request = repeat.request
    site: dict[str, object] = {
        **line_json(sources, request.span),
        "callers": [line_json(sources, step.span) for step in request.callers],
    }
    if (obstacle := _obstacle(repeat)) or not repeat.model:
        return site | {"model": request.model, "not_priced": obstacle}
    return site | {
        **comparison_json(compare(repeat.model, repeat.tokens, traffic)),
        "is_lower_bound": repeat.is_lower_bound,
        "tokens_read": repeat.tokens_read,
    }
