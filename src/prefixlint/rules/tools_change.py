"""The tool list changes in the middle of a conversation."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.cause import Change
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import finding_for, when

RULE = "tools-change"


def tools_change(evidence: Evidence) -> Iterator[Finding]:
    for cause in evidence.causes:
        if cause.change is Change.TOOLS:
            message = f"tools are {cause.detail} {when(cause)}, so the cache {{verb}} from the start"
            help_ = "send the same tools every time, and let the model or a tool's result say which may be used"
            yield from finding_for(RULE, cause, evidence, message, help_, "not the tools of the request before")
