"""Making dicts, and their methods."""

import ast

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.copies import shallow_copy
from prefixlint.evaluate.iteration import items_of, rebuilt
from prefixlint.evaluate.mappings import copied, dict_of, key_value, look_up, put, update
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.order import inherit_order
from prefixlint.evaluate.registry import method, model
from prefixlint.evaluate.subscripts import Bounds, get_item, get_slice
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.values import MISSING, Builtin, Dict, Seq, Unknown, Value
from prefixlint.libraries.sorting import sorted_copy

_ZERO = Builtin(lambda _: 0)
"""The factory of a `Counter`, by which it is told from other dicts."""


@model("dict", "frozendict", "collections.OrderedDict")
def new_dict(call: Call) -> Dict:
    mapping = copied(call.get(0), call.place)
    update(mapping, call.keywords, call.place)
    return mapping


@model("collections.ChainMap")
def _chain_map(call: Call) -> Value:
    mapping = Dict(span=call.span)
    for layer in reversed(call.args):
        update(mapping, layer, call.place)
    return mapping


@model("collections.defaultdict")
def _defaultdict(call: Call) -> Value:
    mapping = copied(call.get(1), call.place)
    mapping.factory = call.get(0)
    return mapping


@model("collections.Counter")
def _counter(call: Call) -> Value:
    if type(call.get(0)) is Unknown:
        return call.unknown()
    counts = Dict(span=call.span, factory=_ZERO)
    _update(counts, call)
    return counts


def _count(counts: Dict, given: Value, call: Call) -> None:
    keys = items_of(given, call.place)
    inherit_order(counts, keys)
    for key in keys.items:
        more = given.items[slot_of(key)] if type(given) is Dict else 1
        put(counts, key, operate(ast.Add, counts.items.get(slot_of(key), 0), more, call.place), call.span, call.run)


@method("dict", "most_common")
def _most_common(counts: Dict, call: Call) -> Value:
    count = Builtin(lambda pair: get_item(pair.get(0), 1, call.place))
    by_count = Call(call.place, [], dict_of({"key": count, "reverse": True}, call.span))
    pairs = items_of(_items(counts, call), call.place)
    return get_slice(sorted_copy(pairs, by_count), Bounds(None, call.get(0, "n"), None), call.place)


@model("dict.fromkeys", "collections.OrderedDict.fromkeys")
def _fromkeys(call: Call) -> Value:
    keys = items_of(call.get(0), call.place)
    pairs: list[Value] = [Seq([key, call.get(1)]) for key in keys.items]
    return copied(rebuilt(keys, pairs, call.place), call.place)


@method("dict", "get")
def _get(mapping: Dict, call: Call) -> Value:
    value = look_up(mapping, call.get(0), call.place)
    default = call.get(1, "default")
    is_only_possible = type(value) is Unknown and mapping.rest and value.parent is mapping.rest and not value.origins
    return default if value is MISSING or (is_only_possible and default) else value


@method("dict", "pop", "__delitem__")
def _pop(mapping: Dict, call: Call) -> Value:
    if call.find(1) is MISSING and look_up(mapping, call.get(0), call.place) is MISSING:
        return call.place.fail("KeyError")
    value = _get(mapping, call)
    mapping.items.pop(slot_of(call.get(0)), None)
    return value


@method("dict", "popitem")
def _popitem(mapping: Dict, call: Call) -> Value:
    if not mapping.items:
        return call.unknown()
    slot = list(mapping.items)[0 if call.get(0, "last") is False else -1]
    return Seq([key_value(mapping, slot), mapping.items.pop(slot)], "tuple")


@method("dict", "move_to_end")
def _move_to_end(mapping: Dict, call: Call) -> Value:
    if (slot := slot_of(call.get(0))) in mapping.items:
        moved = {slot: mapping.items.pop(slot)}
        mapping.items = moved | mapping.items if call.get(1, "last") is False else mapping.items | moved
    return None


@method("dict", "setdefault")
def _setdefault(mapping: Dict, call: Call) -> Value:
    slot = slot_of(call.get(0))
    if slot not in mapping.items:
        put(mapping, call.get(0), call.get(1), call.span, call.run)
    return mapping.items[slot]


@method("dict", "update")
def _update(mapping: Dict, call: Call) -> Value:
    for given in (call.get(0), call.keywords):
        if mapping.factory is _ZERO:
            _count(mapping, given, call)
        else:
            update(mapping, given, call.place)
    return None


@method("dict", "keys")
def _keys(mapping: Dict, call: Call) -> Value:
    return items_of(mapping, call.place)


@method("dict", "values")
def _values(mapping: Dict, call: Call) -> Value:
    return rebuilt(items_of(mapping, call.place), list(mapping.items.values()), call.place)


@method("dict", "items")
def _items(mapping: Dict, call: Call) -> Value:
    keys = items_of(mapping, call.place)
    pairs: list[Value] = [Seq([*pair], "tuple") for pair in zip(keys.items, mapping.items.values(), strict=True)]
    if mapping.rest is not None:
        pairs += items_of(mapping.rest, call.place).items[:1]
    return rebuilt(keys, pairs, call.place)


@method("dict", "copy")
def _copy(mapping: Dict, _call: Call) -> Value:
    return shallow_copy(mapping)


@method("dict", "clear")
def _clear(mapping: Dict, _call: Call) -> Value:
    mapping.items, mapping.order, mapping.rest = {}, None, None
    return None
