"""JSON in the prefix lists its keys or items in an order that varies."""

from collections.abc import Iterator

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.sizes import cached_end, parts_of
from prefixlint.request import Kind, Section
from prefixlint.rules.wording import finding_for, how_often, section_name, trail_to, value_causes

RULE = "unsorted-json"


def unsorted_json(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.ORDER):
        if cause.origin and cause.part and cause.part.is_json and cause.block.section is not Section.TOOLS:
            message = f"JSON in {section_name(cause)} has no fixed order, so the cache {{verb}} {how_often(cause)}"
            help_ = "pass `sort_keys=True` for a mapping; a list made from a set needs `sorted(...)`"
            yield from finding_for(RULE, cause, evidence, message, help_, "no fixed order")
    for request, *_ in evidence.prompts.values():
        for block, part in parts_of(request.blocks[: cached_end(request) + 1]):
            if part.is_fixed and part.is_json and block.section is not Section.MESSAGES:
                span = part.trail[0].span
                yield Finding(
                    RULE,
                    Severity.INFO,
                    span,
                    "JSON in the cached prefix depends on the order in which its keys were inserted",
                    "pass `sort_keys=True`, unless the order is deliberate",
                    trail=trail_to(request, [], span),
                    is_pedantic=True,
                )
