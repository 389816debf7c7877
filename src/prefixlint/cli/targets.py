"""The requests that a path, or a line of a file, picks out of its project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from prefixlint.errors import UserError
from prefixlint.project.notebooks import Notebook
from prefixlint.project.reading import read_bytes
from prefixlint.request import Request
from prefixlint.span import Span

_PLACE = re.compile(r"(?P<path>.+?):(?:cell (?P<cell>[0-9]{1,9}):)?(?P<line>[0-9]{1,12})(?::[0-9]+)?:?")


class Target(NamedTuple):
    path: Path
    line: int | None = None

    @classmethod
    def parse(cls, text: str) -> Target:
        """`PATH`, `PATH:LINE`, or a place as a finding prints it, with its column and its notebook cell."""
        found = _PLACE.fullmatch(text)
        if not found or os.path.exists(text):
            return cls(Path(text))
        path, line = Path(found["path"]), int(found["line"])
        if os.path.isdir(path):
            raise UserError(f"`{path}` is a folder, so it has no line {line}")
        return cls(path, _line_of_module(path, int(found["cell"]), line) if found["cell"] else line)

    def holds(self, *spans: Span) -> bool:
        files = {span.path for span in spans if self._covers_line(span)}
        named = self.path.resolve()
        return any(Path(file).resolve().is_relative_to(named) for file in files)

    def picks(self, request: Request) -> bool:
        """Whether the request is sent from, called from or given text by this place."""
        return self.holds(*_places(request))

    def _covers_line(self, span: Span) -> bool:
        return self.line is None or span.line <= self.line <= max(span.line, span.end_line)


def _line_of_module(path: Path, cell: int, line: int) -> int:
    try:
        return [place[:2] for place in Notebook(read_bytes(str(path))).places].index((cell, line)) + 1
    except OSError as error:
        raise UserError(f"`{path}` cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise UserError(f"`{path}` has no code on line {line} of cell {cell}") from error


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
