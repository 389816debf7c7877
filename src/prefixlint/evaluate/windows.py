"""Sliding windows. A window of 50 messages would never fill in a few passes, so it is narrowed until it does."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.symbols import key_of
from prefixlint.evaluate.syntax import Exit, exit_of, trimmed_at_head
from prefixlint.evaluate.values import Dict, FunctionNode, Instance, Native, Seq, Unknown, Value, number
from prefixlint.project.source import Located, Source, remembered
from prefixlint.request import Happening
lazy from prefixlint.evaluate.expressions import evaluate

type Guard = ast.If | ast.IfExp | ast.While

NARROWEST = 4
ANY_WIDTH = 1000
"""Stands for a width that a user sets."""
KEPT_SHARE = 0.8
"""A trim that keeps less than this share of its threshold is a compaction: it leaves room to grow again."""
_NO_LIMIT = 100_000
"""A width that no history reaches."""
_LONGEST_HISTORY = 40
_LONGEST_TRIM = 4
"""Statements."""
_TALLY = re.compile(rb"len\([\w.]*(?:calls|searches|attempts|errors|failures)\)")
"""A count of what an agent has done, which says nothing of the history's size."""
_STEPS = range(NARROWEST + 1, 200)
_SIZE = re.compile(
    rb"len\(|token|size|threshold|percent|window|(?:message|msg|turn|word|char)s?_count|%|_?000\b", re.IGNORECASE
)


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
    if not cut.start and (cut.stop or 0) > NARROWEST and _grows_at_the_head(sequence, place):
        note_cut(sequence, place)
        return slice(width(cut.stop))
    ends = [cut.start, cut.stop]
    is_wide = [end is not None and -_NO_LIMIT < end < -NARROWEST for end in ends]
    if not any(is_wide) or not is_growing(len(sequence.items), place):
        return cut
    start, stop = (-width(-end) if wide else end for end, wide in zip(ends, is_wide, strict=True))
    return slice(start, stop, cut.step)


def _grows_at_the_head(sequence: Seq, place: Place) -> bool:
    """Whether the newest items come first, so that the first few are a window too."""
    if not (sequence.items and place.run.requests):
        return False
    head = place.run.memory.setdefault(("head", place.node), key_of(sequence.items[0]))
    is_pushed_back = head != key_of(sequence.items[0]) and head in map(key_of, sequence.items[1:_LONGEST_HISTORY])
    return is_growing(len(sequence.items), place) and is_pushed_back


def note_cut(sequence: Seq, place: Place) -> None:
    if sequence.items and isinstance(sequence.items[-1], (Dict, Instance, Native, Seq, Unknown)):
        place.run.note(Happening.CUT, place.span)


def reach_back(node: ast.expr | None, bound: Value) -> Value:
    """The start of a slice. `[-n:]` is a window whatever `n` is."""
    if type(bound) is not Unknown or bound.origins or bound.name == "sys.maxsize":
        return bound
    match node:
        case ast.UnaryOp(ast.USub()) | ast.BinOp(ast.UnaryOp(ast.USub()), ast.Mult()):
            return -ANY_WIDTH
        case _:
            return bound


def window_edge(node: ast.BinOp, length: Value, kept: Value, frame: Frame) -> Value:
    """What to subtract in `len(h) - n`, where the result is the start of a window."""
    if not (isinstance(length, int) and isinstance(kept, int) and kept > NARROWEST):
        return kept
    if type(node.right) is ast.BinOp and type(node.right.op) is ast.Mod:
        return kept  # The length is rounded down, so the edge moves in steps.
    is_edge = frame.function is not None and node in _edges(frame.source, frame.function.node)
    return width(kept) if is_edge and is_growing(length, Place(frame, node)) else kept


@remembered
def _edges(_source: Source, function: FunctionNode) -> set[ast.expr]:
    """The expressions that bound a slice or an index just as they are. One that is rounded first moves in steps."""
    assigned: dict[str, list[ast.expr]] = {}
    bounds: list[ast.expr | None] = []
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AugAssign(ast.Name(name), _, value):
                assigned.setdefault(name, []).append(value)
            case ast.Slice(lower, upper):
                bounds += lower, upper
            case ast.Compare(ast.Name(), [ast.Lt() | ast.GtE()], [bound]) | ast.Call(ast.Name("range"), [*_, bound]):
                bounds.append(bound)

    def edge(bound: ast.expr | None) -> ast.expr | None:
        match bound:
            case ast.Name(name) if len(assigned.get(name, ())) == 1:
                return edge(assigned.pop(name)[0])
            case ast.Call(ast.Name("max"), [ast.Constant(), inner] | [inner, ast.Constant()]):
                return edge(inner)
            case ast.BinOp(ast.Name() as inner, ast.Add(), ast.Constant()):
                return edge(inner)
            case _:
                return bound

    return set(filter(None, map(edge, bounds)))


def window_is_full(node: Guard, frame: Frame) -> bool | None:
    """The outcome of a test of `len(h)` against n that guards a trim of `h` to about n, or None for any other test."""
    trim = _trim_of(frame.source, (node, frame.function.node if frame.function else None))
    if trim is None:
        return None
    assert isinstance(node.test, ast.Compare)
    length, bound = number(evaluate(node.test.left, frame)), _size(node.test.comparators[0], frame)
    kept = bound if trim.kept is None else _size(trim.kept, frame)
    if length is None or bound is None or kept is None or kept < KEPT_SHARE * bound:
        return None
    if bound == ANY_WIDTH and trim.kept and ast.dump(trim.kept) != ast.dump(node.test.comparators[0]):
        return None
    if is_growing(int(length), Place(frame, node)):
        bound = width(int(bound))
        frame.run.memory["length", trim.node, tuple(frame.run.callers)] = 0, 0
    return (length > bound) == isinstance(node.test.ops[0], (ast.Gt, ast.GtE))


def _size(node: ast.expr, frame: Frame) -> float | None:
    size = evaluate(node, frame)
    return ANY_WIDTH if type(size) is Unknown and not size.origins else number(size)


class _Trim(NamedTuple):
    node: ast.AST
    kept: ast.expr | None = None
    """How many items stay. None if only a few are dropped from the head."""


@remembered
def _trim_of(_source: Source, question: tuple[Guard, FunctionNode | None]) -> _Trim | None:
    for inner in (inner for each in _when_full(*question) for inner in ast.walk(each)):
        match inner:
            case ast.While(ast.Compare(ast.Call(ast.Name("len")), [ast.Gt() | ast.GtE()], [kept])):
                return _Trim(inner, kept)
            case ast.Subscript(
                _, ast.Slice(ast.UnaryOp(ast.USub(), kept), None) | ast.Slice(_, ast.UnaryOp(ast.USub(), kept))
            ):
                return _Trim(inner, kept)
            case _ if trimmed_at_head(inner):
                return _Trim(inner)
    return None


def _when_full(node: Guard, function: FunctionNode | None) -> Sequence[ast.AST]:
    """The few statements that run once a list is longer than a test allows."""
    match node.test:
        case ast.Compare(ast.Call(ast.Name("len")), [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as op]):
            is_over = isinstance(op, (ast.Gt, ast.GtE))
        case _:
            return []
    if isinstance(node, ast.IfExp):
        return [node.body if is_over else node.orelse]
    block = node.body if is_over else node.orelse
    around = getattr(function, "body", None)
    if not block and isinstance(around, list) and node in around and exit_of(node.body) is Exit.RETURN:
        block = around[around.index(node) + 1 :]
    return block if len(block) <= _LONGEST_TRIM else []


def note_crossing(test: Located, frame: Frame, *, outcome: int) -> None:
    """What follows a size test is occasional only on the turn when its outcome changes, and never for each item."""
    run = frame.run
    if run.loops and run.loops[-1].frame is frame and not run.loops[-1].has_sent(run):
        return
    if run.memory.get(("size test", test), outcome) != outcome:
        run.note(Happening.OCCASION, frame.source.span(test))
    run.memory["size test", test] = outcome


@remembered
def is_size_test(source: Source, test: ast.expr) -> bool:
    """Whether a test may be one of a history's size, so that what it guards happens only now and then."""
    if not _SIZE.search(text := source.lines_of(test)) or _TALLY.search(text):
        return False
    return any(_compares_a_size(node) for node in ast.walk(test) if isinstance(node, ast.Compare))


def _compares_a_size(node: ast.Compare) -> bool:
    """Such as `len(history) > 40` or `turns % 10 == 0`, and not a check for a few items."""
    is_measure = isinstance(node.ops[0], (ast.Gt, ast.GtE, ast.Lt, ast.LtE)) or isinstance(node.left, ast.BinOp)
    is_few = isinstance(bound := node.comparators[0], ast.Constant) and bound.value in range(1, NARROWEST)
    return is_measure and not is_few and not _is_about_position(node)


def _is_about_position(test: ast.Compare) -> bool:
    """As `step < len(plan) - 1` and `step + 1 < len(plan)` are."""
    match test:
        case ast.Compare(ast.Name(), _, [ast.BinOp(ast.Call(ast.Name("len")), ast.Sub())]):
            return True
        case ast.Compare(ast.BinOp(ast.Name(), ast.Add(), ast.Constant()), _, [ast.Call(ast.Name("len"))]):
            return True
        case _:
            return False


def note_rounding(count: float, step: float, place: Place) -> None:
    """A count that is rounded to a whole step moves only now and then, as a size test's outcome does."""
    if place.run.requests and step in _STEPS:
        last, place.run.memory["count", place.node] = place.run.memory.get(("count", place.node), count), count
        if abs(count - last) <= step / 2:
            note_crossing(place.node, place.frame, outcome=int(count // step))


def note_answer(test: ast.expr, answer: Value, frame: Frame) -> None:
    """A size test whose answer is kept or returned guards whatever is later done on the strength of it."""
    if type(answer) is bool and type(test) in {ast.Compare, ast.BoolOp} and is_size_test(frame.source, test):
        note_crossing(test, frame, outcome=answer)
