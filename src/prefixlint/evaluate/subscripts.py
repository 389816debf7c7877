"""`value[index]`: reading, writing and deleting."""

import math
from copy import replace
from typing import NamedTuple

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import at_most_daily, cut_clock, is_clock
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import FIRST_ONLY, as_growing, is_history, items_of, rebuilt, sample, samples_of
from prefixlint.evaluate.mappings import look_up, put
from prefixlint.evaluate.symbols import derived, extend_name, member_of, slot_of, write_member
from prefixlint.evaluate.text import Masked, without
from prefixlint.evaluate.values import (
    MISSING,
    OVER_BUDGET,
    UNMODELLED,
    Dict,
    Function,
    Instance,
    Missing,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
)
from prefixlint.evaluate.windows import narrowed, note_cut
from prefixlint.request import Kind
lazy from prefixlint.evaluate.classes import Class

_TIMESTAMP_LENGTH = len("2027-01-05 12:30")


class Bounds(NamedTuple):
    lower: Value
    upper: Value
    step: Value

    def as_slice(self) -> slice | None:
        """The length of partly known text counts its unknown parts as `Masked` does."""
        ends = [end.default if type(end) is Unknown and end.type == "number" else end for end in self]
        return slice(*ends) if all(end is None or isinstance(end, int) for end in ends) and ends[2] != 0 else None


def get_item(owner: Value, index: Value, place: Place) -> Value:
    if type(owner) is Dict:
        return _dict_item(owner, index, place)
    if type(owner) is Unknown:
        return _unknown_item(owner, index, place)
    if type(owner) is Text and isinstance(index, int):
        return get_slice(owner, Bounds(index, index + 1 or None, None), place)
    if type(owner) is Class:
        return owner
    if isinstance(owner, Native) and (item := owner.item(index, place)) is not MISSING:
        return item
    if type(owner) is Instance and type(method := owner.cls.find("__getitem__")) is Function:
        return Call(place).invoke(method, owner, index)
    if type(owner) is Seq or (type(owner) is Instance and owner.cls.is_tuple):
        return _sequence_item(items_of(owner, place), index, place)
    return derived("item", [owner, index], place.span)


def _dict_item(owner: Dict, index: Value, place: Place) -> Value:
    value = look_up(owner, index, place)
    if value is not MISSING:
        return value
    if owner.factory is None:
        return place.fail("KeyError")
    value = Call(place).invoke(owner.factory)
    put(owner, index, value, place.span, place.run)
    return value


def _sequence_item(owner: Seq, index: Value, place: Place) -> Value:
    if not isinstance(index, int):
        return (
            replace(derived("item", [index], place.span), reason=UNMODELLED)
            if _is_plain(owner)
            else _any_item(owner, place)
        )
    if not -len(owner.items) <= index < len(owner.items):
        return place.fail("IndexError")
    item = owner.items[index]
    if owner.order and index % len(owner.items) >= owner.order_start and type(item) is Text:
        return derived("item", [owner], place.span)
    return item


def _is_plain(owner: Seq) -> bool:
    return not any(isinstance(item, (Dict, Instance, Function, Seq)) for item in owner.items)


def _any_item(owner: Seq, place: Place) -> Value:
    return owner.items[-1 - place.run.choices.pick(place.span, min(len(owner.items), 2))]


def _unknown_item(owner: Unknown, index: Value, place: Place) -> Value:
    if owner.type == "str":
        return derived("item", [owner, index], place.span, "str")
    if isinstance(index, int) and not (owner.members and index in owner.members):
        if is_clock(owner):
            return at_most_daily(owner)
        items = samples_of(owner, place).items
        return items[index] if -len(items) <= index < len(items) else sample(owner, index, place)
    return member_of(owner, slot_of(index))


def get_slice(owner: Value, bounds: Bounds, place: Place) -> Value:
    if type(owner) is Unknown and isinstance(bounds.lower, int) and bounds.lower < -budget.SAMPLES:
        owner = as_growing(owner, place)
    if type(owner) is Unknown and (is_history(owner) or (owner.samples and owner.type != "str")):
        owner = samples_of(owner, place)
    cut = bounds.as_slice()
    if type(owner) is Seq:
        return _sequence_slice(owner, cut, place) if cut else _unknown_slice(owner, bounds, place)
    if type(owner) is Text and cut:
        masked = Masked()
        text = masked.reveal(masked.hide(owner)[cut])
        return without(Kind.CLOCK, text) if 0 < (cut.stop or 0) < _TIMESTAMP_LENGTH else text
    if type(owner) is Unknown and is_clock(owner):
        if cut and not cut.start and cut.stop:
            return cut_clock(owner, cut.stop if cut.stop > 0 else math.inf)
        return at_most_daily(owner)
    if type(owner) is Unknown and cut:
        part = derived(f"slice {cut}", [owner], place.span, owner.type)
        part.name = extend_name(owner.name, FIRST_ONLY if cut.stop == 1 and not cut.start else "[:]")
        return part
    return _unknown_slice(owner, bounds, place)


def _sequence_slice(owner: Seq, cut: slice, place: Place) -> Seq:
    items = owner.items[narrowed(cut, owner, place)]
    if items and items[0] is not owner.items[0]:
        note_cut(owner, place)
    return rebuilt(owner, items, place, "tuple" if owner.kind == "tuple" else "list")


def _unknown_slice(owner: Value, bounds: Bounds, place: Place) -> Value:
    """With unknown ends, it cannot be said which of the changing parts are kept."""
    if type(owner) is Seq and bounds.lower is None:
        return rebuilt(owner, owner.items.copy(), place)
    result = derived("slice", [owner, *bounds], place.span, "str" if type(owner) is Text else "")
    result.origins = ()
    return result


def set_item(owner: Value, index: Value, value: Value, place: Place) -> None:
    if type(owner) is Unknown and isinstance(index, int):
        owner = samples_of(owner, place)
    if type(owner) is Dict:
        put(owner, index, value, place.span, place.run)
    elif type(owner) is Unknown:
        write_member(owner, slot_of(index), value, place.span)
    elif type(owner) is Seq:
        if isinstance(index, int) and -len(owner.items) <= index < len(owner.items):
            owner.items[index] = value
        else:
            owner.has_escaped = True
    elif type(owner) is Instance and type(method := owner.cls.find("__setitem__")) is Function:
        Call(place).invoke(method, owner, index, value)


def set_slice(owner: Value, bounds: Bounds, value: Value | Missing, place: Place) -> None:
    """Replace a slice of a list, or delete it if the value is `MISSING`."""
    sequence = samples_of(owner, place) if type(owner) is Unknown else owner
    if type(sequence) is not Seq:
        return
    cut = bounds.as_slice()
    if cut is None or cut.step:
        sequence.has_escaped = True
    elif value is MISSING:
        note_cut(sequence, place)
        del sequence.items[narrowed(cut, sequence, place)]
    else:
        added = items_of(value, place)
        if len(sequence.items) - len(sequence.items[cut]) + len(added.items) > budget.ITEMS:
            added = Seq([place.unknown(OVER_BUDGET)])
        if cut == slice(None):
            sequence.order, sequence.order_start = added.order, added.order_start
        sequence.items[cut] = added.items


def delete_item(owner: Value, index: Value, place: Place) -> None:
    if type(owner) is Dict:
        owner.items.pop(slot_of(index), None)
    elif isinstance(index, int):
        set_slice(owner, Bounds(index, index + 1 or None, None), MISSING, place)
    elif type(owner) is Unknown:
        write_member(owner, slot_of(index), None, place.span)
