"""A value that is made once in each process keeps workers and restarts from sharing a cache."""

from collections.abc import Iterator

from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Lifetime
from prefixlint.rules.wording import finding_for, move_it, section_name, value_causes

RULE = "process-value-in-prefix"


def process_value_in_prefix(evidence: Evidence) -> Iterator[Finding]:
    for cause in value_causes(evidence, Kind.CLOCK, Kind.RANDOM, Kind.PROCESS):
        if cause.origin and (cause.lifetime is Lifetime.PROCESS or cause.origin.kind is Kind.PROCESS):
            message = f"`{cause.origin.label}` is in {section_name(cause)}, so the cache {{verb}} in each new process"
            yield from finding_for(RULE, cause, evidence, message, move_it(cause), "different in each process")
