"""What the calls that send requests look like in a file, so that most files need never be parsed."""

import re
from typing import NamedTuple


class Entrance(NamedTuple):
    word: bytes
    """A file without this word has no such call."""
    pattern: re.Pattern[bytes]
    """Ends at the end of the name that is called. A false match only costs time."""


DECLARED: list[Entrance] = []
ENTRANCES: list[Entrance] = []
"""Those that are declared, and those that `load` found for the project in hand."""


def given(keywords: bytes) -> bytes:
    """A pattern that looks ahead for a call with one of some keywords, or with `**`."""
    return rb"(?=\s*\((?:[^()]|\([^()]*\)){0,600}?(?:\b(?:%b)=|\*\*))" % keywords


def entrance(word: bytes, pattern: bytes) -> None:
    DECLARED.append(Entrance(word, re.compile(pattern + rb"\b")))
    ENTRANCES.append(DECLARED[-1])
