"""Where a name gets its value, and what may be done to that value afterwards."""

import ast
from typing import NamedTuple

from prefixlint.fix.code import Code

_READERS = frozenset({
    "all", "any", "bool", "dict", "dumps", "enumerate", "filter", "frozenset", "join", "len", "list", "map", "max",
    "min", "print", "repr", "set", "sorted", "str", "sum", "tuple", "zip",
})  # fmt: skip
_METHODS_THAT_ADD_NOTHING = frozenset({
    "clear", "copy", "difference", "difference_update", "discard", "get", "intersection", "isdisjoint", "issubset",
    "issuperset", "items", "keys", "pop", "remove", "symmetric_difference", "union", "values",
})  # fmt: skip


class Variable(NamedTuple):
    values: list[ast.expr]
    """All that is assigned to it."""
    annotation: ast.expr | None
    reads: list[ast.expr]
    has_other_values: bool
    """It is also a parameter, an import, a loop's target or the like."""
    is_local: bool


def variable(code: Code, node: ast.Name | ast.Attribute) -> Variable:
    """Outside a function, all that is spelled the same counts as one variable, which errs on the safe side."""
    name = node.id if isinstance(node, ast.Name) else node.attr
    scope: ast.AST = code.scope(node)
    if isinstance(node, ast.Attribute) or not _is_local(scope, name):
        scope = code.tree
    values: list[ast.expr] = []
    reads: list[ast.expr] = []
    annotation: ast.expr | None = None
    has_other_values = False
    for each in mentions(scope, name):
        match each, code.parents[each]:
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()), _:
                assert isinstance(each, ast.expr)
                reads.append(each)
            case _, ast.Assign(targets=[_], value=value):
                values.append(value)
            case _, ast.AnnAssign(annotation=annotation, value=value):
                values += [value] if value else []
                has_other_values |= value is None or isinstance(code.parents[code.parents[each]], ast.ClassDef)
            case ast.arg(annotation=annotation), _:
                has_other_values = True
            case _:
                has_other_values = True
    return Variable(values, annotation, reads, has_other_values or not values, scope is not code.tree)


def mentions(scope: ast.AST, name: str) -> list[ast.AST]:
    """Variables, attributes, parameters, imports and definitions of that name."""
    fields = (
        ("id", "attr", "name", "asname", "rest") if isinstance(scope, ast.Module) else ("id", "name", "asname", "rest")
    )
    return [
        node
        for node in ast.walk(scope)
        if node is not scope
        and any(getattr(node, field, None) == name for field in ("arg",) * isinstance(node, ast.arg) + fields)
    ]


def adds_nothing(code: Code, read: ast.AST) -> bool:
    """Whether a collection is only looked at here, and not handed to code that could put something into it."""
    match code.parents[read]:
        case ast.Attribute(attr=method):
            return method in _METHODS_THAT_ADD_NOTHING
        case ast.Call(func=ast.Name(id=function) | ast.Attribute(attr="join" | "dumps" as function)):
            return function in _READERS
        case ast.Subscript(ctx=context):
            return not isinstance(context, ast.Store)
        case ast.Dict(keys=keys, values=values):
            return any(key is None and value is read for key, value in zip(keys, values, strict=True))
        case ast.For() | ast.comprehension() | ast.Compare() | ast.BinOp() | ast.UnaryOp() | ast.If() | ast.While():
            return True
        case ast.Starred() | ast.FormattedValue() | ast.Assert():
            return True
        case _:
            return False


def _is_local(scope: ast.AST, name: str) -> bool:
    if any(isinstance(node, ast.Global | ast.Nonlocal) and name in node.names for node in ast.walk(scope)):
        return False
    return any(not isinstance(getattr(node, "ctx", None), ast.Load) for node in mentions(scope, name))
