"""How much work each package of a project may cost. Cheap work is free, so a hundred small requests are all checked."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from prefixlint.discover.runs import Runner


class Purse:
    def __init__(self, runner: Runner, *, steps: int, free: int) -> None:
        self._runner = runner
        self._steps = steps
        self._free = free
        self._spent: Counter[str] = Counter()

    def affords(self, path: str, estimate: int | None = None) -> bool:
        """Whether there is anything left for work on a file."""
        return self._spent[self._package(path)] < self._steps or (estimate is not None and estimate <= self._free)

    @contextmanager
    def paying(self, path: str) -> Iterator[None]:
        before = self._runner.steps
        yield
        self._spent[self._package(path)] += max(0, self._runner.steps - before - self._free)

    def _package(self, path: str) -> str:
        return self._runner.project.imports.package_of(path)
