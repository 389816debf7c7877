"""Text that a request sent again and did not read, with the reason."""

from dataclasses import dataclass

from prefixlint.cache.simulation import NearMiss
from prefixlint.span import Span
from prefixlint.traffic.misses.looks import Difference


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
