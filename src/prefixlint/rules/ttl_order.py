"""A one-hour marker follows a five-minute one."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import refusal
from prefixlint.span import Step

RULE = "ttl-order"


def ttl_order(evidence: Evidence) -> Iterator[Finding]:
    for request in evidence.requests:
        for bad in request.bad_markers:
            if bad.is_about_ttl:
                yield refusal(RULE, request, bad.span, bad.problem, bad.remedy)
        markers = [marker for _, marker in request.markers()] if FAMILIES[request.family].ttl_order else []
        short = next((index for index, marker in enumerate(markers) if marker.ttl == "5m"), len(markers))
        if long := next((marker for marker in markers[short:] if marker.ttl == "1h"), None):
            help_ = "give the earlier marker 1h too; the order is tools, system, messages, and no `ttl` means 5m"
            steps = [Step(markers[short].span, "5m, and earlier in the prefix")]
            yield refusal(RULE, request, long.span, "a 1h marker follows a 5m one", help_, steps)
