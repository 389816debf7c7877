"""Clocks, and the ways of cutting one down to a date."""

import ast
from collections.abc import Callable

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import at_most_daily, formatted_clock, is_clock, printed, slowed
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import METHODS, MODELS, Method, method, model
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import MISSING, Missing, Native, Seq, Unknown, Value, known, number
from prefixlint.request import DAY, HOUR, MINUTE, Kind

_MOMENTS = (
    *("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.datetime.today", "django.utils.timezone.now"),
    *("arrow.now", "arrow.utcnow", "pendulum.now", "pandas.Timestamp.now", "pandas.Timestamp.utcnow"),
)
_DATES = ("datetime.date.today", "django.utils.timezone.localdate", "pendulum.today")
_SECONDS = ("time.time", "time.monotonic", "time.perf_counter", "time.process_time")
_NOW_BY_DEFAULT = ("time.localtime", "time.gmtime", "time.ctime", "time.asctime", "django.utils.timezone.localtime")
_FIELDS = {
    **dict.fromkeys(("year", "month", "day", "days", "tzinfo", "tm_year", "tm_mon", "tm_mday"), DAY),
    **dict.fromkeys(("tm_wday", "tm_yday", "tm_zone", "tm_isdst", "tm_gmtoff"), DAY),
    **dict.fromkeys(("hour", "tm_hour"), HOUR),
    **dict.fromkeys(("minute", "tm_min"), MINUTE),
}
_UNITS = {"days": DAY, "seconds": 1, "microseconds": 1e-6, "milliseconds": 1e-3, "minutes": MINUTE, "hours": HOUR}
"""In the order of `timedelta`'s parameters."""


def _clock(*, period: float = 0, unit: float = 0) -> Callable[[Call], Unknown]:
    def read(call: Call) -> Unknown:
        reading = call.place.changing(Kind.CLOCK)
        reading.unit = unit
        return slowed(reading, period) if period else reading

    return read


_now = _clock()
MODELS.update(dict.fromkeys(_MOMENTS, _now))
MODELS.update(dict.fromkeys(_DATES, _clock(period=DAY)))
MODELS.update(dict.fromkeys(_SECONDS, _clock(unit=1)))
MODELS.update(dict.fromkeys((name + "_ns" for name in _SECONDS), _clock(unit=1e-9)))


@model("email.utils.formatdate")
@model(*_NOW_BY_DEFAULT, "datetime.datetime.fromtimestamp", "datetime.datetime.utcfromtimestamp")
def _converted(call: Call) -> Value:
    moment = call.get(0)
    return _now(call) if moment is None else derived("moment", [moment], call.span)


@model("datetime.date.fromtimestamp")
def _date_of(call: Call) -> Value:
    return at_most_daily(call.derived())


@model("time.strftime")
def _time_strftime(call: Call) -> Value:
    moment = call.get(1, default=_now(call))
    return formatted_clock(moment, known(call.get(0))) if type(moment) is Unknown else call.derived()


@model("datetime.datetime.strftime")
def _unbound_strftime(call: Call) -> Value:
    moment = call.get(0)
    return formatted_clock(moment, known(call.get(1))) if type(moment) is Unknown else call.derived()


@method("clock", "strftime", "__format__")
def _strftime(moment: Unknown, call: Call) -> Value:
    return formatted_clock(moment, known(call.get(0, "format")))


@method("clock", "isoformat")
def _isoformat(moment: Unknown, call: Call) -> Value:
    precision = known(call.get(1, "timespec", call.text("auto")))
    return printed(moment, DAY if precision is None else _UNITS.get(precision, 0))


@method("clock", "partition", "rpartition")
def _partition(moment: Unknown, call: Call) -> Value:
    """Only a timestamp in its usual form can be taken apart. Any piece of another may be a date."""
    day, separator = at_most_daily(moment), call.get(0, "sep", call.text(" "))
    if any(origin.period for origin in moment.origins) or known(separator) not in {"T", " ", ".", "+"}:
        return day
    head, tail = (day, moment) if known(separator) in {"T", " "} else (moment, day)
    return Seq([head, separator, tail], "tuple")


@method("clock", "split", "rsplit")
def _split(moment: Unknown, call: Call) -> Value:
    pieces = _partition(moment, call)
    return Seq(pieces.items[::2]) if type(pieces) is Seq else pieces


@method("clock", "replace")
def _replace(moment: Unknown, call: Call) -> Value:
    """Each field that is pinned, from the smallest up, makes the period longer."""
    period = 0
    for name, longer in (("second", MINUTE), ("minute", HOUR), ("hour", DAY)):
        value = call.find(None, name)
        if value is MISSING:
            break
        if number(value) is None:
            return slowed(moment, max([period, *(origin.period for origin in getattr(value, "origins", ()))]))
        period = longer
    return slowed(moment, period)


@method("clock", "astimezone", "time", "timetz", "timetuple", "ctime", "to", "in_timezone", "to_iso8601_string")
def _same_moment(moment: Unknown, _call: Call) -> Value:
    return moment


@method("clock", "timestamp", "total_seconds")
def _seconds(moment: Unknown, _call: Call) -> Value:
    seconds = slowed(moment, 0)
    seconds.unit = 1
    return seconds


@method("clock field", "seconds")
def _whole_seconds(span: Unknown, call: Call) -> Value:
    return _seconds(span, call)


@method("clock", "date", "weekday", "isoweekday", "isocalendar", "toordinal", "tzname", "format", "floor")
def _day(moment: Unknown, _call: Call) -> Value:
    return at_most_daily(moment)


def _field(period: float) -> Method:
    def read(moment: Unknown, _call: Call) -> Value:
        field = slowed(moment, period)
        field.unit = period
        return field

    return read


METHODS.update({("clock field", name): _field(period) for name, period in _FIELDS.items()})


class Duration(Native):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def method_total_seconds(self, _call: Call) -> Value:
        return self.seconds

    def field_seconds(self, _place: Place) -> Value:
        return int(self.seconds % DAY)

    def field_days(self, _place: Place) -> Value:
        return int(self.seconds // DAY)

    def operate(self, operator: type[ast.operator], other: Value, place: Place, *, is_left: bool) -> Value | Missing:
        if type(other) is Unknown and operator in {ast.Add, ast.Sub}:
            return other if is_clock(other) else derived(f"{operator} {self.seconds}", [other], place.span)
        factor = number(other)
        return Duration(self.seconds * factor) if operator is ast.Mult and factor is not None else MISSING


def duration_of(call: Call) -> float | None:
    """The seconds that `timedelta` arguments come to."""
    given = [(number(call.get(index, name, 0)), unit) for index, (name, unit) in enumerate(_UNITS.items())]
    given.append((number(call.get(None, "weeks", 0)), 7 * DAY))
    return None if any(count is None for count, _ in given) else sum((count or 0) * unit for count, unit in given)


@model("datetime.timedelta")
def _timedelta(call: Call) -> Value:
    seconds = duration_of(call)
    return call.unknown() if seconds is None else Duration(seconds)


def seconds_in(value: Value) -> float | None:
    return value.seconds if isinstance(value, Duration) else number(value)
