"""Generators under `@contextmanager`. What follows their `yield` is held back until the `with` block ends."""

import ast
from contextlib import suppress

from prefixlint.evaluate.frames import Frame
from prefixlint.evaluate.run import RaisedError, Run
lazy from prefixlint.evaluate.statements import execute

type Cleanup = tuple[list[ast.stmt], Frame]


def run_to_yield(body: list[ast.stmt], frame: Frame) -> None:
    """A `yield` that is nested in more than a `try` cannot be paused at, so then the whole body runs."""
    before, after = _split(body) or (body, [])
    if not execute(before, frame) and after:
        frame.run.memory["cleanup"] = after, frame


def take_cleanup(run: Run) -> Cleanup | None:
    """What the manager that was just called has left to do."""
    cleanup: Cleanup | None = run.memory.pop("cleanup", None)
    return cleanup


def clean_up(cleanup: Cleanup | None) -> None:
    if cleanup:
        with suppress(RaisedError):
            execute(*cleanup)


def _split(body: list[ast.stmt]) -> tuple[list[ast.stmt], list[ast.stmt]] | None:
    for index, statement in enumerate(body):
        match statement:
            case ast.Expr(ast.Yield()):
                return body[: index + 1], body[index + 1 :]
            case ast.Try(inner, _, orelse, finalbody) if halves := _split(inner):
                return [*body[:index], *halves[0]], [*halves[1], *orelse, *finalbody, *body[index + 1 :]]
    return None
