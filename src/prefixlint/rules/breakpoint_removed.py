"""A request carried a marker in an earlier commit, and no longer does."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from prefixlint.finding import Finding, Notice, RequestSite, Severity
from prefixlint.request import Family, Request, Section, Trace
from prefixlint.span import Span, Step, Trail

RULE = "breakpoint-removed"
_NOTICE = "no longer understood"
_DROPPING_A_MARKER_MENDS = frozenset({
    "breakpoint-after-changing-content", "invalid-breakpoint", "prefix-below-minimum", "too-many-breakpoints",
    "ttl-order",
})  # fmt: skip


class Road(NamedTuple):
    """One chain of callers that reaches a call."""

    callers: Trail
    markers: int
    hidden: int
    """How many places could hold a marker unseen."""


class Sender(NamedTuple):
    """A call that sends requests, as far as it can be compared between commits."""

    site: RequestSite
    symbol: str
    roads: Mapping[tuple[str, ...], Road]
    """By the names of the callers."""
    needs_markers: bool
    has_faulty_marker: bool

    @property
    def hidden(self) -> int:
        return max((road.hidden for road in self.roads.values()), default=0)


def senders(
    sites: Sequence[RequestSite], traces: Sequence[Trace], findings: Sequence[Finding], symbol_of: Callable[[Span], str]
) -> list[Sender]:
    sent: dict[Span, list[Request]] = {site.span: [] for site in sites}
    for request in (request for trace in traces for request in trace.requests if not request.is_linked):
        sent.get(request.span, []).append(request)
    faulty = {
        span[:2]
        for finding in findings
        if finding.rule in _DROPPING_A_MARKER_MENDS and finding.severity is not Severity.INFO
        for span in (finding.span, *(step.span for step in finding.trail))
    }
    return [
        Sender(
            site,
            symbol_of(site.span),
            _roads(sent[site.span], symbol_of),
            needs_markers={request.family for request in sent[site.span]} != {Family.AUTOMATIC},
            has_faulty_marker=site.span[:2] in faulty,
        )
        for site in sorted(sites)
    ]


def _roads(requests: Sequence[Request], symbol_of: Callable[[Span], str]) -> dict[tuple[str, ...], Road]:
    roads: dict[tuple[str, ...], Road] = {}
    for request in requests:
        names = tuple(symbol_of(step.span) for step in request.callers)
        markers = len(request.own_markers())
        other = roads.get(names) or Road(request.callers, 0, 0)
        roads[names] = Road(other.callers, max(markers, other.markers), max(_hidden(request), other.hidden))
    return roads


def _hidden(request: Request) -> int:
    """An unknown that fills a whole system block may be a list of marked blocks."""
    sections = {
        block.section
        for block in request.blocks
        if block.is_opaque
        or (block.section is not Section.MESSAGES and not block.marker and all(p.text is None for p in block.parts))
    }
    return len(sections) + (not request.is_certain)


def compare(before: Sequence[Sender], now: Sequence[Sender], ref: str) -> Iterator[Finding | Notice]:
    for old, new, is_surely_same in _pairs(before, now):
        if new is None:
            message = (
                f"a request with a marker was sent from `{old.symbol or 'the module'}` at {ref}, and none is found now"
            )
            if old.site.breakpoints:
                yield Notice(Span(old.site.span.path, 0), _NOTICE, message)
        elif finding := _loss(old, new, ref, is_surely_same=is_surely_same):
            yield finding
        elif old.site.is_fully_understood and not new.site.is_fully_understood:
            yield Notice(new.site.span, _NOTICE, f"this request was fully understood at {ref}, and is now only in part")


def _loss(old: Sender, new: Sender, ref: str, *, is_surely_same: bool) -> Finding | None:
    had, has = old.site.breakpoints, new.site.breakpoints
    if old.has_faulty_marker or not new.needs_markers:
        return None
    if had and not has:
        is_certain = is_surely_same and new.hidden <= old.hidden
        return _finding(new, f"this request had a cache marker at {ref}", "has none", is_certain=is_certain)
    for names, road in new.roads.items():
        earlier = old.roads.get(names)
        if names and earlier and earlier.markers and not road.markers:
            had_one = f"the request from `{names[0] or 'the module'}` had a cache marker at {ref}"
            return _finding(new, had_one, "has none", road.callers, is_certain=road.hidden <= earlier.hidden)
    if has < had:
        return _finding(new, f"this request had {had} cache markers at {ref}", f"has {has}", is_certain=False)
    return None


def _finding(sender: Sender, then: str, now: str, callers: Trail = (), *, is_certain: bool) -> Finding:
    span = sender.site.span
    message = (
        f"{then} and now {now}, so nothing is cached"
        if is_certain
        else f"{then} and now {now} that can be seen, so the cache may miss"
    )
    trail = (*callers, Step(span, "sent here")) if callers else ()
    severity = Severity.ERROR if is_certain else Severity.WARNING
    return Finding(RULE, severity, span, message, "put the marker back", "sent here", trail, is_certain=is_certain)


def _pairs(before: Sequence[Sender], now: Sequence[Sender]) -> Iterator[tuple[Sender, Sender | None, bool]]:
    """Each earlier call, the one that it became, and whether that is sure. Those that kept their markers go first."""
    keys: list[tuple[Callable[[Sender], Hashable], bool]] = [
        (lambda it: (it.site.span.path, it.symbol, it.site.api, it.site.breakpoints), True),
        (lambda it: (it.site.api, it.site.breakpoints or object()), False),
        (lambda it: (it.site.span.path, it.symbol, it.site.api), True),
        (lambda it: (it.site.span.path, it.symbol), False),
        (lambda it: (it.symbol, it.site.api), False),
        (lambda it: (it.site.span.path, it.site.api), False),
    ]
    old, new = list(before), list(now)
    for key, is_sure in keys:
        for each in old.copy():
            if twin := next((other for other in new if key(other) == key(each)), None):
                old.remove(each)
                new.remove(twin)
                yield each, twin, is_sure
    yield from ((each, None, False) for each in old)
