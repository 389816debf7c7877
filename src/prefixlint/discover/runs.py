"""Runs roads, contains any crash, and counts what each run costs."""

import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.discover.entries import Start, drive
from prefixlint.evaluate import budget
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.run import ArrivedError, Run
from prefixlint.finding import InternalError, Skipped
from prefixlint.project.memory import EVERYTHING, TextOf
from prefixlint.project.project import Project
lazy from prefixlint.discover.forks import Fork, can_fork

WORTH_A_FORK = 1_000
"""Steps."""

type Question = tuple[Callable[..., Any], *tuple[Hashable, ...]]
"""A function, and what it is given after the runner."""


class Work(NamedTuple):
    answer: Any
    steps: int
    errors: list[InternalError]
    skipped: set[Skipped]
    opened: Sequence[str] = ()
    """For the work of another process, the files that the report must know of."""


class Runner:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.steps = 0
        self.errors: list[InternalError] = []
        self.skipped: set[Skipped] = set()
        self._forks: list[Fork[Question, Work]] = []

    def prepare(self, start: Start, choices: Choices) -> Run:
        for hop in start.hops:
            self.project.memory.reads.update((hop.source.path, hop.function or TextOf(hop.source.path)))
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
        self.skipped |= run.skipped
        return run

    def recall[Answer](self, work_out: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """`work_out(runner, *arguments)`. A remembered answer costs its steps again, so an editor agrees with CI."""
        question: Question = (work_out, *arguments)
        work = self.project.memory.recall(question, lambda: self._from_forks(question) or self._work(question))
        self.steps += work.steps
        self.errors += work.errors
        self.skipped |= work.skipped
        answer: Answer = work.answer
        return answer

    @contextmanager
    def ahead(self, questions: Sequence[Question], steps: int) -> Iterator[None]:
        """Have another core work on questions that will probably be asked, if their likely steps pay for it."""
        questions = [question for question in questions if question not in self.project.memory]
        if not (questions and steps >= WORTH_A_FORK and can_fork()):
            yield
            return
        with Fork(self.project, questions, self._work_for_another).running() as fork:
            self._forks.append(fork)
            yield
            self._forks.remove(fork)

    def _work(self, question: Question) -> Work:
        apart = Runner(self.project)
        return Work(question[0](apart, *question[1:]), apart.steps, apart.errors, apart.skipped)

    def _work_for_another(self, question: Question) -> Work:
        project = self.project
        project.memory.reads = set()
        work = self._work(question)
        notable = (*project.texts_read(), *(file.path for file in project.skipped))
        return work._replace(opened=[path for path in notable if path in project.memory.reads])

    def _from_forks(self, question: Question) -> Work | None:
        work = next(filter(None, (fork.answer(question) for fork in self._forks)), None)
        if work:
            self.project.memory.reads.add(EVERYTHING)
            for path in work.opened:
                self.project.lines(path)
        return work
