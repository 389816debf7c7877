"""What the calls that send requests look like in a file, so that most files need never be parsed."""

import re
from typing import NamedTuple


class Entrance(NamedTuple):
    word: bytes
    """A file without this word has no such call."""
    pattern: re.Pattern[bytes]
    """Ends at the end of the name that is called. A false match only costs time."""


ENTRANCES: list[Entrance] = []


def entrance(word: bytes, pattern: bytes) -> None:
    ENTRANCES.append(Entrance(word, re.compile(pattern + rb"\b")))
