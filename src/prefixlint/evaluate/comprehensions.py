"""Comprehensions and generator expressions, which are evaluated at once."""

import ast
from collections.abc import Callable, Sequence

from prefixlint.evaluate.decisions import ASSUMED, decide, truth
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import append, extend
from prefixlint.evaluate.loops import iterate
from prefixlint.evaluate.mappings import copied, key_value, put, update
from prefixlint.evaluate.order import UnorderedLoop
from prefixlint.evaluate.shares import within_share
from prefixlint.evaluate.symbols import origins_of
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import HISTORY, MISSING, OVER_BUDGET, Dict, Seq, Text, Unknown, Value
from prefixlint.project.source import Source, remembered
from prefixlint.request import Kind
lazy from prefixlint.evaluate.assignment import assign
lazy from prefixlint.evaluate.expressions import evaluate

type Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_KINDS = {ast.ListComp: "list", ast.SetComp: "set", ast.GeneratorExp: "iterator"}


def evaluate_comprehension(node: Comprehension, outer: Frame) -> Value:
    frame = Frame(outer.run, outer.source, outer, function=outer.function, scope=outer.scope, is_comprehension=True)
    frame.target, frame.allowance = outer.target, outer.allowance
    place = Place(frame, node)
    result = Dict(span=place.span) if isinstance(node, ast.DictComp) else Seq([], _KINDS[type(node)], place.span)

    whole = _filtered_mapping(node, frame)
    if type(whole) is Unknown or (type(whole) is Dict and whole.rest):
        return _without_dropped(whole, node, place)

    race = UnorderedLoop(place.origin(Kind.ORDER)) if _starts_coroutines(node, outer) else None

    def add() -> None:
        if isinstance(node, ast.DictComp):
            assert isinstance(result, Dict)
            if node.value is None:
                update(result, evaluate(node.key, frame), place)
            else:
                put(result, evaluate(node.key, frame), evaluate(node.value, frame), place.span, frame.run)
        else:
            assert isinstance(result, Seq)
            if isinstance(node.elt, ast.Starred):
                extend(result, evaluate(node.elt.value, frame), place)
            else:
                append(result, _racing(node.elt, race, frame) if race else evaluate(node.elt, frame), frame.run)

    if within_share(place, lambda: _generate(node.generators, place, result, add)) is MISSING:
        return place.unknown(OVER_BUDGET)
    return result


def _starts_coroutines(node: Comprehension, frame: Frame) -> bool:
    function = frame.function and frame.function.node
    is_call = type(getattr(node, "elt", None)) is ast.Call
    return is_call and type(function) is ast.AsyncFunctionDef and node in _gathered(frame.source, function)


@remembered
def _gathered(source: Source, function: ast.AsyncFunctionDef) -> list[ast.expr]:
    """The expressions whose items are handed to `gather`, on the spot or through a variable."""
    nodes = list(ast.walk(function)) if b"gather(" in source.lines_of(function) else []
    calls = (node for node in nodes if isinstance(node, ast.Call) and last_name(node) == "gather")
    given = [arg.value for call in calls for arg in call.args if isinstance(arg, ast.Starred)]
    names = {each.id for each in given if isinstance(each, ast.Name)}
    return given + [
        node.value for node in nodes if isinstance(node, ast.Assign) and last_name(node.targets[0]) in names
    ]


def _racing(start: ast.expr, race: UnorderedLoop, frame: Frame) -> Value:
    """What gathered coroutines add to a shared container after an `await` arrives in the order in which they wake."""
    run = frame.run
    outer, run.race = run.race, race
    race.turn += 1
    try:
        return evaluate(start, frame)
    finally:
        run.race = outer
        if race in run.unordered:
            run.unordered.remove(race)


def _filtered_mapping(node: Comprehension, frame: Frame) -> Value:
    """The `given` of `{k: v for k, v in given.items() if ...}`."""
    match node:
        case ast.DictComp(
            ast.Name(key),
            ast.Name(value),
            [
                ast.comprehension(
                    ast.Tuple([ast.Name(k), ast.Name(v)]), ast.Call(ast.Attribute(ast.Name() as given, "items"))
                )
            ],
        ) if (key, value) == (k, v):
            return evaluate(given, frame)
        case _:
            return None


def _without_dropped(mapping: Unknown | Dict, node: Comprehension, place: Place) -> Dict:
    """A filtered copy of a partly unknown mapping is still that message or those arguments."""
    copy, clause = copied(mapping, place), node.generators[0]
    for name, value in list(copy.items.items()):
        assign(clause.target, Seq([key_value(copy, name), value], "tuple"), place.frame)
        if not all(decide(test, place.frame, ASSUMED) for test in clause.ifs):
            del copy.items[name]
    return copy


def _generate(clauses: Sequence[ast.comprehension], place: Place, result: Seq | Dict, add: Callable[[], None]) -> None:
    clause, frame = clauses[0], place.frame

    def turn(item: Value) -> None:
        frame.run.step()
        assign(clause.target, item, frame)
        if all(_passes(test, item, frame, result) for test in clause.ifs):
            if len(clauses) > 1:
                _generate(clauses[1:], place, result, add)
            else:
                add()

    iterate(place.node, clause.iter, frame, turn)


def _passes(test: ast.expr, item: Value, frame: Frame, result: Seq | Dict) -> bool:
    if isinstance(test, ast.BoolOp) or not _is_fixed(item):
        return decide(test, frame, ASSUMED)
    verdict = evaluate(test, frame)
    if type(verdict) is Unknown and verdict.reason != HISTORY and _is_search(verdict):
        # Which of many fixed items a question picks changes as the question does.
        result.order = result.order or next((o for o in verdict.origins if o.kind is Kind.INPUT), None)
    return truth(verdict, Place(frame, test), ASSUMED)


def _is_search(verdict: Unknown) -> bool:
    """A search of a text, as against a look into a short list such as a user's permissions."""
    if verdict.claim is None or verdict.claim.test != "contains":
        return False
    subject = verdict.claim.subject
    return type(subject) is not Unknown or subject.type == "str"


def _is_fixed(item: Value) -> bool:
    return isinstance(item, (Text, Seq, Dict)) and not origins_of([item])
