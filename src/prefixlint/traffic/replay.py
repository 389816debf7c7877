"""Sends the entries of a log through the cache model, one at a time, and keeps only sums and examples."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from prefixlint.cache.models import ModelTable
from prefixlint.cache.simulation import Cache
from prefixlint.finding import RequestSite
from prefixlint.losses.sizes import Sizer
from prefixlint.request import Request
from prefixlint.traffic.counter import LogCounter
from prefixlint.traffic.logs.bad_entries import BadEntries
from prefixlint.traffic.logs.convert import Converter
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.files import UNREADABLE, BadEntry, Entry
from prefixlint.traffic.logs.usage import Usage
from prefixlint.traffic.misses.causes import Causes
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.misses.search import find_miss
from prefixlint.traffic.misses.untangle import Untangler
from prefixlint.traffic.refusals import Refusals
from prefixlint.traffic.sent import Sent, is_partly_seen
from prefixlint.traffic.totals import Bill, Totals
from prefixlint.traffic.waves import Waves

MOST_ROWS = 100_000


class Row(NamedTuple):
    """One request, without its text."""

    site: RequestSite
    recorded: Usage | None
    predicted: Usage | None = None
    """None for a request that failed."""
    prompt: int = 0
    conversation: int = 0
    miss: Miss | None = None
    refusal: str = ""
    """The rule by which it is refused."""


class Replay:
    def __init__(
        self, entries: Iterable[Entry], table: ModelTable, *, keeps_rows: bool = False, keeps_requests: bool = False
    ) -> None:
        self.sizer = Sizer(table, LogCounter())
        self.causes = Causes(keeps_requests=keeps_requests)
        self.refusals = Refusals(self.sizer)
        self.untangler = Untangler()
        self.bad_entries = BadEntries()
        self.totals: dict[str, Totals] = {}
        """By model."""
        self.rows: list[Row] = []
        self.requests = 0
        self.unserved: Counter[str] = Counter()
        """How many were `refused`, and how many `failed` for another reason."""
        self.untimed = 0
        self.partly_seen = 0
        """Requests whose history is kept by the provider."""
        self._most_rows = MOST_ROWS if keeps_rows else 0
        self._cache = Cache(table, self.sizer.counter)
        self._converter = Converter()
        self._waves = Waves()
        self._time = 0.0
        for entry in entries:
            self._take(entry)

    @cached_property
    def bill(self) -> Bill:
        return Bill(list(self.totals.values()))

    def _take(self, entry: Entry) -> None:
        if isinstance(entry, BadEntry):
            self.bad_entries.add(entry)
            return
        try:
            request = self._converter.request(entry)
        except UNREADABLE as error:
            self.bad_entries.add(BadEntry.of(entry.span, error))
            return
        self.requests += 1
        self.untimed += entry.time is None
        request.time = self._time = self._time if entry.time is None else entry.time
        refusal = self.refusals.judge(request, entry)
        if refusal or entry.failure:
            self.unserved["refused" if refusal else "failed"] += 1
            if len(self.rows) < self._most_rows:
                self.rows.append(Row(_site(request), None, refusal=refusal))
        else:
            self._serve(request, entry)

    def _serve(self, request: Request, exchange: Exchange) -> None:
        sent = Sent(request, exchange.usage)
        link = self.untangler.follow(sent)
        request.wave = self._waves.of(exchange, link)
        sent.outcome = outcome = self._cache.send(request)
        model = self.sizer.model(request)
        name = model.id if model else request.model or "unnamed model"
        if name not in self.totals:
            self.totals[name] = Totals(model)
        self.totals[name].add(outcome, exchange.usage)

        self.partly_seen += sent.is_partly_seen
        self.causes.note_read(sent)
        if miss := find_miss(sent, link, self.sizer):
            self.causes.add(miss, sent, model)
        if len(self.rows) < self._most_rows:
            predicted = Usage(outcome.read, outcome.written, outcome.plain)
            self.rows.append(Row(_site(request), exchange.usage, predicted, sent.prompt, sent.conversation, miss))


def _site(request: Request) -> RequestSite:
    markers = len(request.own_markers())
    models = (request.model,) if request.model else ()
    return RequestSite(request.span, request.api, models, markers, not is_partly_seen(request))
