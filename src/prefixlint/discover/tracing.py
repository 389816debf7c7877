"""Runs the longest roads in full, pass after pass. Each is run once before any is run along its other branches."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager

from prefixlint.discover.attempts import Attempt, marker_spans, run_in_full
from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Manner, Start
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.discover.scouting import was_sent_through
from prefixlint.discover.tree import RoadNode
from prefixlint.request import Family, Request, Section, Trace
from prefixlint.span import Span

MOST_MAKERS = 6
FREE_STEPS = 500
RUNNING_STEPS = {True: 14_000, False: 4_000}
"""For a package's roads that lead to a marker, and for those that do not."""
SMALL_STEPS = 9_000
"""Past this a project is large, and each road that is not tiny is run with thrift."""
TINY_STEPS = 40
_SCOUTS_PER_RUN = 6
"""About how much dearer a full run is."""
_LEAST_SCOUTS_PER_RUN = 3


class Tracer:
    def __init__(self, runner: Runner, callers: Callers) -> None:
        self._runner = runner
        self._callers = callers
        self._purses = {key: Purse(runner, steps=steps, free=FREE_STEPS) for key, steps in RUNNING_STEPS.items()}
        self._sent: dict[tuple[Span, str], list[Request]] = {}
        """By request site, under each file that a request came through."""
        self._kinds: set[Hashable] = set()
        self._unfinished: list[Attempt] = []
        self._judged_entries: set[Hashable] = set()
        self._is_large = False
        self.traces: list[Trace] = []

    def trace(self, roots: list[RoadNode], progress: Callable[[int, int], None] | None = None) -> list[Trace]:
        """A road is run only if no longer one that goes through it has sent its request."""
        below = {above: node for root in roots for node in root.and_above() for above in node.above}
        waiting = [node for root in roots for node in root.and_above() if not node.above]
        self._is_large = self._runner.steps + _SCOUTS_PER_RUN * sum(node.steps for node in waiting) > 2 * SMALL_STEPS
        traced: set[RoadNode] = set()
        tried: set[RoadNode] = set()
        while waiting:
            waiting.sort(key=_promise)
            with self._sharing([(node, node.start, node.manner) for node in self._likely(waiting)]):
                for done, node in enumerate(waiting):
                    if progress:
                        progress(len(tried), len(tried) + len(waiting) - done)
                    tried.add(node)
                    reached: RoadNode | None = node if self._trace(node) else None
                    while reached:
                        traced.add(reached)
                        reached = below.get(reached)
            shorter = dict.fromkeys(below[node] for node in waiting if node in below)
            waiting = [node for node in shorter if node not in traced and tried.issuperset(node.above)]
        while self._unfinished:
            attempts, self._unfinished = [each for each in self._unfinished if self._may_go_on(each)], []
            manners = [(each, manner) for each in attempts if (manner := each.next_manner())]
            with self._sharing([(each.node, each.start, manner) for each, manner in manners]):
                for attempt, manner in manners:
                    self._go_on(attempt, manner)
        return self.traces

    def _likely(self, nodes: list[RoadNode]) -> list[RoadNode]:
        """Those that will probably be run as they are. A wrong guess only costs time."""
        unique = set({_kind(node): node for node in reversed(nodes)}.values())
        worth_it = (node for node in nodes if node in unique and node.may_lose and self._affords(node))
        return [node for node in worth_it if node.is_bare or not node.needs_a_maker]

    def _sharing(self, runs: list[tuple[RoadNode, Start, Manner]]) -> AbstractContextManager[None]:
        """A second process takes every other run, and then works back from the end."""
        theirs = [*runs[1::2], *reversed(runs[2::2])]
        questions = [(run_in_full, start, manner, self._is_thrifty(node)) for node, start, manner in theirs]
        return self._runner.ahead(questions, steps=_SCOUTS_PER_RUN * sum(node.steps for node, _, _ in runs[1::2]))

    def _trace(self, node: RoadNode) -> bool:
        if node.start.subclass:
            return self._affords(node) and self._begin(node.start, node)
        if self._is_covered(node):
            return True
        if self._is_thrifty(node):
            if not node.may_lose or self._is_twin(node):
                return True
            if self._is_repeat(node) or not self._affords(node):
                return False
            if node.is_bare:
                return self._begin(node.start, node)
        return self._trace_instances(node) or self._begin(node.start, node)

    def _is_thrifty(self, node: RoadNode) -> bool:
        return (self._is_large or self._runner.steps > SMALL_STEPS) and node.steps > TINY_STEPS

    def _affords(self, node: RoadNode) -> bool:
        """A changing value that a scout has seen is always looked into."""
        estimate = None if node.is_bare else _LEAST_SCOUTS_PER_RUN * node.steps
        return node.is_suspect or self._purses[node.may_be_marked].affords(node.road[-1].source.path, estimate)

    def _is_covered(self, node: RoadNode) -> bool:
        """Whether a run from the same entry has already gone along this road."""
        through = next((hop.source.path for hop in node.road[:-1] if hop.is_called), node.request.span.path)
        # Several sites can end in one helper that posts.
        hops = node.road[:-1] if node.request.span[:2] == node.road[-1].span[:2] else node.road
        return any(
            len(request.callers) == len(node.request.callers) and was_sent_through(request, hops)
            for request in self._sent.get((node.request.span, through), ())
        )

    def _is_twin(self, node: RoadNode) -> bool:
        """Whether the same caller was run to a provider that caches all there is to lose, history included."""
        return not (node.is_marked or node.is_suspect) and node.road[0].node in self._judged_entries

    def _is_repeat(self, node: RoadNode) -> bool:
        """A provider's `invoke`, `stream` and their async twins add nothing of their own, so one stands for all."""
        kind = _kind(node)
        is_repeat = kind in self._kinds
        self._kinds.add(kind)
        return is_repeat

    def _begin(self, start: Start, node: RoadNode) -> bool:
        """A scout skips work, so a test that it left open may now be known, and lead off the road."""
        manners = [node.manner] if start.maker else [node.manner, node.manner._replace(is_forced=True)]
        for manner in dict.fromkeys(manners):
            attempt = Attempt(node, start, manner)
            if any(request.span == node.request.span for request in self._run(attempt, manner)):
                self._unfinished.append(attempt)
                return True
        return False

    def _may_go_on(self, attempt: Attempt) -> bool:
        node = attempt.node
        return not self._is_thrifty(node) or self._purses[node.may_be_marked].affords(node.road[-1].source.path)

    def _go_on(self, attempt: Attempt, manner: Manner) -> None:
        if self._may_go_on(attempt):
            self._run(attempt, manner)
            attempt.is_stale = self._is_thrifty(attempt.node) and attempt.has_repeated_itself()
            self._unfinished.append(attempt)

    def _run(self, attempt: Attempt, manner: Manner) -> list[Request]:
        node = attempt.node
        with self._purses[node.may_be_marked].paying(node.road[-1].source.path):
            outcome = self._runner.recall(run_in_full, attempt.start, manner, self._is_thrifty(node))
        attempt.outcomes.append(outcome)
        if requests := outcome.trace.requests:
            self.traces.append(Trace(requests, node.has_callers or bool(node.above), outcome.trace.is_served))
            if len(node.road) > 1 and all(map(_caches_its_history, requests)):
                self._judged_entries.add(node.road[0].node)
        for request in requests:
            for path in {request.span.path, *(step.span.path for step in request.callers)}:
                self._sent.setdefault((request.span, path), []).append(request)
        return requests

    def _trace_instances(self, node: RoadNode) -> bool:
        """For a method that nothing calls, `self` is each instance that the project makes."""
        hop, runner = node.road[0], self._runner
        if not node.needs_a_maker:
            return False
        ceiling = runner.steps + RUNNING_STEPS[node.is_marked] // 2
        makers = self._callers.makers(hop.source, hop.classes[-1])
        made = [
            self._begin(Start(node.road, maker), node)
            for maker in makers[:MOST_MAKERS]
            if runner.steps < ceiling and maker.function is not hop.function
        ]
        return any(made)


def _kind(node: RoadNode) -> Hashable:
    """Equal for roads that hand on what they are given in the same way."""
    hop, request = node.road[0], node.request
    if node.is_bare:
        return hop.source.path, request.family, marker_spans(request)
    if node.takes_parameter and not node.is_suspect:
        return hop.function, request.span, node.known_length, marker_spans(request)
    return node


def _promise(node: RoadNode) -> tuple[bool, bool, bool, bool, int]:
    return (
        not node.is_suspect,
        node.is_bare,
        not node.is_agent,
        node.request.family is not Family.CLAUDE,
        -node.known_length,
    )


def _caches_its_history(request: Request) -> bool:
    marked = [request.blocks[index] for index, _ in request.own_markers()]
    has_history = any(block.role == "assistant" for block in request.blocks)
    return bool(marked) and (marked[-1].section is Section.MESSAGES or not has_history)
