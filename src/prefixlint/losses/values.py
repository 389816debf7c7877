"""Values with a known origin. A lifetime comes from which requests share a value, not from what makes it."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from prefixlint.cache.families import FAMILIES
from prefixlint.losses.cause import A_TREND, WORTH_A_WARNING, Cause, Change, Lost
from prefixlint.losses.pairs import Pair, is_rerun, prompt_of
from prefixlint.losses.sizes import Sizer, cached_end, long_unknowns, parts_of
from prefixlint.request import MINUTE, Block, Happening, Kind, Lifetime, Origin, Part, Request, Section, Trace

_PRIORITY = (Kind.CLOCK, Kind.RANDOM, Kind.PROCESS, Kind.ORDER, Kind.STATE, Kind.REPLY, Kind.INPUT, Kind.ITEM)
_ASKED = frozenset({Kind.INPUT, Kind.ITEM, Kind.REPLY})
_TASK_TEMPLATE = 1024
"""Tokens. Less than this, paid once for a whole conversation, is the usual frame around a task."""
_A_PROMPT = re.compile(r"(?:system|prompt|instructions|tools)(?:\(\))?$|prompt\w*\.read|tools\[\]")
"""A prompt that a client or an item brings along is a prompt of its own, and may well be sent again."""
_PER_MESSAGE = re.compile(
    r"(?:(?:request|trace|message|correlation|run|event)_?id|question|query|retrieved|^input$|user_(?:input|message)|timestamp)",
    re.IGNORECASE,
)


class Sighting(NamedTuple):
    request: Request
    position: int
    """Of the block."""
    offset: int
    origin: Origin

    @property
    def block(self) -> Block:
        return self.request.blocks[self.position]

    @property
    def part(self) -> Part:
        return self.block.parts[self.offset]


@dataclass
class Value:
    """One origin as it enters one place of a prompt, over all the requests of a run."""

    sightings: list[Sighting] = field(default_factory=list)
    instances: dict[int, set[tuple[int, int]]] = field(default_factory=dict)
    """By the identity of the request."""

    def held_by(self, request: Request) -> set[tuple[int, int]]:
        return self.instances.get(id(request), set())

    def is_replaced(self, pair: Pair) -> bool:
        old, new = self.held_by(pair.earlier), self.held_by(pair.later)
        if self.sightings[0].origin.kind is Kind.ITEM:
            return bool({s for s, _ in old - new} & {s for s, _ in new - old})
        return bool(new - old) and (bool(old - new) or self.sightings[0].block.section is not Section.MESSAGES)


class Lifetimes:
    def __init__(self, trace: Trace, pairs: Sequence[Pair]) -> None:
        self.trace = trace
        self.pairs = pairs
        self._continued = {id(r) for pair in pairs if pair.is_conversation for r in (pair.earlier, pair.later)}
        self._later_turns = {id(pair.later) for pair in pairs if pair.is_conversation}
        events = (event for request in trace.requests for event in request.events)
        self._kept = {event.span for event in events if event.what is Happening.KEPT}
        self.values: dict[Hashable, Value] = {}
        for request in trace.requests:
            for index, block in enumerate(request.blocks):
                for offset, part in enumerate(block.parts):
                    for origin in part.origins:
                        value = self.values.setdefault(_identity(block, part, origin), Value())
                        value.sightings.append(Sighting(request, index, offset, origin))
                        value.instances.setdefault(id(request), set()).add((origin.series, origin.instance))

    def of_part(self, block: Block, part: Part) -> tuple[Lifetime, Origin | None]:
        """The lifetime of a part, with the origin that decides it."""
        best: tuple[Lifetime, Origin | None] = (Lifetime.FIXED if part.is_fixed else Lifetime.UNKNOWN), None
        for origin in sorted(part.origins, key=lambda origin: _PRIORITY.index(origin.kind)):
            lifetime = self.of_value(self.values[_identity(block, part, origin)])
            if lifetime not in {Lifetime.DAY, Lifetime.UNKNOWN}:
                return lifetime, origin
            if lifetime is Lifetime.DAY:
                best = lifetime, origin
        return best

    def of_value(self, value: Value) -> Lifetime:
        first = value.sightings[0]
        kind = first.origin.kind
        if first.origin.is_daily:
            return Lifetime.DAY
        if first.origin.is_guessed_by_name and self.trace.has_callers:
            return Lifetime.UNKNOWN
        if kind in _ASKED and _is_a_prompt(first):
            return Lifetime.UNKNOWN
        pairs = [pair for pair in self.pairs if value.is_replaced(pair)]
        if not pairs:
            if kind is Kind.ITEM or (kind is Kind.REPLY and first.block.section is Section.MESSAGES):
                return Lifetime.UNKNOWN
            is_alone = len(set().union(*value.instances.values())) == 1
            if is_alone and first.origin.span in self._kept:
                return Lifetime.UNKNOWN
            return Lifetime.PROCESS if is_alone and kind not in _ASKED else Lifetime.CONVERSATION
        if kind is Kind.INPUT and not _is_per_message(first):
            return Lifetime.CONVERSATION
        if first.block.section is not Section.MESSAGES and any(pair.is_conversation for pair in pairs):
            return Lifetime.REQUEST
        return Lifetime.CONVERSATION if self.is_reused(value) else Lifetime.REQUEST

    def is_reused(self, value: Value) -> bool:
        first = value.sightings[0]
        ours = value.held_by(first.request)
        others = {id(request): request for request, *_ in value.sightings if request is not first.request}
        is_repeated = any(
            not ours.isdisjoint(value.held_by(other)) and not is_rerun(first.request, other)
            for other in others.values()
        )
        return is_repeated or (first.block.section is Section.MESSAGES and id(first.request) in self._continued)

    def causes(self, sizer: Sizer) -> Iterator[Cause]:
        """Each changing value is judged as if it were the only one, so that mending one does not uncover another."""
        first_of_state: dict[Hashable, Value] = {}
        reported: set[Hashable] = set()
        for value in self.values.values():
            _, _, _, born = value.sightings[0]
            section = value.sightings[0].block.section
            record = born.span, section
            if born.kind is Kind.STATE and first_of_state.setdefault(record, value) is not value:
                continue  # The fields of one record are one cause.
            if born.kind is Kind.REPLY and section is Section.SYSTEM and record in reported:
                continue  # So are the pieces of one reply.
            for sighting in self._to_judge(value):
                lifetime, origin = self.of_part(sighting.block, sighting.part)
                if origin == sighting.origin and (cause := self._judge(value, sighting, lifetime, sizer)):
                    reported.update([record] if cause.lost.is_large else ())
                    yield cause

    def _to_judge(self, value: Value) -> Iterator[Sighting]:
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

    def _judge(self, value: Value, sighting: Sighting, lifetime: Lifetime, sizer: Sizer) -> Cause | None:
        request, index, offset, origin = sighting
        if self._is_appended(value, sighting):
            return None
        stake = sizer.stake(request, index, offset)
        in_messages = sighting.block.section is Section.MESSAGES
        if in_messages and lifetime is not Lifetime.REQUEST:
            stake = self._shared_by_conversations(sighting, stake)
        pair = next((pair for pair in self.pairs if value.is_replaced(pair) and pair.later is request), None)
        pair = pair or next((pair for pair in self.pairs if value.is_replaced(pair) and pair.earlier is request), None)
        other = pair and (pair.earlier if pair.later is request else pair.later)
        other = other or next((pair.later for pair in self.pairs if value.is_replaced(pair)), None)
        is_history = id(request) in self._later_turns or (in_messages and origin.kind is Kind.REPLY)
        if is_history and lifetime is not Lifetime.REQUEST:
            return None
        lost = sizer.lost(request, sizer.without_scraps(request, stake) if origin.kind in _ASKED else stake, other)
        is_in_conversation = bool(pair and pair.is_conversation and pair.later is request)
        if lifetime is Lifetime.REQUEST:
            history = [block for block, _ in stake if block.section is Section.MESSAGES]
            lost = lost._replace(has_history=any(block.is_opaque or is_in_conversation for block in history))
        if (
            origin.kind is Kind.ORDER
            and any(part.text is None for _, part in stake)
            and (in_messages or any(long_unknowns(stake)))
        ):
            lost = lost._replace(has_unknown=True)
        if request.is_linked and sighting.block.section is Section.TOOLS:
            lost = lost._replace(has_unknown=True)  # The prompt that follows the tools was not carried along.
        cause = Cause(Change.VALUE, request, index, lost, lifetime, sighting.part, origin)
        cause.is_in_conversation = is_in_conversation
        if pair and pair.is_occasional:
            cause.is_occasional = origin.kind in _ASKED if pair.is_conversation else origin.kind is Kind.REPLY
        if 0 < origin.options < A_TREND and not lost.has_history:
            cause.is_occasional = True
        if in_messages and origin.kind in _ASKED and lifetime is Lifetime.CONVERSATION:
            cause.is_minor = lost.tokens < _TASK_TEMPLATE
        elif origin.kind is Kind.REPLY and lifetime is Lifetime.CONVERSATION and sizer.covered(request, index) >= 0:
            cause.is_minor = lost.tokens < WORTH_A_WARNING  # A snapshot of notes belongs to its conversation.
        if FAMILIES[request.family].needs_markers and lifetime is Lifetime.REQUEST:
            is_sure = origin.period <= MINUTE and origin.kind is not Kind.STATE and not self.is_reused(value)
            cause.is_total = is_sure and sizer.covered(request, index) < 0
            if in_messages and origin.kind in _ASKED and not _precedes_shared_text(sighting, other, sizer):
                cause.change = Change.TAIL
        return cause if cause.is_total or lost != Lost() else None

    def _is_appended(self, value: Value, sighting: Sighting) -> bool:
        """Whether each new instance only comes as one more block, after all that was cached before."""
        pairs = [pair for pair in self.pairs if value.is_replaced(pair)]
        is_added = any(
            pair.later is sighting.request and cached_end(pair.earlier) < sighting.position for pair in pairs
        )
        return is_added and all(pair.only_grows for pair in pairs)

    def _shared_by_conversations(self, sighting: Sighting, stake: list[tuple[Block, Part]]) -> list[tuple[Block, Part]]:
        """In a conversation's opening messages, the text that other conversations could read but for this value.

        Text that comes before the message is not blamed on it: a marker on the newest message is no fault.
        """
        request, index, offset, origin = sighting
        own = [(block, part) for block, part in parts_of(request.blocks[index:])]
        if origin.kind in _ASKED:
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
        passes = {r.entry_pass for r in self.trace.requests if any(p.key == part.key for _, p in parts_of(r.blocks))}
        return len(passes) == 1 and self.trace.requests[-1].entry_pass > 0


def _identity(block: Block, part: Part, origin: Origin) -> Hashable:
    return origin.kind, origin.span, origin.is_daily, part.trail[:1], block.section


def _is_a_prompt(sighting: Sighting) -> bool:
    """Whether the value is a prompt in itself, by its name or because a user types the whole of it."""
    block, name = sighting.block, sighting.part.name
    is_typed = name == "input" and len(block.parts) == 1 and block.section is Section.SYSTEM and not block.marker
    return is_typed or (block.section is not Section.MESSAGES and _A_PROMPT.search(name) is not None)


def _is_asked_for(part: Part) -> bool:
    return any(origin.kind in {Kind.INPUT, Kind.REPLY} for origin in part.origins)


def _follows_history(sighting: Sighting) -> bool:
    """After a history that cannot be seen, there is no telling whether a message is stored as it was sent."""
    blocks = sighting.request.blocks
    is_followed = sighting.origin.kind is Kind.ORDER and sighting.block.message < blocks[-1].message
    return sighting.block.is_opaque or (
        not is_followed and any(block.is_opaque for block in blocks[: sighting.position])
    )


def _is_per_message(sighting: Sighting) -> bool:
    """A request also carries what lasts longer, such as the user's name or an uploaded document."""
    last = sighting.request.blocks[-1]
    is_the_question = last.section is Section.MESSAGES and any(part.key == sighting.part.key for part in last.parts)
    return is_the_question or _PER_MESSAGE.search(sighting.part.name) is not None


def _precedes_shared_text(sighting: Sighting, other: Request | None, sizer: Sizer) -> bool:
    request = sighting.request
    after = list(parts_of(request.blocks[sighting.position : cached_end(request) + 1]))[sighting.offset :]
    has_document = other is not None and sizer.lost(request, after, other).has_unknown
    return has_document or sizer.tokens((part for _, part in after), request) >= WORTH_A_WARNING
