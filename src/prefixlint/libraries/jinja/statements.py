"""Jinja's statements. Each adds what it prints to a list of parts."""

from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import nodes

from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.order import grown_text
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.text import filled_in, from_parts
from prefixlint.evaluate.values import MISSING, UNRESOLVED, Dict, Text, Unknown, Value
from prefixlint.libraries.jinja import composition, loops, macros
from prefixlint.libraries.jinja.expressions import decide, evaluate, filtered
from prefixlint.libraries.jinja.scopes import UNDEFINED, Scope
from prefixlint.request import Part


def execute(body: Iterable[nodes.Node], scope: Scope, out: list[Part]) -> nodes.Node | None:
    """Returns the `break` or `continue` that ended it, if one did."""
    for node in body:
        scope.caller.run.step()
        if isinstance(node, (nodes.Break, nodes.Continue)):
            return node
        if left := _EXECUTORS.get(type(node), _unknown)(node, scope, out):
            return left
    return None


def captured(body: Iterable[nodes.Node], scope: Scope) -> Text:
    out: list[Part] = []
    execute(body, scope, out)
    return from_parts(out)


def printed(value: Value, node: nodes.Node, scope: Scope) -> tuple[Part, ...]:
    if type(value) is Text and value.known:
        return value.parts
    place = scope.place(node)
    if value is UNDEFINED and scope.environment.is_strict and isinstance(node, nodes.Name):
        # It is likelier that the variable was missed than that the program always fails here.
        value = place.unknown(UNRESOLVED, node.name)
    return filled_in(to_text(value, place), place.span).parts


def assign(target: nodes.Node, value: Value, scope: Scope) -> None:
    if isinstance(target, nodes.Name):
        scope.names[target.name] = value
    elif isinstance(target, nodes.NSRef) and type(owner := scope.read(target.name)) is Dict:
        if type(value) is Text:
            old, span = owner.items.get(target.attr, MISSING), scope.place(target).span
            value = grown_text((owner, target.attr), old, value, span, scope.caller.run)
        owner.items[target.attr] = value
    elif isinstance(target, nodes.Tuple):
        place = scope.place(target)
        source = value if type(value) is Unknown else items_of(value, place)
        for index, inner in enumerate(target.items):
            assign(inner, get_item(source, index, place), scope)


def _unknown(node: nodes.Node, scope: Scope, out: list[Part]) -> None:
    out += printed(scope.place(node).unknown(), node, scope)


def _output(node: nodes.Output, scope: Scope, out: list[Part]) -> None:
    for piece in node.nodes:
        out += printed(evaluate(piece, scope), piece, scope)


def _if(node: nodes.If, scope: Scope, out: list[Part]) -> nodes.Node | None:
    body = next((branch.body for branch in (node, *node.elif_) if decide(branch.test, scope)), node.else_)
    return execute(body, scope, out)


def _set(node: nodes.Assign, scope: Scope, _out: list[Part]) -> None:
    assign(node.target, evaluate(node.node, scope), scope)


def _set_block(node: nodes.AssignBlock, scope: Scope, _out: list[Part]) -> None:
    text = captured(node.body, scope.inner())
    assign(node.target, filtered(node.filter, scope, text) if node.filter else text, scope)


def _filter_block(node: nodes.FilterBlock, scope: Scope, out: list[Part]) -> None:
    out += printed(filtered(node.filter, scope, captured(node.body, scope.inner())), node, scope)


def _with(node: nodes.With, scope: Scope, out: list[Part]) -> nodes.Node | None:
    inner = scope.inner()
    for target, value in zip(node.targets, node.values, strict=True):
        assign(target, evaluate(value, scope), inner)
    return execute(node.body, inner, out)


def _do(node: nodes.ExprStmt, scope: Scope, _out: list[Part]) -> None:
    evaluate(node.node, scope)


def _nested(node: nodes.Scope | nodes.ScopedEvalContextModifier, scope: Scope, out: list[Part]) -> nodes.Node | None:
    return execute(node.body, scope.inner(), out)


_EXECUTORS: dict[type[nodes.Node], Callable[[Any, Scope, list[Part]], nodes.Node | None]] = {
    nodes.Assign: _set,
    nodes.AssignBlock: _set_block,
    nodes.Block: composition.execute_block,
    nodes.CallBlock: macros.execute_call_block,
    nodes.ExprStmt: _do,
    nodes.Extends: composition.execute_extends,
    nodes.FilterBlock: _filter_block,
    nodes.For: loops.execute_for,
    nodes.FromImport: composition.execute_from,
    nodes.If: _if,
    nodes.Import: composition.execute_import,
    nodes.Include: composition.execute_include,
    nodes.Macro: macros.execute_macro,
    nodes.Output: _output,
    nodes.Scope: _nested,
    nodes.ScopedEvalContextModifier: _nested,
    nodes.With: _with,
}
