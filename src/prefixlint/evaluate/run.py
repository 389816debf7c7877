"""The state of one simulated run of the program."""

import ast
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from prefixlint.evaluate import budget
from prefixlint.evaluate.road import Road, Route
from prefixlint.evaluate.values import Function, Instance, Unknown, Value
from prefixlint.finding import Skipped
from prefixlint.project.project import Project
from prefixlint.request import Event, Happening, Request
from prefixlint.span import Span, Step

if TYPE_CHECKING:
    from prefixlint.evaluate.choices import Choices
    from prefixlint.evaluate.frames import Place
    from prefixlint.evaluate.loops import Loop
    from prefixlint.evaluate.modules import Module
    from prefixlint.evaluate.order import UnorderedLoop


class Run:
    """Owns the whole heap, so that dropping it forgets everything."""

    def __init__(self, project: Project, road: Road, choices: Choices) -> None:
        self.project = project
        self.route = Route(road)
        self.choices = choices
        knowledge = project.knowledge
        self.has_declared_functions = bool(
            knowledge.request_functions or knowledge.changing_functions or knowledge.stable_functions
        )

        self.steps = 0
        """On the current meter."""
        self.limit = budget.RUN_STEPS
        self.steps_elsewhere = 0
        self.is_sharing = False
        """The limit is lowered for a loop or a template."""
        self.patience = budget.SETTLE_STEPS
        """Past this many steps, a growing history is followed only as far as it takes to see a trend."""
        self.settle_steps = budget.SETTLE_STEPS
        self.haste = budget.RUN_STEPS
        """Past this many steps, even what the road needs gets few, so that a probe soon arrives."""
        self.too_costly: dict[ast.AST, int] = {}
        """Functions that ran out of steps, with how many they had."""
        self.serial = 0
        self.entry_pass = 0
        self.is_served = False
        self.is_probe = False
        """Only the value at the end of the road is wanted, so statements that do not feed it are skipped."""
        self.wanted: ast.expr | None = None
        """In a probe, an expression that is wanted without the rest of its statement."""
        self.guesses = 0
        """How many tests were not known."""
        self.samplings = 0
        self.sample_count = budget.SAMPLES

        self.modules: dict[str, Module] = {}
        self.externals: dict[str, Unknown] = {}
        self.stand_ins: dict[Hashable, Instance] = {}
        self.closures: dict[ast.AST, Function] = {}
        """The latest closure made of each nested function on the road."""
        self.made: list[Instance] = []
        """Instances made by the call that the road's first hop names."""
        self.memory: dict[Hashable, Any] = {}
        """What library models remember, such as the files that the program wrote."""
        self.assumed: set[Span] = set()
        """The strings that are parameters' defaults, taken for want of a caller."""
        self.facts: dict[Hashable, bool] = {}
        self.opt_ins: frozenset[Hashable] = frozenset()
        self.equal: dict[int, Value] = {}
        self.types: dict[int, Value] = {}

        self.active: list[ast.AST] = []
        self.callers: list[Step] = []
        self.loops: list[Loop] = []
        self.unordered: list[UnorderedLoop] = []
        self.race: UnorderedLoop | None = None
        """The gathered coroutines that the one under way belongs to."""
        self.setting_up = 0
        """Above zero while evaluating what ran before the entry, whose requests do not count."""

        self.watched: dict[ast.AST, Callable[[Value, Place], None]] = {}
        """Expressions on the road whose value someone is waiting for."""
        self.goal: Callable[[Request], bool] | None = None
        """The run stops at the first request that meets it."""
        self.requests: list[Request] = []
        self.events: list[Event] = []
        self.skipped: set[Skipped] = set()
        """Prompts, data files and templates that cannot be decoded or parsed."""
        self.time = 0.0
        self.in_flight: list[tuple[int, Request]] = []
        """The first request of each coroutine that is not yet awaited, with the call depth that holds it."""

    @property
    def total_steps(self) -> int:
        return self.steps + self.steps_elsewhere

    @property
    def needed_steps(self) -> int:
        """What a piece of work that the request needs may take."""
        half_of_the_rest = (self.haste - self.steps - self.steps_elsewhere) // 2
        return max(budget.HASTY_STEPS, min(budget.NEEDED_STEPS, half_of_the_rest))

    def meter(self, allowance: int, *, is_charged: bool = True) -> Meter:
        return Meter(self, allowance, is_charged)

    def setup(self, allowance: int) -> Meter:
        """Evaluate, late, what really ran before the entry. If it cannot be finished, what it did so far stays."""
        return Meter(self, allowance, is_setup=True)

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > self.limit:
            raise budget.OutOfStepsError

    def fresh(self) -> int:
        self.serial += 1
        return self.serial

    def note(self, what: Happening, span: Span) -> None:
        self.events.append(Event(what, span))

    def leave_in_flight(self, request: Request) -> None:
        """A coroutine sent it, and may yet be started together with others."""
        self.in_flight.append((len(self.active), request))

    def land(self) -> None:
        """The coroutines that the function under way has made are awaited."""
        self.in_flight = [(depth, request) for depth, request in self.in_flight if depth < len(self.active)]

    def send(self, request: Request) -> None:
        if self.setting_up or len(self.requests) >= budget.REQUESTS:
            return
        if self.route.road and not (site := self.route.road[-1]).is_called:
            # A helper that is handed the SDK's method serves many requests. Each stands where it is handed over.
            request.span = next((call.span for call in self.callers if call.span.holds(site.span)), request.span)
        request.time = self.time
        request.callers = tuple(self.callers)
        request.entry_pass = self.entry_pass
        request.opt_ins = self.opt_ins
        request.events, self.events = tuple(self.events), []
        self.requests.append(request)
        if self.goal and self.goal(request):
            raise ArrivedError


class Meter(Struct):
    """Work whose result is kept must not be cut short because whoever asked first had few steps left.

    Nor must it use up the asker's steps, so at most half of those are charged.
    """

    run: Run
    allowance: int
    is_charged: bool = True
    is_setup: bool = False
    steps: int = 0
    limit: int = 0

    def __enter__(self) -> None:
        run = self.run
        self.steps, self.limit = run.steps, run.limit
        run.setting_up += self.is_setup
        run.steps_elsewhere += run.steps
        run.steps, run.limit = 0, min(self.allowance, budget.RUN_STEPS - run.steps_elsewhere)

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> bool:
        run = self.run
        charge = min(run.steps, max(1, (self.limit - self.steps) // 2)) if self.is_charged else 0
        run.setting_up -= self.is_setup
        run.steps_elsewhere += run.steps - charge - self.steps
        run.steps, run.limit = self.steps + charge, self.limit
        return self.is_setup and raised in {budget.OutOfStepsError, RaisedError}


class ArrivedError(Exception):
    """A run has met its goal."""


class RaisedError(Exception):
    """The program raises an exception of this name."""
