"""Reading and writing dicts, whose keys may be unknown."""

from collections.abc import Hashable, Mapping

from prefixlint.evaluate.decisions import note_setting, settled
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.order import inherit_order, note_growth
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import is_symbolic, member_of, slot_of
from prefixlint.evaluate.values import MISSING, Dict, Instance, Missing, Seq, Unknown, Value, literal
from prefixlint.span import Span
lazy from prefixlint.evaluate.iteration import items_of
lazy from prefixlint.evaluate.records import fields_of

_WORTH_TRYING = 4
"""Entries of one table that get a run of their own."""


def dict_of(entries: Mapping[str, Value], span: Span) -> Dict:
    return Dict(dict(entries.items()), dict.fromkeys(entries, span), span)


def key_value(mapping: Dict, slot: Hashable) -> Value:
    """The key that is filed under a slot."""
    if mapping.symbols and slot in mapping.symbols:
        return mapping.symbols[slot]
    if isinstance(slot, str):
        return literal(slot, mapping.spans.get(slot))
    return slot if isinstance(slot, (int, float)) else None


def put(mapping: Dict, key: Value, value: Value, span: Span, run: Run) -> None:
    slot = slot_of(key)
    if run.unordered and slot not in mapping.items:
        note_growth(mapping, run)
    if type(slot) is tuple:
        mapping.symbols = mapping.symbols or {}
        mapping.symbols.setdefault(slot, key)
    mapping.items[slot] = value
    mapping.spans[slot] = span


def look_up(mapping: Dict, key: Value, place: Place) -> Value | Missing:
    slot = slot_of(key)
    value = mapping.items.get(slot, MISSING)
    if value is not MISSING:
        return value
    if mapping.rest is not None:
        return member_of(mapping.rest, slot)
    if is_symbolic(slot) and mapping.items:
        return _any_entry(mapping, key, place)
    return MISSING


def is_table(mapping: Dict) -> bool:
    """Whether all its keys are known, so that an unknown key presumably is one of them."""
    return bool(mapping.items) and not any(map(is_symbolic, mapping.symbols or ()))


def _any_entry(mapping: Dict, key: Value, place: Place) -> Value | Missing:
    run = place.run
    if (decided := settled(key, run)) is not key:
        return mapping.items.get(slot_of(decided), MISSING)
    if not is_table(mapping):
        return MISSING
    slots = list(mapping.items)
    if type(key) is Unknown and key.roles:
        return next((mapping.items[slot] for slot in slots if slot in key.roles), MISSING)
    slots.sort(key=lambda slot: not _leads_on(mapping.items[slot], run))
    slot = slots[run.choices.pick(place.span, min(len(slots), _WORTH_TRYING))]
    if type(key) is Unknown:
        run.equal[key.key] = key_value(mapping, slot)
        note_setting(key, (key.key, slot), run)
    return mapping.items[slot]


def _leads_on(value: Value, run: Run) -> bool:
    """Whether an entry of a registry is a class or a function on the road."""
    owner = value.cls if type(value) is Instance else value
    node = getattr(owner, "node", None)
    return node in run.route.targets or getattr(node, "name", "").encode() in run.route.class_names


def update(mapping: Dict, other: Value, place: Place) -> None:
    if type(other) is Instance and other.cls.is_record:
        other = fields_of(other, place)
    if type(other) is Dict:
        if other.items.keys() - mapping.items.keys():
            note_growth(mapping, place.run)
            inherit_order(mapping, other)
        mapping.items.update(other.items)
        mapping.spans.update(other.spans)
        if other.symbols:
            mapping.symbols = other.symbols | (mapping.symbols or {})
        mapping.rest = other.rest or mapping.rest
        mapping.has_escaped |= other.has_escaped
    elif type(other) is Seq:
        _add_pairs(mapping, items_of(other, place), place)
    elif type(other) is Unknown:
        mapping.rest = other
        for name, span in (other.written or {}).items():
            mapping.items[name], mapping.spans[name] = member_of(other, name), span
    elif other is not None:
        mapping.rest = place.unknown()


def _add_pairs(mapping: Dict, pairs: Seq, place: Place) -> None:
    inherit_order(mapping, pairs)
    for pair in pairs.items:
        match pair:
            case Seq([key, value]):
                put(mapping, key, value, place.span, place.run)
            case Unknown():
                put(mapping, member_of(pair, 0), member_of(pair, 1), place.span, place.run)
            case _:
                mapping.rest = place.unknown()


def copied(mapping: Value, place: Place) -> Dict:
    copy = Dict(span=mapping.span if type(mapping) is Dict else place.span)
    update(copy, mapping, place)
    return copy


def entry(mapping: Value | Missing, name: str) -> Value | Missing:
    """What a dict, or an unknown that was written to, surely holds under a name."""
    if type(mapping) is Dict:
        return mapping.items.get(name, MISSING)
    if type(mapping) is Unknown and mapping.written and name in mapping.written:
        return member_of(mapping, name)
    return MISSING
