"""How much shared text a change takes with it."""

from collections.abc import Iterable, Iterator, Sequence

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import OPENAI_FLOOR, Model, ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.losses.cause import Lost
from prefixlint.request import Block, Kind, Part, Request, Section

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
        return self.counter.prefix(request.blocks[: end + 1], model).high < model.minimum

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
        is_open = any(block.section is not Section.MESSAGES and is_shared_unknown(part) for block, part in parts)
        minimum = (model and model.minimum) or OPENAI_FLOOR
        return is_open or self.tokens((part for _, part in parts), request) >= minimum

    def lost(self, request: Request, stake: Sequence[tuple[Block, Part]], other: Request | None) -> Lost:
        """Of the parts at stake, those that the other request sends too, or that any other would."""
        known = [part for _, part in stake if part.is_fixed]
        unknown = [part for block, part in stake if block.section is not Section.MESSAGES and is_shared_unknown(part)]
        if other is not None:
            theirs = [part for _, part in parts_of(other.blocks)]
            known = list(_common(known, theirs))
            keys = {part.key for part in theirs}
            unknown = [part for part in unknown if part.key in keys or part.reason == "no caller"]
        return Lost(self.tokens(known, request), has_unknown=bool(unknown))


def cached_end(request: Request) -> int:
    """The last block that an entry can hold, or -1."""
    if FAMILIES[request.family].needs_markers:
        return max((index for index, _ in request.markers()), default=-1)
    return len(request.blocks) - 1


def parts_of(blocks: Iterable[Block]) -> Iterator[tuple[Block, Part]]:
    return ((block, part) for block in blocks for part in block.parts)


def is_shared_unknown(part: Part) -> bool:
    return part.text is None and not any(origin.kind in _NOT_SHARED for origin in part.origins)


def _common(ours: Sequence[Part], theirs: Sequence[Part]) -> Iterator[Part]:
    texts = {part.text for part in theirs}
    lines: set[str] = set()
    for part in ours:
        if part.text in texts:
            yield part
        else:
            lines = lines or {line for text in texts for line in (text or "").splitlines()}
            yield Part("\n".join(line for line in (part.text or "").splitlines() if line in lines))
