"""Which requests started before any of them had an answer, and so could not read each other's entries."""

from prefixlint.traffic.exchange import Exchange

FASTEST_ANSWER = 0.015
"""Seconds. No provider begins to answer sooner."""


class Waves:
    def __init__(self) -> None:
        self._number = 0
        self._start = self._first_answer = 0.0

    def of(self, exchange: Exchange) -> int | None:
        time, latency = exchange.time, exchange.latency
        # Whole seconds are too coarse, and with no usage the other end may have been a mock that answers at once.
        if latency is None and time is not None and time % 1 and exchange.usage:
            latency = FASTEST_ANSWER
        if time is None or latency is None:
            return None
        if self._start <= time < self._first_answer:
            self._first_answer = min(self._first_answer, time + latency)
        else:
            self._number += 1
            self._start, self._first_answer = time, time + latency
        return self._number
