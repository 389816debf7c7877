"""Gives a fixed order to what has none."""

import ast
from collections.abc import Iterator

import libcst as cst

from prefixlint.finding import SET_IS_MADE, Finding
from prefixlint.fix.code import Code
from prefixlint.fix.commas import appended, keyword
from prefixlint.fix.proof import Kinds, Proof, is_builtin
from prefixlint.fix.proposal import Fix
from prefixlint.fix.uses import variable

_ITERATORS = frozenset({"enumerate", "extend", "filter", "join", "list", "map", "tuple"})


def sort(finding: Finding, code: Code) -> Iterator[Fix]:
    node = code.at(finding.span)
    if node is None or not is_builtin(code, "sorted"):
        return
    comes_from_a_set = any(step.note == SET_IS_MADE for step in finding.trail)
    if isinstance(node, ast.Call) and ast.unparse(node.func) in {"json.dumps", "dumps"} and node.args:
        yield from _sort_json(code, node, comes_from_a_set=comes_from_a_set)
    elif isinstance(node, ast.Call) and _last_name(node.func) in _ITERATORS and node.args:
        iterated = node.args[0 if _last_name(node.func) == "enumerate" else -1]
        yield from _sort_items(code, iterated, comes_from_a_set=comes_from_a_set)
    else:
        iterated = node.value if isinstance(node, ast.Starred) else node
        yield from _sort_items(code, iterated, comes_from_a_set=comes_from_a_set)


def _last_name(function: ast.expr) -> str:
    return ast.unparse(function).rpartition(".")[2]


def _sort_items(code: Code, node: ast.expr, *, comes_from_a_set: bool) -> Iterator[Fix]:
    proof = Proof(code)
    contents, parent = proof.contents(node), code.parents[node]
    if isinstance(node, ast.Starred) or not _is_looped_over(node, parent):
        return
    if not (contents.is_unordered or comes_from_a_set):
        return
    # Joining raises on anything but text, so a program that works shows what the items are.
    is_joined = isinstance(parent, ast.Call) and _last_name(parent.func) == "join"
    key, is_safe = None, contents.is_unordered
    if is_joined:
        proof.shared_names.clear()
    elif Kinds.UNKNOWN in contents.items or not contents.items:
        is_safe, attributes = False, _attributes_read(code, node)
        if not all(hasattr(str, name) for name in attributes):
            # They are objects, which seldom compare.
            if not _has_names(code, attributes):
                return
            key = "lambda item: item.name"
    elif not contents.compares:
        key = "repr"
    is_list_call = isinstance(parent, ast.Call) and ast.unparse(parent.func) == "list" and is_builtin(code, "list")
    target: ast.expr
    if isinstance(parent, ast.Call) and is_list_call:
        target, call = parent, cst.ensure_type(code.concrete(parent), cst.Call).with_changes(func=cst.Name("sorted"))
    else:
        target, call = node, cst.Call(cst.Name("sorted"), [cst.Arg(code.concrete(node))])
    edits = code.rewritten((target, appended(call, keyword("key", key)) if key else call))
    yield Fix(f"Sort {code.shown(node)}", is_safe, edits, frozenset(proof.shared_names))


def _is_looped_over(node: ast.expr, parent: ast.AST) -> bool:
    """Anywhere else a list would not do for it: a set prints with other brackets, and an iterator goes to `next`."""
    match parent:
        case ast.For(iter=iterated) | ast.comprehension(iter=iterated, is_async=0):
            return iterated is node
        case ast.Call(func=function):
            return _last_name(function) in _ITERATORS
    return isinstance(parent, ast.Starred | ast.YieldFrom)


def _attributes_read(code: Code, iterated: ast.expr) -> set[str]:
    """Of the items, by the loop over them."""
    loop = code.parents[iterated]
    if not isinstance(loop, ast.For | ast.comprehension):
        return set()
    body = loop if isinstance(loop, ast.For) else code.parents[loop]
    item = ast.unparse(loop.target)
    return {node.attr for node in ast.walk(body) if isinstance(node, ast.Attribute) and ast.unparse(node.value) == item}


def _has_names(code: Code, attributes: set[str]) -> bool:
    """Whether the loop reads `name`, or calls a method of a class that does."""
    return "name" in attributes or any(
        isinstance(node, ast.ClassDef)
        and any(getattr(member, "name", None) in attributes for member in node.body)
        and any(isinstance(each, ast.Attribute) and ast.unparse(each) == "self.name" for each in ast.walk(node))
        for node in ast.walk(code.tree)
    )


def _sort_json(code: Code, node: ast.Call, *, comes_from_a_set: bool) -> Iterator[Fix]:
    keywords = {each.arg: each.value for each in node.keywords}
    default = keywords.get("default")
    if default and ast.unparse(default) in {"list", "tuple"}:
        yield Fix("Sort the sets in the JSON", False, code.rewritten((default, cst.Name("sorted"))))
    if comes_from_a_set or "sort_keys" in keywords or None in keywords:
        return
    value = _only_value(code, node.args[0])
    if not _has_mixed_keys(code, value):
        change = code.changed(node, cst.Call, lambda call: appended(call, keyword("sort_keys", "True")))
        yield Fix("Pass `sort_keys=True`", _is_parsed_reply(code, node.args[0]), code.rewritten(change))


def _only_value(code: Code, node: ast.expr) -> ast.expr:
    found = variable(code, node) if isinstance(node, ast.Name) else None
    return found.values[0] if found and len(found.values) == 1 and not found.has_other_values else node


def _has_mixed_keys(code: Code, value: ast.expr) -> bool:
    mappings = (node for node in ast.walk(value) if isinstance(node, ast.Dict))
    return any(len(Proof(code).contents(mapping).items & ~Kinds.UNKNOWN) > 1 for mapping in mappings)


def _is_parsed_reply(code: Code, node: ast.expr) -> bool:
    """All the keys of parsed JSON are text, as long as nothing else has had the chance to add one."""
    if isinstance(node, ast.Name):
        found = variable(code, node)
        if not found.is_local or found.reads != [node]:
            return False
    match _only_value(code, node):
        case ast.Call(ast.Attribute(attr="json"), [], []):
            return True
    return False
