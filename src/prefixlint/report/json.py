"""The `json` format. Keys may be added under one version, and none is removed or changed."""

import json
from typing import Any

from prefixlint.check import Result
from prefixlint.finding import Finding, Loss, RequestSite
from prefixlint.ranking import dollars_per_miss
from prefixlint.report.places import Sources, cell_and_line, end_column, line_json, shown_path, start_column
from prefixlint.span import Span

VERSION = 1

type Json = dict[str, Any]


def render_json(result: Result, *, calls_per_day: int | None = None) -> str:
    return json.dumps(json_document(result, calls_per_day=calls_per_day), indent=2) + "\n"


def json_document(result: Result, *, calls_per_day: int | None = None) -> Json:
    sources = result.sources
    return {
        "version": VERSION,
        "findings": [_finding(finding, sources, calls_per_day) for finding in result.findings],
        "requests": [_request(site, sources) for site in result.requests],
        "skipped": [{"path": shown_path(file.path), "reason": file.reason} for file in result.skipped],
        "errors": [{**_place(error.span, sources), "message": error.message} for error in result.errors],
        "notices": [{**line_json(sources, span), "kind": kind, "message": text} for span, kind, text in result.notices],
        "summary": {
            "files_checked": result.files_checked,
            "files_left_out": result.files_left_out,
            "failing": result.failing,
            "suppressed": result.suppressed,
            "baselined": result.baselined,
            "older": result.older,
            "elsewhere": result.elsewhere,
        },
    }


def _place(span: Span, sources: Sources) -> Json:
    return {**line_json(sources, span), "column": start_column(sources, span)}


def _finding(finding: Finding, sources: Sources, calls_per_day: int | None) -> Json:
    span = finding.span
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "certain": finding.is_certain,
        **_place(span, sources),
        "end_line": cell_and_line(sources, span.path, span.end_line)[1] if span.end_line else None,
        "end_column": end_column(sources, span) if span.end_line else None,
        "message": finding.message,
        "label": finding.label,
        "trail": [{**_place(step.span, sources), "note": step.note} for step in finding.trail],
        "loss": _loss(finding.loss, calls_per_day) if finding.loss else None,
        "notes": finding.notes,
        "help": finding.help,
    }


def _loss(loss: Loss, calls_per_day: int | None) -> Json:
    fields: Json = {
        "tokens": loss.tokens,
        "lower_bound": loss.is_lower_bound,
        "how_often": loss.how_often,
        "model": loss.model,
        "paid_multiple": loss.paid_multiple,
        "read_multiple": loss.read_multiple,
    }
    if calls_per_day and (dollars := dollars_per_miss(loss)) is not None:
        fields["usd_per_miss"] = round(dollars, 6)
        fields["usd_per_day_if_all_miss"] = round(dollars * calls_per_day, 6)
    return fields


def _request(site: RequestSite, sources: Sources) -> Json:
    return {
        **line_json(sources, site.span),
        "api": site.api,
        "models": site.models,
        "breakpoints": site.breakpoints,
        "understood": "fully" if site.is_fully_understood else "partly",
    }
