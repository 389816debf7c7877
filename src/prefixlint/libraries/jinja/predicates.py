"""Jinja's tests, such as `is defined`."""

import ast
from typing import TYPE_CHECKING

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.comparisons import claim, compare, is_instance, negation
from prefixlint.evaluate.names import external
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.values import Seq, Unknown, Value, literal
from prefixlint.libraries.jinja.scopes import UNDEFINED

if TYPE_CHECKING:
    from prefixlint.libraries.jinja.environments import Environment

_COMPARISONS: dict[str, type[ast.cmpop]] = {
    **dict.fromkeys(("eq", "==", "equalto", "sameas"), ast.Eq),
    **dict.fromkeys(("ne", "!="), ast.NotEq),
    **dict.fromkeys(("gt", ">", "greaterthan"), ast.Gt),
    **dict.fromkeys(("lt", "<", "lessthan"), ast.Lt),
    **dict.fromkeys(("ge", ">="), ast.GtE),
    **dict.fromkeys(("le", "<="), ast.LtE),
    "in": ast.In,
    "notin": ast.NotIn,
}
_CONSTANTS = {"none": None, "true": True, "false": False}
_TYPES = {
    "string": ("str",),
    "mapping": ("dict",),
    "number": ("int", "float"),
    "integer": ("int",),
    "float": ("float",),
    "boolean": ("bool",),
    "sequence": ("list", "tuple", "str", "dict"),
    "iterable": ("list", "Iterable"),
    "callable": ("Callable",),
}


def apply_test(name: str, call: Call, environment: Environment) -> Value:
    value, place = call.get(0), call.place
    if name in environment.tests.items:
        return call_value(environment.tests.items[name], call)
    if name in _COMPARISONS:
        return compare(_COMPARISONS[name], value, call.get(1), place)
    if name in _CONSTANTS:
        return compare(ast.Is, value, _CONSTANTS[name], place)
    if name in _TYPES:
        return value is not UNDEFINED and is_instance(value, Seq([external(t, call.run) for t in _TYPES[name]]), place)
    if name in {"odd", "even", "divisibleby"}:
        return compare(ast.Eq, operate(ast.Mod, value, call.get(1, "num", 2), place), int(name == "odd"), place)
    if name == "undefined":
        return negation(apply_test("defined", call, environment), place)
    if name == "defined" and not (type(value) is Unknown and value.parent and not value.type):
        return value is not UNDEFINED
    return claim("other", value, Seq([literal(name), *call.args[1:]]), place)
