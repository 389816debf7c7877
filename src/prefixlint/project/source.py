"""One parsed Python file."""

import ast
import codecs
import operator
import warnings
from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from typing import Any

from prefixlint.span import Span

type Located = ast.expr | ast.stmt | ast.arg | ast.keyword | ast.pattern
type Scan = tuple[Callable[..., Any], *tuple[Hashable, ...]]


class _Spans(dict[Located, Span]):
    """Nothing is asked for more often, so a known span costs one lookup."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __missing__(self, node: Located) -> Span:
        span = self[node] = Span(
            self._path, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0
        )
        return span


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        """Raises `SyntaxError` and the like when the file does not parse."""
        self.path = path
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(data, path)
        self._scans: dict[Scan, Any] = {}
        self.reset(data)

    def reset(self, data: bytes) -> None:
        """Take the text that the tree now stands for."""
        self.data = data
        self.span: Callable[[Located], Span] = _Spans(self.path).__getitem__
        self.memos: dict[object, dict[Any, Any]] = {}
        self.__dict__.pop("byte_lines", None)

    def scan[Fact](self, read: Callable[..., Fact], *arguments: Hashable) -> Fact:
        """`read(data, *arguments)`. A run learns of the whole text only this way, so that an edit can be weighed."""
        question: Scan = (read, *arguments)
        if question not in self._scans:
            self._scans[question] = read(self.data, *arguments)
        fact: Fact = self._scans[question]
        return fact

    @property
    def kilobytes(self) -> int:
        return len(self.data) // 1000

    def says(self, word: bytes) -> bool:
        return self.scan(operator.contains, word)

    def scans_alike(self, data: bytes) -> bool:
        return all(read(data, *arguments) == fact for (read, *arguments), fact in self._scans.items())

    @cached_property
    def byte_lines(self) -> list[bytes]:
        return self.data.removeprefix(codecs.BOM_UTF8).splitlines()

    def lines_of(self, first: Located, last: Located | None = None) -> bytes:
        return b"\n".join(self.byte_lines[first.lineno - 1 : (last or first).end_lineno])


def remembered[Node, Fact](compute: Callable[[Source, Node], Fact]) -> Callable[[Source, Node], Fact]:
    """Work out a fact about a node once, and keep it for as long as its file is kept."""

    @wraps(compute)
    def recall(source: Source, node: Node) -> Fact:
        try:
            fact: Fact = source.memos[compute][node]
        except KeyError:
            fact = source.memos.setdefault(compute, {})[node] = compute(source, node)
        return fact

    return recall
