"""From each request site up through its callers. Roads are scouted cheaply, and only the longest are run in full."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count

from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start
from prefixlint.discover.runs import Runner
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.road import Hop
from prefixlint.request import Family, Request, Trace
from prefixlint.span import Span

LONGEST_ROAD = 9
MOST_CALLERS = 16
"""Of one function."""
MOST_MAKERS = 6
SCOUTING_STEPS = {True: 30_000, False: 8_000}
"""For a project's roads that lead to a marker, and for those that do not."""
RUNNING_STEPS = {True: 50_000, False: 12_000}
SMALL_STEPS = 3_000
"""Until a project has cost this much, nothing is left out for being much like something else."""


@dataclass(eq=False)
class Node:
    """A road that leads to a request."""

    start: Start
    request: Request
    is_forced: bool = False
    above: list[Node] = field(default_factory=list)
    """Longer roads, which say more about the same request."""
    has_callers: bool = False
    """Some caller was not followed."""

    @property
    def is_marked(self) -> bool:
        return any(not marker.implicit for _, marker in self.request.markers())


class Search:
    def __init__(self, runner: Runner, callers: Callers) -> None:
        self.runner = runner
        self.callers = callers
        self.nodes: list[Node] = []
        self.traces: list[Trace] = []
        self._claims: dict[Hashable, Node] = {}
        self._spent: Counter[Hashable] = Counter()

    @property
    def requests(self) -> list[Request]:
        """Every request that any run sent."""
        return [*(node.request for node in self.nodes), *(each for trace in self.traces for each in trace.requests)]

    def explore(self, sites: list[Hop], progress: Callable[[int, int], None] | None = None) -> None:
        roots = [
            node for site in sites if (node := self._scout(Start((site,))) or self._scout(Start((site,)), force=True))
        ]
        self._climb(roots)
        for done, root in enumerate(sorted(roots, key=lambda node: not _leads_to_marker(node))):
            if progress:
                progress(done, len(roots))
            self._trace(root)

    def _scout(self, start: Start, below: Node | None = None, *, force: bool = False) -> Node | None:
        def is_goal(request: Request) -> bool:
            return _passes(request, start.road[:1]) and (below is None or request.span == below.request.span)

        force = force or bool(below and below.is_forced)
        choices = Choices(force=force)
        request = self.runner.scout(start, choices, is_goal)
        if request is None and below and choices.has_more:
            request = self.runner.scout(start, Choices([choices], force=force), is_goal)
        if request is None:
            return None
        self.nodes.append(node := Node(start, request, force))
        return node

    def _affords(self, purpose: dict[bool, int], node: Node) -> bool:
        return self._spent[id(purpose), node.is_marked] < purpose[node.is_marked]

    def _charge(self, purpose: dict[bool, int], node: Node, steps_before: int) -> None:
        self._spent[id(purpose), node.is_marked] += self.runner.steps - steps_before

    def _climb(self, roots: list[Node]) -> None:
        """Short roads first, and Claude's before others, since their callers may yet set a marker."""
        order = count()
        waiting: list[tuple[bool, int, int, Node]] = []

        def add(nodes: list[Node]) -> None:
            for node in nodes:
                heapq.heappush(
                    waiting, (node.request.family is not Family.CLAUDE, len(node.start.road), next(order), node)
                )

        add(roots)
        while waiting:
            node = heapq.heappop(waiting)[-1]
            before = self.runner.steps
            add(list(self._extend(node)))
            self._charge(SCOUTING_STEPS, node, before)

    def _extend(self, node: Node) -> Iterator[Node]:
        road = node.start.road
        if not self._affords(SCOUTING_STEPS, node) or len(road) >= LONGEST_ROAD:
            node.has_callers = road[0].function is not None
            return
        callers = [hop for hop in self.callers.of(road[0]) if all(hop.function is not each.function for each in road)]
        for caller in callers[:MOST_CALLERS]:
            # Where a dozen providers stand behind one call, one of each kind is enough to judge its prompts by.
            claim = caller.node, node.request.family, node.is_marked
            rival = self._claims.get(claim)
            if rival and (self.runner.steps > SMALL_STEPS or rival.start.road[1].function is not road[0].function):
                node.has_callers = True
            elif above := self._scout(Start((caller, *road)), node):
                self._claims[claim] = above
                node.above.append(above)
                yield above

    def _trace(self, node: Node) -> bool:
        """Run in full the longest roads that go through a node. Say whether any sent its request."""
        if any([self._trace(above) for above in sorted(node.above, key=lambda each: not _leads_to_marker(each))]):  # noqa: C419 (each must run)
            return True
        if self._is_covered(node):
            return True
        if not self._affords(RUNNING_STEPS, node):
            return False
        before = self.runner.steps
        is_traced = self._trace_instances(node) or self._run(node.start, node)
        self._charge(RUNNING_STEPS, node, before)
        return is_traced

    def _is_covered(self, node: Node) -> bool:
        """Whether a run from the same entry has already gone along this road."""
        road = node.start.road
        return any(
            request.span == node.request.span
            and len(request.callers) == len(node.request.callers)
            and _passes(request, road[:-1])
            for trace in self.traces
            for request in trace.requests
        )

    def _run(self, start: Start, node: Node) -> bool:
        first = self.runner.once(start, Choices(force=node.is_forced))
        runs = self.runner.variants(start, first)
        has_callers = node.has_callers or bool(node.above)
        self.traces += (Trace(run.requests, has_callers, run.is_served) for run in runs if run.requests)
        return any(request.span == node.request.span for run in runs for request in run.requests)

    def _trace_instances(self, node: Node) -> bool:
        """For a method that nothing calls, `self` is each instance that the project makes, else each subclass."""
        hop = node.start.road[0]
        if not hop.classes or hop.function is None or hop.function.name == "__init__" or node.has_callers:
            return False
        ceiling = self.runner.steps + RUNNING_STEPS[node.is_marked] // 4
        makers = [
            each for each in self.callers.makers(hop.source, hop.classes[-1]) if each.function is not hop.function
        ]
        made = [
            self._run(node.start._replace(maker=maker), node)
            for maker in makers[:MOST_MAKERS]
            if self.runner.steps < ceiling
        ]
        for subclass in () if any(made) else self.callers.subclasses(hop.classes[-1]):
            if self.runner.steps < ceiling:
                self._run(node.start._replace(subclass=subclass), node)
        return any(made)


def _leads_to_marker(node: Node) -> bool:
    return node.is_marked or any(map(_leads_to_marker, node.above))


def _holds(outer: Span, inner: Span) -> bool:
    return outer.path == inner.path and outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]


def _passes(request: Request, hops: tuple[Hop, ...]) -> bool:
    """Whether a request was sent from inside each of these calls."""
    calls = [request.span, *(step.span for step in request.callers)]
    return all(not hop.is_called or any(_holds(call, hop.span) for call in calls) for hop in hops)
