"""How much shared text a change takes with it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import OPENAI_FLOOR, Model, ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.losses.cause import Lost
from prefixlint.request import NO_CALLER, Block, Kind, Part, Request, Section

SCRAP = 100
"""Tokens."""
_LONG_TEXT = re.compile(r"prompt|instruction|rules|guide|polic|document|context|content|text|manual", re.IGNORECASE)
_NOT_SHARED = frozenset({Kind.INPUT, Kind.REPLY, Kind.CLOCK, Kind.RANDOM, Kind.PROCESS})


class Sizer:
    def __init__(self, table: ModelTable, counter: TokenCounter) -> None:
        self.table = table
        self.counter = counter

    def model(self, request: Request) -> Model | None:
        return self.table.lookup(request.model, request.platform) if request.model else None

    def tokens(self, parts: Iterable[Part], request: Request) -> int:
        model = self.model(request)
        return sum(self.counter.about(part.text, model) for part in parts if part.text)

    def is_short(self, request: Request, end: int) -> bool:
        """Whether the prefix up to a block is surely under the model's minimum."""
        model = self.model(request)
        if model is None or model.minimum is None:
            return False
        return self.counter.prefix(request.blocks[: end + 1], model, is_rough=True).high < model.minimum

    def covered(self, request: Request, index: int) -> int:
        """The last block before this one that a marker of its own keeps readable, or -1."""
        earlier = [position for position, _ in request.markers() if position < index]
        return earlier[-1] if earlier and not self.is_short(request, earlier[-1]) else -1

    def stake(self, request: Request, index: int, offset: int) -> list[tuple[Block, Part]]:
        """The parts that cannot be read if the one at this position changes."""
        blocks = request.blocks
        if FAMILIES[request.family].needs_markers:
            return list(parts_of(blocks[self.covered(request, index) + 1 : cached_end(request) + 1]))
        return list(parts_of(blocks[index:]))[offset + 1 :] if self._may_reach_minimum(request) else []

    def _may_reach_minimum(self, request: Request) -> bool:
        """With no marker to show intent, only a prefix that can well be long enough is worth a finding."""
        model = self.model(request)
        if model and not model.can_cache:
            return False
        if any(block.is_opaque or block.role == "assistant" for block in request.blocks):
            return True
        parts = list(parts_of(request.blocks))
        shared = (each for each in parts if each[0].section is not Section.MESSAGES)
        is_open = any(not part.may_be_absent for part in long_unknowns(shared))
        minimum = (model and model.minimum) or OPENAI_FLOOR
        return is_open or self.tokens((part for _, part in parts), request) >= minimum

    def lost(self, request: Request, stake: Sequence[tuple[Block, Part]], other: Request | None) -> Lost:
        """Of the parts at stake, those that the other request sends too, or that any other would."""
        known = [part for _, part in stake if part.is_fixed]
        unknown = list(long_unknowns((block, part) for block, part in stake if block.section is not Section.MESSAGES))
        if other is not None:
            theirs = [part for _, part in parts_of(other.blocks)]
            known = list(_common(known, theirs))
            keys = {part.key for part in theirs}
            # An entry's parameter is a new symbol on each pass, but a system prompt that is handed in is shared.
            unknown = [part for part in unknown if part.key in keys or (part.reason == NO_CALLER and not part.origins)]
            unknown += (part for part in marked_documents(stake) if part.key in keys)
        return Lost(self.tokens(known, request), has_unknown=bool(unknown))

    def without_scraps(self, request: Request, stake: Sequence[tuple[Block, Part]]) -> list[tuple[Block, Part]]:
        """Leave out the bits of a template between a message's values, which no marker could have saved."""
        kept: list[tuple[Block, Part]] = []
        for is_template, group in groupby(stake, lambda each: each[1].is_fixed and each[0].section is Section.MESSAGES):
            run = list(group)
            if not is_template or self.tokens((part for _, part in run), request) >= SCRAP:
                kept += run
        return kept


def cached_end(request: Request) -> int:
    """The last block that an entry can hold, or -1."""
    if FAMILIES[request.family].needs_markers:
        return max((index for index, _ in request.markers()), default=-1)
    return len(request.blocks) - 1


def parts_of(blocks: Iterable[Block]) -> Iterator[tuple[Block, Part]]:
    return ((block, part) for block in blocks for part in block.parts)


def long_unknowns(parts: Iterable[tuple[Block, Part]]) -> Iterator[Part]:
    """The shared unknown parts that may be long. One in the middle of a line is a name or a path."""
    before: tuple[Block, Part] | None = None
    for block, part in parts:
        if part.text is None and not any(origin.kind in _NOT_SHARED for origin in part.origins):
            lead = before[1].text if before and before[0] is block else None
            is_inline = bool(lead) and not (lead or "").rstrip(" ").endswith(("\n", ">"))
            if not is_inline or block.section is Section.TOOLS or _LONG_TEXT.search(part.name):
                yield part
        before = (block, part) if part.text != "" else before


def marked_documents(parts: Iterable[tuple[Block, Part]]) -> Iterator[Part]:
    """The unknown text of a user's blocks that hold nothing else and are marked, which shows that it is long."""
    for block, part in parts:
        is_chosen = block.marker and not (block.marker.automatic or block.marker.implicit)
        is_document = is_chosen and block.role == "user" and part.text is None and not block.is_opaque
        if is_document and not any(each.origins for each in block.parts):
            yield part


def _common(ours: Sequence[Part], theirs: Sequence[Part]) -> Iterator[Part]:
    texts = {part.text for part in theirs}
    lines: set[str] = set()
    for part in ours:
        if part.text in texts:
            yield part
        else:
            lines = lines or {line for text in texts for line in (text or "").splitlines()}
            yield Part("\n".join(line for line in (part.text or "").splitlines() if line in lines))
