"""The shortest time between two firings of a cron schedule."""

import re
from itertools import pairwise

from prefixlint.request import DAY, MINUTE

_RANGE = re.compile(r"(?:\*|(\d{1,2})(?:-(\d{1,2}))?)(?:/([1-9]\d?))?")
_ONE_DAY = re.compile(r"\w+")
_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0"}
_SHORTEST_MONTH = 28


def gap_of_line(line: str) -> float | None:
    match _NICKNAMES.get(line, line).split():
        case [minute, hour, day, _, weekday]:
            return gap_of_fields(minute, hour, day, weekday)
        case _:
            return None


def gap_of_fields(minute: str, hour: str, day: str, weekday: str) -> float | None:
    minutes, hours = _numbers(minute, 60), _numbers(hour, 24)
    times = sorted((60 * each_hour + each_minute) * MINUTE for each_hour in hours for each_minute in minutes)
    if not times:
        return None
    next_first = times[0] + _days_apart(day, weekday) * DAY
    return min(later - earlier for earlier, later in pairwise([*times, next_first]))


def _days_apart(day: str, weekday: str) -> int:
    if day == "*" and _ONE_DAY.fullmatch(weekday):
        return 7
    return _SHORTEST_MONTH if weekday == "*" and _ONE_DAY.fullmatch(day) else 1


def _numbers(field: str, count: int) -> set[int]:
    """Empty if the field cannot be read."""
    numbers: set[int] = set()
    for piece in field.split(","):
        if not (found := _RANGE.fullmatch(piece.strip())):
            return set()
        first, last, step = found.groups()
        is_single = first and not step
        end = int(last or (first if is_single else count - 1))
        numbers.update(range(int(first or 0), end + 1, int(step or 1)))
    return numbers
