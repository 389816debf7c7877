"""The full runs of one road: each takes branches that the last one left, until none shows anything new."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from prefixlint.discover.entries import Manner, Start
from prefixlint.discover.runs import Runner
from prefixlint.discover.tree import RoadNode
from prefixlint.evaluate import budget
from prefixlint.evaluate.choices import Choices
from prefixlint.request import Request, Trace
from prefixlint.span import Span


class Outcome(NamedTuple):
    trace: Trace
    choices: Choices


@dataclass
class Attempt:
    """The runs of one road from one start."""

    node: RoadNode
    start: Start
    manner: Manner
    outcomes: list[Outcome] = field(default_factory=list)
    is_stale: bool = False
    """The last run showed nothing new."""

    def has_repeated_itself(self) -> bool:
        *earlier, last = (_features(each.trace.requests) for each in self.outcomes)
        return last <= set().union(*earlier)

    def next_manner(self) -> Manner | None:
        last = self.outcomes[-1].choices
        if last.has_more and len(self.outcomes) < budget.RUNS and not (self.is_stale or last.alternate):
            return self.manner._replace(earlier=(*self.manner.earlier, *(each.choices for each in self.outcomes)))
        is_worth_it = self.outcomes[0].choices.could_alternate and not last.alternate
        return self.manner._replace(alternates=True) if is_worth_it else None


def marker_spans(request: Request) -> frozenset[Span]:
    return frozenset(marker.span for _, marker in request.own_markers())


def run_in_full(runner: Runner, start: Start, manner: Manner, is_thrifty: bool) -> Outcome:
    run = runner.prepare(start, manner.choices())
    if is_thrifty:
        run.patience, run.settle_steps = budget.THRIFTY_STEPS, budget.SETTLE_STEPS // 2
    runner.drive(start, run)
    return Outcome(Trace(run.requests, is_served=run.is_served), run.choices)


def _features(requests: list[Request]) -> set[Hashable]:
    """What a rule could find fault with."""
    found: set[Hashable] = {(request.span, request.model, marker_spans(request)) for request in requests}
    parts = (part for request in requests[-2:] for block in request.blocks for part in block.parts)
    return found | {origin.span for part in parts for origin in part.origins}
