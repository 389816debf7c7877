"""Carries a varying order from a loop to whatever the loop builds."""

from collections.abc import Hashable

from msgspec import Struct

from prefixlint.evaluate.run import Run
from prefixlint.evaluate.values import Dict, Missing, Seq, Text, Value, known, make_key
from prefixlint.request import Kind, Origin, Part, fingerprint
from prefixlint.span import Span, Step


class UnorderedLoop(Struct, eq=False):
    """Order matters only to what grows on two different turns."""

    origin: Origin
    turn: int = 0
    first_growth: dict[Hashable, tuple[int, int]] = {}
    """For each container, the turn on which it first grew, and its length before."""
    additions: dict[Hashable, set[Hashable]] = {}
    """For each variable that holds text, what has been added to it."""


def note_growth(container: Seq | Dict, run: Run) -> None:
    """Call before adding an item."""
    if isinstance(container, Seq) and container.kind == "set":
        return
    for loop in run.unordered:
        turn, length = loop.first_growth.setdefault(container, (loop.turn, len(container.items)))
        if turn != loop.turn and container.order is None:
            container.order, container.order_start = loop.origin, length


def inherit_order(container: Seq | Dict, added: Seq | Dict) -> None:
    """Call before adding all the items of another container."""
    if added.order and container.order is None:
        container.order, container.order_start = added.order, len(container.items) + added.order_start


def order_shows(sequence: Seq) -> bool:
    """Items that are all the same text read the same in any order."""
    moving = sequence.items[sequence.order_start :]
    is_shuffled = sequence.order is not None and sequence.order.kind is Kind.ORDER
    return not (is_shuffled and moving and known(moving[0]) is not None and len(set(map(known, moving))) == 1)


def order_part(origin: Origin, span: Span, *, is_json: bool = False) -> Part:
    key = make_key(origin.span, origin.instance)
    return Part("", (Step(span),), key, (origin,), origin.label, is_json=is_json)


def grown_text(variable: Hashable, old: Value | Missing, new: Text, span: Span, run: Run) -> Text:
    """The text to store in a variable, marked if it has been added to on two turns of an unordered loop."""
    added = _added(old, new) if type(old) is Text else None
    for loop in run.unordered:
        turn, _ = loop.first_growth.get(variable, (loop.turn, 0))
        loop.first_growth[variable] = loop.turn, 0
        if added is None:
            continue
        additions = loop.additions.setdefault(variable, set())
        additions.add(fingerprint(new.parts[added]))
        if turn != loop.turn and known(old) != "" and len(additions) > 1:
            return Text((*new.parts[: added.start], order_part(loop.origin, span), *new.parts[added.start :]), None)
    return new


def _added(old: Text, new: Text) -> slice | None:
    """The parts that were put after the old text, or before it."""
    size = 0 if old.known == "" else len(old.parts)
    if len(new.parts) <= size:
        return None
    ours, theirs = ([part.text for part in text.parts] for text in (old, new))
    if not size or theirs[:size] == ours:
        return slice(size, None)
    return slice(0, -size) if theirs[-size:] == ours else None
