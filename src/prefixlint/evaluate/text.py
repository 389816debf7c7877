"""Putting text together, and taking it apart without losing track of its unknown parts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.values import OVER_BUDGET, Text, Unknown, make_key
from prefixlint.request import Kind, Part
from prefixlint.span import Span, Step, Trail

EMPTY = Text((), "")
_FIRST_PLACEHOLDER = 0xF0000
_PLACEHOLDER = re.compile("([\U000f0000-\U000ffffd])")


def from_parts(parts: Sequence[Part]) -> Text:
    if sum(len(part.text or "") for part in parts) > budget.TEXT_LENGTH:
        parts = list(_shortened(parts))
    if len(parts) > budget.TEXT_PARTS:
        parts = _joined(parts)
    for part in parts:
        if part.text is None or part.origins:
            return Text(tuple(parts), None)
    return Text(tuple(parts), "".join([part.text or "" for part in parts]))


def concatenate(pieces: Iterable[Text], place: Place | None) -> Text:
    """Join texts. The place, if given, is added to the trail of each changing part."""
    parts: list[Part] = []
    for piece in pieces:
        if piece.known != "":
            parts += filled_in(piece, place.span).parts if place and piece.known is None else piece.parts
    text = from_parts(parts)
    if place and text.known and len(text.known) >= budget.CHARACTERS_PER_STEP:
        place.run.step(len(text.known) // budget.CHARACTERS_PER_STEP)
    return text


def unknown_part(value: Unknown, span: Span, scope: Span | None) -> Part:
    """An unknown value as it enters text. A clock that reads the same all day is the same on each request."""
    is_daily = bool(value.origins) and all(origin.is_daily for origin in value.origins)
    key = make_key(span, "day") if is_daily else value.key
    return Part(None, (Step(span),), key, value.origins, value.name, value.reason, scope)


def _passing(part: Part, span: Span) -> Part:
    trail = part.trail
    if len(trail) >= budget.TRAIL_STEPS or (trail and trail[-1].span[:2] == span[:2]):
        return part
    return part._replace(trail=(*trail, Step(span)))


def _shortened(parts: Sequence[Part]) -> Iterator[Part]:
    """Known text that does not fit becomes unknown. The changing parts stay."""
    room = budget.TEXT_LENGTH
    for part in parts:
        room -= len(part.text or "")
        is_over = part.text and room < 0
        yield part._replace(text=None, key=make_key(part.text), reason=OVER_BUDGET) if is_over else part


def _joined(parts: Sequence[Part]) -> list[Part]:
    joined: list[Part] = []
    for is_fixed, group in groupby(parts, lambda part: part.is_fixed):
        run = list(group)
        joined += [Part("".join(part.text or "" for part in run), _sources(run))] if is_fixed else run
    if len(joined) > budget.TEXT_PARTS:
        joined[budget.TEXT_PARTS // 2 : -budget.TEXT_PARTS // 4] = [Part(None, reason=OVER_BUDGET)]
    return joined


def _sources(parts: Iterable[Part]) -> Trail:
    """One step for each file that known text comes from."""
    steps: dict[str, Step] = {}
    for part in parts:
        for step in part.trail:
            steps.setdefault(step.span.path, step)
    return tuple(steps.values())[: budget.TRAIL_STEPS]


class Masked:
    """Writes each unknown part as one private-use character, so that Python's own string functions apply."""

    def __init__(self) -> None:
        self._hidden: list[Part] = []
        self._fixed: list[Part] = []
        self._characters: dict[int, str] = {}

    def hide(self, text: Text) -> str:
        if text.known is not None:
            self._fixed += text.parts
            return text.known
        pieces = []
        for part in text.parts:
            if part.is_fixed:
                self._fixed.append(part)
                pieces.append(part.text or "")
            else:
                if part.key not in self._characters:
                    self._characters[part.key] = chr(_FIRST_PLACEHOLDER + len(self._hidden))
                    self._hidden.append(part)
                pieces.append(self._characters[part.key])
        return "".join(pieces)

    def reveal(self, string: str) -> Text:
        trail = self._fixed[0].trail if len(self._fixed) == 1 else _sources(self._fixed)
        if not self._hidden:
            return from_parts([Part(string, trail)])
        parts = []
        for piece in filter(None, _PLACEHOLDER.split(string)):
            index = ord(piece[0]) - _FIRST_PLACEHOLDER
            parts.append(self._hidden[index] if 0 <= index < len(self._hidden) else Part(piece, trail))
        return from_parts(parts)


def without(kind: Kind, text: Text) -> Text:
    """After something that may have taken the changing values of a kind out of a text, or cut times down to dates."""
    if text.known is not None:
        return text
    return Text(tuple(part._replace(origins=()) if _is_of(kind, part) else part for part in text.parts), None)


def _is_of(kind: Kind, part: Part) -> bool:
    return any(origin.kind is kind for origin in part.origins)


def has_placeholder(string: str) -> bool:
    return _PLACEHOLDER.search(string) is not None


def position_in(part: Part, offset: int) -> Span | None:
    """The line on which a character of a template stands."""
    if not part.trail or part.text is None:
        return None
    span = part.trail[0].span
    line = span.line + part.text.count("\n", 0, offset)
    return Span(span.path, min(line, span.end_line or line))


def filled_in(value: Text, where: Span | None) -> Text:
    """Add a place to the trail of the changing parts that are put there."""
    if where is None or value.known is not None:
        return value
    return Text(tuple(_passing(part, where) if part.origins else part for part in value.parts), None)
