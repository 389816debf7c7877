"""How values turn into text: `str`, `repr`, `format` and JSON."""

import json
from collections.abc import Callable, Hashable

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import formatted_clock
from prefixlint.evaluate.decisions import settled
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.order import order_part, order_shows
from prefixlint.evaluate.symbols import derived, key_of
from prefixlint.evaluate.text import from_parts, unknown_part
from prefixlint.evaluate.values import (
    MISSING,
    OVER_BUDGET,
    UNMODELLED,
    Dict,
    Function,
    Instance,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
    known,
    literal,
)
from prefixlint.request import Kind, Part
from prefixlint.span import Span, Step
lazy from prefixlint.evaluate.iteration import items_of
lazy from prefixlint.evaluate.mappings import key_value
lazy from prefixlint.evaluate.records import shown_fields

_WIDEST = 6
"""Digits in a format's width or precision."""


def to_text(value: Value, place: Place) -> Text:
    if type(value) is Text:
        return value
    if isinstance(value, Native) and (plain := value.plain()) is not MISSING:
        return to_text(plain, place)
    if type(value) is Unknown:
        if type(equal := settled(value, place.run)) is Text:
            return Text((unknown_part(value, place.span, place.frame.scope),), None) if value.origins else equal
        return Text((unknown_part(value, place.span, place.frame.scope),), None)
    if type(value) is Instance:
        if type(printer := value.cls.find("__str__")) is Function:
            return to_text(Call(place).invoke(printer, value), place)
        if value.cls.is_enum and value.cls.base_names == {"Enum"} and (name := known(value.fields.get("name"))):
            return literal(f"{value.cls.name}.{name}", place.span)
        if value.cls.is_enum:
            return to_text(value.fields.get("value"), place)
    return Printer(place).text(value)


def formatted(value: Value, spec: str | None, place: Place) -> Text:
    """`format(value, spec)`. The spec is None when it is unknown."""
    if type(value) is Instance and type(printer := value.cls.find("__format__")) is Function:
        return to_text(Call(place).invoke(printer, value, literal(spec or "")), place)
    if spec == "":
        return to_text(value, place)
    if type(value) is Unknown:
        return to_text(formatted_clock(value, spec), place)
    plain = value.known if type(value) is Text else value
    if spec is not None and isinstance(plain, (str, int, float)) and sum(map(str.isdigit, spec)) <= _WIDEST:
        try:
            return literal(format(plain, spec), place.span)
        except ValueError, OverflowError:
            pass
    return to_text(value if type(value) is Text else derived("format", [value], place.span), place)


def converted(value: Value, conversion: str | None, place: Place) -> Value:
    """`!r`, `!a` or `!s` in a template."""
    if conversion in {"r", "a"}:
        text = Printer(place).text(value)
        if conversion == "a" and text.known:
            return literal(text.known.encode("ascii", "backslashreplace").decode(), place.span)
        return text
    return to_text(value, place) if conversion == "s" and type(value) is not Unknown else value


def _prints_its_address(value: Value) -> bool:
    if type(value) is not Instance:
        return type(value) is Function and not getattr(value.node, "decorator_list", None)
    cls = value.cls
    return not (value.is_stand_in or cls.external_bases or any(each.node.decorator_list for each in cls.mro))


def _rank(slot: Hashable) -> tuple[float, str]:
    return slot if isinstance(slot, (int, float)) else 0, slot if isinstance(slot, str) else ""


class Printer:
    """Prints containers as `repr` does, or as JSON. The punctuation is near enough to count tokens by."""

    def __init__(
        self,
        place: Place,
        *,
        as_json: bool = False,
        sort_keys: bool = False,
        convert: Callable[[Value], Value] | None = None,
        skip: Hashable = MISSING,
        span: Span | None = None,
    ) -> None:
        self.place = place
        self.as_json = as_json
        self.sort_keys = sort_keys
        self.convert = convert
        """JSON's `default`."""
        self.skip = skip
        """A key to leave out of each mapping."""
        self.indent: str | None = None
        self.separators = ", ", ": "
        self.ensure_ascii = False
        self.has_escaped = False
        self.has_unsorted_keys = False
        self._parts: list[Part] = []
        self._pending: list[str] = []
        self._span = span or place.span
        self._trail = (Step(self._span),)
        self._room = budget.PRINTED_VALUES

    def text(self, value: Value) -> Text:
        self._print(value, 0)
        self._add()
        self.place.run.steps += (budget.PRINTED_VALUES - max(self._room, 0)) // budget.VALUES_PER_STEP
        return from_parts(self._parts)

    def _add(self, *parts: Part) -> None:
        if self._pending:
            self._parts.append(Part("".join(self._pending), self._trail))
            self._pending.clear()
        self._parts += (part._replace(is_json=True) if self.as_json and part.origins else part for part in parts)

    def _print(self, value: Value, depth: int) -> None:
        self._room -= 1
        if self._room < 0 or depth > budget.NESTING:
            if not self._parts or self._parts[-1].reason != OVER_BUDGET:
                self._add(Part(None, self._trail, reason=OVER_BUDGET))
        elif type(value) is Text:
            self._print_text(value)
        elif value is None or isinstance(value, (int, float)):
            self._pending.append(json.dumps(value) if self.as_json else repr(value))
        elif type(value) is Unknown:
            self._add(*(part._replace(trail=self._trail) for part in to_text(value, self.place).parts))
        elif type(value) is Dict:
            self._print_mapping(value, depth)
        elif type(value) is Seq and (value.kind != "set" or not self.convert):
            self._print_sequence(value, depth)
        elif self.convert:
            self._print(self.convert(value), depth + 1)
        elif type(value) is Instance and not self.as_json and type(show := value.cls.find("__repr__")) is Function:
            self._add(*to_text(Call(self.place).invoke(show, value), self.place).parts)
        elif type(value) is Instance and value.cls.is_record:
            self._print_record(value, depth)
        elif not self.as_json and _prints_its_address(value):
            self._print(self.place.changing(Kind.PROCESS, fresh=False), depth)
        elif isinstance(value, Native) and (plain := value.plain()) is not MISSING:
            self._print(plain, depth + 1)
        else:
            name = value.cls.name if type(value) is Instance else getattr(value, "name", "")
            self._add(Part(None, self._trail, key_of(literal(str(name))), name=str(name), reason=UNMODELLED))

    def _print_text(self, value: Text) -> None:
        if value.known is not None:
            self._pending.append(self._quote(value.known))
            return
        quote = '"' if self.as_json else "'"
        self._pending.append(quote)
        self._add(*(p._replace(text=self._quote(p.text)[1:-1]) if p.text else p for p in value.parts))
        self._pending.append(quote)

    def _quote(self, string: str) -> str:
        self._room -= len(string) * budget.PRINTED_VALUES // budget.TEXT_LENGTH
        return json.dumps(string, ensure_ascii=self.ensure_ascii) if self.as_json else repr(string)

    def _print_sequence(self, value: Seq, depth: int) -> None:
        sequence = items_of(value, self.place)
        self.has_escaped |= value.has_escaped
        brackets = "[]" if self.as_json else {"tuple": "()", "set": "{}"}.get(value.kind, "[]")
        if brackets == "{}" and not value.items:
            self._pending.append("set()")
            return
        self._pending.append(brackets[0])
        if sequence.order and order_shows(sequence):
            self._add(order_part(sequence.order, self._span))
        for index, item in enumerate(sequence.items):
            self._separate(index, depth + 1)
            self._print(item, depth + 1)
            if self._room < 0:
                break
        if brackets == "()" and len(sequence.items) == 1:
            self._pending.append(",")
        self._close(brackets[1], depth, is_empty=not sequence.items)

    def _print_mapping(self, value: Dict, depth: int) -> None:
        self.has_escaped |= value.has_escaped
        slots = [slot for slot in value.items if slot != self.skip]
        self._pending.append("{")
        if self.sort_keys:
            slots.sort(key=_rank)
        elif value.order:
            self._add(order_part(value.order, self._span))
        self.has_unsorted_keys |= len(slots) > 1 and not self.sort_keys
        for index, slot in enumerate(slots):
            self._separate(index, depth + 1)
            if isinstance(slot, str):
                self._pending.append(self._quote(slot))
            else:
                key = key_value(value, slot)
                self._print(to_text(key, self.place) if self.as_json else key, depth + 1)
            self._pending.append(self.separators[1])
            self._print(value.items[slot], depth + 1)
        if value.rest:
            self._print(value.rest, depth + 1)
        self._close("}", depth, is_empty=not slots)

    def _print_record(self, value: Instance, depth: int) -> None:
        fields = shown_fields(value, "exclude" if self.as_json else "repr", self.place)
        if self.as_json:
            self._print_mapping(fields, depth)
            return
        self._pending.append(f"{value.cls.name}(")
        for index, (name, field) in enumerate(fields.items.items()):
            self._pending.append(f"{', ' * bool(index)}{name}=")
            self._print(field, depth + 1)
        self._pending.append(")")

    def _separate(self, index: int, depth: int) -> None:
        if index:
            self._pending.append(self.separators[0])
        if self.indent is not None:
            self._pending.append("\n" + self.indent * depth)

    def _close(self, bracket: str, depth: int, *, is_empty: bool) -> None:
        if not is_empty:
            self._separate(0, depth)
        self._pending.append(bracket)
