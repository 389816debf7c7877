"""Reading and writing variables."""

import ast
import builtins

from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.order import grown_text
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.values import MISSING, UNMODELLED, UNRESOLVED, Text, Unknown, Value, make_key

_BUILTINS = frozenset(dir(builtins))


def read_name(name: str, frame: Frame) -> Value:
    scope: Frame | None = frame
    while scope is not None:
        value = scope.locals.get(name, MISSING) if scope.namespace is None else scope.namespace.get(name)
        if value is not MISSING:
            return value
        scope = scope.parent
    if name in _BUILTINS:
        return external(name, frame.run)
    return Unknown(make_key(frame.source.path, name), name, UNRESOLVED)


def external(name: str, run: Run) -> Unknown:
    """A builtin, or a module from outside the project."""
    if name not in run.externals:
        run.externals[name] = Unknown(make_key(name), name, UNMODELLED, is_external=True)
    return run.externals[name]


def write_name(name: str, value: Value, place: Place, *, is_update: bool = False) -> None:
    """An update makes the new value from the old."""
    frame = place.frame
    if frame.outer and name in frame.outer:
        frame = frame.outer[name]
        if frame.namespace:
            frame.namespace.settle(name)
    if frame.run.unordered and type(value) is Text:
        old = frame.locals.get(name, MISSING) if is_update else MISSING
        value = grown_text((frame, name), old, value, place.span, frame.run)
    frame.locals[name] = value


def declare_outer(node: ast.Global | ast.Nonlocal, frame: Frame) -> None:
    frame.outer = frame.outer or {}
    for name in node.names:
        owner = frame
        while owner.parent and (owner is frame or isinstance(node, ast.Global) or name not in owner.locals):
            owner = owner.parent
        frame.outer[name] = owner
