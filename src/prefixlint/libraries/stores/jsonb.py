"""PostgreSQL's JSONB, which does not give a document back with its keys in the order in which they were written."""

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.copies import deep_copy
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import MODELS
from prefixlint.evaluate.values import Native, Text, Value
from prefixlint.libraries.data_formats import with_sorted_keys


class Document(Native):
    """JSON on its way into a column, or in one."""

    def __init__(self, data: Value, *, is_binary: bool) -> None:
        self.data = data
        self.is_binary = is_binary


def stored(value: Value, place: Place, *, is_jsonb: bool) -> Value:
    """What a column holds once a value is written to it."""
    if isinstance(value, Document):
        is_jsonb |= value.is_binary
        value = value.data
    elif is_jsonb and type(value) is Text:
        data = MODELS["json.loads"](Call(place, [value]))
        return Document(_normalised(data), is_binary=True)
    copy = deep_copy(value, place.run)
    return _normalised(copy) if is_jsonb else copy


def loaded(cell: Value, place: Place, *, decodes_json: bool) -> Value:
    """psycopg parses JSONB. asyncpg gives text to a program that gave it text."""
    if not isinstance(cell, Document):
        return deep_copy(cell, place.run)
    return deep_copy(cell.data, place.run) if decodes_json else MODELS["json.dumps"](Call(place, [cell.data]))


def _normalised(data: Value) -> Value:
    return with_sorted_keys(data, lambda slot: (len(str(slot).encode()), str(slot)))
