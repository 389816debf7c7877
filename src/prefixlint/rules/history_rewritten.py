"""Messages that were already sent are dropped or changed."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.cause import Change
from prefixlint.losses.evidence import Evidence
from prefixlint.rules.wording import finding_for

RULE = "history-rewritten"
_WORDS = {
    "window": (
        "the oldest messages are dropped as new ones come",
        "let the history grow, and cut it by a large share only when it passes a threshold",
    ),
    "edited": (
        "a message that was already sent is changed",
        "leave sent messages as they are, or change many at once when the history passes a threshold",
    ),
    "moved": (
        "a message stands at another place in the history on each turn",
        "leave it where it was first sent, or send it after the last marker",
    ),
    "unstored": (
        "a message is sent with text that is not kept in the history",
        "store the message exactly as it was sent",
    ),
}


def history_rewritten(evidence: Evidence) -> Iterator[Finding]:
    for cause in evidence.causes:
        if cause.change is Change.HISTORY:
            what, help_ = _WORDS[cause.detail]
            yield from finding_for(RULE, cause, evidence, f"{what}, so the cache {{verb}} the history", help_)
