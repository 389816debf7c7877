"""A marker that the API refuses, or that a library drops without a word."""

from collections.abc import Iterator

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import refusal, trail_to

RULE = "invalid-breakpoint"


def invalid_breakpoint(evidence: Evidence) -> Iterator[Finding]:
    for request in evidence.requests:
        for bad in request.bad_markers:
            if bad.is_about_ttl or request.is_linked:
                continue
            if bad.refused:
                yield refusal(RULE, request, bad.span, bad.problem, bad.remedy)
            else:
                severity = Severity.WARNING if any(request.markers()) else Severity.ERROR
                yield Finding(RULE, severity, bad.span, bad.problem, bad.remedy, trail=trail_to(request, [], bad.span))
