"""Filling in templates: `%`, `str.format` and anything else with placeholders."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from string import Formatter

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import look_up
from prefixlint.evaluate.printing import converted, formatted, to_text
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.text import concatenate, filled_in, position_in
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Dict, Seq, Text, Value, known, literal
from prefixlint.request import Part
lazy from prefixlint.evaluate.attributes import get_attribute
lazy from prefixlint.evaluate.subscripts import get_item

_PERCENT = re.compile(r"%(?:\((?P<name>[^()]*)\))?(?P<spec>[-+ #0]*+\d*(?:\.\d+)?)(?P<kind>[a-zA-Z%])")
_BRACES = re.compile(r"\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}")
_PART_WEIGHT = budget.TEXT_LENGTH // budget.ITEMS
_ACCESSOR = re.compile(r"\.(\w+)|\[([^\[\]]*)\]")


def substitute(template: Text, pattern: re.Pattern[str], fill: Callable[[re.Match[str]], Text], place: Place) -> Text:
    """Replace each match in the known parts of a template."""
    made = 0

    def pieces(part: Part) -> Iterator[Text]:
        nonlocal made
        text, done = part.text or "", 0
        for match in pattern.finditer(text):
            if made > budget.TEXT_LENGTH:
                yield to_text(place.unknown(OVER_BUDGET), place)
                return
            place.run.steps += 1
            yield _piece(part, text[done : match.start()])
            value = fill(match)
            made += sum(_PART_WEIGHT + len(each.text or "") for each in value.parts) or _PART_WEIGHT
            yield value if value.known is not None else filled_in(value, position_in(part, match.start()))
            done = match.end()
        yield _piece(part, text[done:])

    return concatenate(
        (piece for part in template.parts for piece in (pieces(part) if part.is_fixed else [Text((part,), None)])),
        place,
    )


def _piece(part: Part, text: str) -> Text:
    return Text((Part(text, part.trail),), text)


def percent_format(template: Text, operand: Value, place: Place) -> Text:
    values = iter(operand.items if type(operand) is Seq and operand.kind == "tuple" else [operand])

    def fill(match: re.Match[str]) -> Text:
        if match["kind"] == "%":
            return literal("%")
        if match["name"] is not None:
            value = get_item(operand, literal(match["name"]), place)
        else:
            value = next(values, derived("item", [operand], place.span))
        spec, kind = match["spec"], match["kind"]
        value = converted(value, kind, place)
        if spec.startswith("-"):
            spec = "<" + spec[1:]
        elif spec and known(value) is not None:
            spec = ">" + spec
        if isinstance(value, (int, float)):
            return formatted(value, spec + ("d" if kind == "i" else kind), place)
        is_cut = kind == "s" and "." in spec
        return formatted(value, spec, place) if is_cut or known(value) is not None else to_text(value, place)

    return substitute(template, _PERCENT, fill, place)


def brace_format(template: Text, args: list[Value], names: Value, place: Place) -> Text:
    numbers = count()

    def fill(match: re.Match[str]) -> Text:
        if match[1] is None:
            return literal(match[0][0])
        try:
            _, field, spec, conversion = next(iter(Formatter().parse(match[0])))
        except ValueError:
            return literal(match[0])
        value = _field(field or "", args, names, numbers, place)
        return formatted(converted(value, conversion, place), None if "{" in (spec or "") else spec or "", place)

    return substitute(template, _BRACES, fill, place)


def _field(field: str, args: list[Value], names: Value, numbers: Iterator[int], place: Place) -> Value:
    name = re.split(r"[.\[]", field)[0]
    if not name or name.isdecimal():
        index = int(name[:9]) if name else next(numbers)
        value = args[index] if index < len(args) else place.unknown()
    elif type(names) is Dict:
        found = look_up(names, literal(name), place)
        value = place.unknown(name=name) if found is MISSING else found
    else:
        value = get_item(names, literal(name), place)
    for attribute, key in _ACCESSOR.findall(field):
        if attribute:
            value = get_attribute(value, attribute, place)
        else:
            value = get_item(value, int(key[:9]) if key.isdecimal() else literal(key), place)
    return value
