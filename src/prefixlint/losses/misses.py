"""Entries that were written, and that the cache model says a request could not use."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Miss, NearMiss
from prefixlint.losses.cause import Cause, Change, Lost
from prefixlint.losses.evidence import Comparison, Evidence
from prefixlint.losses.sizes import parts_of
from prefixlint.request import Section


def near_misses(evidence: Evidence, reason: Miss) -> Iterator[tuple[Comparison, Cause, NearMiss]]:
    for comparison in evidence.comparisons:
        for request in comparison.trace.requests:
            if request.is_linked or FAMILIES[request.family].is_best_effort:
                continue
            outcome = comparison.outcome(request)
            miss = outcome.near_miss
            if miss and miss.reason is reason:
                blocks = request.blocks[outcome.read_through + 1 : miss.through + 1]
                has_history = reason is Miss.TOO_FAR_BACK and blocks[-1].section is Section.MESSAGES
                lost = Lost(miss.tokens, has_history, any(part.text is None for _, part in parts_of(blocks)))
                yield comparison, Cause(Change.MISS, request, miss.through, lost), miss
