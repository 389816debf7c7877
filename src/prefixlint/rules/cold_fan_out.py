"""Requests that share a prefix start together, before any has written it."""

from collections.abc import Iterator

from prefixlint.cache.simulation import Miss
from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.misses import near_misses
from prefixlint.request import Happening
from prefixlint.rules.wording import finding_for

RULE = "cold-fan-out"


def cold_fan_out(evidence: Evidence) -> Iterator[Finding]:
    for comparison, cause, _ in near_misses(evidence, Miss.NOT_READY):
        request = cause.request
        cause.span = next((event.span for event in request.events[::-1] if event.what is Happening.FAN_OUT), None)
        # A server's other clients keep its fixed prefix warm.
        cause.is_occasional = comparison.trace.is_served and not cause.lost.has_unknown
        message = "requests with the same prefix start together, so each {verb} the cache and writes its own copy"
        help_ = "send one request first, and start the others when its answer has begun"
        yield from finding_for(RULE, cause, evidence, message, help_, "all start at once")
