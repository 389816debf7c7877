"""Which branch of an `if` is worth taking when its test is open."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from prefixlint.evaluate.decisions import Strength, Wish, decide
from prefixlint.evaluate.frames import Frame
from prefixlint.evaluate.names import read_name
from prefixlint.evaluate.syntax import Exit, block_contains, exit_of, last_name
from prefixlint.evaluate.values import FunctionNode
from prefixlint.evaluate.windows import is_size_test, note_crossing
from prefixlint.project.source import Located, Source, remembered
from prefixlint.request import Happening

LURES = (b"cache_control", b"cachePoint", b"CachePoint", b"_breakpoint", b"CACHE_CONTROL", b"ephemeral")
"""A branch with one of these words may set a marker. Markers are often behind a setting that is off by default."""
_CHANGING = (b"now(", b"time(", b"uuid", b"random.", b"getpid(")
_SWITCH_WORDS = (b"cach", b"CACH")
_SWITCH_HINTS = (
    *(b"enable", b"use_", b"support", b"want", b"should", b"caching"),
    *(b"prompt", b"system", b"tool", b"message", b"header"),
)
_LOOKUP = re.compile(r"(?:get|load|read|fetch)_(?:cached|from_cache)|cache_(?:get|lookup)")
"""A function that looks for a stored result. It finds none, or no request would be sent."""
_PRESENCE_TESTS = frozenset({"exists", "is_file", "is_dir", "isfile", "isdir", "get", "strip", "hasattr"})
_SHORT_HELPER, _SHORT_BACK_OFF, _SHORT_GUARD = 3, 3, 2
"""Statements."""
_LEAVING = (Exit.RETURN, Exit.BREAK)


def takes_body(node: ast.If | ast.IfExp, frame: Frame) -> bool:
    wish = _wish(node, frame)
    run, guesses = frame.run, frame.run.guesses
    outcome = decide(node.test, frame, wish)
    is_forced = wish.strength is Strength.FIRM and run.choices.force and outcome != wish.outcome
    if is_forced and run.guesses == guesses and _is_constant(node.test, frame):
        return outcome  # The request is in dead code.
    if is_size_test(frame.source, node.test):
        if is_forced:
            run.note(Happening.OCCASION, frame.source.span(node.test))
        elif run.guesses == guesses or not _is_length(node.test):
            note_crossing(node.test, frame, outcome=outcome)
    return outcome != is_forced


def _is_constant(test: ast.expr, frame: Frame) -> bool:
    """A literal, or a switch such as `USE_OLD_PROMPT` that no function of its module sets."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _is_constant(inner, frame)
        case ast.Name(name):
            return name.isupper() and not frame.source.says(b"global ") and type(read_name(name, frame)) is bool
        case _:
            return isinstance(test, ast.Constant)


def _is_length(test: ast.expr) -> bool:
    """The length of a history is known. One that has to be guessed is that of a text, such as a question."""
    return type(test) is ast.Compare and type(test.left) is ast.Call and last_name(test.left) == "len"


def _wish(node: ast.If | ast.IfExp, frame: Frame) -> Wish:
    body, orelse, exits, text = _shape_of(frame.source, node)
    target = frame.target
    if target is not None:
        if (in_body := block_contains(body, target)) or block_contains(orelse, target):
            return Wish(in_body, Strength.FIRM)
        if node.lineno < target.lineno and (exits[0] is None) != (exits[1] is None):
            return _before_target(node, exits, frame)
        if frame.run.choices.force and frame.run.wanted is target and not frame.needs.feeding.isdisjoint(body):
            return Wish(outcome=True, strength=Strength.FIRM)
    if Exit.RAISE in exits and exits[0] is not exits[1]:
        return Wish(exits[1] is Exit.RAISE, Strength.LURED)
    if frame.run.loops and exits != (None, None) and (wish := _to_keep_sending(exits, frame)):
        return wish
    if exits == (Exit.RETURN, None) and frame.function and _LOOKUP.search(frame.function.name):
        return Wish(_is_empty(getattr(body[-1], "value", None)), Strength.STEADY)
    for name in frame.run.route.class_names:
        if name in text and (in_body := _mentions(frame.source, body, name)) != _mentions(frame.source, orelse, name):
            return Wish(in_body, Strength.LURED)
        if exits[0] is Exit.RETURN and _makes_later(frame, node, name):
            return Wish(outcome=False, strength=Strength.LURED)
    if frame.function and _skips_marking(frame.source, (node, frame.function.node)):
        return Wish(outcome=False, strength=Strength.LURED)
    if frame.run.choices.is_last and _changes_later(node, exits[0], frame):
        return Wish(outcome=False, strength=Strength.LURED)
    return _usual_wish(frame.source, node)


def _changes_later(node: ast.If | ast.IfExp, body_exit: Exit | None, frame: Frame) -> bool:
    """A chain may have more arms than there are runs, so the last run passes on to one that reads a changing value."""
    body, rest = _branches(node)
    if not rest and body_exit is Exit.RETURN and frame.function and isinstance(frame.function.node.body, list):
        rest = [statement for statement in frame.function.node.body if statement.lineno > body[-1].lineno]
    here, later = (any(_mentions(frame.source, arm, word) for word in _CHANGING) for arm in (body, rest))
    return later and not here


class _Shape(NamedTuple):
    body: Sequence[Located]
    orelse: Sequence[Located]
    exits: tuple[Exit | None, Exit | None]
    text: bytes


@remembered
def _shape_of(source: Source, node: ast.If | ast.IfExp) -> _Shape:
    exits = (exit_of(node.body), exit_of(node.orelse)) if isinstance(node, ast.If) else (None, None)
    return _Shape(*_branches(node), exits, source.lines_of(node))


def _makes_later(frame: Frame, node: Located, class_name: bytes) -> bool:
    """Whether a factory goes on to make the class that the road leads to."""
    if frame.function is None or frame.target is not None:
        return False
    last = frame.function.node.body[-1] if isinstance(frame.function.node.body, list) else node
    return class_name + b"(" in _text_between(frame.source, (node, last))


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
    lures = [
        any(_mentions(source, branch, lure) for lure in _lures_in(source, source.tree)) for branch in (body, orelse)
    ]
    is_positive = not _is_absence(node.test)
    if lures[0] != lures[1] and not _only_removes(source, body if lures[0] else orelse):
        return Wish(lures[0], Strength.LURED)
    if _is_cache_switch(source, node.test):
        return Wish(is_positive, Strength.LURED)
    sleeps = _mentions(source, body, b"sleep(")
    if sleeps != _mentions(source, orelse, b"sleep(") and len(body) <= _SHORT_BACK_OFF:
        return Wish(not sleeps, Strength.STEADY)  # A wait under a condition is a back-off, and no schedule.
    if (is_hit := _tests_for_hit(node.test)) is not None:
        return Wish(not is_hit, Strength.STEADY)
    if isinstance(node, ast.If) and not orelse and exit_of(node.body):
        is_guard = not isinstance(last := node.body[-1], ast.Return) or _is_empty(last.value)
        if is_guard and len(body) <= _SHORT_GUARD:
            return Wish(outcome=False, strength=Strength.STEADY)
    return Wish(is_positive)


@remembered
def _skips_marking(source: Source, question: tuple[ast.If | ast.IfExp, FunctionNode]) -> bool:
    """A guard such as `if not is_claude: return messages`, in a function that goes on to set markers."""
    match question:
        case ast.If(body=[ast.Return(ast.Name())], orelse=[]) as guard, ast.FunctionDef(body=body) if guard in body:
            rest = body[body.index(guard) + 1 :]
            return any(_mentions(source, rest, lure) for lure in LURES) and not _only_removes(source, rest)
        case _:
            return False


@remembered
def _lures_in(source: Source, tree: ast.Module) -> list[bytes]:
    """The usual words, and the calls of this file's short helpers that make a marked block."""
    if not any(map(source.says, LURES)):
        return [*LURES]
    short = (node for node in tree.body if isinstance(node, ast.FunctionDef) and len(node.body) <= _SHORT_HELPER)
    returns = ((node.name, node.body[-1]) for node in short if isinstance(node.body[-1], ast.Return))
    return [*LURES, *(b"%b(" % name.encode() for name, last in returns if _holds_marker(last))]


def _holds_marker(node: ast.AST) -> bool:
    keys = (key for each in ast.walk(node) if isinstance(each, ast.Dict) for key in each.keys)
    return any(lure.decode() in str(getattr(key, "value", "")) for key in keys for lure in LURES)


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
    return any(hint in text for hint in _SWITCH_HINTS) and b"disable" not in text and b"cached" not in text


def _tests_for_hit(test: ast.expr) -> bool | None:
    """For a test of whether a result is already stored, the outcome that says so. The work is done when it is not."""
    match test:
        case ast.Name(name) if name.startswith("cached"):
            return True
        case ast.UnaryOp(ast.Not(), inner) | ast.Compare(inner, [ast.Is()], [ast.Constant(None)]):
            return None if (is_hit := _tests_for_hit(inner)) is None else not is_hit
        case ast.Compare(inner, [ast.IsNot()], [ast.Constant(None)]):
            return _tests_for_hit(inner)
        case _:
            return None


def _is_absence(test: ast.expr) -> bool:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return not isinstance(operand, ast.Call) or last_name(operand) in _PRESENCE_TESTS
        case _:
            return False


def _is_empty(node: ast.expr | None) -> bool:
    match node:
        case None | ast.List([]) | ast.Dict([]) | ast.Tuple([]):
            return True
        case ast.Constant(value):
            return value is None or value == ""
        case _:
            return False
