"""From each request site, up through its callers, for as long as the budget lasts."""

import ast
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start
from prefixlint.discover.runs import Runner
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.road import Hop
from prefixlint.evaluate.run import Run
from prefixlint.request import Request, Trace
from prefixlint.span import Span

LONGEST_ROAD = 9
MOST_CALLERS = 12
"""Of one function."""
MOST_MAKERS = 6
SITE_STEPS = 60_000
"""For all the roads to one request site that has markers."""
PLAIN_SITE_STEPS = 10_000
"""For one that has none."""
PROJECT_STEPS = 150_000
"""Past this, the sites that are left get a tenth of their steps."""
_LATE_SHARE = 10


@dataclass
class Node:
    """A road that leads to a request."""

    start: Start
    run: Run
    is_superseded: bool = False
    """A longer road says more about the same request."""
    has_callers: bool = False

    @property
    def is_marked(self) -> bool:
        return any(marker for request in self.run.requests for _, marker in request.markers() if not marker.implicit)


@dataclass
class Search:
    runner: Runner
    callers: Callers
    nodes: list[Node] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    _claimed: set[Hashable] = field(default_factory=set)

    def explore(self, sites: list[Hop]) -> None:
        roots = [node for site in sites if (node := self._reach(site))]
        self.nodes += roots
        climbed: set[ast.AST | None] = set()
        spent_before = self.runner.steps
        for root in sorted(roots, key=lambda node: not node.is_marked):
            function = root.start.road[0].function
            is_late = self.runner.steps - spent_before > PROJECT_STEPS
            steps = (SITE_STEPS if root.is_marked else PLAIN_SITE_STEPS) // (_LATE_SHARE if is_late else 1)
            is_twin = function is not None and function in climbed and self.runner.steps > PLAIN_SITE_STEPS
            climbed.add(function)
            self._climb(root, self.runner.steps + (0 if is_twin else steps))

    def _reach(self, site: Hop) -> Node | None:
        start = Start((site,))
        run = self.runner.once(start, Choices())
        if not _reaches(run, site):
            run = self.runner.once(start, Choices(force=True))
        return Node(start, run) if run.requests else None

    def _climb(self, root: Node, ceiling: int) -> None:
        waiting, tree = deque([root]), [root]
        while waiting:
            node = waiting.popleft()
            road = node.start.road
            callers = [hop for hop in self.callers.of(road[0]) if all(hop.function is not h.function for h in road)]
            above: list[Node] = []
            for caller in callers[:MOST_CALLERS]:
                if self.runner.steps >= ceiling or len(road) >= LONGEST_ROAD or not self._claim(caller, node):
                    node.has_callers = True
                elif not any(_passes(other.run, caller) for other in above if _same_entry(other, caller)):
                    above += self._try(Start((caller, *road)), node)
            node.is_superseded = bool(above)
            waiting += above
            tree += above
            if not above and self.runner.steps < ceiling:
                tree += self._instances(node, ceiling)
        self.nodes += tree[1:]
        for node in tree:
            if not node.is_superseded:
                is_worth_it = self.runner.steps < ceiling + SITE_STEPS // 4 * node.is_marked
                runs = self.runner.variants(node.start, node.run) if is_worth_it else [node.run]
                self.traces += (Trace(run.requests, node.has_callers, run.is_served) for run in runs if run.requests)

    def _claim(self, caller: Hop, node: Node) -> bool:
        """Where a dozen providers stand behind one call, one of each kind is enough to judge its prompts by."""
        request = node.run.requests[0]
        claim = caller.node, request.family, node.is_marked
        if claim in self._claimed and self.runner.steps > PLAIN_SITE_STEPS:
            return False
        self._claimed.add(claim)
        return True

    def _try(self, start: Start, below: Node) -> list[Node]:
        run = self.runner.once(start, Choices())
        site = {request.span for request in below.run.requests}
        if not any(request.span in site for request in run.requests) and run.choices.has_more:
            run = self.runner.once(start, Choices([run.choices]))
        return [Node(start, run)] if any(request.span in site for request in run.requests) else []

    def _instances(self, node: Node, ceiling: int) -> list[Node]:
        """For a method that nothing calls, `self` is each instance that the project makes, and each subclass."""
        hop = node.start.road[0]
        if not hop.classes or hop.function is None or hop.function.name == "__init__":
            return []
        made = [
            found
            for maker in self.callers.makers(hop.source, hop.classes[-1])[:MOST_MAKERS]
            if self.runner.steps < ceiling and maker.function is not hop.function
            for found in self._try(node.start._replace(maker=maker), node)
        ]
        seen = {instance.cls.node for found in made for instance in found.run.made}
        derived = [
            found
            for subclass in self.callers.subclasses(hop.classes[-1])
            if self.runner.steps < ceiling and subclass[1] not in seen
            for found in self._try(node.start._replace(subclass=subclass), node)
        ]
        node.is_superseded = bool(made)
        for found in (*made, *derived):
            found.has_callers = node.has_callers
        return made + derived

    @property
    def requests(self) -> list[Request]:
        """Every request that any run sent, the superseded ones too."""
        runs = [*(node.run.requests for node in self.nodes), *(trace.requests for trace in self.traces)]
        return [request for requests in runs for request in requests]


def _holds(outer: Span, inner: Span) -> bool:
    return outer.path == inner.path and outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]


def _reaches(run: Run, site: Hop) -> bool:
    is_called = any(isinstance(n, ast.Call) and n.func is site.node for n in ast.walk(site.statement))
    return any(_holds(request.span, site.span) or not is_called for request in run.requests)


def _same_entry(node: Node, caller: Hop) -> bool:
    first = node.start.road[0]
    return first.source is caller.source and first.function is caller.function


def _passes(run: Run, caller: Hop) -> bool:
    """Whether a run already went through a call on its way to a request."""
    return any(_holds(step.span, caller.span) for request in run.requests for step in request.callers[1:])
