"""Functions and methods that come with dataclasses, attrs, named tuples and pydantic models."""

from copy import replace

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.copies import deep_copy, shallow_copy
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, dict_of
from prefixlint.evaluate.records import fields_of, shown_fields
from prefixlint.evaluate.registry import METHODS, method, model
from prefixlint.evaluate.values import Dict, Instance, Seq, Unknown, Value, make_key
from prefixlint.libraries.data_formats import dumped


def as_data(value: Value, place: Place, depth: int = 0, *, drops_none: bool = False) -> Value:
    """`drops_none` leaves out the empty fields of records at any depth, and no entry of a plain dict."""

    def inner(item: Value) -> Value:
        return as_data(item, place, depth + 1, drops_none=drops_none)

    if depth > budget.NESTING // 3:
        return value
    if type(value) is Instance and value.cls.is_record:
        place.run.step()
        value = shown_fields(value, "exclude", place)
        value.items = {name: item for name, item in value.items.items() if item is not None or not drops_none}
    if type(value) is Dict:
        return replace(value, items={slot: inner(item) for slot, item in value.items.items()})
    if type(value) is Seq:
        return replace(value, items=list(map(inner, value.items)))
    return value


@model("dataclasses.asdict", "attrs.asdict", "attr.asdict")
def _asdict(call: Call) -> Value:
    return as_data(call.get(0), call.place)


@method("record", "model_dump", "dict", "_asdict")
def _model_dump(record: Instance, call: Call) -> Value:
    drops_none = call.get(None, "exclude_none") is True or call.get(None, "exclude_unset") is True
    data = as_data(record, call.place, drops_none=drops_none)
    assert isinstance(data, Dict)
    excluded: set[object] = {getattr(name, "known", None) for name in call.items(None, "exclude")}
    if call.get(None, "include") is not None:
        excluded |= data.items.keys() - {getattr(name, "known", None) for name in call.items(None, "include")}
    data.items = {k: v for k, v in data.items.items() if k not in excluded}
    return data


@method("record", "model_dump_json", "json")
def _model_dump_json(record: Instance, call: Call) -> Value:
    return dumped(_model_dump(record, call), call, sort_keys=False)


def _changed(record: Value, changes: Dict, call: Call) -> Value:
    if type(record) is Unknown:
        return METHODS["unknown", "copy"](record, Call(call.place, keywords=dict_of({"update": changes}, call.span)))
    if type(record) is not Instance:
        return call.unknown()
    copy = shallow_copy(record)
    copy.key = make_key(record.key, call.run.fresh())
    if record.lazy:
        copy.fields |= {str(name): value for name, value in fields_of(record, call.place).items.items()}
        copy.lazy = None
    copy.fields |= {str(name): value for name, value in changes.items.items()}
    return copy


@model("dataclasses.replace", "copy.replace", "attrs.evolve", "attr.evolve")
def _replace(call: Call) -> Value:
    return _changed(call.get(0), call.keywords, call)


@method("record", "_replace")
def _tuple_replace(record: Instance, call: Call) -> Value:
    return _changed(record, call.keywords, call)


@method("record", "model_copy", "copy")
def _model_copy(record: Instance, call: Call) -> Value:
    source = deep_copy(record, call.run) if call.get(None, "deep") else record
    return _changed(source, copied(call.get(None, "update"), call.place), call)


@method("record class", "model_validate", "parse_obj", "model_construct")
def _model_validate(cls: Class, call: Call) -> Value:
    return call.invoke(cls, keywords=copied(call.get(0, default=call.keywords), call.place))
