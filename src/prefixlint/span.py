"""Places in the user's files."""

from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of one file. As in `ast`, lines count from 1 and columns count UTF-8 bytes from 0."""

    path: str
    """Absolute."""
    line: int
    column: int = 0
    end_line: int = 0
    """Zero when only the line is known."""
    end_column: int = 0

    def holds(self, inner: Span) -> bool:
        return self.path == inner.path and self[1:3] <= inner[1:3] and inner[3:] <= self[3:]


class Step(NamedTuple):
    """One stop on the way from where a value is made to where it is sent."""

    span: Span
    note: str = ""


type Trail = tuple[Step, ...]
