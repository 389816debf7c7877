"""The time is read again for each request or conversation, ahead of text that could be cached."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Lifetime, Section
from prefixlint.rules.wording import finding_for, how_often, move_it, section_name, value_causes

RULE = "clock-in-prefix"


def clock_in_prefix(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.CLOCK):
        if cause.origin and cause.lifetime is not Lifetime.PROCESS:
            often = how_often(cause)
            message = f"`{cause.origin.label}` is in {section_name(cause)}, so the cache {{verb}} {often}"
            help_ = move_it(cause)
            is_replayed = cause.is_in_conversation and cause.block.section is Section.MESSAGES
            if cause.lifetime is not Lifetime.DAY and not is_replayed:
                help_ += "; if the date is enough, leave out the time of day"
            yield from finding_for(RULE, cause, evidence, message, help_, f"changes {often}")
