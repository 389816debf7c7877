"""A scout goes along a road only as far as its request, skipping what does not feed it."""

from itertools import count
from typing import NamedTuple

from prefixlint.discover.entries import Manner, Start
from prefixlint.discover.runs import Runner
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.road import Hop
from prefixlint.evaluate.run import ArrivedError
from prefixlint.evaluate.steering import LURES
from prefixlint.evaluate.values import Value
from prefixlint.request import Request

HASTE = 3_500
UNMARKED_HASTE = 700
"""For a request site in a file with no marker."""
_VISITS = 2
"""A call that has been made this often without sending the request never will."""


class Sighting(NamedTuple):
    request: Request
    manner: Manner
    steps: int


def scout(runner: Runner, start: Start, is_forced: bool) -> Sighting | None:
    """A caller that misses the request is given another set of choices, and a site that is out of reach is forced."""
    manner = Manner(is_forced)
    sighting, has_reached, choices = _try(runner, start, manner)
    is_cheap = runner.steps < UNMARKED_HASTE or has_reached
    if sighting is None and len(start.road) > 1 and choices.has_more and is_cheap:
        sighting, has_reached, _ = _try(runner, start, Manner(is_forced, (choices,)))
    if sighting is None and not has_reached and not is_forced:
        sighting, *_ = _try(runner, start, Manner(is_forced=True))
    return sighting


def _try(runner: Runner, start: Start, manner: Manner) -> tuple[Sighting | None, bool, Choices]:
    road, visits = start.road, count()
    function = road[-1].function

    def is_goal(request: Request) -> bool:
        # A caller's arguments may pick another request of the same function.
        is_sibling = len(road) > 1 and function is not None and road[-1].source.span(function).holds(request.span)
        return was_sent_through(request, road[:1]) and (is_sibling or was_sent_through(request, road[-1:]))

    def visit(_value: Value, _place: Place) -> None:
        if next(visits) >= _VISITS:
            raise ArrivedError

    run = runner.prepare(start, manner.choices())
    run.is_probe, run.goal = True, is_goal
    run.watched[road[0].node] = visit
    run.haste = HASTE if len(road) > 1 or may_set_markers(road[0]) else UNMARKED_HASTE
    requests = runner.drive(start, run, passes=1).requests
    sighting = Sighting(requests[-1], manner, run.total_steps) if requests and is_goal(requests[-1]) else None
    return sighting, next(visits) > 0, run.choices


def may_set_markers(hop: Hop) -> bool:
    return any(map(hop.source.says, LURES))


def was_sent_through(request: Request, hops: tuple[Hop, ...]) -> bool:
    """Whether a request was sent from inside each of these calls."""
    calls = [request.span, *(step.span for step in request.callers)]
    return all(not hop.is_called or any(call.holds(hop.span) for call in calls) for hop in hops)
