"""Requests whose markers the API refuses. The rules of `check` judge them."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.sizes import Sizer
from prefixlint.request import Request, Trace
from prefixlint.rules.invalid_breakpoint import RULE as INVALID_BREAKPOINT
from prefixlint.rules.invalid_breakpoint import invalid_breakpoint
from prefixlint.rules.too_many_breakpoints import too_many_breakpoints
from prefixlint.rules.ttl_order import ttl_order
from prefixlint.span import Span
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.usage import Failure
from prefixlint.traffic.misses.causes import MOST_CAUSES, NAMED_MISSES
from prefixlint.traffic.recent import Recent

_RULES = (too_many_breakpoints, ttl_order, invalid_breakpoint)
_UNEXPLAINED = Finding(
    INVALID_BREAKPOINT,
    Severity.ERROR,
    Span("", 0),
    "the API refused the request, with an error about caching",
    "read the error in the recorded response",
)


@dataclass(slots=True)
class Refusal:
    finding: Finding
    request: Request
    """The first."""
    spans: list[Span] = field(default_factory=list)
    count: int = 0


class Refusals:
    def __init__(self, sizer: Sizer) -> None:
        self._sizer = sizer
        self._verdicts: Recent[Hashable, list[Finding]] = Recent(1000)
        self.found: dict[Hashable, Refusal] = {}

    def judge(self, request: Request, exchange: Exchange) -> str:
        """The rule by which the request is refused, or nothing. An answer with usage outranks the rules."""
        findings = self._findings(request)
        ignored = {bad.problem for bad in request.bad_markers if not bad.refused}
        refusals = [] if exchange.usage else [finding for finding in findings if finding.message not in ignored]
        if exchange.failure is Failure.CACHING and not refusals:
            refusals = [_UNEXPLAINED]
        self._count([*refusals, *(finding for finding in findings if finding.message in ignored)], request)
        return refusals[0].rule if refusals else ""

    def _findings(self, request: Request) -> list[Finding]:
        key = request.family, request.bad_markers, *(block.marker.ttl for block in request.blocks if block.marker)
        if (findings := self._verdicts.get(key)) is None:
            evidence = Evidence([Trace([request])], self._sizer.table, self._sizer.counter)
            self._verdicts.put(key, findings := [finding for rule in _RULES for finding in rule(evidence)])
        return findings

    def _count(self, findings: list[Finding], request: Request) -> None:
        # Markers that pile up are one fault, however many there are by now.
        for key, finding in {(finding.rule, finding.help): finding for finding in findings}.items():
            if key not in self.found and len(self.found) < MOST_CAUSES:
                self.found[key] = Refusal(replace(finding, span=request.span, trail=()), request)
            if refusal := self.found.get(key):
                refusal.count += 1
                refusal.spans += [request.span][: NAMED_MISSES - len(refusal.spans)]
