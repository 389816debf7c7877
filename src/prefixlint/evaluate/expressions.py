"""Evaluating expressions."""

import ast
from collections.abc import Callable
from typing import Any

from prefixlint.evaluate import budget
from prefixlint.evaluate.attributes import evaluate_attribute
from prefixlint.evaluate.calls import evaluate_await, evaluate_call
from prefixlint.evaluate.comparisons import claim, compare, negation
from prefixlint.evaluate.comprehensions import evaluate_comprehension
from prefixlint.evaluate.decisions import ASSUMED, PRESENT, Wish, known_truth, truth
from prefixlint.evaluate.definitions import make_function
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.interpolation import evaluate_f_string, evaluate_t_string
from prefixlint.evaluate.iteration import append, distinct, extend
from prefixlint.evaluate.mappings import put, update
from prefixlint.evaluate.names import read_name, write_name
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.steering import takes_body
from prefixlint.evaluate.subscripts import Bounds, get_item, get_slice
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import Dict, Seq, Text, Unknown, Value, literal
from prefixlint.evaluate.windows import reach_back, window_edge, window_is_full
from prefixlint.project.source import Source, remembered
from prefixlint.request import NO_CALLER


def evaluate(node: ast.expr, frame: Frame) -> Value:
    # Half of all expressions are names.
    value = read_name(node.id, frame) if type(node) is ast.Name else _EVALUATORS.get(type(node), _unknown)(node, frame)
    if node is frame.target and (watcher := frame.run.watched.get(node)):
        watcher(value, Place(frame, node))
    return value


def evaluate_bounds(node: ast.Slice, frame: Frame) -> Bounds:
    return Bounds(*(evaluate(end, frame) if end else None for end in (node.lower, node.upper, node.step)))


def _unknown(node: ast.expr, frame: Frame) -> Value:
    return Place(frame, node).unknown()


def _constant(node: ast.Constant, frame: Frame) -> Value:
    value = node.value
    if type(value) is int and value.bit_length() > budget.INTEGER_BITS:
        return _unknown(node, frame)
    if value is None or isinstance(value, (int, float)):
        return value
    return _string(frame.source, node) if frame.function else _constant_string(frame.source, node)


@remembered
def _constant_string(source: Source, node: ast.Constant) -> Text:
    text = _string(source, node)
    return Text((text.parts[0]._replace(is_constant=True),), text.known)


@remembered
def _string(source: Source, node: ast.Constant) -> Text:
    value = node.value
    return literal(value.decode(errors="replace") if isinstance(value, bytes) else str(value), source.span(node))


def _named(node: ast.NamedExpr, frame: Frame) -> Value:
    value = evaluate(node.value, frame)
    while frame.is_comprehension and frame.parent:
        frame = frame.parent
    write_name(node.target.id, value, Place(frame, node))
    return value


def _sequence(node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Seq:
    sequence = Seq([], type(node).__name__.lower(), frame.source.span(node))
    for element in node.elts:
        if type(element) is ast.Starred:
            extend(sequence, evaluate(element.value, frame), Place(frame, element))
        else:
            sequence.items.append(evaluate(element, frame))
    if type(node) is ast.Set:
        sequence.items = distinct(sequence.items)
    return sequence


def _dict(node: ast.Dict, frame: Frame) -> Dict:
    span_of = frame.source.span
    mapping = Dict(span=span_of(node))
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            update(mapping, evaluate(value, frame), Place(frame, value))
        elif type(key) is ast.Constant and type(key.value) is str:
            mapping.items[key.value] = evaluate(value, frame)
            mapping.spans[key.value] = span_of(value)
        else:
            put(mapping, evaluate(key, frame), evaluate(value, frame), span_of(value), frame.run)
    return mapping


def _subscript(node: ast.Subscript, frame: Frame) -> Value:
    owner, place = evaluate(node.value, frame), Place(frame, node)
    if type(node.slice) is ast.Slice:
        bounds = evaluate_bounds(node.slice, frame)
        if type(owner) is Seq:
            bounds = bounds._replace(lower=reach_back(node.slice.lower, bounds.lower))
        return get_slice(owner, bounds, place)
    return get_item(owner, evaluate(node.slice, frame), place)


def _binary(node: ast.BinOp, frame: Frame) -> Value:
    """A long sum nests as deeply as it has terms, so it is taken in a loop."""
    chain = [node]
    while type(left := chain[-1].left) is ast.BinOp and left is not frame.target:
        chain.append(left)
    value = evaluate(left, frame)
    for link in reversed(chain):
        right = evaluate(link.right, frame)
        if type(link.op) is ast.Sub and type(link.left) is ast.Call:
            right = window_edge(link, value, right, frame)
        value = operate(type(link.op), value, right, Place(frame, link))
    return value


def _unary(node: ast.UnaryOp, frame: Frame) -> Value:
    value = evaluate(node.operand, frame)
    if type(node.op) is ast.Not:
        return negation(value, Place(frame, node))
    if isinstance(value, (int, float)) and type(node.op) is not ast.Invert:
        return -value if type(node.op) is ast.USub else value
    return derived(type(node.op).__name__, [value], frame.source.span(node))


def _boolean(node: ast.BoolOp, frame: Frame) -> Value:
    """Open comparisons are left open, for whoever tests the result to decide."""
    stops_on = type(node.op) is ast.Or
    undecided: list[Value] = []
    for operand in node.values[:-1]:
        value = evaluate(operand, frame)
        if type(value) is Unknown and value.claim:
            undecided.append(value)
        elif stops_on and _is_left_to_default(value, node, frame):
            continue
        elif truth(value, Place(frame, operand), _wish_for_present(node)) is stops_on:
            return value
    last = evaluate(node.values[-1], frame)
    if stops_on and type(last) is Unknown and last.origins and not last.claim and _is_made_here(node.values[-1]):
        frame.run.facts.setdefault(last.key, True)  # As in `x = x or make()`, which makes one only once.
    if not undecided or known_truth(last) is stops_on:
        return last
    if len(undecided) == 1 and isinstance(last, bool):
        return undecided[0]
    return claim("other", Seq(undecided), last, Place(frame, node))


def _is_made_here(node: ast.expr) -> bool:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return isinstance(node, (ast.Call, ast.Await))


def _is_left_to_default(value: Value, node: ast.BoolOp, frame: Frame) -> bool:
    """In a constructor's `prompt or DEFAULT`, a look at the prompt learns something only from the default.

    Likewise in `send or completion`, where the road goes through the default.
    """
    if frame.target is node.values[-1] and type(value) is Unknown and not value.is_external:
        return True
    is_looking = frame.run.wanted is not None and frame.run.setting_up > 0
    return is_looking and type(value) is Unknown and value.reason == NO_CALLER and _wish_for_present(node) is PRESENT


def _wish_for_present(node: ast.BoolOp) -> Wish:
    """In `x or ""` the fallback is not worth a run of its own."""
    last = node.values[-1]
    is_blank = (type(last) is ast.Constant and not last.value) or (type(last) is ast.List and not last.elts)
    return ASSUMED if is_blank or (type(last) is ast.Dict and not last.keys) else PRESENT


def _compare(node: ast.Compare, frame: Frame) -> Value:
    place = Place(frame, node)
    left = evaluate(node.left, frame)
    result: Value = True
    for op, comparator in zip(node.ops, node.comparators, strict=True):
        right = evaluate(comparator, frame)
        if type(op) is ast.NotEq and right is None and type(left) is Unknown and type(comparator) is not ast.Constant:
            return True  # A check for change, against a value that has not been set yet.
        outcome = compare(type(op), left, right, place)
        if outcome is False:
            return False
        left, result = right, outcome if result is True else result
    return result


def _conditional(node: ast.IfExp, frame: Frame) -> Value:
    taken = window_is_full(node, frame) if type(node.test) is ast.Compare else None
    if taken is None:
        taken = takes_body(node, frame)
    return evaluate(node.body if taken else node.orelse, frame)


def _yield(node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    value = evaluate(node.value, frame) if node.value else None
    if frame.yielded is not None and isinstance(node, ast.Yield):
        append(frame.yielded, value, frame.run)
    elif frame.yielded is not None:
        extend(frame.yielded, value, Place(frame, node))
    return _unknown(node, frame)


_EVALUATORS: dict[type[ast.expr], Callable[[Any, Frame], Value]] = {
    ast.Attribute: evaluate_attribute,
    ast.Await: evaluate_await,
    ast.BinOp: _binary,
    ast.BoolOp: _boolean,
    ast.Call: evaluate_call,
    ast.Compare: _compare,
    ast.Constant: _constant,
    ast.Dict: _dict,
    ast.DictComp: evaluate_comprehension,
    ast.GeneratorExp: evaluate_comprehension,
    ast.IfExp: _conditional,
    ast.JoinedStr: evaluate_f_string,
    ast.Lambda: make_function,
    ast.List: _sequence,
    ast.ListComp: evaluate_comprehension,
    ast.NamedExpr: _named,
    ast.Set: _sequence,
    ast.SetComp: evaluate_comprehension,
    ast.Subscript: _subscript,
    ast.TemplateStr: evaluate_t_string,
    ast.Tuple: _sequence,
    ast.UnaryOp: _unary,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
