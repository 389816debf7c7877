"""Making unknown values, and telling when two values are the same one."""

from collections.abc import Hashable, Iterable

from prefixlint.evaluate.values import (
    EPOCH_BITS,
    UNMODELLED,
    Dict,
    Function,
    Instance,
    Native,
    Partial,
    Seq,
    Text,
    Unknown,
    Value,
    derive_key,
    make_key,
)
from prefixlint.request import Kind, Origin
from prefixlint.span import Span

NAME_LENGTH = 160
SHALLOW = 3
"""How far into containers a key or a search for origins looks."""
WIDE = 40


def key_of(value: Value, depth: int = SHALLOW) -> int:
    """Equal for values that are sure to be equal, and for containers that look alike near the top."""
    if type(value) is Unknown or type(value) is Instance:
        return value.key
    if type(value) is Text:
        if value.known is not None:
            return make_key(value.known)
        keys = [make_key(part.text) if part.is_fixed else part.key for part in value.parts]
        return keys[0] if len(keys) == 1 else derive_key("text", keys)
    if isinstance(value, Native) and isinstance(plain := value.plain(), (Text, Unknown)):
        return key_of(plain)
    if isinstance(value, (Seq, Dict)):
        inner = [key_of(item, depth - 1) for item in _contents(value)] if depth else []
        return derive_key(len(value.items), inner)
    return make_key(repr(value) if isinstance(value, (int, float)) else _identity(value))


def slot_of(value: Value) -> Hashable:
    """Where a value is filed in a dict or a set. What an entry is handed finds the same slot on each pass."""
    if type(value) is Text and value.known is not None:
        return value.known
    if value is None or isinstance(value, (int, float)):
        return value
    if type(value) is Seq:
        return tuple(slot_of(item) if type(item) is not Seq else key_of(item) for item in value.items)
    if isinstance(value, (Text, Unknown, Native)):
        return Ellipsis, key_of(value) >> EPOCH_BITS
    return "object", key_of(value)


def is_symbolic(slot: Hashable) -> bool:
    return type(slot) is tuple and (Ellipsis in slot or any(map(is_symbolic, slot)))


def origins_of(values: Iterable[Value], depth: int = SHALLOW) -> tuple[Origin, ...]:
    found: dict[Origin, None] = {}
    for value in values:
        if type(value) is Unknown:
            for origin in value.origins:
                found[origin] = None
        elif type(value) is Text and value.known is None:
            found.update((origin, None) for part in value.parts for origin in part.origins)
        elif isinstance(value, (Seq, Dict)) and depth:
            found.update(dict.fromkeys(origins_of(_contents(value), depth - 1)))
            if value.order:
                found[value.order] = None
        elif isinstance(value, Native) and isinstance(plain := value.plain(), (Text, Unknown)):
            found.update(dict.fromkeys(origins_of([plain])))
    return tuple(found)[:WIDE]


def root_of(name: str) -> str:
    """The variable that the name of an unknown starts from."""
    return name.partition(".")[0].partition("[")[0]


def names_in(value: Value, depth: int = SHALLOW) -> set[str]:
    """The variables that the unknowns in a value start from."""
    if isinstance(value, (Seq, Dict)):
        return {name for item in _contents(value) for name in names_in(item, depth - 1)} if depth else set()
    if type(value) is Text:
        return {root_of(part.name) for part in value.parts}
    return {root_of(value.name)} if type(value) is Unknown else set()


def without_order(origins: tuple[Origin, ...]) -> tuple[Origin, ...]:
    return tuple(origin for origin in origins if origin.kind is not Kind.ORDER)


def derived(operation: str, inputs: Iterable[Value], span: Span | None, kind: str = "") -> Unknown:
    """The result of a pure operation. It changes when its inputs do, and is unknown for their first reason."""
    values = list(inputs)
    key = derive_key(operation, map(key_of, values))
    name, reason = next(filter(None, map(_name_and_reason, values)), (operation, UNMODELLED))
    return Unknown(key, name, reason, span, origins_of(values), type=kind)


def member_of(owner: Unknown, name: Hashable) -> Value:
    """An attribute or an item of an unknown. Reading it twice gives the same value."""
    if owner.members is None:
        owner.members = {}
    elif name in owner.members:
        return owner.members[name]
    key = derive_key(name, (owner.key,))
    label = extend_name(owner.name, f".{name}" if isinstance(name, str) else "[]")
    member = Unknown(key, label, owner.reason, owner.span, owner.origins, owner.is_external, owner)
    if owner.roles and name in {"role", "type", "speaker"}:
        member.roles = owner.roles
    owner.members[name] = member
    return member


def write_member(owner: Unknown, name: Hashable, value: Value, span: Span) -> None:
    owner.members = (owner.members or {}) | {name: value}
    owner.written = (owner.written or {}) | {name: span}


def extend_name(name: str, suffix: str) -> str:
    if len(name) > NAME_LENGTH:
        name = name[: NAME_LENGTH // 2] + "…"
    return name + suffix


def _contents(container: Seq | Dict) -> list[Value]:
    items = container.items if isinstance(container, Seq) else list(container.items.values())
    return items[-WIDE:]


def _identity(value: Value) -> Hashable:
    if isinstance(value, Partial):
        return _identity(value.function)
    return value.closure.source.span(value.node) if isinstance(value, Function) else value


def _name_and_reason(value: Value) -> tuple[str, str] | None:
    if type(value) is Unknown:
        return value.name, value.reason
    if type(value) is Text and value.known is None:
        return next(((part.name, part.reason) for part in value.parts if part.text is None), None)
    return None
