"""A replay as one HTML page. It has no script and loads nothing."""

from pathlib import Path

import jinja2

from prefixlint.report.excerpt import escape
from prefixlint.report.places import shown_path, source_line
from prefixlint.span import Span
from prefixlint.traffic.findings import describe
from prefixlint.traffic.output.summary import summary, verdict
from prefixlint.traffic.review import Review

ROWS_IN_A_GROUP = 200
"""A browser lays out only the groups that are open."""


def render_page(review: Review) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=lambda value: escape(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"place": _place, "describe": describe, "number": "{:,}".format}
    rows, sources = review.replay.rows, review.result.sources
    return environment.get_template("page.html").render(
        verdict=verdict(review),
        summary=list(summary(review)),
        skipped=[(shown_path(path), reason) for path, reason in review.result.skipped],
        findings=review.result.findings,
        code=lambda span: source_line(sources, span.path, span.line).strip()[:200],
        rows=rows,
        group=ROWS_IN_A_GROUP,
        widest=max((usage.total for row in rows for usage in (row.predicted, row.recorded) if usage), default=0) or 1,
        shows_text=review.wishes.shows_text,
    )


def _place(span: Span) -> str:
    return f"{shown_path(span.path)}:{span.line}"
