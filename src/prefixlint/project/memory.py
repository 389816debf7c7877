"""Answers that hold until a file that they rest on is edited, so that an editor repeats only what an edit touches."""

import ast
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, cast

type Read = str | bytes | TextOf | ast.AST
"""The path of a file or a folder, a word that all files were searched for, or a function or statement that was run."""
EVERYTHING: Read = ""
"""For an answer that any edit may change."""


class TextOf(NamedTuple):
    """Every character of a file, where its path stands only for its code."""

    path: str


class Memory:
    def __init__(self) -> None:
        self.reads: set[Read] = set()
        """What the answer under way rests on."""
        self._answers: dict[Hashable, tuple[Any, set[Read]]] = {}

    def __contains__(self, question: Hashable) -> bool:
        return question in self._answers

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

    def forget(self, *reads: Read) -> None:
        stale = {*reads, EVERYTHING}
        self._answers = {question: known for question, known in self._answers.items() if stale.isdisjoint(known[1])}
