"""Users' text, made safe and short enough for a terminal or a CI log."""

from typing import NamedTuple
lazy import unicodedata

from prefixlint.report.places import character_offset
from prefixlint.span import Span

MAX_CHARACTERS = 100
_LEAD = 30
"""How much of a clipped line is kept ahead of the span."""
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


class Excerpt(NamedTuple):
    before: str
    marked: str
    after: str

    @property
    def text(self) -> str:
        return "".join(self)


def excerpt(line: str, span: Span) -> Excerpt:
    """The first line of a span, without its indentation, and clipped around the span."""
    first, last = len(line) - len(line.lstrip()), len(line.rstrip())
    start = min(max(character_offset(line, span.column), first), last)
    end = character_offset(line, span.end_column) if span.end_line == span.line else last
    left = max(first, min(start - _LEAD, last - MAX_CHARACTERS))
    right = min(last, left + MAX_CHARACTERS)
    end = max(start, min(end, right))
    line = line[:right].replace("\t", " ")
    return Excerpt(
        ("..." if left > first else "") + escape(line[left:start]),
        escape(line[start:end]),
        escape(line[end:]) + ("..." if right < last else ""),
    )


def escape(text: str) -> str:
    """Spell out the characters that could move the cursor, start a line or reorder what is shown."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in _UNSAFE_CATEGORIES else char for char in text)


def width(text: str) -> int:
    """In terminal cells."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(char: str) -> int:
    if unicodedata.combining(char):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
