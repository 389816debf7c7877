"""The cache key is new on each request, so no two requests share an entry."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.finding import Finding
from prefixlint.losses.cause import Cause, Change, Lost
from prefixlint.losses.evidence import Comparison, Evidence
from prefixlint.request import Kind, Part, Request, fingerprint
from prefixlint.rules.wording import finding_for, when

RULE = "volatile-cache-key"
_VOLATILE = frozenset({Kind.CLOCK, Kind.RANDOM})
_SHARDS = range(1, 65)
"""Providers advise spreading a busy prefix over a few keys."""


def volatile_cache_key(evidence: Evidence) -> Iterator[Finding]:
    for cause in evidence.causes:
        if cause.change is Change.SETTING and cause.detail == "cache_key":
            message = f"the cache key changes {when(cause)}, so the cache {{verb}} from the start"
            yield from finding_for(RULE, cause, evidence, message, cause.request.advice.cache_key)
    for comparison in evidence.comparisons:
        for earlier, later, is_conversation, _ in comparison.pairs:
            old, new = earlier.settings.get("cache_key"), later.settings.get("cache_key")
            if old is None or new is None or "cache_key" not in FAMILIES[later.family].invalidates:
                continue
            seen = {origin for part in old.parts for origin in part.origins}
            for part in new.parts:
                for origin in part.origins:
                    if origin.options in _SHARDS and not is_conversation:
                        continue
                    is_asked = origin.kind is Kind.INPUT and _is_in_the_question(part, later)
                    if (origin.kind in _VOLATILE or is_asked) and not origin.is_daily and origin not in seen:
                        cause = Cause(Change.SETTING, later, 0, Lost(), part=part, origin=origin)
                        yield from _report(comparison, earlier, cause, evidence)


def _is_in_the_question(key: Part, request: Request) -> bool:
    """A client also sends what lasts longer, such as the id of its user, and that makes a good key."""
    name = key.name.removesuffix("[:]")
    return any(part.origins and part.name == name for block in request.blocks[-1:] for part in block.parts)


def _report(comparison: Comparison, earlier: Request, cause: Cause, evidence: Evidence) -> Iterator[Finding]:
    later = cause.request
    key = fingerprint(earlier.settings["cache_key"].parts)
    keys = [
        fingerprint(each.settings["cache_key"].parts)
        for each in comparison.trace.requests
        if "cache_key" in each.settings
    ]
    if cause.origin and keys.count(key) == 1:
        cause.lost = evidence.sizer.lost(later, evidence.sizer.stake(later, 0, -1), earlier)
        message = f"`{cause.origin.label}` makes the cache key new each time, so the cache {{verb}} on every request"
        yield from finding_for(RULE, cause, evidence, message, later.advice.cache_key, "different each time")
