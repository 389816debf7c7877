"""Show where the model table differs from LiteLLM's price file. Exits with 1 if it does.

    python scripts/compare_prices.py model_prices_and_context_window_backup.json

The file ships inside the `litellm` wheel. A difference is a reason to read the provider's page, not a correction.
"""

import json
import math
import sys
from collections.abc import Iterator, Mapping
from typing import IO, Any

import click

from prefixlint.cache.models import Model, ModelTable


def figures(model: Model, entry: Mapping[str, Any]) -> Iterator[tuple[str, float | None, float | None]]:
    """Each figure's name, our value and LiteLLM's."""
    base = entry.get("input_cost_per_token")

    def multiple(key: str) -> float | None:
        return entry[key] / base if base and entry.get(key) else None

    yield "minimum", model.minimum, entry.get("prompt_cache_min_tokens")
    yield "input price", model.input_price, base and base * 1e6
    yield "read multiplier", model.read_multiplier, multiple("cache_read_input_token_cost")
    writes = model.write_multipliers
    yield "write multiplier", next(iter(writes.values()), None), multiple("cache_creation_input_token_cost")
    if "1h" in writes:
        yield "1h write multiplier", writes["1h"], multiple("cache_creation_input_token_cost_above_1hr")


@click.command(help=__doc__)
@click.argument("price_file", type=click.File(encoding="utf-8"))
def main(price_file: IO[str]) -> None:
    try:
        prices = json.load(price_file)
    except ValueError as error:
        raise click.UsageError(f"{price_file.name} is not JSON: {error}") from error
    if not isinstance(prices, dict):
        raise click.UsageError(f"{price_file.name} does not map model ids to prices")
    compared = differences = 0
    absent = []
    for model in ModelTable().matching():
        if not model.can_cache:
            continue
        if not (entry := prices.get(f"{model.provider}/{model.id}") or prices.get(model.id)):
            absent.append(model.id)
            continue
        compared += 1
        for name, ours, theirs in figures(model, entry):
            if theirs and (ours is None or not math.isclose(ours, theirs, rel_tol=0.01)):
                differences += 1
                click.echo(f"{model.id}: {name} is {'unknown' if ours is None else f'{ours:g}'} here, {theirs:g} there")
    click.echo(f"{compared} models compared, {differences} differences. Not in the file: {', '.join(absent) or 'none'}")
    sys.exit(1 if differences else 0)


if __name__ == "__main__":
    main()
