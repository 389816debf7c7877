"""A replayed request, with the digests by which it is compared with others."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Outcome
from prefixlint.losses.sizes import cached_end
from prefixlint.request import Block, Part, Request, Section
from prefixlint.traffic.logs.usage import Usage


class Sent:
    outcome: Outcome
    """Set once it has gone through the cache model."""

    def __init__(self, request: Request, recorded: Usage | None = None) -> None:
        self.request = request
        self.blocks = blocks = request.blocks
        self.recorded = recorded
        self.prints = [hash(block.fingerprint) for block in blocks]
        self.prefixes = _running(self.prints)
        """For each block, a digest of all the text up to its end."""
        self.start = next((i for i, block in enumerate(blocks) if block.section is Section.MESSAGES), len(blocks))
        """The index of the first block of the messages."""
        self.histories = _running(self.prints[self.start :])
        """Like `prefixes`, for the messages alone."""
        self.settings = {
            name: text_of(request.settings[name].parts)
            for name in FAMILIES[request.family].invalidates
            if name in request.settings
        }
        self.head = hash((*self.prints[: self.start], *self.settings.items()))
        """A digest of all but the messages."""
        self.is_partly_seen = is_partly_seen(request)
        self.prompt = 0
        self.conversation = 0
        self.turn = 0
        """How many requests of its conversation came before it."""

    @cached_property
    def cached_end(self) -> int:
        return cached_end(self.request)

    @cached_property
    def sizes(self) -> list[int]:
        """In characters."""
        return [len(block_text(block)) for block in self.blocks]

    @cached_property
    def last_turn(self) -> int:
        """The index of the first block that follows the model's latest words."""
        replies = (i for i in reversed(range(self.start, len(self.blocks))) if is_reply(self.blocks[i]))
        return next(replies, self.start - 1) + 1


def is_partly_seen(request: Request) -> bool:
    """Whether the provider keeps its history or its instructions, which are then an unknown part."""
    return any(part.text is None for block in request.blocks for part in block.parts)


def is_reply(block: Block) -> bool:
    return block.role in ("assistant", "model")


def text_of(parts: Iterable[Part]) -> str:
    return "".join([part.text or "" for part in parts])


def block_text(block: Block) -> str:
    return text_of(block.parts)


def _running(prints: list[int]) -> list[int]:
    return list(accumulate(prints, lambda before, own: hash((before, own))))
