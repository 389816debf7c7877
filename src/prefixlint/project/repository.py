"""The git repository that a folder lies in. No search for settings or roots goes above it."""

import os
from collections.abc import Iterator
from pathlib import Path


def upward(folder: Path) -> Iterator[Path]:
    """A folder and its parents, as far as the top of its repository."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if os.path.exists(candidate / ".git"):
            return


def find_repository(folder: Path) -> Path | None:
    *_, top = upward(folder)
    return top if os.path.exists(top / ".git") else None
