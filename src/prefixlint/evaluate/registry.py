"""Where libraries and APIs say what their functions do, so that adding one does not touch the evaluator."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from prefixlint.evaluate.values import Function, Missing, Unknown, Value

if TYPE_CHECKING:
    from prefixlint.evaluate.arguments import Call
    from prefixlint.evaluate.frames import Place

type Model = Callable[[Call], Value]
type Matcher = Callable[[Unknown, Call], Value | Missing]
type Method = Callable[[Any, Call], Value]
type ParameterModel = Callable[[Function, ast.arg, Place], Value | Missing]

MODELS: dict[str, Model] = {}
MATCHERS: dict[str, list[Matcher]] = {}
METHODS: dict[tuple[str, str], Method] = {}
CONSTANTS: dict[str, Callable[[Place], Value]] = {}
PARAMETERS: list[ParameterModel] = []
SENDERS: dict[str, Model] = {}
ANY_NAME = "*"


def _filing[Key, Entry](table: dict[Key, Any], keys: tuple[Key, ...]) -> Callable[[Entry], Entry]:
    def register(entry: Entry) -> Entry:
        table.update(dict.fromkeys(keys, entry))
        return entry

    return register


def model[Described: Model](*names: str) -> Callable[[Described], Described]:
    """What a function returns, by the name left after resolving imports, such as `json.dumps`."""
    return _filing(MODELS, names)


def constant(*names: str) -> Callable[[Callable[[Place], Value]], Callable[[Place], Value]]:
    """What a library's variable holds, such as `flask.request`."""
    return _filing(CONSTANTS, names)


def method(kind: str, *names: str) -> Callable[[Method], Method]:
    """A method of `str`, `list`, `set`, `dict` or `record`. It is handed the receiver and the call."""
    return _filing(METHODS, tuple((kind, name) for name in names))


def sender(api: str) -> Callable[[Model], Model]:
    """Sends a request from arguments in the form of an API. Users can bind their own functions to it."""
    return _filing(SENDERS, (api,))


def matcher(*last_names: str) -> Callable[[Matcher], Matcher]:
    """Recognises a call of an unknown by its last name and whatever else it likes, or returns `MISSING`."""

    def register(match: Matcher) -> Matcher:
        for name in last_names:
            MATCHERS.setdefault(name, []).append(match)
        return match

    return register


def parameter(describe: ParameterModel) -> ParameterModel:
    """What a framework passes to a function that it calls, or `MISSING`."""
    PARAMETERS.append(describe)
    return describe
