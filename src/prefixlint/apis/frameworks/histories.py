"""The conversations that a framework keeps for the program."""

from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.values import Seq, Value
from prefixlint.evaluate.windows import narrowed
from prefixlint.request import Happening


def kept_history(store: Value, session: Value, place: Place) -> list[Value]:
    """The list of one session in a store. An id that an entry is handed finds the same list on each pass."""
    history: list[Value] = place.run.memory.setdefault(("history", slot_of(store), slot_of(session)), [])
    return history


def latest(items: list[Value], size: int, place: Place) -> list[Value]:
    """A sliding window. `place` is where its size is set."""
    kept = items[narrowed(slice(-size, None), Seq(items), place)] if size > 0 else []
    if len(kept) < len(items):
        place.run.note(Happening.CUT, place.span)
    return kept
