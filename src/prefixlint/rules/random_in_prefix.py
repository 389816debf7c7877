"""A random value is drawn for each request or conversation, ahead of text that could be cached."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Lifetime
from prefixlint.rules.wording import finding_for, how_often, move_it, section_name, value_causes

RULE = "random-in-prefix"


def random_in_prefix(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.RANDOM):
        if cause.origin and cause.lifetime is not Lifetime.PROCESS:
            message = f"`{cause.origin.label}` is in {section_name(cause)}, so the cache {{verb}} {how_often(cause)}"
            help_ = move_it(cause) + ", or derive it from the content so that it repeats"
            yield from finding_for(RULE, cause, evidence, message, help_, "different each time")
