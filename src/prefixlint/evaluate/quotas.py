"""Windows that are measured in tokens or characters. Unknown messages never fill one, so it is taken to hold a few."""

import ast

from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.syntax import last_name, trimmed_at_head
from prefixlint.evaluate.values import Seq, Value, number
from prefixlint.evaluate.windows import NARROWEST, is_growing
from prefixlint.project.source import Located, Source, remembered
from prefixlint.request import Happening
lazy from prefixlint.evaluate.expressions import evaluate

_USUAL_QUOTAS = range(100, 32_001)
"""An ordinary conversation fills these. A larger one only keeps a rare one within the model's context."""
_KEPT = NARROWEST + 1


def is_over_quota(node: ast.While, frame: Frame) -> bool:
    """For `while tokens(h) > n: h.pop(0)`, which drops a little on every turn once `h` is full."""
    trim = _trim_of(frame.source, node)
    if trim is None or type(history := evaluate(trim[0], frame)) is not Seq:
        return False
    return _is_full(history.items, trim[1], Place(frame, node))


def newest_that_fit(node: Located, items: list[Value], frame: Frame) -> list[Value]:
    """The items of a loop. One that goes back through a history until a quota is spent sees only the newest."""
    quota = _quota_of(frame.source, node) if type(node) is ast.For else None
    if quota is None or not _is_full(items, quota, Place(frame, node)):
        return items.copy()
    frame.run.note(Happening.CUT, frame.source.span(quota))
    return items[:_KEPT]


def _is_full(items: list[Value], quota: ast.expr, place: Place) -> bool:
    is_long = is_growing(len(items), place) and len(items) > _KEPT
    return is_long and number(evaluate(quota, place.frame)) in _USUAL_QUOTAS


def _bound_in(test: ast.expr) -> ast.expr | None:
    """What a size, other than a number of items, must exceed."""
    match test:
        case ast.BoolOp(ast.And(), values):
            return next(filter(None, map(_bound_in, values)), None)
        case ast.Compare(size, [ast.Gt() | ast.GtE()], [bound]) if last_name(size) != "len":
            return bound
        case _:
            return None


@remembered
def _trim_of(_source: Source, node: ast.While) -> tuple[ast.expr, ast.expr] | None:
    """The list whose head the loop drops, and its quota."""
    quota = _bound_in(node.test)
    if quota is None or len(node.body) > NARROWEST:
        return None
    for inner in ast.walk(node):
        if history := trimmed_at_head(inner):
            return history, quota
    return None


@remembered
def _quota_of(_source: Source, node: ast.For) -> ast.expr | None:
    match node.iter:
        case ast.Call(ast.Name("reversed")) | ast.Subscript(slice=ast.Slice(step=ast.UnaryOp(ast.USub()))):
            exits = (each for each in node.body if type(each) is ast.If and type(each.body[-1]) is ast.Break)
            return next((_bound_in(each.test) for each in exits), None)
        case _:
            return None
