"""From a match in a file's bytes to the expression that it is."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.evaluate.road import Hop, Scope
from prefixlint.evaluate.syntax import DEFINITIONS, inner_blocks, last_name
from prefixlint.project.project import Project
from prefixlint.project.source import Source, remembered

_KEEPERS = (ast.Call, ast.keyword, ast.Assign, ast.AnnAssign, ast.IfExp, ast.Dict, ast.List, ast.Return, ast.BoolOp)


class Spot(NamedTuple):
    """An expression, with all that encloses it."""

    hop: Hop
    parents: tuple[ast.AST, ...]
    """From its statement inward."""

    @property
    def call(self) -> ast.Call | None:
        """The call of which it is the callee."""
        parent = self.parents[-1]
        return parent if isinstance(parent, ast.Call) and parent.func is self.hop.node else None

    @property
    def is_handed_on(self) -> bool:
        """Whether its value is kept or passed, and not only looked at."""
        parent = self.parents[-1]
        return isinstance(parent, _KEEPERS) and self.hop.node is not getattr(parent, "test", None)


def matches(project: Project, path: str, pattern: re.Pattern[bytes]) -> Iterator[tuple[Source, int, re.Match[bytes]]]:
    """Each match outside a comment line, with the line on which it ends. The file is parsed only if there is one."""
    data = project.contents[path]
    line, counted = 1, 0
    for match in pattern.finditer(data):
        start = data.rfind(b"\n", 0, match.start()) + 1
        if data[start : match.start()].lstrip().startswith((b"#", b">>>")):
            continue
        source = project.source(path)
        if source is None:
            return
        line, counted = line + data.count(b"\n", counted, match.end()), match.end()
        yield source, line, match


def references(project: Project, path: str, pattern: re.Pattern[bytes]) -> list[Spot]:
    """The names and attributes that are read where a pattern ends."""

    def find(_data: bytes) -> list[Spot]:
        found: dict[ast.AST, Spot] = {}
        for source, line, match in matches(project, path, pattern):
            text = match[0].decode(errors="replace")
            for spot in spots_on(source, line):
                node = spot.hop.node
                is_read = isinstance(node, (ast.Attribute, ast.Name)) and isinstance(node.ctx, ast.Load)
                if is_read and node.end_lineno == line and _ends_with(text, last_name(node)):
                    found[node] = spot
        return list(found.values())

    return project.recall_of(path, (references, pattern), find)


def _ends_with(text: str, name: str) -> bool:
    return text.endswith(name) and not text[: -len(name)][-1:].isidentifier()


@remembered
def spots_on(source: Source, line: int) -> list[Spot]:
    """Every expression that touches a line, outermost first."""
    found: list[Spot] = []

    def visit(node: ast.AST, statement: ast.stmt, scopes: tuple[Scope, ...], parents: tuple[ast.AST, ...]) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt) or not _touches(child, line) or child is getattr(node, "annotation", None):
                continue
            if isinstance(child, ast.expr):
                is_called = isinstance(node, ast.Call) and node.func is child
                found.append(Spot(Hop(source, child, scopes, statement, is_called), (*parents, node)))
            visit(child, statement, (*scopes, child) if isinstance(child, ast.Lambda) else scopes, (*parents, node))

    def descend(block: list[ast.stmt], scopes: tuple[Scope, ...]) -> None:
        for statement in block:
            if statement.lineno <= line <= (statement.end_lineno or 0):
                if not isinstance(statement, DEFINITIONS):
                    visit(statement, statement, scopes, ())
                for inner in inner_blocks(statement):
                    descend(inner, (*scopes, statement) if isinstance(statement, DEFINITIONS) else scopes)

    descend(source.tree.body, ())
    return found


def _touches(node: ast.AST, line: int) -> bool:
    return bool(getattr(node, "lineno", line) <= line <= getattr(node, "end_lineno", line))
