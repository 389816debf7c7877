"""A request carries more markers than the API allows."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import (
    refusal,
)
from prefixlint.span import Step

RULE = "too-many-breakpoints"


def too_many_breakpoints(evidence: Evidence) -> Iterator[Finding]:
    for sent in evidence.prompts.values():
        limit = FAMILIES[sent[0].family].max_markers
        request = next((each for each in sent if limit and len(list(each.markers())) > limit), None)
        if request:
            markers = [marker for _, marker in request.markers()]
            spans = [marker.span for marker in markers]
            busiest = max(reversed(spans), key=spans.count)
            is_piling_up = len(list(sent[0].markers())) < len(markers)
            message = f"the request carries {len(markers)} markers where {limit} are allowed"
            help_ = "mark only the newest messages, on a copy" if is_piling_up else "merge blocks, or drop a marker"
            yield refusal(RULE, request, busiest, message, help_, (Step(span, "a marker") for span in spans))
