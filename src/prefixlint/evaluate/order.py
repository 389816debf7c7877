"""Carries a varying order from a loop to whatever the loop builds."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from prefixlint.evaluate.run import Run
from prefixlint.evaluate.values import Dict, Missing, Seq, Text, Value, make_key
from prefixlint.request import Origin, Part
from prefixlint.span import Span, Step


@dataclass(slots=True)
class UnorderedLoop:
    """Order matters only to what grows on two different turns."""

    origin: Origin
    turn: int = 0
    first_growth: dict[Hashable, tuple[int, int]] = field(default_factory=dict)
    """For each container, the turn on which it first grew, and its length before."""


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


def order_part(origin: Origin, span: Span, *, is_json: bool = False) -> Part:
    key = make_key(origin.span, origin.instance)
    return Part("", (Step(span),), key, (origin,), origin.label, is_json=is_json)


def grown_text(variable: Hashable, old: Value | Missing, new: Text, span: Span, run: Run) -> Text:
    """The text to store in a variable, marked if it has been added to on two turns of an unordered loop."""
    for loop in run.unordered:
        turn, _ = loop.first_growth.get(variable, (loop.turn, 0))
        loop.first_growth[variable] = loop.turn, 0
        is_growth = type(old) is Text and old.known != "" and len(new.parts) > len(old.parts)
        if turn != loop.turn and is_growth:
            assert isinstance(old, Text)
            size = len(old.parts)
            if old.parts[0].text == new.parts[0].text and old.parts[-1].text == new.parts[size - 1].text:
                return Text((*new.parts[:size], order_part(loop.origin, span), *new.parts[size:]), None)
    return new
