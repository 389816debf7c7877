"""Reading and writing attributes."""

import ast
from functools import partial

from prefixlint.evaluate.annotations import annotated
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.fields import settle_field
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.instances import stand_in
from prefixlint.evaluate.modules import Module
from prefixlint.evaluate.order import grown_text
from prefixlint.evaluate.receivers import declared_class, receiver_on_road, subclass_with
from prefixlint.evaluate.records import enum_member
from prefixlint.evaluate.registry import CONSTANTS, METHODS
from prefixlint.evaluate.symbols import derived, member_of, write_member
from prefixlint.evaluate.syntax import is_abstract
from prefixlint.evaluate.values import (
    EPOCH_BITS,
    MISSING,
    UNMODELLED,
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
    literal,
    make_key,
)
from prefixlint.request import NO_CALLER
lazy from prefixlint.evaluate.expressions import evaluate
lazy from prefixlint.evaluate.unknowns import unknown_attribute


def evaluate_attribute(node: ast.Attribute, frame: Frame) -> Value:
    owner, place = evaluate(node.value, frame), Place(frame, node)
    run, hop = frame.run, None
    if frame.target is not None:
        hop = run.route.next_hops.get(node)
    elif (type(owner) is Unknown or run.choices.force) and frame.function and frame.function.name == node.attr:
        # A wrapper that hands a call on under the same name, as a router or a tracer does.
        hop = run.route.methods.get(node.attr)
    if hop is not None and hop.classes and hop.function and hop.function.name == node.attr:
        owner = receiver_on_road(owner, hop, place)
    return get_attribute(owner, node.attr, place)


def get_attribute(owner: Value, name: str, place: Place) -> Value:
    value = find_attribute(owner, name, place)
    if value is not MISSING:
        return value
    if type(owner) is Instance:
        return _undeclared_field(owner, name, place)
    unknown = derived(name, [owner], place.span)
    unknown.name = f"{getattr(owner, 'name', '')}.{name}"
    return unknown


def find_attribute(owner: Value, name: str, place: Place) -> Value | Missing:
    if type(owner) is Instance:
        return _of_instance(owner, name, place)
    if type(owner) is Unknown:
        return _of_unknown(owner, name, place)
    if type(owner) is Text:
        return _method("str", owner, name)
    if (type(owner) is Seq or type(owner) is Dict) and owner.extras:
        member = owner.extras.fields.get(name, MISSING)
        if member is MISSING and type(member := owner.extras.cls.find(name)) is Function:
            return bound(member, owner, owner.extras.cls, place)
        if member is not MISSING:
            return member
    if type(owner) is Seq:
        return _method("set" if owner.kind == "set" else "list", owner, name)
    if type(owner) is Dict:
        method = _method("dict", owner, name)
        # The SDKs' typed dicts and the frameworks' small objects are all kept as dicts.
        return owner.items.get(name, MISSING) if method is MISSING else method
    if type(owner) is Module:
        return owner.attribute(name)
    if type(owner) is Class:
        return _of_class(owner, name)
    if type(owner) is Function:
        return _of_function(owner, name)
    return owner.attribute(name, place) if isinstance(owner, Native) else MISSING


def _method(kind: str, owner: Value, name: str) -> Builtin | Missing:
    method = METHODS.get((kind, name))
    return Builtin(partial(method, owner)) if method else MISSING


def _of_instance(owner: Instance, name: str, place: Place) -> Value | Missing:
    is_unsettled = owner.lazy is not None and name not in owner.lazy.settled
    if not is_unsettled and name in owner.fields:
        return owner.fields[name]
    member = MISSING if name in owner.cls.declarations and owner.cls.is_record else owner.cls.find(name)
    if type(member) is Function and name not in owner.fields:
        return bound(member, owner, owner.cls, place)
    if is_unsettled:
        settle_field(owner, name, place.run)
        if member is MISSING and owner.is_stand_in:
            return _of_instance(owner, name, place)  # Its constructor may have shown it to be of a subclass.
    if name in owner.fields:
        return owner.fields[name]
    if name == "__class__":
        return owner.cls
    if owner.is_stand_in and _is_placeholder(name, member) and (subclass := subclass_with(owner.cls, name)):
        owner.cls = subclass
        return subclass.find(name)
    if type(member) is Instance and type(getter := member.cls.find("__get__")) is Function:
        return Call(place).invoke(getter, member, owner, owner.cls)
    return _method("record", owner, name) if member is MISSING and owner.cls.is_record else member


def _is_placeholder(name: str, member: Value | Missing) -> bool:
    """A base class's one-line prompt."""
    text = known(member)
    return text is not None and "\n" not in text and name.lower().endswith(("prompt", "system", "instructions"))


def bound(function: Function, receiver: Value, cls: Class, place: Place) -> Value:
    if not function.binding:
        return Partial(function, (receiver,))
    if function.binding == "static":
        return function
    if function.binding == "class":
        return Partial(function, (cls,))
    value = Call(place).invoke(function, receiver)
    if function.binding == "cached_property" and type(receiver) is Instance:
        receiver.fields[function.name] = value
    return value


def _undeclared_field(owner: Instance, name: str, place: Place) -> Value:
    if owner.is_stand_in and (subclass := subclass_with(owner.cls, name)):
        owner.cls = subclass
        return get_attribute(owner, name, place)
    cls = owner.cls
    if type(fallback := cls.find("__getattr__")) is Function:
        return Call(place).invoke(fallback, owner, literal(name))
    base = next((base for base in cls.external_bases if not base.startswith(("abc.", "typing."))), "")
    label = f"{base}().{name}" if base else f"self.{name}"
    value: Value = Unknown(make_key(owner.key, name), label, UNMODELLED if base else NO_CALLER, place.span)
    if name in cls.declarations:
        declaration, declarer = cls.declarations[name]
        assert isinstance(value, Unknown)
        value = annotated(value, declaration.annotation, Place(declarer.frame, declaration))
    owner.fields[name] = value
    return value


def _of_class(owner: Class, name: str) -> Value | Missing:
    member = owner.find(name)
    if member is MISSING:
        return literal(owner.name) if name in {"__name__", "__qualname__"} else _method("record class", owner, name)
    if type(member) is Function and member.binding == "class":
        return Partial(member, (owner,))
    return enum_member(owner, name, member) if owner.is_enum else member


def _of_function(owner: Function, name: str) -> Value | Missing:
    span = owner.closure.source.span(owner.node)
    if name in {"__name__", "__qualname__"}:
        return literal(owner.name, span)
    if name == "__doc__" and not isinstance(owner.node, ast.Lambda):
        text = ast.get_docstring(owner.node)
        return None if text is None else literal(text, span)
    return owner.attributes.get(name, MISSING)


def _of_unknown(owner: Unknown, name: str, place: Place) -> Value:
    if owner.is_external and owner.made_by is None:
        member = member_of(owner, name)
        constant = CONSTANTS.get(member.name) if type(member) is Unknown else None
        return constant(place) if constant else member
    if not (owner.members and name in owner.members):
        cls = declared_class(owner, place)
        if type(cls) is Class and (value := _of_declared(owner, cls, name, place)) is not MISSING:
            return value
        if type(cls) is Unknown and cls.is_external and not cls.name.startswith(("typing", "collections")):
            owner.name, owner.annotation = (owner.name if owner.origins else cls.name + "()"), None
            owner.is_external = not owner.origins
            owner.made_by = owner.made_by or Call(place)
    return unknown_attribute(owner, name, place)


def _of_declared(owner: Unknown, cls: Class, name: str, place: Place) -> Value | Missing:
    """An attribute of an unknown whose class is one of the project's own."""
    member = MISSING if cls.is_record and name in cls.declarations else cls.find(name)
    if type(member) is Function and not isinstance(member.node, ast.Lambda) and is_abstract(member.node):
        return MISSING
    is_data = bool(owner.origins) or cls.is_enum or "TypedDict" in cls.base_names or "Protocol" in cls.base_names
    if not is_data:
        return _of_instance(stand_in(cls, owner.key >> EPOCH_BITS, place), name, place)
    if type(member) is Function:
        return bound(member, owner, cls, place)
    if name in cls.declarations and type(field := member_of(owner, name)) is Unknown:
        declaration, declarer = cls.declarations[name]
        return annotated(field, declaration.annotation, Place(declarer.frame, declaration))
    return MISSING


def _setter_of(cls: Class, name: str) -> Value:
    is_redefined = any(len(each.namespace.writers.get(name, ())) > 1 for each in cls.mro)
    return getter.attributes.get("fset") if is_redefined and type(getter := cls.find(name)) is Function else None


def set_attribute(owner: Value, name: str, value: Value, place: Place) -> None:
    if type(owner) is Unknown and owner.annotation and not owner.origins:
        cls = declared_class(owner, place)
        owner = stand_in(cls, owner.key >> EPOCH_BITS, place) if type(cls) is Class else owner
    match owner:
        case Instance() if name not in owner.fields and (setter := _setter_of(owner.cls, name)):
            Call(place).invoke(setter, owner, value)
        case Instance():
            if owner.lazy is not None and not owner.lazy.depth and (owner.lazy.defers or not place.run.setting_up):
                owner.lazy.settled.add(name)
            if place.run.unordered and type(value) is Text:
                value = grown_text((owner, name), owner.fields.get(name, MISSING), value, place.span, place.run)
            owner.fields[name] = value
        case Unknown():
            write_member(owner, name, value, place.span)
        case Seq(extras=Instance() as extras) | Dict(extras=Instance() as extras):
            extras.fields[name] = value
        case Dict():
            owner.items[name], owner.spans[name] = value, place.span
        case Function():
            owner.attributes[name] = value
        case Native():
            owner.assign(name, value)
        case Class() | Module():
            if names := owner.namespace if isinstance(owner, Class) else owner.open():
                names.settle(name)
                names.frame.locals[name] = value
