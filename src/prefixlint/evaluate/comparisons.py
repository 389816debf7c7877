"""Comparisons and type tests. One that cannot be answered gives an unknown that says what it claims."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.clock import is_clock
from prefixlint.evaluate.decisions import known_truth, settled
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import is_table
from prefixlint.evaluate.symbols import derived, is_symbolic, key_of, slot_of
from prefixlint.evaluate.values import (
    MISSING,
    Claim,
    Dict,
    Function,
    Instance,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
    known,
    number,
)
from prefixlint.request import Kind

_ORDERINGS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_ROLE_WORDS = ("system", "developer", "user", "human", "assistant", "ai", "tool", "function", "image")
_SEQUENCE_TYPES = {"list": {"list", "MutableSequence"}, "tuple": {"tuple"}, "set": {"set", "frozenset", "Set"}}


def claim(test: str, subject: Value, other: Value, place: Place, *, usually: bool | None = None) -> Unknown:
    result = derived(test, [subject, other], place.span)
    # A test of the time has two answers, and may well give the same one for months.
    result.origins = tuple(origin for origin in result.origins if origin.kind not in {Kind.ORDER, Kind.CLOCK})
    result.claim = Claim(test, subject, other)
    if usually is not None:
        result.default = usually
    return result


def negation(value: Value, place: Place) -> Value:
    outcome = known_truth(value)
    if outcome is not None:
        return not outcome
    asserted = value.claim if type(value) is Unknown and value.claim else Claim("truth", value)
    result = derived("not", [value], place.span)
    result.key, result.claim = key_of(value), asserted._replace(is_negated=not asserted.is_negated)
    if type(value) is Unknown:
        result.default = value.default
    return result


def compare(op: type[ast.cmpop], left: Value, right: Value, place: Place) -> Value:
    if op in _ORDERINGS:
        return _ordering(op, left, right, place)
    if (op is ast.Is or op is ast.IsNot) and isinstance(left, (Seq, Dict)) and isinstance(right, (Seq, Dict)):
        return (left is right) == (op is ast.Is)
    is_membership = op is ast.In or op is ast.NotIn
    result = membership(left, right, place) if is_membership else equality(left, right, place)
    return negation(result, place) if op is ast.NotEq or op is ast.IsNot or op is ast.NotIn else result


def _ordering(op: type[ast.cmpop], left: Value, right: Value, place: Place) -> Value:
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        return _ORDERINGS[op](left, right)
    if known(left) is not None and known(right) is not None:
        return _ORDERINGS[op](known(left), known(right))
    if _is_set(left) and _is_set(right) and None not in (sides := (members(left), members(right))):
        return _ORDERINGS[op](*sides)
    is_greater = op is ast.Gt or op is ast.GtE
    if isinstance(left, (int, float)):
        left, right, is_greater = right, left, not is_greater
    exceeds = claim("exceeds", left, right, place)
    return exceeds if is_greater else negation(exceeds, place)


def _is_set(value: Value) -> bool:
    return type(value) is Seq and value.kind == "set"


def members(value: Value) -> set[str | float] | None:
    """The items of a collection, if each is a known string or a number and none can have been added unseen."""
    if type(value) is not Seq or value.has_escaped:
        return None
    items = {known(item) if type(item) is Text else number(item) for item in value.items}
    return None if None in items else {item for item in items if item is not None}


def _same_contents(left: Seq | Dict, right: Seq | Dict) -> bool:
    if isinstance(left, Dict) and isinstance(right, Dict):
        return left.items.keys() == right.items.keys() and all(
            key_of(item) == key_of(right.items[slot]) for slot, item in left.items.items()
        )
    if isinstance(left, Seq) and isinstance(right, Seq) and _is_set(left):
        return set(map(slot_of, left.items)) == set(map(slot_of, right.items))
    return key_of(left) == key_of(right)


def _plain(value: Value) -> Value:
    if type(value) is Instance and value.cls.is_enum and value.cls.is_text:
        return value.fields.get("value")
    return plain if isinstance(value, Native) and (plain := value.plain()) is not MISSING else value


def _is_open(value: Value) -> bool:
    return type(value) is Unknown or (type(value) is Text and value.known is None)


def equality(left: Value, right: Value, place: Place) -> Value:
    if left is right:
        return True
    left, right = _plain(left), _plain(right)
    if _is_open(right) and not _is_open(left):
        left, right = right, left
    if not _is_open(left):
        if isinstance(left, (Seq, Dict)) and isinstance(right, (Seq, Dict)) and type(left) is type(right):
            return _same_contents(left, right)
        is_equal = slot_of(left) == slot_of(right)
        return _of_a_default(left, right, place) if not is_equal and type(left) is type(right) is Text else is_equal
    if key_of(left) == key_of(right):
        return True
    if type(left) is Text:
        is_too_long = sum(len(part.text or "") for part in left.parts) > len(known(right) or "")
        is_unlike = not _is_open(right) and (type(right) is not Text or is_too_long)
        return False if is_unlike else claim("equals", left, right, place, usually=False)
    assert isinstance(left, Unknown)
    return _unknown_equality(left, right, place)


def _of_a_default(left: Text, right: Text, place: Place) -> Value:
    """Two strings differ, unless one is only a parameter's default. A marker may stand behind such a setting."""
    assumed = place.run.assumed
    is_assumed = any(step.span in assumed for text in (left, right) for part in text.parts for step in part.trail[:1])
    return claim("other", left, right, place, usually=False) if is_assumed else False


def _unknown_equality(left: Unknown, right: Value, place: Place) -> Value:
    if right is None:
        is_list = left.samples is not None and left.samples.kind == "list"
        return False if left.type or is_list or (left.is_external and not left.made_by) else _is_none(left, place)
    if left.roles and not _is_open(right):
        role = known(right.fields.get("name") if type(right) is Instance else right)
        return role is not None and role.lower() in left.roles
    if isinstance(right, bool):
        return negation(negation(left, place), place) if right else negation(left, place)
    if type(right) is Unknown and left.is_external and right.is_external and not (left.made_by or right.made_by):
        return False
    if type(right) is Unknown and "object()" in {left.name, right.name} and (left.origins or right.origins):
        return False  # A sentinel is never what a clock, a user or a model gives.
    usually = None if left.default is MISSING else key_of(left.default) == key_of(right)
    if type(right) is Unknown and all(o.is_daily for o in left.origins) and is_clock(left) and is_clock(right):
        usually = True  # The day is the same from one request to the next.
    return claim("equals", left, right, place, usually=usually)


def _is_none(value: Unknown, place: Place) -> Unknown:
    return claim("none", value, None, place, usually=None if value.default is MISSING else value.default is None)


def membership(item: Value, container: Value, place: Place) -> Value:
    item, container = _plain(settled(item, place.run)), _plain(container)
    if type(container) is Text:
        needle = known(item)
        if needle is not None and any(needle in (part.text or "") for part in container.parts):
            return True
        if needle is not None and container.known is not None:
            return needle in container.known
        has_text = known_truth(container) and needle is not None
        return claim("contains", container, item, place, usually=False if has_text else None)
    if type(container) is Instance and type(method := container.cls.find("__contains__")) is Function:
        return Call(place).invoke(method, container, item)
    if type(container) is Unknown and container.written and slot_of(item) in container.written:
        return (container.members or {}).get(slot_of(item)) is not None
    if isinstance(container, (Seq, Dict)):
        return _in_collection(item, container, place)
    return claim("contains", container, item, place)


def _in_collection(item: Value, container: Seq | Dict, place: Place) -> Value:
    slot = slot_of(item)
    slots = container.items if isinstance(container, Dict) else [slot_of(_plain(each)) for each in container.items]
    if slot in slots:
        return True
    if type(item) is Unknown and item.roles:
        return any(role in slots for role in item.roles)
    if isinstance(container, Dict):
        is_open = container.rest is not None or (is_symbolic(slot) and is_table(container))
    else:
        # Two unknowns that are not the same one are taken to differ, as a check for duplicates expects.
        is_open = any(is_symbolic(other) != is_symbolic(slot) for other in slots)
    is_unlikely = not is_symbolic(slot) and not all(map(is_symbolic, slots))
    return claim("other", container, item, place, usually=False if is_unlikely else None) if is_open else False


def is_instance(value: Value, types: Value, place: Place) -> Value:
    options = types.items if type(types) is Seq else [types]
    value = _plain(value) if type(value) is Instance else value
    if type(value) is Unknown:
        return _unknown_is_instance(value, options, place)
    answers = [_has_type(value, option) for option in options]
    if any(answers):
        return True
    return claim("other", value, types, place) if None in answers else False


def _type_name(option: Value) -> str:
    return option.name.rpartition(".")[2] if isinstance(option, (Unknown, Class)) else ""


def _has_type(value: Value, option: Value) -> bool | None:
    name = _type_name(option)
    if type(value) is Instance:
        if type(option) is Class:
            return option in value.cls.mro
        if any(base.rpartition(".")[2] == name for base in value.cls.external_bases):
            return True
        return (name == "BaseModel" and value.cls.is_record) if name else None
    if isinstance(value, Native):
        return name in getattr(value, "type_names", ())
    return name in _builtin_types(value)


def _builtin_types(value: Value) -> set[str]:
    match value:
        case Text():
            return {"str", "Sequence", "Iterable"}
        case Seq(kind=kind):
            return _SEQUENCE_TYPES.get(kind, {kind}) | {"Iterable", "Collection", "" if kind == "set" else "Sequence"}
        case Dict():
            return {"dict", "Mapping", "MutableMapping", "Iterable"}
        case bool():
            return {"bool", "int"}
        case int() | float() | None:
            return {type(value).__name__}
        case _:
            return {"Callable", "type" if type(value) is Class else "FunctionType"}


def _unknown_is_instance(value: Unknown, options: list[Value], place: Place) -> Value:
    names = [_type_name(option) for option in options]
    if value.type in {"str", "list", "dict"}:
        return value.type in names or any(name in {"Sequence", "Mapping", "Iterable"} for name in names)
    if is_clock(value):
        return not {"int", "float"}.isdisjoint(names) if value.unit else not {"datetime", "date"}.isdisjoint(names)
    if value.origins and value.name.endswith("uuid4()"):
        return "UUID" in names
    if value.roles:
        words = [word for name in names for word in _ROLE_WORDS if name.lower().startswith(word)]
        if words:
            return any(word in value.roles for word in words)
        if {"str", "list", "tuple"}.issuperset(names):
            return False
    return claim("type", value, Seq(options, "tuple"), place)
