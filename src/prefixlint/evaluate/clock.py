"""How long a value made from a clock stays the same."""

import ast
import re
from copy import replace

from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import Unknown, Value, derive_key, make_key, number
from prefixlint.request import DAY, HOUR, MINUTE, Kind

_PERIODS = {
    **dict.fromkeys("STXcrsf", 1),
    **dict.fromkeys("MR", MINUTE),
    **dict.fromkeys("HIkl", HOUR),
    **dict.fromkeys("pP", 12 * HOUR),
}
_DIRECTIVE = re.compile(r"%[-_0^#:]?(.)")
_PERIOD_BY_ISO_LENGTH = ((len("2027-01-05 "), DAY), (len("2027-01-05 12:"), HOUR), (len("2027-01-05 12:30:"), MINUTE))


def is_clock(value: Value) -> bool:
    return type(value) is Unknown and value.comes_from(Kind.CLOCK)


def slowed(value: Unknown, period: float) -> Unknown:
    """The value, cut down so that it changes at most once in a period."""
    origins = tuple(
        origin._replace(period=max(origin.period, period)) if origin.kind is Kind.CLOCK else origin
        for origin in value.origins
    )
    key = derive_key(("slowed", period), (value.key,))
    if origins and all(origin.is_daily for origin in origins):
        # Each reading of a date is the same value.
        key = make_key(value.span, *(origin.span for origin in origins))
    return Unknown(key, value.name, value.reason, value.span, origins, unit=value.unit)


def at_most_daily(value: Unknown) -> Unknown:
    """What is left after something that may have cut a clock down to a date."""
    return slowed(value, DAY)


def formatted_clock(value: Unknown, pattern: str | None) -> Unknown:
    if not is_clock(value) or (value.unit and pattern is not None and "%" not in pattern[:-1]):
        return value
    if pattern is None:
        return at_most_daily(value)
    return printed(value, min((_PERIODS.get(letter, DAY) for letter in _DIRECTIVE.findall(pattern)), default=DAY))


def printed(value: Unknown, period: float) -> Unknown:
    text = slowed(value, period)
    text.type = "str"
    return text


def cut_clock(value: Unknown, length: float) -> Unknown:
    """The first characters of an ISO timestamp."""
    return slowed(value, next((period for longest, period in _PERIOD_BY_ISO_LENGTH if length <= longest), 0))


def clock_arithmetic(operator: type[ast.operator], left: Value, right: Value, result: Unknown) -> Unknown:
    """Follow seconds through sums and scalings, since `//` sets a period."""
    clock, other = (left, right) if is_clock(left) else (right, left)
    assert isinstance(clock, Unknown)
    factor = number(other)
    if operator in {ast.Add, ast.Sub}:
        if operator is ast.Sub and type(right) is Unknown and right.parent is left and right.default:
            return slowed(clock, clock.unit * (number(right.default) or 0))
        return replace(result, unit=clock.unit)
    if factor is None or factor <= 0 or not clock.unit:
        return at_most_daily(result) if operator in {ast.FloorDiv, ast.Div} else result
    if operator is ast.Mult:
        return replace(result, unit=clock.unit / factor)
    if operator is ast.Mod:
        # Kept so that `t - t % n` can be told for what it is.
        return replace(result, unit=clock.unit, parent=clock, default=factor)
    scaled = replace(result, unit=clock.unit * factor)
    return slowed(scaled, scaled.unit) if operator is ast.FloorDiv else scaled


def whole_units(value: Unknown) -> Unknown:
    """`int(value)` or `round(value)`."""
    return slowed(value, value.unit) if is_clock(value) else derived("int", [value], value.span, "number")
