"""`def`, `lambda` and `class`, with their decorators."""

import ast
import re

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.names import write_name
from prefixlint.evaluate.registry import MODELS
from prefixlint.evaluate.syntax import Def, last_name
from prefixlint.evaluate.values import Dict, Function, FunctionNode, Unknown, Value
lazy from prefixlint.evaluate.expressions import evaluate

_BINDINGS = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "cached_property": "cached_property",
}
_MEMOISER = re.compile(r"(?:\w*(?:lru|ttl|lfu|async|timed)_)?cache(?:d|dmethod|_resource|_data)?|memoi[sz]ed?")
_CONTEXT_MANAGERS = frozenset({"contextmanager", "asynccontextmanager"})
_NO_DEFINITION = frozenset({"overload", "deleter"})
_NO_EFFECT = frozenset({"abstractmethod", "wraps", "override", "final", "dataclass", "retry"})


def make_function(node: FunctionNode, frame: Frame) -> Function:
    function = Function(node, frame, frame.owner)
    if frame.namespace is None:
        # Other defaults wait until they are needed. A local variable may have changed by then.
        function.defaults = {each: evaluate(each, frame) for each in node.args.defaults if type(each) is ast.Name}
    if node in frame.run.route.targets:
        frame.run.closures[node] = function
    return function


def execute_def(node: Def, frame: Frame) -> None:
    if not _NO_DEFINITION.isdisjoint(map(last_name, node.decorator_list)):
        return
    function = make_function(node, frame)
    if "setter" in map(last_name, node.decorator_list):
        if type(getter := frame.locals.get(node.name)) is Function:
            getter.attributes["fset"] = function
        return
    value: Value = function
    place = Place(frame, node)
    write_name(node.name, value, place)
    for decorator in reversed(node.decorator_list):
        name = last_name(decorator)
        if name in _BINDINGS:
            function.binding = _BINDINGS[name]
            if type(value) is Function:
                value.binding = function.binding
        elif _MEMOISER.fullmatch(name):
            function.memo = {}
        elif name in _CONTEXT_MANAGERS:
            function.is_context_manager = True
        else:
            value = _decorated(value, decorator, frame)
    write_name(node.name, value, place)


def execute_class(node: ast.ClassDef, frame: Frame) -> None:
    bases = [evaluate(base.value if isinstance(base, ast.Subscript) else base, frame) for base in node.bases]
    cls = Class(node, bases, frame)
    write_name(node.name, cls, Place(frame, node))
    if type(hook := cls.find("__init_subclass__", after=cls)) is Function:
        keywords = Dict({each.arg: evaluate(each.value, frame) for each in node.keywords if each.arg})
        Call(Place(frame, node)).invoke(hook, cls, keywords=keywords)
    for decorator in reversed(node.decorator_list):
        _decorated(cls, decorator, frame)


def _decorated(value: Value, node: ast.expr, frame: Frame) -> Value:
    """A decorator that cannot be followed is taken to leave the function as it is."""
    if last_name(node) in _NO_EFFECT:
        return value
    decorator = evaluate(node, frame)
    if type(decorator) is Unknown and decorator.name not in MODELS:
        return value
    result = Call(Place(frame, node)).invoke(decorator, value)
    return value if result is None or type(result) is Unknown else result
