"""Runs the longest roads in full, pass after pass. Each is run once before any is run along its other branches."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.discover.scouting import Manner, Node, passes
from prefixlint.evaluate import budget
from prefixlint.evaluate.choices import Choices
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


class Outcome(NamedTuple):
    trace: Trace
    choices: Choices
    steps: int


@dataclass
class Attempt:
    """The runs of one road from one start."""

    node: Node
    start: Start
    manner: Manner
    outcomes: list[Outcome] = field(default_factory=list)
    is_stale: bool = False
    """The last run showed nothing new."""

    def next_manner(self) -> Manner | None:
        last = self.outcomes[-1].choices
        if last.has_more and len(self.outcomes) < budget.RUNS and not (self.is_stale or last.alternate):
            return self.manner._replace(earlier=(*self.manner.earlier, *(each.choices for each in self.outcomes)))
        is_worth_it = self.outcomes[0].choices.could_alternate and not last.alternate
        return self.manner._replace(alternates=True) if is_worth_it else None


class Tracer:
    def __init__(self, runner: Runner, callers: Callers) -> None:
        self._runner = runner
        self._callers = callers
        self._purses = {key: Purse(runner, steps=steps, free=FREE_STEPS) for key, steps in RUNNING_STEPS.items()}
        self._sent: dict[tuple[Span, str], list[Request]] = {}
        """By request site, under each file that a request came through."""
        self._bare: set[Hashable] = set()
        self._unfinished: list[Attempt] = []
        self._judged_entries: set[Hashable] = set()
        self._is_large = False
        self.traces: list[Trace] = []

    def trace(self, roots: list[Node], progress: Callable[[int, int], None] | None = None) -> list[Trace]:
        """A road is run only if no longer one that goes through it has sent its request."""
        below = {above: node for root in roots for node in _tree(root) for above in node.above}
        waiting = [node for root in roots for node in _tree(root) if not node.above]
        self._is_large = self._runner.steps + _SCOUTS_PER_RUN * sum(node.steps for node in waiting) > 2 * SMALL_STEPS
        traced: set[Node] = set()
        tried: set[Node] = set()
        while waiting:
            waiting.sort(key=_promise)
            with self._sharing([(node, node.start, node.manner) for node in self._likely(waiting)]):
                for done, node in enumerate(waiting):
                    if progress:
                        progress(len(tried), len(tried) + len(waiting) - done)
                    tried.add(node)
                    reached: Node | None = node if self._trace(node) else None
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

    def _likely(self, nodes: list[Node]) -> list[Node]:
        """Those that will probably be run as they are. A wrong guess only costs time."""
        unique = set({_kind(node) if _is_bare(node) else node: node for node in reversed(nodes)}.values())
        worth_it = (node for node in nodes if node in unique and node.may_lose and self._affords(node))
        return [node for node in worth_it if _is_bare(node) or not _needs_a_maker(node)]

    def _sharing(self, runs: list[tuple[Node, Start, Manner]]) -> AbstractContextManager[None]:
        """A second process takes every other run, and then works back from the end."""
        theirs = [*runs[1::2], *reversed(runs[2::2])]
        questions = [(_run_in_full, start, manner, self._is_thrifty(node)) for node, start, manner in theirs]
        return self._runner.ahead(questions, steps=_SCOUTS_PER_RUN * sum(node.steps for node, _, _ in runs[1::2]))

    def _trace(self, node: Node) -> bool:
        if node.start.subclass:
            return self._affords(node) and self._begin(node.start, node)
        if self._is_covered(node):
            return True
        if self._is_thrifty(node):
            if not node.may_lose or self._is_twin(node):
                return True
            if self._is_repeat(node) or not self._affords(node):
                return False
            if _is_bare(node):
                return self._begin(node.start, node)
        return self._trace_instances(node) or self._begin(node.start, node)

    def _is_thrifty(self, node: Node) -> bool:
        return (self._is_large or self._runner.steps > SMALL_STEPS) and node.steps > TINY_STEPS

    def _affords(self, node: Node) -> bool:
        """A changing value that a scout has seen is always looked into."""
        estimate = 0 if node.is_suspect else None if _is_bare(node) else 3 * node.steps
        return self._purses[node.may_be_marked].affords(node.road[-1].source.path, estimate)

    def _is_covered(self, node: Node) -> bool:
        """Whether a run from the same entry has already gone along this road."""
        through = next((hop.source.path for hop in node.road[:-1] if hop.is_called), node.request.span.path)
        # Several sites can end in one helper that posts.
        hops = node.road[:-1] if node.request.span[:2] == node.road[-1].span[:2] else node.road
        return any(
            len(request.callers) == len(node.request.callers) and passes(request, hops)
            for request in self._sent.get((node.request.span, through), ())
        )

    def _is_twin(self, node: Node) -> bool:
        """Whether the same caller was run to a provider that caches all there is to lose, history included."""
        return not (node.is_marked or node.is_suspect) and node.road[0].node in self._judged_entries

    def _is_repeat(self, node: Node) -> bool:
        """A provider's `invoke`, `stream` and their async twins add nothing of their own, so one stands for all."""
        kind = _kind(node)
        is_repeat = _is_bare(node) and kind in self._bare
        self._bare.update([kind] if _is_bare(node) else ())
        return is_repeat

    def _begin(self, start: Start, node: Node) -> bool:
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
            seen = set().union(*(_features(each.trace.requests) for each in attempt.outcomes))
            attempt.is_stale = _features(self._run(attempt, manner)) <= seen and self._is_thrifty(attempt.node)
            self._unfinished.append(attempt)

    def _run(self, attempt: Attempt, manner: Manner) -> list[Request]:
        node = attempt.node
        with self._purses[node.may_be_marked].paying(node.road[-1].source.path):
            outcome = self._runner.recall(_run_in_full, attempt.start, manner, self._is_thrifty(node))
        attempt.outcomes.append(outcome)
        if requests := outcome.trace.requests:
            self.traces.append(Trace(requests, node.has_callers or bool(node.above), outcome.trace.is_served))
            if len(node.road) > 1 and all(map(_caches_its_history, requests)):
                self._judged_entries.add(node.road[0].node)
        for request in requests:
            for path in {request.span.path, *(step.span.path for step in request.callers)}:
                self._sent.setdefault((request.span, path), []).append(request)
        return requests

    def _trace_instances(self, node: Node) -> bool:
        """For a method that nothing calls, `self` is each instance that the project makes."""
        hop, runner = node.road[0], self._runner
        if not _needs_a_maker(node):
            return False
        ceiling = runner.steps + RUNNING_STEPS[node.is_marked] // 2
        makers = self._callers.makers(hop.source, hop.classes[-1])
        made = [
            self._begin(Start(node.road, maker), node)
            for maker in makers[:MOST_MAKERS]
            if runner.steps < ceiling and maker.function is not hop.function
        ]
        return any(made)


def _tree(node: Node) -> list[Node]:
    return [node, *(each for above in node.above for each in _tree(above))]


def _is_bare(node: Node) -> bool:
    """Whether a road only hands on the prompt that it is given."""
    return node.takes_parameter and not node.is_suspect and node.known_length < 400


def _kind(node: Node) -> Hashable:
    return node.road[0].source.path, node.request.family, _markers(node.request)


def _needs_a_maker(node: Node) -> bool:
    """Whether its road starts in a method that nothing calls."""
    hop = node.road[0]
    return bool(hop.classes and hop.function and hop.function.name != "__init__" and not node.has_callers)


def _promise(node: Node) -> tuple[bool, bool, bool, bool, int]:
    return (
        not node.is_suspect,
        _is_bare(node),
        not node.is_agent,
        node.request.family is not Family.CLAUDE,
        -node.known_length,
    )


def _caches_its_history(request: Request) -> bool:
    marked = [request.blocks[index] for index, marker in request.markers() if not marker.implicit]
    has_history = any(block.role == "assistant" for block in request.blocks)
    return bool(marked) and (marked[-1].section is Section.MESSAGES or not has_history)


def _markers(request: Request) -> frozenset[Span]:
    return frozenset(marker.span for _, marker in request.markers() if not marker.implicit)


def _run_in_full(runner: Runner, start: Start, manner: Manner, is_thrifty: bool) -> Outcome:
    run = runner.prepare(start, manner.choices())
    if is_thrifty:
        run.patience, run.settle_steps = budget.THRIFTY_STEPS, budget.SETTLE_STEPS // 2
    runner.drive(start, run)
    return Outcome(Trace(run.requests, is_served=run.is_served), run.choices, run.total_steps)


def _features(requests: list[Request]) -> set[Hashable]:
    """What a rule could find fault with."""
    found: set[Hashable] = {(request.span, request.model, _markers(request)) for request in requests}
    parts = (part for request in requests[-2:] for block in request.blocks for part in block.parts)
    return found | {origin.span for part in parts for origin in part.origins}
