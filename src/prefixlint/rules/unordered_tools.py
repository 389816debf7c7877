"""The tools are listed in an order that varies."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Section
from prefixlint.rules.wording import (
    finding_for,
    how_often,
    value_causes,
)

RULE = "unordered-tools"


def unordered_tools(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.ORDER):
        if cause.origin and cause.block.section is Section.TOOLS:
            message = f"the tools follow the order of `{cause.origin.label}`, so the cache {{verb}} {how_often(cause)}"
            help_ = "sort them, by name for instance, or keep them in a list or a dict"
            yield from finding_for(RULE, cause, evidence, message, help_, "no fixed order")
