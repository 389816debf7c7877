"""What one repeated prefix costs with no cache and with each TTL. The cache model does the billing."""

import math
from collections.abc import Sequence
from typing import NamedTuple, override

from prefixlint.cache.estimate import Size
from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.simulation import Cache, ttls_of
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import Block, Marker, Part, Request, Section
from prefixlint.span import Span

NO_CACHE = "none"
_NOWHERE = Span("", 0)


class Traffic(NamedTuple):
    calls: int
    interval: float
    """Seconds from the start of one call to the start of the next."""


class Plan(NamedTuple):
    ttl: str
    """Or `NO_CACHE`."""
    multiple: float
    """What all the calls pay for the prefix, where sending it once uncached is 1."""
    dollars: float | None
    break_even: int | None
    """The reads of one write after which caching is the cheaper. None if it never is."""


class Padding(NamedTuple):
    tokens: int
    plan: Plan
    """The cheapest for the padded prefix, as a multiple of the unpadded one."""
    pays: bool


class Comparison(NamedTuple):
    model: Model
    tokens: int
    traffic: Traffic
    plans: tuple[Plan, ...]
    """No cache first."""
    padding: Padding | None
    """Set when the prefix is below the minimum."""

    @property
    def cheapest(self) -> Plan:
        return _cheapest(self.plans)


def compare(model: Model, tokens: int, traffic: Traffic) -> Comparison:
    uncached = _plan(model, NO_CACHE, tokens * traffic.calls, tokens, None)
    if not model.can_cache:
        return Comparison(model, tokens, traffic, (uncached,), None)
    padding = None
    if model.minimum and tokens < model.minimum:
        padded = _cheapest(_cached_plans(model, model.minimum, tokens, traffic))
        padding = Padding(model.minimum, padded, padded.multiple < uncached.multiple)
    return Comparison(model, tokens, traffic, (uncached, *_cached_plans(model, tokens, tokens, traffic)), padding)


def _cheapest(plans: Sequence[Plan]) -> Plan:
    return min(plans, key=lambda plan: plan.multiple)


def _cached_plans(model: Model, sent: int, unpadded: int, traffic: Traffic) -> list[Plan]:
    plans = []
    for ttl in ttls_of(model, model.family):
        # Evenly spaced calls after the first all fare alike, so two calls stand for any number.
        first, later = _two_calls(model, sent, ttl, traffic.interval)
        _, hit = _two_calls(model, sent, ttl, 0)
        saving = unpadded - hit
        break_even = max(1, math.floor(round((first - unpadded) / saving, 9)) + 1) if saving > 0 else None
        plans.append(_plan(model, ttl, first + later * (traffic.calls - 1), unpadded, break_even))
    return plans


def _plan(model: Model, ttl: str, paid: float, tokens: int, break_even: int | None) -> Plan:
    dollars = None if model.input_price is None else round(paid * model.input_price / 1e6, 12)
    return Plan(ttl, round(paid / tokens, 9), dollars, break_even)


def _two_calls(model: Model, tokens: int, ttl: str, interval: float) -> tuple[float, float]:
    cache = Cache(_OneModel(model), _GivenSize(tokens))
    blocks = (Block(Section.SYSTEM, "prefix", (Part("prefix"),), marker=Marker(_NOWHERE, ttl)),)
    first, second = (
        cache.send(Request("", _NOWHERE, model.family, blocks, model.id, time=time)).paid for time in (0, interval)
    )
    return first, second


class _OneModel(ModelTable):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model

    @override
    def lookup(self, model_id: str, platform: str = "") -> Model:
        return self._model


class _GivenSize(TokenCounter):
    """For a prefix of which only the length is known."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self._tokens = tokens

    @override
    def block(self, block: Block, model: Model | None) -> Size:
        return Size(self._tokens, self._tokens, self._tokens)
