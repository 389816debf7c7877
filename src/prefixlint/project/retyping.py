"""Typing inside a string leaves a file's tree as it was, so only what ran that function or statement is done again."""

import ast

from prefixlint.project.source import Source

type Unit = ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign | ast.AnnAssign


def retype(old: Source, new: Source) -> Unit | None:
    """Bring the old tree up to date and return the unit that changed, if all that changed is a string on one line."""
    if len(old.byte_lines) != len(new.byte_lines) or old.kilobytes != new.kilobytes or not old.scans_alike(new.data):
        return None
    pairs = enumerate(zip(old.byte_lines, new.byte_lines, strict=True), 1)
    lines = [number for number, (before, after) in pairs if before != after]
    if len(lines) != 1:
        return None
    unit, edited = (_unit_at(source.tree, lines[0]) for source in (old, new))
    if unit is None or edited is None or _shape(unit) != _shape(edited):
        return None
    for node, twin in zip(ast.walk(unit), ast.walk(edited), strict=True):
        for name in (*node._attributes, *(["value"] if isinstance(node, ast.Constant) else [])):
            setattr(node, name, getattr(twin, name))
    old.reset(new.data)
    return unit


def _unit_at(scope: ast.Module | ast.ClassDef, line: int) -> Unit | None:
    """A function's body or a module's constant. Signatures, docstrings and fields are also read without being run."""
    match [statement for statement in scope.body if statement.lineno <= line <= (statement.end_lineno or 0)]:
        case [ast.ClassDef() as cls] if line < (cls.end_lineno or 0):
            return _unit_at(cls, line)
        case [ast.FunctionDef() | ast.AsyncFunctionDef() as function]:
            code = function.body[ast.get_docstring(function, clean=False) is not None :]
            return function if code and line >= max(code[0].lineno, function.lineno + 1) else None
        case [ast.Assign() | ast.AnnAssign() as assignment] if isinstance(scope, ast.Module):
            return assignment
        case _:
            return None


def _shape(unit: Unit) -> list[object]:
    """Everything but the columns and the text of strings."""
    return [(type(node), getattr(node, "end_lineno", 0), _plain_fields(node)) for node in ast.walk(unit)]


def _plain_fields(node: ast.AST) -> object:
    if isinstance(node, ast.Constant):
        return bool(node.value) if isinstance(node.value, str) else repr(node.value)
    values = (value for _, value in ast.iter_fields(node))
    return [[_plain(each) for each in value] if isinstance(value, list) else _plain(value) for value in values]


def _plain(value: object) -> object:
    return type(value) if isinstance(value, ast.AST) else value
