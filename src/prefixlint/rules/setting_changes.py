"""A setting that is part of the cache key changes in the middle of a conversation."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.cause import Change
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import finding_for, when

RULE = "setting-changes"


def setting_changes(evidence: Evidence) -> Iterator[Finding]:
    for cause in evidence.causes:
        if cause.change is Change.SETTING and cause.detail != "cache_key":
            if cause.is_in_conversation:
                lost, help_ = "the history", "choose it once, when the conversation starts, and keep it"
            else:
                lost, help_ = "the marked document", "keep it the same, and ask for what differs after the marker"
            message = f"`{cause.detail}` changes {when(cause)}, so the cache {{verb}} {lost}"
            yield from finding_for(RULE, cause, evidence, message, help_, "not as in the request before")
