"""Jinja's filters. Most are a Python builtin under another name, and keep or mend a varying order as that does."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

import jinja2.filters

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.decisions import ASSUMED, known_truth, truth
from prefixlint.evaluate.iteration import items_of, rebuilt
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import METHODS, MODELS
from prefixlint.evaluate.subscripts import Bounds, get_slice
from prefixlint.evaluate.symbols import derived, slot_of
from prefixlint.evaluate.text import EMPTY
from prefixlint.evaluate.values import Builtin, Dict, Function, Seq, Text, Unknown, Value, known, literal, number
from prefixlint.libraries.data_formats import dumped
from prefixlint.libraries.jinja.lookups import GROUP, along, attribute_of, item_of
from prefixlint.libraries.jinja.predicates import apply_test
from prefixlint.libraries.jinja.scopes import UNDEFINED
from prefixlint.libraries.sorting import sorted_copy
from prefixlint.libraries.strings import apply_masked

if TYPE_CHECKING:
    from prefixlint.libraries.jinja.environments import Environment

_BUILTINS = {
    **{name: name for name in ("list", "abs", "round")},
    "length": "len",
    "count": "len",
    "string": "str",
    "random": "random.choice",
    **dict.fromkeys(("e", "escape", "forceescape"), "html.escape"),
}
_STRING_METHODS = {name: name for name in ("upper", "lower", "title", "capitalize", "replace")} | {"trim": "strip"}
_SELECTIONS = ("select", "reject", "selectattr", "rejectattr")
_PASSING = ("pass_context", "pass_environment", "pass_eval_context")
_WIDEST_INDENT = 80


def apply_filter(name: str, call: Call, environment: Environment) -> Value:
    """The operand is the first argument."""
    if name in environment.filters.items:
        own = environment.filters.items[name]
        if type(own) is Function and _wants_context(own):
            call.args.insert(0, call.place.unknown(name="context"))
        return call_value(own, call)
    if name in _BUILTINS:
        return MODELS[_BUILTINS[name]](call)
    if name in _STRING_METHODS:
        rest = Call(call.place, call.args[1:], call.keywords)
        return METHODS["str", _STRING_METHODS[name]](to_text(call.get(0), call.place), rest)
    if name == "map":
        return _map(call, environment)
    if name in _SELECTIONS:
        return _select(name, call, environment)
    return _FILTERS[name](call) if name in _FILTERS else call.unknown()


def _wants_context(function: Function) -> bool:
    return any(ast.unparse(each).endswith(_PASSING) for each in getattr(function.node, "decorator_list", ()))


def _operand(call: Call) -> Seq:
    sequence = items_of(call.get(0), call.place)
    call.run.step(len(sequence.items))
    return sequence


def _map(call: Call, environment: Environment) -> Value:
    def convert(item: Value) -> Value:
        if (name := known(call.get(1))) is not None:
            return apply_filter(name, Call(call.place, [item, *call.args[2:]], call.keywords), environment)
        value = along(item, call.get(None, "attribute"), call.place)
        return call.get(None, "default", value) if value is UNDEFINED else value

    source = _operand(call)
    return rebuilt(source, list(map(convert, source.items)), call.place)


def _select(name: str, call: Call, environment: Environment) -> Value:
    path, test = (call.get(1), call.args[2:]) if name.endswith("attr") else (None, call.args[1:])
    keeps = name.startswith("select")

    def passes(item: Value) -> bool:
        value = along(item, path, call.place)
        if test:
            value = apply_test(known(test[0]) or "", Call(call.place, [value, *test[1:]]), environment)
        return truth(value, call.place, ASSUMED if keeps else ASSUMED.opposite())

    source = _operand(call)
    return rebuilt(source, [item for item in source.items if passes(item) is keeps], call.place)


def _key(call: Call, path: Value, case_sensitive: Value) -> Callable[[Value], Value]:
    """Jinja ignores case unless it is told not to, so `a` and `A` tie."""

    def key(item: Value) -> Value:
        value = along(item, path, call.place)
        text = known(value)
        return value if text is None or case_sensitive is True else literal(text.lower())

    return key


def _with_key(call: Call, key: Callable[[Value], Value], reverse: Value = None) -> Call:
    keywords = dict_of({"key": Builtin(lambda inner: key(inner.get(0))), "reverse": reverse}, call.span)
    return Call(call.place, call.args[:1], keywords)


def _sort(call: Call) -> Value:
    path, case_sensitive = call.get(3, "attribute"), call.get(2, "case_sensitive")
    keys = [_key(call, literal(each), case_sensitive) for each in (known(path) or "").split(",")]
    key = _key(call, path, case_sensitive) if len(keys) == 1 else lambda item: Seq([each(item) for each in keys])
    return sorted_copy(_operand(call), _with_key(call, key, call.get(1, "reverse")))


def _items(call: Call) -> Seq:
    mapping = call.get(0)
    pairs = None if mapping is UNDEFINED else call.invoke(attribute_of(mapping, "items", call.place))
    return items_of(pairs, call.place)


def _dictsort(call: Call) -> Value:
    key = _key(call, int(known(call.get(2, "by")) == "value"), call.get(1, "case_sensitive"))
    return sorted_copy(_items(call), _with_key(call, key, call.get(3, "reverse")))


def _groupby(call: Call) -> Value:
    path = call.get(1, "attribute")
    key = _key(call, path, call.get(3, "case_sensitive"))
    source = _operand(call)
    groups: dict[object, list[Value]] = {}
    for item in sorted_copy(source, _with_key(call, key)).items:
        groups.setdefault(slot_of(key(item)), []).append(item)
    return Seq([Seq([along(g[0], path, call.place), rebuilt(source, g, call.place)], GROUP) for g in groups.values()])


def _extreme(name: str) -> Callable[[Call], Value]:
    return lambda call: MODELS[name](_with_key(call, _key(call, call.get(2, "attribute"), call.get(1))))


def _unique(call: Call) -> Value:
    source, key = _operand(call), _key(call, call.get(2, "attribute"), call.get(1, "case_sensitive"))
    firsts: dict[object, Value] = {}
    for item in source.items:
        firsts.setdefault(slot_of(key(item)), item)
    return rebuilt(source, list(firsts.values()), call.place)


def _picked(call: Call, path: Value) -> Seq:
    source = _operand(call)
    return rebuilt(source, [along(item, path, call.place) for item in source.items], call.place)


def _join(call: Call) -> Value:
    separator = to_text(call.get(1, "d", EMPTY), call.place)
    return METHODS["str", "join"](separator, Call(call.place, [_picked(call, call.get(2, "attribute"))]))


def _batch(call: Call) -> Value:
    source, size = _operand(call), call.get(1, "linecount")
    if not isinstance(size, int) or size < 1:
        return call.derived()
    cuts = (source.items[start : start + size] for start in range(0, len(source.items), size))
    return rebuilt(source, [rebuilt(source, cut, call.place) for cut in cuts], call.place)


def _reverse(call: Call) -> Value:
    value = call.get(0)
    return get_slice(value, Bounds(None, None, -1), call.place) if type(value) is Text else MODELS["reversed"](call)


def _default(call: Call) -> Value:
    value = call.get(0)
    is_blank = call.get(2, "boolean") is True and not truth(value, call.place, ASSUMED)
    return call.get(1, "default_value", EMPTY) if value is UNDEFINED or is_blank else value


def _tojson(call: Call) -> Value:
    """Jinja's default policy sorts keys."""
    options = dict_of({"indent": call.get(1, "indent")}, call.span)
    return dumped(call.get(0), Call(call.place, keywords=options), sort_keys=True)


def _format(call: Call) -> Value:
    values: Seq | Dict = call.keywords if call.keywords.items else Seq(call.args[1:], "tuple")
    return operate(ast.Mod, to_text(call.get(0), call.place), values, call.place)


def _indent(call: Call) -> Value:
    text, width = to_text(call.get(0), call.place), call.get(1, "width", 4)
    margin = known(width) or " " * int(min(number(width) or 0, _WIDEST_INDENT))
    if sum(len(margin) * (part.text or "").count("\n") for part in text.parts) > budget.TEXT_LENGTH:
        return call.derived()
    switches = [known_truth(call.get(2, "first")), known_truth(call.get(3, "blank"))]
    return apply_masked(jinja2.filters.do_indent, Call(call.place, [text, literal(margin), *switches]))


def _truncate(call: Call) -> Value:
    text, length = to_text(call.get(0), call.place), call.get(1, "length", 255)
    if isinstance(length, int) and sum(len(part.text or "") for part in text.parts) <= length:
        return text
    # It cannot be said which of the changing parts are kept.
    return call.unknown()


def _number(name: str) -> Callable[[Call], Value]:
    return lambda call: MODELS[name](Call(call.place, call.args[:1]))


def _pure(call: Call) -> Value:
    value = call.get(0)
    return derived("filter", call.values, call.span, "str") if type(value) is Unknown else call.unknown()


_FILTERS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(("safe", "wordwrap", "center", "striptags"), lambda call: call.get(0)),
    **dict.fromkeys(("urlencode", "filesizeformat"), _pure),
    **{name: _number(name) for name in ("int", "float")},
    **{name: _extreme(name) for name in ("min", "max")},
    "attr": lambda call: along(call.get(0), call.get(1), call.place),
    "batch": _batch,
    "d": _default,
    "default": _default,
    "dictsort": _dictsort,
    "first": lambda call: item_of(_operand(call), 0, call.place),
    "format": _format,
    "groupby": _groupby,
    "indent": _indent,
    "items": _items,
    "join": _join,
    "last": lambda call: item_of(_operand(call), -1, call.place),
    "pprint": _tojson,
    "reverse": _reverse,
    "sort": _sort,
    "sum": lambda call: MODELS["sum"](
        Call(call.place, [_picked(call, call.get(1, "attribute")), call.get(2, "start", 0)])
    ),
    "tojson": _tojson,
    "truncate": _truncate,
    "unique": _unique,
}
