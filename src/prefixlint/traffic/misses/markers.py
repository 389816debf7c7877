"""Misses of text that did not change, and that no marker had cached."""

from prefixlint.cache.simulation import is_too_slow
from prefixlint.rules.missing_breakpoint import USUAL_MINIMUM
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.misses.pair import Pair


def too_short(pair: Pair) -> Miss | None:
    earlier, later = pair.earlier, pair.later
    end = later.cached_end
    if not pair.rules.needs_markers or end < 0 or end != earlier.cached_end or pair.same <= end:
        return None
    marker = later.blocks[end].marker
    if later.outcome.read + later.outcome.written or not marker or marker.implicit:
        return None
    if later.recorded and later.recorded.read + later.recorded.written:
        return None
    return Miss("prefix-below-minimum", end, later.blocks[end].label, pair.tokens(range(pair.same)), redeemed_at=end)


def unmarked(pair: Pair) -> Miss | None:
    earlier, later = pair.earlier, pair.later
    start = max(later.cached_end, later.outcome.read_through) + 1
    end = min(pair.same, len(later.blocks) - 1)
    if (
        not pair.rules.needs_markers
        or start >= end
        or is_too_slow(earlier.request, later.request)
        or earlier.settings != later.settings
    ):
        return None
    model, tokens = pair.sizer.model(later.request), pair.tokens(range(start, end))
    is_worthwhile = tokens >= USUAL_MINIMUM and tokens + later.outcome.read >= ((model and model.minimum) or 0)
    if not is_worthwhile:
        return None
    label = later.blocks[end - 1].label
    return Miss("missing-breakpoint", end - 1, label, tokens, is_in_conversation=pair.is_conversation)
