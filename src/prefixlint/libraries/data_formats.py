"""JSON, TOML and YAML."""

import json
import os
from collections.abc import Callable, Hashable
from copy import replace
from functools import lru_cache
from typing import Any
lazy import tomllib

lazy import yaml

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.copies import deep_copy, let_escape
from prefixlint.evaluate.decisions import known_truth
from prefixlint.evaluate.order import order_part
from prefixlint.evaluate.printing import Printer
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.symbols import SHALLOW
from prefixlint.evaluate.text import from_parts
from prefixlint.evaluate.values import OVER_BUDGET, Dict, Seq, Text, Unknown, Value, known, literal, number
from prefixlint.libraries.files import FilePath, OpenFile
from prefixlint.libraries.unparsed import file_of, skip
from prefixlint.request import Kind, fingerprint
from prefixlint.span import Span

MAX_DOCUMENT = 2_000_000
"""Characters of a data file."""
UNPARSED = "a file that does not parse"
_WIDEST_GAP = 16
_MOST_MERGED = 200_000
"""Entries that the `<<` keys of one YAML file copy."""
_LANGUAGES = frozendict({".json": "JSON", ".toml": "TOML", ".yaml": "YAML", ".yml": "YAML"})
_HTTP_CLIENTS = ("requests.", "httpx.", "aiohttp.")


def dumped(value: Value, call: Call, *, sort_keys: bool) -> Text:
    default, encoder = call.get(None, "default"), call.get(None, "cls")
    if default is None and encoder is not None:
        default = get_attribute(call.invoke(encoder), "default", call.place)
    printer = Printer(call.place, as_json=True, sort_keys=sort_keys)
    printer.convert = None if default is None else lambda odd: call.invoke(default, odd)
    printer.ensure_ascii = call.get(None, "ensure_ascii", default=True) is True
    indent = call.get(None, "indent")
    if indent is not None:
        printer.indent = (known(indent) or " " * min(int(number(indent) or 0), _WIDEST_GAP))[:_WIDEST_GAP]
        printer.separators = ",", ": "
    if len(separators := call.items(None, "separators")) == len(printer.separators):
        printer.separators = (known(separators[0]) or "")[:_WIDEST_GAP], (known(separators[1]) or "")[:_WIDEST_GAP]
    parts = list(printer.text(value).parts)
    if not sort_keys and _comes_over_http(value):
        origin = call.place.origin(Kind.ORDER, fresh=False)._replace(guessed=True)
        parts.insert(0, order_part(origin, call.span, is_json=True))
    elif printer.has_unsorted_keys and parts[0].is_fixed:
        parts[0] = parts[0]._replace(is_json=True)
    return from_parts(parts)


def _comes_over_http(value: Value) -> bool:
    return type(value) is Unknown and value.name.startswith(_HTTP_CLIENTS) and value.name.endswith(".json()")


@model("json.dumps", "simplejson.dumps", "ujson.dumps", "orjson.dumps")
def _dumps(call: Call) -> Value:
    value = call.get(0, "obj")
    sort_keys = known_truth(call.get(None, "sort_keys", call.get(None, "option"))) is not False
    text = dumped(value, call, sort_keys=sort_keys)
    if text.known is None:
        # Text with unknown parts cannot be parsed, so what it was made from is kept.
        copy = deep_copy(value, call.run)
        call.run.memory["json", fingerprint(text.parts)] = with_sorted_keys(copy) if sort_keys else copy
    return text


@model("csv.writer", "csv.DictWriter")
def _csv_writer(call: Call) -> Value:
    """Its rows are not followed, so the file is taken to hold text that is unknown."""
    call.invoke(get_attribute(call.get(0, "f"), "write", call.place), call.place.unknown(name="rows"))
    return call.unknown()


@model("json.dump")
def _dump(call: Call) -> Value:
    file = call.get(1, "fp")
    return file.method_write(Call(call.place, [_dumps(call)])) if isinstance(file, OpenFile) else None


@model("yaml.dump", "yaml.safe_dump")
def _yaml_dump(call: Call) -> Value:
    """Printed as JSON, which has about as many tokens."""
    data, is_sorted = call.get(0, "data"), call.get(None, "sort_keys") is not False
    return dumped(_sets_as_lists(data) if is_sorted else data, call, sort_keys=is_sorted)


def _sets_as_lists(value: Value, depth: int = SHALLOW) -> Value:
    """YAML writes a set as a mapping, so sorting the keys gives it an order."""
    if type(value) is Dict and depth:
        return replace(value, items={key: _sets_as_lists(item, depth - 1) for key, item in value.items.items()})
    return replace(value, kind="list") if type(value) is Seq and value.kind == "set" else value


def with_sorted_keys(value: Value, key: Callable[[Hashable], Any] = str) -> Value:
    copies: dict[tuple[Value, int], Value] = {}

    def copy(inner: Value, depth: int) -> Value:
        if not isinstance(inner, (Seq, Dict)) or depth >= budget.NESTING:
            return inner
        # A container may be held many times over, as YAML's aliases are.
        if (inner, depth) not in copies:
            if isinstance(inner, Seq):
                copies[inner, depth] = replace(inner, items=[copy(item, depth + 1) for item in inner.items])
            else:
                items = {slot: copy(inner.items[slot], depth + 1) for slot in sorted(inner.items, key=key)}
                copies[inner, depth] = replace(inner, items=items, order=None)
        return copies[inner, depth]

    return copy(value, 0)


def _loader(language: str, parse: Callable[[str, Span], Value]) -> Callable[[Call], Value]:
    def load(call: Call) -> Value:
        document = call.get(0, "stream")
        if isinstance(document, OpenFile):
            document = document.path
        if isinstance(document, FilePath):
            document = document.read(call)
        text = known(document)
        if type(document) is Text and text is None:
            parts = [part._replace(text=part.text.rstrip("\n")) if part.text else part for part in document.parts]
            if (original := call.run.memory.get(("json", fingerprint(parts)))) is not None:
                return deep_copy(original, call.run)
        if type(document) is not Text or not text:
            unknown = call.derived(document)
            unknown.name = unknown.name if type(document) is Unknown else call.place.label
            return unknown
        if len(text) > MAX_DOCUMENT:
            return call.unknown(OVER_BUDGET)
        call.run.step(len(text) // budget.BYTES_PER_STEP)
        trail = document.parts[0].trail
        try:
            return parse(text, trail[0].span if trail else call.span)
        except (ValueError, LookupError, RecursionError) as error:
            path, problem = file_of(document, call.run), _syntax_error(error)
            # Code may try one parser after another, or choose one by a test that was left open.
            if path and problem and _LANGUAGES.get(os.path.splitext(path)[1], language) == language:
                skip(path, language, *problem, call.run)
                return call.unknown(UNPARSED)
            return call.unknown()

    def load_with_hooks(call: Call) -> Value:
        data = load(call)
        if call.get(None, "object_hook") is not None:
            let_escape([data])
        return data

    return load_with_hooks


def _syntax_error(error: BaseException) -> tuple[int | None, str] | None:
    """Its line and its reason. A document that is past a limit may well be sound."""
    match error.__cause__ or error:
        case json.JSONDecodeError(lineno=line, msg=message) | tomllib.TOMLDecodeError(lineno=line, msg=message):
            return line, message.removesuffix(" at")
        case yaml.MarkedYAMLError(problem_mark=mark, problem=str(message)):
            return mark.line + 1 if mark else None, message
        case yaml.reader.ReaderError(reason=message):
            return None, message
        case _:
            return None


def from_data(data: Any, text: str, start: Span) -> Value:
    """Lift parsed data into values. JSON and TOML parsers give no positions, so strings are looked for in turn."""
    cursor, line = 0, start.line

    def lift(item: Any) -> Value:
        nonlocal cursor, line
        if isinstance(item, dict):
            return _mapping({key: lift(inner) for key, inner in item.items()}, Span(start.path, line))
        if isinstance(item, list):
            return Seq([lift(inner) for inner in item], span=Span(start.path, line))
        if item is None or isinstance(item, (int, float)):
            return item
        found = text.find(str(item).partition("\n")[0][:30], cursor, cursor + 20_000)
        if found >= 0 and not start.end_line:
            cursor, line = found + 1, line + text.count("\n", cursor, found + 1)
        return literal(str(item), Span(start.path, line))

    return lift(data)


def _mapping(items: dict[Hashable, Value], span: Span) -> Dict:
    return Dict(items, dict.fromkeys(items, span), span)


@lru_cache(maxsize=32)
def _yaml_trees(text: str) -> list[yaml.Node]:
    """Composing builds no object, so nothing that a tag names is run."""
    return list(yaml.compose_all(text, yaml.CSafeLoader))


def _yaml_documents(text: str, start: Span) -> Seq:
    lifted: dict[yaml.Node, Value] = {}
    merges = 0
    scalars = yaml.constructor.SafeConstructor()

    def lift(node: yaml.Node) -> Value:
        if node not in lifted:
            lifted[node] = None  # An alias may refer to a node that holds it.
            lifted[node] = convert(node, Span(start.path, start.line + node.start_mark.line))
        return lifted[node]

    def convert(node: yaml.Node, span: Span) -> Value:
        nonlocal merges
        if isinstance(node, yaml.SequenceNode):
            return Seq([lift(item) for item in node.value], span=span)
        if isinstance(node, yaml.MappingNode):
            entries: dict[Hashable, Value] = {key.value: lift(item) for key, item in node.value if key.id == "scalar"}
            merged = entries.pop("<<", None)
            for base in merged.items if type(merged) is Seq else [merged]:
                entries = (base.items | entries) if type(base) is Dict else entries
                if base and (merges := merges + len(entries)) > _MOST_MERGED:
                    raise ValueError("too many merged keys")
            return _mapping(entries, span)
        if node.tag.endswith((":int", ":float", ":bool", ":null")):
            scalar = number(scalars.construct_object(node))
            return literal(node.value, span) if len(node.value) > budget.INTEGER_BITS else scalar
        return literal(node.value, span._replace(line=span.line + (getattr(node, "style", "") in {"|", ">"})))

    try:
        return Seq([lift(root) for root in _yaml_trees(text)], "iterator", start)
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def _yaml_document(text: str, start: Span) -> Value:
    return next(iter(_yaml_documents(text, start).items), None)


model("json.loads", "json.load", "orjson.loads")(
    _loader("JSON", lambda text, at: from_data(json.loads(text), text, at))
)
model(*(f"{module}.{name}" for module in ("tomllib", "tomli", "toml") for name in ("load", "loads")))(
    _loader("TOML", lambda text, at: from_data(tomllib.loads(text), text, at))
)
model("yaml.safe_load", "yaml.load", "yaml.full_load", "ruamel.yaml.YAML().load")(_loader("YAML", _yaml_document))
model("yaml.safe_load_all", "yaml.load_all", "ruamel.yaml.YAML().load_all")(_loader("YAML", _yaml_documents))
