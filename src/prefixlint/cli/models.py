"""`prefixlint models`."""

from pathlib import Path
lazy import json

import click

from prefixlint.cli.columns import columns
from prefixlint.errors import UserError, unknown
lazy from prefixlint.cache.models import Model
lazy from prefixlint.check import model_table
lazy from prefixlint.project.settings import load_settings
lazy from prefixlint.report.excerpt import escape

UNKNOWN = "-"


@click.command()
@click.argument("pattern", default="")
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def models(pattern: str, output_format: str) -> None:
    """List each model's minimum prefix and cache prices.

    PATTERN is part of an id, a glob, or an id as your code spells it.
    """
    table = model_table(load_settings(Path.cwd()))
    if not (found := table.matching(pattern)):
        raise UserError(unknown("model", pattern, (model.id for model in table.matching())))
    if output_format == "json":
        click.echo(json.dumps({"version": 1, "models": [_as_json(model) for model in found]}, indent=2))
        return
    lines = columns(("model", "provider", "minimum", "input", "write", "read"), [_cells(model) for model in found])
    lines += ["", "Minimums are in tokens and input is in US dollars a million. Write and read are multiples of input."]
    if any(model.is_disputed and model.minimum and model.can_cache for model in found):
        lines.append("? marks a minimum that is only reported, only a floor, or that sources disagree on.")
    if len(found) == 1:
        lines.append(f"Source: {found[0].source}.")
    if dates := {model.date for model in found if model.date}:
        lines.append(f"As of {min(dates)}.")
    click.echo("\n".join(lines))


def _cells(model: Model) -> tuple[str, ...]:
    minimum = UNKNOWN if model.minimum is None else f"{model.minimum:,}{'?' * model.is_disputed}"
    return (
        escape(model.id),
        model.provider,
        minimum if model.can_cache else "no cache",
        UNKNOWN if model.input_price is None else f"${model.input_price:g}",
        ", ".join(f"{ttl} {price:g}x" for ttl, price in model.write_multipliers.items()) or UNKNOWN,
        UNKNOWN if model.read_multiplier is None else f"{model.read_multiplier:g}x",
    )


def _as_json(model: Model) -> dict[str, object]:
    return {
        "id": model.id,
        "provider": model.provider,
        "family": model.family,
        "can_cache": model.can_cache,
        "minimum_tokens": model.minimum if model.can_cache else None,
        "is_disputed": model.is_disputed,
        "input_price": model.input_price,
        "write_multipliers": dict(model.write_multipliers),
        "read_multiplier": model.read_multiplier,
        "tokenizer": model.tokenizer,
        "binds_thinking": model.binds_thinking,
        "source": model.source,
        "date": model.date or None,
    }
