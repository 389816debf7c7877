"""What the text of one file shows about a value. Only what has no order, and compares, is safe to sort."""

import ast
from collections.abc import Iterable
from enum import Flag, auto
from functools import reduce
from operator import or_
from typing import NamedTuple

from prefixlint.fix.code import Code
from prefixlint.fix.uses import adds_nothing, mentions, variable

_MAX_STEPS = 500
_TEXT_METHODS = frozenset({"casefold", "format", "join", "lower", "read_text", "strip", "title", "upper"})
_SET_TYPES = frozenset({"set", "frozenset", "Set", "FrozenSet", "AbstractSet"})


class Kinds(Flag):
    """All that a value may be."""

    TEXT = auto()
    NUMBER = auto()
    PATH = auto()
    OTHER_LITERAL = auto()
    UNKNOWN = auto()


_NOTHING = Kinds(0)


class Contents(NamedTuple):
    items: Kinds = Kinds.UNKNOWN
    """Of a mapping, its keys."""
    is_unordered: bool = False

    @property
    def compares(self) -> bool:
        return self.items in (Kinds.TEXT, Kinds.NUMBER, Kinds.PATH)


class Proof:
    def __init__(self, code: Code) -> None:
        self.shared_names: set[str] = set()
        self._code = code
        self._steps = 0

    def kind(self, node: ast.expr) -> Kinds:
        match node:
            case _ if self._is_spent():
                return Kinds.UNKNOWN
            case ast.Constant(value=str()) | ast.JoinedStr() | ast.Call(func=ast.Name(id="str" | "repr")):
                return Kinds.TEXT
            case ast.Constant(value=value):
                return Kinds.NUMBER if isinstance(value, int | float) else Kinds.OTHER_LITERAL
            case ast.Call(func=ast.Attribute(attr=method)) if method in _TEXT_METHODS:
                return Kinds.TEXT
            case ast.BinOp(left, ast.Add(), right) if self.kind(left) == self.kind(right) == Kinds.TEXT:
                return Kinds.TEXT
            case ast.Name():
                found = variable(self._code, node)
                if found.annotation:
                    return _annotated_kind(found.annotation)
                return Kinds.UNKNOWN if found.has_other_values else _any_of(map(self.kind, found.values))
        return Kinds.UNKNOWN

    def contents(self, node: ast.expr) -> Contents:
        match node:
            case _ if self._is_spent():
                return Contents()
            case ast.Set(elements) | ast.List(elements) | ast.Tuple(elements):
                kinds = (
                    self._items(each.value) if isinstance(each, ast.Starred) else self.kind(each) for each in elements
                )
                return Contents(_any_of(kinds), isinstance(node, ast.Set))
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return Contents(_any_of(self.kind(key) if key else self._items(value) for key, value in pairs))
            case (
                ast.SetComp(item, loops)
                | ast.ListComp(item, loops)
                | ast.GeneratorExp(item, loops)
                | ast.DictComp(item, _, loops)
            ):
                source = next((loop.iter for loop in loops if ast.unparse(loop.target) == ast.unparse(item)), None)
                return Contents(self._items(source) if source else self.kind(item), isinstance(node, ast.SetComp))
            case ast.BinOp():
                return self._combined(node)
            case ast.Call(keywords=[]):
                return self._returned(node)
            case ast.Name() | ast.Attribute(value=ast.Name(id="self")):
                return self._stored(node)
        return Contents()

    def _items(self, node: ast.expr) -> Kinds:
        return self.contents(node).items

    def _is_spent(self) -> bool:
        """Also ends a name that is defined by itself."""
        self._steps += 1
        return self._steps > _MAX_STEPS

    def _combined(self, node: ast.BinOp) -> Contents:
        left = self.contents(node.left)
        is_set = left.is_unordered or ast.unparse(node.left).endswith(".keys()")
        match node.op:
            case ast.Sub():
                return Contents(left.items, is_set)
            case ast.BitOr() | ast.BitAnd() | ast.BitXor():
                return Contents(left.items | self._items(node.right), is_set)
            case ast.Add():
                return Contents(left.items | self._items(node.right))
        return Contents()

    def _returned(self, call: ast.Call) -> Contents:
        match call.func, call.args:
            case ast.Name(id="set" | "frozenset" | "list" | "tuple" | "sorted" as name), [] | [_] if self._is_builtin(
                name
            ):
                return Contents(_any_of(map(self._items, call.args)), name in _SET_TYPES)
            case ast.Attribute(ast.Name(id="os"), "listdir") | ast.Attribute(ast.Name(id="glob"), "glob" | "iglob"), _:
                return Contents(Kinds.TEXT, is_unordered=True)
            case (ast.Attribute(attr="glob" | "rglob"), [_]) | (ast.Attribute(attr="iterdir"), []):
                return Contents(Kinds.PATH, is_unordered=True)
            case ast.Attribute(owner, "keys"), []:
                return Contents(self._items(owner))
            case ast.Attribute(owner, "union" | "intersection" | "difference" | "copy"), others:
                own = self.contents(owner)
                return own._replace(items=own.items | _any_of(map(self._items, others)))
        return Contents()

    def _is_builtin(self, name: str) -> bool:
        return is_builtin(self._code, name)

    def _stored(self, node: ast.Name | ast.Attribute) -> Contents:
        found = variable(self._code, node)
        declared = _annotated_contents(found.annotation) if found.annotation else Contents()
        if found.has_other_values:
            return declared if len(found.values) <= 1 else Contents()
        each = [self.contents(value) for value in found.values]
        items = _any_of(contents.items for contents in each) | _any_of(map(self._added, found.reads))
        if not found.is_local:
            self.shared_names.add(node.id if isinstance(node, ast.Name) else node.attr)
        is_unordered = all(contents.is_unordered for contents in each)
        return Contents(declared.items if Kinds.UNKNOWN in items else items, is_unordered)

    def _added(self, read: ast.expr) -> Kinds:
        parent = self._code.parents[read]
        match parent, self._code.parents.get(parent):
            case ast.Attribute(attr="add" | "append"), ast.Call(args=[item]):
                return self.kind(item)
            case ast.Attribute(attr="update" | "extend"), ast.Call(args=[items], keywords=[]):
                return self._items(items)
        return _NOTHING if adds_nothing(self._code, read) else Kinds.UNKNOWN


def is_builtin(code: Code, name: str) -> bool:
    """Whether the file leaves the name as Python defines it."""
    uses = (node for node in mentions(code.tree, name) if not isinstance(node, ast.Attribute))
    return all(isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) for node in uses)


def _any_of(kinds: Iterable[Kinds]) -> Kinds:
    return reduce(or_, kinds, _NOTHING)


def _annotated_kind(annotation: ast.expr) -> Kinds:
    kinds = {"str": Kinds.TEXT, "int": Kinds.NUMBER, "Path": Kinds.PATH, "pathlib.Path": Kinds.PATH}
    return kinds.get(ast.unparse(annotation), Kinds.UNKNOWN)


def _annotated_contents(annotation: ast.expr) -> Contents:
    match annotation:
        case ast.Subscript(ast.Name(id="dict" | "Mapping"), ast.Tuple([key, _])):
            return Contents(_annotated_kind(key))
        case ast.Subscript(ast.Name(id=name), item) if name in _SET_TYPES or name in {"list", "Sequence", "Iterable"}:
            return Contents(_annotated_kind(item), name in _SET_TYPES)
    return Contents()
