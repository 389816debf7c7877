"""What each cache marker holds, for hovers and code lenses."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.check import Result, model_table
from prefixlint.finding import Severity
from prefixlint.report.excerpt import escape
from prefixlint.request import Block, Request
from prefixlint.server.projects import OpenProject
from prefixlint.span import Span


class _Prefix(NamedTuple):
    tokens: int
    is_open_ended: bool
    reaches_minimum: bool


def marker_notes(project: OpenProject, path: str) -> dict[Span, list[str]]:
    """For each marker in a file, one line for each model that it is sent to."""
    counter = TokenCounter()
    found = defaultdict[Span, dict[tuple[str, int | None], set[_Prefix]]](lambda: defaultdict(set))
    for table, request in _requests(project):
        for index, marker in request.markers():
            if marker.span.path == path and not marker.implicit:
                model = table.lookup(request.model, request.platform) if request.model else None
                key = request.model or "model unknown", model.minimum if model else None
                found[marker.span][key].add(_measure(request.blocks[: index + 1], model, counter))
    faulted = _faulted_lines(project.result, path)
    return {
        span: [
            _note(prefixes, name, minimum, is_faulted=span.line in faulted)
            for (name, minimum), prefixes in sorted(by_model.items(), key=lambda item: item[0][0])
        ]
        for span, by_model in sorted(found.items())
    }


def _requests(project: OpenProject) -> Iterator[tuple[ModelTable, Request]]:
    scopes = [scope for scope, _ in project.pairs if not scope.is_empty]
    for scope, analysis in zip(scopes, project.result.analyses, strict=False):
        table = model_table(scope.settings)
        yield from ((table, request) for trace in analysis.traces for request in trace.requests)


def _measure(blocks: Sequence[Block], model: Model | None, counter: TokenCounter) -> _Prefix:
    if model is None:
        sizes = [counter.block(block, None) for block in blocks]
        return _Prefix(sum(size.about for size in sizes), any(math.isinf(size.high) for size in sizes), False)
    size = counter.prefix(blocks, model)
    return _Prefix(size.middle, math.isinf(size.high), model.minimum is not None and size.low >= model.minimum)


def _faulted_lines(result: Result, path: str) -> set[int]:
    return {
        span.line
        for finding in result.findings
        if finding.severity is not Severity.INFO
        for span in (finding.span, *(step.span for step in finding.trail))
        if span.path == path
    }


def _note(prefixes: set[_Prefix], model: str, minimum: int | None, *, is_faulted: bool) -> str:
    least, most = _rounded(min(prefixes).tokens), _rounded(max(prefixes).tokens)
    if any(prefix.is_open_ended for prefix in prefixes):
        amount = f"at least {least:,} tokens" if least else "text of unknown size"
    else:
        amount = f"about {least:,} tokens" if least == most else f"about {least:,} to {most:,} tokens"
    # "Cached" is a promise, which must not stand beside a finding that says otherwise.
    verb = "cached" if not is_faulted and all(prefix.reaches_minimum for prefix in prefixes) else "marked"
    return f"{amount} {verb}; minimum {f'{minimum:,}' if minimum else 'unknown'} ({escape(model)})"


def _rounded(tokens: int) -> int:
    """An estimate deserves two figures."""
    return round(tokens, 2 - len(str(tokens)))
