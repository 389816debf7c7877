"""Runs roads, contains any crash, and counts what each run costs."""

import traceback
from collections.abc import Callable, Hashable
from pathlib import Path

from prefixlint.discover.entries import Start, drive
from prefixlint.evaluate import budget
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.run import ArrivedError, Run
from prefixlint.finding import InternalError
from prefixlint.project.project import Project


class Runner:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.steps = 0
        self.errors: list[InternalError] = []

    def prepare(self, start: Start, choices: Choices) -> Run:
        self.project.memory.reads.update(hop.source.path for hop in start.hops)
        return Run(self.project, start.hops, choices)

    def drive(self, start: Start, run: Run, passes: int = budget.PASSES) -> Run:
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

    def recall[Answer](self, work_out: Callable[..., Answer], *question: Hashable) -> Answer:
        """`work_out(runner, *question)`. A remembered answer costs its steps again, so an editor agrees with CI."""

        def first_time() -> tuple[Answer, int, list[InternalError]]:
            apart = Runner(self.project)
            return work_out(apart, *question), apart.steps, apart.errors

        answer, steps, errors = self.project.memory.recall((work_out, *question), first_time)
        self.steps += steps
        self.errors += errors
        return answer
