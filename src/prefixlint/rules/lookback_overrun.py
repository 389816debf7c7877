"""One turn adds more blocks than a read looks back over."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Miss
from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.misses import near_misses
from prefixlint.losses.sizes import cached_end
from prefixlint.rules.wording import finding_for, next_marker

RULE = "lookback-overrun"


def lookback_overrun(evidence: Evidence) -> Iterator[Finding]:
    for comparison, cause, miss in near_misses(evidence, Miss.TOO_FAR_BACK):
        request = cause.request
        before = next(
            (pair.earlier for pair in comparison.pairs if pair.is_conversation and pair.later is request), None
        )
        if before and miss.through < cached_end(before):
            continue  # There is a nearer entry, which is missed for another reason.
        cause.span = next_marker(request, miss.through)[1].span
        reach = (FAMILIES[request.family].lookback or 0) - 1
        message = (
            f"the last entry is {miss.distance} blocks behind the marker and a read reaches {reach}, so it {{verb}}"
        )
        help_ = "join the turn's blocks into fewer, or add a second marker near the end of the turn before"
        yield from finding_for(RULE, cause, evidence, message, help_, "too far from the last entry")
