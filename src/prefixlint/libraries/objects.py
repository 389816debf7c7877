"""Builtins and standard helpers that inspect, make or copy objects."""

from functools import partial

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import bound, find_attribute, get_attribute, set_attribute
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.comparisons import claim, is_instance
from prefixlint.evaluate.copies import deep_copy, shallow_copy
from prefixlint.evaluate.decisions import settled
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.mappings import copied, dict_of
from prefixlint.evaluate.modules import Module, imported
from prefixlint.evaluate.names import external
from prefixlint.evaluate.records import fill_record
from prefixlint.evaluate.registry import METHODS, constant, model
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.values import (
    MISSING,
    Builtin,
    Dict,
    Function,
    Instance,
    Missing,
    Native,
    Partial,
    Seq,
    Text,
    Unknown,
    Value,
    known,
)
from prefixlint.libraries.reflection import tool_method
from prefixlint.libraries.settings import Settings


@model("isinstance")
def _isinstance(call: Call) -> Value:
    return is_instance(call.get(0), call.get(1), call.place)


@model("type")
def _type(call: Call) -> Value:
    value = call.get(0)
    if type(value) is Instance:
        return value.cls
    name = value.kind if type(value) is Seq else {Text: "str", Dict: "dict"}.get(type(value))
    return external(name, call.run) if name else call.unknown()


@model("callable", "inspect.isfunction", "inspect.ismethod")
def _callable(call: Call) -> Value:
    value = call.get(0)
    if type(value) is Unknown:
        return claim("other", value, None, call.place, usually=False if value.type else None)
    if type(value) is Instance:
        return value.cls.find("__call__") is not MISSING
    return isinstance(value, (Function, Partial, Builtin, Class))


def _attribute(call: Call) -> Value | Missing:
    name = known(settled(call.get(1), call.run))
    if name is not None:
        return find_attribute(call.get(0), name, call.place)
    return call.unknown() if (tool := tool_method(call)) is MISSING else tool


@model("getattr")
def _getattr(call: Call) -> Value:
    owner = call.get(0)
    if isinstance(owner, Settings) and (name := known(call.get(1))):
        return owner.get(name, call.find(2), call.place)
    value = _attribute(call)
    is_open = type(owner) is Instance and (owner.is_stand_in or bool(owner.cls.external_bases))
    if value is not MISSING or (call.find(2) is not MISSING and not is_open):
        return call.get(2) if value is MISSING else value
    return get_attribute(owner, known(call.get(1)) or "", call.place)


@model("hasattr")
def _hasattr(call: Call) -> Value:
    if type(owner := call.get(0)) is Unknown and known(call.get(1)) in (owner.written or ()):
        return True
    if isinstance(owner, (Unknown, Settings)):
        return claim("other", call.get(0), call.get(1), call.place)
    return _attribute(call) is not MISSING


@model("setattr", "object.__setattr__")
def _setattr(call: Call) -> Value:
    if name := known(call.get(1)):
        set_attribute(call.get(0), name, call.get(2), call.place)
    return None


@model("vars", "locals")
def _vars(call: Call) -> Value:
    value = call.find(0)
    if value is MISSING:
        return dict_of(call.place.frame.locals, call.span)
    if isinstance(value, Native) and type(fields := value.plain()) is Dict:
        return fields
    return dict_of(value.fields, call.span) if type(value) is Instance else copied(value, call.place)


class Super(Native):
    def __init__(self, owner: Class, receiver: Value) -> None:
        self.owner = owner
        self.receiver = receiver

    def attribute(self, name: str, place: Place) -> Value:
        receiver = self.receiver
        cls = receiver.cls if type(receiver) is Instance else receiver if type(receiver) is Class else self.owner
        member = cls.find(name, after=self.owner)
        if type(member) is Function:
            return bound(member, receiver, cls, place)
        if type(receiver) is Seq or type(receiver) is Dict:
            kind, filler = ("list", "extend") if type(receiver) is Seq else ("dict", "update")
            if inherited := METHODS.get((kind, filler if name == "__init__" else name)):
                return Builtin(partial(inherited, receiver))
        if name == "__init__":
            return Builtin(self._initialise)
        return place.unknown(name=f"super().{name}") if member is MISSING else member

    def _initialise(self, call: Call) -> Value:
        if type(self.receiver) is Instance and self.receiver.cls.is_record:
            fill_record(self.receiver, call)
        elif type(self.receiver) is Instance:
            self.receiver.fields.update({str(name): value for name, value in call.keywords.items.items()})
        return None


@model("super")
def _super(call: Call) -> Value:
    frame: Frame | None = call.place.frame
    while frame and (frame.is_comprehension or not (frame.function and frame.function.owner)):
        frame = frame.parent
    if frame is None or frame.function is None or frame.function.owner is None or not frame.locals:
        return call.unknown()
    return Super(frame.function.owner, next(iter(frame.locals.values())))


@model("copy.copy")
def _copy(call: Call) -> Value:
    return shallow_copy(call.get(0))


@model("copy.deepcopy")
def _deepcopy(call: Call) -> Value:
    return deep_copy(call.get(0), call.run)


@model("types.SimpleNamespace", "argparse.Namespace")
def _namespace(call: Call) -> Value:
    return Fields(copied(call.keywords, call.place))


class Fields(Native):
    """An object that is nothing but its attributes."""

    def __init__(self, fields: Dict) -> None:
        self.fields = fields

    def attribute(self, name: str, place: Place) -> Value | Missing:
        return self.fields.items.get(name, MISSING)

    def assign(self, name: str, value: Value) -> None:
        self.fields.items[name] = value

    def plain(self) -> Dict:
        return self.fields


@model("collections.namedtuple")
def _namedtuple(call: Call) -> Value:
    spelled = known(call.get(1))
    names = spelled.replace(",", " ").split() if spelled else [known(name) or "" for name in call.items(1)]

    def make(use: Call) -> Value:
        return Row(dict_of({name: use.get(index, name, use.unknown()) for index, name in enumerate(names)}, use.span))

    return Builtin(make)


class Row(Native):
    def __init__(self, fields: Dict) -> None:
        self.fields = fields

    def attribute(self, name: str, place: Place) -> Value | Missing:
        return Builtin(lambda _: self.fields) if name == "_asdict" else self.fields.items.get(name, MISSING)

    def item(self, index: Value, place: Place) -> Value:
        return get_item(self.plain(), index, place)

    def plain(self) -> Seq:
        return Seq(list(self.fields.items.values()), "tuple")


@model("inspect.getdoc")
def _getdoc(call: Call) -> Value:
    return get_attribute(call.get(0), "__doc__", call.place)


@model("importlib.import_module")
def _import_module(call: Call) -> Value:
    name = known(call.get(0, "name"))
    if not name:
        return call.unknown()
    module = imported(name.lstrip("."), call.place, len(name) - len(name.lstrip(".")))
    if isinstance(module, Module):
        module.open()
    return module


@constant("typing.TYPE_CHECKING")
def _type_checking(_place: Place) -> Value:
    """Names imported only for annotations are wanted too."""
    return True
