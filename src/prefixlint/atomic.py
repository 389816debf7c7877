"""Writes a file so that no failure or interruption leaves half of it."""

import errno
import os
from pathlib import Path
lazy import shutil

from prefixlint.errors import UserError


def write_atomically(file: Path, data: bytes) -> None:
    """Keeps the file's mode, and writes through a link."""
    try:
        if file.exists() and not file.is_file():
            file.write_bytes(data)  # A pipe or a terminal.
        else:
            _replace(file.resolve(), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"`{os.path.relpath(file)}` cannot be written: {error.strerror}") from error


def _replace(file: Path, data: bytes) -> None:
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = file.with_name(f".prefixlint-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
