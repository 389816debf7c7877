"""Binary operators."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import clock_arithmetic, is_clock
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.formats import percent_format
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import collected, extend, is_history, items_of, samples_of
from prefixlint.evaluate.mappings import copied, update
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.symbols import derived, slot_of
from prefixlint.evaluate.text import concatenate, from_parts
from prefixlint.evaluate.values import (
    MISSING,
    OVER_BUDGET,
    Dict,
    Function,
    Instance,
    Missing,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
)
from prefixlint.evaluate.windows import note_rounding
from prefixlint.request import Kind

type Operator = type[ast.operator]

_ARITHMETIC: dict[Operator, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
}
_SET_OPERATORS = (ast.BitOr, ast.BitAnd, ast.Sub, ast.BitXor)
_METHODS: dict[Operator, str] = {ast.Add: "__add__", ast.BitOr: "__or__", ast.Div: "__truediv__"}


def operate(op: Operator, left: Value, right: Value, place: Place) -> Value:
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        return _arithmetic(op, left, right, place)
    for side, other, is_left in ((left, right, True), (right, left, False)):
        if isinstance(side, Native) and (result := side.operate(op, other, place, is_left=is_left)) is not MISSING:
            return result
    if type(left) is Instance and type(method := left.cls.find(_METHODS.get(op, ""))) is Function:
        return Call(place).invoke(method, left, right)
    result = _on_containers(op, left, right, place)
    if result is not MISSING:
        return result
    unknown = derived(op.__name__, [left, right], place.span)
    if op is ast.Mod and isinstance(right, int) and unknown.comes_from(Kind.RANDOM):
        unknown.origins = tuple(origin._replace(options=right) for origin in unknown.origins)
    return clock_arithmetic(op, left, right, unknown) if is_clock(left) or is_clock(right) else unknown


def operate_in_place(op: Operator, left: Value, right: Value, place: Place) -> Value:
    if type(left) is Unknown and op is ast.Add and type(right) is Seq:
        extend(samples_of(left, place), right, place)
    elif type(left) is Seq and (op, left.kind) in {(ast.Add, "list"), (ast.Add, "deque"), (ast.BitOr, "set")}:
        extend(left, right, place)
    elif type(left) is Instance and op is ast.Add and type(method := left.cls.find("__iadd__")) is Function:
        return Call(place).invoke(method, left, right)
    elif type(left) is Dict and op is ast.BitOr:
        update(left, right, place)
    else:
        result = operate(op, left, right, place)
        if type(left) is not Seq or type(result) is not Seq or left.kind not in {"list", "set"}:
            return result
        left.items = result.items
    return left


def _arithmetic(op: Operator, left: float, right: float, place: Place) -> Value:
    if op not in _ARITHMETIC or (op in {ast.Pow, ast.LShift} and abs(right) > budget.INTEGER_BITS):
        return place.unknown(OVER_BUDGET)
    try:
        result = _ARITHMETIC[op](left, right)
    except (ArithmeticError, TypeError, ValueError) as error:
        return place.fail(type(error).__name__)
    if (op is ast.Mod or op is ast.FloorDiv) and isinstance(result, int):
        note_rounding(left, right, place)
    return bounded(result, place)


def bounded(result: object, place: Place) -> Value:
    """A number, unless it is too large to work with."""
    if isinstance(result, float) or (isinstance(result, int) and result.bit_length() <= budget.INTEGER_BITS):
        return result
    return place.unknown(OVER_BUDGET)


def _on_containers(op: Operator, left: Value, right: Value, place: Place) -> Value | Missing:
    kinds = {type(left), type(right)}
    if op is ast.Add:
        if Text in kinds or any(type(side) is Unknown and side.type == "str" for side in (left, right)):
            return concatenate([to_text(left, place), to_text(right, place)], place)
        if Seq in kinds or any(type(side) is Unknown and is_history(side) for side in (left, right)):
            joined = collected(left, place, "tuple" if type(left) is Seq and left.kind == "tuple" else "list")
            extend(joined, right, place)
            return joined
    if op is ast.Mod and type(left) is Text:
        return percent_format(left, right, place)
    if op is ast.Mult:
        return _repeated(left, right, place) if isinstance(right, int) else _repeated(right, left, place)
    if op is ast.BitOr and Dict in kinds:
        merged = copied(left, place)
        update(merged, right, place)
        return merged
    if op is ast.BitAnd and (words := next(filter(_is_words, (left, right)), None)):
        return claim("contains", words, right if words is left else left, place)
    if op in _SET_OPERATORS and any(type(side) is Seq and side.kind in {"set", "keys"} for side in (left, right)):
        return set_operation(op, left, right, place)
    return MISSING


def _is_words(value: Value) -> bool:
    """Whether it is the set of the words of an unknown text."""
    word = value.items[0] if type(value) is Seq and value.kind == "set" and value.items else None
    return type(word) is Unknown and word.name.endswith(".split()[]")


def set_operation(op: Operator, left: Value, right: Value, place: Place) -> Seq:
    ours, theirs = ({slot_of(item): item for item in items_of(side, place).items} for side in (left, right))
    if op is ast.BitAnd and Unknown in {type(left), type(right)}:
        return Seq(list((theirs if type(left) is Unknown else ours).values()), "set", place.span)
    kept = _ARITHMETIC[op](ours.keys(), theirs.keys())
    return Seq([item for slot, item in (ours | theirs).items() if slot in kept], "set", place.span)


def _repeated(value: Value, count: Value, place: Place) -> Value | Missing:
    if not isinstance(count, int):
        return MISSING
    count = max(0, min(count, budget.TEXT_LENGTH + 1))
    if type(value) is Text and value.known is not None:
        if len(value.known) * count > budget.TEXT_LENGTH:
            return place.unknown(OVER_BUDGET)
        place.run.step(len(value.known) * count // budget.CHARACTERS_PER_STEP)
        return from_parts([part._replace(text=value.known * count) for part in value.parts[:1]])
    if type(value) is Text:
        return from_parts(value.parts * min(count, budget.TEXT_PARTS))
    if type(value) is Seq:
        is_small = len(value.items) * count <= budget.ITEMS
        return Seq(value.items * count, value.kind, place.span) if is_small else place.unknown(OVER_BUDGET)
    return MISSING
