"""A request beside the earlier one that it follows: how much they share, and how much of that was lost."""

from prefixlint.cache.families import FAMILIES
from prefixlint.losses.cause import WORTH_A_WARNING
from prefixlint.losses.sizes import Sizer
from prefixlint.request import Section
from prefixlint.traffic.misses.similarity import shared_characters
from prefixlint.traffic.misses.untangle import Link
from prefixlint.traffic.sent import Sent


class Pair:
    def __init__(self, link: Link, later: Sent, sizer: Sizer) -> None:
        self.earlier, self.is_conversation = link
        self.later = later
        self.sizer = sizer
        self.rules = FAMILIES[later.request.family]
        pairs = enumerate(zip(self.earlier.prints, later.prints, strict=False))
        self.same = next((i for i, (old, new) in pairs if old != new), min(len(self.earlier.prints), len(later.prints)))
        """How many blocks at the start are the same."""

    def shared(self) -> list[int]:
        """Characters, by block. All zero where an agent with instructions of its own takes a conversation over."""
        shared = shared_characters(self.earlier, self.later)
        system = [i for i in range(self.later.start) if self.later.blocks[i].section is Section.SYSTEM]
        is_handed_over = (
            self.is_conversation
            and 2 * sum(shared[i] for i in system) < sum(self.later.sizes[i] for i in system)
            and self.later.outcome.read_through < system[-1]
        )
        return [0] * len(shared) if is_handed_over else shared

    def lost(self, index: int, shared: list[int]) -> int:
        """Zero where it is too little to matter. A history grows, so any loss of one matters."""
        later = self.later
        end = min(later.cached_end + 1, later.last_turn if self.is_conversation else len(shared))
        if self.rules.needs_markers:
            tokens = self.tokens(range(later.outcome.read_through + 1, end), shared)
        else:
            tokens = self.tokens(range(end), shared) - later.outcome.read
            if index == self.same and not any(shared[index + 1 : end]) and tokens < WORTH_A_WARNING:
                return 0
        return tokens if tokens >= (1 if self.is_conversation else WORTH_A_WARNING) else 0

    def tokens(self, indexes: range, shared: list[int] | None = None) -> int:
        later, model = self.later, self.sizer.model(self.later.request)
        return sum(
            self.sizer.counter.block(later.blocks[i], model).about
            * (shared[i] if shared else 1)
            // (later.sizes[i] if shared else 1)
            for i in indexes
            if not shared or shared[i]
        )
