"""Which requests started before any of them had an answer, and so could not read each other's entries."""

from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.misses.untangle import Link
from prefixlint.traffic.recent import Recent

FASTEST_ANSWER = 0.015
"""Seconds. No provider begins to answer sooner."""
SLOWEST_ANSWER = 10


class Waves:
    def __init__(self) -> None:
        self._number = 0
        self._start = self._first_answer = 0.0
        self._starts: Recent[int | None, float] = Recent(10_000)

    def of(self, exchange: Exchange, link: Link | None) -> int | None:
        time, latency = exchange.time, exchange.latency
        if time is None:
            return None
        if latency is None:
            if link and self._raced(link, exchange, time):
                return link.earlier.request.wave
            # Whole seconds are too coarse, and with no usage the other end may have been a mock that answers at once.
            latency = FASTEST_ANSWER if time % 1 and exchange.usage else 0
        if latency and self._start <= time < self._first_answer:
            self._first_answer = min(self._first_answer, time + latency)
        else:
            self._number += 1
            self._start, self._first_answer = time, time + latency
            self._starts.put(self._number, time)
        return self._number

    def _raced(self, link: Link, exchange: Exchange, time: float) -> bool:
        """A log seldom says when answers began, but a second write so soon after the first shows that none had."""
        before, usage, start = link.earlier.recorded, exchange.usage, self._starts.get(link.earlier.request.wave)
        if link.is_conversation or not (before and usage and before.written and usage.written) or start is None:
            return False
        return usage.read == before.read and time - start < SLOWEST_ANSWER
