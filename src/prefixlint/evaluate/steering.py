"""Which branch of an `if` is worth taking when its test is open."""

import ast
from collections.abc import Sequence

from prefixlint.evaluate.decisions import Strength, Wish, decide
from prefixlint.evaluate.run import Frame
from prefixlint.evaluate.syntax import Exit, block_contains, exit_of
from prefixlint.project.source import Located, Source, remembered

LURES = (b"cache_control", b"cachePoint", b"CachePoint", b"_breakpoint", b"CACHE_CONTROL", b"ephemeral")
"""A branch with one of these words may set a marker. Markers are often behind a setting that is off by default."""
_SWITCH_WORDS = (b"cach", b"CACH")
_LEAVING = (Exit.RETURN, Exit.BREAK)


def takes_body(node: ast.If | ast.IfExp, frame: Frame) -> bool:
    wish = _wish(node, frame)
    outcome = decide(node.test, frame, wish)
    return wish.outcome if wish.strength is Strength.FIRM and frame.run.choices.force else outcome


def _wish(node: ast.If | ast.IfExp, frame: Frame) -> Wish:
    body, orelse = _branches(node)
    exits = (exit_of(node.body), exit_of(node.orelse)) if isinstance(node, ast.If) else (None, None)
    target = frame.target
    if target is not None:
        if (in_body := block_contains(body, target)) or block_contains(orelse, target):
            return Wish(in_body, Strength.FIRM)
        if node.lineno < target.lineno and (exits[0] is None) != (exits[1] is None):
            return _before_target(node, exits, frame)
    if Exit.RAISE in exits and exits[0] is not exits[1]:
        return Wish(exits[1] is Exit.RAISE, Strength.LURED)
    if wish := _to_keep_sending(exits, frame):
        return wish
    for name in frame.run.route.class_names:
        if (in_body := _mentions(frame.source, body, name)) != _mentions(frame.source, orelse, name):
            return Wish(in_body, Strength.LURED)
    return _usual_wish(frame.source, node)


def _before_target(node: Located, exits: tuple[Exit | None, Exit | None], frame: Frame) -> Wish:
    """Do not leave before the request is sent. Leaving an earlier loop is no harm."""
    leaves = exits[0] or exits[1]
    loop = frame.run.loops[-1] if frame.run.loops and frame.run.loops[-1].frame is frame else None
    if leaves in {Exit.BREAK, Exit.CONTINUE} and loop and not loop.holds_target:
        return Wish(exits[0] is None, Strength.STEADY)
    return Wish(exits[0] is None, Strength.FIRM)


def _to_keep_sending(exits: tuple[Exit | None, Exit | None], frame: Frame) -> Wish | None:
    """In a loop that sends, go round again until there are enough requests to compare, and then leave."""
    run = frame.run
    loop = next((loop for loop in reversed(run.loops) if loop.frame is frame and loop.has_sent(run)), None)
    if loop is None:
        return None
    ways_out = _LEAVING if loop is run.loops[-1] else (Exit.RETURN,)
    body_leaves, orelse_leaves = ((way or loop.own_exit) in ways_out for way in exits)
    if body_leaves == orelse_leaves:
        return None
    return Wish(body_leaves == loop.is_finishing, Strength.LURED)


@remembered
def _usual_wish(source: Source, node: ast.If | ast.IfExp) -> Wish:
    body, orelse = _branches(node)
    lures = [any(_mentions(source, branch, lure) for lure in LURES) for branch in (body, orelse)]
    is_positive = not _is_absence(node.test)
    if lures[0] != lures[1] and not _only_removes(source, body if lures[0] else orelse):
        return Wish(lures[0], Strength.LURED)
    if _is_cache_switch(source, node.test):
        return Wish(is_positive, Strength.LURED)
    if isinstance(node, ast.If) and not orelse and exit_of(node.body):
        is_guard = not isinstance(last := node.body[-1], ast.Return) or _is_empty(last.value)
        if is_guard and len(body) <= 2:
            return Wish(outcome=False, strength=Strength.STEADY)
    return Wish(is_positive)


def _branches(node: ast.If | ast.IfExp) -> tuple[Sequence[Located], Sequence[Located]]:
    return (node.body, node.orelse) if isinstance(node, ast.If) else ([node.body], [node.orelse])


def _mentions(source: Source, branch: Sequence[Located], word: bytes) -> bool:
    return bool(branch) and word in _text_between(source, (branch[0], branch[-1]))


@remembered
def _text_between(source: Source, ends: tuple[Located, Located]) -> bytes:
    first, last = ends
    if first.lineno == last.end_lineno:
        return source.lines_of(first)[first.col_offset : last.end_col_offset]
    return source.lines_of(first, last)[first.col_offset :]


def _only_removes(source: Source, branch: Sequence[Located]) -> bool:
    return any(_mentions(source, branch, word) for word in (b".pop(", b"del ", b"strip_", b"remove_"))


def _is_cache_switch(source: Source, test: ast.expr) -> bool:
    """A test such as `if settings.prompt_caching`, as against `if self._cache`, which looks in a store."""
    if isinstance(test, ast.Compare) or not any(_mentions(source, [test], word) for word in _SWITCH_WORDS):
        return False
    text = _text_between(source, (test, test)).lower()
    hints = (b"prompt", b"enable", b"use_", b"support", b"caching", b"system", b"tool", b"message", b"header")
    return any(hint in text for hint in hints) and b"disable" not in text and b"cached" not in text


def _is_absence(test: ast.expr) -> bool:
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and not isinstance(test.operand, ast.Call)


def _is_empty(node: ast.expr | None) -> bool:
    match node:
        case None | ast.List([]) | ast.Dict([]) | ast.Tuple([]):
            return True
        case ast.Constant(value):
            return value is None or value == ""
        case _:
            return False
