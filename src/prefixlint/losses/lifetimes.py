"""How long each changing value stays. That comes from which requests share it, not from what makes it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from prefixlint.losses.pairs import Pair, is_rerun
from prefixlint.request import Block, Happening, Kind, Lifetime, Origin, Part, Request, Section, Trace

_PRIORITY = (Kind.CLOCK, Kind.RANDOM, Kind.PROCESS, Kind.ORDER, Kind.STATE, Kind.REPLY, Kind.INPUT, Kind.ITEM)
ASKED = frozenset({Kind.INPUT, Kind.ITEM, Kind.REPLY})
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
class ChangingValue:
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
        events = (event for request in trace.requests for event in request.events)
        self._kept = {event.span for event in events if event.what is Happening.KEPT}
        self.values: dict[Hashable, ChangingValue] = {}
        for request in trace.requests:
            for index, block in enumerate(request.blocks):
                for offset, part in enumerate(block.parts):
                    for origin in part.origins:
                        value = self.values.setdefault(_identity(block, part, origin), ChangingValue())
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

    def of_value(self, value: ChangingValue) -> Lifetime:
        first = value.sightings[0]
        kind = first.origin.kind
        if first.origin.is_daily:
            return Lifetime.DAY
        if first.origin.is_guessed_by_name and self.trace.has_callers:
            return Lifetime.UNKNOWN
        if kind in ASKED and _is_a_prompt(first):
            return Lifetime.UNKNOWN
        pairs = self.replacing(value)
        if not pairs:
            if kind is Kind.ITEM or (kind is Kind.REPLY and first.block.section is Section.MESSAGES):
                return Lifetime.UNKNOWN
            is_alone = len(set().union(*value.instances.values())) == 1
            if is_alone and first.origin.span in self._kept:
                return Lifetime.UNKNOWN
            return Lifetime.PROCESS if is_alone and kind not in ASKED else Lifetime.CONVERSATION
        if kind is Kind.INPUT and not _is_per_message(first):
            return Lifetime.CONVERSATION
        if first.block.section is not Section.MESSAGES and any(pair.is_conversation for pair in pairs):
            return Lifetime.REQUEST
        return Lifetime.CONVERSATION if self.is_reused(value) else Lifetime.REQUEST

    def is_reused(self, value: ChangingValue) -> bool:
        first = value.sightings[0]
        ours = value.held_by(first.request)
        others = {id(request): request for request, *_ in value.sightings if request is not first.request}
        is_repeated = any(
            not ours.isdisjoint(value.held_by(other)) and not is_rerun(first.request, other)
            for other in others.values()
        )
        return is_repeated or (first.block.section is Section.MESSAGES and id(first.request) in self._continued)

    def replacing(self, value: ChangingValue) -> list[Pair]:
        """The pairs whose later request holds another instance of the value."""
        return [pair for pair in self.pairs if value.is_replaced(pair)]


def _identity(block: Block, part: Part, origin: Origin) -> Hashable:
    return origin.kind, origin.span, origin.is_daily, part.trail[:1], block.section


def _is_a_prompt(sighting: Sighting) -> bool:
    """Whether the value is a prompt in itself, by its name or because a user types the whole of it."""
    block, name = sighting.block, sighting.part.name
    is_typed = name == "input" and len(block.parts) == 1 and block.section is Section.SYSTEM and not block.marker
    return is_typed or (block.section is not Section.MESSAGES and _A_PROMPT.search(name) is not None)


def _is_per_message(sighting: Sighting) -> bool:
    """A request also carries what lasts longer, such as the user's name or an uploaded document."""
    last = sighting.request.blocks[-1]
    is_the_question = last.section is Section.MESSAGES and any(part.key == sighting.part.key for part in last.parts)
    return is_the_question or _PER_MESSAGE.search(sighting.part.name) is not None
