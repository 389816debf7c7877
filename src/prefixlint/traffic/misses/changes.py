"""Misses that a change of text or of a setting explains."""

from dataclasses import replace

from prefixlint.losses.cause import WORTH_A_WARNING
from prefixlint.request import Section
from prefixlint.traffic.misses.looks import Difference, Look, difference
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.misses.pair import Pair
from prefixlint.traffic.sent import block_text

_QUOTED = 40
"""Characters on each side of a difference."""
_SECTIONS = list(Section)


def other_setting(pair: Pair) -> Miss | None:
    earlier, later = pair.earlier, pair.later
    for name, section in pair.rules.invalidates.items():
        old, new = earlier.settings.get(name, ""), later.settings.get(name, "")
        if old == new or not (pair.is_conversation or name == "cache_key"):
            continue
        index = sum(_SECTIONS.index(block.section) < _SECTIONS.index(section) for block in later.blocks)
        if index <= min(pair.same, later.cached_end) and (tokens := pair.lost(index, pair.shared())):
            is_key = name == "cache_key"
            return Miss(
                "volatile-cache-key" if is_key else "setting-changes",
                index,
                name,
                tokens,
                difference=Difference.of_blocks(Look.SETTING),
                is_in_conversation=pair.is_conversation,
                is_fault=pair.is_conversation,
                redeemed_at=later.cached_end,
                quotes=(old[: 2 * _QUOTED], new[: 2 * _QUOTED]),
            )
    return None


def other_text(pair: Pair) -> Miss | None:
    earlier, later, index = pair.earlier, pair.later, pair.same
    if index > min(earlier.cached_end, later.cached_end) or later.outcome.read_through >= later.cached_end:
        return None
    if not pair.is_conversation and later.outcome.read_through >= index:
        return None  # It found an entry of its own kind.
    shared = pair.shared()
    if not (tokens := pair.lost(index, shared)):
        return None
    old, new = earlier.blocks[index], later.blocks[index]
    was, now = block_text(old), block_text(new)
    section = min(old.section, new.section, key=_SECTIONS.index)
    found = _rearranged(pair, section) or difference(was, now)
    start = max(0, found.offset - _QUOTED)
    miss = Miss(
        "",
        index,
        (new if new.section is section else old).label,
        tokens,
        difference=found,
        is_in_conversation=pair.is_conversation,
        redeemed_at=later.cached_end if pair.is_conversation else index,
        quotes=(was[start : found.offset + _QUOTED], now[start : found.offset + _QUOTED]),
    )
    if section is Section.MESSAGES and _is_tail(pair, shared):
        return replace(miss, rule="breakpoint-after-changing-content")
    return _named(pair, miss, found, section)


def _named(pair: Pair, miss: Miss, found: Difference, section: Section) -> Miss | None:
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
        return replace(miss, rule="tools-change", is_fault=pair.is_conversation)
    if section is Section.MESSAGES:
        # A conversation whose only message was changed shares no block with its own opening.
        was_answered = pair.earlier.last_turn <= miss.index < pair.later.last_turn
        is_history = pair.is_conversation or was_answered
        return replace(miss, rule="history-rewritten" if is_history else "request-data-in-prefix")
    is_state = pair.is_conversation or found.look is Look.NUMBER
    return replace(miss, rule="changing-state-in-prefix" if is_state else "request-data-in-prefix")


def _rearranged(pair: Pair, section: Section) -> Difference | None:
    """A difference in which blocks there are, and not in the text of one."""
    old, new = (
        [digest for digest, block in zip(sent.prints, sent.blocks, strict=True) if block.section is section]
        for sent in (pair.earlier, pair.later)
    )
    if section is Section.MESSAGES and pair.is_conversation:
        if sorted(old) == sorted(new[: len(old)]):
            return Difference.of_blocks(Look.ORDER)
        is_shifted = pair.later.prints[pair.same] in pair.earlier.prints[pair.same + 1 :]
        return Difference.of_blocks(Look.DROPPED) if is_shifted else None
    if old != new and set(old[pair.same :] if section is Section.TOOLS else old) and sorted(old) == sorted(new):
        return Difference.of_blocks(Look.ORDER)
    if section is Section.MESSAGES:
        # A question that is no part of the shuffle may follow it.
        old, new = (sorted(sent.prints[sent.start : sent.cached_end + 1]) for sent in (pair.earlier, pair.later))
        return Difference.of_blocks(Look.ORDER) if old == new else None
    if section is Section.TOOLS and len(old) != len(new):
        return Difference.of_blocks(Look.ADDED if len(new) > len(old) else Look.REMOVED)
    return None


def _is_tail(pair: Pair, shared: list[int]) -> bool:
    """Whether the marker sits on words that were never going to be sent again."""
    earlier, later, index = pair.earlier, pair.later, pair.same
    if not pair.rules.needs_markers or index < earlier.last_turn:
        return False
    if pair.is_conversation:
        is_replaced = earlier.blocks[index].role != later.blocks[index].role or index > earlier.last_turn
        return index == earlier.cached_end and is_replaced
    return pair.tokens(range(index, later.cached_end + 1), shared) < WORTH_A_WARNING
