"""Objects of a library that are known by the arguments that they were made with."""

from collections.abc import Callable, Iterable

from prefixlint.apis.markers import KEY
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.copies import shallow_copy
from prefixlint.evaluate.decisions import truth
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, dict_of
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import MODELS, matcher
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.text import concatenate
from prefixlint.evaluate.values import (
    MISSING,
    Builtin,
    Dict,
    Function,
    Missing,
    Native,
    Partial,
    Seq,
    Text,
    Unknown,
    Value,
    known,
    literal,
)
from prefixlint.span import Span


class LibraryObject(Native):
    """`positional` names the arguments that may be given without a keyword."""

    def __init__(self, kind: str, call: Call, *positional: str) -> None:
        self.kind = kind
        self.type_names: tuple[str, ...] = (kind,)
        self.place = call.place
        self.options = copied(call.keywords, call.place)
        self.options.items.update(zip(positional, call.args, strict=False))

    def option(self, *names: str, default: Value = None) -> Value:
        """The first of these arguments that was given."""
        given = self.options.items
        return next((given[name] for name in names if given.get(name) is not None), default)

    def option_or_unknown(self, *names: str) -> Value:
        """For an argument that unknown `**kwargs` are likely to hold."""
        rest = self.options.rest
        return self.option(*names, default=rest and member_of(rest, names[0]))

    def is_on(self, name: str, *, default: bool = False) -> bool:
        return truth(self.options.items.get(name, default), self.place)

    def span_of(self, name: str) -> Span:
        return self.options.spans.get(name) or self.place.span

    def attribute(self, name: str, place: Place) -> Value | Missing:
        found = super().attribute(name, place)
        return self.options.items.get(name, MISSING) if found is MISSING else found

    def assign(self, name: str, value: Value) -> None:
        self.options.items[name] = value


def library_call(packages: str | tuple[str, ...], *names: str) -> Callable[[Callable[[str, Call], Value]], None]:
    """A class or function by its name alone, since libraries export each from several of their modules.

    `packages` holds the starts of the dotted name. A generic class may be subscripted first, as in `Agent[Deps]`.
    """

    def register(make: Callable[[str, Call], Value]) -> None:
        @matcher(*names, *(name + "[]" for name in names))
        def match(callee: Unknown, call: Call) -> Value | Missing:
            if not (callee.is_external and callee.name.startswith(packages)):
                return MISSING
            return make(callee.name.rpartition(".")[2].removesuffix("[]"), call)

    return register


def plain_objects(packages: str | tuple[str, ...], **positional: tuple[str, ...]) -> None:
    """Classes with no behaviour, each with the names of its positional arguments."""
    library_call(packages, *positional)(lambda kind, call: LibraryObject(kind, call, *positional[kind]))


def of_kind(value: Value | Missing, *kinds: str) -> LibraryObject | None:
    return value if isinstance(value, LibraryObject) and value.kind in kinds else None


def decorating(call: Call, apply: Callable[[Value], Value]) -> Value:
    """The result of a decorator that can be used bare or with arguments."""
    return apply(call.args[0]) if is_function(call.get(0)) else Builtin(lambda use: apply(use.get(0)))


def is_function(value: Value | Missing) -> bool:
    return isinstance(value, (Function, Partial))


def parameter_names(function: Value) -> list[str]:
    """The positional parameters that are still to be given."""
    if type(function) is Partial:
        return parameter_names(function.function)[len(function.args) :]
    if type(function) is not Function:
        return []
    return [arg.arg for arg in (*function.node.args.posonlyargs, *function.node.args.args)]


def listed(value: Value | Missing) -> list[Value]:
    """An argument that takes one item or several."""
    if value is None or value is MISSING:
        return []
    return list(value.items) if type(value) is Seq else [value]


def joined(pieces: Iterable[Value], separator: str, place: Place) -> Text:
    """Empty pieces are left out."""
    texts = [to_text(piece, place) for piece in pieces if piece is not None and known(piece) != ""]
    return concatenate([each for text in texts for each in (literal(separator), text)][1:], None)


def with_texts(content: Value, change: Callable[[Text], Value]) -> Value:
    """A copy of messages, blocks or a string, in which each text is changed."""
    if type(content) is Text:
        return change(content)
    copy = shallow_copy(content) if isinstance(content, (Seq, Dict)) else content
    if type(copy) is Seq:
        copy.items = [with_texts(item, change) for item in copy.items]
    elif type(copy) is Dict:
        copy.items |= {name: with_texts(copy.items[name], change) for name in ("content", "text") if name in copy.items}
    return copy


def from_json(body: Value, place: Place) -> Value:
    """What a body was made from, if it is given as text."""
    return MODELS["json.loads"](Call(place, [body])) if type(body) is Text else body


def chat_message(role: str, content: Value, span: Span) -> Dict:
    return dict_of({"role": literal(role), "content": content}, span)


def cache_control(ttl: Value | Missing, span: Span) -> Dict:
    """Frameworks take `True` for the default lifetime."""
    control = dict_of({"type": literal("ephemeral")}, span)
    if not (ttl is None or ttl is MISSING or isinstance(ttl, bool)):
        control.items["ttl"] = ttl
    return control


def marked(content: Value, control: Value, span: Span) -> Dict:
    """A copy of a block, or a block for some text, with a marker."""
    block = (
        shallow_copy(content) if type(content) is Dict else dict_of({"type": literal("text"), "text": content}, span)
    )
    block.items[KEY], block.spans[KEY] = control, span
    return block
