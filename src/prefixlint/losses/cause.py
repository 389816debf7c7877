"""A reason for which text is sent again and cannot be read from the cache."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from prefixlint.request import Block, Lifetime, Origin, Part, Request
from prefixlint.span import Span

WORTH_A_WARNING = 256
"""Tokens."""
SCHEMA = "output_format"
A_TREND = 3
"""A prompt with fewer variants than this keeps an entry for each."""


class Change(Enum):
    VALUE = auto()
    """A value whose origin is known: a clock, a question, the order of a set."""
    STATE = auto()
    """Known text that the program makes differently each time."""
    TAIL = auto()
    """The marked block is one that no later request repeats."""
    HISTORY = auto()
    TOOLS = auto()
    SETTING = auto()
    MISS = auto()
    """Nothing differs, and still the entry is not found."""


class Lost(NamedTuple):
    tokens: int = 0
    """Of known text."""
    has_history: bool = False
    has_unknown: bool = False

    @property
    def is_large(self) -> bool:
        return self.tokens >= WORTH_A_WARNING or self.has_history or self.has_unknown


@dataclass
class Cause:
    change: Change
    request: Request
    index: int
    """Of the block that differs."""
    lost: Lost
    lifetime: Lifetime = Lifetime.REQUEST
    part: Part | None = None
    origin: Origin | None = None
    span: Span | None = None
    """Where the change is made, when no part says so."""
    detail: str = ""
    is_total: bool = False
    """Markers are set, and none can ever be read."""
    is_occasional: bool = False
    is_in_conversation: bool = False
    is_minor: bool = False
    """However often it happens, it is the usual price of what the program does."""

    @property
    def block(self) -> Block:
        return self.request.blocks[min(self.index, len(self.request.blocks) - 1)]
