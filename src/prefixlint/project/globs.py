"""What a glob in the checked code finds. `Path.glob` would follow links in circles, and out of the project."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePath

MOST_LEVELS = 32


def glob(folder: str, pattern: str, may_enter: Callable[[str], bool]) -> list[str]:
    levels = PurePath(pattern).parts
    if not 0 < len(levels) <= MOST_LEVELS or ".." in levels or os.path.isabs(pattern):
        return []
    paths = [folder]
    for level in (*levels, "*") if levels[-1] == "**" else levels:
        folders = {os.path.realpath(path): path for path in reversed(paths) if may_enter(path)}.values()
        if level == "**":
            paths = sorted({inner for top in folders for inner, _, _ in os.walk(top)})
        else:
            paths = sorted(path for each in folders for path in _matching(each, level))
    return paths


def _matching(folder: str, pattern: str) -> Iterator[str]:
    with suppress(OSError):
        for name in os.listdir(folder):
            if name != "__pycache__" and fnmatchcase(name, pattern):
                yield os.path.join(folder, name)
