"""Copies and escapes. Whether a helper copied deeply enough decides where its markers end up."""

from collections.abc import Iterable
from copy import replace

from prefixlint.evaluate import budget
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.values import Dict, Instance, Seq, Unknown, Value

_ESCAPE_DEPTH = 3
_COPIES_PER_STEP = 12


def shallow_copy[Copied: Value](value: Copied) -> Copied:
    copy: Value = value
    match value:
        case Seq():
            copy = replace(value, items=value.items.copy())
        case Dict():
            symbols = value.symbols and value.symbols.copy()
            copy = replace(value, items=value.items.copy(), spans=value.spans.copy(), symbols=symbols)
        case Unknown():
            samples = value.samples and shallow_copy(value.samples)
            copy = replace(value, members=value.members and value.members.copy(), samples=samples)
        case Instance() if not value.cls.is_enum:
            copy = replace(value, fields=value.fields.copy())
    return copy  # type: ignore[return-value]


def deep_copy(value: Value, run: Run, seen: dict[int, Value] | None = None, depth: int = 0) -> Value:
    if not isinstance(value, (Seq, Dict, Unknown, Instance)) or depth > budget.NESTING:
        return value
    if isinstance(value, Instance) and (value.lazy or value.cls.is_enum):
        return value
    seen = {} if seen is None else seen
    if id(value) in seen:
        return seen[id(value)]
    copy = seen[id(value)] = shallow_copy(value)
    if len(seen) % _COPIES_PER_STEP == 0:
        run.step()

    def inner(item: Value) -> Value:
        return deep_copy(item, run, seen, depth + 1)

    match copy:
        case Seq():
            copy.items = list(map(inner, copy.items))
        case Dict():
            copy.items = {slot: inner(item) for slot, item in copy.items.items()}
            copy.rest = copy.rest and _deep_unknown(inner(copy.rest))
        case Instance():
            copy.fields = {name: inner(item) for name, item in copy.fields.items()}
        case Unknown():
            copy.members = copy.members and {name: inner(item) for name, item in copy.members.items()}
            if copy.samples:
                copy.samples.items = list(map(inner, copy.samples.items))
    return copy


def _deep_unknown(value: Value) -> Unknown:
    assert isinstance(value, Unknown)
    return value


def let_escape(values: Iterable[Value], depth: int = _ESCAPE_DEPTH) -> None:
    """These values were handed to code that is not followed."""
    for value in values:
        if isinstance(value, (Seq, Dict)) and not value.has_escaped:
            value.has_escaped = True
            if depth:
                let_escape(value.items if isinstance(value, Seq) else value.items.values(), depth - 1)
