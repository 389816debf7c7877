"""Runs a road once for each set of choices that is worth trying, and contains any crash."""

import traceback
from collections.abc import Callable
from pathlib import Path

from prefixlint.discover.entries import Start, drive
from prefixlint.evaluate import budget
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.run import ArrivedError, Run
from prefixlint.finding import InternalError
from prefixlint.project.project import Project
from prefixlint.request import Request

MOST_RUNS = 5
VARIANT_STEPS = 12_000
"""No further run of a road is started past this many steps."""


class Runner:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.steps = 0
        self.errors: list[InternalError] = []

    def once(
        self,
        start: Start,
        choices: Choices,
        *,
        passes: int = budget.PASSES,
        prepare: Callable[[Run], None] | None = None,
    ) -> Run:
        run = Run(self.project, start.hops, choices)
        if prepare:
            prepare(run)
        try:
            drive(start, run, passes)
        except ArrivedError:
            pass
        except Exception as error:  # One request must not stop the others.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            message = f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})"
            self.errors.append(InternalError(start.road[-1].span, message))
        self.steps += run.total_steps
        return run

    def scout(self, start: Start, choices: Choices, goal: Callable[[Request], bool]) -> Request | None:
        """Go along a road only as far as its request, skipping what does not feed it."""

        def prepare(run: Run) -> None:
            run.is_probe, run.goal = True, goal

        run = self.once(start, choices, passes=1, prepare=prepare)
        return run.requests[-1] if run.requests and goal(run.requests[-1]) else None

    def variants(self, start: Start, first: Run) -> list[Run]:
        """The first run of a road, and more that take the branches it left."""
        runs, ceiling = [first], self.steps + VARIANT_STEPS - first.total_steps
        force = first.choices.force
        while runs[-1].choices.has_more and len(runs) < MOST_RUNS and self.steps < ceiling:
            runs.append(self.once(start, Choices([run.choices for run in runs], force=force)))
        if first.choices.could_alternate and self.steps < ceiling:
            runs.append(self.once(start, Choices(alternate=True, force=force)))
        return runs
