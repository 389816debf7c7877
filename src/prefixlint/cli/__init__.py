"""The command line. A command is a module here that defines a click command of its own name."""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

lazy from prefixlint.cli.group import cli

INTERRUPTED = 130


def main() -> NoReturn:
    """Run one command as a whole process. Tests and profilers call `group.cli`, which leaves the process alone."""
    # A check keeps nearly all that it builds until it ends, so the collector would only search it again and again.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli.main(prog_name="prefixlint")
    except KeyboardInterrupt:
        _leave(INTERRUPTED)
    except SystemExit as stop:
        # The traceback still holds the command's objects, so they are never freed one by one.
        _leave(stop.code if isinstance(stop.code, int) else int(stop.code is not None))


def _leave(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)
