"""A comparison of TTLs, as text and as JSON."""

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.plans import NO_CACHE, Comparison, Plan
from prefixlint.cli.columns import columns
from prefixlint.report.excerpt import escape

_TITLES = frozendict(
    {
        NO_CACHE: "no cache",
        "auto": "automatic",
        "5m": "5 minutes",
        "30m": "30 minutes",
        "1h": "1 hour",
        "12h": "12 hours",
        "24h": "24 hours",
    }
)
UNITS = frozendict(d=86_400, h=3600, m=60, s=1, ms=0.001)


def comparison_lines(comparison: Comparison, size: str = "") -> list[str]:
    """`size` qualifies the token count, such as "about "."""
    model, tokens, (calls, interval), plans, padding = comparison
    rows = [["cost", *(_multiple(plan.multiple) for plan in plans)]]
    if model.input_price is not None:
        rows.append(["in money", *(_money(plan.dollars or 0) for plan in plans)])
    if len(plans) > 1:
        rows.append(["breaks even", "", *map(_break_even, plans[1:])])
    spacing = "1 call" if calls == 1 else f"{calls:,} calls {_duration(interval)} apart"
    lines = [
        f"{escape(model.id)}: a prefix of {size}{tokens:,} tokens, {spacing}",
        *(f"  {line}" for line in columns(["", *(_TITLES[plan.ttl] for plan in plans)], rows)),
        f"Cheapest: {_TITLES[comparison.cheapest.ttl]}{_saving(comparison)}.",
    ]
    if not model.can_cache:
        return [*lines, "This model has no prompt cache."]
    if padding:
        verdict = "would pay" if padding.pays else "would not pay"
        lines += [
            f"The prefix is below the minimum of {padding.tokens:,} tokens, so it is not cached.",
            f"Padding it to that {verdict}: {_multiple(padding.plan.multiple)} with {_TITLES[padding.plan.ttl]}.",
        ]
    elif model.minimum is None:
        lines.append("This model's minimum is unknown, so the prefix is taken to reach it.")
    if (rules := FAMILIES[model.family]).is_best_effort:
        lifetime = _duration(rules.ttl_seconds[plans[1].ttl])
        lines.append(f"This provider promises no hit. The figures assume that an entry lasts {lifetime}.")
    return lines


def comparison_json(comparison: Comparison) -> dict[str, object]:
    model, tokens, traffic, plans, padding = comparison
    return {
        "model": model.id,
        "tokens": tokens,
        "calls": traffic.calls,
        "interval_seconds": traffic.interval,
        "minimum_tokens": model.minimum if model.can_cache else None,
        "plans": [_plan_json(plan) for plan in plans],
        "cheapest": comparison.cheapest.ttl,
        "padding": padding and {"tokens": padding.tokens, "pays": padding.pays, **_plan_json(padding.plan)},
    }


def _plan_json(plan: Plan) -> dict[str, object]:
    return {"ttl": plan.ttl, "multiple": plan.multiple, "dollars": plan.dollars, "break_even_reads": plan.break_even}


def _saving(comparison: Comparison) -> str:
    share = 1 - comparison.cheapest.multiple / comparison.plans[0].multiple
    return f", which saves {share:.0%}" if share > 0 else ""


def _break_even(plan: Plan) -> str:
    return "never" if plan.break_even is None else f"on read {plan.break_even:,}"


def _multiple(multiple: float) -> str:
    return f"{multiple:,.3f}".rstrip("0").removesuffix(".") + "x"


def _money(dollars: float) -> str:
    return f"${dollars:,.{2 if dollars >= 1 or not dollars else 4 if dollars >= 0.001 else 6}f}"


def _duration(seconds: float) -> str:
    unit = next((unit for unit in "dhm" if seconds and seconds % UNITS[unit] == 0), "s")
    return f"{seconds / UNITS[unit]:,.12g}{unit}"
