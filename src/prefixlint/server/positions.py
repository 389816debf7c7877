"""Spans count UTF-8 bytes in the text that was checked. An editor counts its own units in the text that it shows."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from lsprotocol.types import Position, Range, TextEdit
from pygls.workspace import PositionCodec

from prefixlint.project.notebooks import Notebook
from prefixlint.report.places import character_offset
from prefixlint.server.differences import common_ends, hunks, split_lines
from prefixlint.server.workspace import Workspace
from prefixlint.span import Span


class Ruler:
    """Good for one check, since it remembers the files that it has measured."""

    def __init__(self, workspace: Workspace, codec: PositionCodec) -> None:
        self._workspace = workspace
        self._codec = codec
        self._files: dict[str, _File] = {}

    def range(self, span: Span) -> Range:
        if isinstance(notebook := self._workspace.sources().get(span.path), Notebook):
            # The line of its JSON that holds the code. The message names the cell.
            stored = Position(notebook.place(span.line).stored_at - 1, 0)
            return Range(stored, stored)
        if span.path not in self._files:
            shown = self._workspace.text_of(span.path)
            buffer = self._workspace.buffers.get(span.path)
            self._files[span.path] = _File(buffer.checked if buffer else shown, shown, self._codec)
        file = self._files[span.path]
        start = file.position(span.line - 1, span.column)
        end = file.position(span.end_line - 1, span.end_column) if span.end_line else file.position(span.line - 1, None)
        return Range(start, max(start, end))

    def edits(self, path: str, text: str) -> list[TextEdit]:
        """The least that turns a file into this text, so that the cursor, folds and undo history are kept."""
        return list(_edits(split_lines(self._workspace.text_of(path)), split_lines(text), self._codec))


def overlap(one: Range, other: Range) -> bool:
    return one.start <= other.end and other.start <= one.end


class _File:
    def __init__(self, checked: str, shown: str, codec: PositionCodec) -> None:
        self._checked = split_lines(checked)
        self._shown = self._checked if shown == checked else split_lines(shown)
        self._hunks = [] if shown == checked else list(hunks(self._checked, self._shown))
        self._codec = codec

    def position(self, line: int, byte_offset: int | None) -> Position:
        """None stands for the end of the line."""
        line = max(0, min(line, len(self._checked) - 1))
        moved = self._moved(line)
        old, new = self._checked[line].rstrip("\r\n"), self._shown[moved].rstrip("\r\n")
        column = len(old) if byte_offset is None else character_offset(old, byte_offset)
        if old != new and column >= len(old) - common_ends(old, new)[1]:
            column = max(0, column + len(new) - len(old))
        return Position(moved, self._codec.client_num_units(new[:column]))

    def _moved(self, line: int) -> int:
        shift = 0
        for old, new in self._hunks:
            if line in old:
                return min(new.start + min(line - old.start, max(len(new) - 1, 0)), len(self._shown) - 1)
            if old.stop <= line:
                shift = new.stop - old.stop
        return line + shift


def _edits(old: Sequence[str], new: Sequence[str], codec: PositionCodec) -> Iterator[TextEdit]:
    starts = [0, *accumulate(map(len, old))]

    def position(offset: int) -> Position:
        line = bisect_right(starts, offset, hi=len(old)) - 1
        return Position(line, codec.client_num_units(old[line][: offset - starts[line]]))

    for hunk in hunks(old, new):
        before, after = "".join(old[hunk.old.start : hunk.old.stop]), "".join(new[hunk.new.start : hunk.new.stop])
        head, tail = common_ends(before, after)
        # No position lies between the two characters of a line ending.
        head -= before[:head].endswith("\r")
        tail -= tail > 0 and before[: len(before) - tail].endswith("\r")
        start = starts[hunk.old.start]
        place = Range(position(start + head), position(start + len(before) - tail))
        yield TextEdit(place, after[head : len(after) - tail])
