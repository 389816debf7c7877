"""Which statements of a function a value depends on. It ignores their order, so it errs on the side of more."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from prefixlint.evaluate.syntax import DEFINITIONS, contains, inner_blocks, words_of, writes_of
from prefixlint.project.source import Located, Source, remembered

_FIELD_SET = re.compile(rb"self\.(\w+) = ")
_ALWAYS_RUN = (ast.Break, ast.Continue, ast.Global, ast.Nonlocal, ast.Raise, ast.Return)


class Needs(NamedTuple):
    feeding: frozenset[ast.stmt] = frozenset()
    """The statements that hold the target, or make what it reads."""
    steering: frozenset[ast.stmt] = frozenset()
    """Those that only decide whether the others run."""


NO_NEEDS = Needs()


class _Body(NamedTuple):
    parents: dict[ast.stmt, ast.stmt | None]
    writers: dict[str, list[ast.stmt]]


@remembered
def needs_of(source: Source, question: tuple[ast.AST, Located, bool]) -> Needs:
    """For a target in a function or a module. Either its own value is wanted, or that of its whole statement."""
    scope, target, is_alone = question
    body = _body_of(source, scope)
    holders = [statement for statement in body.parents if contains(statement, target)]
    if not holders:
        return NO_NEEDS
    wanted = words_of(source, target) if is_alone else _reads(source, holders[-1])
    users = [] if is_alone else _users_of_alias(source, body, holders[-1], target)
    wanted = wanted.union(*(_reads(source, user) for user in users))
    feeding = {holders[-1], *users, *_writing(source, body, wanted, {holders[-1]})}
    steering: set[ast.stmt] = {statement for statement in body.parents if isinstance(statement, _ALWAYS_RUN)}
    waiting = feeding
    while around := {parent for each in waiting if (parent := body.parents[each]) and parent not in steering}:
        steering |= around
        tested = {word for statement in around for word in _reads(source, statement)}
        waiting = around | _writing(source, body, tested, feeding | steering)
        steering |= waiting
    return Needs(frozenset(feeding), frozenset(steering))


def _users_of_alias(source: Source, body: _Body, holder: ast.stmt, target: Located) -> list[ast.stmt]:
    """A function that is put in a variable is called later, by that name."""
    if not isinstance(holder, (ast.Assign, ast.AnnAssign)) or any(
        isinstance(node, ast.Call) and node.func is target for node in ast.walk(holder)
    ):
        return []
    names = writes_of(holder).bound
    return [each for each in body.parents if each.lineno > holder.lineno and not names.isdisjoint(_reads(source, each))]


def _writing(source: Source, body: _Body, words: Iterable[str], known: set[ast.stmt]) -> set[ast.stmt]:
    """The statements, beyond those known, that write some variables or what those statements read."""
    found: set[ast.stmt] = set()
    seen = set(words)
    waiting = list(seen)
    while waiting:
        for statement in body.writers.get(waiting.pop(), ()):
            if statement not in found and statement not in known:
                found.add(statement)
                waiting += (reads := _reads(source, statement) - seen)
                seen |= reads
    return found


@remembered
def _body_of(source: Source, scope: ast.AST) -> _Body:
    body = _Body({}, {})

    def add(block: list[ast.stmt], parent: ast.stmt | None) -> None:
        for statement in block:
            body.parents[statement] = parent
            bound, changed = writes_of(statement)
            for name in bound | changed | _set_by_helper(source, scope, statement):
                body.writers.setdefault(name, []).append(statement)
            for inner in () if isinstance(statement, DEFINITIONS) else inner_blocks(statement):
                add(inner, statement)

    if isinstance(block := getattr(scope, "body", None), list):
        add(block, None)
    return body


def _set_by_helper(source: Source, scope: ast.AST, statement: ast.stmt) -> set[str]:
    """The fields that a statement such as `self._prepare()` sets."""
    match statement:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name("self"), name)) | ast.Await(ast.Call(ast.Attribute(ast.Name("self"), name)))
        ):
            classes = (node for node in source.tree.body if isinstance(node, ast.ClassDef) and scope in node.body)
            helpers = (node for cls in classes for node in cls.body if getattr(node, "name", "") == name)
            return {f"self.{field.decode()}" for node in helpers for field in _FIELD_SET.findall(source.lines_of(node))}
        case _:
            return set()


def _reads(source: Source, statement: ast.stmt) -> frozenset[str]:
    """What a statement itself reads. The statements inside it answer for themselves."""
    match statement:
        case ast.For(iter=header) | ast.AsyncFor(iter=header) | ast.If(header) | ast.While(header) | ast.Match(header):
            return words_of(source, header)
        case ast.With(items) | ast.AsyncWith(items):
            return frozenset().union(*(words_of(source, item.context_expr) for item in items))
        case ast.Try() | ast.TryStar() | ast.Import() | ast.ImportFrom():
            return frozenset()
        case _:
            return words_of(source, statement)
