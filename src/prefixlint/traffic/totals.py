"""What the requests to one model read, wrote and paid: as the cache model has it, and as the provider reported."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from prefixlint.cache.models import Model
from prefixlint.cache.simulation import Outcome
from prefixlint.traffic.logs.usage import Usage


class Verdict(StrEnum):
    NOT_CACHING = "both cache fields zero"
    NEVER_READ = "writes and never reads"
    HEALTHY = "healthy"
    SELDOM_READ = "writes more than it reads"
    FIRST_WRITE = "a first write"


@dataclass(slots=True)
class Tokens:
    requests: int = 0
    hits: int = 0
    """Requests that read anything."""
    read: int = 0
    written: int = 0
    plain: int = 0

    @property
    def total(self) -> int:
        return self.read + self.written + self.plain

    @property
    def hit_rate(self) -> float:
        """The share of the input tokens that was read."""
        return self.read / (self.total or 1)

    @property
    def verdict(self) -> Verdict:
        if not self.read and not self.written:
            return Verdict.NOT_CACHING
        if not self.read:
            return Verdict.NEVER_READ if self.requests > 1 else Verdict.FIRST_WRITE
        # The first write is owed, and is about as large as the average request.
        return Verdict.SELDOM_READ if self.written - self.total / self.requests > self.read else Verdict.HEALTHY

    def add(self, tokens: Usage | Outcome | Tokens) -> None:
        self.requests += tokens.requests if isinstance(tokens, Tokens) else 1
        self.hits += tokens.hits if isinstance(tokens, Tokens) else tokens.read > 0
        self.read += tokens.read
        self.written += tokens.written
        self.plain += tokens.plain


@dataclass(slots=True)
class Totals:
    model: Model | None
    predicted: Tokens = field(default_factory=Tokens)
    recorded: Tokens = field(default_factory=Tokens)
    paid: float = 0
    """In tokens at the base price."""
    surprises: Counter[str] = field(default_factory=Counter)
    """How often the provider reported a `hit` or a `miss` where the other was predicted."""

    def add(self, outcome: Outcome, usage: Usage | None) -> None:
        self.predicted.add(outcome)
        self.paid += outcome.paid
        if usage:
            self.recorded.add(usage)
            if bool(usage.read) != bool(outcome.read):
                self.surprises["hit" if usage.read else "miss"] += 1


class Bill:
    """All models together. They are weighed by their prices if each has one, and else by their tokens."""

    def __init__(self, totals: list[Totals]) -> None:
        prices = [(each.model and each.model.input_price) or 0 for each in totals]
        self.is_priced = bool(prices) and all(prices)
        weights = [price / 1e6 if self.is_priced else 1 for price in prices]
        self.paid = sum(each.paid * weight for each, weight in zip(totals, weights, strict=True))
        self.uncached = sum(each.predicted.total * weight for each, weight in zip(totals, weights, strict=True))
        self.predicted, self.recorded = Tokens(), Tokens()
        for each in totals:
            self.predicted.add(each.predicted)
            self.recorded.add(each.recorded)
        self.surprises = sum((each.surprises for each in totals), Counter())

    @property
    def multiple(self) -> float:
        """Of what the same requests cost with no caching."""
        return self.paid / self.uncached if self.uncached else 1

    def share(self, tokens: float, dollars: float) -> float:
        """Of the bill, for a sum that is given in both units."""
        return min(1, (dollars if self.is_priced else tokens) / self.paid) if self.paid else 0
