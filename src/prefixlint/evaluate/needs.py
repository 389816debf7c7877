"""Which statements of a function a value depends on. It ignores their order, so it errs on the side of more."""

import ast
from collections.abc import Iterable

from prefixlint.evaluate.syntax import DEFINITIONS, contains, statements_in, words_of, writes_of
from prefixlint.project.source import Located, Source, remembered


@remembered
def needed_for(source: Source, question: tuple[ast.AST, Located]) -> frozenset[ast.stmt]:
    """The statements of a function or a module that hold an expression, or feed it."""
    scope, target = question
    body = getattr(scope, "body", None)
    statements = list(statements_in(body)) if isinstance(body, list) else []
    holders = [statement for statement in statements if contains(statement, target)]
    wanted = {word for holder in holders for word in _reads(source, holder)}
    return frozenset(holders) | feeding(source, statements, wanted)


def feeding(source: Source, statements: Iterable[ast.stmt], wanted: set[str]) -> frozenset[ast.stmt]:
    writers: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        bound, changed = writes_of(statement)
        for name in bound | changed:
            writers.setdefault(name, []).append(statement)
    found: set[ast.stmt] = set()
    waiting = list(wanted)
    while waiting:
        for statement in writers.pop(waiting.pop(), ()):
            if statement not in found:
                found.add(statement)
                waiting.extend(_reads(source, statement))
    return frozenset(found)


def _reads(source: Source, statement: ast.stmt) -> frozenset[str]:
    """What a statement itself reads. The statements inside it answer for themselves."""
    match statement:
        case ast.For(iter=header) | ast.AsyncFor(iter=header) | ast.If(header) | ast.While(header) | ast.Match(header):
            return words_of(source, header)
        case ast.With(items) | ast.AsyncWith(items):
            return frozenset().union(*(words_of(source, item.context_expr) for item in items))
        case _ if hasattr(statement, "body") and not isinstance(statement, DEFINITIONS):
            return frozenset()
        case _:
            return words_of(source, statement)
