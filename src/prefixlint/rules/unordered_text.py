"""Text is put together in an order that varies."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Section
from prefixlint.rules.wording import finding_for, how_often, order_it, section_name, value_causes

RULE = "unordered-text"


def unordered_text(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.ORDER):
        if cause.origin and cause.part and not cause.part.is_json and cause.block.section is not Section.TOOLS:
            message = (
                f"{section_name(cause)} follows the order of `{cause.origin.label}`, "
                f"so the cache {{verb}} {how_often(cause)}"
            )
            yield from finding_for(RULE, cause, evidence, message, order_it(cause), "no fixed order")
