"""Spans as people and other tools count them."""

import os
from collections.abc import Mapping, Sequence

from prefixlint.finding import Finding
from prefixlint.project.notebooks import Notebook
from prefixlint.span import Span, Step, Trail

type Sources = Mapping[str, Sequence[str]]


def shown_path(path: str) -> str:
    """Relative to the working directory, with `/`."""
    return os.path.relpath(path).replace(os.sep, "/")


def cell_and_line(sources: Sources, path: str, line: int) -> tuple[int | None, int]:
    """In a notebook, lines count from the top of their cell."""
    lines = sources.get(path)
    return lines.place(line)[:2] if isinstance(lines, Notebook) else (None, line)


def shown_line(sources: Sources, span: Span) -> str:
    cell, line = cell_and_line(sources, span.path, span.line)
    return f"cell {cell}:{line}" if cell else str(line)


def shown_place(sources: Sources, span: Span) -> str:
    """`path:line`, or the path alone for a whole file."""
    return shown_path(span.path) + (f":{shown_line(sources, span)}" if span.line else "")


def line_json(sources: Sources, span: Span) -> dict[str, object]:
    cell, line = cell_and_line(sources, span.path, span.line)
    return {"path": shown_path(span.path), **({"cell": cell} if cell else {}), "line": line or None}


def whole_trail(finding: Finding) -> Trail:
    """With the finding's own place, which comes first if it is not on the trail."""
    is_on_trail = any(step.span[:2] == finding.span[:2] for step in finding.trail)
    return finding.trail if is_on_trail else (Step(finding.span, finding.label), *finding.trail)


def source_line(sources: Sources, path: str, number: int) -> str:
    """Empty if the file or the line is missing."""
    lines = sources.get(path, ())
    return lines[number - 1].rstrip("\r\n") if 0 < number <= len(lines) else ""


def character_offset(line: str, byte_offset: int) -> int:
    """A `Span` counts UTF-8 bytes, and every format counts characters."""
    if line.isascii():
        return byte_offset
    starts = line.encode(errors="surrogatepass")[:byte_offset]
    return sum(byte & 0xC0 != 0x80 for byte in starts)


def start_column(sources: Sources, span: Span) -> int:
    """From 1."""
    return character_offset(source_line(sources, span.path, span.line), span.column) + 1


def end_column(sources: Sources, span: Span) -> int:
    """From 1, and just past the last character."""
    return character_offset(source_line(sources, span.path, span.end_line), span.end_column) + 1
