"""Attributes and calls of values that are unknown."""

import re

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import is_clock
from prefixlint.evaluate.copies import let_escape
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import ANY_NAME, MATCHERS, METHODS, MODELS
from prefixlint.evaluate.symbols import extend_name, key_of, member_of
from prefixlint.evaluate.values import (
    HISTORY,
    MISSING,
    UNMODELLED,
    Function,
    Missing,
    Partial,
    Seq,
    Unknown,
    Value,
    derive_key,
)
lazy from prefixlint.evaluate.calls import call_from_outside, declared_result

_MAY_SORT = re.compile(r"sort|order|rank|arrange|canonical|normali[sz]e|stabili[sz]e")


def unknown_attribute(owner: Unknown, name: str, place: Place) -> Value:
    field = METHODS.get(("clock field", name)) if owner.origins and is_clock(owner) else None
    return field(owner, Call(place)) if field else member_of(owner, name)


def call_unknown(callee: Unknown, call: Call) -> Value:
    if call.run.has_declared_functions and (declared := declared_result(callee.name, call)) is not MISSING:
        return declared
    if callee.is_external and (model := MODELS.get(callee.name)):
        return model(call)
    name = callee.name.rpartition(".")[2]
    for match in (*MATCHERS.get(name, ()), *MATCHERS.get(ANY_NAME, ())):
        result: Value | Missing = match(callee, call)
        if result is not MISSING:
            return result
    receiver = callee.parent
    if receiver is not None and not (receiver.is_external and receiver.made_by is None):
        kind = "clock" if receiver.origins and is_clock(receiver) and ("clock", name) in METHODS else "unknown"
        if method := METHODS.get((kind, name)):
            return method(receiver, call)
    return unmodelled(callee, call)


def unmodelled(callee: Unknown, call: Call) -> Value:
    """Nothing is known of the result, whatever the arguments. A method's result changes as its receiver does."""
    values = call.values
    callback = next(filter(lambda value: is_on_road(value, call), values), None)
    if callback is not None and not call.run.setting_up:
        return _call_back(callback, call)
    let_escape(values)
    if values and type(values[0]) is Seq and values[0].order and _MAY_SORT.search(callee.name.rpartition(".")[2]):
        values[0].order = None
    key = derive_key("call", [callee.key, *map(key_of, values)])
    has_history = any(type(value) is Unknown and value.reason == HISTORY for value in (callee, *values))
    origins = () if is_clock(callee) else callee.origins
    result = Unknown(key, extend_name(callee.name, "()"), HISTORY if has_history else UNMODELLED, call.span, origins)
    result.is_external, result.parent, result.made_by = callee.is_external, callee, call
    result.roles = callee.parent.roles if callee.parent else ()
    return result


def is_on_road(value: Value, call: Call) -> bool:
    while type(value) is Partial:
        value = value.function
    return type(value) is Function and value.node in call.run.route.targets and value.node not in call.run.active


def _call_back(callback: Value, call: Call) -> Value:
    """Code that is handed a function on the road presumably calls it, as a retry helper or a thread does."""
    given = call.get(None, "args")
    position = next((index for index, arg in enumerate(call.args) if arg is callback), len(call.args))
    args = given.items if type(given) is Seq else call.args[position + 1 :]
    return call_from_outside(callback, call.place, *args)
