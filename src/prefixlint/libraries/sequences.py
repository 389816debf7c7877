"""Methods of lists, deques and sets."""

import ast

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim, members
from prefixlint.evaluate.copies import shallow_copy
from prefixlint.evaluate.iteration import append, extend, items_of
from prefixlint.evaluate.operators import Operator, set_operation
from prefixlint.evaluate.registry import METHODS, Method, method
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.values import Seq, Value, number
from prefixlint.evaluate.windows import is_growing, note_cut, width
from prefixlint.libraries.iterables import pick
from prefixlint.libraries.sorting import sorted_copy
from prefixlint.request import Happening


@method("list", "append")
@method("set", "add")
def _append(sequence: Seq, call: Call) -> Value:
    append(sequence, call.get(0), call.run)
    _keep_within_limit(sequence, call)
    return None


@method("list", "extend")
@method("set", "update")
def _extend(sequence: Seq, call: Call) -> Value:
    for iterable in call.args:
        extend(sequence, iterable, call.place)
    _keep_within_limit(sequence, call)
    return None


def _keep_within_limit(queue: Seq, call: Call) -> None:
    if queue.limit is None:
        return
    if is_growing(len(queue.items), call.place):
        queue.limit = width(queue.limit)
    if len(queue.items) > queue.limit:
        call.run.note(Happening.CUT, queue.span or call.span)
        del queue.items[: len(queue.items) - queue.limit]


@method("list", "insert")
def _insert(sequence: Seq, call: Call) -> Value:
    position = number(call.get(0))
    sequence.has_escaped |= position is None
    sequence.items.insert(len(sequence.items) if position is None else int(position), call.get(1))
    return None


@method("list", "appendleft")
def _appendleft(sequence: Seq, call: Call) -> Value:
    sequence.items.insert(0, call.get(0))
    sequence.items = sequence.items[: sequence.limit]
    return None


@method("list", "rotate")
def _rotate(queue: Seq, call: Call) -> Value:
    if isinstance(steps := call.get(0, default=1), int) and queue.items:
        cut = -steps % len(queue.items)
        queue.items = queue.items[cut:] + queue.items[:cut]
    return None


@method("set", "pop")
def _pop_any(members: Seq, call: Call) -> Value:
    """A loop that empties a set takes every item, whichever comes first."""
    if not members.items or call.run.loops:
        return _pop(members, call)
    item = pick(items_of(members, call.place), -1, call)
    members.items = members.items[:-1]
    return item


@method("list", "pop")
def _pop(sequence: Seq, call: Call) -> Value:
    index = call.get(0, default=-1)
    if not isinstance(index, int) or not -len(sequence.items) <= index < len(sequence.items):
        sequence.has_escaped |= not isinstance(index, int)
        return call.unknown()
    if index >= 0:
        note_cut(sequence, call.place)
    return sequence.items.pop(index)


@method("list", "popleft")
def _popleft(sequence: Seq, call: Call) -> Value:
    return _pop(sequence, Call(call.place, [0]))


def _position(sequence: Seq, wanted: Value) -> int | None:
    slot = slot_of(wanted)
    return next((index for index, item in enumerate(sequence.items) if item is wanted or slot_of(item) == slot), None)


@method("list", "remove")
@method("set", "remove", "discard")
def _remove(sequence: Seq, call: Call) -> Value:
    if (position := _position(sequence, call.get(0))) is not None:
        del sequence.items[position]
    return None


@method("list", "index")
def _index(sequence: Seq, call: Call) -> Value:
    position = _position(sequence, call.get(0))
    return call.unknown() if position is None else position


@method("list", "clear")
@method("set", "clear")
def _clear(sequence: Seq, _call: Call) -> Value:
    sequence.items, sequence.order = [], None
    return None


@method("list", "copy")
@method("set", "copy")
def _copy(sequence: Seq, _call: Call) -> Value:
    return shallow_copy(sequence)


@method("list", "reverse")
def _reverse(sequence: Seq, _call: Call) -> Value:
    sequence.items.reverse()
    sequence.order_start = 0
    return None


@method("list", "sort")
def _sort(sequence: Seq, call: Call) -> Value:
    result = sorted_copy(sequence, call)
    sequence.items, sequence.order, sequence.order_start = result.items, result.order, 0
    return None


@method("list", "count")
def _count(sequence: Seq, call: Call) -> Value:
    if members(sequence) is None or members(Seq(call.args)) is None:
        return claim("other", sequence, call.get(0), call.place)
    return list(map(slot_of, sequence.items)).count(slot_of(call.get(0)))


def _question(name: str) -> Method:
    def ask(sequence: Seq, call: Call) -> Value:
        ours, theirs = members(sequence), members(call.get(0))
        if ours is None or theirs is None:
            return claim("other", sequence, call.get(0), call.place)
        return bool(getattr(ours, name)(theirs))

    return ask


METHODS.update({("set", name): _question(name) for name in ("issubset", "issuperset", "isdisjoint")})


def _combining(operator: Operator, *, in_place: bool) -> Method:
    def combine(members: Seq, call: Call) -> Value:
        result = shallow_copy(members)
        for other in call.args:
            result = set_operation(operator, result, other, call.place)
        if in_place:
            members.items = result.items
        return result

    return combine


for _name, _operator in {
    "union": ast.BitOr,
    "intersection": ast.BitAnd,
    "difference": ast.Sub,
    "symmetric_difference": ast.BitXor,
}.items():
    METHODS["set", _name] = _combining(_operator, in_place=False)
    METHODS["set", _name + "_update"] = _combining(_operator, in_place=True)
