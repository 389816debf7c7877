"""Which way to go where the source leaves a branch open. Later runs go where earlier ones did not."""

from collections.abc import Sequence

from prefixlint.evaluate import budget
from prefixlint.span import Span


class Choices:
    """One for each run. Within a run an open branch always goes the same way."""

    def __init__(self, earlier: Sequence[Choices] = (), *, alternate: bool = False, force: bool = False) -> None:
        self._round = len(earlier)
        self.is_last = len(earlier) + 1 >= budget.RUNS
        self._first_seen: dict[Span, int] = earlier[-1]._first_seen.copy() if earlier else {}
        self._last_taken: dict[Span, tuple[int, bool]] = {}
        self.alternate = alternate
        """A test of what a user wrote comes out the other way each time."""
        self.force = force
        """Stay on the road even where a known test leads off it."""
        self.has_more = False
        """Another run would take a branch that none has taken."""
        self.could_alternate = False

    def pick(self, place: Span, count: int) -> int:
        """The index of an option. The first is the likeliest."""
        turn = self._round - self._first_seen.setdefault(place, self._round)
        self.has_more |= turn < count - 1
        return min(turn, count - 1)

    def vary(self, place: Span, key: int, *, usual: bool) -> bool:
        """The outcome of a test on text that is new on each request."""
        last_key, outcome = self._last_taken.get(place, (key, usual))
        if last_key != key:
            self.could_alternate = True
            outcome = not outcome if self.alternate else usual
        self._last_taken[place] = key, outcome
        return outcome
