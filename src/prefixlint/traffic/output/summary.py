"""The closing lines of a replay: what was read, what it cost, and what the provider reported."""

from collections.abc import Iterator

from prefixlint.finding import Severity
from prefixlint.report.places import shown_place
from prefixlint.report.summary import count
from prefixlint.report.text import money
from prefixlint.traffic.findings import saving
from prefixlint.traffic.replay import Replay
from prefixlint.traffic.review import Review
from prefixlint.traffic.totals import Tokens


def summary(review: Review) -> Iterator[tuple[str, str]]:
    """Each line with its heading."""
    replay, bill = review.replay, review.replay.bill
    yield "replayed", _replayed(replay)
    if bill.predicted.requests:
        yield "predicted", _hits(bill.predicted)
        for name, totals in replay.totals.items():
            if totals.recorded.requests:
                model = f" on {name}" if len(replay.totals) > 1 else ""
                yield "recorded", f"{_hits(totals.recorded)}{model}: {totals.recorded.verdict}"
        dollars = f" (about {money(bill.paid)} against {money(bill.uncached)})" if bill.is_priced else ""
        yield "input bill", f"{bill.multiple:.2f}x that of no caching{dollars}"
    for finding in review.result.findings:
        if (cause := review.causes.get(finding)) and cause.fails:
            yield (
                "to save",
                f"{saving(cause, bill)}: {finding.rule} at {shown_place(review.result.sources, finding.span)}",
            )
    yield from (("note", note) for note in _notes(replay))


def verdict(review: Review) -> str:
    result = review.result
    if not review.replay.requests:
        return "Found no request, so nothing was checked."
    levels = [finding.severity for finding in result.findings]
    counts = [count(levels.count(level), level) for level in (Severity.ERROR, Severity.WARNING) if level in levels]
    counts += [f"{levels.count(Severity.INFO):,} info"] if Severity.INFO in levels else []
    return (", ".join(counts) or "No findings") + (
        f" ({result.suppressed:,} suppressed)." if result.suppressed else "."
    )


def _replayed(replay: Replay) -> str:
    untangler = replay.untangler
    clauses = [count(replay.requests, "request")]
    if untangler.prompts:
        clauses[0] += f" in {count(untangler.conversations, 'conversation')}, on {count(untangler.prompts, 'prompt')}"
    clauses += [f"{number:,} {what}" for what, number in replay.unserved.items()]
    if bad := replay.bad_entries.count:
        clauses.append(f"skipped {count(bad, 'line')} with no request")
    return "; ".join(clauses)


def _hits(tokens: Tokens) -> str:
    return (
        f"{tokens.hits:,} of {count(tokens.requests, 'request')} hit, and {tokens.hit_rate:.0%} of tokens are read "
        f"({tokens.read:,} read, {tokens.written:,} written, {tokens.plain:,} plain)"
    )


def _notes(replay: Replay) -> Iterator[str]:
    surprises = replay.bill.surprises
    if surprises["miss"]:
        yield (
            f"{count(surprises['miss'], 'request')} missed where a hit was predicted: "
            "look at timing, workspaces and routing, or at a gateway that edits requests"
        )
    if surprises["hit"]:
        yield f"{count(surprises['hit'], 'request')} hit where a miss was predicted: the writer may not be in the log"
    if replay.untimed:
        yield f"no time is given for {count(replay.untimed, 'request')}, so expiry is not checked there"
    if replay.partly_seen:
        yield f"the provider keeps part of the prompt of {count(replay.partly_seen, 'request')}, so no cause is sought"
    if replay.causes.dropped:
        yield f"the {replay.causes.dropped:,} cheapest causes are left out"
    if replay.rows and replay.requests > len(replay.rows):
        yield f"only the first {len(replay.rows):,} requests are listed one by one"
