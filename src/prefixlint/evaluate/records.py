"""Dataclasses, attrs and pydantic models, named tuples, typed dicts and enums."""

import ast
from collections.abc import Container

from prefixlint.evaluate.annotations import annotated, class_of
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.copies import deep_copy
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import collected, is_history
from prefixlint.evaluate.mappings import copied, dict_of
from prefixlint.evaluate.symbols import key_of, member_of
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import (
    MISSING,
    OUTSIDE,
    Dict,
    Function,
    Instance,
    Missing,
    Seq,
    Unknown,
    Value,
    literal,
    make_key,
)
from prefixlint.project.source import Source, remembered
lazy from prefixlint.evaluate.attributes import get_attribute
lazy from prefixlint.evaluate.expressions import evaluate
lazy from prefixlint.evaluate.instances import construct

_FIELD_FUNCTIONS = frozenset({"field", "Field", "ib", "attrib", "PrivateAttr", "Factory"})
_VALIDATOR_FORMS = {("field_validator", 2, True), ("validator", 2, True), ("model_validator", 1, False)}
"""The decorator, the number of parameters, and whether fields are named."""
AFTER_INIT = ("__post_init__", "model_post_init", "__attrs_post_init__")


def field_names(cls: Class) -> list[str]:
    return list(cls.declarations)


def fields_of(instance: Instance, place: Place) -> Dict:
    names = (name for name in instance.cls.declarations if not name.startswith("_"))
    return dict_of({name: get_attribute(instance, name, place) for name in names}, place.span)


def shown_fields(instance: Instance, option: str, place: Place) -> Dict:
    """Without those that `repr=False` or `exclude=True` hides."""
    fields = fields_of(instance, place)
    for name, (declaration, _) in instance.cls.declarations.items():
        for keyword in getattr(declaration.value, "keywords", ()):
            if keyword.arg == option and getattr(keyword.value, "value", None) is (option == "exclude"):
                fields.items.pop(name, None)
    return fields


def fill_record(instance: Instance, call: Call) -> None:
    cls = instance.cls
    given = dict(zip(cls.declarations, call.args, strict=False))
    given |= {name: value for name, value in call.keywords.items.items() if isinstance(name, str)}
    instance.fields.update(given)
    is_pydantic = not cls.base_names.isdisjoint({"BaseModel", "BaseSettings"})
    for name, (declaration, owner) in cls.declarations.items():
        value = given.get(name, MISSING)
        if value is MISSING:
            instance.fields[name] = _not_given(instance, name, call)
        elif is_pydantic:
            instance.fields[name] = _coerced(value, declaration.annotation, owner, call)
    if is_pydantic:
        _validate(instance, given.keys(), call)


def _coerced(value: Value, annotation: ast.expr, owner: Class, call: Call) -> Value:
    """Pydantic turns mappings into the models that are declared, and lists into sets."""
    if type(value) is Dict and type(inner := class_of(annotation, owner.frame)) is Class and inner.is_record:
        return construct(inner, Call(call.place, keywords=value))
    is_set = type(value) is Seq and last_name(annotation).lower() in {"set", "frozenset"}
    return collected(value, call.place, "set") if is_set else value


def _validate(instance: Instance, given: Container[str], call: Call) -> None:
    for cls in reversed(instance.cls.mro):
        for node, fields in _validators(cls.frame.source, cls.node):
            validator = Function(node, cls.frame, cls)
            if not fields:
                call.invoke(validator, instance)
            for name in fields:
                if name in given and type(value := instance.fields[name]) is not Unknown:
                    instance.fields[name] = call.invoke(validator, instance.cls, value)


@remembered
def _validators(_source: Source, node: ast.ClassDef) -> list[tuple[ast.FunctionDef, list[str]]]:
    """Each with the fields that it is for. One with none is for the finished model."""
    found = []
    for method in node.body:
        match method:
            case ast.FunctionDef(decorator_list=[ast.Call(args=args) as decorator, *_]):
                names = [arg.value for arg in args if isinstance(arg, ast.Constant) and isinstance(arg.value, str)]
                takes = len(method.args.args)
                if (last_name(decorator), takes, bool(names)) in _VALIDATOR_FORMS:
                    found.append((method, names))
    return found


def _not_given(instance: Instance, name: str, call: Call) -> Value:
    default = default_of(instance.cls, name)
    rest = call.keywords.rest
    if rest is not None:
        return as_setting(member_of(rest, name), default, instance.cls, name)
    if default is MISSING or "BaseSettings" in instance.cls.base_names:
        return as_setting(Unknown(make_key(instance.key, name), name, OUTSIDE), default, instance.cls, name)
    return default


def as_setting(unknown: Value, default: Value | Missing, cls: Class, name: str) -> Value:
    """A field that a user may set. Its default holds, but a switch can be turned on and a blank filled."""
    is_blank = default is MISSING or default is None or getattr(default, "known", None) == ""
    is_empty = getattr(default, "items", None) in ([], {}) and not (type(unknown) is Unknown and is_history(unknown))
    if type(unknown) is not Unknown or not (is_blank or is_empty or isinstance(default, bool)):
        return unknown if default is MISSING else default
    if isinstance(default, bool):
        unknown.default = default
    declaration, owner = cls.declarations[name]
    return annotated(unknown, declaration.annotation, Place(owner.frame, declaration))


def default_of(cls: Class, name: str) -> Value | Missing:
    declaration, owner = cls.declarations[name]
    node = declaration.value
    if node is None:
        return MISSING
    frame = Frame(owner.frame.run, owner.frame.source, owner.frame)
    if isinstance(node, ast.Call) and last_name(node) in _FIELD_FUNCTIONS:
        return _from_field(node, frame)
    value = cls.find(name)
    return value if value is MISSING or "BaseModel" not in cls.base_names else deep_copy(value, frame.run)


def _from_field(node: ast.Call, frame: Frame) -> Value | Missing:
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    first = node.args[0] if node.args else None
    factory = options.get("default_factory") or options.get("factory") or (last_name(node) == "Factory" and first)
    if factory:
        return Call(Place(frame, factory)).invoke(evaluate(factory, frame))
    default = options.get("default", first)
    if isinstance(default, ast.Call) and last_name(default) == "Factory":
        return _from_field(default, frame)
    is_required = default is None or (isinstance(default, ast.Constant) and default.value is ...)
    return MISSING if default is None or is_required else evaluate(default, frame)


def typed_dict(call: Call) -> Dict:
    mapping = copied(call.get(0), call.place)
    mapping.items |= call.keywords.items
    mapping.spans |= call.keywords.spans
    mapping.rest = call.keywords.rest or mapping.rest
    return mapping


def enum_member(cls: Class, name: str, value: Value) -> Value:
    if isinstance(value, (Function, Instance)) or name.startswith("_"):
        return value
    if type(value) is Unknown and value.name.startswith("enum.auto"):
        value = literal(name.lower()) if cls.is_text else field_index(cls, name)
    member = Instance(cls, make_key(cls.span, name), {"name": literal(name), "value": value})
    cls.frame.locals[name] = member
    return member


def field_index(cls: Class, name: str) -> int:
    return list(cls.namespace.writers).index(name) + 1


def members_of(cls: Class, place: Place) -> list[Value]:
    members = (get_attribute(cls, name, place) for name in cls.namespace.writers)
    return [member for member in members if type(member) is Instance]


def member_with(cls: Class, call: Call) -> Value:
    wanted = call.get(0)
    for member in members_of(cls, call.place):
        assert isinstance(member, Instance)
        if member is wanted or key_of(member.fields.get("value")) == key_of(wanted):
            return member
    return wanted
