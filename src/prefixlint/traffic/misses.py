"""Why one request did not read text that an earlier one had sent."""

from dataclasses import dataclass, replace

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Miss as Obstacle
from prefixlint.cache.simulation import NearMiss, read_multiplier, ttls_of, write_multiplier
from prefixlint.losses.cause import WORTH_A_WARNING
from prefixlint.losses.sizes import Sizer
from prefixlint.request import Section
from prefixlint.rules.missing_breakpoint import USUAL_MINIMUM
from prefixlint.rules.wording import next_marker
from prefixlint.span import Span
from prefixlint.traffic.looks import Difference, Look, difference
from prefixlint.traffic.sent import Sent, block_text
from prefixlint.traffic.similarity import shared_characters
from prefixlint.traffic.untangle import Link

SLOWEST_START = 10
"""Seconds for which an answer may not have begun."""
_QUOTED = 40
_SECTIONS = list(Section)
_OBSTACLES = frozendict(
    {
        Obstacle.TOO_FAR_BACK: "lookback-overrun",
        Obstacle.NOT_READY: "cold-fan-out",
        Obstacle.EXPIRED: "cache-expires-unread",
    }
)


@dataclass(slots=True)
class Miss:
    rule: str
    index: int
    """Of the block that differs, or at which the unread text ends."""
    place: str
    """A block's label, or the name of a setting."""
    tokens: int
    """Sent again and not read."""
    earlier: Span | None = None
    difference: Difference | None = None
    is_in_conversation: bool = False
    is_fault: bool = False
    """Once is enough."""
    redeemed_at: int | None = None
    """If a later request reads through this block, the miss was a first write after all."""
    paid_multiple: float = 1.0
    read_multiple: float = 0.0
    quotes: tuple[str, str] | None = None
    """The earlier and the later text around the difference."""

    near: NearMiss | None = None
    """The entry that matched and could not be used."""

    @property
    def character(self) -> int | None:
        """The first that differs, counted from 1. None where whole blocks differ."""
        found = self.difference
        return found.offset + 1 if found and not found.is_of_blocks else None

    @property
    def waste(self) -> float:
        """In tokens at the base price."""
        return self.tokens * (self.paid_multiple - self.read_multiple)


def find_miss(later: Sent, link: Link | None, sizer: Sizer) -> Miss | None:
    model = sizer.model(later.request)
    if (model and not model.can_cache) or later.is_partly_seen:
        return None
    found = [_obstructed(later, link), _Pair(link, later, sizer).miss() if link else None]
    miss = max(filter(None, found), key=lambda each: (each.is_fault, each.tokens), default=None)
    if miss is None or _was_read_after_all(later, miss):
        miss = link and _raced(link, later)
    if miss:
        family = later.request.family
        if later.outcome.written and miss.rule != "missing-breakpoint":
            ttl = next_marker(later.request, miss.index)[1].ttl or ttls_of(model, family)[0]
            miss.paid_multiple = write_multiplier(model, family, ttl)
        miss.read_multiple = read_multiplier(model, family)
        miss.earlier = link.earlier.request.span if link else None
    return miss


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


def _raced(link: Link, later: Sent) -> Miss | None:
    """A log seldom says when answers began, but a second write so soon after the first shows that none had."""
    outcome, usage, before = later.outcome, later.recorded, link.earlier.recorded
    if link.is_conversation or not (usage and before and outcome.read) or usage.read or not usage.written:
        return None
    gap = abs(later.request.time - link.earlier.request.time)
    if not before.written or before.read or not later.request.time or gap > SLOWEST_START:
        return None
    index = max(0, outcome.read_through)
    return Miss("cold-fan-out", index, later.blocks[index].label, outcome.read)


class _Pair:
    def __init__(self, link: Link, later: Sent, sizer: Sizer) -> None:
        self.earlier, self.is_conversation = link
        self.later = later
        self.sizer = sizer
        self.rules = FAMILIES[later.request.family]
        pairs = enumerate(zip(self.earlier.prints, later.prints, strict=False))
        self.same = next((i for i, (old, new) in pairs if old != new), min(len(self.earlier.prints), len(later.prints)))
        """How many blocks at the start are the same."""

    def miss(self) -> Miss | None:
        earlier, later = self.earlier, self.later
        if later.outcome.read_through + 1 >= len(earlier.blocks) and self.same == len(earlier.blocks):
            return None
        is_cached = earlier.outcome.read + earlier.outcome.written and later.outcome.read + later.outcome.written
        if not is_cached:
            return self._too_short() or self._unmarked()
        if later.request.time - earlier.request.time > max(self.rules.ttl_seconds.values()):
            return None
        return self._other_setting() or self._other_text() or self._unmarked()

    def _other_setting(self) -> Miss | None:
        earlier, later = self.earlier, self.later
        for name, section in self.rules.invalidates.items():
            old, new = earlier.settings.get(name, ""), later.settings.get(name, "")
            if old == new or not (self.is_conversation or name == "cache_key"):
                continue
            index = sum(_SECTIONS.index(block.section) < _SECTIONS.index(section) for block in later.blocks)
            if index <= min(self.same, later.cached_end) and (tokens := self._lost(index, self._shared())):
                is_key = name == "cache_key"
                return Miss(
                    "volatile-cache-key" if is_key else "setting-changes",
                    index,
                    name,
                    tokens,
                    difference=Difference.of_blocks(Look.SETTING),
                    is_in_conversation=self.is_conversation,
                    is_fault=self.is_conversation,
                    redeemed_at=later.cached_end,
                    quotes=(old[: 2 * _QUOTED], new[: 2 * _QUOTED]),
                )
        return None

    def _other_text(self) -> Miss | None:
        earlier, later, index = self.earlier, self.later, self.same
        if index > min(earlier.cached_end, later.cached_end) or later.outcome.read_through >= later.cached_end:
            return None
        if not self.is_conversation and later.outcome.read_through >= index:
            return None  # It found an entry of its own kind.
        shared = self._shared()
        if not (tokens := self._lost(index, shared)):
            return None
        old, new = earlier.blocks[index], later.blocks[index]
        was, now = block_text(old), block_text(new)
        section = min(old.section, new.section, key=_SECTIONS.index)
        found = self._rearranged(section) or difference(was, now)
        start = max(0, found.offset - _QUOTED)
        miss = Miss(
            "",
            index,
            (new if new.section is section else old).label,
            tokens,
            difference=found,
            is_in_conversation=self.is_conversation,
            redeemed_at=later.cached_end if self.is_conversation else index,
            quotes=(was[start : found.offset + _QUOTED], now[start : found.offset + _QUOTED]),
        )
        if section is Section.MESSAGES and self._is_tail(shared):
            return replace(miss, rule="breakpoint-after-changing-content")
        return self._named(miss, found, section)

    def _named(self, miss: Miss, found: Difference, section: Section) -> Miss | None:
        match found.look:
            case Look.DATE:
                return None  # Once a day is the price of telling the date.
            case Look.ORDER if section is Section.TOOLS and not found.is_json:
                return replace(miss, rule="unordered-tools", is_fault=True)
            case Look.ORDER:
                return replace(miss, rule="unsorted-json" if found.is_json else "unordered-text", is_fault=True)
            case Look.TIME:
                return replace(miss, rule="clock-in-prefix", is_fault=True)
            case Look.ID:
                return replace(miss, rule="random-in-prefix", is_fault=True)
        if section is Section.TOOLS:
            return replace(miss, rule="tools-change", is_fault=self.is_conversation)
        if section is Section.MESSAGES:
            # A conversation whose only message was changed shares no block with its own opening.
            was_answered = self.earlier.last_turn <= miss.index < self.later.last_turn
            is_history = self.is_conversation or was_answered
            return replace(miss, rule="history-rewritten" if is_history else "request-data-in-prefix")
        is_state = self.is_conversation or found.look is Look.NUMBER
        return replace(miss, rule="changing-state-in-prefix" if is_state else "request-data-in-prefix")

    def _shared(self) -> list[int]:
        """All zero where another agent, with instructions of its own, takes a conversation over."""
        shared = shared_characters(self.earlier, self.later)
        system = [i for i in range(self.later.start) if self.later.blocks[i].section is Section.SYSTEM]
        is_handed_over = (
            self.is_conversation
            and 2 * sum(shared[i] for i in system) < sum(self.later.sizes[i] for i in system)
            and self.later.outcome.read_through < system[-1]
        )
        return [0] * len(shared) if is_handed_over else shared

    def _rearranged(self, section: Section) -> Difference | None:
        """A difference in which blocks there are, and not in the text of one."""
        old, new = (
            [digest for digest, block in zip(sent.prints, sent.blocks, strict=True) if block.section is section]
            for sent in (self.earlier, self.later)
        )
        if section is Section.MESSAGES and self.is_conversation:
            if sorted(old) == sorted(new[: len(old)]):
                return Difference.of_blocks(Look.ORDER)
            is_shifted = self.later.prints[self.same] in self.earlier.prints[self.same + 1 :]
            return Difference.of_blocks(Look.DROPPED) if is_shifted else None
        if old != new and set(old[self.same :] if section is Section.TOOLS else old) and sorted(old) == sorted(new):
            return Difference.of_blocks(Look.ORDER)
        if section is Section.MESSAGES:
            # A question that is no part of the shuffle may follow it.
            old, new = (sorted(sent.prints[sent.start : sent.cached_end + 1]) for sent in (self.earlier, self.later))
            return Difference.of_blocks(Look.ORDER) if old == new else None
        if section is Section.TOOLS and len(old) != len(new):
            return Difference.of_blocks(Look.ADDED if len(new) > len(old) else Look.REMOVED)
        return None

    def _is_tail(self, shared: list[int]) -> bool:
        """Whether the marker sits on words that were never going to be sent again."""
        earlier, later, index = self.earlier, self.later, self.same
        if not self.rules.needs_markers or index < earlier.last_turn:
            return False
        if self.is_conversation:
            is_replaced = earlier.blocks[index].role != later.blocks[index].role or index > earlier.last_turn
            return index == earlier.cached_end and is_replaced
        return self._tokens(range(index, later.cached_end + 1), shared) < WORTH_A_WARNING

    def _lost(self, index: int, shared: list[int]) -> int:
        """Zero where it is too little to matter. A history grows, so any loss of one matters."""
        later = self.later
        end = min(later.cached_end + 1, later.last_turn if self.is_conversation else len(shared))
        if self.rules.needs_markers:
            tokens = self._tokens(range(later.outcome.read_through + 1, end), shared)
        else:
            tokens = self._tokens(range(end), shared) - later.outcome.read
            if index == self.same and not any(shared[index + 1 : end]) and tokens < WORTH_A_WARNING:
                return 0
        return tokens if tokens >= (1 if self.is_conversation else WORTH_A_WARNING) else 0

    def _tokens(self, indexes: range, shared: list[int] | None = None) -> int:
        later, model = self.later, self.sizer.model(self.later.request)
        return sum(
            self.sizer.counter.block(later.blocks[i], model).about
            * (shared[i] if shared else 1)
            // (later.sizes[i] if shared else 1)
            for i in indexes
            if not shared or shared[i]
        )

    def _too_short(self) -> Miss | None:
        earlier, later = self.earlier, self.later
        end = later.cached_end
        if not self.rules.needs_markers or end < 0 or end != earlier.cached_end or self.same <= end:
            return None
        marker = later.blocks[end].marker
        if later.outcome.read + later.outcome.written or not marker or marker.implicit:
            return None
        if later.recorded and later.recorded.read + later.recorded.written:
            return None
        return Miss(
            "prefix-below-minimum", end, later.blocks[end].label, self._tokens(range(self.same)), redeemed_at=end
        )

    def _unmarked(self) -> Miss | None:
        earlier, later = self.earlier, self.later
        start = max(later.cached_end, later.outcome.read_through) + 1
        end = min(self.same, len(later.blocks) - 1)
        is_too_slow = later.request.time - earlier.request.time > max(self.rules.ttl_seconds.values())
        if not self.rules.needs_markers or start >= end or is_too_slow or earlier.settings != later.settings:
            return None
        model, tokens = self.sizer.model(later.request), self._tokens(range(start, end))
        is_worthwhile = tokens >= USUAL_MINIMUM and tokens + later.outcome.read >= ((model and model.minimum) or 0)
        if not is_worthwhile:
            return None
        label = later.blocks[end - 1].label
        return Miss("missing-breakpoint", end - 1, label, tokens, is_in_conversation=self.is_conversation)
