"""The model is not in the table, so its minimum cannot be checked."""

import math
from collections.abc import Iterator

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.sizes import cached_end
from prefixlint.request import Request
from prefixlint.rules.wording import trail_to

RULE = "unknown-model"
HIGHEST_MINIMUM = 4096


def unknown_model(evidence: Evidence) -> Iterator[Finding]:
    for sent in evidence.prompts.values():
        request = sent[0]
        is_marked = bool(request.own_markers())
        if is_marked and request.model and evidence.sizer.model(request) is None and _may_be_short(sent[-1], evidence):
            span = request.model_span or request.span
            message = f"`{request.model}` is not in the model table, so its minimum is not checked"
            help_ = f'check its spelling, or describe it under `[tool.prefixlint.models."{request.model}"]`'
            yield Finding(RULE, Severity.INFO, span, message, help_, trail=trail_to(request, [], span))


def _may_be_short(request: Request, evidence: Evidence) -> bool:
    """Whether knowing the minimum could lead to a finding."""
    sizes = [evidence.sizer.counter.block(block, None) for block in request.blocks[: cached_end(request) + 1]]
    return all(math.isfinite(size.high) for size in sizes) and sum(size.low for size in sizes) < HIGHEST_MINIMUM
