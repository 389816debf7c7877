"""A scout goes along a road only as far as its request, skipping what does not feed it."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from prefixlint.discover.entries import Start
from prefixlint.discover.runs import Runner
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.road import Hop, Road
from prefixlint.evaluate.run import ArrivedError
from prefixlint.evaluate.steering import LURES
from prefixlint.evaluate.symbols import root_of
from prefixlint.evaluate.values import HISTORY, OVER_BUDGET, Value
from prefixlint.request import NO_CALLER, Family, Kind, Request, Section

HASTE = {True: 700, False: 3_500}
"""For a request site in a file with no marker, and for any other road."""
_VISITS = 2
"""A call that has been made this often without sending the request never will."""


class Manner(NamedTuple):
    """How a road was got along."""

    is_forced: bool = False
    """Even known tests were overruled."""
    earlier: tuple[Choices, ...] = ()
    """The choices of runs that came before."""
    alternates: bool = False

    def choices(self) -> Choices:
        return Choices(self.earlier, alternate=self.alternates, force=self.is_forced)


class Sighting(NamedTuple):
    request: Request
    manner: Manner
    steps: int


@dataclass(eq=False)
class Node:
    """A road that leads to a request."""

    start: Start
    request: Request
    manner: Manner
    steps: int
    above: list[Node] = field(default_factory=list)
    """Longer roads, which say more about the same request."""
    has_callers: bool = False
    """Some caller was not followed."""
    may_be_marked: bool = False
    """It is marked, or a caller may well hand it a marker."""
    idle_hops: int = 0
    """How many hops, from the start of the road, hand nothing on."""

    @property
    def road(self) -> Road:
        return self.start.road

    @cached_property
    def is_left_to_subclasses(self) -> bool:
        """Whether the tools or the system text come from a method or a constant that a subclass gives."""
        classes = self.road[0].classes
        shared = (block for block in self.request.blocks if block.section is not Section.MESSAGES or block.marker)
        names = {part.name.partition("(")[0] for block in shared for part in block.parts if part.text is None}
        methods = (
            node
            for cls in classes[-1:]
            for node in cls.body
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        )
        return any(method.name in names for method in methods) or any(name.startswith("self.") for name in names)

    @cached_property
    def is_marked(self) -> bool:
        return any(not marker.implicit for _, marker in self.request.markers())

    @property
    def is_cached(self) -> bool:
        return self.is_marked or self.request.family is not Family.CLAUDE

    @cached_property
    def is_open(self) -> bool:
        """Whether a caller supplies more than the question."""
        blocks = self.request.blocks
        return any(
            part.reason == HISTORY or (part.reason == NO_CALLER and (block.role != "user" or block.marker is not None))
            for block in blocks
            for part in block.parts
        )

    @cached_property
    def takes_parameter(self) -> bool:
        """Whether the road's first function is handed the history, or some of the tools or the system text."""
        parts = (p for block in self.request.blocks for p in block.parts if block.role != "user" or block.marker)
        names = {root_of(part.name) for part in parts if part.reason in {NO_CALLER, HISTORY}}
        function = self.road[0].function
        rest = [function.args.kwarg.arg] if function and function.args.kwarg else []
        return not names.isdisjoint([*self.road[0].parameters, *rest])

    @cached_property
    def is_suspect(self) -> bool:
        """Whether a changing value is already in sight in the tools or the system text."""
        shared = (block for block in self.request.blocks if block.section is not Section.MESSAGES)
        origins = (origin for block in shared for part in block.parts for origin in part.origins)
        return any(origin.kind is not Kind.ITEM and not origin.is_daily and not origin.guessed for origin in origins)

    @cached_property
    def is_agent(self) -> bool:
        """Whether tools go with it, or it stands in a loop. That is the conversation in which most is at stake."""
        return self.has_tools or any(hop.is_in_loop for hop in self.road)

    @property
    def has_tools(self) -> bool:
        return any(not part.may_be_absent for block in self.request.section(Section.TOOLS) for part in block.parts)

    @property
    def may_lose(self) -> bool:
        """False for a short request with no marker, such as the test of a key."""
        is_cut_short = any(part.reason == OVER_BUDGET for block in self.request.blocks for part in block.parts)
        return self.is_marked or self.is_open or self.is_suspect or is_cut_short or self.known_length > 1000

    @cached_property
    def known_length(self) -> int:
        return sum(len(part.text or "") for block in self.request.blocks for part in block.parts)


def scout(runner: Runner, start: Start, is_forced: bool) -> Sighting | None:
    """A caller that misses the request is given another set of choices, and a site that is out of reach is forced."""
    manner = Manner(is_forced)
    sighting, has_reached, choices = _try(runner, start, manner)
    is_cheap = runner.steps < HASTE[True] or has_reached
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
        return passes(request, road[:1]) and (is_sibling or passes(request, road[-1:]))

    def visit(_value: Value, _place: Place) -> None:
        if next(visits) >= _VISITS:
            raise ArrivedError

    run = runner.prepare(start, manner.choices())
    run.is_probe, run.goal, run.watched[road[0].node], run.haste = (
        True,
        is_goal,
        visit,
        HASTE[len(road) == 1 and not sets_markers(road[0])],
    )
    requests = runner.drive(start, run, passes=1).requests
    sighting = Sighting(requests[-1], manner, run.total_steps) if requests and is_goal(requests[-1]) else None
    return sighting, next(visits) > 0, run.choices


def sets_markers(hop: Hop) -> bool:
    """Whether its file may."""
    return any(map(hop.source.says, LURES))


def passes(request: Request, hops: tuple[Hop, ...]) -> bool:
    """Whether a request was sent from inside each of these calls."""
    calls = [request.span, *(step.span for step in request.callers)]
    return all(not hop.is_called or any(call.holds(hop.span) for call in calls) for hop in hops)
