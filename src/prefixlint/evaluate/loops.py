"""Loops. One that sends requests goes round until it is plain how each request differs from the last."""

import ast
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from prefixlint.evaluate import budget
from prefixlint.evaluate.copies import let_escape
from prefixlint.evaluate.decisions import Strength, Wish, decide
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.order import UnorderedLoop
from prefixlint.evaluate.quotas import is_over_quota, newest_that_fit
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import origins_of
from prefixlint.evaluate.syntax import Exit, contains, exit_of, statements_in
from prefixlint.evaluate.values import Seq, Value, known
from prefixlint.evaluate.windows import window_is_full
from prefixlint.project.source import Located, Source, remembered
from prefixlint.request import Happening, Kind, Request, Section
lazy from prefixlint.evaluate.assignment import assign
lazy from prefixlint.evaluate.expressions import evaluate
lazy from prefixlint.evaluate.statements import execute
lazy from prefixlint.evaluate.steering import LURES

_TO_COMPARE = 2
_TO_SEE_A_TREND = 3
_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match)
_FEW = re.compile(r"\[:\]|system|block|content|message|msg|history|turn|response|point|ind|mark|cach")
"""Lists that were cut short, or that a caller has already laid out with the limit in mind."""


class Rounds(Struct, eq=False):
    """Says when repeating something that sends has shown all there is to see."""

    run: Run
    most: int = budget.PASSES
    may_retry: bool = False
    sent: list[list[Request]] = []
    """The requests of each round that sent any."""
    has_retried: bool = False

    def record(self, first: int) -> None:
        requests = self.run.requests[first:]
        if requests and self.may_retry and self.sent and _content(requests) == _content(self.sent[-1]):
            # The same request again, in a loop that ends on success, is a retry and no next request.
            del self.run.requests[first:]
            self.run.time -= requests[0].time - self.sent[-1][0].time
            self.has_retried = True
        elif requests:
            self.sent.append(requests)

    def is_enough(self, *, after_one_more: bool = False) -> bool:
        count = len(self.sent) + after_one_more
        if self.has_retried or self.run.goal or count >= self.most or len(self.run.requests) >= budget.REQUESTS:
            return True
        if count >= _TO_COMPARE and self.run.total_steps > self.run.settle_steps:
            return True
        if len(self.sent) < _TO_COMPARE or (count < _TO_SEE_A_TREND and self.run.total_steps < budget.CHEAP_STEPS):
            return False
        before, last = self.sent[-2][0], self.sent[-1][0]
        if len(last.blocks) > len(self.sent[0][0].blocks):
            is_piling_up = len(list(last.markers())) > len(list(before.markers()))
            return count > _TO_SEE_A_TREND and self.run.total_steps > self.run.patience and not is_piling_up
        return count >= _TO_SEE_A_TREND or _known_text(before) == _known_text(last)


def _content(requests: list[Request]) -> list[Hashable]:
    return [block.fingerprint for request in requests for block in request.blocks]


def _known_text(request: Request) -> list[str | None]:
    shared = (block for block in request.blocks if block.section is not Section.MESSAGES or block.marker)
    return [part.text for block in shared for part in block.parts]


class Loop(Struct, eq=False):
    frame: Frame
    holds_target: bool
    own_exit: Exit | None
    """How the body ends when no branch leaves it first."""
    sent_before: int
    rounds: Rounds
    is_finishing: bool = False

    def has_sent(self, run: Run) -> bool:
        return self.holds_target or self.is_finishing or len(run.requests) > self.sent_before


@contextmanager
def _looping(node: Located, frame: Frame) -> Iterator[Loop]:
    run = frame.run
    own_exit, may_retry = _exits(frame.source, node)
    has_gone_round = ("loop", node) in run.memory
    rounds = Rounds(run, _TO_COMPARE if has_gone_round else budget.PASSES, may_retry)
    holds_target = frame.target is not None and contains(node, frame.target)
    loop = Loop(frame, holds_target, own_exit, len(run.requests), rounds)
    run.loops.append(loop)
    try:
        yield loop
    finally:
        run.loops.pop()
        if len(rounds.sent) > _TO_SEE_A_TREND:
            run.memory["loop", node] = True


@remembered
def _exits(_source: Source, node: Located) -> tuple[Exit | None, bool]:
    body = getattr(node, "body", [])
    inner = list(statements_in(body))
    loops = (each for each in inner if isinstance(each, (ast.For, ast.AsyncFor, ast.While)))
    nested = {each for loop in loops for each in statements_in(loop.body)}
    may_leave = any(type(each) is ast.Return or (type(each) is ast.Break and each not in nested) for each in inner)
    return exit_of(body), may_leave


def iterate(node: Located, iterable: ast.expr, frame: Frame, turn: Callable[[Value], Exit | None]) -> Exit | None:
    """Take a turn for each item, and say how the loop was left."""
    run = frame.run
    samplings, sent = run.samplings, len(run.requests)
    sequence = items_of(evaluate(iterable, frame), Place(frame, iterable))
    can_have_more = run.samplings > samplings and len(run.requests) == sent
    items = newest_that_fit(node, sequence.items, frame)
    if can_have_more and _marks_each(node, items, frame):
        items, can_have_more = _with_more_samples(iterable, frame), False
    if not items:
        return None
    if run.samplings > samplings and not run.requests and not run.is_probe:
        run.note(Happening.SAMPLED, frame.source.span(node))
    unordered = UnorderedLoop(sequence.order) if sequence.order else None
    depth = len(run.unordered)
    with _looping(node, frame) as loop:
        try:
            index = _first_index(node, items, loop)
            while index < len(items):
                if unordered and index >= sequence.order_start:
                    run.unordered[depth:] = [unordered]
                    unordered.turn = index
                first = len(run.requests)
                left = turn(items[index])
                if first < len(run.requests):
                    loop.rounds.record(first)
                    if can_have_more and index + 1 == len(items):
                        items, can_have_more = _with_more_samples(iterable, frame), False
                if left is Exit.RETURN or left is Exit.BREAK or loop.is_finishing:
                    return left
                index = _next_index(index, sequence, items, loop) if loop.rounds.sent else index + 1
        finally:
            del run.unordered[depth:]
    return None


def _first_index(node: Located, items: list[Value], loop: Loop) -> int:
    """A loop over fallback models ends on its first turn, so other runs begin further on."""
    match node:
        case ast.For(ast.Name(name), body=body) if "model" in name and loop.own_exit in {Exit.RETURN, Exit.BREAK}:
            if isinstance(body[-1], ast.Try) and all(map(known, items)):
                return loop.frame.run.choices.pick(loop.frame.source.span(node), len(items))
    return 0


def _marks_each(node: Located, samples: list[Value], frame: Frame) -> bool:
    """Whether a loop sets a marker for each of any number of documents. It takes several to pass the limit."""
    if len(samples) != budget.SAMPLES or not _sets_markers(frame.source, node) or frame.function is None:
        return False
    if (frame.target and contains(node, frame.target)) or b"len(" in frame.source.lines_of(frame.function.node):
        return False
    lists = [origin.label for origin in origins_of(samples) if origin.kind is Kind.ITEM]
    return bool(lists) and not any(map(_FEW.search, lists))


@remembered
def _sets_markers(source: Source, node: Located) -> bool:
    text = source.lines_of(node)
    return any(lure in text for lure in LURES) and not any(type(each) in _BRANCHES for each in ast.walk(node))


def _with_more_samples(iterable: ast.expr, frame: Frame) -> list[Value]:
    frame.run.sample_count = budget.PASSES
    try:
        return items_of(evaluate(iterable, frame), Place(frame, iterable)).items.copy()
    finally:
        frame.run.sample_count = budget.SAMPLES


def _next_index(index: int, sequence: Seq, items: list[Value], loop: Loop) -> int:
    """Skip to the last item once there is enough, since the last step is often special."""
    rounds = loop.rounds
    is_varied = sequence.kind != "range" and len(rounds.sent) < rounds.most and not rounds.has_retried
    if is_varied and len(items) != budget.PASSES and loop.frame.run.total_steps <= loop.frame.run.patience:
        return index + 1
    loop.is_finishing = rounds.is_enough(after_one_more=True)
    return max(index + 1, len(items) - 1) if loop.is_finishing else index + 1


def execute_for(node: ast.For | ast.AsyncFor, frame: Frame) -> Exit | None:
    turns = 0

    def turn(item: Value) -> Exit | None:
        nonlocal turns
        turns += 1
        assign(node.target, item, frame)
        return execute(node.body, frame)

    left = iterate(node, node.iter, frame, turn)
    if not turns and frame.run.choices.force and frame.target and contains(node, frame.target):
        left = turn(Place(frame, node.target).unknown())
    return _after_loop(left, node, frame)


def execute_while(node: ast.While, frame: Frame) -> Exit | None:
    run = frame.run
    with _looping(node, frame) as loop:
        guesses = run.guesses
        for turn in range(budget.WHILE_TURNS):
            first = len(run.requests)
            if loop.is_finishing and loop.rounds.sent and not loop.rounds.has_retried:
                _skip_to_last_turn(node, frame)
            if not _goes_round(node, loop, turn):
                return _after_loop(None, node, frame)
            left = execute(node.body, frame)
            loop.rounds.record(first)
            if left is Exit.RETURN or left is Exit.BREAK:
                return left if left is Exit.RETURN else None
            if loop.is_finishing:
                if type(node.test) is ast.Name and not loop.rounds.sent:
                    let_escape([evaluate(node.test, frame)])  # What is left of a work list was to be worked on.
                return None
            if loop.rounds.sent:
                loop.is_finishing = loop.rounds.is_enough(after_one_more=True) or len(run.requests) == first
            else:
                loop.is_finishing = run.guesses > guesses
    return None


def _skip_to_last_turn(node: ast.While, frame: Frame) -> None:
    """As in a `for` loop, where a counter says which turn that is."""
    match node.test:
        case ast.Compare(counter, [ast.Lt() | ast.LtE() as op], [limit]) if _is_counted(counter, node):
            turn, end = evaluate(counter, frame), evaluate(limit, frame)
            if isinstance(turn, int) and isinstance(end, int):
                assign(counter, max(turn, end - isinstance(op, ast.Lt)), frame)


def _is_counted(counter: ast.expr, node: ast.While) -> bool:
    steps = (each for each in node.body if isinstance(each, ast.AugAssign) and getattr(each.value, "value", 0) == 1)
    return any(ast.unparse(step.target) == ast.unparse(counter) for step in steps)


def _goes_round(node: ast.While, loop: Loop, turn: int) -> bool:
    frame = loop.frame
    if (is_full := window_is_full(node, frame)) is not None:
        return is_full
    if is_over_quota(node, frame):
        return True
    if loop.holds_target:
        events, before = frame.run.events, len(frame.run.events)
        goes = decide(node.test, frame, Wish(outcome=True, strength=Strength.FIRM))
        # A test that every turn passes is no occasion.
        events[before:] = [event for event in events[before:] if event.what is not Happening.OCCASION]
        return goes or (turn == 0 and frame.run.choices.force)
    return decide(node.test, frame, Wish(outcome=True, strength=Strength.STEADY))


def _after_loop(left: Exit | None, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> Exit | None:
    if left is Exit.RETURN:
        return left
    return None if left is Exit.BREAK else execute(node.orelse, frame)
