"""What iterating a value gives. A few sample items stand for a collection that cannot be seen."""

import ast

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.mappings import key_value
from prefixlint.evaluate.order import inherit_order, note_growth
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import derived, extend_name, slot_of
from prefixlint.evaluate.values import (
    HISTORY,
    MISSING,
    OVER_BUDGET,
    Dict,
    Function,
    Instance,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
    derive_key,
    is_new_each_pass,
    literal,
    make_key,
)
from prefixlint.request import NO_CALLER, Kind, Origin
lazy from prefixlint.evaluate.classes import Class
lazy from prefixlint.evaluate.records import fields_of, members_of

FIRST_ONLY = "[:1]"
"""Ends the name of an unknown that has just one item."""
_HISTORY_NAMES = ("messages", "msgs", "history", "conversation", "transcript", "turns")
_SYSTEM, _USER, _ASSISTANT = ("system",), ("user", "human"), ("assistant", "ai")
_HISTORY_SAMPLES = 3


def items_of(value: Value, place: Place) -> Seq:
    """The items as they would be iterated. The result must not be changed: it may be the value itself."""
    if type(value) is Seq:
        return _unordered(value, place) if value.kind == "set" else value
    if type(value) is Dict:
        keys = [key_value(value, slot) for slot in value.items]
        return Seq(keys, "keys", value.span, value.order, value.order_start)
    if type(value) is Unknown:
        return _sampled(value, place)
    if type(value) is Text and value.known is not None and len(value.known) <= budget.ITEMS:
        return Seq([literal(character, place.span) for character in value.known])
    if isinstance(value, Native) and (plain := value.plain()) is not MISSING:
        return items_of(plain, place)
    if type(value) is Class and value.is_enum:
        return Seq(members_of(value, place))
    if type(value) is Instance:
        if value.cls.is_tuple:
            return Seq(list(fields_of(value, place).items.values()), "tuple")
        method = value.cls.find("__iter__")
        if type(method) is Function and (iterator := Call(place).invoke(method, value)) is not value:
            return items_of(iterator, place)
    return Seq([]) if value is None else _sampled(derived("items", [value], place.span), place)


def _unordered(value: Seq, place: Place) -> Seq:
    """Strings hash differently in each process. Small numbers do not."""
    if len(value.items) <= 1 or all(map(_hashes_as_a_number, value.items)):
        return Seq(value.items)
    origin = place.origin(Kind.ORDER, fresh=False)
    return Seq(value.items, span=value.span, order=origin._replace(made_at=value.span))


def _hashes_as_a_number(item: Value) -> bool:
    if type(item) is Seq and item.kind == "tuple":
        return all(isinstance(inner, (int, float)) for inner in item.items)
    return (
        item is None or isinstance(item, (int, float)) or (type(item) is Instance and "IntEnum" in item.cls.base_names)
    )


def is_history(value: Unknown) -> bool:
    return value.type != "str" and value.name.removesuffix("()").lower().endswith(_HISTORY_NAMES)


def _sampled(value: Unknown, place: Place) -> Seq:
    if value.name.endswith(FIRST_ONLY):
        return Seq([sample(value, 0, place)])
    run = place.run
    run.samplings += 1
    samples = samples_of(value, place)
    if len(samples.items) >= run.sample_count:
        return samples
    more: list[Value] = [sample(value, index, place) for index in range(len(samples.items), run.sample_count)]
    return Seq(samples.items + more if run.sample_count > budget.SAMPLES else samples.items)


def samples_of(value: Unknown, place: Place) -> Seq:
    """The list that stands for an unknown from now on."""
    if value.samples is None:
        count = _HISTORY_SAMPLES + (value.reason == NO_CALLER) if is_history(value) else budget.SAMPLES
        value.samples = Seq([sample(value, index, place) for index in range(count)], span=value.span)
    return value.samples


def as_growing(value: Unknown, place: Place) -> Unknown:
    """The history that a client sends is the one that it sent before, and one exchange more."""
    if not (is_history(value) and value.origins and is_new_each_pass(value.key)) or value.samples:
        return value
    history = Unknown(make_key(value.name), value.name, HISTORY, value.span)
    count = _HISTORY_SAMPLES + 2 * place.run.entry_pass
    history.samples = Seq([sample(history, index, place) for index in range(count)], span=value.span)
    return history


def sample(collection: Unknown, index: int, place: Place) -> Unknown:
    name = extend_name(collection.name, "[]")
    origin = Origin(Kind.ITEM, collection.name, place.span, place.frame.scope, index, collection.key)
    origins = (*collection.origins[: budget.TRAIL_STEPS], origin)
    key = derive_key(index, (collection.key,))
    item = Unknown(key, name, collection.reason, collection.span, origins, parent=collection)
    item.annotation = _item_annotation(collection)
    if is_history(collection):
        turn = index - (collection.reason == NO_CALLER)
        item.roles = _SYSTEM if turn < 0 else _ASSISTANT if turn % 2 else _USER
        item.reason = HISTORY
    return item


def _item_annotation(collection: Unknown) -> tuple[ast.expr, Frame] | None:
    match collection.annotation:
        case (ast.Subscript(slice=ast.Name() | ast.Attribute() | ast.Subscript() as inner), frame):
            return inner, frame
        case _:
            return None


def append(sequence: Seq, item: Value, run: Run) -> None:
    if sequence.kind == "set" and slot_of(item) in map(slot_of, sequence.items):
        return
    if run.unordered:
        note_growth(sequence, run)
    sequence.items.append(item)


def distinct(items: list[Value]) -> list[Value]:
    return list({slot_of(item): item for item in items}.values())


def extend(sequence: Seq, iterable: Value, place: Place) -> None:
    added = items_of(iterable, place)
    if len(sequence.items) + len(added.items) > budget.ITEMS:
        added = Seq([place.unknown(OVER_BUDGET)])
    sequence.has_escaped |= added.has_escaped
    if sequence.kind == "set":
        sequence.items = distinct([*sequence.items, *added.items])
    elif added.items:
        note_growth(sequence, place.run)
        inherit_order(sequence, added)
        sequence.items += added.items


def collected(iterable: Value, place: Place, kind: str = "list") -> Seq:
    """A new sequence of the same items."""
    sequence = Seq([], kind, place.span)
    extend(sequence, iterable, place)
    return sequence


def rebuilt(source: Seq, items: list[Value], place: Place, kind: str = "list") -> Seq:
    """A new sequence whose order follows another's."""
    order = source.order if len(items) > 1 else None
    start = source.order_start if len(items) == len(source.items) else 0
    return Seq(items, kind, place.span, order, start, has_escaped=source.has_escaped)
