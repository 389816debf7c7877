"""Which findings an edit to a prompt, template or data file can have caused, though it is not on their trails."""

from collections.abc import Collection, Iterator

from prefixlint.finding import Finding
from prefixlint.request import Block, Request, Setting
from prefixlint.span import Span
lazy from prefixlint.analysis import Analysis


def resting_on(files: Collection[str], analysis: Analysis) -> set[Finding]:
    """`files` were read by the analysis. One that gives no request its text steers the code, and touches all."""
    unplaced = set(files)
    lines: set[tuple[str, int]] = set()
    for request in (request for trace in analysis.traces for request in trace.requests) if files else ():
        own = {(span.path, span.line) for span in _spans(request)}
        if used := {path for path, _ in own if path in files}:
            unplaced -= used
            lines |= own
    return {finding for finding in analysis.findings if unplaced or finding.span[:2] in lines}


def _spans(request: Request) -> Iterator[Span]:
    yield request.span
    yield from (marker.span for _, marker in request.markers())
    yield from (bad.span for bad in request.bad_markers)
    yield from (event.span for event in request.events)
    holders: list[Block | Setting] = [*request.blocks, *request.settings.values()]
    for holder in holders:
        if holder.span:
            yield holder.span
        for part in holder.parts:
            yield from (step.span for step in part.trail)
            yield from (origin.span for origin in part.origins)
