"""From each request site up through its callers, the most promising roads first."""

import heapq
from collections.abc import Hashable, Iterator
from itertools import count

from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.discover.scouting import may_set_markers, scout
from prefixlint.discover.tree import RoadNode
from prefixlint.evaluate.road import Hop
from prefixlint.evaluate.syntax import last_name
from prefixlint.project.subclasses import subclasses
from prefixlint.request import Family

LONGEST_ROAD = 9
DEAR_STEPS = 2_000
"""After a caller has cost this much in vain, the others in its file are taken to lead elsewhere too."""
IDLE_HOPS = 2
FREE_STEPS = 150
SCOUTING_STEPS = {True: 8_000, False: 3_000}
"""For a package's roads that lead to a marker, and for those that do not."""
SMALL_STEPS = 3_000
"""Until a project has cost this much, nothing is left out for being much like something else."""


class Search:
    def __init__(self, runner: Runner, callers: Callers, sites: list[Hop]) -> None:
        self._runner = runner
        self._callers = callers
        self._purses = {key: Purse(runner, steps=steps, free=FREE_STEPS) for key, steps in SCOUTING_STEPS.items()}
        self._claims: dict[Hashable, RoadNode | None] = {}
        self._subclass_purse = Purse(runner, steps=SCOUTING_STEPS[False], free=FREE_STEPS)
        self._handed_markers: set[Hashable] = set()
        self._bases: dict[Hashable, RoadNode] = {}
        self.nodes: list[RoadNode] = []
        # Sites near each other need the same files parsed, so each process takes one end of the list.
        with runner.ahead([(scout, Start((site,)), False) for site in sites[:0:-1]], steps=len(sites) * FREE_STEPS):
            self.roots = [node for site in sites if (node := self._scout(Start((site,))))]
        self._climb()
        self.roots += [node for base in self.nodes.copy() for node in self._as_subclasses(base)]

    def _scout(self, start: Start, *, is_forced: bool = False) -> RoadNode | None:
        sighting = self._runner.recall(scout, start, is_forced)
        if sighting is None:
            return None
        self.nodes.append(node := RoadNode(start, *sighting))
        is_for_claude = node.request.family is Family.CLAUDE and bool(self._runner.project.mentioning(b"cache_control"))
        node.may_be_marked = node.is_marked or (
            node.takes_parameter and (is_for_claude or may_set_markers(start.road[-1]))
        )
        return node

    def _climb(self) -> None:
        """Claude's roads come before others, since their callers may yet set a marker."""
        order = count()
        waiting: list[tuple[bool, bool, int, int, RoadNode]] = []

        def add(node: RoadNode) -> None:
            is_claude = node.is_marked or node.request.family is Family.CLAUDE
            heapq.heappush(
                waiting, (not is_claude, not (node.takes_parameter or node.is_agent), len(node.road), next(order), node)
            )

        for root in self.roots:
            add(root)
        while waiting:
            for above in self._extend(heapq.heappop(waiting)[-1]):
                add(above)

    def _as_subclasses(self, node: RoadNode) -> Iterator[RoadNode]:
        """Each subclass that gives its own prompt is scouted from the first method of its base class on the road."""
        hop = node.road[0]
        if hop.classes and node.is_cached and not node.takes_parameter and node.is_left_to_subclasses:
            is_first = self._bases.setdefault((hop.classes[-1], node.request.span), node) is node
            for subclass in subclasses(self._runner.project, hop.classes[-1]) if is_first else ():
                if self._subclass_purse.affords(hop.source.path, node.steps):
                    with self._subclass_purse.paying(hop.source.path):
                        found = self._scout(Start(node.road, subclass=subclass), is_forced=node.manner.is_forced)
                    if found and (found.is_suspect or found.known_length != node.known_length):
                        yield found

    def _extend(self, node: RoadNode) -> Iterator[RoadNode]:
        road, purse, path = node.road, self._purses[node.may_be_marked], node.road[-1].source.path
        is_small = self._runner.steps < SMALL_STEPS
        # Another request of this function got a marker from a caller, so this one is worth a look at any price.
        estimate = 0 if road[0].function in self._handed_markers else node.steps
        if not is_small and not (purse.affords(path, estimate) and node.may_lose and _may_learn(node)):
            node.has_callers = road[0].function is not None
            return
        callers = self._callers.of(road[0])
        if not (is_small or node.takes_parameter):
            # Of the callers that hand nothing on, those outside a loop are all alike.
            callers = [caller for index, caller in enumerate(callers) if not index or caller.is_in_loop]
            node.has_callers = len(callers) < len(self._callers.of(road[0]))
        for caller in callers:
            if any(caller.function is hop.function for hop in road):
                continue
            # Where a dozen providers stand behind one call, one of each kind is enough to judge its prompts by.
            claim = caller.node, node.request.family is Family.CLAUDE, node.is_marked
            rival = self._claims.get(claim)
            is_twin = rival and is_small and rival.road[1].function is road[0].function
            is_taken = (
                rival and not (is_twin or _overrides(road[0], caller, node.steps)) and rival.is_marked == node.is_marked
            )
            if is_taken or len(road) >= LONGEST_ROAD or not purse.affords(path, estimate):
                node.has_callers = True
            elif is_small or self._claims.keys().isdisjoint(
                (each, road[0].function) for each in (caller.node, caller.source)
            ):
                before = self._runner.steps
                with purse.paying(path):
                    above = self._scout(Start((caller, *road)), is_forced=node.manner.is_forced)
                if above is None and self._runner.steps - before > DEAR_STEPS:
                    self._claims[caller.source, road[0].function] = None
                self._claims[(caller.node, road[0].function) if above is None else claim] = above
                if above:
                    above.idle_hops = 0 if node.takes_parameter else node.idle_hops + 1
                    node.above.append(above)
                    if above.is_marked and not node.is_marked:
                        self._handed_markers.add(road[0].function)
                    yield above


def _overrides(callee: Hop, caller: Hop, steps: int) -> bool:
    """Whether a subclass only fills in the sending, for a base class that builds the request."""
    bases = (last_name(base) for cls in callee.classes[-1:] for base in cls.bases)
    return steps < FREE_STEPS // 2 and any(cls.name in bases for cls in caller.classes[-1:])


def _may_learn(node: RoadNode) -> bool:
    """A caller that hands nothing on can still show the loop that sends, and what is done between its turns."""
    if node.takes_parameter or (node.steps < FREE_STEPS and node.is_marked):
        return True
    return node.idle_hops < IDLE_HOPS and not any(hop.is_in_loop for hop in node.road[: node.idle_hops + 1])
