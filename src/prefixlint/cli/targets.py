"""The requests that a path, or a line of a file, picks out of its project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from prefixlint.errors import UserError
from prefixlint.request import Request
from prefixlint.span import Span


class Target(NamedTuple):
    path: Path
    line: int | None = None

    @classmethod
    def parse(cls, text: str) -> Target:
        """`PATH`, `PATH:LINE`, or `PATH:LINE:COLUMN` as a finding is printed."""
        found = re.fullmatch(r"(.+?):([0-9]{1,9})(?::[0-9]+)?:?", text)
        if not found or os.path.exists(text):
            return cls(Path(text))
        if os.path.isdir(found[1]):
            raise UserError(f"`{found[1]}` is a folder, so it has no line {found[2]}")
        return cls(Path(found[1]), int(found[2]))

    def holds(self, *spans: Span) -> bool:
        files = {span.path for span in spans if self._covers_line(span)}
        named = self.path.resolve()
        return any(Path(file).resolve().is_relative_to(named) for file in files)

    def picks(self, request: Request) -> bool:
        """Whether the request is sent from, called from or given text by this place."""
        return self.holds(*_places(request))

    def _covers_line(self, span: Span) -> bool:
        return self.line is None or span.line <= self.line <= max(span.line, span.end_line)


def _places(request: Request) -> Iterator[Span]:
    yield request.span
    yield from (step.span for step in request.callers)
    yield from (marker.span for _, marker in request.markers())
    yield from (event.span for event in request.events)
    yield from filter(None, (request.model_span, *(block.span for block in request.blocks)))
    for part in (part for block in request.blocks for part in block.parts):
        yield from (origin.span for origin in part.origins)
        for span, _ in part.trail:
            # Text from a file knows only its first line.
            yield span._replace(end_line=span.end_line or span.line + (part.text or "").count("\n"))
