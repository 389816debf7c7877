"""A replay in the output formats of `check`, with its own summary in place of that of a project."""

import json
from dataclasses import asdict

from click import style

from prefixlint.report.excerpt import escape
from prefixlint.report.formats import render
from prefixlint.report.json import Json, json_document
from prefixlint.report.places import shown_path
from prefixlint.traffic.misses.causes import Cause
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.output.summary import summary, verdict
from prefixlint.traffic.replay import Row
from prefixlint.traffic.review import Review
from prefixlint.traffic.totals import Tokens

_HEADING = 12
"""Characters."""


def render_review(review: Review, output_format: str = "full", *, quiet: bool = False) -> str:
    if output_format == "json":
        return json.dumps(_document(review), indent=2) + "\n"
    findings = render(review.result, output_format, quiet=True)
    if quiet or output_format in ("gitlab", "sarif"):
        return findings
    rows = [("skipped", f"{shown_path(path)}, {reason}") for path, reason in review.result.skipped]
    rows += summary(review)
    lines = [style(f"{heading}:".ljust(_HEADING), bold=True) + escape(text) for heading, text in rows]
    gap = "\n" if findings and output_format == "full" else ""
    return findings + gap + "".join(f"{line}\n" for line in (*lines, verdict(review)))


def _document(review: Review) -> Json:
    replay, result, bill = review.replay, review.result, review.replay.bill
    document = json_document(result)
    for fields, finding in zip(document["findings"], result.findings, strict=True):
        cause = review.causes.get(finding)
        fields["cause"] = cause and _cause(cause, review)
    for fields, row in zip(document["requests"], replay.rows, strict=True):
        fields.update(_row(row, review))
    document["summary"] = {
        "requests": replay.requests,
        "conversations": replay.untangler.conversations,
        "prompts": replay.untangler.prompts,
        "refused": replay.unserved["refused"],
        "failed": replay.unserved["failed"],
        "bad_lines": replay.bad_entries.count,
        "failing": result.failing,
        "suppressed": result.suppressed,
        "bill_multiple": round(bill.multiple, 4),
        "usd": round(bill.paid, 6) if bill.is_priced else None,
        **_prediction_and_fact(bill.predicted, bill.recorded),
        "models": {name: _prediction_and_fact(each.predicted, each.recorded) for name, each in replay.totals.items()},
    }
    return document


def _prediction_and_fact(predicted: Tokens, recorded: Tokens) -> Json:
    return {
        name: asdict(tokens) | {"hit_rate": round(tokens.hit_rate, 4), "verdict": tokens.verdict}
        if tokens.requests
        else None
        for name, tokens in (("predicted", predicted), ("recorded", recorded))
    }


def _cause(cause: Cause, review: Review) -> Json:
    return {
        **_difference(cause.first, review),
        "misses": cause.misses,
        "tokens": cause.tokens,
        "share_of_bill": round(review.replay.bill.share(cause.waste, cause.dollars), 4),
        "usd": round(cause.dollars, 6) or None,
    }


def _row(row: Row, review: Review) -> Json:
    miss = row.miss
    return {
        "prompt": row.prompt or None,
        "conversation": row.conversation or None,
        "predicted": row.predicted and row.predicted._asdict(),
        "recorded": row.recorded and row.recorded._asdict(),
        "refused": row.refusal or None,
        "miss": miss and {"rule": miss.rule, **_difference(miss, review), "tokens": miss.tokens},
    }


def _difference(miss: Miss, review: Review) -> Json:
    fields: Json = {
        "place": miss.place,
        "character": miss.character,
        "looks_like": miss.difference and miss.difference.look,
    }
    if review.wishes.shows_text and miss.quotes:
        fields["was"], fields["now"] = miss.quotes
    return fields
