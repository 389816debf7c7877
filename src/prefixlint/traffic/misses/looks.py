"""Where two texts first differ, and what the difference looks like."""

import re
from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from prefixlint.traffic.misses.similarity import common_end, common_start

_WINDOW = 300
"""Characters on each side of a difference that are read."""
_AGREEMENT = 6
"""Characters that must be the same again after a value, or it is the whole sentence that differs."""
_LONGEST_VALUE = 80
_LONGEST_SHUFFLE = 200_000

_DATE = (
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}"
    r"|(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
    r"|(?:\d\d? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*(?: \d\d?,?)? \d{4}"
)
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?"
_STAMP = r"20\d{6}[T_-]?[0-2]\d{5}|1[5-9]\d{8}(?:\d{3})*(?:\.\d+)?(?!\w)"
_VALUES = re.compile(
    r"(?P<id>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|/(?:tmp|var/folders/[^/]+/[^/]+/T)/[\w.-]+)"
    rf"|(?<![^\W_])(?:(?P<time>(?:(?:{_DATE}),?[ T]?)*{_CLOCK}|{_STAMP})"
    rf"|(?P<date>{_DATE})"
    r"|(?P<hex>(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{6,}(?![^\W_])|[a-f]{8,}(?![^\W_])|\d{12,}(?![^\W_]))"
    r"|(?P<token>(?=[A-Za-z\d]{8})[A-Za-z]*(?:\d+[A-Za-z]+){2}[A-Za-z\d]*)"
    r"|(?P<number>\d+(?:[.,]\d+)*(?![^\W_])))"
)
_RUN = re.compile(r"[\w-]+", re.ASCII)
_JUMP = re.compile(r"(?=[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]|[A-Z]{2}[a-z])")
"""A word has few of these, and a random string many."""
_SHORTEST_ID = 8
_FEWEST_JUMPS = 4
_WORD = re.compile(r"\w+(?:[:.-]\d+)*")
"""A time is one word, or `12:34` and `34:12` would be the same words in a new order."""


class Look(StrEnum):
    """Each value finishes the sentence "the difference looks like"."""

    TIME = "a time"
    DATE = "a date"
    ID = "an id"
    ORDER = "a new order"
    NUMBER = "a number"
    TEXT = "other text"
    DROPPED = "dropped messages"
    ADDED = "added tools"
    REMOVED = "removed tools"
    SETTING = "another setting"


_LOOKS = frozendict(id=Look.ID, hex=Look.ID, token=Look.ID, time=Look.TIME, date=Look.DATE, number=Look.NUMBER)


class Difference(NamedTuple):
    offset: int
    """Characters that the two texts share at their start."""
    look: Look
    is_json: bool = False
    is_of_blocks: bool = False
    """It is in which blocks or settings there are, and not in the text of one."""

    @classmethod
    def of_blocks(cls, look: Look) -> Difference:
        return cls(0, look, is_of_blocks=True)


def difference(old: str, new: str) -> Difference:
    offset = common_start(old, new)
    if _is_shuffled(old, new, offset):
        return Difference(offset, Look.ORDER, is_json=_is_in_json(new, offset))
    start = max(0, offset - _WINDOW)
    was, now = old[start : offset + _WINDOW], new[start : offset + _WINDOW]
    look = _look_of_values(was, now, offset - start)
    is_id = look is Look.TEXT and _are_random_strings(was, now, offset - start)
    return Difference(offset, Look.ID if is_id else look)


def _look_of_values(old: str, new: str, offset: int) -> Look:
    was, now = _match_at(_VALUES, old, offset), _match_at(_VALUES, new, offset)
    if was is None or now is None or was.start() != now.start():
        return Look.TEXT
    looks = {_LOOKS[str(value.lastgroup)] for value in (was, now)}
    # A short run of hexadecimal digits is now and then all decimal.
    is_id = Look.ID in looks and (len(looks) == 1 or len(was[0]) == len(now[0]))
    if not _agree_after(was, now) or not (is_id or len(looks) == 1):
        return Look.TEXT
    return Look.ID if is_id else looks.pop()


def _are_random_strings(old: str, new: str, offset: int) -> bool:
    was, now = _match_at(_RUN, old, offset), _match_at(_RUN, new, offset)
    if was is None or now is None or was.span() != now.span() or len(now[0]) < _SHORTEST_ID:
        return False
    jumps = sum(len(_JUMP.findall(run.string, offset, run.end())) for run in (was, now))
    return jumps >= _FEWEST_JUMPS and _agree_after(was, now)


def _agree_after(*values: re.Match[str]) -> bool:
    sequels = (value.string[value.end() : value.end() + _LONGEST_VALUE] for value in values)
    return len({_VALUES.sub("#", sequel)[:_AGREEMENT] for sequel in sequels}) == 1


def _match_at(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    """A value that has grown longer differs just past the end of the shorter one."""
    start = text.rfind(" ", 0, max(0, offset - _LONGEST_VALUE)) + 1
    found = next((each for each in pattern.finditer(text, start) if offset <= each.end()), None)
    return found if found and found.start() <= offset else None


def _is_shuffled(old: str, new: str, offset: int) -> bool:
    if len(old) != len(new):
        return False
    start, end = max(0, offset - _WINDOW), len(new) - common_end(old, new, offset) + _WINDOW
    if end - start > _LONGEST_SHUFFLE:
        return sorted(old.split("\n")) == sorted(new.split("\n"))
    return Counter(_WORD.findall(old[start:end])) == Counter(_WORD.findall(new[start:end]))


def _is_in_json(text: str, offset: int) -> bool:
    before = text[max(0, offset - 2000) : offset]
    return '":' in text[max(0, offset - _WINDOW) : offset + _WINDOW] and before.count("{") > before.count("}")
