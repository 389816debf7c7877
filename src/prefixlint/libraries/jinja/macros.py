"""Macros and `call` blocks."""

from itertools import zip_longest

from jinja2 import nodes

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Dict, Native, Seq, Value
from prefixlint.libraries.jinja.expressions import arguments, evaluate
from prefixlint.libraries.jinja.scopes import UNDEFINED, Scope
from prefixlint.request import Part
lazy from prefixlint.libraries.jinja.statements import captured, printed


class Macro(Native):
    def __init__(self, node: nodes.Macro | nodes.CallBlock, scope: Scope) -> None:
        self.node = node
        self.scope = scope

    def call(self, call: Call) -> Value:
        if self.scope.active.count(id(self.node)) > budget.RECURSION:
            return call.unknown(OVER_BUDGET)
        with self.scope.entering(self.node):
            return captured(self.node.body, self._bound(call))

    def _bound(self, call: Call) -> Scope:
        names = [parameter.name for parameter in self.node.args]
        defaults = dict(zip_longest(reversed(names), reversed(self.node.defaults)))
        others = Dict({name: value for name, value in call.keywords.items.items() if name not in {*names, "caller"}})
        caller = call.get(None, "caller", UNDEFINED)
        scope = self.scope.inner({"varargs": Seq(call.args[len(names) :], "tuple"), "kwargs": others, "caller": caller})
        for index, name in enumerate(names):
            value = call.find(index, name)
            if value is MISSING:
                value = UNDEFINED if defaults[name] is None else evaluate(defaults[name], scope)
            scope.names[name] = value
        return scope


def execute_macro(node: nodes.Macro, scope: Scope, _out: list[Part]) -> None:
    scope.names[node.name] = Macro(node, scope)


def execute_call_block(node: nodes.CallBlock, scope: Scope, out: list[Part]) -> None:
    call = arguments(node.call, scope)
    call.keywords.items["caller"] = Macro(node, scope)
    out += printed(call_value(evaluate(node.call.node, scope), call), node, scope)
