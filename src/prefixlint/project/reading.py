"""Reading a file of the checked project, whatever its size."""

import errno
import os
from pathlib import Path

MAX_FILE_BYTES = 32_000_000
MAX_NOTEBOOK_BYTES = 256_000_000
"""Most of a large notebook is its pictures."""


def largest(path: str | os.PathLike[str]) -> int:
    return MAX_NOTEBOOK_BYTES if os.fspath(path).endswith(".ipynb") else MAX_FILE_BYTES


def read_bytes(path: str | Path) -> bytes:
    """Raises `OSError`, also for a file that is too large."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > largest(path):
            raise OSError(errno.EFBIG, f"larger than {largest(path) // 1_000_000} MB")
        return file.read()
