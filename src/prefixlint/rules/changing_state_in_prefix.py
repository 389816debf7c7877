"""The program updates something between calls, and prints it ahead of text that could be cached."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.cause import Change
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Lifetime
from prefixlint.rules.wording import finding_for, how_often, move_it, section_name, value_causes

RULE = "changing-state-in-prefix"


def changing_state_in_prefix(evidence: Evidence) -> Iterator[Finding]:
    text_changes = (cause for cause in evidence.causes if cause.change is Change.STATE)
    for cause in (*value_causes(evidence, Kind.STATE, Kind.REPLY), *text_changes):
        origin = cause.origin
        place = section_name(cause)
        if origin is None:
            change = f"this part of {place} changes between calls"
        else:
            source = "text from a model's reply" if origin.kind is Kind.REPLY else f"`{origin.label}`"
            change = f"{source} changes {place} between calls"
        is_seldom = cause.is_occasional or cause.lifetime is Lifetime.CONVERSATION
        message = f"{change}, so the cache {{verb}} {how_often(cause) if is_seldom else 'each time'}"
        yield from finding_for(RULE, cause, evidence, message, move_it(cause), "changes as the program runs")
