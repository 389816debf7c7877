"""`sorted`, `min` and `max`: when they mend a varying order, and when their key makes one."""

from collections.abc import Callable
from copy import replace
from typing import Any

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.decisions import is_fresh_text
from prefixlint.evaluate.registry import MODELS, model
from prefixlint.evaluate.symbols import SHALLOW, derived, key_of, origins_of, without_order
from prefixlint.evaluate.text import from_parts
from prefixlint.evaluate.values import (
    Instance,
    Native,
    Seq,
    Text,
    Value,
    is_new_each_pass,
    known,
    number,
)
from prefixlint.libraries.iterables import iterable_of, pick
from prefixlint.request import Kind, Origin, Part

_LONGEST_KEY = 8
_NUMBER, _TEXT, _SEQUENCE = range(3)
"""Each sort key starts with its kind, so that keys of two kinds can be compared."""
_OPEN = "and more"
"""Ends a sort key whose last fields are unknown, and may break a tie."""


def _sort_key(value: Value, depth: int = SHALLOW) -> Any:
    """A real value to sort by, or None when it is unknown."""
    if isinstance(value, Native) and type(plain := value.plain()) is Text:
        value = plain
    if type(value) is Instance and value.cls.is_enum:
        value = value.fields["value"]
    if type(value) is Seq:
        keys = []
        for item in value.items[:_LONGEST_KEY] if depth else ():
            if (key := _sort_key(item, depth - 1)) is None:
                break
            keys.append(key)
        if not keys:
            return None
        return (_SEQUENCE, keys) if len(keys) == len(value.items) else (_SEQUENCE, keys, _OPEN)
    if (text := known(value)) is not None:
        return _TEXT, text
    return None if number(value) is None else (_NUMBER, value)


def _scores(sequence: Seq, call: Call) -> list[Value]:
    function = call.get(None, "key")
    return sequence.items if function is None else [call.invoke(function, item) for item in sequence.items]


def _drawn_by_key(scores: list[Value], call: Call) -> Origin | None:
    """For a key such as `id` or `lambda _: random.random()`, which the call to sort itself makes up."""
    here = call.span
    for origin in origins_of(scores) if len(scores) > 1 and call.get(None, "key") is not None else ():
        if origin.kind in {Kind.RANDOM, Kind.PROCESS} and origin.span[:2] == here[:2]:
            return origin._replace(kind=Kind.ORDER, label=call.place.label)
    return None


def _rank_by_relevance(ranked: Seq, scores: list[Value], call: Call) -> None:
    """Fixed items that are scored against what a user wrote come in another order for each question."""
    relevance = derived("score", scores, call.span)
    if len(scores) < 2 or call.get(None, "key") is None or not is_fresh_text(relevance) or not _are_fixed(ranked):
        return
    if asked := next((origin for origin in relevance.origins if origin.kind is Kind.INPUT), None):
        ranked.order = asked
    elif call.run.choices.vary(call.span, relevance.key, usual=False):
        ranked.items.reverse()


def _are_fixed(sequence: Seq) -> bool:
    return not origins_of(sequence.items) and not is_new_each_pass(key_of(sequence))


def _split_again(sequence: Seq) -> Seq:
    """When unordered items are joined and then split, some of them begin with the note of their order."""
    noted = [item for item in sequence.items if type(item) is Text and item.parts and _notes_order(item.parts[0])]
    if not noted or len(noted) == len(sequence.items) or sequence.order:
        return sequence
    bare: dict[int, Value] = {id(item): from_parts(item.parts[1:]) for item in noted}
    items = [bare.get(id(item), item) for item in sequence.items]
    return replace(sequence, items=items, order=noted[0].parts[0].origins[0])


def _notes_order(part: Part) -> bool:
    return part.text == "" and bool(part.origins) and not part.is_json


def sorted_copy(sequence: Seq, call: Call) -> Seq:
    """Sorting mends a varying order, except where keys are known to tie."""
    sequence = _split_again(sequence)
    scores = _scores(sequence, call)
    keys = list(map(_sort_key, scores))
    result = Seq(sequence.items.copy(), span=call.span, has_escaped=sequence.has_escaped)
    if sequence.order and sequence.order.kind is not Kind.ORDER:
        result.order = sequence.order
    if None not in keys:
        ranks = sorted(range(len(keys)), key=keys.__getitem__, reverse=call.get(None, "reverse") is True)
        result.items = [sequence.items[rank] for rank in ranks]
        has_ties = len(set(map(repr, keys))) < len(keys) and all(key[-1] is not _OPEN for key in keys)
        if has_ties and call.get(None, "key") is not None:
            result.order = sequence.order
    elif drawn := _drawn_by_key(scores, call):
        result.order = drawn
    else:
        _rank_by_relevance(result, scores, call)
    return result


@model("sorted", "natsort.natsorted")
def _sorted(call: Call) -> Value:
    return sorted_copy(iterable_of(call), call)


def _extreme(choose: Callable[..., int]) -> Callable[[Call], Value]:
    def extreme(call: Call) -> Value:
        sequence = iterable_of(call) if len(call.args) == 1 else Seq(call.args)
        if not sequence.items:
            return call.get(None, "default", call.unknown())
        keys = list(map(_sort_key, _scores(sequence, call)))
        if None not in keys:
            index = choose(range(len(keys)), key=keys.__getitem__)
            is_tied = keys[index][-1] is not _OPEN and keys.count(keys[index]) > 1 and call.get(None, "key") is not None
            return pick(sequence, index, call) if is_tied else sequence.items[index]
        if call.get(None, "key") is not None:
            return sequence.items[0]
        result = call.derived(kind="number")
        result.origins = without_order(result.origins)
        return result

    return extreme


MODELS.update(min=_extreme(min), max=_extreme(max))
