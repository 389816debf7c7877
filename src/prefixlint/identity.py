"""What a finding is known by from one commit to the next: its function and the names in its code, never its line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple
lazy import ast

from prefixlint.finding import Finding
from prefixlint.span import Span
lazy from prefixlint.project.project import Project

_PLACEHOLDER = re.compile(r"\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\{[\w.]+\}")
_QUOTED_OR_NAME = re.compile(r"""'[^']*'|"[^"]*"|([^\W\d]\w*)""")


class Identity(NamedTuple):
    rule: str
    path: str
    symbol: str = ""
    """The classes and functions around it, with dots between them."""
    names: str = ""
    """Those in its expression. Layout and the wording of a prompt can change, and no prompt text is stored."""


def identify(finding: Finding, project: Project) -> Identity:
    return Identity(finding.rule, finding.span.path, *surroundings(finding.span, project))


def surroundings(span: Span, project: Project) -> tuple[str, str]:
    """The symbol and the names of a place."""
    source = project.source(span.path)
    if source is None:
        line = "".join(project.lines(span.path)[span.line - 1 : span.line])
        return "", _joined(_QUOTED_OR_NAME.findall(" ".join(_PLACEHOLDER.findall(line))))
    nodes = _enclosing(source.tree, span)
    symbol = ".".join(
        node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    )
    if not isinstance(nodes[-1], ast.expr):
        return symbol, ""
    # Values that enter one text give one finding, so a second value there must make it a new one.
    expression = next(filter(_builds_text, nodes), nodes[-1])
    return symbol, _joined([getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(expression)])


def _enclosing(tree: ast.AST, span: Span) -> list[ast.AST]:
    """From the module inward."""
    nodes = [tree]
    while inner := next((child for child in _children_near(nodes[-1], span) if _holds(child, span)), None):
        nodes.append(inner)
    return nodes


def _children_near(node: ast.AST, span: Span) -> Iterable[ast.AST]:
    """A module may have thousands of statements, and a finding in each."""
    if not isinstance(node, ast.Module):
        return ast.iter_child_nodes(node)
    first = bisect_left(node.body, span.line, key=lambda statement: statement.end_lineno or 0)
    return node.body[first : bisect_right(node.body, span.line, key=lambda statement: statement.lineno)]


def _holds(node: ast.AST, span: Span) -> bool:
    if not isinstance(node, ast.stmt | ast.expr):
        return any(_holds(child, span) for child in ast.iter_child_nodes(node))
    if not span.end_line:
        return isinstance(node, ast.stmt) and node.lineno <= span.line <= (node.end_lineno or 0)
    end = node.end_lineno or 0, node.end_col_offset or 0
    return (node.lineno, node.col_offset) <= span[1:3] and span[3:] <= end


def _builds_text(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr() | ast.BinOp() | ast.Call(ast.Attribute(attr="format" | "join" | "render" | "substitute")):
            return True
    return False


def _joined(names: list[str]) -> str:
    return " ".join(sorted(set(filter(None, names))))
