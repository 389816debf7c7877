"""Jinja's expressions, in terms of the evaluator's operations."""

import ast
from collections.abc import Callable
from typing import Any

from jinja2 import nodes

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.comparisons import negation
from prefixlint.evaluate.decisions import ASSUMED, PRESENT, Wish, truth
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import put, update
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.subscripts import Bounds, get_slice
from prefixlint.evaluate.text import concatenate
from prefixlint.evaluate.values import Dict, Native, Seq, Value
from prefixlint.libraries.jinja.filters import apply_filter
from prefixlint.libraries.jinja.lookups import attribute_of, item_of
from prefixlint.libraries.jinja.predicates import apply_test
from prefixlint.libraries.jinja.scopes import UNDEFINED, Scope

_OPERATORS: dict[str, type[ast.operator]] = {
    "+": ast.Add,
    "-": ast.Sub,
    "*": ast.Mult,
    "/": ast.Div,
    "//": ast.FloorDiv,
    "%": ast.Mod,
    "**": ast.Pow,
}
_COMPARISONS = {"gteq": "ge", "lteq": "le"}


def evaluate(node: nodes.Node, scope: Scope) -> Value:
    evaluator = _EVALUATORS.get(type(node))
    return evaluator(node, scope) if evaluator else scope.place(node).unknown()


def decide(test: nodes.Node, scope: Scope, wish: Wish = PRESENT) -> bool:
    match test:
        case nodes.Not():
            return not decide(test.node, scope, wish.opposite())
        case nodes.And():
            return decide(test.left, scope, wish) and decide(test.right, scope, wish)
        case nodes.Or():
            return decide(test.left, scope, wish) or decide(test.right, scope, wish)
        case _:
            return truth(evaluate(test, scope), scope.place(test), wish)


def arguments(node: nodes.Call | nodes.Filter | nodes.Test, scope: Scope, *first: Value) -> Call:
    call = Call(scope.place(node), [*first, *(evaluate(arg, scope) for arg in node.args)])
    call.run.step()
    keyword: Any
    for keyword in node.kwargs:
        call.keywords.items[keyword.key] = evaluate(keyword.value, scope)
        call.keywords.spans[keyword.key] = call.span
    if node.dyn_args:
        call.args += items_of(evaluate(node.dyn_args, scope), call.place).items
    if node.dyn_kwargs:
        update(call.keywords, evaluate(node.dyn_kwargs, scope), call.place)
    return call


def filtered(node: nodes.Filter, scope: Scope, block: Value = None) -> Value:
    """In a `filter` or `set` block, the innermost filter has no operand and takes the block's text."""
    if isinstance(node.node, nodes.Filter):
        operand = filtered(node.node, scope, block)
    else:
        operand = block if node.node is None else evaluate(node.node, scope)
    return apply_filter(node.name, arguments(node, scope, operand), scope.environment)


def _constant(node: nodes.Const, scope: Scope) -> Value:
    value: str | float | None = node.value
    return scope.parsed.text(value, node) if isinstance(value, str) else value


def _sequence(node: nodes.List | nodes.Tuple, scope: Scope) -> Value:
    return Seq([evaluate(item, scope) for item in node.items], type(node).__name__.lower(), scope.place(node).span)


def _dict(node: nodes.Dict, scope: Scope) -> Value:
    place = scope.place(node)
    mapping = Dict(span=place.span)
    for pair in node.items:
        put(mapping, evaluate(pair.key, scope), evaluate(pair.value, scope), place.span, place.run)
    return mapping


def _item(node: nodes.Getitem, scope: Scope) -> Value:
    owner, index = evaluate(node.node, scope), node.arg
    if isinstance(index, nodes.Slice):
        ends = (evaluate(end, scope) if end else None for end in (index.start, index.stop, index.step))
        return get_slice(owner, Bounds(*ends), scope.place(node))
    return item_of(owner, evaluate(index, scope), scope.place(node))


def _call(node: nodes.Call, scope: Scope) -> Value:
    result = call_value(evaluate(node.node, scope), arguments(node, scope))
    return result.awaited() if isinstance(result, Native) else result


def _binary(node: nodes.BinExpr, scope: Scope) -> Value:
    left, right = evaluate(node.left, scope), evaluate(node.right, scope)
    return operate(_OPERATORS[node.operator], left, right, scope.place(node))


def _boolean(node: nodes.And | nodes.Or, scope: Scope) -> Value:
    left = evaluate(node.left, scope)
    is_blank = isinstance(node.right, nodes.Const) and not node.right.value
    holds = truth(left, scope.place(node.left), ASSUMED if is_blank else PRESENT)
    return left if holds is isinstance(node, nodes.Or) else evaluate(node.right, scope)


def _conditional(node: nodes.CondExpr, scope: Scope) -> Value:
    branch = node.expr1 if decide(node.test, scope) else node.expr2
    return UNDEFINED if branch is None else evaluate(branch, scope)


def _concatenation(node: nodes.Concat, scope: Scope) -> Value:
    return concatenate([to_text(evaluate(each, scope), scope.place(each)) for each in node.nodes], None)


def _comparison(node: nodes.Compare, scope: Scope) -> Value:
    left, place = evaluate(node.expr, scope), scope.place(node)
    result: Value = True
    for operand in node.ops:
        right = evaluate(operand.expr, scope)
        outcome = apply_test(_COMPARISONS.get(operand.op, operand.op), Call(place, [left, right]), scope.environment)
        if outcome is False:
            return False
        left, result = right, outcome if result is True else result
    return result


def _test(node: nodes.Test, scope: Scope) -> Value:
    return apply_test(node.name, arguments(node, scope, evaluate(node.node, scope)), scope.environment)


_EVALUATORS: dict[type[nodes.Node], Callable[[Any, Scope], Value]] = {
    **dict.fromkeys((nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow), _binary),
    nodes.And: _boolean,
    nodes.Call: _call,
    nodes.Compare: _comparison,
    nodes.Concat: _concatenation,
    nodes.CondExpr: _conditional,
    nodes.Const: _constant,
    nodes.Dict: _dict,
    nodes.Filter: filtered,
    nodes.Getattr: lambda node, scope: attribute_of(evaluate(node.node, scope), node.attr, scope.place(node)),
    nodes.Getitem: _item,
    nodes.List: _sequence,
    nodes.Name: lambda node, scope: scope.read(node.name),
    nodes.Neg: lambda node, scope: operate(ast.Sub, 0, evaluate(node.node, scope), scope.place(node)),
    nodes.Not: lambda node, scope: negation(evaluate(node.node, scope), scope.place(node)),
    nodes.Or: _boolean,
    nodes.Pos: lambda node, scope: evaluate(node.node, scope),
    nodes.TemplateData: lambda node, scope: scope.parsed.text(node.data, node),
    nodes.Test: _test,
    nodes.Tuple: _sequence,
}
