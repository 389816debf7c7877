"""Opens logs, tells their formats apart, and yields their entries in the order of time."""

import codecs
import gzip
import heapq
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
from msgspec import Raw
lazy import yaml

from prefixlint.errors import UserError
from prefixlint.span import Span
from prefixlint.traffic.logs.archives import GZIP_MAGIC, from_cassette, from_har
from prefixlint.traffic.logs.exchange import (
    BadEntryError,
    Exchange,
    Fields,
    decode_fields,
    decode_items,
    exchange_of,
    starts_with,
)

STDIN = Path("-")
UNREADABLE = (ValueError, RecursionError)
"""What decoding raises."""
LARGEST_JSON = 500_000_000
"""Bytes in one line, or in a file that is one JSON value. Either is held in memory."""
LARGEST_YAML = 100_000_000
_BUFFER = 1 << 20
_SNIFFED = 4096
_OVERTAKEN = 64
"""The most entries by which one is moved back to its time."""
_BYTE = re.compile(r"\(byte (\d+)\)$")
"""Where the decoder stopped."""
_SEVERAL_VALUES = "more follows an indented JSON value; put each request on one line, as `jq -c` does"
_CASSETTE = re.compile(rb"^interactions:", re.MULTILINE)
_INDENTED_JSON = re.compile(rb'\s*[{\[]\s*\n\s*(?:"|\{\s*\n)|\s*\[\s*\n\s+\{')


class BadEntry(NamedTuple):
    span: Span
    reason: str

    @classmethod
    def of(cls, span: Span, error: Exception) -> BadEntry:
        """A decoder's own message may quote the prompt."""
        if isinstance(error, BadEntryError):
            return cls(span, str(error))
        return cls(span, "not a request" if isinstance(error, msgspec.ValidationError) else "not JSON")


type Entry = Exchange | BadEntry


def read_logs(paths: Iterable[Path]) -> Iterator[Entry]:
    """Several workers share one cache, so their logs are merged."""
    merged = heapq.merge(*(_by_time(read_log(path)) for path in paths), key=lambda timed: timed[0])
    return (entry for *_, entry in merged)


def read_log(path: Path) -> Iterator[Entry]:
    with ExitStack() as files:
        try:
            name = sys.stdin.fileno() if path == STDIN else path
            file: Any = files.enter_context(open(name, "rb", _BUFFER, closefd=path != STDIN))
            if file.peek(2).startswith(GZIP_MAGIC):
                file = files.enter_context(gzip.GzipFile(fileobj=file))
        except OSError as error:
            raise UserError(f"`{path}` cannot be read: {error.strerror}") from error
        yield from read_stream(file, str(path.absolute()))


def read_stream(file: BinaryIO, path: str) -> Iterator[Entry]:
    number = 0
    try:
        head = (file.read(_SNIFFED) + file.readline(LARGEST_JSON)).removeprefix(codecs.BOM_UTF8)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield BadEntry(Span(path, 1), "the file is in UTF-16; save it as UTF-8")
        elif _CASSETTE.search(head, endpos=_SNIFFED):
            yield from _yaml_cassette(_within(LARGEST_YAML, head + file.read(LARGEST_YAML), path), path)
        elif _INDENTED_JSON.match(head):
            yield from _document(_within(LARGEST_JSON, head + file.read(LARGEST_JSON), path), Span(path, 1))
        else:
            lines = chain(io.BytesIO(head), iter(partial(file.readline, LARGEST_JSON + 1), b""))
            for number, line in enumerate(lines, 1):
                if not line.isspace():
                    # Files that were joined each bring their own mark.
                    data = _within(LARGEST_JSON, line, path).removeprefix(codecs.BOM_UTF8)
                    yield from _document(data, Span(path, number))
    except OSError, EOFError, zlib.error:
        yield BadEntry(Span(path, number + 1), "the file is cut short or damaged from here on")


def _within(limit: int, data: bytes, path: str) -> bytes:
    if len(data) > limit:
        raise UserError(f"`{path}` holds over {limit // 10**6} MB in one piece; give it as JSON Lines, or split it")
    return data


def _by_time(entries: Iterable[Entry]) -> Iterator[tuple[float, int, Entry]]:
    """An entry is often written when its answer ends, so a quick request overtakes a slow one."""
    time, waiting = 0.0, list[tuple[float, int, Entry]]()
    for number, entry in enumerate(entries):
        time = entry.time if isinstance(entry, Exchange) and entry.time is not None else time
        heapq.heappush(waiting, (time, number, entry))
        if len(waiting) > _OVERTAKEN:
            yield heapq.heappop(waiting)
    yield from sorted(waiting)


def _document(data: bytes, span: Span) -> Iterator[Entry]:
    """One JSON value: an entry, or a container of entries."""
    try:
        fields = {"requests": Raw(data.strip())} if data[:_SNIFFED].lstrip().startswith(b"[") else decode_fields(data)
        if not (container := _container(fields)):
            yield exchange_of(fields, span)
            return
        items, read = container
        cursor, line = 0, span.line
        for item in decode_items(items):
            start = data.index(item, cursor)
            line += data.count(b"\n", cursor, start)
            yield from _guarded(partial(read, item), Span(span.path, line))
            cursor = start + len(item)
            line += data.count(b"\n", start, cursor)
    except UNREADABLE as error:
        stop = _BYTE.search(str(error))
        lines_before = data.rstrip().count(b"\n", 0, int(stop[1])) if stop else 0
        place = Span(span.path, span.line + lines_before)
        has_several = lines_before and "trailing characters" in str(error)
        yield BadEntry(place, _SEVERAL_VALUES) if has_several else BadEntry.of(place, error)


def _container(fields: Fields) -> tuple[Raw, Callable[[Raw, Span], Exchange | None]] | None:
    if starts_with(fields.get("log"), b"{") and (entries := decode_fields(fields["log"]).get("entries")):
        return entries, lambda item, span: from_har(msgspec.json.decode(item), span)
    if starts_with(fields.get("interactions"), b"["):
        return fields["interactions"], lambda item, span: from_cassette(msgspec.json.decode(item), span)
    if starts_with(fields.get("requests"), b"["):
        return fields["requests"], lambda item, span: exchange_of(decode_fields(item), span)
    return None


def _yaml_cassette(data: bytes, path: str) -> Iterator[Entry]:
    loader = yaml.CSafeLoader(data)
    try:
        root: Any = loader.get_single_node()
        nodes = next(value.value for key, value in root.value if key.value == "interactions")
        entries = [(loader.construct_document(node), node.start_mark.line + 1) for node in nodes]
    except (yaml.YAMLError, StopIteration, TypeError, AttributeError, *UNREADABLE):
        yield BadEntry(Span(path, 1), "not a cassette in plain YAML")
        return
    for entry, line in entries:
        yield from _guarded(partial(from_cassette, entry), Span(path, line))


def _guarded(read: Callable[[Span], Exchange | None], span: Span) -> list[Entry]:
    try:
        return [exchange] if (exchange := read(span)) else []
    except UNREADABLE as error:
        return [BadEntry.of(span, error)]
