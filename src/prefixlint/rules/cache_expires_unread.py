"""The wait between requests is longer than the cache lasts."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Miss
from prefixlint.finding import Finding
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.misses import near_misses
from prefixlint.losses.pairs import prompt_of
from prefixlint.request import Happening, Request
from prefixlint.rules.wording import duration, finding_for
from prefixlint.span import Span

RULE = "cache-expires-unread"


def cache_expires_unread(evidence: Evidence) -> Iterator[Finding]:
    for comparison, cause, miss in near_misses(evidence, Miss.EXPIRED):
        request = cause.request
        twins = [each for each in comparison.trace.requests if prompt_of(each) == prompt_of(request)]
        waits = _waits(request)
        same_pass = (twin for twin in twins if twin.entry_pass == request.entry_pass)
        if not waits or any(comparison.outcome(twin).read_through >= miss.through for twin in same_pass):
            continue
        if _is_kept_warm(request, miss.through, evidence):
            continue
        cause.span = waits[-1]
        longest = max(FAMILIES[request.family].ttl_seconds.items(), key=lambda ttl: ttl[1])
        message = (
            f"requests are {duration(miss.age)} apart and the entry lasts {miss.ttl}, so the cache always {{verb}}"
        )
        help_ = (
            f'set `"ttl": "{longest[0]}"`' if miss.age < longest[1] else "drop the marker, or send the work in bursts"
        )
        yield from finding_for(RULE, cause, evidence, message, help_, "longer than the entry lasts")


def _waits(request: Request) -> list[Span]:
    return [event.span for event in request.events if event.what is Happening.WAIT]


def _is_kept_warm(request: Request, through: int, evidence: Evidence) -> bool:
    """Whether another part of the program, which keeps to no schedule or a quicker one, sends the same prefix."""
    prefix = [block.fingerprint for block in request.blocks[: through + 1]]
    return any(
        other.model == request.model and [block.fingerprint for block in other.blocks[: through + 1]] == prefix
        for comparison in evidence.comparisons
        for other in comparison.trace.requests
        if not other.is_linked and other.callers != request.callers
        if (not comparison.trace.requests[-1].time and other.callers[:1] != request.callers[:1])
        or (_waits(other) and comparison.outcome(other).read_through >= through)
    )
