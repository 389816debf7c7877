"""Patterns in the syntax of `.gitignore`, which `exclude` uses too."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Self

lazy from pathspec import GitIgnoreSpec

from prefixlint.project.reading import read_bytes

LONGEST_LINE = 1000
MOST_STARS = 4
"""Of `*`, and of `**`, in one line. The time to match grows as a name's length to this power."""
_NOT_LITERAL = re.compile(r"^!|\[.*\]|\\.?|[*?/\s]")


class Patterns:
    """Lines that apply below one folder."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        self._folder = folder
        self._prefix = os.path.join(folder, "")
        # A usual file has over a hundred lines, and compiling and trying them all would take longer than the walk.
        # So each is kept with a piece of text that any path it matches must hold.
        kept = (line for line in lines if line.strip() and line[0] != "#" and len(line) <= LONGEST_LINE)
        self._lines = [(max(_NOT_LITERAL.split(line), key=len), line) for line in kept]

    @classmethod
    def read(cls, file: Path, folder: Path) -> Self:
        try:
            data = read_bytes(file) if file.is_file(follow_symlinks=False) else b""
        except OSError:
            data = b""  # As in git, which goes on without a file that it cannot read, and follows no link to one.
        return cls(folder, data.decode("utf-8-sig", "surrogateescape").splitlines())

    def verdict(self, path: str, *, is_folder: bool = False) -> bool | None:
        """True if an absolute path is left out, False if a `!` line keeps it, and None if no line speaks of it."""
        if not self._lines or not path.startswith(self._prefix):
            return None
        below = path.removeprefix(self._prefix)
        lines = [line for literal, line in self._lines if literal in below]
        return _decide(lines, below, is_folder=is_folder) if lines else None

    def sparing(self, folder: Path) -> Patterns:
        """The same patterns, less those that leave out the whole of a folder that the user asked for."""
        if not self.verdict(str(folder), is_folder=True):
            return self
        below = folder.relative_to(self._folder).as_posix()
        return Patterns(self._folder, (line for _, line in self._lines if not _decide([line], below, is_folder=True)))


def is_ignored(layers: Sequence[Patterns], path: str, *, is_folder: bool = False) -> bool:
    """The last layer that speaks of the path decides, as the deepest `.gitignore` does."""
    for patterns in reversed(layers):
        if (verdict := patterns.verdict(path, is_folder=is_folder)) is not None:
            return verdict
    return False


def _decide(lines: Iterable[str], path: str, *, is_folder: bool) -> bool | None:
    # pathspec judges files, and ranks a `folder/` line below all others. Asked of the folder, it is a plain line.
    if is_folder:
        lines = (line.rstrip().removesuffix("/") for line in lines)
    return _spec(tuple(lines)).check_file(path).include


@cache
def _spec(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(filter(_is_valid, lines), backend="simple")


@cache
def _is_valid(line: str) -> bool:
    """Git lets a malformed line match nothing, where pathspec raises."""
    if max(line.count("**"), line.replace("**", "").count("*")) > MOST_STARS:
        return False
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except ValueError, re.PatternError:
        return False
    return True
