"""Runs the longest roads in full, pass after pass and along the branches that the first run left."""

from collections.abc import Callable, Hashable

from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.discover.scouting import Manner, Node, passes
from prefixlint.evaluate import budget
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.run import Run
from prefixlint.request import Request, Trace
from prefixlint.span import Span

MOST_MAKERS = 6
MOST_RUNS = 5
"""Of one road."""
VARIANT_STEPS = 8_000
"""No further run of a road is started past this many steps."""
FREE_STEPS = 600
RUNNING_STEPS = {True: 20_000, False: 5_000}
"""For a package's roads that lead to a marker, and for those that do not."""
SMALL_STEPS = 12_000
"""Past this a project is large, and each road that is not tiny is run with thrift."""
TINY_STEPS = 60


class Tracer:
    def __init__(self, runner: Runner, callers: Callers) -> None:
        self._runner = runner
        self._callers = callers
        self._purses = {key: Purse(runner, steps=steps, free=FREE_STEPS) for key, steps in RUNNING_STEPS.items()}
        self._sent: dict[Span, list[Request]] = {}
        self._bare: set[Hashable] = set()
        self.traces: list[Trace] = []

    def trace(self, roots: list[Node], progress: Callable[[int, int], None] | None = None) -> list[Trace]:
        """A road is run only if no longer one that goes through it has sent its request."""
        below = {above: node for root in roots for node in _tree(root) for above in node.above}
        waiting = [node for root in roots for node in _tree(root) if not node.above]
        traced: set[Node] = set()
        tried: set[Node] = set()
        while waiting:
            waiting.sort(key=_promise)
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
        return self.traces

    def _trace(self, node: Node) -> bool:
        if self._is_covered(node):
            return True
        site, purse = node.road[-1], self._purses[node.is_marked]
        if self._is_thrifty(node) and (self._is_repeat(node) or not purse.affords(site, 3 * node.steps)):
            return False
        with purse.paying(site):
            return self._trace_instances(node) or self._run(Start(node.road), node)

    def _is_thrifty(self, node: Node) -> bool:
        return self._runner.steps > SMALL_STEPS and node.steps > TINY_STEPS

    def _is_covered(self, node: Node) -> bool:
        """Whether a run from the same entry has already gone along this road."""
        return any(
            len(request.callers) == len(node.request.callers) and passes(request, node.road[:-1])
            for request in self._sent.get(node.request.span, ())
        )

    def _is_repeat(self, node: Node) -> bool:
        """A provider's `invoke`, `stream` and their async twins add nothing of their own, so one stands for all."""
        is_bare = len(node.road) == 1 and not node.is_suspect and node.known_length < 200
        kind = node.road[0].source.path, node.request.family, _markers(node.request)
        is_repeat = is_bare and kind in self._bare
        self._bare.update([kind] if is_bare else ())
        return is_repeat

    def _run(self, start: Start, node: Node) -> bool:
        runs = self._runner.recall(_run_in_full, start, node.manner, self._is_thrifty(node))
        has_callers = node.has_callers or bool(node.above)
        self.traces += (Trace(run.requests, has_callers, run.is_served) for run in runs)
        for request in (request for run in runs for request in run.requests):
            self._sent.setdefault(request.span, []).append(request)
        return any(request.span == node.request.span for run in runs for request in run.requests)

    def _trace_instances(self, node: Node) -> bool:
        """For a method that nothing calls, `self` is each instance that the project makes, else each subclass."""
        hop, runner = node.road[0], self._runner
        if not hop.classes or hop.function is None or hop.function.name == "__init__" or node.has_callers:
            return False
        ceiling = runner.steps + RUNNING_STEPS[node.is_marked] // 2
        makers = self._callers.makers(hop.source, hop.classes[-1])
        made = [
            self._run(Start(node.road, maker), node)
            for maker in makers[:MOST_MAKERS]
            if runner.steps < ceiling and maker.function is not hop.function
        ]
        for subclass in () if any(made) else self._callers.subclasses(hop.classes[-1]):
            if runner.steps < ceiling:
                self._run(Start(node.road, subclass=subclass), node)
        return any(made)


def _tree(node: Node) -> list[Node]:
    return [node, *(each for above in node.above for each in _tree(above))]


def _promise(node: Node) -> tuple[bool, bool, bool, int]:
    return not node.is_cached, not node.is_suspect, node.is_open, node.steps


def _markers(request: Request) -> frozenset[Span]:
    return frozenset(marker.span for _, marker in request.markers() if not marker.implicit)


def _run_in_full(runner: Runner, start: Start, manner: Manner, is_thrifty: bool) -> list[Trace]:
    """With thrift, other branches are tried only for as long as they change what is sent."""

    def once(choices: Choices) -> Run:
        run = runner.prepare(start, choices)
        run.patience = budget.CHEAP_STEPS if is_thrifty else run.patience
        return runner.drive(start, run)

    runs = [once(manner.choices())]
    seen = _features(runs[0])
    while runs[-1].choices.has_more and len(runs) < MOST_RUNS and runner.steps + runs[0].total_steps < VARIANT_STEPS:
        runs.append(once(Choices([*manner.earlier, *(run.choices for run in runs)], force=manner.is_forced)))
        if is_thrifty and _features(runs[-1]) <= seen:
            break
        seen |= _features(runs[-1])
    if runs[0].choices.could_alternate and runner.steps < VARIANT_STEPS:
        runs.append(once(Choices(manner.earlier, alternate=True, force=manner.is_forced)))
    return [Trace(run.requests, is_served=run.is_served) for run in runs if run.requests]


def _features(run: Run) -> set[Hashable]:
    """What a rule could find fault with."""
    found: set[Hashable] = {(request.span, request.model, _markers(request)) for request in run.requests}
    parts = (part for request in run.requests[-2:] for block in request.blocks for part in block.parts)
    return found | {origin.span for part in parts for origin in part.origins}
