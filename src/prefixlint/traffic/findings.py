"""Puts the causes and refusals of a replay into words."""

from collections.abc import Sequence
from dataclasses import replace

from prefixlint.finding import Finding, Loss, Severity
from prefixlint.report.places import shown_path
from prefixlint.report.text import money
from prefixlint.rules.wording import duration
from prefixlint.span import Span, Step
from prefixlint.traffic.misses.causes import Cause
from prefixlint.traffic.misses.looks import Look
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.refusals import Refusal
from prefixlint.traffic.totals import Bill

_MOVE_IT = "send it after the text that stays the same, in the newest user message"
_HELP = frozendict(
    {
        "clock-in-prefix": f"{_MOVE_IT}; if the date is enough, leave out the time of day",
        "random-in-prefix": f"{_MOVE_IT}, or derive it from the content so that it repeats",
        "request-data-in-prefix": "put the shared text first, with a marker of its own where the provider needs one",
        "changing-state-in-prefix": _MOVE_IT,
        "unsorted-json": "pass `sort_keys=True` for a mapping; a list made from a set needs `sorted(...)`",
        "unordered-text": "sort the items before they are joined",
        "unordered-tools": "sort the tools, by name for instance",
        "tools-change": "send the same tools every time, and say in a message which may be used",
        "setting-changes": "choose it once, when the conversation starts, and keep it",
        "volatile-cache-key": "use one key for all the requests that share a prefix",
        "history-rewritten": "leave sent messages as they are, or change many at once when a threshold is passed",
        "breakpoint-after-changing-content": "put the marker on the last block that stays the same, before this text",
        "prefix-below-minimum": "mark a later block that stays the same, or use a model with a lower minimum",
        "missing-breakpoint": "put a marker on the last block that the next request repeats",
        "lookback-overrun": "join the turn's blocks into fewer, or add a marker near the end of the turn before",
        "cold-fan-out": "send one request first, and start the others when its answer has begun",
        "cache-expires-unread": "ask for a longer TTL, send the work in bursts, or drop the marker",
    }
)
_KEEP_IT = "make the text once, store it with the message, and send the message unchanged from then on"


def describe(miss: Miss) -> str:
    """What went wrong, where, and what it looks like. It quotes nothing of the prompt."""
    place, found = f"`{miss.place}`", miss.difference
    if found is None:
        return _describe_unchanged(miss, place)
    if found.look is Look.SETTING:
        return f"{place} changes " + ("within a conversation" if miss.is_in_conversation else "between requests")
    where = f"{place} differs" + ("" if miss.character is None else f" at character {miss.character:,}")
    if miss.rule == "breakpoint-after-changing-content":
        return f"{where}, and the marker covers it though no later request repeats it"
    return f"{where}, and the difference looks like {found.look}"


def _describe_unchanged(miss: Miss, place: str) -> str:
    match miss.rule:
        case "cache-expires-unread" if miss.near:
            return f"the entry through {place} lasts {miss.near.ttl}, and was last used {duration(miss.near.age)} ago"
        case "lookback-overrun" if miss.near:
            return f"the entry through {place} is {miss.near.distance} blocks behind the marker, too far to be found"
        case "cold-fan-out":
            return f"requests that share the prefix through {place} start together, and each writes its own copy"
        case "prefix-below-minimum":
            return f"the prefix through {place} is marked, and is shorter than the model caches"
        case _:
            return f"the text through {place} is sent again, and no marker covers it"


def cause_finding(cause: Cause, bill: Bill, *, shows_text: bool) -> Finding:
    miss, model, span = cause.first, cause.model, cause.spans[0]
    often = "on one request" if cause.misses == 1 else f"on each of {cause.misses:,} requests"
    loss = Loss(
        round(cause.tokens / cause.misses),
        often,
        model.id if model else None,
        miss.paid_multiple,
        miss.read_multiple,
        model.input_price if model else None,
    )
    notes = [f"mending it would save {saving(cause, bill)}", *_others(cause.spans, cause.misses)]
    if miss.rule == "prefix-below-minimum" and model and model.minimum:
        notes.insert(0, f"{model.id} caches nothing under {model.minimum:,} tokens")
    if not cause.fails:
        notes.append("no fault so far: " + ("what it writes is read later" if cause.redeemed else "it happened once"))
    if shows_text and miss.quotes:
        notes.append(f"was: {miss.quotes[0]!r}\nnow: {miss.quotes[1]!r}")
    trail = [*([Step(miss.earlier, "sent before")] if miss.earlier else []), Step(span, "misses the cache")]
    is_resent = miss.is_in_conversation and miss.place.startswith("messages") and miss.rule.endswith("-in-prefix")
    severity = Severity.WARNING if cause.fails else Severity.INFO
    help_ = _KEEP_IT if is_resent else _HELP[miss.rule]
    return Finding(miss.rule, severity, span, describe(miss), help_, "", tuple(trail), loss, tuple(notes))


def refusal_finding(refusal: Refusal) -> Finding:
    finding = refusal.finding
    notes = tuple(_others(refusal.spans, refusal.count))
    return replace(finding, trail=(Step(finding.span, "the first such request"),), notes=notes)


def saving(cause: Cause, bill: Bill) -> str:
    dollars = f" ({money(cause.dollars)})" if cause.dollars else ""
    share = bill.share(cause.waste, cause.dollars)
    return f"{f'about {share:.0%}' if share >= 0.01 else 'under 1%'} of the input bill{dollars}"


def _others(spans: Sequence[Span], count: int) -> list[str]:
    first, *rest = spans
    names = [str(span.line) if span.path == first.path else f"{shown_path(span.path)}:{span.line}" for span in rest]
    more = f" and {count - len(spans):,} more" if count > len(spans) else ""
    return [f"again at {'line' if count == 2 else 'lines'} {', '.join(names)}{more}"] if rest else []
