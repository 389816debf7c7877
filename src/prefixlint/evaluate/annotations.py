"""What a type annotation adds to an unknown value."""

import ast

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import Unknown, Value
lazy from prefixlint.evaluate.expressions import evaluate
lazy from prefixlint.evaluate.iteration import collected

_KINDS = {"str": "str", "list": "list", "List": "list", "dict": "dict", "Dict": "dict"}
_SETS = frozenset({"set", "Set", "frozenset", "FrozenSet", "AbstractSet"})
_PLAIN = frozenset({"int", "float", "bool", "bytes", "Any", "object", "Callable", "Literal", "tuple", "None"})


def _essence(node: ast.expr) -> tuple[ast.expr, bool]:
    """The type without quotes, `Optional` and the like, and whether it allows `None`."""
    match node:
        case ast.Constant(str(text)):
            try:
                inner = ast.parse(text, mode="eval").body
            except SyntaxError, ValueError:
                return node, False
            for each in ast.walk(inner):
                ast.copy_location(each, node)
            return _essence(inner)
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)) | ast.BinOp(ast.Constant(None), ast.BitOr(), inner):
            return _essence(inner)[0], True
        case ast.Subscript(outer, ast.Tuple([inner, *_])) if last_name(outer) == "Annotated":
            return _essence(inner)
        case ast.Subscript(outer, inner) if last_name(outer) in {"Optional", "Final"}:
            return _essence(inner)[0], last_name(outer) == "Optional"
        case _:
            return node, False


def annotated(value: Unknown, annotation: ast.expr | None, place: Place) -> Value:
    if annotation is None:
        return value
    node, is_optional = _essence(annotation)
    name = last_name(node)
    if name in _SETS and not (isinstance(node, ast.Subscript) and last_name(node.slice) == "int"):
        return collected(value, place, "set")
    if value.origins and _has_few_values(node, place.frame):
        value.origins = ()  # Each of a few variants keeps an entry of its own.
    if name in _KINDS and not is_optional:
        value.type = _KINDS[name]
    if name and name not in _PLAIN and name != "str":
        value.annotation = node, place.frame
    return value


def _has_few_values(annotation: ast.expr, frame: Frame) -> bool:
    name = last_name(annotation)
    if name in _PLAIN or name in _KINDS:
        return name in {"bool", "Literal"}
    cls = class_of(annotation, frame)
    return getattr(cls, "is_enum", False) or (type(cls) is Unknown and cls.name == "typing.Literal")


def class_of(annotation: ast.expr, frame: Frame) -> Value:
    """The class that an annotation names: the project's own, or an unknown with its dotted name."""
    node, _ = _essence(annotation)
    if last_name(node) in _KINDS or not last_name(node):
        return None
    with frame.run.meter(budget.ASIDE_STEPS * 4):
        return evaluate(node.value if isinstance(node, ast.Subscript) else node, frame)
    return None
