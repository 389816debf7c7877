"""One parsed Python file."""

import ast
import warnings
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

from prefixlint.span import Span

type Located = ast.expr | ast.stmt | ast.arg | ast.keyword | ast.pattern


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
        self.data = data
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(data, path)
        self.span: Callable[[Located], Span] = _Spans(path).__getitem__
        self.memos: dict[object, dict[Any, Any]] = {}

    @cached_property
    def byte_lines(self) -> list[bytes]:
        return self.data.removeprefix(b"\xef\xbb\xbf").splitlines()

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
