"""The model is not in the table, so its minimum cannot be checked."""

from collections.abc import Iterator

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import (
    trail_to,
)

RULE = "unknown-model"


def unknown_model(evidence: Evidence) -> Iterator[Finding]:
    for request, *_ in evidence.prompts.values():
        is_marked = any(not marker.implicit for _, marker in request.markers())
        if is_marked and request.model and evidence.sizer.model(request) is None:
            span = request.model_span or request.span
            message = f"`{request.model}` is not in the model table, so its minimum is not checked"
            help_ = f'check its spelling, or describe it under `[tool.prefixlint.models."{request.model}"]`'
            yield Finding(RULE, Severity.INFO, span, message, help_, trail=trail_to(request, [], span))
