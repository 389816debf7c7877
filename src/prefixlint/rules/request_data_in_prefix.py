"""What one user or one item brings comes ahead of text that all of them share."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Section
from prefixlint.rules.wording import finding_for, how_often, move_it, section_name, value_causes

RULE = "request-data-in-prefix"


def request_data_in_prefix(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.INPUT, Kind.ITEM):
        if cause.origin and cause.part:
            name = cause.part.name.replace("[]", "[...]") or cause.origin.label
            message = f"`{name}` is in {section_name(cause)} with shared text, so the cache {{verb}} {how_often(cause)}"
            label = "differs from item to item" if cause.origin.kind is Kind.ITEM else "comes with the request"
            help_ = (
                f"mark the shared text by itself, and {move_it(cause)}"
                if any(cause.request.markers()) and cause.block.section is not Section.TOOLS
                else move_it(cause)
            )
            yield from finding_for(RULE, cause, evidence, message, help_, label)
