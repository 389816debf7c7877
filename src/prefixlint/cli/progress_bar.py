"""A bar on standard error, for a run that takes long enough to need one."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BEFORE_SHOWING = 0.5
_CELLS = 24
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress_bar(*, quiet: bool) -> Iterator[Callable[[int, int], None] | None]:
    """None outside a terminal. The bar leaves nothing behind, however the run ends."""
    if quiet or not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield None
        return
    show_from, is_shown = time.monotonic() + SECONDS_BEFORE_SHOWING, False

    def draw(done: int, total: int) -> None:
        nonlocal is_shown
        if time.monotonic() >= show_from:
            is_shown = True
            bar = "#" * (_CELLS * done // max(total, 1))
            print(
                f"{_ERASE_LINE}Following requests [{bar:-<{_CELLS}}] {done}/{total}",
                end="",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield draw
    finally:
        if is_shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
