"""Giving a function's parameters their values."""

import ast
from typing import NamedTuple

from prefixlint.evaluate.annotations import annotated
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import is_history, sample
from prefixlint.evaluate.registry import PARAMETERS
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.values import (
    MISSING,
    Dict,
    Function,
    FunctionNode,
    Missing,
    Seq,
    Unknown,
    Value,
    known,
    make_key,
)
from prefixlint.project.source import Source, remembered
from prefixlint.request import NO_CALLER
lazy from prefixlint.evaluate.expressions import evaluate


class Signature(NamedTuple):
    positional: list[str]
    parameters: list[tuple[ast.arg, ast.expr | None]]
    """Each named parameter with its default."""
    names: frozenset[str]


@remembered
def signature_of(_source: Source, node: FunctionNode) -> Signature:
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults, *args.kw_defaults]
    parameters = list(zip([*positional, *args.kwonlyargs], defaults, strict=True))
    return Signature([arg.arg for arg in positional], parameters, frozenset(arg.arg for arg, _ in parameters))


def new_frame(function: Function) -> Frame:
    closure = function.closure
    closure.run.project.memory.reads.add(function.node)
    parent = closure.parent if closure.owner else closure
    return Frame(closure.run, closure.source, parent, function=function, scope=closure.source.span(function.node))


def bind(function: Function, call: Call, *, is_from_outside: bool = False) -> Frame:
    """From outside, the parameters that the call leaves out are unknown, and new on each pass."""
    frame = new_frame(function)
    args, keywords = function.node.args, call.keywords
    signature = signature_of(frame.source, function.node)
    values = frame.locals = dict(zip(signature.positional, call.args, strict=False))
    for arg, default in signature.parameters:
        name = arg.arg
        if name in values:
            pass
        elif name in keywords.items:
            values[name] = keywords.items[name]
        elif is_from_outside:
            values[name] = _from_outside(function, arg, default)
        else:
            values[name] = _left_out(function, arg, default, call)
        if arg.annotation and type(value := values[name]) is Unknown and not (value.annotation or value.type):
            values[name] = annotated(value, arg.annotation, Place(function.closure, arg))
    if args.vararg:
        values[args.vararg.arg] = Seq(call.args[len(signature.positional) :], "tuple")
    if args.kwarg:
        extra = {name: value for name, value in keywords.items.items() if name not in signature.names}
        rest = _unknown(function, args.kwarg, 0) if is_from_outside else keywords.rest
        values[args.kwarg.arg] = Dict(extra, keywords.spans.copy(), call.span, rest=rest)
    return frame


def frame_from_outside(function: Function, *args: Value) -> Frame:
    run = function.closure.run
    run.setting_up += 1
    try:
        return bind(function, Call(Place(function.closure, function.node), list(args)), is_from_outside=True)
    finally:
        run.setting_up -= 1


def _default(function: Function, node: ast.expr | None) -> Value | Missing:
    """A default is evaluated once, so a clock or a list there lasts for the process."""
    if node is None:
        return MISSING
    if node not in function.defaults:
        function.defaults[node] = evaluate(node, function.closure)
    return function.defaults[node]


def _unknown(function: Function, arg: ast.arg, epoch: int) -> Unknown:
    span = function.closure.source.span(arg)
    return Unknown(make_key(span, epoch=epoch), arg.arg, NO_CALLER, span)


def _left_out(function: Function, arg: ast.arg, node: ast.expr | None, call: Call) -> Value:
    default = _default(function, node)
    if call.keywords.rest is not None and (default is MISSING or default is None):
        return member_of(call.keywords.rest, arg.arg)
    return _unknown(function, arg, 0) if default is MISSING else default


def _from_outside(function: Function, arg: ast.arg, node: ast.expr | None) -> Value:
    run, place = function.closure.run, Place(function.closure, arg)
    if not run.setting_up:
        for describe in PARAMETERS:
            if (described := describe(function, arg, place)) is not MISSING:
                return described
    default = _default(function, node)
    is_blank = default is None or known(default) == "" or (type(default) is Seq and not default.items)
    if default is not MISSING and not is_blank and not isinstance(default, bool):
        run.assumed.update(step.span for part in getattr(default, "parts", ()) for step in part.trail)
        return default
    value = _unknown(function, arg, 0 if run.setting_up or default is not MISSING else run.entry_pass + 1)
    if isinstance(default, bool):
        value.default = default
    return _grown_history(arg, place) if is_history(value) and not run.setting_up else value


def _grown_history(arg: ast.arg, place: Place) -> Value:
    """An absent caller passes the same history each time, one exchange longer unless the function adds to it."""
    fresh = Unknown(make_key(place.span), arg.arg, NO_CALLER, place.span)
    history: Unknown = place.run.memory.setdefault(("history", arg), fresh)
    items = history.samples.items if history.samples else []
    if items and type(last := items[-1]) is Unknown and last.parent is history:
        items += [sample(history, len(items), place), sample(history, len(items) + 1, place)]
    return history
