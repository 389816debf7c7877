"""String methods, `textwrap` and `string`. Python's own do the work, on text whose unknown parts are masked."""

import inspect
import re
import string
import textwrap
from collections.abc import Callable
from itertools import islice
from typing import Any

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.formats import brace_format, substitute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import look_up
from prefixlint.evaluate.order import order_part, order_shows
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import METHODS, MODELS, Method, method, model
from prefixlint.evaluate.subscripts import Bounds, get_slice
from prefixlint.evaluate.text import Masked, concatenate, has_placeholder
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Native, Seq, Text, Unknown, Value, known, literal
from prefixlint.libraries.dicts import new_dict

RESHAPERS = (
    *("strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "expandtabs"),
    *("lower", "upper", "casefold", "title", "capitalize", "swapcase"),
    *("split", "rsplit", "splitlines", "partition", "rpartition"),
    *("ljust", "rjust", "center", "zfill"),
)
SEARCHES = ("find", "rfind", "index", "rindex", "count")
TESTS = ("isdigit", "isalpha", "isalnum", "isspace", "isupper", "islower", "isnumeric", "isidentifier", "isascii")
_MOST_PLACED = 50
"""Replacements whose text keeps its own trail."""
_WRAPPERS = (textwrap.fill, textwrap.wrap, textwrap.shorten)
_GROWTH: dict[Callable[..., Any], Callable[..., int]] = {
    str.replace: lambda text, old, new, count=-1: (text.count(old) if count < 0 else count) * len(new),
    str.expandtabs: lambda text, tabsize=8: text.count("\t") * tabsize,
    textwrap.indent: lambda text, prefix: len(text.splitlines()) * len(prefix),
    **dict.fromkeys(_WRAPPERS, lambda text, *_, **named: len(text) * (20 + len(str(named)))),
}
"""For the functions that can multiply a text, about how many characters they would add or copy."""


def apply_masked(function: Callable[..., Any], call: Call, *first: Value) -> Value:
    """Call a real string function. If an argument is of another kind, the result is unknown."""
    masked = Masked()

    def plain(value: Value) -> Any:
        if type(value) is Text:
            return masked.hide(value)
        if value is None or (isinstance(value, int) and value < budget.TEXT_LENGTH):
            return value
        raise TypeError

    try:
        args = [plain(value) for value in (*first, *call.args)]
        keywords = {str(name): plain(value) for name, value in call.keywords.items.items()}
        if function in _GROWTH and _GROWTH[function](*args, **keywords) > budget.TEXT_LENGTH:
            return call.unknown(OVER_BUDGET)
        result = function(*args, **keywords)
    except AttributeError, TypeError, ValueError:
        return call.derived(*first)
    longest = max((len(each) for each in (result, *args) if isinstance(each, str)), default=0)
    call.run.steps += longest // budget.CHARACTERS_PER_STEP
    if isinstance(result, (list, tuple)):
        if len(result) > budget.ITEMS:
            return call.unknown(OVER_BUDGET)
        return Seq([masked.reveal(piece) for piece in result], type(result).__name__, call.span)
    return masked.reveal(result) if isinstance(result, str) else result


def _reshaper(name: str) -> Method:
    def reshape(text: Text, call: Call) -> Value:
        if "split" in name and text.known is None and not any(part.text for part in text.parts):
            return call.derived(text, kind="list")
        if name.endswith("strip") and not call.args:
            return _stripped(text, name)
        return apply_masked(getattr(str, name), call, text)

    return reshape


def _stripped(text: Text, name: str) -> Text:
    """Only the ends are touched, so that the other parts keep their own trails."""
    parts = list(text.parts)
    for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while name in {"strip", strip.__name__} and parts and parts[end].is_fixed:
            rest = strip(parts[end].text or "")
            if rest:
                parts[end] = parts[end]._replace(text=rest)
                break
            del parts[end]
    return Text(tuple(parts), text.known and getattr(text.known, name)())


def _search(name: str) -> Method:
    def search(text: Text, call: Call) -> Value:
        position = apply_masked(getattr(str, name), call, text)
        counts_markers = name == "count" and "cache" in (known(call.get(0)) or "")  # Unknown text holds none.
        is_sure = text.known is not None or counts_markers or (name != "count" and position != -1)
        return position if is_sure else call.derived(text, kind="number")

    return search


def _test(name: str) -> Method:
    return lambda text, call: (
        claim("other", text, literal(name), call.place) if text.known is None else getattr(text.known, name)()
    )


METHODS.update({("str", name): _reshaper(name) for name in RESHAPERS})
METHODS.update({("str", name): _search(name) for name in SEARCHES})
METHODS.update({("str", name): _test(name) for name in TESTS})


def _affix_test(*, at_start: bool) -> Method:
    def test(text: Text, call: Call) -> Value:
        wanted = call.get(0)
        options = wanted.items if type(wanted) is Seq else [wanted]
        masked = Masked()
        whole = masked.hide(text)
        affixes = [masked.hide(option) for option in options if type(option) is Text]
        ends = [whole[: len(affix)] if at_start else whole[len(whole) - len(affix) :] for affix in affixes]
        if any(end == affix for end, affix in zip(ends, affixes, strict=True)):
            return True
        is_open = len(affixes) < len(options) or any(map(has_placeholder, [*ends, *affixes]))
        return claim("starts", text, wanted, call.place, usually=False) if is_open else False

    return test


METHODS["str", "startswith"] = _affix_test(at_start=True)
METHODS["str", "endswith"] = _affix_test(at_start=False)


@method("str", "encode", "decode")
def _recode(text: Text, _call: Call) -> Value:
    return text


@method("str", "hex", "translate")
def _transform(text: Text, call: Call) -> Value:
    return call.derived(text, kind="str")


@method("str", "join")
def _join(separator: Text, call: Call) -> Value:
    sequence = items_of(call.get(0), call.place)
    pieces: list[Text] = []
    order = sequence.order if sequence.order and order_shows(sequence) else None
    for index, item in enumerate(sequence.items):
        if order and index == min(sequence.order_start, len(sequence.items) - 1):
            pieces.append(Text((order_part(order, call.span),), None))
        pieces += [separator, to_text(item, call.place)] if index else [to_text(item, call.place)]
    if sequence.has_escaped:
        pieces.append(to_text(call.place.unknown(), call.place))
    return concatenate(pieces, call.place)


@method("str", "replace")
def _replace(text: Text, call: Call) -> Value:
    if type(scrubbed := call.get(0)) is Unknown and scrubbed.origins:
        call = Call(call.place, [to_text(each, call.place) for each in call.args[:2]] + call.args[2:], call.keywords)
    old = known(call.get(0))
    is_frequent = old and sum((part.text or "").count(old) for part in text.parts) > _MOST_PLACED
    if not old or call.find(2, "count") is not MISSING or (is_frequent and known(call.get(1)) is not None):
        return apply_masked(str.replace, call, text)
    new = to_text(call.get(1), call.place)
    return substitute(text, re.compile(re.escape(old)), lambda _: new, call.place)


@method("str", "format")
def _format(text: Text, call: Call) -> Value:
    return brace_format(text, call.args, call.keywords, call.place)


@method("str", "format_map")
def _format_map(text: Text, call: Call) -> Value:
    return brace_format(text, [], call.get(0), call.place)


def _unbound(name: str) -> Callable[[Call], Value]:
    """Such as `str.lower`, as a sort key."""

    def apply(call: Call) -> Value:
        return Call(call.place).invoke(get_attribute(call.get(0), name, call.place), *call.args[1:])

    return apply


MODELS.update({f"str.{name}": _unbound(name) for name in (*RESHAPERS, *TESTS)})


def _text_function(function: Callable[..., Any]) -> Callable[[Call], Value]:
    def apply(call: Call) -> Value:
        return call.get(0) if type(call.get(0)) is Unknown else apply_masked(function, call)

    return apply


MODELS.update(
    {
        f"{function.__module__}.{function.__name__}": _text_function(function)
        for function in (textwrap.dedent, textwrap.indent, textwrap.fill, textwrap.wrap, inspect.cleandoc)
    }
)


@model("textwrap.shorten")
def _shorten(call: Call) -> Value:
    text = call.get(0, "text")
    if type(text) is Unknown:
        return get_slice(text, Bounds(None, call.get(1, "width"), None), call.place)
    return _text_function(textwrap.shorten)(call)


class DollarTemplate(Native):
    def __init__(self, text: Text) -> None:
        self.text = text

    def field_template(self, _place: Place) -> Value:
        return self.text

    def method_substitute(self, call: Call) -> Value:
        values = new_dict(call)

        def fill(match: re.Match[str]) -> Text:
            name = match["named"] or match["braced"]
            value = look_up(values, literal(name), call.place) if name else MISSING
            if value is MISSING:
                return literal("$" if match["escaped"] else match[0])
            return to_text(value, call.place)

        return substitute(self.text, string.Template("").pattern, fill, call.place)

    method_safe_substitute = method_substitute


@model("string.Template")
def _template(call: Call) -> Value:
    return DollarTemplate(to_text(call.get(0, "template"), call.place))


class Formatter(Native):
    def method_parse(self, call: Call) -> Value:
        text = known(call.get(0))
        try:
            rows = None if text is None else list(islice(string.Formatter().parse(text), budget.ITEMS + 1))
        except ValueError:
            rows = None
        if rows is None or len(rows) > budget.ITEMS:
            return call.unknown()
        return Seq([Seq([None if field is None else call.text(field) for field in row], "tuple") for row in rows])

    def method_format(self, call: Call) -> Value:
        return brace_format(to_text(call.get(0), call.place), call.args[1:], call.keywords, call.place)


@model("string.Formatter")
def _formatter(_call: Call) -> Value:
    return Formatter()


class StringBuffer(Native):
    def __init__(self, text: Text) -> None:
        self.written = Seq([text])

    def method_write(self, call: Call) -> Value:
        return METHODS["list", "append"](self.written, call)

    def method_getvalue(self, call: Call) -> Value:
        return _join(literal(""), Call(call.place, [self.written]))


@model("io.StringIO")
def _string_io(call: Call) -> Value:
    return StringBuffer(to_text(call.get(0, default=literal("")), call.place))


@model("print")
def _print(call: Call) -> Value:
    """Only what is printed into a buffer can reach a prompt."""
    if isinstance(buffer := call.get(None, "file"), StringBuffer):
        line = _join(to_text(call.get(None, "sep", literal(" ")), call.place), Call(call.place, [Seq(call.args)]))
        pieces = (to_text(piece, call.place) for piece in (line, call.get(None, "end", literal("\n"))))
        buffer.method_write(Call(call.place, [concatenate(pieces, call.place)]))
    return None
