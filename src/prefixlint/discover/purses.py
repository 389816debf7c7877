"""How much work each package of a project may cost. Cheap work is free, so a hundred small requests are all checked."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from prefixlint.discover.runs import Runner
from prefixlint.evaluate.road import Hop


class Purse:
    def __init__(self, runner: Runner, *, steps: int, free: int) -> None:
        self._runner = runner
        self._steps = steps
        self._free = free
        self._spent: Counter[str] = Counter()

    def spent(self, hop: Hop) -> int:
        return self._spent[self._package(hop)]

    def affords(self, hop: Hop, estimate: int | None = None) -> bool:
        return self.spent(hop) < self._steps or (estimate is not None and estimate <= self._free)

    @contextmanager
    def paying(self, hop: Hop) -> Iterator[None]:
        before = self._runner.steps
        yield
        self._spent[self._package(hop)] += max(0, self._runner.steps - before - self._free)

    def _package(self, hop: Hop) -> str:
        return self._runner.project.imports.package_of(hop.source.path)
