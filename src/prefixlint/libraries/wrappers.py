"""`functools`, `operator`, `contextlib`, and the decorators and wrappers that change nothing that is sent."""

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.comparisons import is_instance
from prefixlint.evaluate.decisions import truth
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.values import (
    Builtin,
    Function,
    Native,
    Partial,
    Seq,
    Value,
    known,
)


@model("functools.partial")
def _partial(call: Call) -> Value:
    return Partial(call.get(0), tuple(call.args[1:]), call.keywords)


@model("functools.cache", "functools.lru_cache")
def _memoise(call: Call) -> Value:
    function = call.get(0)
    if type(function) is not Function:
        return Builtin(_memoise)
    return Function(function.node, function.closure, function.owner, memo={})


@model("property")
def _property(call: Call) -> Value:
    getter = call.get(0, "fget")
    if type(getter) is not Function:
        return call.unknown()
    return Function(getter.node, getter.closure, getter.owner, "property")


@model("functools.singledispatch")
class Dispatcher(Native):
    def __init__(self, call: Call) -> None:
        self.fallback = call.get(0)
        self.cases: list[tuple[Value, Value]] = []

    def method_register(self, call: Call) -> Value:
        first = call.get(0)
        if type(first) is not Function:
            return Builtin(lambda use: self._add(first, use.get(0)))
        annotation = next((arg.annotation for arg in first.node.args.args), None)
        return self._add(evaluate(annotation, first.closure) if annotation else None, first)

    def _add(self, kind: Value, function: Value) -> Value:
        self.cases.append((kind, function))
        return function

    def call(self, call: Call) -> Value:
        place = call.place
        fitting = (function for kind, function in self.cases if truth(is_instance(call.get(0), kind, place), place))
        return call.invoke(next(fitting, self.fallback), *call.args, keywords=call.keywords)


@model("contextlib.ExitStack", "contextlib.AsyncExitStack")
class ExitStack(Native):
    def __init__(self, _call: Call) -> None:
        self.callbacks: list[Call] = []

    def method_callback(self, call: Call) -> Value:
        self.callbacks.append(call)
        return call.get(0)

    def method_enter_context(self, call: Call) -> Value:
        return call.get(0)

    method_enter_async_context = method_enter_context

    def leave(self, place: Place) -> None:
        while self.callbacks:
            call = self.callbacks.pop()
            call.invoke(call.get(0), *call.args[1:], keywords=call.keywords)


@model("typing.cast", "typing_extensions.cast")
def _cast(call: Call) -> Value:
    return call.get(1, "val")


@model(
    "staticmethod",
    "functools.update_wrapper",
    "types.MappingProxyType",
    "contextlib.closing",
    "contextlib.aclosing",
    "contextlib.nullcontext",
    "tqdm.tqdm",
    "tqdm.auto.tqdm",
    "rich.progress.track",
    "markupsafe.Markup",
    "asgiref.sync.sync_to_async",
    "asgiref.sync.async_to_sync",
)
def _same(call: Call) -> Value:
    return call.get(0)


@model("functools.wraps", "backoff.on_exception", "backoff.on_predicate", "stamina.retry")
def _wraps(_call: Call) -> Value:
    return Builtin(_same)


@model("tenacity.retry")
def _retrying(call: Call) -> Value:
    return call.get(0, default=Builtin(_same))


@model("pprint.pprint", "rich.print", "click.echo", "typer.echo", "atexit.register")
def _no_effect(_call: Call) -> Value:
    return None


def _one_or_tuple(values: list[Value]) -> Value:
    return values[0] if len(values) == 1 else Seq(values, "tuple")


@model("operator.itemgetter")
def _itemgetter(call: Call) -> Value:
    return Builtin(lambda use: _one_or_tuple([get_item(use.get(0), key, use.place) for key in call.args]))


@model("operator.attrgetter")
def _attrgetter(call: Call) -> Value:
    def follow(path: Value, use: Call) -> Value:
        value = use.get(0)
        for name in (known(path) or "").split("."):
            value = get_attribute(value, name, use.place)
        return value

    return Builtin(lambda use: _one_or_tuple([follow(path, use) for path in call.args]))
