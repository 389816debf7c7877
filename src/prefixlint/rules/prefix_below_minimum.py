"""The marked prefix is shorter than the model caches."""

from collections.abc import Iterator

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.minimums import Prefix, measured_prefixes, needs_a_setting
from prefixlint.losses.sizes import parts_of
from prefixlint.rules.wording import trail_to

RULE = "prefix-below-minimum"
SMALL_PROMPT = 1024


def prefix_below_minimum(evidence: Evidence) -> Iterator[Finding]:
    for prefix in measured_prefixes(evidence):
        request, model = prefix.request, prefix.model
        if prefix.size.high >= prefix.minimum:
            continue
        message = (
            f"the marked prefix has about {prefix.size.middle:,} tokens, and {model.id} caches nothing "
            f"under {prefix.minimum:,}"
        )
        later = evidence.sizer.tokens((part for _, part in parts_of(request.blocks[prefix.position + 1 :])), request)
        if prefix.size.middle + later >= prefix.minimum:
            help_ = "move the marker to the end of the fixed text that follows it"
        else:
            help_ = "add fixed text before the marker, use a model with a lower minimum, or drop the marker"
        span = prefix.marker.span
        severity = _severity(prefix, evidence)
        yield Finding(RULE, severity, span, message, help_, "has no effect", trail_to(request, prefix.steps, span))


def _severity(prefix: Prefix, evidence: Evidence) -> Severity:
    """A short prefix costs nothing extra, so neither a user's choice of model nor a wrapper for many is at fault."""
    request = prefix.request
    if needs_a_setting(request, evidence):
        return Severity.INFO
    if prefix.size.middle < SMALL_PROMPT and evidence.serves_several_prompts(request, prefix.position):
        return Severity.INFO
    return Severity.ERROR if request.is_certain and not prefix.model.is_disputed else Severity.WARNING
