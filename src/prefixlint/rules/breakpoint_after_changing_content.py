"""A marker sits on a block that no later request repeats."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.cause import Change
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import finding_for, next_marker

RULE = "breakpoint-after-changing-content"


def breakpoint_after_changing_content(evidence: Evidence) -> Iterator[Finding]:
    for cause in evidence.causes:
        if cause.change is Change.TAIL:
            _, marker = next_marker(cause.request, cause.index)
            subject = "the implicit breakpoint" if marker.implicit else "the marker"
            subject = "automatic caching" if marker.automatic and not marker.implicit else subject
            message = f"{subject} covers text that no later request repeats, so the cache {{verb}} on every request"
            help_ = f"put {cause.request.advice.marker} on the last block that stays the same, before this text"
            yield from finding_for(RULE, cause, evidence, message, help_, "written each time and never read")
