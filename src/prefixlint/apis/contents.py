"""Reading a message or a block, whether the program gives a dict, an object or an unknown."""

from prefixlint.evaluate.decisions import settled
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.records import fields_of
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.values import (
    MISSING,
    Dict,
    Instance,
    Native,
    Unknown,
    Value,
    known,
)
from prefixlint.request import Block, Kind

TEXT_TYPES = frozenset({"text", "input_text", "output_text"})
THINKING_TYPES = frozenset({"thinking", "redacted_thinking"})
_KEYED_TYPES = {
    **dict.fromkeys(("document", "inline_data", "inlineData", "file_data", "fileData", "video"), "document"),
    "image": "image",
    "reasoningContent": "thinking",
}
"""Bedrock and Gemini tell a block's type by its key."""


def field_of(message: Value, name: str) -> Value:
    if type(message) is Dict:
        return message.items[name] if name in message.items else message.rest and member_of(message.rest, name)
    if type(message) is Instance:
        return message.fields.get(name)
    return member_of(message, name) if type(message) is Unknown else None


def has_only_samples(value: Unknown) -> bool:
    """Whether the program has added nothing to an unknown list, which can then stay one block."""
    assert value.samples is not None
    return not value.samples.order and all(type(item) is Unknown and item.parent for item in value.samples.items)


def is_from_reply(block: Block) -> bool:
    return any(origin.kind is Kind.REPLY for part in block.parts for origin in part.origins)


def why_unmarkable(block: Block) -> str:
    """What it is, if it is something that cannot carry a marker."""
    if block.type in THINKING_TYPES:
        return "a thinking block"
    is_empty = block.type in TEXT_TYPES and all(part.is_fixed and not part.text for part in block.parts)
    return "a text block that is empty" if is_empty else ""


def plain_data(value: Value, place: Place) -> Value:
    """A record is sent as its fields, and a library's object as what it prints as."""
    if type(value) is Instance and value.cls.is_record:
        return fields_of(value, place)
    return plain if isinstance(value, Native) and (plain := value.plain()) is not MISSING else value


def spelt(value: Value, place: Place) -> Value:
    """A member of an enum is sent as its value."""
    if type(value) is not Instance:
        return value
    return to_text(value.fields.get("value") if value.cls.is_enum else value, place)


def role_of(message: Value, place: Place) -> str:
    role = spelt(settled(field_of(message, "role"), place.run), place)
    if type(role) is not Unknown:
        return known(role) or ""
    if role.roles:
        return role.roles[0]
    return "assistant" if role.comes_from(Kind.REPLY) else ""


def block_type(value: Value) -> str:
    keys = value.items.keys() if type(value) is Dict else ()
    return known(entry(value, "type")) or next((kind for key, kind in _KEYED_TYPES.items() if key in keys), "text")
