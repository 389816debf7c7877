"""Spans as people and other tools count them."""

import os
from collections.abc import Mapping, Sequence

from prefixlint.span import Span

type Sources = Mapping[str, Sequence[str]]


def shown_path(path: str) -> str:
    """Relative to the working directory, with `/`."""
    return os.path.relpath(path).replace(os.sep, "/")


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
