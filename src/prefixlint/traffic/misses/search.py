"""Why one request did not read text that an earlier one had sent."""

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Miss as Obstacle
from prefixlint.cache.simulation import is_too_slow, read_multiplier, ttls_of, write_multiplier
from prefixlint.losses.cause import WORTH_A_WARNING
from prefixlint.losses.sizes import Sizer
from prefixlint.rules.wording import next_marker
from prefixlint.traffic.misses.changes import other_setting, other_text
from prefixlint.traffic.misses.markers import too_short, unmarked
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.misses.pair import Pair
from prefixlint.traffic.misses.untangle import Link
from prefixlint.traffic.sent import Sent

_OBSTACLES = frozendict(
    {
        Obstacle.TOO_FAR_BACK: "lookback-overrun",
        Obstacle.NOT_READY: "cold-fan-out",
        Obstacle.EXPIRED: "cache-expires-unread",
    }
)


def find_miss(later: Sent, link: Link | None, sizer: Sizer) -> Miss | None:
    model = sizer.model(later.request)
    if (model and not model.can_cache) or later.is_partly_seen:
        return None
    found = [_obstructed(later, link), _compared(Pair(link, later, sizer)) if link else None]
    miss = max(filter(None, found), key=lambda each: (each.is_fault, each.tokens), default=None)
    if miss is None or _was_read_after_all(later, miss):
        return None
    family = later.request.family
    if later.outcome.written and miss.rule != "missing-breakpoint":
        ttl = next_marker(later.request, miss.index)[1].ttl or ttls_of(model, family)[0]
        miss.paid_multiple = write_multiplier(model, family, ttl)
    miss.read_multiple = read_multiplier(model, family)
    miss.earlier = link.earlier.request.span if link else None
    return miss


def _compared(pair: Pair) -> Miss | None:
    earlier, later = pair.earlier, pair.later
    if later.outcome.read_through + 1 >= len(earlier.blocks) and pair.same == len(earlier.blocks):
        return None
    is_cached = earlier.outcome.read + earlier.outcome.written and later.outcome.read + later.outcome.written
    if not is_cached:
        return too_short(pair) or unmarked(pair)
    if is_too_slow(earlier.request, later.request):
        return None
    return other_setting(pair) or other_text(pair) or unmarked(pair)


def _obstructed(later: Sent, link: Link | None) -> Miss | None:
    near = later.outcome.near_miss
    if near is None or FAMILIES[later.request.family].is_best_effort:
        return None
    if near.tokens < WORTH_A_WARNING and not (link and link.is_conversation):
        return None
    redeemed_at = near.through if near.reason is Obstacle.EXPIRED else None
    place = later.blocks[near.through].label
    return Miss(_OBSTACLES[near.reason], near.through, place, near.tokens, redeemed_at=redeemed_at, near=near)


def _was_read_after_all(later: Sent, miss: Miss) -> bool:
    """What the provider reports outranks the model. Shares are compared, since the model's counts are estimates."""
    outcome, usage = later.outcome, later.recorded
    total = outcome.read + outcome.written + outcome.plain
    if not usage or not usage.read:
        return False
    if miss.tokens < 0.1 * total and outcome.read:
        return False  # Too small a share to tell by.
    return usage.read / usage.total > (outcome.read + miss.tokens / 2) / total
