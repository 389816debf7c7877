"""What each value with a known origin takes out of the cache."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile

from prefixlint.cache.families import FAMILIES
from prefixlint.losses.cause import A_TREND, WORTH_A_WARNING, Cause, Change, Lost
from prefixlint.losses.lifetimes import ASKED, ChangingValue, Lifetimes, Sighting
from prefixlint.losses.pairs import Pair, prompt_of
from prefixlint.losses.sizes import Sizer, cached_end, long_unknowns, parts_of
from prefixlint.request import MINUTE, Block, Kind, Lifetime, Origin, Part, Request, Section

_TASK_TEMPLATE = 1024
"""Tokens. Less than this, paid once for a whole conversation, is the usual frame around a task."""


class ValueCauses:
    def __init__(self, lifetimes: Lifetimes, sizer: Sizer) -> None:
        self._lifetimes = lifetimes
        self._sizer = sizer
        self._later_turns = {id(pair.later) for pair in lifetimes.pairs if pair.is_conversation}

    def __iter__(self) -> Iterator[Cause]:
        """Each changing value is judged as if it were the only one, so that mending one does not uncover another."""
        first_of_state: dict[Hashable, ChangingValue] = {}
        reported: set[Hashable] = set()
        for value in self._lifetimes.values.values():
            born, section = value.sightings[0].origin, value.sightings[0].block.section
            record = born.span, section
            if born.kind is Kind.STATE and first_of_state.setdefault(record, value) is not value:
                continue  # The fields of one record are one cause.
            if born.kind is Kind.REPLY and section is Section.SYSTEM and record in reported:
                continue  # So are the pieces of one reply.
            for sighting in self._to_judge(value):
                lifetime, origin = self._lifetimes.of_part(sighting.block, sighting.part)
                if origin == sighting.origin and (cause := self._judge(value, sighting, lifetime)):
                    if cause.lost.is_large:
                        reported.add(record)
                    yield cause

    def _to_judge(self, value: ChangingValue) -> Iterator[Sighting]:
        """One sighting for each prompt, and another from a later turn, where there is a history to lose."""
        seen: set[Hashable] = set()
        for sighting in value.sightings:
            request = sighting.request
            is_later = id(request) in self._later_turns
            if sighting.block.section is Section.MESSAGES and (is_later or _follows_history(sighting)):
                continue
            if sighting.position <= cached_end(request) and (key := (prompt_of(request), is_later)) not in seen:
                seen.add(key)
                yield sighting

    def _judge(self, value: ChangingValue, sighting: Sighting, lifetime: Lifetime) -> Cause | None:
        request, index, _, origin = sighting
        sizer, pairs = self._sizer, self._lifetimes.replacing(value)
        in_messages = sighting.block.section is Section.MESSAGES
        is_history = id(request) in self._later_turns or (in_messages and origin.kind is Kind.REPLY)
        if _is_appended(sighting, pairs) or (is_history and lifetime is not Lifetime.REQUEST):
            return None
        pair, other = _counterpart(request, pairs)
        is_in_conversation = bool(pair and pair.is_conversation and pair.later is request)
        lost = self._lost(sighting, lifetime, other, is_in_conversation=is_in_conversation)
        cause = Cause(Change.VALUE, request, index, lost, lifetime, sighting.part, origin)
        cause.is_in_conversation = is_in_conversation
        cause.is_occasional = _is_occasional(origin, pair, lost)
        cause.is_minor = lifetime is Lifetime.CONVERSATION and self._is_usual_price(sighting, lost)
        if FAMILIES[request.family].needs_markers and lifetime is Lifetime.REQUEST:
            is_sure = origin.period <= MINUTE and origin.kind is not Kind.STATE and not self._lifetimes.is_reused(value)
            cause.is_total = is_sure and sizer.covered(request, index) < 0
            if in_messages and origin.kind in ASKED and not _precedes_shared_text(sighting, other, sizer):
                cause.change = Change.TAIL
        return cause if cause.is_total or lost != Lost() else None

    def _lost(self, sighting: Sighting, lifetime: Lifetime, other: Request | None, *, is_in_conversation: bool) -> Lost:
        request, index, offset, origin = sighting
        sizer, in_messages = self._sizer, sighting.block.section is Section.MESSAGES
        stake = sizer.stake(request, index, offset)
        if in_messages and lifetime is not Lifetime.REQUEST:
            stake = self._shared_by_conversations(sighting, stake)
        if origin.kind is Kind.STATE and lifetime is not Lifetime.REQUEST:
            stake = [(block, part) for block, part in stake if origin not in part.origins]  # A snapshot is not shared.
        lost = sizer.lost(request, sizer.without_scraps(request, stake) if origin.kind in ASKED else stake, other)
        if lifetime is Lifetime.REQUEST:
            history = [block for block, _ in stake if block.section is Section.MESSAGES]
            lost = lost._replace(has_history=any(block.is_opaque or is_in_conversation for block in history))
        reorders_unknowns = origin.kind is Kind.ORDER and any(part.text is None for _, part in stake)
        if reorders_unknowns and (in_messages or any(long_unknowns(stake))):
            return lost._replace(has_unknown=True)
        if request.is_linked and sighting.block.section is Section.TOOLS:
            return lost._replace(has_unknown=True)  # The prompt that follows the tools was not carried along.
        return lost

    def _is_usual_price(self, sighting: Sighting, lost: Lost) -> bool:
        """For a value that lasts a conversation: the frame around its task, or a snapshot of notes."""
        request, index, _, origin = sighting
        if sighting.block.section is Section.MESSAGES and origin.kind in ASKED:
            return lost.tokens < _TASK_TEMPLATE
        return origin.kind is Kind.REPLY and self._sizer.covered(request, index) >= 0 and lost.tokens < WORTH_A_WARNING

    def _shared_by_conversations(self, sighting: Sighting, stake: list[tuple[Block, Part]]) -> list[tuple[Block, Part]]:
        """In a conversation's opening messages, the text that other conversations could read but for this value.

        Text that comes before the message is not blamed on it: a marker on the newest message is no fault.
        """
        request, index, offset, origin = sighting
        own = list(parts_of(request.blocks[index:]))
        if origin.kind in ASKED:
            own = own[offset + 1 :]
        else:
            earlier = list(parts_of(b for b in request.blocks[: index + 1] if b.section is Section.MESSAGES))
            if not FAMILIES[request.family].needs_markers:
                # A part of a block can be read there, so a question further on spoils only what follows it.
                del earlier[len(earlier) - len(sighting.block.parts) + offset :]
                own = [*own[: offset + 1], *takewhile(lambda each: not self._differs(each[1]), own[offset + 1 :])]
            if any(self._differs(part) for _, part in earlier):
                return []
        at_stake = {id(part) for _, part in stake}
        return [(block, part) for block, part in own if id(part) in at_stake]

    def _differs(self, part: Part) -> bool:
        return (not part.origins and self._is_asked(part)) or _is_asked_for(part)

    def _is_asked(self, part: Part) -> bool:
        """Whether an unknown is new on each pass, as an entry's question is."""
        if part.text is not None:
            return False
        requests = self._lifetimes.trace.requests
        passes = {r.entry_pass for r in requests if any(p.key == part.key for _, p in parts_of(r.blocks))}
        return len(passes) == 1 and requests[-1].entry_pass > 0


def _counterpart(request: Request, pairs: Sequence[Pair]) -> tuple[Pair | None, Request | None]:
    """Of the pairs that replace a value, the request's own, and the request to compare it with."""
    if pair := next((pair for pair in pairs if pair.later is request), None):
        return pair, pair.earlier
    if pair := next((pair for pair in pairs if pair.earlier is request), None):
        return pair, pair.later
    return None, pairs[0].later if pairs else None


def _is_appended(sighting: Sighting, pairs: Sequence[Pair]) -> bool:
    """Whether each new instance only comes as one more block, after all that was cached before."""
    is_added = any(pair.later is sighting.request and cached_end(pair.earlier) < sighting.position for pair in pairs)
    return is_added and all(pair.only_grows for pair in pairs)


def _is_occasional(origin: Origin, pair: Pair | None, lost: Lost) -> bool:
    if 0 < origin.options < A_TREND and not lost.has_history:
        return True
    if pair is None or not pair.is_occasional:
        return False
    return origin.kind in ASKED if pair.is_conversation else origin.kind is Kind.REPLY


def _is_asked_for(part: Part) -> bool:
    return any(origin.kind in {Kind.INPUT, Kind.REPLY} for origin in part.origins)


def _follows_history(sighting: Sighting) -> bool:
    """After a history that cannot be seen, there is no telling whether a message is stored as it was sent."""
    blocks = sighting.request.blocks
    is_followed = sighting.origin.kind is Kind.ORDER and sighting.block.message < blocks[-1].message
    return sighting.block.is_opaque or (
        not is_followed and any(block.is_opaque for block in blocks[: sighting.position])
    )


def _precedes_shared_text(sighting: Sighting, other: Request | None, sizer: Sizer) -> bool:
    request = sighting.request
    after = list(parts_of(request.blocks[sighting.position : cached_end(request) + 1]))[sighting.offset :]
    has_document = other is not None and sizer.lost(request, after, other).has_unknown
    return has_document or sizer.tokens((part for _, part in after), request) >= WORTH_A_WARNING
