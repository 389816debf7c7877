"""Answers that hold until a file that they rest on is edited, so that an editor repeats only what an edit touches."""

from collections.abc import Callable, Hashable
from typing import Any, cast


class Memory:
    def __init__(self) -> None:
        self.reads: set[str] = set()
        """The files that the answer under way rests on."""
        self._answers: dict[Hashable, tuple[Any, set[str]]] = {}

    def recall[Answer](self, question: Hashable, work_out: Callable[[], Answer]) -> Answer:
        known = self._answers.get(question)
        if known is None:
            outer, self.reads = self.reads, set()
            try:
                known = self._answers[question] = work_out(), self.reads
            finally:
                self.reads = outer
        self.reads |= known[1]
        return cast("Answer", known[0])

    def forget(self, path: str) -> None:
        self._answers = {question: known for question, known in self._answers.items() if path not in known[1]}
