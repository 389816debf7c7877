"""Gathers misses by their cause, and decides which causes are faults."""

import heapq
import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

from prefixlint.cache.models import Model
from prefixlint.request import Request, Section
from prefixlint.span import Span
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.recent import Recent
from prefixlint.traffic.sent import Sent

MOST_CAUSES = 500
"""Past twice this, the cheapest are dropped."""
NAMED_MISSES = 10
_MOST_WAITING = 100_000
_REPEATS_WITHIN = frozendict({"history-rewritten": 3, "changing-state-in-prefix": math.inf})
"""Requests. A history that is cut less often than this is being compacted."""


@dataclass(slots=True, eq=False)
class Cause:
    first: Miss
    model: Model | None
    request: Request | None
    """That of the first miss, kept only to find its source."""
    spans: list[Span] = field(default_factory=list)
    """The first few requests that missed."""
    misses: int = 0
    redeemed: int = 0
    """Misses whose entry was read later, as a first write's is."""
    is_fault: bool = False
    """One of its misses is a fault by itself, or two fell close together in one conversation."""
    tokens: int = 0
    waste: float = 0
    """In tokens at the base price."""
    dollars: float = 0

    @property
    def recurs(self) -> bool:
        """A compaction, or an entry that lapses overnight, comes again too. But what it writes is then read."""
        unread = self.misses - self.redeemed
        return unread > max(1, self.redeemed)

    @property
    def fails(self) -> bool:
        return self.is_fault or self.recurs


class Causes:
    def __init__(self, *, keeps_requests: bool) -> None:
        self._keeps_requests = keeps_requests
        self._causes: dict[Hashable, Cause] = {}
        self._waiting: OrderedDict[int, Cause] = OrderedDict()
        """By the digest of what a miss wrote."""
        self._latest_turns: Recent[tuple[Cause, int], int] = Recent(_MOST_WAITING)
        """By conversation, the turn at which a cause last struck."""
        self.dropped = 0

    def found(self) -> list[Cause]:
        return list(self._causes.values())

    def note_read(self, sent: Sent) -> None:
        for digest in self._waiting.keys() & sent.prefixes[: sent.outcome.read_through + 1]:
            self._waiting.pop(digest).redeemed += 1

    def add(self, miss: Miss, sent: Sent, model: Model | None) -> None:
        # The place of a fault in a history or among the tools moves from request to request.
        is_moving = miss.place.startswith((Section.MESSAGES, Section.TOOLS))
        key = miss.rule, sent.prompt, "" if is_moving else miss.place
        if key not in self._causes:
            self._make_room()
            self._causes[key] = Cause(miss, model, sent.request if self._keeps_requests else None)
        cause = self._causes[key]
        cause.misses += 1
        cause.is_fault |= miss.is_fault or self._comes_again(cause, miss, sent)
        cause.tokens += miss.tokens
        cause.waste += miss.waste
        cause.dollars += miss.waste * ((model and model.input_price) or 0) / 1e6
        if len(cause.spans) < NAMED_MISSES:
            cause.spans.append(sent.request.span)
        if miss.redeemed_at is not None:
            self._waiting[sent.prefixes[miss.redeemed_at]] = cause
            if len(self._waiting) > _MOST_WAITING:
                self._waiting.popitem(last=False)

    def _comes_again(self, cause: Cause, miss: Miss, sent: Sent) -> bool:
        """A window that slides with each question is a fault, even if the tool calls in between do read."""
        if not miss.is_in_conversation or miss.rule not in _REPEATS_WITHIN:
            return False
        before = self._latest_turns.get((cause, sent.conversation))
        self._latest_turns.put((cause, sent.conversation), sent.turn)
        return before is not None and 0 < sent.turn - before <= _REPEATS_WITHIN[miss.rule]

    def _make_room(self) -> None:
        if len(self._causes) >= 2 * MOST_CAUSES:
            self.dropped += len(self._causes) - MOST_CAUSES
            self._causes = dict(heapq.nlargest(MOST_CAUSES, self._causes.items(), key=lambda item: _weight(item[1])))


def _weight(cause: Cause) -> tuple[bool, float]:
    return cause.fails, cause.waste
