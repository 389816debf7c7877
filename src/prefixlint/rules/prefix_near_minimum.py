"""The count cannot tell whether the marked prefix reaches the minimum."""

from collections.abc import Iterator

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.minimums import measured_prefixes
from prefixlint.rules.wording import trail_to

RULE = "prefix-near-minimum"


def prefix_near_minimum(evidence: Evidence) -> Iterator[Finding]:
    for prefix in measured_prefixes(evidence):
        low, high = prefix.size
        if low < prefix.minimum <= high:
            message = (
                f"the marked prefix has {low:,} to {high:,.0f} tokens, and {prefix.model.id} needs {prefix.minimum:,}"
            )
            help_ = "add fixed text before the marker, or count with `--exact`"
            span = prefix.marker.span
            yield Finding(RULE, Severity.INFO, span, message, help_, trail=trail_to(prefix.request, prefix.steps, span))
