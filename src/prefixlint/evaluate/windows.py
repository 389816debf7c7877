"""Sliding windows. A window of 50 messages would never fill in a few passes, so it is narrowed until it does."""

import ast

from prefixlint.evaluate.run import Frame, Place
from prefixlint.evaluate.syntax import statements_in
from prefixlint.evaluate.values import Dict, Instance, Native, Seq, Unknown, number
from prefixlint.project.source import Source, remembered
from prefixlint.request import Happening
lazy from prefixlint.evaluate.expressions import evaluate

NARROWEST = 4
KEPT_SHARE = 0.8
"""A trim that keeps less than this share of its threshold is a compaction: it leaves room to grow again."""


def width(size: int) -> int:
    """Keeps the size odd or even, since that decides which role comes first."""
    return min(size, NARROWEST + size % 2)


def is_growing(length: int, place: Place) -> bool:
    """Whether the list at this place is longer than it was before the last request."""
    run = place.run
    key = "length", place.node, tuple(run.callers)
    first_length, sent = run.memory.setdefault(key, (length, len(run.requests)))
    return bool(length > first_length and len(run.requests) > sent)


def narrowed(cut: slice, sequence: Seq, place: Place) -> slice:
    ends = [cut.start, cut.stop]
    is_wide = [end is not None and end < -NARROWEST for end in ends]
    if not any(is_wide) or not is_growing(len(sequence.items), place):
        return cut
    start, stop = (-width(-end) if wide else end for end, wide in zip(ends, is_wide, strict=True))
    return slice(start, stop, cut.step)


def note_cut(sequence: Seq, place: Place) -> None:
    if sequence.items and isinstance(sequence.items[-1], (Dict, Instance, Native, Seq, Unknown)):
        place.run.note(Happening.CUT, place.span)


def window_is_full(node: ast.If | ast.While, frame: Frame) -> bool | None:
    """The outcome of `if len(h) > n` where the body trims `h` to about n, or None for any other test."""
    trim = _trim_of(frame.source, node)
    if trim is None:
        return None
    assert isinstance(node.test, ast.Compare)
    length, bound = (number(evaluate(side, frame)) for side in (node.test.left, node.test.comparators[0]))
    kept = bound if trim is node else number(evaluate(trim, frame)) if isinstance(trim, ast.expr) else None
    if length is None or bound is None or kept is None or kept < KEPT_SHARE * bound:
        return None
    if not is_growing(int(length), Place(frame, node)):
        return length > bound
    for inner in ast.walk(node):
        if isinstance(inner, ast.Subscript):
            frame.run.memory["length", inner, tuple(frame.run.callers)] = 0, 0
    return length > width(int(bound))


@remembered
def _trim_of(_source: Source, node: ast.If | ast.While) -> ast.AST | None:
    """How many items the body keeps: an expression, or the node itself if it drops only a few from the head."""
    match node.test:
        case ast.Compare(ast.Call(ast.Name("len")), [ast.Gt() | ast.GtE()]) if len(node.body) <= NARROWEST:
            pass
        case _:
            return None
    for statement in statements_in(node.body):
        for inner in ast.walk(statement):
            match inner:
                case ast.Slice(ast.UnaryOp(ast.USub(), kept), None) | ast.Slice(_, ast.UnaryOp(ast.USub(), kept)):
                    return kept
                case ast.Call(ast.Attribute(attr="pop"), [ast.Constant(0 | 1)]) | ast.Attribute(attr="popleft"):
                    return node
                case ast.Subscript(_, ast.Constant(0 | 1) | ast.Slice(upper=ast.Constant(1 | 2 | 3)), ast.Del()):
                    return node
                case ast.Assign(value=ast.Subscript(_, ast.Slice(ast.Constant(1 | 2), None))):
                    return node
    return None


@remembered
def is_size_test(source: Source, test: ast.expr) -> bool:
    """Whether a test may be one of a history's size, so that what it guards happens only now and then."""
    if not any(word in source.lines_of(test).lower() for word in (b"len(", b"token", b"size", b"count", b"%")):
        return False
    return any(
        isinstance(node, ast.Compare)
        and (isinstance(node.ops[0], (ast.Gt, ast.GtE, ast.Lt, ast.LtE)) or isinstance(node.left, ast.BinOp))
        and not (isinstance(bound := node.comparators[0], ast.Constant) and bound.value in range(1, NARROWEST))
        for node in ast.walk(test)
    )
