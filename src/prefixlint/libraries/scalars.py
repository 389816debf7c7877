"""Builtins that make a string, a number or a truth value."""

import ast
import math
from collections.abc import Callable
from copy import replace
from typing import Any

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import is_clock, whole_units
from prefixlint.evaluate.comparisons import negation
from prefixlint.evaluate.iteration import is_history, samples_of
from prefixlint.evaluate.operators import bounded, operate
from prefixlint.evaluate.printing import Printer, formatted, to_text
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.symbols import without_order
from prefixlint.evaluate.text import EMPTY, Masked
from prefixlint.evaluate.values import (
    MISSING,
    OVER_BUDGET,
    Dict,
    Function,
    Instance,
    Seq,
    Text,
    Unknown,
    Value,
    known,
    number,
)
from prefixlint.request import Kind


@model("str", "os.fspath", "bytes")
def _str(call: Call) -> Value:
    value = call.get(0, default=EMPTY)
    # An unknown stays one, so that a finding points at where it enters the prompt.
    if type(value) is Unknown:
        return replace(value, type="str") if value.origins and not (value.unit or value.roles) else value
    return to_text(value, call.place)


@model("repr", "ascii")
def _repr(call: Call) -> Value:
    return Printer(call.place).text(call.get(0))


@model("pprint.pformat")
def _pformat(call: Call) -> Value:
    return Printer(call.place, sort_keys=call.get(None, "sort_dicts") is not False).text(call.get(0, "object"))


@model("format")
def _format(call: Call) -> Value:
    return formatted(call.get(0), known(call.get(1, default=EMPTY)), call.place)


@model("len")
def _len(call: Call) -> Value:
    value = call.get(0)
    if type(value) is Unknown and value.type != "str" and (value.samples or is_history(value)):
        value = samples_of(value, call.place)
    if isinstance(value, (Seq, Dict)):
        return len(value.items)
    if type(value) is Text and value.known is not None:
        return len(value.known)
    if type(value) is Instance and type(method := value.cls.find("__len__")) is Function:
        return call.invoke(method, value)
    length = call.derived(kind="number")
    # A timestamp or a uuid is as long each time.
    length.origins = tuple(o for o in without_order(length.origins) if o.kind not in {Kind.CLOCK, Kind.RANDOM})
    if type(value) is Text:
        length.default = len(Masked().hide(value))
    return length


@model("bool")
def _bool(call: Call) -> Value:
    return negation(negation(call.get(0), call.place), call.place)


@model("hash", "id")
def _hash(call: Call) -> Value:
    value = call.get(0)
    return value if isinstance(value, int) else call.place.changing(Kind.PROCESS, fresh=False)


def _numeric(function: Callable[..., Any], *, drops_fraction: bool) -> Callable[[Call], Value]:
    def convert(call: Call) -> Value:
        plain = [number(value) if known(value) is None else known(value) for value in call.args]
        if function is round and abs(number(call.get(1)) or 0) > budget.INTEGER_BITS:
            return call.unknown(OVER_BUDGET)
        if None not in plain:
            try:
                result = function(*plain)
            except (ValueError, TypeError, OverflowError) as error:
                return call.place.fail(type(error).__name__)
            return bounded(result, call.place)
        value = call.find(0)
        if type(value) is Unknown and is_clock(value):
            return whole_units(value) if drops_fraction and call.find(1) is MISSING else value
        return call.derived(kind="number")

    return convert


model("int")(_numeric(int, drops_fraction=True))
model("round")(_numeric(round, drops_fraction=True))
model("math.floor")(_numeric(math.floor, drops_fraction=True))
model("math.ceil")(_numeric(math.ceil, drops_fraction=True))
model("float")(_numeric(float, drops_fraction=False))
model("abs")(_numeric(abs, drops_fraction=False))


@model("chr")
def _chr(call: Call) -> Value:
    code = call.get(0)
    return call.text(chr(code)) if isinstance(code, int) and 0 <= code < 0xD800 else call.derived(kind="str")


@model("ord")
def _ord(call: Call) -> Value:
    character = known(call.get(0)) or ""
    return ord(character) if len(character) == 1 else call.derived(kind="number")


@model("divmod")
def _divmod(call: Call) -> Value:
    return Seq([operate(op, call.get(0), call.get(1), call.place) for op in (ast.FloorDiv, ast.Mod)], "tuple")
