"""An explanation of a request, as text and as JSON."""

import math
from collections.abc import Callable, Iterator, Sequence

import click

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import Miss
from prefixlint.cli.columns import columns
from prefixlint.explanation import Explanation, Row, Variable
from prefixlint.report.excerpt import escape
from prefixlint.report.places import line_json, shown_place
from prefixlint.request import Block, Family, Marker, Part
from prefixlint.span import Span

MOST_SOURCES = 3
NAME_LENGTH = 60
_MISSES = {
    Miss.TOO_FAR_BACK: "lies too far back to be found",
    Miss.EXPIRED: "has expired",
    Miss.NOT_READY: "is still being written",
}


class Drawing:
    def __init__(self, lines: Callable[[str], Sequence[str]], *, show_text: bool) -> None:
        self._lines = lines
        self._show_text = show_text

    def place(self, span: Span | None) -> str:
        return escape(shown_place({span.path: self._lines(span.path)}, span)) if span else ""

    def place_json(self, span: Span | None) -> dict[str, object]:
        return line_json({span.path: self._lines(span.path)}, span) if span else {"path": None, "line": None}

    def report(self, explanations: Sequence[Explanation], unfollowed: Sequence[Span], asked: str) -> Iterator[str]:
        for explanation in explanations:
            yield from (*self._heading(explanation), *self._table(explanation), *self._remarks(explanation), "")
        for span in unfollowed:
            yield f"{self.place(span)} sends a request that was not followed in full, to keep within the work limit."
        if count := len(explanations):
            yield f"{count} request{'s' * (count != 1)} explained. `prefixlint check` lists the faults."
        elif not unfollowed:
            yield f"No request passes through `{escape(asked)}`."

    def _heading(self, explanation: Explanation) -> Iterator[str]:
        request = explanation.request
        yield f"{click.style(self.place(request.span), bold=True)}: {request.api}, {escape(_model(explanation))}"
        if request.callers:
            calls = (f"{escape(step.note)} ({self.place(step.span)})" for step in request.callers)
            yield f"  by way of {' > '.join(calls)}"

    def _table(self, explanation: Explanation) -> Iterator[str]:
        cells = [[_block_cells(row, self._sources(row)), *map(self._cells, row.variables)] for row in explanation.rows]
        lines = iter(columns(["block", "tokens", "lifetime", "from"], [line for each in cells for line in each]))
        yield f"  {next(lines)}"
        for row, own in zip(explanation.rows, cells, strict=True):
            yield from (f"  {next(lines)}" for _ in own)
            if self._show_text:
                yield from (f"    | {escape(line)}".rstrip() for line in _text(row.block).split("\n"))
            if marker := row.block.marker:
                size = _prefix(row, explanation.model.minimum if explanation.model else None)
                yield click.style(f"  == {_marker(marker)}, {self.place(marker.span)}{size}", fg="green")

    def _sources(self, row: Row) -> str:
        shown, rest = row.sources[:MOST_SOURCES], row.sources[MOST_SOURCES:]
        return ", ".join(map(self.place, shown)) + (f" and {len(rest)} more" if rest else "")

    def _cells(self, variable: Variable) -> list[str]:
        name = variable.name if len(variable.name) <= NAME_LENGTH else "..." + variable.name[-NAME_LENGTH:]
        what = f"`{name}`: {variable.why}" if name else variable.why
        return ["", "", f"  {variable.lifetime}", f"{self.place(variable.span)} {escape(what)}".strip()]

    def _remarks(self, explanation: Explanation) -> Iterator[str]:
        request = explanation.request
        for bad in request.bad_markers:
            yield f"  {self.place(bad.span)}: {escape(bad.problem)}."
        if request.is_linked:
            yield "  The way from this prompt to the request was presumed, not followed."
        if not request.is_certain:
            yield "  Code that was not followed may change this request."
        yield f"  {_reading(explanation)}"


def _model(explanation: Explanation) -> str:
    request, model = explanation.request, explanation.model
    if model is None:
        return f"{request.model} (not in the table of models)" if request.model else "model unknown"
    if not model.can_cache:
        return f"{request.model} (has no prompt cache)"
    return f"{request.model} (minimum {f'{model.minimum:,} tokens' if model.minimum else 'unknown'})"


def _block_cells(row: Row, sources: str) -> list[str]:
    block = row.block
    notes = (block.role, "" if block.type in {"text", "tool"} else block.type, "not seen" if block.is_opaque else "")
    size = f"{row.tokens:,}{'+' * row.is_lower_bound}" if row.tokens or not row.is_lower_bound else "?"
    return [escape(" ".join(filter(None, (block.label, *notes)))), size, row.lifetime, sources]


def _marker(marker: Marker) -> str:
    kind = "the provider's own marker" if marker.implicit else "automatic marker" if marker.automatic else "marker"
    return f"{kind} ({escape(marker.ttl or 'TTL unknown')})"


def _prefix(row: Row, minimum: int | None) -> str:
    if (prefix := row.prefix) is None:
        return ""
    is_open = math.isinf(prefix.high)
    if is_open and not prefix.middle:
        return ": of unknown size"
    size = f": about {prefix.middle:,} {'known ' * is_open}tokens"
    if minimum is None:
        return size
    if prefix.high < minimum:
        return f"{size}, under the minimum"
    if prefix.middle < minimum:
        return f"{size}, which may not reach the minimum"
    return f"{size}, {'probably ' * (prefix.low < minimum)}over the minimum"


def _reading(explanation: Explanation) -> str:
    request, outcome = explanation.request, explanation.outcome
    if FAMILIES[request.family].needs_markers and not any(request.markers()):
        return "No marker was found, and without one nothing is cached."
    if request.family is Family.UNKNOWN:
        return "The provider is unknown, and so is what it reads from the cache."
    if not explanation.follows_another:
        return "No earlier request was seen that it could read from."
    if outcome is None:
        return "What it reads from the cache depends on whether the unknown text stays the same."
    through = f" through {escape(request.blocks[outcome.read_through].label)}" if outcome.read_through >= 0 else ""
    amount = f"{through}, about {outcome.read:,} known tokens" if through else f" about {outcome.read:,} tokens"
    text = f"After an earlier request of the same process, it reads{amount if outcome.read or through else ' nothing'}."
    if miss := outcome.near_miss:
        text += f" An entry through {escape(request.blocks[miss.through].label)} {_MISSES[miss.reason]}."
    return text


def _text(block: Block) -> str:
    return "".join(map(_piece, block.parts))


def _piece(part: Part) -> str:
    return f"<<{part.name or 'unknown'}>>" if part.text is None else part.text


def explanation_json(explanation: Explanation, drawing: Drawing, *, show_text: bool) -> dict[str, object]:
    request, model, outcome = explanation.request, explanation.model, explanation.outcome
    return {
        **drawing.place_json(request.span),
        "api": request.api,
        "model": request.model,
        "minimum_tokens": model and model.minimum,
        "callers": [drawing.place_json(step.span) | {"function": step.note} for step in request.callers],
        "is_certain": request.is_certain and not request.is_linked,
        "blocks": [
            _row_json(row, drawing) | ({"text": _text(row.block)} if show_text else {}) for row in explanation.rows
        ],
        "tokens_read": outcome.read if outcome and request.family is not Family.UNKNOWN else None,
    }


def _row_json(row: Row, drawing: Drawing) -> dict[str, object]:
    marker = row.block.marker
    return {
        "label": row.block.label,
        "role": row.block.role or None,
        "tokens": row.tokens,
        "is_lower_bound": row.is_lower_bound,
        "lifetime": row.lifetime,
        "sources": list(map(drawing.place_json, row.sources)),
        "values": [
            drawing.place_json(each.span) | {"name": each.name, "lifetime": each.lifetime, "why": each.why}
            for each in row.variables
        ],
        "marker": marker and drawing.place_json(marker.span) | {"ttl": marker.ttl, "is_implicit": marker.implicit},
    }
