"""Content blocks and markers that are written out as dicts."""

import ast
from collections.abc import Callable

import libcst as cst

from prefixlint.fix.code import Code
from prefixlint.fix.commas import appended

MARKER_KEY = "cache_control"


def index_of(node: ast.AST, key: str) -> int | None:
    keys = node.keys if isinstance(node, ast.Dict) else []
    return next((at for at, each in enumerate(keys) if isinstance(each, ast.Constant) and each.value == key), None)


def entry(node: ast.AST, key: str) -> ast.expr | None:
    index = index_of(node, key)
    return node.values[index] if isinstance(node, ast.Dict) and index is not None else None


def quoter(code: Code, near: ast.AST) -> Callable[[str], cst.SimpleString]:
    """Writes a string with the quotes that the keys nearby have."""
    keys = (key for node in ast.walk(near) if isinstance(node, ast.Dict) for key in node.keys)
    sample = next((code.concrete(key) for key in keys if isinstance(key, ast.Constant)), None)
    mark = sample.quote[0] if isinstance(sample, cst.SimpleString) else '"'
    return lambda text: cst.SimpleString(f"{mark}{text}{mark}")


def text_block(text: cst.BaseExpression, quoted: Callable[[str], cst.SimpleString]) -> cst.Dict:
    return cst.Dict([cst.DictElement(quoted("type"), quoted("text")), cst.DictElement(quoted("text"), text)])


def marked(block: cst.Dict, marker: cst.BaseExpression, quoted: Callable[[str], cst.SimpleString]) -> cst.Dict:
    return appended(block, cst.DictElement(quoted(MARKER_KEY), marker))
