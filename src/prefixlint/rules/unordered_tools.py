"""The tools are listed in an order that varies."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Section
from prefixlint.rules.wording import finding_for, how_often, order_it, value_causes

RULE = "unordered-tools"


def unordered_tools(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.ORDER):
        if cause.origin and cause.block.section is Section.TOOLS:
            subject = "the tools follow" if cause.part is cause.block.parts[0] else "a tool's definition follows"
            message = f"{subject} the order of `{cause.origin.label}`, so the cache {{verb}} {how_often(cause)}"
            yield from finding_for(RULE, cause, evidence, message, order_it(cause), "no fixed order")
